"""Functions of integers, with NumPy's results where C leaves them undefined."""

from crosstensor._base.dtypes import int64, integer_range, uint64
from crosstensor._base.positions import are_below
from crosstensor._kernels.terms import Term, call, number, where


def absolute(x: Term) -> Term:
    return where(x < 0, 0 - x, x)


def sign(x: Term) -> Term:
    return (x > 0).cast(x.dtype) - (x < 0).cast(x.dtype)


def floor_divide(x: Term, y: Term) -> Term:
    if _has_no_trap(y):
        return call("quotient", x, y)
    is_trap = _is_trap(y)
    return call("quotient", x, where(is_trap, 1, y)) * where(is_trap, y, 1)


def remainder(x: Term, y: Term) -> Term:
    if _has_no_trap(y):
        return call("modulo", x, y)
    return call("modulo", x, where(_is_trap(y), 1, y))


def _has_no_trap(divisor: Term) -> bool:
    values = divisor.kernels.readable_values(divisor.tensor)
    if values is None:
        return False
    if values.min(initial=1) > 0:
        return True
    return bool(values.all() and not (values == -1).any())


def _is_within_width(count: Term) -> bool:
    values = count.kernels.readable_values(count.tensor)
    return values is not None and are_below(values, count.dtype.bits)


def _is_trap(divisor: Term) -> Term:
    """Mark the divisors 0 and -1, which can kill the process.

    NumPy's quotient for them is 0 and -x, so to multiply by the divisor gives it.
    """
    if divisor.dtype.kind == "uint":
        return divisor == 0
    return (divisor == 0) | (divisor == -1)


def quotient(x: Term, y: Term) -> Term:
    """Divide half of a uint64 as an int64, and make up the last bit."""
    if x.dtype is not uint64:
        raise x.kernels.unsupported(f"the division of {x.dtype}")
    half = call("shift_right", x, 1).cast(int64)
    divisor = y.cast(int64)
    rough = where(divisor < 0, 0, call("quotient", half, where(divisor < 0, 1, divisor)))
    rough = rough.cast(uint64) * 2
    return rough + (x - rough * y >= y).cast(uint64)


def power(x: Term, exponent: Term) -> Term:
    """Square and multiply. A negative exponent gives the power rounded towards zero."""
    known = x.kernels.host_values(exponent.tensor)
    bits = x.dtype.bits if known is None else int(known.max(initial=1)).bit_length()
    result = _square_and_multiply(x, exponent, bits)
    if x.dtype.kind == "uint":
        return result
    of_unit = where((exponent & 1) == 1, x, 1)
    inverse = where((x == 1) | (x == -1), of_unit, 0)
    return where(exponent < 0, inverse, result)


def _square_and_multiply(x: Term, exponent: Term, bits: int) -> Term:
    result = where((exponent & 1) != 0, x, 1)
    for bit in range(1, min(bits, integer_range(x.dtype)[1].bit_length())):
        x = call("square", x)  # PyTensor would spell a chain of products out.
        result = where((exponent & (1 << bit)) != 0, result * x, result)
    return result


def left_shift(x: Term, count: Term) -> Term:
    if _is_within_width(count):
        return call("shift_left", x, count)
    fits = (count >= 0) & (count < x.dtype.bits)
    return where(fits, call("shift_left", x, where(fits, count, 0)), 0)


def right_shift(x: Term, count: Term) -> Term:
    if _is_within_width(count):
        return call("shift_right", x, count)
    fits = (count >= 0) & (count < x.dtype.bits)
    shifted = call("shift_right", x, where(fits, count, x.dtype.bits - 1))
    return shifted if x.dtype.kind == "int" else where(fits, shifted, 0)


def shift_left(x: Term, count: Term) -> Term:
    return x * _square_and_multiply(number(2, x), count, bits=6)  # The count is below 64.


def shift_right(x: Term, count: Term) -> Term:
    if x.dtype is uint64:  # Shift it as an int64, and clear the copies of its top bit.
        count = count.cast(int64)
        copies = call("shift_right", -(2**63), count) * 2
        shifted = call("shift_right", x.cast(int64), count)
        return (shifted & call("bitwise_invert", copies)).cast(uint64)
    # In two steps, as the greatest power of two is out of range.
    first = (count > 0).cast(x.dtype)
    halved = call("quotient", x, first + 1)
    return call("quotient", halved, call("shift_left", 1, count - first))
