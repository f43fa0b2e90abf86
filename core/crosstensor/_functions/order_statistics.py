"""The largest elements, and the median and the other quantiles."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_arrays, disguises_lengths
from crosstensor._base.dtypes import ORDERED, REAL
from crosstensor._base.errors import ShapeError
from crosstensor._base.pickling import in_types
from crosstensor._base.shape import as_int, normalize_axes, normalize_axis
from crosstensor._base.typing import Dimension, HostArray, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import DATA, TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.creation import asarray
from crosstensor._functions.shaping import permute_dims
from crosstensor._functions.statistical import AxisLike
from crosstensor._kernels import terms as t
from crosstensor._kernels.formulas import pairs
from crosstensor._kernels.terms import Term
from crosstensor._runtime.reads import check_read
from crosstensor._runtime.registry import adapter_named

_ROUNDINGS = {"lower": "floor", "higher": "ceil", "nearest": "round"}
_METHODS = ("linear", "midpoint", *_ROUNDINGS)


@in_types
class TopK(NamedTuple, Generic[TensorT]):
    values: TensorT
    indices: TensorT


def top_k(x: TensorT, /, k: int, *, axis: int = -1) -> TopK[TensorT]:
    """Return the `k` largest elements along an axis, and their indices.

    Args:
        x: A real tensor. NaN counts as the largest value.
        k: How many to keep, at most the length of the axis.
        axis: The axis to search.

    Returns:
        The values in descending order, and their indices. Of equal values, the first comes first.

    >>> xt.top_k(xt.asarray([1, 9, 4]), 2)
    TopK(values=array([9, 4]), indices=array([1, 2]))
    """
    return TopK(*_top_k("top_k", x, k, axis))


@planned(TENSOR, reads=SHAPES)
def _top_k(call: Call, x: Operand, k: int, axis: int) -> Plan:
    functions = call.functions
    dtype = call.promote(ORDERED, x)
    index = call.functions.index_dtype()
    axis = normalize_axis(axis, len(x.dims))
    k = as_int(k, "k")
    last = len(x.dims) - 1
    length = x.dims[axis]
    if k < 0 or (length is not None and k > length):
        raise ShapeError(f"an axis of length {length} has no top {k}; give k from 0 to that length")
    if x.is_empty or k == 0:
        shape = [k if i == axis else n for i, n in enumerate(x.lengths)]
        values = call.blank(x, shape)
        indices = call.blank(x, shape, index)
        return lambda x: (values(x), indices(x))
    find = call.kernel("top_places", dtype)
    take = call.kernel("take_along_axis", dtype)

    def plan(x: Tensor) -> tuple[Tensor, Tensor]:
        places = functions.cast(find(functions.moveaxis(x, axis, last), k), index)
        places = functions.moveaxis(places, last, axis)
        return take(x, places, axis), places

    return call.fused(plan)


def median(x: TensorT, /, axis: AxisLike = None, *, keepdims: bool = False) -> TensorT:
    """Return the middle value over some axes, by default all, or the mean of the middle two.

    >>> xt.median(xt.asarray([7, 1, 4, 2]))
    array(3.)
    """
    return _one_quantile("median", x, 0.5, axis, keepdims, "linear")


@planned(TENSOR, reads=SHAPES)
def _one_quantile(
    call: Call, x: Operand, q: float, axis: AxisLike, keepdims: bool, method: str
) -> Plan:
    quantiles = _quantiles(call, x, axis, keepdims, method)
    return call.fused(lambda x: quantiles(x, np.asarray(float(q))))


def quantile(
    x: TensorT,
    /,
    q: Tensor | float | Sequence[float],
    axis: AxisLike = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
) -> TensorT:
    """Return the values below which the shares `q` of the elements lie, or NaN if there is one.

    Args:
        x: A real tensor.
        q: Shares from 0 to 1. Their shape leads that of the result.
        axis: The axes to reduce, by default all.
        method: What to give between two elements: "linear", "midpoint", "lower", "higher" or
            "nearest". The last three keep an integer dtype.
        keepdims: Whether the reduced axes stay, with length 1.

    >>> xt.quantile(xt.asarray([0, 10, 20]), [0.25, 1])
    array([ 5., 20.])
    """
    if type(q) in (int, float) and 0 <= q <= 1:  # type: ignore[operator]
        return _one_quantile("quantile", x, q, axis, keepdims, method)
    return _quantile("quantile", x, q, axis, keepdims, method)


@planned(TENSOR, DATA._replace(as_it_is=True), reads=SHAPES)
def _quantile(
    call: Call, x: Operand, q: Operand, axis: AxisLike, keepdims: bool, method: str
) -> Plan:
    functions = call.functions
    quantiles = _quantiles(call, x, axis, keepdims, method)

    def of_host_shares(x: Tensor, q: Any) -> Tensor:
        check_read(q, "a list of shares", "give the shares as one tensor")
        q = np.asarray(q, "float64")
        known = functions.host_values(q) if disguises_arrays() else q
        if known is not None:
            _check_shares(known)
        return quantiles(x, q)

    def of_tensor(x: Tensor, q: Tensor) -> Tensor:
        q = asarray(q, like=x)
        known = functions.host_values(q)
        if known is not None:
            _check_shares(known)
        elif functions.can_check(q):
            share = Term(functions, q)
            is_wrong = t.invert((share >= 0) & (share <= 1))
            safe = t.where(is_wrong, 0, share)  # A kernel indexes by it.
            error = ValueError("q is out of range; give shares from 0 to 1")
            q = functions.unless(is_wrong.tensor, error, safe.tensor)
        return quantiles(x, q)

    return of_host_shares if q.owner is None or q.owner.exchange.is_host else of_tensor


def _check_shares(q: HostArray) -> None:
    if not ((q >= 0) & (q <= 1)).all():
        raise ValueError(f"q cannot be {q!s:.64}; give shares from 0 to 1")


def _quantiles(call: Call, x: Operand, axis: AxisLike, keepdims: bool, method: str) -> Plan:
    """Return the function of the tensor and the shares, which may be a NumPy array of doubles."""
    method = choice("method", method, _METHODS)
    functions = call.functions
    keeps_integers = method in _ROUNDINGS or (call.lacks_digits(x) and not x.is_empty)
    dtype = call.promote(REAL if keeps_integers else {"float"}, x)
    axes = tuple(range(len(x.dims))) if axis is None else normalize_axes(axis, len(x.dims))
    kept = [i for i in range(len(x.dims)) if i not in axes]
    lengths = x.lengths
    sort = call.kernel("sort", dtype)
    count = math.prod([lengths[i] for i in axes])
    rows = math.prod([lengths[i] for i in kept])
    shape = [n if i in kept else 1 for i, n in enumerate(lengths) if keepdims or i in kept]
    if 0 in [x.dims[i] for i in axes] and dtype.kind != "float":
        raise ShapeError(f"there is no quantile of no integers, in shape {x.dims}; give some")
    is_empty = x.is_empty
    nothing = math.nan if dtype.kind == "float" else 0

    def plan(x: Tensor, q: Tensor) -> Tensor:
        dims = list(q.shape) if isinstance(q, np.ndarray) else functions.dims(q)
        if is_empty or any([type(n) is int and n == 0 for n in dims]):
            return blank(call.adapter, x, [*dims, *shape], value=nothing)
        lines = permute_dims(x, [*kept, *axes]) if kept else x
        ordered = sort(functions.reshape(lines, [rows, count]), 1)
        found = _picked(Term(functions, ordered), q, count, method).tensor
        return functions.reshape(functions.moveaxis(found, 1, 0), [*dims, *shape])

    return call.never_scalar(call.quiet(plan))


def _picked(ordered: Term, q: Tensor, count: Dimension, method: str) -> Term:
    """Read the quantiles off sorted rows of `count` elements."""
    functions = ordered.kernels
    x = ordered.tensor
    dtype = ordered.dtype

    # The places are worked out in the widest float: by NumPy, if all is known now.
    if isinstance(q, np.ndarray) and type(count) is int and not disguises_lengths():
        counting = adapter_named("numpy").functions
    else:
        counting = functions
        q = asarray(q, dtype=functions.adapter.inventory.nearest(dtypes.float64), like=x)
    shares = Term(counting, counting.flatten(q))
    places = shares * counting.measure(count - 1, shares)

    def at(rounding: str) -> Term:
        whole = t.call(rounding, t.call("detach", places)).tensor
        indices = asarray(whole, dtype=functions.index_dtype(), like=x)
        return Term(functions, functions.take(x, indices, 1))

    if method in _ROUNDINGS:
        found = at(_ROUNDINGS[method])
    else:
        fraction = places - t.floor(t.call("detach", places))
        if method == "midpoint":
            fraction = t.ceil(t.call("detach", fraction)) * 0.5
        working = dtypes.working_dtype(dtype) if dtype.kind == "float" else dtypes.float32
        fraction = Term(functions, asarray(fraction.tensor, dtype=working, like=x))
        if dtype.kind != "float":
            return pairs.between(at("floor"), at("ceil"), fraction)
        low = at("floor").cast(working)
        high = at("ceil").cast(working)
        found = _between(low, high, fraction).cast(dtype)
    if dtype.kind != "float":
        return found
    greatest = Term(functions, functions.slice(x, 1, -1, None))  # NaN sorts last.
    return t.where(t.isnan(greatest), greatest, found)


def _between(low: Term, high: Term, share: Term) -> Term:
    step = high - low
    if low.kernels.is_known_finite(step.tensor):
        return low + step * share
    weighted = t.where(share == 0, low, low * (1 - share) + high * share)
    return t.where(t.isfinite(step), low + step * share, weighted)
