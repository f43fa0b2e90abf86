"""The walk over a graph.

A node is visited twice. The first visit asks the adapter for its `Step`, and queues the step's
inputs above it. By the second those have values, and the step's rule gives the node's own.
"""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INTEGRAL, DType
from crosstensor._base.graphs.steps import MAX_ELEMENTS, Length, Step, UnknownError, is_known
from crosstensor._base.shape import Shape
from crosstensor._base.typing import HostArray, Tensor

if TYPE_CHECKING:
    from crosstensor._runtime.adapter import Adapter


class Evaluator:
    """Works out partial values. It computes each node once, and uses no recursion."""

    def __init__(self, adapter: "Adapter") -> None:
        self._adapter = adapter
        self._steps: dict[Hashable, tuple[Tensor, Step | None]] = {}  # Also keeps nodes alive.
        self._values: dict[Hashable, HostArray | None] = {}

    def read(self, root: Tensor) -> HostArray | None:
        """Return the partial value of a node, in the form that `steps` describes."""
        tracing = self._adapter.tracing
        values = self._values
        waiting = [root]
        while waiting:
            node = waiting.pop()
            key = tracing.identity(node)
            if key in values:
                continue
            if key in self._steps:
                values[key] = self._apply(*self._steps[key])
                continue
            step = self._step(node)
            self._steps[key] = node, step
            waiting.append(node)
            if step is not None:
                waiting.extend(x for x in step.inputs if self._adapter.owns(x))
        return values[tracing.identity(root)]

    def _step(self, node: Tensor) -> Step | None:
        adapter = self._adapter
        if not adapter.tracing.is_traced(node):
            return Step(lambda: adapter.to_numpy(node))
        return None if adapter.dtype(node).kind == "other" else adapter.tracing.step(node)

    def _apply(self, node: Tensor, step: Step | None) -> HostArray | None:
        operands = [self._operand(x) for x in (step.inputs if step else ())]
        if step is not None and all(value is not None for value in operands):
            try:
                return _typed(step.rule(*operands), self._adapter.dtype(node))
            except (UnknownError, ArithmeticError, IndexError, TypeError, ValueError):
                pass  # What would fail at run time has no value to know.
        shape: Any = Shape(self._adapter.static_shape(node))
        if shape.is_known and shape.size <= MAX_ELEMENTS:
            return np.full(tuple(shape), None)
        return None

    def _operand(self, x: Any) -> HostArray | None:
        """Return the value of a step's input: a node, or a number or list that an op holds."""
        if self._adapter.owns(x):
            return self._values.get(self._adapter.tracing.identity(x))
        return np.asarray(x)


def _typed(result: Any, dtype: DType) -> HostArray:
    """Give a rule's result the dtype of its node, wrapping integers as a cast would."""
    value = np.asarray(result)
    if value.dtype != object:
        present = dtypes.of_numpy(value.dtype)
        if present is dtype or dtype.kind == "other":
            return value
        if present.kind in dtypes.INEXACT and dtype.kind in INTEGRAL:
            least, greatest = dtypes.integer_range(dtype)
            if value.size and not least <= float(value.min()) <= float(value.max()) <= greatest:
                raise UnknownError  # Each framework has its own idea of this cast.
        with np.errstate(all="ignore"):
            return value.astype(dtype.dtype)
    entries = [_typed_entry(entry, dtype) for entry in value.flat]
    value = np.array(entries, object).reshape(value.shape)
    return value.astype(dtype.dtype) if is_known(value) else value


def _typed_entry(entry: Any, dtype: DType) -> Any:
    if entry is None or isinstance(entry, Length):
        return entry if dtype.kind in INTEGRAL and dtype.bits >= 32 else None
    if dtype.kind not in INTEGRAL:
        with np.errstate(all="ignore"):
            return np.asarray(entry).astype(dtype.dtype).item()
    least, greatest = dtypes.integer_range(dtype)
    if isinstance(entry, int):
        return (entry - least) % (greatest - least + 1) + least
    return int(entry) if least <= entry <= greatest else None
