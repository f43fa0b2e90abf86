"""TensorFlow's `range`, which is also Keras's `arange`.

Its bounds are brought to one dtype first, and the length is worked out in that dtype. So rounding
decides it: from 1 to 1.3 by 0.1 there are three elements in float32, and four in float64.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._calls.overflow import too_narrow
from crosstensor._functions.creation import creator
from crosstensor._functions.formulas import scaled_and_shifted
from crosstensor._runtime.reads import check_read
from crosstensor._transfer.targets import read_dtype

_PRECEDENCE = (xt.float64, xt.float32, xt.bfloat16, xt.float16, xt.int64)
_DIGITS = {"float64": 53, "float32": 24, "float16": 11, "bfloat16": 8}


def python_dtype(number: complex) -> xt.DType:
    """Return the dtype that TensorFlow gives a Python number."""
    if isinstance(number, bool):
        return xt.bool
    if isinstance(number, int):
        return xt.int32 if -(2**31) <= number < 2**31 else xt.int64
    return xt.float32 if isinstance(number, float) else xt.complex128


def count_up(start: Any, limit: Any, delta: Any, dtype: DTypeLike) -> Tensor:
    """Count from `start` towards `limit`, or from 0 to a lone `start`."""
    check_read([start, limit, delta], "a bound of range", "use tf.linspace")
    bounds = [0, start, delta] if limit is None else [start, limit, delta]
    like = next((x for x in bounds if xt.is_tensor(x) and not _is_host(x)), None)
    wanted = read_dtype(dtype)
    if wanted is None:
        found = [_dtype_of(x) for x in bounds]
        wanted = next((each for each in _PRECEDENCE if each in found), xt.int32)
        # Without a dtype, a Python float becomes float32 before it meets the other bounds.
        bounds = [_rounded(x, xt.float32) if type(x) is float else x for x in bounds]
    bounds = [_number(x) for x in bounds]
    adapter = creator(like)
    held = adapter.inventory.nearest(wanted)

    if wanted.kind == "float":
        return _floats(bounds, wanted, held, like)
    if any([type(x) is float for x in bounds]):
        raise TypeError(f"a range of {wanted.name} has whole bounds; give those, or a float dtype")
    try:
        return xt.arange(*bounds, dtype=held, like=like)
    except OverflowError:
        if held is wanted:
            raise
        raise too_narrow(adapter, "an element of range", held) from None


def _is_host(x: Any) -> bool:
    return isinstance(x, (np.ndarray, np.generic))


def _dtype_of(bound: Any) -> xt.DType:
    if xt.is_tensor(bound):
        return xt.dtype(bound)
    if type(bound) in (int, float):
        return python_dtype(bound)
    return xt.int32  # It is a length that a compiler has left free.


def _number(bound: Any) -> Any:
    """Return a bound as a Python number, if its value is known."""
    if not xt.is_tensor(bound):
        return bound
    known = xt.constant_value(bound)
    return bound if known is None else known.item()


def _floats(bounds: list[Any], wanted: xt.DType, held: xt.DType, like: Tensor) -> Tensor:
    """Make a floating range of the dtype `wanted`, for which the backend has `held`."""
    if like is not None and any([xt.is_tensor(x) for x in bounds]):
        start, limit, delta = [xt.asarray(x, dtype=held, like=like) for x in bounds]
        span = xt.subtract(limit, start)
        steps = xt.divide(span, delta)
        length = xt.astype(xt.ceil(steps), xt.int32)
    elif any([type(x) is float for x in bounds]):
        start, limit, delta = [_rounded(x, wanted) for x in bounds]
        if delta == 0:
            raise ValueError("the step of a range is zero; give another")
        span = _rounded(limit - start, wanted)
        steps = _rounded(span / delta, wanted)
        length = max(math.ceil(steps), 0)
    else:
        return xt.arange(*bounds, dtype=held, like=like)
    places = xt.arange(length, dtype=held, like=like)
    return scaled_and_shifted(places, delta, start)


def _rounded(number: float, dtype: xt.DType) -> float:
    """Round to a dtype's digits. This is Python's arithmetic, which `torch.compile` can fold."""
    if not math.isfinite(number):
        raise ValueError(f"a range cannot have the bound or step {number}; give a finite one")
    fraction, exponent = math.frexp(number)
    digits = _DIGITS[dtype.name]
    return math.ldexp(round(fraction * 2**digits), exponent - digits)
