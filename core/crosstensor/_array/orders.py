"""The order in memory that NumPy would give the result of a function.

Operands in C order give a result in C order, with few exceptions. For other operands each family of
functions has a rule. Where there is none the order is unknown, which is None.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from crosstensor._array import layouts
from crosstensor._array.base import ArrayBase
from crosstensor._array.layouts import PACKED, Layout, all_known
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.shape import normalize_axes
from crosstensor._calls.options import choice
from crosstensor._functions.constants import static_shape
from crosstensor._runtime.owners import find_adapter, unwrapped

Order: TypeAlias = Sequence[int] | None

ELEMENTWISE = frozenset(
    """abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift
    bitwise_or bitwise_right_shift bitwise_xor ceil clip conj copysign cos cosh divide equal exp
    expm1 floor floor_divide greater greater_equal hypot isfinite isinf isnan less less_equal log
    log10 log1p log2 logaddexp logical_and logical_not logical_or logical_xor maximum minimum
    multiply negative nextafter not_equal positive pow reciprocal remainder round sign signbit sin
    sinh sqrt square subtract tan tanh trunc where""".split()  # noqa: SIM905
)
_SPECIAL = frozenset(
    """digamma erf erfc erfinv gamma gammaln kl_div log_ndtr logit ndtr ndtri sigmoid
    xlogy""".split()  # noqa: SIM905
)
"""The functions of `xt.special`, whose `expit` is `sigmoid`. In SciPy they are ufuncs too."""
_REDUCING = ("all", "any", "max", "mean", "min", "prod", "std", "sum", "var")
_ACCUMULATING = ("cumulative_prod", "cumulative_sum")
_LIKE_THE_FIRST = ("astype", "full_like", "nan_to_num", "sort", "zeros_like")
_ALWAYS_IN_C_ORDER = (
    *("argmax", "argmin", "argsort", "full", "ones", "outer", "ravel", "repeat", "reshape"),
    *("take", "tensordot", "zeros"),
)

REORDERING = frozenset(("einsum", "getitem", "meshgrid"))
"""The functions whose results may have another order than C's, though all operands have it."""


def is_in_c_order(x: Any) -> bool:
    """Tell whether an argument is sure to have its axes in C order, or has none."""
    if isinstance(x, ArrayBase):
        return x._is_in_c_order
    return layouts.host_strides(x) == PACKED


def layout_of(x: Any) -> Layout | None:
    """Return the layout of an Array or a tensor, or None if it cannot be told."""
    if isinstance(x, ArrayBase):
        return x._layout()
    owner = find_adapter(x)
    dims = () if owner is None else all_known(owner.static_shape(x))
    if dims is None:
        return None
    strides = layouts.host_strides(x)
    return layouts.packed(dims) if strides == PACKED else Layout(dims, strides)


# NumPy's `order=`, and its letters.


def is_contiguous(x: Any, order: str) -> bool | None:
    """Tell whether NumPy's array would be contiguous in "C" or "F" order, or None if unknown."""
    if isinstance(x, ArrayBase):
        if x._dims() == ():
            return True
        if order == "C" and x._is_packed():
            return True
    layout = layout_of(x)
    if layout is None:
        return None
    return layouts.is_packed(layout if order == "C" else layouts.transposed(layout))


def own_order(x: Any) -> str | None:
    """Return what NumPy's order "A" means for an array: "F", "C", or None if it is not known."""
    if is_in_c_order(x):
        return "C"
    is_by_columns = is_contiguous(x, "F")
    if is_by_columns is None:
        return "C" if len(static_shape(x)) < 2 else None
    return "F" if is_by_columns and not is_contiguous(x, "C") else "C"


def read_order(order: str | None, default: str) -> str:
    """Check an `order` argument, and return its letter as a capital."""
    return default if order is None else choice("order", order, ("c", "f", "a", "k")).upper()


def reads_by_columns(x: ArrayBase, order: str) -> bool:
    """Tell whether an `order` argument asks for the elements of `x` in Fortran's order."""
    letter: str | None = read_order(order, "C")
    if letter == "A":
        letter = own_order(x)
    if letter is None:
        raise unknown_layout(order)
    return letter == "F"


def unknown_layout(order: str) -> UnsupportedError:
    return UnsupportedError(
        f"order={order!r} follows the layout of memory, and it is not known which NumPy would "
        "have given this Array; give 'C' or 'F'"
    )


# The order of a function's result.


