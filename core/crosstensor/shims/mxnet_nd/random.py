"""`mxnet.ndarray.random`. The distributions are MXNet's, and the numbers are not.

A draw has `shape`, by default (1,). Where the parameters are arrays, it has their shape followed by
`shape`. No gradient reaches a parameter.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import crosstensor as xt
from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.typing import DeviceLike, DTypeLike, Tensor
from crosstensor._functions.formulas import scaled_and_shifted
from crosstensor._runtime.reads import check_read
from crosstensor.shims._axes import Ints, as_tuple, leading, rank
from crosstensor.shims._missing import lookup
from crosstensor.shims._modes import next_key
from crosstensor.shims.mxnet_nd._conventions import is_number, never_scalar, operator

__all__ = [
    "exponential",
    "gamma",
    "multinomial",
    "normal",
    "normal_like",
    "poisson",
    "randint",
    "randn",
    "shuffle",
    "uniform",
    "uniform_like",
]


@operator
def uniform(
    low: Any = 0, high: Any = 1, shape: Ints = (), dtype: DTypeLike = None, ctx: DeviceLike = None
) -> Tensor:
    """Draw numbers from `low` up to `high`."""
    are_numbers = is_number(low) and is_number(high)
    width = high - low if are_numbers else xt.subtract(high, low)
    return _scaled(xt.random.uniform, low, width, shape, dtype, ctx)


@operator
def normal(
    loc: Any = 0, scale: Any = 1, shape: Ints = (), dtype: DTypeLike = None, ctx: DeviceLike = None
) -> Tensor:
    """Draw normal numbers with the mean `loc` and the standard deviation `scale`."""
    return _scaled(xt.random.normal, loc, scale, shape, dtype, ctx)


@operator
def randn(
    *shape: int, loc: float = 0, scale: float = 1, dtype: DTypeLike = None, ctx: DeviceLike = None
) -> Tensor:
    """As `normal`, with the lengths as arguments."""
    return normal(loc, scale, shape, dtype, ctx)


@operator
def exponential(
    scale: Any = 1, shape: Ints = (), dtype: DTypeLike = None, ctx: DeviceLike = None
) -> Tensor:
    """Draw from the exponential distribution whose mean is `scale`."""
    return _scaled(xt.random.exponential, 0, scale, shape, dtype, ctx)


@operator
def gamma(
    alpha: float = 1,
    beta: float = 1,
    shape: Ints = (),
    dtype: DTypeLike = None,
    ctx: DeviceLike = None,
) -> Tensor:
    """Draw from the gamma distribution of shape `alpha` and scale `beta`, on the host."""
    return _on_host("gamma", (alpha, beta), shape, dtype, ctx)


@operator
def poisson(
    lam: float = 1, shape: Ints = (), dtype: DTypeLike = None, ctx: DeviceLike = None
) -> Tensor:
    """Draw counts whose mean is `lam`, as floats, on the host."""
    return _on_host("poisson", (lam,), shape, dtype, ctx)


@operator
def uniform_like(data: Tensor, low: float = 0, high: float = 1) -> Tensor:
    """As `uniform`, in the shape and dtype of an array."""
    check_read([low, high], "uniform_like", "scale and shift a standard draw")
    return uniform(xt.full_like(data, low), high, dtype=xt.dtype(data))


@operator
def normal_like(data: Tensor, loc: float = 0, scale: float = 1) -> Tensor:
    """As `normal`, in the shape and dtype of an array."""
    check_read([loc, scale], "normal_like", "scale and shift a standard draw")
    return normal(xt.full_like(data, loc), scale, dtype=xt.dtype(data))


@operator
def randint(
    low: int, high: int, shape: Ints = (), dtype: DTypeLike = None, ctx: DeviceLike = None
) -> Tensor:
    """Draw integers from `low` up to `high`, by default of int32."""
    key = xt.asarray(next_key(), device=ctx)
    return xt.random.randint(key, as_tuple(shape) or (1,), low, high, dtype)


@operator
def multinomial(
    data: Tensor, shape: Ints = (), get_prob: bool = False, *, dtype: DTypeLike = "int32"
) -> Tensor:
    """Draw classes by the chances along the last axis. `get_prob` adds the logarithms of those."""
    *batch, classes = xt.shape(data)
    rows = xt.reshape(data, (-1, classes))
    dims = (*batch, *as_tuple(shape))

    # The chances cut the range from 0 to 1 into parts. A draw's class is the part that it falls in.
    bounds = xt.cumulative_sum(xt.stop_gradient(rows), axis=1)
    draws = xt.random.uniform(xt.asarray(next_key(), like=data), dims)
    draws = xt.reshape(draws, (xt.shape(rows)[0], -1, 1))
    has_passed = xt.greater_equal(draws, xt.expand_dims(bounds, 1))
    passed = xt.count_nonzero(has_passed, axis=2)
    chosen = xt.minimum(passed, classes - 1)  # Rounding may leave the last bound below 1.

    result = never_scalar(xt.reshape(xt.astype(chosen, dtype), dims))
    if not get_prob:
        return result
    log_chances = xt.log(xt.take_along_axis(rows, chosen, axis=1))
    return [result, xt.reshape(log_chances, xt.shape(result))]


@operator
def shuffle(data: Tensor) -> Tensor:
    """Reorder an array along its first axis."""
    return xt.random.permutation(next_key(), data)


def _scaled(
    draw: Callable[..., Tensor], shift: Any, scale: Any, shape: Ints, dtype: DTypeLike, ctx: Any
) -> Tensor:
    """Make a standard draw, and scale and shift it by numbers or by arrays."""
    arrays = [x for x in (shift, scale) if not is_number(x)]
    if arrays:
        key = xt.asarray(next_key(), like=arrays[0])
        dims = (*xt.shape(arrays[0]), *as_tuple(shape))
    else:
        key = xt.asarray(next_key(), device=ctx)
        dims = as_tuple(shape) or (1,)
    drawn = draw(key, dims, xt.float32 if dtype is None else dtype)
    moved = scaled_and_shifted(drawn, _fitted(scale, drawn), _fitted(shift, drawn))
    return xt.stop_gradient(moved)


def _fitted(parameter: Any, drawn: Tensor) -> Any:
    """Make a parameter broadcast against the first axes of a draw, and keep its dtype."""
    if is_number(parameter):
        return float(parameter)
    return leading(xt.astype(parameter, xt.dtype(drawn)), rank(drawn))


def _on_host(
    name: str, parameters: tuple[float, ...], shape: Ints, dtype: DTypeLike, ctx: DeviceLike
) -> Tensor:
    key = xt.constant_value(next_key())
    if key is None or not all([is_number(x) for x in parameters]):
        raise xt.UnsupportedError(
            f"{name} draws on the host; call it in eager code, with numbers for its parameters"
        )
    draw = getattr(np.random.default_rng(key.astype(np.uint32)), name)
    drawn = draw(*parameters, as_tuple(shape) or (1,))
    return xt.asarray(drawn, dtype=xt.float32 if dtype is None else dtype, device=ctx)


if not TYPE_CHECKING:
    __getattr__ = lookup(__name__, __all__)


exempt_from_rewriting(list(globals().values()))
