"""The functions of `xt.special`."""

from __future__ import annotations

from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan, check_broadcast, check_reach
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import NUMBER, TENSOR, Operand
from crosstensor._functions.elementwise.transcendental import erf as erf
from crosstensor._functions.nn.activations import sigmoid


def erfc(x: TensorT, /) -> TensorT:
    """Return `1 - erf(x)`, with all its digits where that is tiny.

    >>> xt.special.erfc(xt.asarray([0.0, 10.0]))
    array([1.00000000e+00, 2.08848758e-45])
    """
    return _unary("erfc", x)


def erfinv(x: TensorT, /) -> TensorT:
    """Invert `erf`, from -1 to 1.

    >>> xt.special.erfinv(xt.asarray([0.0, 0.5, 1.0]))
    array([0.        , 0.47693628,        inf])
    """
    return _unary("erfinv", x)


def ndtr(x: TensorT, /) -> TensorT:
    """Return the chance that a standard normal number lies below `x`.

    >>> xt.special.ndtr(xt.asarray([0.0, 1.96]))
    array([0.5      , 0.9750021])
    """
    return _unary("ndtr", x)


def log_ndtr(x: TensorT, /) -> TensorT:
    """Return the logarithm of `ndtr`, also where that would underflow.

    >>> xt.special.log_ndtr(xt.asarray(-50.0))
    array(-1254.83136114)
    """
    return _unary("log_ndtr", x)


def ndtri(x: TensorT, /) -> TensorT:
    """Invert `ndtr`: return the standard normal distribution's quantiles.

    >>> xt.special.ndtri(xt.asarray([0.5, 0.975]))
    array([0.        , 1.95996398])
    """
    return _unary("ndtri", x)


def gamma(x: TensorT, /) -> TensorT:
    """Return the gamma function, which for a whole number n is the factorial of n - 1.

    >>> xt.special.gamma(xt.asarray([0.5, 5.0]))
    array([ 1.77245385, 24.        ])
    """
    return _unary("gamma", x)


def gammaln(x: TensorT, /) -> TensorT:
    """Return the logarithm of the size of `gamma`, also where that would overflow.

    >>> xt.special.gammaln(xt.asarray([1.0, 200.0]))
    array([  0.        , 857.93366983])
    """
    return _unary("gammaln", x)


def digamma(x: TensorT, /) -> TensorT:
    """Return the derivative of `gammaln`.

    >>> xt.special.digamma(xt.asarray(1.0))
    array(-0.57721566)
    """
    return _unary("digamma", x)


def logit(x: TensorT, /) -> TensorT:
    """Invert `expit`: return the logarithm of the odds `x / (1 - x)`.

    >>> xt.special.logit(xt.asarray([0.0, 0.5, 0.75]))
    array([      -inf, 0.        , 1.09861229])
    """
    return _unary("logit", x)


def expit(x: TensorT, /) -> TensorT:
    """Return `1 / (1 + exp(-x))`, as `xt.nn.sigmoid` does.

    >>> xt.special.expit(xt.asarray([-1000.0, 0.0]))
    array([0. , 0.5])
    """
    return sigmoid(x)


def xlogy(x: TensorT | float, y: Tensor | float, /) -> TensorT:
    """Return `x * log(y)`, or 0 where `x` is 0 and `y` is not NaN.

    >>> xt.special.xlogy(xt.asarray([0.0, 2.0]), xt.asarray([0.0, 3.0]))
    array([0.        , 2.19722458])
    """
    return _binary("xlogy", x, y)


def kl_div(x: TensorT | float, y: Tensor | float, /) -> TensorT:
    """Return `x * log(x / y) - x + y`: `y` where `x` is 0, and infinity outside the domain.

    >>> xt.special.kl_div(xt.asarray([0.0, 0.5, 1.0]), xt.asarray([0.25, 0.5, 0.0]))
    array([0.25, 0.  ,  inf])
    """
    return _binary("kl_div", x, y)


@planned(TENSOR)
def _unary(call: Call, x: Operand) -> Plan:
    kernel = call.kernel(call.name, call.promote({"float"}, x))
    return call.never_scalar(call.quiet(kernel), x.rank)


@planned(NUMBER, NUMBER)
def _binary(call: Call, x1: Operand, x2: Operand) -> Plan:
    dtype = call.promote({"float"}, x1, x2)
    call.numbers_as_tensors(dtype, x1, x2)
    kernel = call.kernel(call.name, dtype)
    rank = check_broadcast(x1, x2)
    check_reach(call, x1.static, x2.static)
    return call.never_scalar(call.quiet(kernel), rank)