def arrange(result: ArrayBase, name: str, arguments: Sequence[Any]) -> None:
    """Give a function's result, which is no view, the order that NumPy's would have."""
    dims = result._dims()
    if dims is None or len(dims) < 2 or name in _ALWAYS_IN_C_ORDER:
        return
    if name == "matmul" and len(dims) == 2:
        return
    are_in_c_order = all([is_in_c_order(x) for x in arguments])
    if name == "getitem":
        if not (are_in_c_order and _picks_rows(arguments[1:])):
            result._set_order(_of_picked(arguments[0], arguments[1:], len(dims)))
    elif name in REORDERING:
        result._set_order(None)
    elif not are_in_c_order:
        result._set_order(_of_function(name, arguments, dims))


def _of_function(name: str, arguments: Sequence[Any], dims: Sequence[int | None]) -> Order:
    if name in ELEMENTWISE or name in _SPECIAL:
        return of_ufunc(arguments, dims)
    if name == "dot":  # With a scalar, it multiplies.
        is_product = all([_has_axes(x) for x in arguments])
        return range(len(dims)) if is_product else None
    if name in _LIKE_THE_FIRST:
        return of_copy(arguments[0])
    if name in (*_REDUCING, *_ACCUMULATING):
        return _of_reduction(arguments[0], arguments[1], len(dims))
    return None


def _of_reduction(x: Any, axes: Any, result_rank: int) -> Order:
    """The axes that remain keep the order in which NumPy walks through the operand."""
    layout = layout_of(x)
    if layout is None:
        return None
    rank = len(layout.dims)
    order = layouts.walking_order(layout)
    if result_rank == rank:
        return order
    reduced = normalize_axes(axes, rank)
    kept = [axis for axis in range(rank) if axis not in reduced]
    return [kept.index(axis) for axis in order if axis in kept]


def _has_axes(x: Any) -> bool:
    layout = layout_of(x)
    return layout is not None and layout.dims != ()


def of_copy(x: Any) -> Order:
    """Return the order of `np.empty_like(x)` or of `x.astype`."""
    layout = layout_of(x)
    return None if layout is None else layouts.kept_order(layout)


def of_ufunc(operands: Sequence[Any], dims: Sequence[int | None]) -> Order:
    """Return the order of an elementwise function's result, which has some lengths."""
    rank = len(dims)
    tensors = [x for x in operands if type(x) not in (int, float)]
    for x in tensors:
        if isinstance(x, ArrayBase) and x._is_in_c_order and x._dims() == dims:
            return range(rank)  # C order wins each disagreement.
    strides = []
    for x in tensors:
        layout = layout_of(x)
        if layout is None:
            return None
        strides.append(layouts.broadcast(layout, rank))
    return layouts.common_order(strides, rank)


def _picks_rows(entries: Sequence[Any]) -> bool:
    """Tell whether an index starts with an axis that it picks from, which then stays in front."""
    first = entries[0] if entries else None
    return first is not None and first is not ... and type(first) is not slice


def _of_picked(x: Any, entries: Sequence[Any], rank: int) -> Order:
    """Return the order of `x[entries]`, where some entries are arrays that pick elements.

    NumPy lays out the picked axes first, wherever they stand, and then the sliced ones.
    """
    layout = layout_of(x)
    if layout is None:
        return None

    # With an int in place of each picked axis, the index leaves the sliced ones.
    basic: list[Any] = []
    picked: list[int] = []
    for entry in entries:
        if entry is None or entry is ... or type(entry) is slice:
            basic.append(entry)
            continue
        count = _axes_taken(entry)
        if count is None:
            return None
        picked += range(len(basic), len(basic) + count)
        basic += [0] * count
    strides = layouts.indexed(layout.strides, basic)
    axes = zip(layout.dims, layout.strides, strict=True)
    is_broadcast = any([length > 1 and stride == 0 for length, stride in axes])
    if strides is None or is_broadcast:
        return None

    # In the result's shape, the picked axes keep their place if they are neighbours, or come first.
    start = 0
    if picked and picked[-1] - picked[0] == len(picked) - 1:
        start = picked[0]
        if any([entry is ... for entry in basic[:start]]):  # Then count from the end.
            entries_after = len(basic) - 1 - picked[-1]
            start = len(strides) - entries_after
    end = start + rank - len(strides)
    sliced = [*range(start), *range(end, rank)]
    order = layouts.kept_order(Layout((), strides))
    return [*range(start, end), *[sliced[axis] for axis in order]]


def _axes_taken(entry: Any) -> int | None:
    """Count the axes that an entry picks from. Return None where its own order might matter."""
    if isinstance(entry, (list, tuple, range)):
        is_flat = all([type(each) in (int, bool) for each in entry])
        return 1 if is_flat else None
    tensor = unwrapped(entry)
    owner = find_adapter(tensor)
    if owner is None:
        return None if type(entry) is bool else 1
    rank = owner.rank(tensor)
    if rank is None or (rank > 1 and not is_in_c_order(entry)):
        return None
    if owner.dtype(tensor).kind == "bool":
        return rank or None
    return 1
