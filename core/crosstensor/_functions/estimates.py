"""Estimating from samples: a covariance, and values between known points."""

from __future__ import annotations

import math
from typing import Any, TypeVar

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, DType
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import as_int, differ
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan, unchanged
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import BOUND, NUMBER, OPTIONAL, TENSOR, Operand
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.creation import ones
from crosstensor._functions.elementwise.arithmetic import remainder
from crosstensor._functions.elementwise.mixed import as_pair, number_in_two
from crosstensor._functions.joining import concat
from crosstensor._functions.products import matmul
from crosstensor._functions.searching import searchsorted
from crosstensor._functions.statistical import near_zero
from crosstensor._kernels import terms as t
from crosstensor._kernels.formulas.pairs import Pair
from crosstensor._kernels.terms import Term

_PlacesT = TypeVar("_PlacesT", Term, Pair)


def cov(
    m: TensorT,
    /,
    y: Tensor | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> TensorT:
    """Estimate the covariance matrix of some variables. That of a single one has rank 0.

    Args:
        m: A row of observations for each variable, or one vector of them.
        y: More variables, in the same form.
        rowvar: False if the variables are the columns.
        bias: Whether to divide by the number of observations, and not by one less.
        ddof: What to take from that number, whatever `bias` says.
        fweights: How often each observation was made.
        aweights: How much each observation matters.

    >>> xt.cov(xt.asarray([[0, 1, 2], [4, 2, 0]]))
    array([[ 1., -2.],
           [-2.,  4.]])
    """
    return _cov("cov", (m, y, fweights, aweights), rowvar, int(not bias) if ddof is None else ddof)


@planned(TENSOR, OPTIONAL, OPTIONAL, OPTIONAL, reads=SHAPES)
def _cov(
    call: Call, m: Operand, y: Operand, counts: Operand, weights: Operand, rowvar: bool, ddof: int
) -> Plan:
    """A covariance is the same about any origin, so large integers are moved towards zero first."""
    dtype = call.common_dtype(INEXACT, m, y)
    moves: list[Plan] = []
    for x in (m, y):
        if call.rounds(dtype, x) and x.rank in (1, 2) and not x.is_empty:
            observations = len(x.dims) - 1 if rowvar else 0
            moves.append(near_zero(call, (observations,), dtypes.real_part(dtype)))
            x.dtype = dtype
        else:
            moves.append(unchanged)
    covariance = _cov_of_floats(call, m, y, counts, weights, rowvar, as_int(ddof, "ddof"), dtype)
    if moves == [unchanged, unchanged]:
        return covariance
    move_m, move_y = moves
    functions = call.functions

    def plan(m: Tensor, y: Tensor | None, *rest: Tensor | None) -> Tensor:
        m = functions.cast(move_m(m), dtype)
        y = None if y is None else functions.cast(move_y(y), dtype)
        return covariance(m, y, *rest)

    return plan


def _cov_of_floats(
    call: Call,
    m: Operand,
    y: Operand,
    counts: Operand,
    weights: Operand,
    rowvar: bool,
    ddof: int,
    dtype: DType,
) -> Plan:
    functions = call.functions
    working = dtypes.working_dtype(dtype)
    call.cast(working, m, y)
    call.cast(dtypes.real_part(working), counts, weights)
    tables = [x for x in (m, y) if not x.is_none]
    observations = _observations(tables, [x for x in (counts, weights) if not x.is_none], rowvar)

    variable_axis = 0 if rowvar else 1
    variables = sum([x.lengths[variable_axis] if len(x.dims) == 2 else 1 for x in tables])
    is_known = type(variables) is int
    shape = [] if is_known and variables == 1 else [variables, variables]
    if observations == 0 or (is_known and variables == 0):
        return call.blank(m, shape, dtype, math.nan)

    def as_rows(x: Tensor) -> Tensor:
        if len(functions.dims(x)) == 1:
            return functions.expand_dims(x, 0)
        return x if rowvar else functions.moveaxis(x, 0, 1)

    def plan(m: Tensor, y: Tensor | None, counts: Tensor | None, weights: Tensor | None) -> Tensor:
        x = Term(functions, as_rows(m) if y is None else concat([as_rows(m), as_rows(y)]))
        given = [Term(functions, each) for each in (counts, weights) if each is not None]
        if not given:
            centred = x - Term(functions, functions.mean(x.tensor, (1,), True))
            weighted = centred
            one = Term(functions, ones((), dtype=dtypes.real_part(working), like=m))
            freedom = one * functions.measure(functions.dims(x.tensor)[1], one) - ddof
        else:
            combined = given[0] if len(given) == 1 else given[0] * given[1]
            total = _total(combined)
            shares = (combined / total).cast(working)
            centred = x - Term(functions, functions.sum((x * shares).tensor, (1,), True))
            weighted = centred * combined.cast(working)
            if weights is None:
                freedom = total - ddof
            else:
                freedom = total - _total(combined * given[-1]) / total * ddof
        products = Term(functions, matmul(weighted.tensor, functions.adjoint(centred.tensor)))
        result = products * t.where(freedom > 0, 1 / freedom, math.nan).cast(working)
        return functions.reshape(result.cast(dtype).tensor, shape)

    return call.never_scalar(call.quiet(call.fused(plan)), len(shape))


def _observations(tables: list[Operand], weights: list[Operand], rowvar: bool) -> int | None:
    """Return the number of observations, on which all of `cov`'s operands must agree."""
    if any([len(x.dims) not in (1, 2) for x in tables]):
        raise ShapeError(f"cov cannot take {[x.dims for x in tables]}; give one or two axes")
    counts = [x.dims[-1 if rowvar else 0] for x in tables]
    are_vectors = all([len(x.dims) == 1 for x in weights])
    if are_vectors:
        counts += [x.dims[0] for x in weights]
    if not are_vectors or any([differ(count, counts[0]) for count in counts]):
        raise ShapeError(
            "cov got different numbers of observations; give each as many, 1-D weights"
        )
    return counts[0]


def _total(x: Term) -> Term:
    return Term(x.kernels, x.kernels.sum(x.tensor, None, False))


def interp(
    x: TensorT | float,
    xp: Tensor,
    fp: Tensor,
    /,
    left: Tensor | float | None = None,
    right: Tensor | float | None = None,
    period: float | None = None,
) -> TensorT:
    """Evaluate at `x` the straight lines that join the points `(xp, fp)`.

    Args:
        x: Where to evaluate.
        xp: A real vector, which must not fall unless there is a period.
        fp: The value at each point.
        left: The value before the first point, by default that at it.
        right: The value after the last point, by default that at it.
        period: The period of `x`, such as that of an angle. Then there are no ends.

    >>> xt.interp(xt.asarray([0.5, 3.0]), xt.asarray([0, 1, 2]), xt.asarray([0, 10, 40]))
    array([ 5., 40.])
    """
    return _interp("interp", (x, xp, fp, left, right), period)


@planned(NUMBER, TENSOR, TENSOR, BOUND, BOUND, reads=SHAPES)
def _interp(
    call: Call,
    x: Operand,
    xp: Operand,
    fp: Operand,
    left: Operand,
    right: Operand,
    period: float | None,
) -> Plan:
    functions = call.functions
    dtype = call.common_dtype(INEXACT, x, xp, fp)
    call.common_dtype({"float"}, x, xp)  # Only the values may be complex.
    working = dtypes.working_dtype(dtype)
    call.cast(working, fp, left, right)
    call.numbers_as_tensors(working, fp, left, right)
    if len(xp.dims) != 1 or len(fp.dims) != 1 or differ(xp.dims[0], fp.dims[0]) or xp.is_empty:
        raise ShapeError(
            f"interp cannot join points of shapes {xp.dims} and {fp.dims}; "
            "give two vectors of one length, at least 1"
        )
    if period is not None and not 0 < abs(period) < math.inf:
        raise ValueError(f"period cannot be {period}; give a finite number other than 0")
    is_empty = x.is_empty
    if call.lacks_digits(x, xp) and not is_empty:
        return _interp_on_integers(call, x, period)
    call.cast(dtypes.real_part(working), x, xp)
    call.numbers_as_tensors(dtypes.real_part(working), x, xp)

    def plan(x: Tensor, xp: Tensor, fp: Tensor, left: Tensor, right: Tensor) -> Tensor:
        if is_empty:
            return blank(call.adapter, x, functions.dims(x), dtype)
        at = Term(functions, functions.flatten(x))
        points = Term(functions, xp)
        values = Term(functions, fp)
        if period is not None:
            at = t.call("remainder", at, abs(period))
            points, values = _cycle(points, values, abs(period))
        passed = functions.searchsorted(
            functions.detach(points.tensor), functions.detach(at.tensor), True
        )
        found = _on_lines(at, points, values, Term(functions, passed))
        if left is not None and period is None:
            found = t.where(at < _first(points), Term(functions, left), found)
        if right is not None and period is None:
            found = t.where(at > _last(points), Term(functions, right), found)
        return functions.reshape(found.cast(dtype).tensor, functions.dims(x))

    return call.never_scalar(call.quiet(call.fused(plan)), x.rank)


def _first(x: Term) -> Term:
    return Term(x.kernels, x.kernels.slice(x.tensor, 0, 0, 1))


def _last(x: Term) -> Term:
    return Term(x.kernels, x.kernels.slice(x.tensor, 0, -1, None))


def _interp_on_integers(call: Call, x: Operand, period: float | None) -> Plan:
    """Plan for places that float32 may not tell apart, on a backend that has no float64."""
    functions = call.functions
    is_number = not x.is_tensor

    def periodic(x: Any, xp: Tensor, fp: Tensor, left: Tensor, right: Tensor) -> Tensor:
        length = float(abs(period or 0))
        phases = x % length if is_number else remainder(x, length)
        return interp(phases, remainder(xp, length), fp, period=length)

    def plan(x: Any, xp: Tensor, fp: Tensor, left: Tensor, right: Tensor) -> Tensor:
        passed = searchsorted(xp, x, side="right")
        at = as_pair(call, number_in_two(functions, x, xp) if is_number else functions.flatten(x))
        points = as_pair(call, xp)
        values = Term(functions, fp)
        found = _on_lines(at, points, values, Term(functions, functions.flatten(passed)))
        if left is not None:
            is_before = at - points.each(_first) < 0
            found = t.where(is_before, Term(functions, left), found)
        if right is not None:
            is_after = at - points.each(_last) > 0
            found = t.where(is_after, Term(functions, right), found)
        return functions.reshape(found.tensor, functions.dims(passed))

    return plan if period is None else periodic


def _taken(x: Term, places: Term) -> Term:
    return Term(x.kernels, x.kernels.take(x.tensor, places.tensor, 0))


def _points_at(points: Any, places: Term) -> Any:
    if isinstance(points, Pair):
        return points.each(lambda half: _taken(half, places))
    return _taken(points, places)


def _cycle(points: Term, values: Term, period: float) -> tuple[Term, Term]:
    """Sort the points of one period, and add the nearest point of each period beside it."""
    kernels = points.kernels
    points = t.call("remainder", points, period)
    order = Term(kernels, kernels.argsort(points.tensor, 0)).cast(kernels.index_dtype())

    def extended(x: Term, shift: float) -> Term:
        parts = [_last(x) - shift, x, _first(x) + shift]
        return Term(kernels, kernels.concat([part.tensor for part in parts], 0))

    return extended(_taken(points, order), period), extended(_taken(values, order), 0)


def _on_lines(at: _PlacesT, points: _PlacesT, values: Term, passed: Term) -> Term:
    """Read values off the lines between neighbouring points.

    `passed` counts the points that lie at or before each place.
    """
    kernels = values.kernels
    passed = passed.cast(kernels.index_dtype())
    before = t.maximum(passed - 1, 0)
    after = t.minimum(passed, kernels.measure(kernels.dims(values.tensor)[0] - 1, passed))
    is_inside = before != after

    start = _points_at(points, before)
    distance = t.where(is_inside, at - start, 0)
    width = t.where(is_inside, _points_at(points, after) - start, 1)
    share = distance / width
    first = _taken(values, before)
    last = _taken(values, after)
    found = first + (last - first) * share.cast(values.dtype)
    place = at.high if isinstance(at, Pair) else at
    if kernels.is_known_finite(found.tensor) and kernels.is_known_finite(place.tensor):
        return found

    # Beside an infinite value, the slope is of no use.
    weighted = first * (1 - share).cast(values.dtype) + last * share.cast(values.dtype)
    found = t.where(t.isfinite(last - first), found, t.where(share == 0, first, weighted))
    if isinstance(points, Term):
        # A line that comes from minus infinity is level with its other end.
        is_level = t.isfinite(_taken(points, after)) | (first == last)
        from_beyond = t.where(place == start, first, t.where(is_level, last, math.nan))
        found = t.where(is_inside & (start == -math.inf), from_beyond, found)
    return t.where(t.isnan(place), math.nan, found)
