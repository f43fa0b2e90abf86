"""PyTorch's kernels that make, move, reduce and sort tensors.

Most of its functions parse their arguments faster than its methods do.
"""

import math
import operator
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor

from crosstensor import DType, finfo
from crosstensor.capabilities import Axes, Dimension, FastPath, Kernel, native, serves
from crosstensor.capabilities.dtypes import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    HALVES,
    INTS,
    WIDE_FLOATS,
    WIDE_INTS,
    WIDE_UINTS,
)
from crosstensor_adapters.torch.corrections import PLAIN_CLASSES, is_known_finite, is_readable
from crosstensor_adapters.torch.inventory import native_device, native_dtype
from crosstensor_adapters.torch.linalg import TorchLinalg
from crosstensor_adapters.torch.modes import replicated, spread_as, under_autocast
from crosstensor_adapters.torch.numbers import with_number
from crosstensor_adapters.torch.writing import TorchWriting, own_index

# torch stores the wide unsigned integers, and has hardly a kernel for them.
_MOST = ALL - WIDE_UINTS
_REAL = _MOST - COMPLEX
_ACCURATE = _MOST - HALVES

_TAKING_EMPTY = (
    *("matmul", "mean", "max", "min", "argmax", "argmin", "all", "any", "flip", "sort", "argsort"),
    *("relu", "leaky_relu", "elu", "gelu", "silu", "sigmoid", "softplus", "softmax", "log_softmax"),
)
_CHECKING_INDICES = (
    "take",
    "take_along_axis",
    "take_points",
    "put_rows",
    "add_rows",
    "segment_sum",
    "embedding",
    "cross_entropy",
)


