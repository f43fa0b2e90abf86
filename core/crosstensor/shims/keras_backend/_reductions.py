"""Functions that reduce axes, by default all. Integers stay so: the mean of 1 and 2 is 1."""

import math
from collections.abc import Callable
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor.shims._arithmetic import in_dtype, in_int64, is_integral, truncated_mean
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims.keras_backend._dimensions import ShapeVector
from crosstensor.shims.keras_backend._operands import tensor
from crosstensor.shims.keras_backend._settings import floatx


def sum(x: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Sum over some axes."""
    return _reduce(xt.sum, x, axis, keepdims)


def prod(x: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Multiply over some axes."""
    if isinstance(x, ShapeVector) and not keepdims:
        return math.prod(list(x))
    return _reduce(xt.prod, x, axis, keepdims)


def max(x: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the greatest element over some axes. That of none is the least of the dtype."""
    return _extreme(x, axis, keepdims, is_max=True)


def min(x: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the least element over some axes. That of none is the greatest of the dtype."""
    return _extreme(x, axis, keepdims, is_max=False)


def mean(x: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Average over some axes. Bools count as `floatx`."""
    return _reduce(truncated_mean, _countable(x), axis, keepdims)


def var(x: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the variance over some axes, without correction. Bools count as `floatx`."""
    return xt.var(_countable(x), axis=axes(axis), keepdims=keepdims)


def std(x: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return the square root of `var`."""
    return xt.std(_countable(x), axis=axes(axis), keepdims=keepdims)


def any(x: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Tell whether some element is other than zero, over some axes."""
    return xt.any(tensor(x), axis=axes(axis), keepdims=keepdims)


def all(x: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Tell whether every element is other than zero, over some axes."""
    return xt.all(tensor(x), axis=axes(axis), keepdims=keepdims)


def logsumexp(x: Tensor, axis: Ints | None = None, keepdims: bool = False) -> Tensor:
    """Return `log(sum(exp(x)))` over some axes, without overflow on the way."""
    x = tensor(x)
    greatest = xt.stop_gradient(max(x, axis, keepdims=True))
    shift = xt.where(xt.isfinite(greatest), greatest, 0)
    terms = xt.exp(xt.subtract(x, shift))
    rest = xt.log(sum(terms, axis, keepdims))
    return xt.add(rest, xt.reshape(shift, xt.shape(rest)))


def argmax(x: Tensor, axis: int | None = -1) -> Tensor:
    """Find the greatest element along an axis: by default the last, and for None the first."""
    candidates = _without_nan(tensor(x), is_max=True)
    return in_int64(xt.argmax(candidates, axis=axis or 0))


def argmin(x: Tensor, axis: int | None = -1) -> Tensor:
    """As `argmax`, for the least element."""
    candidates = _without_nan(tensor(x), is_max=False)
    return in_int64(xt.argmin(candidates, axis=axis or 0))


def _without_nan(x: Tensor, *, is_max: bool) -> Tensor:
    """Replace what TensorFlow's search would pass over.

    Its `argmax` starts from the least finite float, and takes only what is greater, as no NaN is.
    """
    if xt.dtype(x).kind != "float":
        return x
    greatest = float(xt.finfo(xt.dtype(x)).max)
    if is_max:
        return xt.where(xt.greater(x, -greatest), x, -greatest)
    return xt.where(xt.less(x, greatest), x, greatest)


def cumsum(x: Tensor, axis: int = 0) -> Tensor:
    """Return the running sum along an axis."""
    return _keeping_integers(xt.cumulative_sum, x, axis=axis)


def cumprod(x: Tensor, axis: int = 0) -> Tensor:
    """Return the running product along an axis."""
    return _keeping_integers(xt.cumulative_prod, x, axis=axis)


def axes(axis: Ints | None) -> tuple[int, ...] | None:
    """Read an `axis` argument."""
    return None if axis is None else as_tuple(axis)


def _reduce(
    function: Callable[..., Tensor], x: Tensor, axis: Ints | None, keepdims: bool
) -> Tensor:
    return _keeping_integers(function, x, axis=axes(axis), keepdims=bool(keepdims))


def _extreme(x: Tensor, axis: Ints | None, keepdims: bool, *, is_max: bool) -> Tensor:
    x = tensor(x)
    known = xt.static_shape(x)
    if known.rank is None or 0 not in list(known):
        return _reduce(xt.max if is_max else xt.min, x, axis, keepdims)

    # `xt.max` refuses an empty axis. The sum is zeros, in the shape that is wanted.
    zeros = _reduce(xt.sum, x, axis, keepdims)
    if not is_integral(x):
        return xt.add(zeros, -math.inf if is_max else math.inf)
    limits = xt.iinfo(x)
    return xt.full_like(zeros, limits.min if is_max else limits.max)


def _keeping_integers(function: Callable[..., Tensor], x: Tensor, **options: Any) -> Tensor:
    x = tensor(x)
    result = function(x, **options)
    return in_dtype(result, xt.dtype(x)) if is_integral(x) else result


def _countable(x: Tensor) -> Tensor:
    x = tensor(x)
    return xt.astype(x, floatx()) if xt.dtype(x) is xt.bool else x
