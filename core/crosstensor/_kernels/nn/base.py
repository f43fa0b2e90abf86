"""What the derivations of layers share."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.declarations import Kernel, kernel
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions

_KernelT = TypeVar("_KernelT", bound=Kernel)

FLOAT = frozenset({"float"})


def floating(*operands: int) -> Callable[[_KernelT], _KernelT]:
    """Declare a kernel whose arguments at these places are floating tensors, or None."""
    return kernel(FLOAT, None, operands)


class Derivations(Capability):
    """The way from a layer to its backend's array functions."""

    @property
    def functions(self) -> "Functions":
        return self.adapter.functions

    def term(self, x: Tensor) -> Term:
        return Term(self.adapter.functions, x)

    def along(self, vector: Tensor, axis: int, rank: int) -> Term:
        """Give a vector the trailing axes with which it broadcasts along `axis` of a tensor."""
        shape = [*self.functions.dims(vector), *[1] * (rank - axis - 1)]
        if len(shape) == 1:
            return self.term(vector)
        return self.term(self.functions.reshape(vector, shape))

    def components(self, x: Tensor, axis: int, count: int) -> list[Term]:
        """Unstack an axis of `count` elements, whose length a graph need not know."""
        functions = self.functions
        if type(functions.dims(x)[axis]) is int:
            return [self.term(part) for part in functions.unstack(x, axis)]
        parts = [functions.slice(x, axis, i, i + 1) for i in range(count)]
        return [self.term(functions.squeeze(part, (axis,))) for part in parts]

    def biased(self, x: Tensor, bias: Tensor | None) -> Tensor:
        """Add to each channel, along axis 1, its entry of a vector."""
        if bias is None:
            return x
        return (self.term(x) + self.along(bias, 1, self.rank(x))).tensor

    def rank(self, x: Tensor) -> int:
        return self.adapter.rank(x) or 0

    def at_least_zero(self, width: Dimension) -> Dimension:
        if type(width) is int:
            return max(width, 0)
        return self.adapter.tracing.at_least_zero(width)

    def mean(self, x: Term, axes: Sequence[int]) -> Term:
        """Average over axes, and keep them."""
        return self.term(self.functions.mean(x.tensor, tuple(axes), True))
