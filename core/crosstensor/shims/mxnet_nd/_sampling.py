"""The older names of the random operators, some of which take other arguments."""

from crosstensor._base.typing import DeviceLike, DTypeLike, Tensor
from crosstensor.shims._axes import Ints
from crosstensor.shims.mxnet_nd import random
from crosstensor.shims.mxnet_nd._conventions import operator

__all__ = [
    "normal", "random_normal", "random_uniform", "sample_multinomial", "sample_normal",
    "sample_uniform", "shuffle", "uniform",
]  # fmt: skip


@operator
def random_uniform(
    low: float = 0,
    high: float = 1,
    shape: Ints = (),
    ctx: DeviceLike = None,
    dtype: DTypeLike = None,
) -> Tensor:
    """As `random.uniform`."""
    return random.uniform(low, high, shape, dtype, ctx)


@operator
def random_normal(
    loc: float = 0,
    scale: float = 1,
    shape: Ints = (),
    ctx: DeviceLike = None,
    dtype: DTypeLike = None,
) -> Tensor:
    """As `random.normal`."""
    return random.normal(loc, scale, shape, dtype, ctx)


@operator
def sample_uniform(low: Tensor, high: Tensor, shape: Ints = (), dtype: DTypeLike = None) -> Tensor:
    """As `random.uniform`, between the elements of two arrays."""
    return random.uniform(low, high, shape, dtype)


@operator
def sample_normal(mu: Tensor, sigma: Tensor, shape: Ints = (), dtype: DTypeLike = None) -> Tensor:
    """As `random.normal`, around the elements of an array."""
    return random.normal(mu, sigma, shape, dtype)


uniform = random_uniform
normal = random_normal
sample_multinomial = random.multinomial
shuffle = random.shuffle
