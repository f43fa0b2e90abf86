"""What a plan may assume about one class of tensors."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from crosstensor._base.dtypes import INEXACT, DType
from crosstensor._base.typing import Tensor
from crosstensor._kernels.declarations import Kernel
from crosstensor._kernels.derivatives import is_mended

if TYPE_CHECKING:
    from crosstensor.capabilities._functions import Functions

# These widen their integers, which their rule does first.
_ACCUMULATING = ("sum", "prod")


class FastPath:
    """What a plan may assume about one class of tensors, and the quickest kernels for it.

    Tensors of several classes count as one class if they are given the same `FastPath`.

    Args:
        functions: The backend's kernels.
        dtypes: The neutral dtype for each value of the tensors' `dtype` attribute.
        layout: If the class has sparse tensors too, the `layout` attribute of the dense ones.
        slices: Whether the class reads ints in range, and slices without a step, as NumPy does.
        reshape: The framework's own, if it reads every tuple as NumPy does, or raises.
        swapaxes: The framework's own.
        plain: Quicker kernels that take no options: reductions over all axes, joins along axis 0,
            and a `matmul` that takes vectors too.
        checks_shapes: Whether the kernels raise at once on shapes that do not fit. If so, a plan
            leaves that check to them.
        traits: What decides which plan a tensor needs, beside its class and shape: the names of
            attributes, or a function of the tensor. It must tell apart dtypes, dense tensors from
            sparse ones, and any setting that changes the backend's dtypes other than its default
            float. A class that has traits needs `ndim` too. By default the adapter is asked.
        shape: A quick way to a tensor's shape, in any hashable form that holds its lengths. By
            default, for a class with traits, it is the `shape` attribute.
        with_number: Given the name of `where` or of a kernel of two operands, a dtype and a place,
            returns a form of the kernel that takes a Python number in that place, or else None.
            The number is one that the dtype holds, and of its kind.
        checks_indices: The kernels that raise IndexError or RuntimeError for a readable index that
            is out of range. They refuse a negative one too, or count it from the end if their
            public function does.
        basic_indexing: Whether the class also reads None, `...` and positive steps as NumPy does.
        takes_empty: The public functions whose kernels, given an empty tensor, raise or give the
            right result in every dtype. A plan for them does not look for one.
        size: A quick way to the number of a tensor's elements. By default it is read off `shape`.
    """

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
        checks_shapes: bool = True,
        traits: Sequence[str] | Callable[[Tensor], Hashable] | None = None,
        shape: Callable[[Tensor], Any] | None = None,
        with_number: Callable[[str, DType, int], Kernel | None] | None = None,
        checks_indices: Collection[str] = (),
        basic_indexing: bool = False,
        takes_empty: Collection[str] = (),
        size: Callable[[Tensor], int] | None = None,
    ) -> None:
        self.functions, self.dtypes, self.layout, self.slices = functions, dtypes, layout, slices
        self.reshape, self.swapaxes = reshape or functions.reshape, swapaxes
        self.checks_shapes, self.traits, self.shape = checks_shapes, traits, shape
        self.with_number, self.checks_indices = with_number, checks_indices
        self.basic_indexing, self.takes_empty = basic_indexing, takes_empty
        self.size = size
        self.kernels: dict[str, dict[Hashable, Kernel]] = {}
        """The backend's own kernels, by name and by dtype. Plans look here first."""
        for name, (kernel, served) in functions.natives.items():
            kinds = INEXACT if name in _ACCUMULATING else functions.kinds(name)
            self.kernels[name] = {
                native: kernel
                for native, dtype in dtypes.items()
                if dtype.kind in kinds
                and dtype.name in served
                and not is_mended(functions, name, dtype)
            }
        self.plain = {
            name: dict.fromkeys(self.kernels[name], each) for name, each in (plain or {}).items()
        }
