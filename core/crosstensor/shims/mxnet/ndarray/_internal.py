"""`mxnet.ndarray._internal`: the names under which a graph, and some cells, call arithmetic.

Each operator has three forms. `_minus` takes two arrays, `_minus_scalar` an array and a number, and
`_rminus_scalar` swaps those two. The older names are `_Minus`, `_MinusScalar` and `_RMinusScalar`.
"""

from typing import Any

from crosstensor.shims import mxnet_nd
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.ndarray._lifting import Function, lifted

# The names that MXNet gives to each operator on two arrays.
_BINARY: list[tuple[Function, str]] = [
    (mxnet_nd.add, "_plus _Plus _add elemwise_add _grad_add"),
    (mxnet_nd.subtract, "_minus _Minus _sub elemwise_sub"),
    (mxnet_nd.multiply, "_mul _Mul elemwise_mul"),
    (mxnet_nd.divide, "_div _Div elemwise_div"),
    (mxnet_nd.modulo, "_mod _Mod"),
    (mxnet_nd.power, "_power _Power"),
    (mxnet_nd.maximum, "_maximum _Maximum"),
    (mxnet_nd.minimum, "_minimum _Minimum"),
    (mxnet_nd.broadcast_hypot, "_hypot _Hypot"),
    (mxnet_nd.equal, "_equal _Equal"),
    (mxnet_nd.not_equal, "_not_equal"),
    (mxnet_nd.greater, "_greater _Greater"),
    (mxnet_nd.greater_equal, "_greater_equal"),
    (mxnet_nd.lesser, "_lesser _Lesser"),
    (mxnet_nd.lesser_equal, "_lesser_equal"),
    (mxnet_nd.logical_and, "_logical_and"),
    (mxnet_nd.logical_or, "_logical_or"),
    (mxnet_nd.logical_xor, "_logical_xor"),
]


def _forms(function: Function, name: str) -> dict[str, Function]:
    def plain(lhs: Any, rhs: Any) -> Any:
        return function(lhs, rhs)

    def with_number(data: Any, scalar: float, is_int: bool = False) -> Any:
        return function(data, scalar)

    def reflected(data: Any, scalar: float, is_int: bool = False) -> Any:
        return function(scalar, data)

    stem = name[1:]
    if stem[0].isupper():
        return {name: plain, f"{name}Scalar": with_number, f"_R{stem}Scalar": reflected}
    return {name: plain, f"{name}_scalar": with_number, f"_r{stem}_scalar": reflected}


ARITHMETIC = {
    full_name: lifted(form)
    for function, names in _BINARY
    for name in names.split()
    for full_name, form in _forms(function, name).items()
}
globals().update(ARITHMETIC)
__getattr__ = lookup(__name__, list(ARITHMETIC))
