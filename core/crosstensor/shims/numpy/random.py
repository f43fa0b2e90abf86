"""`numpy.random`, with NumPy's own numbers and state, as Arrays on the selected backend.

The numbers are drawn on the host, so this serves eager code. Under a compiler, use `xt.random`.
A location or a scale that is an Array stays on its backend: it shifts or stretches the standard
draw, as it does inside NumPy, and so keeps its gradient.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._array.numpy.arguments import array, floating, kind, operand
from crosstensor._array.numpy.checks import can_check, refuse_if
from crosstensor._array.numpy.shaping import as_numbers
from crosstensor._array.numpy.table import has_tensors, on_backend
from crosstensor._functions.random.generator import refuse_if_frozen
from crosstensor._runtime.owners import adapter_of
from crosstensor.shims.numpy._members import missing

# The draws that take no tensor's gradient along. A generator has those that NumPy's has.
_PLAIN = """
    beta binomial bytes chisquare dirichlet geometric integers multinomial poisson rand randint
    randn random random_sample standard_normal standard_t
""".split()  # noqa: SIM905

_DISCRETE = ("binomial", "choice", "geometric", "integers", "multinomial", "poisson", "randint")
"""The draws that are whole numbers, and so have no gradient to lose."""


class _Draws:
    """The methods of one of NumPy's generators."""

    def __init__(self, source: Any) -> None:
        self._source = source
        for name in _PLAIN:
            if hasattr(source, name):
                setattr(self, name, self._plain(name))

    def _plain(self, name: str) -> Callable[..., Any]:
        return lambda *args, **options: self._drawn(name, *args, **options)

    def _drawn(self, name: str, *args: Any, **options: Any) -> Any:
        """Leave the whole draw to NumPy, and move its result to the backend."""
        refuse_if_frozen()
        listed = [_read(name, x) for x in args]
        named = {key: _read(name, x) for key, x in options.items()}
        return on_backend(getattr(self._source, name)(*listed, **named))

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._located("normal", loc, scale, size)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._located("laplace", loc, scale, size)

    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._located("logistic", loc, scale, size)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._located("gumbel", loc, scale, size)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        if not has_tensors((mean, sigma), {}):
            return self._drawn("lognormal", mean, sigma, size)
        return xt.exp(self.normal(mean, sigma, size))

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        if not has_tensors((scale,), {}):
            return self._drawn("exponential", scale, size)
        return _scale(scale) * self._standard("exponential", (), _shape(size, scale))

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        if not has_tensors((scale,), {}):
            return self._drawn("gamma", shape, scale, size)
        return _scale(scale) * self._standard("gamma", (shape,), _shape(size, shape, scale))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        if not has_tensors((low, high), {}):
            return self._drawn("uniform", low, high, size)
        width = _floats(high) - _floats(low)
        if can_check(width):
            error = OverflowError("the range of uniform is not finite; give finite bounds")
            refuse_if(xt.logical_not(xt.isfinite(width)), error)
            if isinstance(self._source, np.random.Generator):
                refuse_if(width < 0, ValueError("high is below low; swap them"))
        return operand(low) + width * self._standard("uniform", (), _shape(size, low, high))

    def multivariate_normal(self, mean: Any, cov: Any, size: Any = None, **options: Any) -> Any:
        if not has_tensors((mean,), {}):
            return self._drawn("multivariate_normal", mean, cov, size, **options)
        origin = np.zeros(array(mean).shape)
        return array(mean) + self._standard("multivariate_normal", (origin, cov), size, **options)

    def _located(self, name: str, loc: Any, scale: Any, size: Any) -> Any:
        """Draw from a distribution that has a location and a scale."""
        if not has_tensors((loc, scale), {}):
            return self._drawn(name, loc, scale, size)
        return operand(loc) + _scale(scale) * self._standard(name, (), _shape(size, loc, scale))

    def _standard(self, name: str, parameters: tuple[Any, ...], size: Any, **options: Any) -> Any:
        """Draw at location 0 and scale 1. The draws wait on the host until they meet a tensor."""
        refuse_if_frozen()
        given = [_read(name, x) for x in parameters]
        return getattr(self._source, name)(*given, size=_read(name, size), **options)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        chances = _chances(p) if has_tensors((p,), {}) else p
        if not (has_tensors((a,), {}) and array(a).ndim):
            return self._drawn("choice", a, size, replace, chances)
        if array(a).ndim > 1 and not isinstance(self._source, np.random.Generator):
            raise ValueError("this choice takes a vector; use default_rng().choice to pick rows")
        return array(a).take(self._drawn("choice", len(a), size, replace, chances), axis=0)

    def permutation(self, x: Any) -> Any:
        if not (has_tensors((x,), {}) and array(x).ndim):
            return self._drawn("permutation", x)
        return array(x)[self._drawn("permutation", len(x))]

    def shuffle(self, x: Any) -> None:
        if isinstance(x, xt.Array):
            x[...] = x[self._drawn("permutation", len(x))]
        elif xt.is_tensor(x) and not isinstance(x, np.ndarray):
            raise TypeError("only an Array can be shuffled, and never a native tensor; use xt.wrap")
        else:
            self._source.shuffle(x)


