"""Shapes and values while a framework builds a graph."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import ConversionError, ShapeError
from crosstensor._base.graphs.evaluator import Evaluator
from crosstensor._base.graphs.steps import Length, Step, is_known
from crosstensor._base.shape import Shape
from crosstensor._base.typing import Dimension, HostArray, Tensor
from crosstensor._kernels.capability import Capability


class Tracing(Capability):
    """What a backend knows before run time. By default: everything, as it runs eagerly."""

    def is_traced(self, x: Tensor) -> bool:
        """Tell whether a dense tensor stands for values that it does not hold now."""
        return False

    def is_compiling(self) -> bool:
        """Tell whether this thread is now recording a function as a graph, to run it later."""
        return False

    def carries_gradient(self, x: Tensor) -> bool:
        """Tell whether a copy of a dense tensor's values could cut it off from a gradient.

        By default that holds of every floating tensor of a framework with gradients.
        """
        adapter = self.adapter
        return self.is_traced(x) or (adapter.has_gradients() and adapter.dtype(x).kind in INEXACT)

    def is_recorded(self, x: Tensor) -> bool:
        """Tell whether the framework's autograd follows a dense floating tensor just now.

        Unlike `carries_gradient`, this may be slow, and a needless yes refuses a harmless read.
        """
        return self.adapter.has_gradients() and self.carries_gradient(x)

    def depends_on(self, x: Tensor, sources: Sequence[Tensor]) -> bool:
        """Tell whether a gradient can flow from `x` to a tensor that `vjp` gave its function."""
        return self.is_recorded(x)

    def weights_used(
        self, function: Callable[[], Sequence[Tensor]], sources: Sequence[Tensor]
    ) -> list[tuple[Tensor, bool]]:
        """Run a function of some tensors that `vjp` gave it, and list the variables that it used.

        The function returns its floating results. With each variable comes whether it is known to
        have been made from those tensors. A framework that cannot tell lists none.
        """
        function()
        return []

    def thread_settings(self) -> Callable[[], AbstractContextManager[Any]]:
        """Return a maker of `with` blocks in which other threads compute as this one does now."""
        return nullcontext

    def outside_modes(self) -> AbstractContextManager[Any]:
        """Return a `with` block whose new tensors serve later calls, whatever mode those are in."""
        return nullcontext()

    def dimension(self, x: Tensor, axis: int) -> Dimension:
        """Return a run-time scalar for the length of an axis whose static length is None."""
        raise self.unsupported("dimensions that are known only at run time")

    def is_dimension(self, value: object) -> bool:
        """Tell whether `value` is one of the framework's run-time integers that are no tensors."""
        return False

    def refusal(self, value: object) -> str | None:
        """If a tracer that cannot be served has put `value` in a tensor's place, say what to do."""
        return None

    def step(self, node: Tensor) -> Step | None:
        """Translate the op that made a traced tensor, or return None if it is not understood."""
        return None

    def identity(self, node: Tensor) -> Hashable:
        """Return what tells a node of a graph from every other."""
        return id(node)

    def annotate(self, x: Tensor, shape: Shape) -> Tensor:
        """Tell the framework what has been proved about the shape of a new tensor."""
        return x

    def broadcast(self, lengths: Sequence[Dimension]) -> Dimension:
        """Return the length to which run-time lengths broadcast: the first that is not 1."""
        functions = self.adapter.functions
        common = lengths[0]
        for length in lengths[1:]:
            is_one = functions.equal(common, functions.filled((), 1, common))
            common = functions.where(is_one, length, common)
        return common

    def at_least_zero(self, length: Dimension) -> Dimension:
        """Return a run-time scalar, or 0 where it is negative."""
        functions = self.adapter.functions
        return functions.maximum(length, functions.filled((), 0, length))

    # The rest follows from the above.

    def length(self, x: Tensor, axis: int) -> Dimension:
        """Return the length of an axis: an int if it is known, and else a run-time scalar."""
        dims = self.adapter.static_shape(x)
        if dims is None or dims[axis] is None:
            return self.dimension(x, axis)
        return dims[axis]

    def shape(self, x: Tensor) -> tuple[Dimension, ...]:
        """Return the length of every axis."""
        dims = self.adapter.static_shape(x)
        if dims is None:
            raise ShapeError(
                "the rank of this tensor is not known until run time; declare it in the signature"
            )
        if None not in dims:
            return dims
        return tuple([self.dimension(x, axis) if n is None else n for axis, n in enumerate(dims)])

    def partial_value(self, x: Tensor) -> HostArray | None:
        """Return what is known of each element, as `Evaluator.read` does."""
        return Evaluator(self.adapter).read(x) if self.is_traced(x) else self.adapter.to_numpy(x)

    def value(self, x: Tensor) -> HostArray | None:
        """Return the values of a dense tensor, or None if any is not known until run time."""
        value = self.partial_value(x)
        if value is None or (self.is_traced(x) and not is_known(value)):
            return None
        return value

    def entries(self, x: Tensor) -> list[Any]:
        """List the elements of a 1-D integer tensor, with None for each that is not known."""
        value = self.partial_value(x)
        if value is None:
            return [None] * self.length(x, 0)
        if value.dtype != object:
            return list(value.tolist())
        return [None if isinstance(entry, Length) else entry for entry in value.tolist()]

    def no_value(self) -> ConversionError:
        """Return the error for reading a tensor that has no values."""
        return ConversionError(
            f"this {self.adapter.name} tensor has no values yet, as it is traced, a placeholder or "
            "part of a graph with free inputs; run the graph, and move its result"
        )
