"""The kernels behind the array functions."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, ClassVar

from crosstensor import _dtypes
from crosstensor._dtypes import DType
from crosstensor._typing import Dimension, Tensor
from crosstensor.capabilities._base import Capability
from crosstensor.capabilities._fast_path import DIRECT_KINDS, FastPath

if TYPE_CHECKING:
    from crosstensor._protocol import Adapter


class Functions(Capability):
    """A backend's kernels.

    The core has applied every rule before it calls one: the tensors are dense, of this backend
    and of one dtype, which the result has too; shapes fit; axes count from the front.
    """

    gaps: ClassVar[Mapping[str, Collection[str]]] = {}
    """The dtypes that each kernel lacks or gets wrong. For those it runs in a wider one."""

    casts_saturate = False
    """Whether a cast from a float to an 8- or 16-bit integer may clip, where NumPy's wraps."""

    def __init__(self, adapter: "Adapter") -> None:
        super().__init__(adapter)
        self.unwidened = {name: getattr(self, name) for name in DIRECT_KINDS}
        for name, lacking in self.gaps.items():
            setattr(self, name, _widened(adapter, getattr(self, name), lacking))

    def fast_path(self, cls: type) -> FastPath | None:
        """Open the fast path to a class of tensors, if the kernels raise on shapes that misfit."""
        return None

    def stands_for_number(self, x: Tensor) -> bool:
        """Tell whether a tensor is what the framework's compiler made of a Python number."""
        return False

    def conform(self, new: Tensor, like: Tensor) -> Tensor:
        """Give a new tensor the class of `like`, where a framework has several that do not mix."""
        return new

    def full(
        self, shape: Sequence[Dimension], value: complex, dtype: DType, device: str | None
    ) -> Tensor:
        """Make a tensor filled with a Python number, on the default device if `device` is None."""
        raise self.unsupported("creating tensors")

    def zeros(self, shape: Sequence[Dimension], dtype: DType, device: str | None) -> Tensor:
        return self.full(shape, False if dtype.kind == "bool" else 0, dtype, device)

    def scalar(self, value: complex, dtype: DType, beside: Tensor) -> Tensor:
        """Turn a Python number into an operand for an elementwise kernel."""
        return self.full((), value, dtype, self.adapter.device(beside))

    def reshape(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor:
        """Reshape. One dimension may be -1, and 0 means a length of zero."""
        raise self.unsupported("reshape")

    def reshape_in_place(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor | None:
        """Reshape without a copy that a write could reveal, or return None if that takes one."""
        return self.reshape(x, shape) if self.adapter.exchange.sharing == "immutable" else None

    def slice(self, x: Tensor, axis: int, start: int, stop: int | None) -> Tensor:
        """Return `x[start:stop]` along an axis.

        Where the axis has a known length, 0 <= start <= stop <= length.
        """
        return x[(*[slice(None)] * axis, slice(start, stop))]

    def split(self, x: Tensor, sizes: Sequence[Dimension], axis: int) -> Sequence[Tensor]:
        """Cut an axis into parts whose sizes add up to its length."""
        return [self.slice(x, axis, a, b) for a, b in pairwise([0, *accumulate(sizes)])]

    def concat(self, arrays: Sequence[Tensor], axis: int) -> Tensor:
        raise self.unsupported("concat")

    def stack(self, arrays: Sequence[Tensor], axis: int) -> Tensor:
        dims: list[Dimension] = list(self.adapter.static_shape(arrays[0]) or ())
        dims.insert(axis, 1)
        return self.concat([self.reshape(x, dims) for x in arrays], axis)

    def tile(self, x: Tensor, multiples: Sequence[Dimension]) -> Tensor:
        """Repeat a tensor. There is one multiple per axis, and at least one axis."""
        raise self.unsupported("tile")

    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        """Gather along an axis. `indices` is 1-D, and int32 or int64."""
        raise self.unsupported("take")

    def from_front(self, indices: Tensor, length: Dimension) -> Tensor:
        """Make indices that may count from the end fit for `take`."""
        adapter = self.adapter
        if adapter.owns(length):
            length = adapter.to(length, None, adapter.dtype(indices))
        return indices + adapter.to(indices < 0, None, adapter.dtype(indices)) * length

    def segment_sum(self, x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        """Add each row of `x` to the one of `count` rows that its entry in `ids` names."""
        raise self.unsupported("segment_sum")

    def add(self, x1: Tensor, x2: Tensor) -> Tensor:
        raise self.unsupported("add")

    def subtract(self, x1: Tensor, x2: Tensor) -> Tensor:
        raise self.unsupported("subtract")

    def multiply(self, x1: Tensor, x2: Tensor) -> Tensor:
        raise self.unsupported("multiply")

    def exp(self, x: Tensor) -> Tensor:
        raise self.unsupported("exp")

    def sum(self, x: Tensor, axes: tuple[int, ...] | None, keepdims: bool) -> Tensor:
        """Sum over at least one axis, or over all if `axes` is None. Integers may be widened."""
        raise self.unsupported("sum")

    def sum_all(self, x: Tensor) -> Tensor:
        """Sum all of a floating tensor: the fast path's shortcut past `sum`'s arguments."""
        return self.sum(x, None, False)

    def sum_as(
        self, x: Tensor, axes: tuple[int, ...] | None, keepdims: bool, dtype: DType
    ) -> Tensor:
        """Sum in another dtype."""
        return self.sum(self.cast(x, dtype), axes, keepdims)

    def cast(self, x: Tensor, dtype: DType) -> Tensor:
        """Cast as NumPy does."""
        adapter = self.adapter
        is_narrow = dtype.kind in _dtypes.INTEGRAL and dtype.bits < 32
        if self.casts_saturate and is_narrow and adapter.dtype(x).kind == "float":
            x = adapter.to(x, None, _dtypes.int32)
        return adapter.to(x, None, dtype)


def _widened(
    adapter: "Adapter", kernel: Callable[..., Any], lacking: Collection[str]
) -> Callable[..., Any]:
    """Make a kernel cover the dtypes that it lacks, by casting to a wider one and back."""

    def cast(value: Any, old: DType, new: DType) -> Any:
        if isinstance(value, (list, tuple)):
            return [cast(item, old, new) for item in value] if adapter.owns(value[0]) else value
        if adapter.owns(value) and adapter.dtype(value) is old:
            return adapter.to(value, None, new)
        return value

    def covered(first: Any, *rest: Any) -> Any:
        dtype = adapter.dtype(first[0] if isinstance(first, (list, tuple)) else first)
        if dtype.name not in lacking:
            return kernel(first, *rest)
        wide = _stand_in(dtype)
        others = [arg if isinstance(arg, (list, tuple)) else cast(arg, dtype, wide) for arg in rest]
        return cast(kernel(cast(first, dtype, wide), *others), wide, dtype)

    return covered


def _stand_in(dtype: DType) -> DType:
    if dtype.kind == "float":
        return _dtypes.float32
    # int64 keeps every bit of a uint64, which serves to move, add and multiply, not to compare.
    return _dtypes.int32 if dtype.bits < 32 else _dtypes.int64
