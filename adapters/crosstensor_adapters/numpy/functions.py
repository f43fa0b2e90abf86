"""NumPy's kernels that make, move, reduce and sort tensors.

Methods and ufuncs reach them faster than the module's functions do.
"""

import math
import operator
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from crosstensor import DType
from crosstensor.capabilities import Axes, FastPath, HostArray, Kernel, native, serves
from crosstensor.capabilities.dtypes import ALL, COMPLEX, HALVES, INTS, WIDE_FLOATS
from crosstensor_adapters.numpy.elementwise import BUILT_IN
from crosstensor_adapters.numpy.linalg import ACCURATE, NumPyLinalg
from crosstensor_adapters.numpy.writing import NumPyWriting

_REAL = BUILT_IN - COMPLEX

_WHOLE = slice(None)
_HAS_WEAK_NUMBERS = np.lib.NumpyVersion(np.__version__) >= "2.0.0"
"""Whether a Python number takes the dtype of the array beside it, whatever its value."""
_SHORT_SUM = 2**12
"""The most terms that are left to a function which may add them in sequence."""

_add_reduce: Callable[..., HostArray] = np.add.reduce


def _reduction(ufunc: Any) -> Callable[..., HostArray]:
    def reduce(x: HostArray, axes: Axes, keepdims: bool) -> HostArray:
        return np.asarray(ufunc.reduce(x, axes, None, None, keepdims))

    return reduce


def _mean(x: HostArray, axes: Axes, keepdims: bool) -> HostArray:
    total = np.asarray(_add_reduce(x, axes, None, None, keepdims))
    count = x.size // total.size
    total /= count or math.nan  # The mean of no terms is NaN.
    return total


def _stack(arrays: Sequence[HostArray], axis: int) -> HostArray:
    """Along the first axis, skip the Python that `np.stack` runs for each array."""
    if axis:
        return np.stack(arrays, axis)
    return np.array(arrays, arrays[0].dtype, order="C")


