"""Unsigned arithmetic on the bits of signed integers, which every backend has."""

from crosstensor._base.dtypes import int32, int64, integer_range
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term


def _without_checks(name: str, simpler: str, x: Term, y: t.Operand) -> Term:
    """Run a kernel on operands that are in range. Its derivation would check that first."""
    return t.call(name if x.kernels.is_native(name, x.dtype) else simpler, x, y)


def shift_left(x: Term, count: int) -> Term:
    return _without_checks("bitwise_left_shift", "shift_left", x, count)


def shift_right(x: Term, count: int, kept: int | None = None) -> Term:
    """Shift by at least 1, and keep the low `kept` bits, by default all that were in `x`."""
    kept = kept or x.dtype.bits - count
    mask = 2**kept - 1
    return _without_checks("bitwise_right_shift", "shift_right", x, count) & mask


def ordinal(x: Term) -> Term:
    """Return signed integers that are in the order of the unsigned ones."""
    return x ^ integer_range(x.dtype)[0]


def remainder(x: Term, divisor: Term) -> Term:
    """A divisor of 0 stands for the number that is one too large for the dtype."""
    if x.dtype is int32 and x.kernels.adapter.inventory.holds(int64):
        wide = x.cast(int64) & (2**32 - 1)
        below = (divisor - 1).cast(int64) & (2**32 - 1)
        return _without_checks("remainder", "modulo", wide, below + 1).cast(int32)
    # Half of `x` is not negative as a signed number, so a signed remainder serves for it. A divisor
    # with its top bit set exceeds that half. The last bit is put back afterwards.
    half = shift_right(x, 1)
    is_small = divisor > 0
    reduced = _without_checks("remainder", "modulo", half, t.where(is_small, divisor, 1))
    half = t.where(is_small, reduced, half)
    rest = shift_left(half, 1) | (x & 1)
    return t.where(ordinal(rest) >= ordinal(divisor), rest - divisor, rest)