def _extreme(kernel: Kernel, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
    if x.element_size() == 1 and torch.compiler.is_compiling():
        # The compiler reduces a whole vector of bytes, of which it has filled only a part.
        return kernel(x.int(), axes or (), keepdims).to(x.dtype)
    return kernel(x, axes or (), keepdims)


def _eager_extreme(of_all: Kernel, along_axes: Kernel) -> Kernel:
    def extreme(x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        if axes is None and not keepdims:
            return of_all(x)  # It takes two thirds of the other's time.
        return along_axes(x, axes or (), keepdims)

    return extreme


def _index_of_extreme(kernel: Kernel, x: Tensor, axis: int) -> Tensor:
    if x.element_size() == 1 and torch.compiler.is_compiling():  # As in `_extreme`.
        x = x.int()
    return kernel(x, axis)


def _unaliased(x: Tensor) -> Tensor:
    """Keep an operand of a scatter out of the target's memory, which the compiler writes over."""
    if not torch.compiler.is_compiling():
        return x
    # The compiler drops a clone, and keeps a gather.
    first = torch.zeros(1, dtype=torch.int64, device=x.device)
    return x[None].index_select(0, first)[0]


class TorchFunctions(TorchLinalg):
    failures = (torch.linalg.LinAlgError,)  # type: ignore[attr-defined]

    zeros_like = native(torch.zeros_like)
    full_like = native(torch.full_like, _REAL)
    tile = native(lambda x, multiples: x.repeat(*multiples))
    take_masked = native(operator.getitem, _MOST)
    reshape = staticmethod(torch.reshape)
    concat = native(torch.cat)
    stack = native(torch.stack)
    split = native(torch.split_with_sizes)
    unstack = native(torch.unbind)
    expand_dims = native(torch.unsqueeze)
    squeeze = native(torch.squeeze)
    permute_dims = native(torch.permute)
    broadcast_to = native(torch.broadcast_to)
    roll = native(torch.roll, _MOST)
    conform = staticmethod(spread_as)
    distributed = staticmethod(replicated)
    in_modes = staticmethod(under_autocast)
    flip = native(torch.flip, _MOST)
    tril = native(torch.tril, _MOST)
    triu = native(torch.triu, _MOST)

    adds_in_sequence = {*TorchLinalg.adds_in_sequence, "sum", "mean"}
    sum = native(torch.sum, _MOST)
    mean = native(torch.mean, FLOATS)
    cumulative_sum = native(torch.cumsum, _ACCURATE)
    cumulative_prod = native(torch.cumprod, _ACCURATE)
    argmax = native(partial(_index_of_extreme, torch.argmax), _MOST - BOOL)
    argmin = native(partial(_index_of_extreme, torch.argmin), _MOST - BOOL)

    smooth_orders = {
        **dict.fromkeys(("prod", "cumulative_prod", "tile", "broadcast_to", "where", "clip"), 2),
        **dict.fromkeys(("add", "subtract", "multiply", "divide", "maximum", "minimum"), 2),
        **dict.fromkeys(("atan2", "hypot", "logaddexp"), 2),
        **dict.fromkeys(("pow", "eigh", "eigvalsh", "svd", "svdvals"), 1),
    }

    def fast_path(self, cls: type) -> FastPath | None:
        # A subclass, such as a fake tensor, may have lengths that are no ints.
        return self._path if cls in PLAIN_CLASSES else None

    @cached_property
    def _path(self) -> FastPath:
        return FastPath(
            traits=("dtype", "layout"),
            size=Tensor.numel,
            kernels={
                "swapaxes": torch.transpose,
                "sin": native(torch.sin, FLOATS),
                "cos": native(torch.cos, FLOATS),
                "tan": native(torch.tan, FLOATS),
                "tanh": native(torch.tanh, FLOATS),
                "hypot": native(torch.hypot, FLOATS - {"float64"}),
                "matmul": native(torch.matmul, FLOATS | COMPLEX),
                "dot": native(torch.matmul, FLOATS | COMPLEX),
                "max": native(_eager_extreme(torch.max, torch.amax), _REAL),
                "min": native(_eager_extreme(torch.min, torch.amin), _REAL),
                "flat_argmax": native(torch.argmax, _REAL - BOOL),
                "flat_argmin": native(torch.argmin, _REAL - BOOL),
            },
            with_number=partial(with_number, self),
            basic_indexing=True,
            own_index=own_index,
            writing=TorchWriting(),
            checks_indices=_CHECKING_INDICES,
            takes_empty=_TAKING_EMPTY,
        )

    def zeros(self, shape: Sequence[Dimension], dtype: DType, device: str | None) -> Tensor:
        return torch.zeros(size=shape, dtype=native_dtype(dtype), device=native_device(device))

    @serves(_REAL)
    def eye(self, shape: Sequence[Dimension], k: int, dtype: DType, device: str | None) -> Tensor:
        if k or torch.compiler.is_compiling():
            return super().eye(shape, k, dtype, device)
        return torch.eye(*shape, dtype=native_dtype(dtype), device=native_device(device))

    @serves(FLOATS)
    def ramp(
        self, length: int, start: float, step: float, dtype: DType, device: str | None
    ) -> Tensor:
        points = torch.arange(length, dtype=torch.float64, device=native_device(device))
        return points.mul_(step).add_(start).to(dtype=native_dtype(dtype))

    @serves(FLOATS - {"float64"})  # It counts the second half from the end, which shows in float64.
    def linspace(
        self, start: float, stop: float, num: int, dtype: DType, device: str | None
    ) -> Tensor:
        points = torch.linspace(start, stop, num, dtype=torch.float64, device=native_device(device))
        return points.to(dtype=native_dtype(dtype))

    @serves(_MOST)
    def repeat(self, x: Tensor, count: Dimension, axis: int) -> Tensor:
        if is_readable(x) and type(count) is int:
            return x.repeat_interleave(count, axis)
        return super().repeat(x, count, axis)

    @serves(_MOST)
    def repeat_each(self, x: Tensor, counts: Tensor, total: Dimension, axis: int) -> Tensor:
        if type(total) is not int:
            return super().repeat_each(x, counts, total, axis)
        return x.repeat_interleave(counts, axis, output_size=total)

    @serves(_MOST)
    def take_points(self, x: Tensor, indices: Sequence[Tensor]) -> Tensor:
        return x[tuple(indices)] if indices[0].ndim else super().take_points(x, indices)

    @serves(_MOST)
    def put_rows(self, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        return x.index_put((_unaliased(ids),), _unaliased(rows))

    @serves(_ACCURATE - COMPLEX)
    def add_rows(self, x: Tensor, ids: Tensor, rows: Tensor) -> Tensor:
        return x.index_add(0, _unaliased(ids), _unaliased(rows))

    @serves(BOOL)
    def nonzero_indices(self, mask: Tensor) -> Sequence[Tensor]:
        return mask.nonzero(as_tuple=True)

    @serves(_MOST)
    def count_nonzero(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        if keepdims:  # The kernel has no such option.
            return super().count_nonzero(x, axes, keepdims)
        return torch.count_nonzero(x, axes)

    @serves(WIDE_FLOATS | WIDE_INTS)
    def isin(self, x: Tensor, among: Tensor) -> Tensor:
        if is_readable(x) and is_readable(among):
            return torch.isin(x, among)
        return super().isin(x, among)

    @serves(_MOST - BOOL)
    def searchsorted(self, ordered: Tensor, values: Tensor, right: bool) -> Tensor:
        # The kernel errs only where the sorted tensor ends in NaN.
        if not ordered.is_floating_point() or is_known_finite(ordered[-1]):
            return self.search(ordered, values, right)
        return super().searchsorted(ordered, values, right)

    def arange(self, length: Dimension, dtype: DType, device: str | None) -> Tensor:
        return torch.arange(length, dtype=native_dtype(dtype), device=native_device(device))

    def reshape_in_place(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor | None:
        try:
            return x.view(shape)
        except RuntimeError:
            return None

    def pad(self, x: Tensor, widths: Sequence[Sequence[Dimension]], value: Any) -> Tensor:
        if value != 0 and not x.is_floating_point():  # The kernel reads its value as a double.
            return super().pad(x, widths, value)
        from_last_axis = [width for pair in widths[::-1] for width in pair]
        return torch.constant_pad_nd(x, from_last_axis, value)

    def diagonal(self, x: Tensor, offset: int) -> Tensor:
        return torch.diagonal(x, offset, -2, -1)

    @serves(_MOST)
    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        return torch.index_select(x, axis, indices)

    @serves(_MOST)
    def take_along_axis(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        return torch.gather(x, axis, indices)

    @serves(_ACCURATE - COMPLEX)
    def segment_sum(self, x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        return x.new_zeros(count, *x.shape[1:]).index_add_(0, ids, x)

    def set_strided(self, x: Tensor, slices: Sequence[slice], block: Tensor) -> Tensor:
        x = x.clone(memory_format=torch.contiguous_format)
        x[tuple(slices)] = block
        return x

    def nonzero(self, mask: Tensor) -> Tensor:
        return mask.nonzero()[:, 0]

    @serves(_MOST)
    def argsort(self, x: Tensor, axis: int) -> Tensor:
        return x.argsort(dim=axis, stable=True)

    @serves(_MOST)
    def argsort_descending(self, x: Tensor, axis: int) -> Tensor:
        return x.argsort(dim=axis, descending=True, stable=True)

    @serves(INTS & _MOST)
    def unique(
        self, x: Tensor, with_indices: bool, with_inverse: bool, with_counts: bool
    ) -> Sequence[Tensor]:
        if with_indices or not is_readable(x):
            return super().unique(x, with_indices, with_inverse, with_counts)
        results = torch.unique(x, True, with_inverse, with_counts)
        return results if with_inverse or with_counts else [results]

    @serves(_MOST)
    def sort(self, x: Tensor, axis: int) -> Tensor:
        return x.sort(dim=axis, stable=True).values

    @serves(_MOST - BOOL)
    def search(self, ordered: Tensor, values: Tensor, right: bool) -> Tensor:
        return torch.searchsorted(ordered.contiguous(), values.contiguous(), right=right)

    @serves(_ACCURATE)
    def prod(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        if axes is None and not keepdims:
            return x.prod()
        # The kernel takes one axis at a time.
        for axis in sorted(range(x.ndim) if axes is None else axes, reverse=True):
            x = x.prod(axis, keepdims)
        return x

    @serves(_MOST)
    def max(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return _extreme(torch.amax, x, axes, keepdims)

    @serves(_MOST)
    def min(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return _extreme(torch.amin, x, axes, keepdims)

    def any(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return torch.any(x, axes, keepdims)

    def all(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return torch.all(x, axes, keepdims)

    def terms_in_tree(self, x: Tensor, axes: tuple[int, ...]) -> int:
        # torch adds in a tree along one axis, or along neighbours that it can merge into one.
        dims = self.adapter.static_shape(x) or ()
        are_neighbours = max(axes) - min(axes) < len(axes)
        if len(axes) == 1 or not is_readable(x) or (are_neighbours and x.is_contiguous()):
            return math.prod([dims[axis] or 1 for axis in axes])
        innermost = min(axes, key=x.stride)
        return x.shape[innermost]

    def var(self, x: Tensor, axes: Axes, keepdims: bool, correction: float) -> Tensor:
        return torch.var(x, axes, correction=correction, keepdim=keepdims)

    def std(self, x: Tensor, axes: Axes, keepdims: bool, correction: float) -> Tensor:
        return torch.std(x, axes, correction=correction, keepdim=keepdims)

    def full(
        self, shape: Sequence[Dimension], value: Any, dtype: DType, device: str | None
    ) -> Tensor:
        if isinstance(value, complex) and not math.isfinite(value.imag):
            # A compiled graph would print this number in a form that it cannot read.
            part_dtype = finfo(dtype).dtype
            real = self.full(shape, value.real, part_dtype, device)
            imag = self.full(shape, value.imag, part_dtype, device)
            return torch.complex(real, imag)
        return torch.full(shape, value, dtype=native_dtype(dtype), device=native_device(device))