class NumPyFunctions(NumPyLinalg):
    adds_in_sequence = {*NumPyLinalg.adds_in_sequence, "sum", "mean", "cumulative_sum"}
    sums_by_product = True

    concat = native(np.concatenate)
    stack = native(np.stack)
    tile = native(np.tile)
    flip = native(np.flip)
    roll = native(np.roll)
    repeat = native(np.repeat)
    tril = native(np.tril)
    triu = native(np.triu)
    broadcast_to = native(np.broadcast_to)
    take_along_axis = native(np.take_along_axis)
    nonzero = staticmethod(np.flatnonzero)
    isin = native(np.isin, _REAL)
    squeeze = native(np.squeeze)
    nonzero_indices = native(np.nonzero)
    take_masked = native(operator.getitem)
    pad_from_edges = native(np.pad)

    sum = native(_reduction(np.add), ACCURATE)
    prod = native(_reduction(np.multiply), ACCURATE)
    max = native(_reduction(np.maximum), BUILT_IN)
    min = native(_reduction(np.minimum), BUILT_IN)
    any = native(_reduction(np.logical_or))
    all = native(_reduction(np.logical_and))
    mean = native(_mean, WIDE_FLOATS)
    cumulative_sum = native(np.cumsum, ACCURATE)
    cumulative_prod = native(np.cumprod, ACCURATE)
    argmax = native(np.argmax, BUILT_IN)
    argmin = native(np.argmin, BUILT_IN)
    sort = native(np.sort, BUILT_IN)

    def fast_path(self, cls: type) -> FastPath | None:
        if cls is not np.ndarray:  # A subclass may carry a mask or a unit.
            return None
        return FastPath(
            traits=("dtype",),
            size=operator.attrgetter("size"),
            kernels={
                "reshape": np.ndarray.reshape,
                "swapaxes": np.ndarray.swapaxes,
                "stack": _stack,
                "dot": native(np.matmul, ACCURATE),
                "flat_argmax": native(np.ndarray.argmax, BUILT_IN),
                "flat_argmin": native(np.ndarray.argmin, BUILT_IN),
            },
            basic_indexing=True,
            own_index=operator.getitem,
            writing=NumPyWriting(),
            with_number=self._with_number if _HAS_WEAK_NUMBERS else None,
            takes_empty=(
                "matmul",
                "max",
                "min",
                "argmax",
                "argmin",
                "all",
                "any",
                "flip",
                "sort",
                "argsort",
            ),
            checks_indices=(
                "take",
                "take_along_axis",
                "take_points",
                "put_rows",
                "set_rows",
                "add_rows",
            ),
        )

    def terms_in_tree(self, x: HostArray, axes: tuple[int, ...]) -> int:
        # NumPy adds in pairs along its innermost loop, which follows the order in memory.
        count = 1
        for axis in sorted(range(x.ndim), key=lambda axis: abs(x.strides[axis])):
            if x.shape[axis] == 1:
                continue
            if axis not in axes or x.strides[axis] != count * x.itemsize:
                break
            count *= x.shape[axis]
        return count

    def _with_number(self, name: str, dtype: DType, place: int) -> Kernel | None:
        if dtype.name not in BUILT_IN or not self.is_native(name, dtype):
            return None
        kernel = self.kernel_for(name, dtype)
        return kernel if isinstance(kernel, np.ufunc) or name in ("where", "pow") else None

    @serves(INTS)
    def unique(
        self, x: HostArray, with_indices: bool, with_inverse: bool, with_counts: bool
    ) -> Sequence[HostArray]:
        if with_indices or with_inverse or with_counts:
            return np.unique(x, with_indices, with_inverse, with_counts)  # type: ignore[call-overload]
        return [np.unique(x)]

    def full(
        self, shape: Sequence[int], value: complex, dtype: DType, device: str | None
    ) -> HostArray:
        return np.full(shape, value, dtype.dtype)

    def zeros(self, shape: Sequence[int], dtype: DType, device: str | None) -> HostArray:
        return np.zeros(shape, dtype.dtype)

    def zeros_like(self, x: HostArray) -> HostArray:
        return np.zeros(x.shape, x.dtype)

    @serves(ALL)
    def full_like(self, x: HostArray, value: Any) -> HostArray:
        return np.full(x.shape, value, x.dtype)

    @serves(ALL)
    def eye(self, shape: Sequence[int], k: int, dtype: DType, device: str | None) -> HostArray:
        return np.eye(shape[0], shape[1], k, dtype.dtype)

    @serves(WIDE_FLOATS)
    def ramp(
        self, length: int, start: float, step: float, dtype: DType, device: str | None
    ) -> HostArray:
        points = np.arange(length, dtype="float64")
        points *= step
        points += start
        return self.cast(points, dtype)

    @serves(WIDE_FLOATS)
    def linspace(
        self, start: float, stop: float, num: int, dtype: DType, device: str | None
    ) -> HostArray:
        points = self.ramp(num, start, (stop - start) / (num - 1), dtype, device)
        points[-1] = stop
        return points

    def arange(self, length: int, dtype: DType, device: str | None) -> HostArray:
        return np.arange(length, dtype=dtype.dtype)

    def reshape(self, x: HostArray, shape: Sequence[int]) -> HostArray:
        return np.asarray(x.reshape(shape))

    def reshape_in_place(self, x: HostArray, shape: Sequence[int]) -> HostArray | None:
        result = x.reshape(shape)
        return result if x.size == 0 or np.may_share_memory(result, x) else None

    def permute_dims(self, x: HostArray, axes: Sequence[int]) -> HostArray:
        return x.transpose(axes)

    def take(self, x: HostArray, indices: HostArray, axis: int) -> HostArray:
        return x.take(indices, axis)

    def expand_dims(self, x: HostArray, axis: int) -> HostArray:
        leading = [_WHOLE] * axis
        return x[(*leading, None, ...)]

    def unstack(self, x: HostArray, axis: int) -> Sequence[HostArray]:
        lines = self.moveaxis(x, axis, 0)
        # The ellipsis keeps an element of a vector an array, and no scalar.
        return [lines[i, ...] for i in range(len(lines))]

    def split(self, x: HostArray, sizes: Sequence[int], axis: int) -> Sequence[HostArray]:
        leading = [_WHOLE] * axis
        bounds = pairwise(accumulate(sizes, initial=0))
        return [x[(*leading, slice(start, stop))] for start, stop in bounds]

    @serves(ALL)
    def take_points(self, x: HostArray, indices: Sequence[HostArray]) -> HostArray:
        return x[tuple(indices)]

    @serves(ALL)
    def repeat_each(self, x: HostArray, counts: HostArray, total: int, axis: int) -> HostArray:
        return x.repeat(counts, axis)

    @serves(BUILT_IN)
    def count_nonzero(self, x: HostArray, axes: Axes, keepdims: bool) -> HostArray:
        return np.asarray(np.count_nonzero(x, axes, keepdims=keepdims))

    @serves(WIDE_FLOATS)
    def var(self, x: HostArray, axes: Axes, keepdims: bool, correction: float) -> HostArray:
        if x.size > _SHORT_SUM:
            return super().var(x, axes, keepdims, correction)
        return x.var(axes, ddof=correction, keepdims=keepdims)

    def diagonal(self, x: HostArray, offset: int) -> HostArray:
        return x.diagonal(offset, -2, -1)

    def pad(self, x: HostArray, widths: Sequence[Sequence[int]], value: Any) -> HostArray:
        axes = list(zip(x.shape, widths, strict=True))
        shape = [before + length + after for length, (before, after) in axes]
        inside = [slice(before, before + length) for length, (before, _) in axes]
        padded = np.full(shape, value, x.dtype)
        padded[tuple(inside)] = x
        return padded

    def sum_as(self, x: HostArray, axes: Axes, keepdims: bool, dtype: DType) -> Any:
        is_long = x.size > _SHORT_SUM and dtype.name in ("float32", "complex64")
        is_from_ml_dtypes = x.dtype.kind == "V"
        if is_long or dtype.name in HALVES or is_from_ml_dtypes:
            return super().sum_as(x, axes, keepdims, dtype)
        return np.asarray(_add_reduce(x, axes, dtype.dtype, None, keepdims))

    @serves(ACCURATE)
    def segment_sum(self, x: HostArray, ids: HostArray, count: int) -> HostArray:
        sums = np.zeros((count, *x.shape[1:]), x.dtype)
        np.add.at(sums, ids, x)
        return sums

    def set_rows(self, x: HostArray, ids: HostArray, rows: HostArray) -> HostArray:
        x = x.copy()
        x[ids] = rows
        return x

    put_rows = serves(ALL)(set_rows)

    @serves(ACCURATE)
    def add_rows(self, x: HostArray, ids: HostArray, rows: HostArray) -> HostArray:
        x = x.copy()
        np.add.at(x, ids, rows)
        return x

    def set_strided(self, x: HostArray, slices: Sequence[slice], block: HostArray) -> HostArray:
        x = x.copy()
        x[tuple(slices)] = block
        return x

    @serves(BUILT_IN)
    def argsort(self, x: HostArray, axis: int) -> HostArray:
        return x.argsort(axis, "stable")

    @serves(BUILT_IN)
    def searchsorted(self, ordered: HostArray, values: HostArray, right: bool) -> HostArray:
        return ordered.searchsorted(values, "right" if right else "left")
