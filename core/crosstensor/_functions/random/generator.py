"""A holder of a key, with the methods of NumPy's `Generator`."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

from crosstensor._base.compilers import is_interpreted
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor._calls.numbers import number_kind
from crosstensor._functions.constants import shape as shape_of
from crosstensor._functions.creation import asarray
from crosstensor._functions.elementwise.arithmetic import add, multiply
from crosstensor._functions.random import continuous, discrete, keys
from crosstensor._functions.random.drawing import Drawing, ShapeLike, is_operand
from crosstensor._runtime import registry
from crosstensor._runtime.scope import enclosing

Parameter = Tensor | float
Size = ShapeLike | None

_advancing = Lock()


def default_rng(seed: int | Tensor | Generator | None = None) -> Generator:
    """Make a generator from a seed or a key, or with None from the system's entropy.

    It draws on the backend that is selected when it is called, or on that of a tensor argument.
    Its numbers are the same on every backend, and are not NumPy's.

    >>> rng = xt.random.default_rng(0)
    >>> rng.integers(10, size=4), rng.integers(10, size=4)
    (array([2, 2, 6, 5], dtype=int32), array([8, 9, 4, 8], dtype=int32))
    """
    if isinstance(seed, Generator):
        return seed
    if seed is None:
        return Generator(asarray([secrets.randbits(32) - 2**31 for _ in range(2)], dtype="int32"))
    return Generator(seed if is_operand(seed) and shape_of(seed) else keys.key(seed))


class Generator:
    """Draws new numbers with each call, in eager code. Under a transform, pass a key instead.

    A `size` of None gives the shape to which the parameters broadcast.
    """

    __module__ = "crosstensor.random"

    def __init__(self, key: Tensor) -> None:
        draw = Drawing("default_rng", key)
        self._key = draw.adapter.to_numpy(draw.result(draw.key)).copy()

    def random(self, size: Size = None, dtype: DTypeLike = None) -> Tensor:
        """Draw numbers from 0 up to 1."""
        return self._drawn(lambda key: continuous.uniform(key, _shape(key, size), dtype))

    def uniform(self, low: Parameter = 0.0, high: Parameter = 1.0, size: Size = None) -> Tensor:
        """Draw numbers from `low` up to `high`."""
        draw = lambda key: continuous.uniform(key, _shape(key, size, low, high), None, low, high)
        return self._drawn(draw, low, high)

    def standard_normal(self, size: Size = None, dtype: DTypeLike = None) -> Tensor:
        """Draw normal numbers, with a mean of 0 and a variance of 1."""
        return self._drawn(lambda key: continuous.normal(key, _shape(key, size), dtype))

    def normal(self, loc: Parameter = 0.0, scale: Parameter = 1.0, size: Size = None) -> Tensor:
        """Draw normal numbers, with the mean `loc` and the standard deviation `scale`."""
        return self._scaled(continuous.normal, loc, scale, size)

    def exponential(self, scale: Parameter = 1.0, size: Size = None) -> Tensor:
        """Draw from the exponential distribution whose mean is `scale`."""
        return self._scaled(continuous.exponential, 0.0, scale, size)

    def gumbel(self, loc: Parameter = 0.0, scale: Parameter = 1.0, size: Size = None) -> Tensor:
        """Draw from the Gumbel distribution whose mode is `loc`."""
        return self._scaled(continuous.gumbel, loc, scale, size)

    def integers(
        self,
        low: Tensor | int,
        high: Tensor | int | None = None,
        size: Size = None,
        dtype: DTypeLike = None,
        endpoint: bool = False,
    ) -> Tensor:
        """Draw integers from `low` up to `high`, or from 0 up to `low`. `endpoint` takes it in."""
        start, stop = (0, low) if high is None else (low, high)
        if endpoint:
            stop = stop + 1 if number_kind(stop) else add(asarray(stop), 1)
        if number_kind(start) and number_kind(stop) and start >= stop:
            raise ValueError(f"there is no integer from {start} up to {stop}; give a wider range")
        draw = lambda key: discrete.randint(key, _shape(key, size, start, stop), start, stop, dtype)
        return self._drawn(draw, start, stop)

    def choice(
        self,
        a: Tensor | int,
        size: Size = None,
        replace: bool = True,
        p: Tensor | Sequence[float] | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Tensor:
        """Draw as `xt.random.choice` does. The order is random, whatever `shuffle` says."""
        draw = lambda key: discrete.choice(key, a, _shape(key, size), replace, p, axis)
        return self._drawn(draw, a, p)

    def permutation(self, x: Tensor | int, axis: int = 0) -> Tensor:
        """Shuffle a tensor along an axis, or `arange(x)` if `x` is an int."""
        return self._drawn(lambda key: discrete.permutation(key, x, axis), x)

    def _scaled(self, standard: Callable[..., Tensor], loc: Any, scale: Any, size: Size) -> Tensor:
        if number_kind(scale) and scale < 0:
            raise ValueError(f"scale cannot be {scale}; give at least 0")

        def draw(key: Tensor) -> Tensor:
            x = standard(key, _shape(key, size, loc, scale))
            shift, factor = [
                asarray(each, dtype="float32", like=x) if isinstance(each, (list, tuple)) else each
                for each in (loc, scale)
            ]
            return add(multiply(x, factor), shift)

        return self._drawn(draw, loc, scale)

    def _drawn(self, draw: Callable[[Tensor], Tensor], *operands: Any) -> Tensor:
        """Draw with a new key, and move on only if that succeeds."""
        refuse_if_frozen()
        like = next((x for x in operands if is_operand(x)), None)
        with _advancing:
            following, key = keys.split(self._key)
            result = draw(asarray(key, like=like))
            self._key = following
        return result


def _shape(key: Tensor, size: Size, *parameters: Any) -> ShapeLike:
    draw = Drawing("a generator", key, *parameters)
    given = [
        x if is_operand(x) else asarray(x, like=draw.key) for x in parameters if not number_kind(x)
    ]
    return draw.shape(size if given or size is not None else (), *given)


def refuse_if_frozen() -> None:
    if (
        is_interpreted()
        or {"jit", "vmap", "loop"} & {*enclosing()}
        or any([adapter.tracing.is_compiling() for adapter in registry.adapters_in_use()])
    ):
        raise UnsupportedError(
            "a generator cannot draw in a function that is compiled, mapped or the body of a loop, "
            "where its numbers would be frozen; pass in a key, and draw with xt.random's functions"
        )