def _read(name: str, x: Any) -> Any:
    """Read a parameter that NumPy needs on the host, where that cuts no gradient."""
    if not has_tensors((x,), {}):
        return x
    values = array(x)
    if name not in _DISCRETE and kind(values) == "float":
        tensor = xt.unwrap(values)
        if adapter_of(tensor).tracing.carries_gradient(tensor):
            raise xt.ConversionError(
                f"random.{name} reads this parameter on the host, which would cut its gradient; "
                "pass xt.stop_gradient of it, or use xt.random"
            )
    return xt.stop_gradient(values).tolist()


def _chances(p: Any) -> Any:
    """Read chances. In single precision their sum may miss 1 by more than NumPy allows doubles."""
    chances = np.array(_read("choice", p), float)
    slack = math.sqrt(xt.finfo(floating(p).dtype).eps)
    total = chances.sum()
    return chances / total if abs(total - 1) <= slack else chances


def _floats(x: Any) -> Any:
    return floating(x) if isinstance(operand(x), xt.Array) else x


def _scale(scale: Any) -> Any:
    if can_check(array(scale)):
        refuse_if(array(scale) < 0, ValueError("a scale cannot be negative; give one from 0 up"))
    return operand(scale)


def _shape(size: Any, *parameters: Any) -> Any:
    """Return the shape of a draw. The parameters must broadcast to a size that is given."""
    own = np.broadcast_shapes(*[array(x).shape for x in parameters])
    if size is None:
        return own
    wanted = tuple(np.atleast_1d(as_numbers(size)).tolist())
    if np.broadcast_shapes(own, wanted) != wanted:
        raise xt.ShapeError(
            f"parameters of shape {own} do not fit size {wanted}; give a larger one"
        )
    return wanted


def default_rng(seed: Any = None) -> Any:
    """Return a generator with the numbers of NumPy's."""
    return seed if isinstance(seed, _Draws) else _Draws(np.random.default_rng(seed))


class RandomState(_Draws):
    """A generator with the numbers of NumPy's `RandomState`."""

    def __init__(self, seed: Any = None) -> None:
        super().__init__(np.random.RandomState(seed))


seed = np.random.seed
get_state = np.random.get_state
set_state = np.random.set_state

# The module's functions are the methods of NumPy's global generator.
_shared = _Draws(np.random)
_functions = {name: getattr(_shared, name) for name in dir(_shared) if not name.startswith("_")}
globals().update(_functions)

__all__ = ["RandomState", "default_rng", "get_state", "seed", "set_state", *sorted(_functions)]


def __getattr__(name: str) -> Any:
    raise missing(__name__, name, __all__)
