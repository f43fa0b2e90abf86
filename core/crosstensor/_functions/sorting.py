"""Sorting, and the sets that it finds."""

from __future__ import annotations

from typing import Generic, NamedTuple

from crosstensor._base import dtypes
from crosstensor._base.dtypes import ORDERED, STANDARD, float32
from crosstensor._base.pickling import in_types
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import HostArray, Tensor, TensorT
from crosstensor._calls import doubles
from crosstensor._calls.call import Call, Plan, unchanged
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import COMPARED, TENSOR, Operand
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import EMPTINESS
from crosstensor._functions import statistical
from crosstensor._functions.elementwise.logic import equal, logical_and, logical_not, not_equal
from crosstensor._functions.elementwise.mixed import on_pairs
from crosstensor._kernels.formulas import pairs

# Whether each function gives the first indices, the inverse and the counts.
_UNIQUE_RESULTS = {
    "unique_values": (False, False, False),
    "unique_counts": (False, False, True),
    "unique_inverse": (False, True, False),
    "unique_all": (True, True, True),
}


@in_types
class UniqueAll(NamedTuple, Generic[TensorT]):
    values: TensorT
    indices: TensorT
    inverse_indices: TensorT
    counts: TensorT


@in_types
class UniqueCounts(NamedTuple, Generic[TensorT]):
    values: TensorT
    counts: TensorT


@in_types
class UniqueInverse(NamedTuple, Generic[TensorT]):
    values: TensorT
    inverse_indices: TensorT


