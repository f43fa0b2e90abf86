"""NDArrays of int64 on a backend that has only 32 bits, as JAX has without x64.

Such an array is marked as wide, as an `xt.Array` is, and `xt`'s functions raise where a wide result
would wrap around. The operators of `mxnet_nd` are usually given native tensors, which carry no
mark. So an operator that could overflow is given wide Arrays in their place.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import crosstensor as xt
from crosstensor._array.wide import mark_as_wide
from crosstensor._runtime.wrappers import opened
from crosstensor.shims.mxnet_nd import _binary, _products, _reductions, _unary

_CAN_OVERFLOW = [chapter.__name__ for chapter in (_binary, _products, _reductions, _unary)]


def has_wide(arguments: Sequence[Any]) -> bool:
    return any([isinstance(x, xt.Array) and x._is_wide for x in arguments])


def checked_call(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    """Apply an operator to arguments of which some are wide. Return native tensors."""
    convert = _plain_array if function.__module__ in _CAN_OVERFLOW else opened
    named = {name: convert(x) for name, x in kwargs.items()}
    return xt.unwrap(function(*[convert(x) for x in args], **named))


def widened(result: Any) -> Any:
    """Mark the arrays in a result, if they have integers of 32 bits."""
    mark_as_wide(result, None)
    return result


def _plain_array(x: Any) -> Any:
    """Turn a wide `NDArray` into a wide Array, which has none of MXNet's quirks."""
    if not has_wide([x]):
        return opened(x)
    return widened(xt.Array(x._value()))
