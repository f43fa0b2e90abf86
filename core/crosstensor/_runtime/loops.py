"""A loop over the first axis of some tensors, for a layer that takes one step after another."""

from __future__ import annotations

from crosstensor._base.shape import Shape
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.scope import enclosing
from crosstensor.capabilities._transforms import ScanStep, Tensors, UntraceableError

MOST_UNROLLED = 100
"""Past so many steps, `jit` rather runs a function as it is than compile each step on its own."""


def scan_tensors(
    adapter: Adapter, step: ScanStep, carry: Tensors, batches: Tensors
) -> tuple[Tensors, Tensors]:
    """Take a step for each slice of the batches. Return the last carry and the stacked outputs.

    While a graph is being built this is the framework's own loop, if it has one. There is at least
    one batch and one step, and a step checks no values.
    """
    functions = adapter.functions
    length = adapter.tracing.length(batches[0], 0)
    # Under torch.compile a free length passes for an int, and unrolling fixes it for this graph.
    can_unroll = type(length) is int
    if adapter.transforms.stages_loops() or not can_unroll:
        try:
            carry, outputs = adapter.transforms.scan(step, carry, batches, length)
        except UntraceableError:
            if not can_unroll or ("jit" in enclosing() and length > MOST_UNROLLED):
                raise UntraceableError(
                    f"{adapter.name} has no loop for its graphs, and cannot unroll this number of "
                    "steps; fix the sequence's length, or use xt.jit, which does without the graph"
                ) from None
        else:  # Not every graph remembers how many steps its loop took.
            steps = Shape(adapter.static_shape(batches[0]))[:1]
            shapes = [steps + Shape(adapter.static_shape(y))[1:] for y in outputs]
            return carry, list(map(adapter.tracing.annotate, outputs, shapes))

    columns = [functions.unstack(batch, 0) for batch in batches]
    rows = []
    for items in zip(*columns, strict=True):
        carry, outputs = step(carry, items)
        rows.append(outputs)
    return carry, [functions.stack(list(column), 0) for column in zip(*rows, strict=True)]