def sort(
    x: TensorT, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> TensorT:
    """Sort along an axis. NaN counts as greater than every number.

    >>> xt.sort(xt.asarray([3, np.nan, 1, 2]))
    array([ 1.,  2.,  3., nan])
    """
    return _sort("sort", x, axis, descending)


@planned(TENSOR, reads=EMPTINESS)
def _sort(call: Call, x: Operand, axis: int, descending: bool) -> Plan:
    dtype = call.promote(ORDERED, x)
    axis = normalize_axis(axis, len(x.dims))
    kernel = call.kernel("sort", dtype)
    flip = call.kernel("flip", dtype)
    axes = (axis,)
    if x.is_empty:
        return call.functions.copy
    if descending:
        return call.fused(lambda x: flip(kernel(flip(x, axes), axis), axes))
    return call.fused(lambda x: kernel(x, axis))


def argsort(
    x: TensorT, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> TensorT:
    """Return the indices that `sort` would apply. Equal elements keep their order in any case.

    >>> xt.argsort(xt.asarray([2, 7, 2]), descending=True)
    array([1, 0, 2])
    """
    return _argsort("argsort", x, axis, descending)


@planned(TENSOR, reads=EMPTINESS)
def _argsort(call: Call, x: Operand, axis: int, descending: bool) -> Plan:
    dtype = call.promote(ORDERED, x)
    axis = normalize_axis(axis, len(x.dims))
    kernel = call.kernel("argsort_descending" if descending else "argsort", dtype)
    cast = call.functions.cast
    index = call.functions.index_dtype()
    if x.is_empty:
        return call.blank(x, x.lengths, index)
    return call.fused(lambda x: cast(kernel(x, axis), index))


def unique_values(x: TensorT, /) -> TensorT:
    """Return the distinct elements, sorted. Each NaN is distinct.

    >>> xt.unique_values(xt.asarray([[3, 1], [3, 2]]))
    array([1, 2, 3])
    """
    return _unique("unique_values", x)[0]


def unique_counts(x: TensorT, /) -> UniqueCounts[TensorT]:
    """Return `unique_values`, and how often each occurs.

    >>> xt.unique_counts(xt.asarray([3, 1, 3]))
    UniqueCounts(values=array([1, 3]), counts=array([1, 2]))
    """
    return UniqueCounts(*_unique("unique_counts", x))


def unique_inverse(x: TensorT, /) -> UniqueInverse[TensorT]:
    """Return `unique_values`, and for each element of `x` its index among them.

    >>> xt.unique_inverse(xt.asarray([3, 1, 3]))
    UniqueInverse(values=array([1, 3]), inverse_indices=array([1, 0, 1]))
    """
    return UniqueInverse(*_unique("unique_inverse", x))


def unique_all(x: TensorT, /) -> UniqueAll[TensorT]:
    """Return `unique_values`, the first index of each in flattened `x`, the inverse and the counts.

    >>> xt.unique_all(xt.asarray([3, 1, 3])).indices
    array([1, 0])
    """
    return UniqueAll(*_unique("unique_all", x))


@planned(TENSOR, reads=EMPTINESS)
def _unique(call: Call, x: Operand) -> Plan:
    functions = call.functions
    kernel = call.kernel("unique", call.promote(STANDARD, x))
    asked = _UNIQUE_RESULTS[call.name]
    has_indices, has_inverse, _ = asked
    index = functions.index_dtype()
    if x.is_empty:
        shapes = zip([[0], x.lengths, [0]], asked, strict=True)
        others = [call.blank(x, shape, index) for shape, is_asked in shapes if is_asked]
        return lambda x: [functions.flatten(x), *[each(x) for each in others]]
    is_flat = x.rank == 1
    place_of_inverse = 2 if has_indices else 1

    def plan(x: Tensor) -> list[Tensor]:
        values, *others = kernel(x if is_flat else functions.flatten(x), *asked)
        results = [values, *[functions.cast(each, index) for each in others]]
        if has_inverse and not is_flat:
            inverse = results[place_of_inverse]
            results[place_of_inverse] = functions.reshape(inverse, functions.dims(x))
        return results

    return plan


def isin(x1: TensorT | int, x2: TensorT | int, /, *, invert: bool = False) -> TensorT:
    """Tell which elements of `x1` occur in `x2`, or with `invert` which do not.

    >>> xt.isin(xt.asarray([1, 2, 3]), xt.asarray([3, 1]))
    array([ True, False,  True])
    """
    return _isin("isin", x1, x2, invert)


@planned(COMPARED, COMPARED, reads=EMPTINESS)
def _isin(call: Call, x: Operand, among: Operand, invert: bool) -> Plan:
    if x.is_tensor and among.is_tensor and x.owner is not among.owner:
        return _isin_with_doubles(call, x, among, invert)
    if call.common_dtype(STANDARD, x, among).kind == "float" and call.lacks_digits(x, among):
        return _isin_of_rounded(call, x, among, invert)
    adapter = call.adapter
    functions = call.functions
    dtype = call.promote(STANDARD, x, among)
    call.numbers_as_tensors(dtype, x, among)
    if x.is_empty or among.is_empty:
        return lambda x, among: blank(adapter, x, functions.dims(x), dtypes.bool_, bool(invert))
    kernel = call.kernel("isin", dtype)
    is_flat = x.rank == 1
    flat_x = unchanged if is_flat else functions.flatten
    flat_among = unchanged if among.rank == 1 else functions.flatten

    def plan(x: Tensor, among: Tensor) -> Tensor:
        found = kernel(flat_x(x), flat_among(among))
        if invert:
            found = functions.logical_not(found)
        return found if is_flat else functions.reshape(found, functions.dims(x))

    return call.never_scalar(call.fused(plan), x.rank)


def _isin_with_doubles(call: Call, x: Operand, among: Operand, invert: bool) -> Plan:
    """Plan for integers and for doubles on the host, of which only the whole ones can match."""
    are_integers_first = x.owner is call.adapter
    dtype = x.dtype if are_integers_first else among.dtype

    def integers_among_doubles(x: Tensor, floats: HostArray) -> Tensor:
        whole = floats[doubles.is_among_integers(floats, dtype)]
        return isin(x, doubles.clipped(whole, dtype), invert=invert)

    def doubles_among_integers(floats: HostArray, among: Tensor) -> Tensor:
        found = isin(doubles.clipped(floats, dtype), among)
        found = logical_and(found, doubles.is_among_integers(floats, dtype))
        return logical_not(found) if invert else found

    return integers_among_doubles if are_integers_first else doubles_among_integers


def _isin_of_rounded(call: Call, x: Operand, among: Operand, invert: bool) -> Plan:
    """Plan for integers and floats, on a backend whose floats do not hold every integer."""
    if not (x.is_tensor and among.is_tensor):
        compare = not_equal if invert else equal
        if x.is_tensor:
            return compare
        reduce = statistical.all if invert else statistical.any
        return lambda x, among: reduce(compare(among, x))
    as_floats = on_pairs(call, pairs.unless_rounded, x)
    if call.rounds(float32, x):
        return lambda x, among: isin(as_floats(x), among, invert=invert)
    return lambda x, among: isin(x, as_floats(among), invert=invert)
