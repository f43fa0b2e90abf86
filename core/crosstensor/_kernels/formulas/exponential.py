"""The matrix exponential, by scaling and squaring a Padé approximant (Higham, 2005)."""

from __future__ import annotations

import math

from crosstensor._base.errors import UnsupportedError
from crosstensor._kernels import terms as t
from crosstensor._kernels.terms import Term

_DEGREE = 13
_PADE = [math.comb(_DEGREE, k) / math.perm(2 * _DEGREE, k) for k in range(_DEGREE + 1)]
_REACH = 5.37
"""The greatest 1-norm at which the approximant is exact in doubles."""

MOST_SQUARINGS = 24
"""How many a graph has room for. A matrix that needs more is refused there, or gives NaN."""


def matrix_exponential(x: Term) -> Term:
    kernels = x.kernels
    rows = len(x.kernels.dims(x.tensor)) - 2
    column_sums = kernels.sum(kernels.abs(kernels.detach(x.tensor)), (rows,), True)
    norms = Term(kernels, kernels.max(column_sums, (rows + 1,), True))

    # Each matrix is halved until the approximant reaches it, and the result squared as often.
    needed = t.maximum(t.ceil(t.call("log2", t.maximum(norms, 1) / _REACH)), 0)
    known = kernels.host_values(needed.tensor)
    most = MOST_SQUARINGS
    if known is not None:
        most = int(known[known < math.inf].max(initial=0))
    elif kernels.can_check(x.tensor):
        kernels.refuse_if((needed > most).tensor, _too_large())
    is_served = needed <= most

    scale = t.call("pow", 0.5, t.where(is_served, needed, 0)).cast(x.dtype)
    result = _approximant(t.where(is_served, x, 0) * scale)
    for step in range(most):
        if known is not None and step < known.min():
            result = t.call("matmul", result, result)
        else:  # An overflow in a square that is not wanted would still make the gradient NaN.
            base = t.where(needed > step, result, 0)
            result = t.where(needed > step, t.call("matmul", base, base), result)
    return t.where(is_served, result, math.nan)


def _too_large() -> UnsupportedError:
    return UnsupportedError(
        f"compiled, expm takes no matrix whose 1-norm exceeds {_REACH * 2**MOST_SQUARINGS:.0e}; "
        "call it outside xt.jit"
    )


def _approximant(x: Term) -> Term:
    identity = Term(x.kernels, x.kernels.identity_like(x.tensor))
    second = t.call("matmul", x, x)
    fourth = t.call("matmul", second, second)
    sixth = t.call("matmul", fourth, second)

    def every_other(first: int) -> Term:
        c = _PADE[first::2]
        high = t.call("matmul", sixth, sixth * c[6] + fourth * c[5] + second * c[4])
        return high + sixth * c[3] + fourth * c[2] + second * c[1] + identity * c[0]

    even = every_other(0)
    odd = t.call("matmul", x, every_other(1))
    return t.call("solve", even - odd, even + odd)
