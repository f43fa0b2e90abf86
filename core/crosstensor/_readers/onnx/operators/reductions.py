"""Reductions, scans along an axis, and searches."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.narrowed import exactly
from crosstensor._graph.tensors import (
    Ints,
    along,
    axis_in,
    cast,
    cast_like,
    dims,
    extreme,
    rank,
    scalar,
    through_floats,
)
from crosstensor._readers.onnx.operators.table import Apply, operator, unchecked


def _reduce(
    function: Callable[..., Tensor], x: Tensor, axes: Any, keepdims: int, noop_with_empty_axes: int
) -> Tensor:
    """Without axes a reduction takes all, or with `noop_with_empty_axes` none."""
    if isinstance(axes, int):
        axes = [axes]
    over: tuple[int, ...] | None = () if noop_with_empty_axes else None
    if axes:
        over = tuple(sorted({axis_in(axis, rank(x)) for axis in axes}))
    return cast_like(function(x, axis=over, keepdims=bool(keepdims)), x)


def _reduction(name: str, function: Callable[..., Tensor]) -> None:
    """Enter a reduction that cannot overflow."""

    @operator(name, static="axes")
    def reduce(
        x: Tensor, axes: Ints | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Tensor:
        return _reduce(function, x, axes, keepdims, noop_with_empty_axes)


def _total(
    name: str, function: Callable[..., Tensor], term: Callable[..., Tensor] | None = None
) -> None:
    """Enter a reduction that can overflow: of the elements, or of some function of each."""

    @operator(name, static="axes")
    def total(
        x: Tensor,
        axes: Ints | None = None,
        *,
        keepdims: int = 1,
        noop_with_empty_axes: int = 0,
        apply: Apply = unchecked,
    ) -> Tensor:
        terms = x if term is None else apply(term, x)
        return _reduce(partial(apply, function), terms, axes, keepdims, noop_with_empty_axes)


def _extremum(x: Tensor, *, highest: bool, **options: Any) -> Tensor:
    if xt.dtype(x) is xt.bool:
        return xt.any(x, **options) if highest else xt.all(x, **options)
    if 0 in xt.static_shape(x):  # The greatest of no values is the least that the dtype has.
        like = cast_like(xt.sum(x, **options), x)
        return xt.full_like(like, extreme(x, highest=not highest))
    return xt.max(x, **options) if highest else xt.min(x, **options)


def _in_floats(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Let a reduction of floats take integers too."""

    def reduce(x: Tensor, **options: Any) -> Tensor:
        if xt.dtype(x).kind == "float":
            return function(x, **options)
        return through_floats(partial(function, **options), x)

    return reduce


def _length(x: Tensor, **options: Any) -> Tensor:
    return xt.abs(x) if options["axis"] == () else xt.linalg.vector_norm(x, **options)


def _log_sum(x: Tensor, **options: Any) -> Tensor:
    return xt.log(xt.sum(x, **options))


_total("ReduceSum", xt.sum)
_total("ReduceProd", xt.prod)
_total("ReduceL1", xt.sum, xt.abs)
_total("ReduceSumSquare", xt.sum, xt.square)
_reduction("ReduceMean", _in_floats(xt.mean))
_reduction("ReduceMax", partial(_extremum, highest=True))
_reduction("ReduceMin", partial(_extremum, highest=False))
_reduction("ReduceL2", _in_floats(_length))
_reduction("ReduceLogSum", _in_floats(_log_sum))
_reduction("ReduceLogSumExp", _in_floats(xt.logsumexp))


def _search(name: str, function: Callable[..., Tensor]) -> None:
    @operator(name)
    def search(x: Tensor, *, axis: int, keepdims: int, select_last_index: int = 0) -> Tensor:
        if not select_last_index:
            return function(x, axis=axis, keepdims=bool(keepdims))
        found = function(xt.flip(x, axis=axis), axis=axis, keepdims=bool(keepdims))
        return xt.subtract(dims(x)[axis] - 1, found)


_search("ArgMax", xt.argmax)
_search("ArgMin", xt.argmin)


def _cumulative(name: str, function: Callable[..., Tensor]) -> None:
    @operator(name, static="axis")
    def accumulate(
        x: Tensor, axis: Any, *, exclusive: int, reverse: int, apply: Apply = unchecked
    ) -> Tensor:
        axis = scalar(axis)
        if dims(x)[axis_in(axis, rank(x))] == 0:
            return x
        terms = xt.flip(x, axis=axis) if reverse else x
        if exclusive:
            terms = along(terms, axis, slice(-1))
        y = apply(function, terms, axis=axis, include_initial=bool(exclusive))
        return cast_like(xt.flip(y, axis=axis) if reverse else y, x)


_cumulative("CumSum", xt.cumulative_sum)
_cumulative("CumProd", xt.cumulative_prod)


@operator("TopK", static="k")
def top_k(x: Tensor, k: Any, *, axis: int, largest: int = 1, sorted: int = 1) -> tuple[Any, ...]:
    k = scalar(k)
    if largest:
        return tuple(xt.top_k(x, k, axis=axis))
    if not 0 <= k <= dims(x)[axis]:
        raise xt.ShapeError(f"an axis of {dims(x)[axis]} has no {k} least; give more")
    indices = along(xt.argsort(x, axis=axis), axis, slice(k))
    return xt.take_along_axis(x, indices, axis=axis), indices


@operator("NonZero", dynamic=True)
def nonzero(x: Tensor) -> Tensor:
    if rank(x) == 0:  # The result has no row, and a column if the element is not zero.
        return along(nonzero(xt.reshape(x, (1,))), 0, slice(0))
    return xt.stack(xt.nonzero(x))


@operator("Unique", dynamic=True)
def unique(x: Tensor, *, axis: int | None = None, sorted: int = 1) -> tuple[Tensor, ...]:
    """Return the distinct slices along an axis, where each is first, the inverse and the counts."""
    if axis is None:
        x = xt.reshape(x, (-1,))
        axis = 0
    axis = axis_in(axis, rank(x))
    _, first, inverse, counts = xt.unique_all(_ranks(xt.moveaxis(x, axis, 0)))
    if not sorted:
        order = xt.argsort(first)
        first = xt.take(first, order)
        counts = xt.take(counts, order)
        inverse = xt.take(xt.argsort(order), inverse)
    return xt.take(x, first, axis=axis), first, inverse, counts


def _ranks(x: Tensor) -> Tensor:
    """Number the slices along axis 0 in their lexical order. Equal ones get the same number."""
    length, *others = dims(x)
    rows = xt.reshape(x, (length, math.prod(others)))
    ranks = cast(xt.zeros((length,), dtype=xt.int32, like=x), xt.int64)
    for column in xt.unstack(rows, axis=1):
        # The column breaks the ties that those before it have left.
        spaced = exactly(xt.multiply, ranks, length)
        refined = exactly(xt.add, spaced, xt.unique_inverse(column).inverse_indices)
        ranks = xt.unique_inverse(refined).inverse_indices
    return ranks
