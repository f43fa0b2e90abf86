"""How a key becomes numbers. These steps are JAX's, and to change one is to change the stream."""

from __future__ import annotations

import math
from collections.abc import Callable

from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType, float32, int32, int64
from crosstensor._kernels import terms as t
from crosstensor._kernels.formulas import special, unsigned
from crosstensor._kernels.terms import Term

# Giles's polynomials for erfinv in single precision (2010). The exact function gives other numbers.
_CENTRAL = (
    *(1.50140941, 0.246640727, -0.00417768164, -0.00125372503, 0.00021858087),
    *(-4.39150654e-06, -3.5233877e-06, 3.43273939e-07, 2.81022636e-08),
)
_OUTLYING = (
    *(2.83297682, 1.00167406, 0.00943887047, -0.0076224613, 0.00573950773),
    *(-0.00367342844, 0.00134934322, 0.000100950558, -0.000200214257),
)


def encrypted(key: Term, counters: Term) -> list[Term]:
    words = key.kernels.threefry(key.tensor, counters.tensor)
    return [Term(key.kernels, word) for word in words]


def keys(key: Term, counters: Term, dtype: DType) -> Term:
    words = [word.tensor for word in encrypted(key, counters)]
    return Term(key.kernels, key.kernels.stack(words, 1))


def bits(key: Term, counters: Term, dtype: DType) -> Term:
    high, low = encrypted(key, counters)
    if dtype.bits < 64:
        return (high ^ low).cast(dtype)
    return (unsigned.shift_left(high.cast(int64), 32) | (low.cast(int64) & (2**32 - 1))).cast(dtype)


def unit(key: Term, counters: Term, dtype: DType) -> Term:
    """Return multiples of the dtype's `eps`, from 0 up to 1."""
    eps, _, _ = dtypes.float_format(dtype)
    digits = -round(math.log2(eps))
    width = 8 if dtype is dtypes.bfloat16 else dtype.bits  # So many bits JAX draws for it.
    word = bits(key, counters, int64 if width == 64 else int32)
    return unsigned.shift_right(word, width - digits, digits).cast(dtype) * eps


def erfinv(x: Term) -> Term:
    """The argument lies between -1 and 1."""
    if x.dtype is dtypes.float64:
        return t.call("erfinv", x)
    wide = x.cast(float32)
    w = -t.log1p(-wide * wide)
    central = special.polynomial(w - 2.5, _CENTRAL)
    outlying = special.polynomial(t.sqrt(t.maximum(w, 5)) - 3, _OUTLYING)
    return (t.where(w < 5, central, outlying) * wide).cast(x.dtype)


def normal(key: Term, counters: Term, dtype: DType) -> Term:
    above_minus_one = dtypes.float_format(dtype)[0] / 2 - 1
    return erfinv(unit(key, counters, dtype) * 2 + above_minus_one) * math.sqrt(2)


def exponential(key: Term, counters: Term, dtype: DType) -> Term:
    return -t.log1p(-unit(key, counters, dtype))


def gumbel(key: Term, counters: Term, dtype: DType) -> Term:
    _, least_normal, _ = dtypes.float_format(dtype)
    return -t.log(-t.log(t.maximum(unit(key, counters, dtype), least_normal)))


def ranks(key: Term, counters: Term, dtype: DType) -> Term:
    """Return integers that sort as the unsigned bits do."""
    return unsigned.ordinal(bits(key, counters, int32))


def below(high: Term, low: Term, span: Term) -> Term:
    """Bring two words of random bits into a range from 0."""
    # The two words are the digits of one number, in the base 2**bits. That base does not fit a
    # word, so its remainder comes from that of its square root.
    zero = span ^ span
    root_of_base = unsigned.remainder(zero + 2 ** (span.dtype.bits // 2), span)
    base = unsigned.remainder(root_of_base * root_of_base, span)
    joined = unsigned.remainder(high, span) * base + unsigned.remainder(low, span)
    return unsigned.remainder(joined, span)


STANDARD: dict[str, Callable[[Term, Term, DType], Term]] = {
    each.__name__: each for each in (keys, bits, unit, normal, exponential, gumbel, ranks)
}
"""The draws that have no parameter. Each makes a result from each of a vector of counters."""
