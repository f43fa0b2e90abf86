"""Normalisations by the statistics of a batch or a group, and dropout."""

# ruff: noqa: N802

import crosstensor as xt
from crosstensor._base.shape import normalize_axes, normalize_axis
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.formulas import local_response
from crosstensor._functions.notation import formula
from crosstensor._runtime.owners import unwrapped
from crosstensor.shims._arithmetic import in_dtype
from crosstensor.shims._axes import Ints, as_tuple, rank
from crosstensor.shims._modes import dropped, modes, next_key
from crosstensor.shims.mxnet_nd._conventions import operator

__all__ = ["LRN", "BatchNorm", "BatchNorm_v1", "Dropout", "GroupNorm"]


@operator
def BatchNorm(
    data: Tensor,
    gamma: Tensor,
    beta: Tensor,
    moving_mean: Tensor,
    moving_var: Tensor,
    eps: float = 1e-3,
    momentum: float = 0.9,
    fix_gamma: bool = True,
    use_global_stats: bool = False,
    output_mean_var: bool = False,
    axis: int = 1,
    cudnn_off: bool = False,
) -> Tensor:
    """Standardise each channel by its moving statistics, or in training by those of the batch.

    `fix_gamma`, which is the default, takes 1 for `gamma`. `output_mean_var` adds the mean and the
    inverse standard deviation. Moving statistics are updated if they are `Array`s.
    """
    data = unwrapped(data)
    gamma = unwrapped(gamma)
    beta = unwrapped(beta)
    axis = normalize_axis(axis, rank(data))
    x = data if axis == 1 else xt.moveaxis(data, axis, 1)
    x = in_dtype(x, xt.result_type(x, beta))  # Beside float16 data the parameters are float32.
    gamma = None if fix_gamma else gamma
    if modes.is_training and not use_global_stats:
        result, mean, variance = xt.nn.batch_norm_training(x, gamma, beta, eps)
        _update(moving_mean, mean, momentum)
        _update(moving_var, variance, momentum)
    else:
        mean = xt.stop_gradient(unwrapped(moving_mean))
        variance = xt.stop_gradient(unwrapped(moving_var))
        result = xt.nn.batch_norm(x, mean, variance, gamma, beta, eps=eps)
    if axis != 1:
        result = xt.moveaxis(result, 1, axis)
    result = in_dtype(result, xt.dtype(data))
    if not output_mean_var:
        return result
    inverse = xt.reciprocal(xt.sqrt(xt.add(variance, eps)))
    return [result, xt.stop_gradient(mean), xt.stop_gradient(inverse)]


def _update(moving: Tensor, new: Tensor, momentum: float) -> None:
    """Move a running statistic towards that of a batch, if it is an Array that can be written."""
    if isinstance(moving, xt.Array):
        old = xt.stop_gradient(unwrapped(moving))
        moving[...] = _blend(old, xt.stop_gradient(new), momentum)


@formula
def _blend(old: Tensor, new: Tensor, momentum: float) -> Tensor:
    return old * momentum + new * (1 - momentum)


@operator
def GroupNorm(
    data: Tensor, gamma: Tensor, beta: Tensor, num_groups: int = 1, eps: float = 1e-5
) -> Tensor:
    """Standardise each group of channels. `gamma` and `beta` have one element for each group."""
    xt.static_shape(gamma).merge((num_groups,))
    width = xt.shape(data)[1] // num_groups
    return xt.nn.group_norm(data, num_groups, xt.repeat(gamma, width), xt.repeat(beta, width), eps)


@operator
def LRN(
    data: Tensor, alpha: float = 1e-4, beta: float = 0.75, knorm: float = 2, nsize: int = 0
) -> Tensor:
    """Divide by a power of the mean square of the `nsize` channels around each."""
    if nsize < 1 or nsize % 2 == 0:
        raise ValueError(f"a window of {nsize} channels has no middle; give an odd nsize")
    factor = xt.pow(local_response(data, nsize, alpha, knorm), -beta)
    return xt.multiply(data, factor)


@operator
def Dropout(
    data: Tensor, p: float = 0.5, mode: str = "training", axes: Ints = (), cudnn_off: bool = False
) -> Tensor:
    """In training, or "always", zero each element with the chance `p`, alike along `axes`."""
    is_active = choice("mode", mode, ("training", "always")) == "always" or modes.is_training
    if not is_active or p == 0:
        return data
    shared = normalize_axes(as_tuple(axes), rank(data))
    shape = [1 if i in shared else length for i, length in enumerate(xt.shape(data))]
    return dropped(data, p, shape, next_key())


BatchNorm_v1 = BatchNorm
