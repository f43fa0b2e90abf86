"""Differences between neighbours."""

from __future__ import annotations

from collections.abc import Sequence

from crosstensor._base.dtypes import STANDARD
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import as_int, normalize_axis
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import BOUND, TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.elementwise.mixed import on_pairs
from crosstensor._functions.joining import concat
from crosstensor._functions.shaping import broadcast_to
from crosstensor._kernels.formulas.pairs import Pair
from crosstensor._kernels.manipulation import WHOLE
from crosstensor._kernels.terms import Term


def diff(
    x: TensorT,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
) -> TensorT:
    """Subtract from each element the one before it, `n` times over. Bools tell if they differ.

    `prepend` and `append`, tensors or numbers, are joined to `x` first.

    >>> xt.diff(xt.asarray([1, 4, 9]), prepend=0)
    array([1, 3, 5])
    """
    if prepend is not None or append is not None:
        return _diff_with_edges("diff", (x, prepend, append), axis, n)
    return _diff("diff", x, axis, n)


@planned(TENSOR, reads=SHAPES)
def _diff(call: Call, x: Operand, axis: int, n: int) -> Plan:
    functions = call.functions
    dtype = call.promote(STANDARD, x)
    axis = normalize_axis(axis, len(x.dims))
    n = as_int(n, "an order")
    if n < 0:
        raise ShapeError(f"there is no difference of order {n}; give one from 0 up")
    if n == 0:
        return functions.copy
    subtract = call.kernel("not_equal" if dtype.kind == "bool" else "subtract", dtype)
    strided = call.kernel("strided", dtype)
    length = x.dims[axis]
    leading = [WHOLE] * axis

    def plan(x: Tensor) -> Tensor:
        if length is None:
            for _ in range(n):
                x = subtract(functions.slice(x, axis, 1, None), functions.slice(x, axis, 0, -1))
            return x
        for stop in range(length, max(length - n, 0), -1):  # Each round is one element shorter.
            later = strided(x, [*leading, slice(1, stop)])
            earlier = strided(x, [*leading, slice(0, stop - 1)])
            x = subtract(later, earlier)
        return x

    return call.fused(plan)


@planned(TENSOR, BOUND, BOUND, reads=SHAPES)
def _diff_with_edges(
    call: Call, x: Operand, before: Operand, after: Operand, axis: int, n: int
) -> Plan:
    """Join the edges to `x` first. One without axes spreads over all the others."""
    axis = normalize_axis(axis, len(x.dims))
    given = [each for each in (before, x, after) if not each.is_none]
    shape = [*x.lengths[:axis], 1, *x.lengths[axis + 1 :]]
    are_lone = [each.rank == 0 for each in given]
    places = [each.place for each in given]

    def of_parts(parts: Sequence[Tensor]) -> Tensor:
        pairs = zip(parts, are_lone, strict=True)
        spread = [broadcast_to(part, shape) if is_lone else part for part, is_lone in pairs]
        return _diff("diff", concat(spread, axis=axis), axis, n)

    def of_pairs(*parts: Pair) -> Term:
        high = of_parts([part.high.tensor for part in parts])
        low = of_parts([part.low.tensor for part in parts])
        return Term(call.functions, high) + Term(call.functions, low)

    if call.common_dtype(STANDARD, *given).kind == "float" and call.lacks_digits(*given):
        exact = on_pairs(call, of_pairs, *given)
        return lambda *operands: exact(*[operands[place] for place in places])
    call.numbers_as_tensors(call.promote(STANDARD, *given), *given)
    return lambda *operands: of_parts([operands[place] for place in places])
