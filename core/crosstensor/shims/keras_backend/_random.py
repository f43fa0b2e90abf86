"""Random numbers, in eager code. The distributions are Keras's, and the numbers are not.

As in Keras, a draw without a `seed` takes one from `np.random`, and the draws with one seed are a
sequence that starts anew in each process.
"""

import functools
from collections.abc import Sequence

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Dimension, DTypeLike, Tensor
from crosstensor._functions.formulas import scaled_and_shifted
from crosstensor._functions.random.generator import refuse_if_frozen
from crosstensor.shims._modes import Stream, dropped
from crosstensor.shims.keras_backend._creation import cast, variable
from crosstensor.shims.keras_backend._dimensions import as_shape
from crosstensor.shims.keras_backend._operands import tensor
from crosstensor.shims.keras_backend._settings import floatx

Shape = Sequence[Dimension]

_stream_of = functools.cache(Stream)


def random_normal(
    shape: Shape,
    mean: float = 0.0,
    stddev: float = 1.0,
    dtype: DTypeLike = None,
    seed: int | None = None,
) -> Tensor:
    """Draw normal numbers."""
    drawn = xt.random.normal(_key(seed), as_shape(shape), dtype or floatx())
    return _scaled(drawn, stddev, mean)


def truncated_normal(
    shape: Shape,
    mean: float = 0.0,
    stddev: float = 1.0,
    dtype: DTypeLike = None,
    seed: int | None = None,
) -> Tensor:
    """Draw normal numbers that lie within two standard deviations."""
    drawn = xt.random.truncated_normal(_key(seed), -2, 2, as_shape(shape), dtype or floatx())
    return _scaled(drawn, stddev, mean)


def random_uniform(
    shape: Shape,
    minval: float = 0.0,
    maxval: float = 1.0,
    dtype: DTypeLike = None,
    seed: int | None = None,
) -> Tensor:
    """Draw floats or integers from `minval` up to `maxval`."""
    if xt.isdtype(xt.result_type(dtype or floatx()), "integral"):
        return xt.random.randint(_key(seed), as_shape(shape), minval, maxval, dtype)
    return xt.random.uniform(_key(seed), as_shape(shape), dtype or floatx(), minval, maxval)


def random_bernoulli(
    shape: Shape, p: float = 0.0, dtype: DTypeLike = None, seed: int | None = None
) -> Tensor:
    """Draw 1 with the chance `p`, and else 0."""
    drawn = random_uniform(shape, seed=seed)
    return cast(xt.less(drawn, p), dtype or floatx())


def random_normal_variable(
    shape: Shape,
    mean: float,
    scale: float,
    dtype: DTypeLike = None,
    name: str | None = None,
    seed: int | None = None,
) -> Tensor:
    """As `random_normal`."""
    return variable(random_normal(shape, mean, scale, dtype, seed), dtype)


def random_uniform_variable(
    shape: Shape,
    low: float,
    high: float,
    dtype: DTypeLike = None,
    name: str | None = None,
    seed: int | None = None,
) -> Tensor:
    """As `random_uniform`."""
    return variable(random_uniform(shape, low, high, dtype, seed), dtype)


def dropout(
    x: Tensor,
    level: float,
    noise_shape: Sequence[Dimension | None] | None = None,
    seed: int | None = None,
) -> Tensor:
    """Zero each element with the chance `level`, by a mask of `noise_shape`, and scale the rest."""
    if not 0 <= level < 1:
        raise ValueError(f"dropout has no level {level}; give a chance from 0 up to 1")
    x = tensor(x)
    dims = xt.shape(x)
    given = dims if noise_shape is None else list(noise_shape)
    # None stands for the length of `x`, whose axes are matched from the end.
    mask_shape = [dims[i - len(given)] if n is None else n for i, n in enumerate(given)]
    return dropped(x, level, mask_shape, xt.asarray(_host_key(seed), like=x))


def _host_key(seed: int | None) -> Tensor:
    refuse_if_frozen()
    if seed is None:
        return Stream(np.random.randint(2**31 - 1)).next_key()
    return _stream_of(seed).next_key()


def _key(seed: int | None) -> Tensor:
    return xt.asarray(_host_key(seed))


def _scaled(drawn: Tensor, scale: float, shift: float) -> Tensor:
    moved = scaled_and_shifted(drawn, scale, shift)
    return xt.astype(moved, xt.dtype(drawn), copy=False)
