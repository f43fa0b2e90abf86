"""The loop over flat lists of tensors that `xt.scan` and the recurrent layers share."""

from __future__ import annotations

from collections.abc import Callable

from crosstensor._base.shape import Shape
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._functions.joining import stack, unstack
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.scope import enclosing
from crosstensor.capabilities._transforms import ScanStep, Tensors, UntraceableError

_MOST_UNROLLED = 100
"""Past so many steps, `jit` runs the plain function, and does not compile each step on its own."""


def scan_tensors(
    adapter: Adapter,
    step: ScanStep,
    carry: Tensors,
    batches: Tensors,
    length: Dimension,
    *,
    is_known: bool,
    staged: Callable[..., tuple[Tensors, Tensors]],
) -> tuple[Tensors, Tensors]:
    """Take a step for each slice of the batches. Return the last carry and the stacked outputs.

    While a graph is being built the loop is `staged`, which has the form of `Transforms.scan`.
    Otherwise, or if the framework has no loop, it is Python's. That needs a length that `is_known`,
    and is not 0.
    """
    if adapter.transforms.stages_loops() or not is_known:
        try:
            carry, ys = staged(step, carry, batches, length)
        except UntraceableError:
            if not is_known or (length > _MOST_UNROLLED and "jit" in enclosing()):
                raise UntraceableError(
                    f"{adapter.name} cannot make this scan part of a graph, and the number of "
                    "steps does not allow a loop in Python; use xt.jit and xt.vmap, which then do "
                    "without the graph"
                ) from None
        else:
            static_length = length if is_known else None
            return carry, [_with_length(adapter, y, static_length) for y in ys]

    columns = [unstack(x) for x in batches]
    rows = []
    for i in range(length):
        carry, ys = step(carry, [column[i] for column in columns])
        rows.append(ys)
    return carry, [stack([row[k] for row in rows]) for k in range(len(rows[0]))]


def _with_length(adapter: Adapter, stacked: Tensor, length: int | None) -> Tensor:
    """Tell the framework the length of an output, which its own loop may not have kept."""
    of_one_step = Shape(adapter.static_shape(stacked))[1:]
    return adapter.tracing.annotate(stacked, Shape([length]) + of_one_step)
