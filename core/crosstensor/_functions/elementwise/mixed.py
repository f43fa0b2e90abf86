"""Plans for integers beside floats, where to round the integers first would spoil the result.

They compute in float64. A backend without it takes each integer as a pair of floats.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Tensor
from crosstensor._calls import integers
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.numbers import fitted
from crosstensor._calls.operands import Operand
from crosstensor._calls.overflow import largest_element
from crosstensor._kernels import terms as t
from crosstensor._kernels.formulas import pairs
from crosstensor._kernels.formulas.pairs import Pair
from crosstensor._kernels.terms import Term


def _comparing(name: str) -> Callable[[Pair, Pair], Term]:
    return lambda x, y: t.call(name, x - y, 0)


_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
ON_PAIRS: dict[str, Callable[..., Term]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "remainder": pairs.remainder,
    "floor_divide": pairs.floor_divide,
    "pow": pairs.power,
    "sin": pairs.sin,
    "cos": pairs.cos,
    "tan": pairs.tan,
    **{name: _comparing(name) for name in _COMPARISONS},
}


def needs_more_digits(name: str, dtype: DType, x1: Operand, x2: Operand) -> bool:
    """Tell whether a function of two operands must not compute in the dtype of its result."""
    if dtype.kind not in dtypes.INEXACT or dtypes.real_part(dtype) is dtypes.float64:
        return False
    # In float16, a large integer would even become infinite.
    is_at_risk = name in ON_PAIRS or dtype is dtypes.float16
    return is_at_risk and (integers.is_rounded(x1, dtype) or integers.is_rounded(x2, dtype))


def with_more_digits(call: Call, name: str, dtype: DType, x1: Operand, x2: Operand) -> Plan:
    """Plan a kernel of two operands, whose floating result is of `dtype`."""
    adapter = call.adapter
    wide = integers.widest(adapter, dtype)
    if name in ON_PAIRS and wide is dtypes.float32:
        careful = on_pairs(call, ON_PAIRS[name], x1, x2)
    else:
        careful = _in_dtype(call, name, wide, x1, x2)
    careful = call.quiet(integers.rounding_to(adapter, dtype, careful))
    if not (x1.is_tensor and x2.is_tensor) or x1.is_weak or x2.is_weak:
        return careful  # A number may have more digits than the dtype too.

    quick = _in_dtype(call, name, dtype, x1, x2)
    place = 0 if integers.is_rounded(x1, dtype) else 1
    limit = integers.exact_up_to(dtype)

    def plan(*operands: Tensor) -> Tensor:
        is_exact = largest_element(adapter, operands[place]) <= limit
        return quick(*operands) if is_exact else careful(*operands)

    return plan


def _in_dtype(call: Call, name: str, dtype: DType, x1: Operand, x2: Operand) -> Plan:
    kernel = call.kernel(name, dtype)
    cast = call.functions.cast

    def of_tensor(x: Tensor, beside: Any) -> Tensor:
        return cast(x, dtype)

    first: Plan = of_tensor if x1.is_tensor else call.scalar_maker(dtype, x1)
    second: Plan = of_tensor if x2.is_tensor else call.scalar_maker(dtype, x2)
    return lambda a, b: kernel(first(a, b), second(b, a))


def on_pairs(call: Call, formula: Callable[..., Term], *operands: Operand) -> Plan:
    """Plan a formula that takes each operand, a tensor or a number, as a pair of float32."""
    functions = call.functions
    are_tensors = [x.is_tensor for x in operands]
    lead = are_tensors.index(True)

    def of_tensors(*given: Any) -> Tensor:
        return formula(*[as_pair(call, x) for x in given]).tensor

    run = call.fused(of_tensors)

    def plan(*values: Any) -> Tensor:
        given = [
            x if is_tensor else number_in_two(functions, x, values[lead])
            for x, is_tensor in zip(values, are_tensors, strict=True)
        ]
        return run(*given)

    return plan


def number_in_two(functions: Any, number: Any, beside: Tensor) -> tuple[Tensor, Tensor]:
    """Return the float32 that is nearest to a Python number, and the rest."""
    high = float(np.float32(fitted(number, dtypes.float32)))
    low = number - high if math.isfinite(high) else 0.0
    first, second = [functions.scalar(part, dtypes.float32, beside) for part in (high, low)]
    return first, second


def as_pair(call: Call, x: Tensor | tuple[Tensor, Tensor]) -> Pair:
    """Make a pair of a tensor, or of what `number_in_two` gives."""
    if isinstance(x, tuple):
        return Pair(Term(call.functions, x[0]), Term(call.functions, x[1]))
    return pairs.split(Term(call.functions, x), dtypes.float32)
