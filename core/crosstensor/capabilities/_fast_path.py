"""The tables by which a call reaches its kernel in a few lookups."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from crosstensor._dtypes import INEXACT, DType
from crosstensor._typing import Tensor

if TYPE_CHECKING:
    from crosstensor.capabilities._functions import Functions

REDUCTIONS = ("sum", "mean", "max", "min", "argmax", "argmin")

# These widen their integers, which is the slow path's business.
_ACCUMULATING = ("sum", "prod")


class FastPath:
    """The way to the framework's own kernels for one class of tensors. It checks no shapes.

    `dtypes` maps each value of the tensors' `dtype` attribute to the neutral one. If the class has
    sparse tensors too, `layout` is the value of that attribute on the dense ones. `reshape` and
    `swapaxes` are the framework's own, where those read every argument as NumPy does, or raise.
    `plain` are quicker kernels that take no options: reductions over all axes, of a tensor that may
    be empty, and joins along axis 0.
    `slices` says that the class reads ints in range, and slices without a step, as NumPy does.
    """

    __slots__ = (
        "dtypes",
        "functions",
        "kernels",
        "layout",
        "plain",
        "reshape",
        "slices",
        "swapaxes",
    )

    def __init__(
        self,
        functions: "Functions",
        dtypes: Mapping[Any, DType],
        *,
        layout: object = None,
        slices: bool = False,
        reshape: Callable[..., Tensor] | None = None,
        swapaxes: Callable[..., Tensor] | None = None,
        plain: Mapping[str, Callable[..., Tensor]] | None = None,
    ) -> None:
        self.functions, self.dtypes, self.layout, self.slices = functions, dtypes, layout, slices
        self.reshape, self.swapaxes = reshape or self._reshape_to_ints, swapaxes
        self.kernels: dict[str, dict[Hashable, Callable[..., Any]]] = {}
        for name, (kernel, served) in functions.natives.items():
            kinds = INEXACT if name in _ACCUMULATING else functions.kinds(name)
            self.kernels[name] = {
                native: kernel
                for native, dtype in dtypes.items()
                if dtype.kind in kinds and dtype.name in served
            }
        self.plain = {
            name: dict.fromkeys(self.kernels[name], each) for name, each in (plain or {}).items()
        }

    def _reshape_to_ints(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        if type(shape) is not tuple:
            raise TypeError
        for dim in shape:  # Some frameworks give 0 and -2 meanings of their own.
            if type(dim) is not int or (dim < 1 and dim != -1):
                raise ValueError
        return self.functions.reshape(x, shape)
