"""PyTorch's layers, which define those of `xt.nn`."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from crosstensor.capabilities import Dimension, Kernel, Window, native, serves
from crosstensor.capabilities.dtypes import FLOATS, WIDE_FLOATS
from crosstensor_adapters.torch import convolution
from crosstensor_adapters.torch.attention import twice_differentiable
from crosstensor_adapters.torch.corrections import is_known_finite, is_readable
from crosstensor_adapters.torch.extremes import is_compiled_for_cpu
from crosstensor_adapters.torch.modes import is_transformed
from crosstensor_adapters.torch.pixels import TorchPixels
from crosstensor_adapters.torch.recurrence import TorchRecurrence
from crosstensor_adapters.torch.sampling import TorchSampling
from crosstensor_adapters.torch.versions import IS_RECENT

_GELU_IS_LINEAR = 10
"""Above this, `gelu(x)` rounds to `x`."""

# Each kernel of windows, by the number of spatial axes.
_CONV: dict[int, Kernel] = {1: torch.conv1d, 2: torch.conv2d, 3: torch.conv3d}
_CONV_TRANSPOSE: dict[int, Kernel] = {
    1: torch.conv_transpose1d,
    2: torch.conv_transpose2d,
    3: torch.conv_transpose3d,
}
_MAX_POOL: dict[int, Kernel] = {1: torch.max_pool1d, 2: torch.max_pool2d, 3: torch.max_pool3d}
_AVG_POOL: dict[int, Kernel] = {
    1: functional.avg_pool1d,
    2: functional.avg_pool2d,
    3: functional.avg_pool3d,
}
_ADAPTIVE_AVG_POOL: dict[int, Kernel] = {
    1: functional.adaptive_avg_pool1d,
    2: functional.adaptive_avg_pool2d,
    3: functional.adaptive_avg_pool3d,
}
_ADAPTIVE_MAX_POOL: dict[int, Kernel] = {
    1: functional.adaptive_max_pool1d_with_indices,
    2: functional.adaptive_max_pool2d_with_indices,
    3: functional.adaptive_max_pool3d_with_indices,
}


def _are_constant(*tensors: Tensor | None) -> bool:
    """Tell whether some operands need no gradient. A kernel may have none for them."""
    return not any([x is not None and x.requires_grad for x in tensors])


def _has_halves_on_cpu(x: Tensor) -> bool:
    return x.element_size() < 4 and x.is_cpu


def _in_float32(kernel: Kernel, x: Tensor, *rest: Any) -> Tensor:
    """Run a kernel on float32 copies of its tensors, and round its result to the dtype of `x`."""
    wide = [each.float() if isinstance(each, Tensor) else each for each in rest]
    return kernel(x.float(), *wide).to(x.dtype)


class TorchLayers(TorchRecurrence, TorchPixels, TorchSampling):
    window_ranks = (1, 2, 3)

    relu = native(torch.relu, FLOATS)
    leaky_relu = native(functional.leaky_relu)
    silu = native(functional.silu)
    sigmoid = native(torch.sigmoid)
    softmax = native(torch.softmax)
    linear = native(functional.linear)
    one_hot = native(functional.one_hot, {"int64"})

    def _sums_in_halves(self, x: Tensor) -> bool:
        """Tell whether a backward kernel may run that adds in 16 bits, as several do on the CPU."""
        return _has_halves_on_cpu(x) and torch.is_grad_enabled()

    def biased(self, x: Tensor, bias: Tensor | None) -> Tensor:
        if bias is None:
            return x
        # Under autocast, a product is narrower than its bias.
        return super().biased(x, bias.to(x.dtype))

    def log_softmax(self, x: Tensor, axis: int) -> Tensor:
        if x.dtype is torch.float16 and x.is_cpu:  # The kernel rounds its sum to the dtype.
            return torch.log_softmax(x, axis, torch.float32).half()
        return torch.log_softmax(x, axis)

    @serves(FLOATS)
    def embedding(self, indices: Tensor, weight: Tensor, frozen: int | None) -> Tensor:
        if self._sums_in_halves(weight) and self.adapter.tracing.carries_gradient(weight):
            return functional.embedding(indices, weight.float(), frozen).to(weight.dtype)
        return functional.embedding(indices, weight, frozen)

    @serves(WIDE_FLOATS)
    def rms_norm(self, x: Tensor, count: int, weight: Tensor | None, eps: float) -> Tensor:
        return functional.rms_norm(x, list(x.shape[-count:]), weight, eps)

    @serves(FLOATS if IS_RECENT else ())
    def elu(self, x: Tensor, alpha: float) -> Tensor:
        if is_compiled_for_cpu(x):  # The compiler takes exp(x) - 1, as older kernels do.
            return super().elu(x, alpha)
        return functional.elu(x, alpha)

    def gelu(self, x: Tensor, approximate: bool) -> Tensor:
        if approximate:
            return functional.gelu(x, approximate="tanh")
        result = functional.gelu(x)
        if is_known_finite(result) or not is_readable(x):
            return result
        # oneDNN's kernel doubles a large x before it halves it.
        return torch.where(x > _GELU_IS_LINEAR, x, functional.gelu(x.clamp_max(_GELU_IS_LINEAR)))

    def softplus(self, x: Tensor, beta: float, threshold: float) -> Tensor:
        # The kernel overflows below a higher threshold. From 40 on, the result rounds to x.
        return functional.softplus(x, beta, min(threshold, 40.0))

    def attention(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        mask: Tensor | None,
        is_causal: bool,
        scale: float | None,
    ) -> Tensor:
        if scale is not None and scale <= 0:  # The fused kernel scales its causal -inf too.
            query = query * scale
            scale = 1.0
        if mask is not None:
            mask = torch.atleast_2d(mask)  # type: ignore[no-untyped-call]
        attend = partial(functional.scaled_dot_product_attention, is_causal=is_causal, scale=scale)
        return twice_differentiable(attend, query, key, value, mask)

    def conv(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, window: Window, groups: int
    ) -> Tensor:
        if self._sums_in_halves(x) and not _are_constant(weight):
            return _in_float32(self.conv, x, weight, bias, window, groups)
        needs_all_digits = convolution.needs_all_digits(x)
        if needs_all_digits and is_transformed():  # torch.func has no rules for a new operator.
            return super().conv(x, weight, bias, window, groups)
        x, padding = self.evenly_padded(x, window, 0)
        if needs_all_digits:
            return self.biased(convolution.convolve(x, weight, window, padding, groups), bias)
        convolve = _CONV[window.rank()]
        return convolve(x, weight, bias, window.stride, padding, window.dilation, groups)

    def unpadded_conv_transpose(
        self, x: Tensor, weight: Tensor, window: Window, groups: int
    ) -> Tensor:
        if _has_halves_on_cpu(x):  # Without oneDNN, even the forward kernel adds in 16 bits.
            return _in_float32(self.unpadded_conv_transpose, x, weight, window, groups)
        if convolution.needs_all_digits(x):
            if is_transformed():
                return super().unpadded_conv_transpose(x, weight, window, groups)
            return convolution.convolve_transposed(x, weight, window, groups)
        transpose = _CONV_TRANSPOSE[window.rank()]
        return transpose(x, weight, None, window.stride, 0, 0, groups, window.dilation)

    # The CPU's pools of volumes lack 16-bit floats or add in them, so those go by images.

    @serves(FLOATS)
    def max_pool(self, x: Tensor, window: Window) -> Tensor:
        rank = window.rank()
        if rank == 3 and _has_halves_on_cpu(x):
            return super().max_pool(x, window)
        x, padding = self.evenly_padded(x, window, -math.inf)
        return _MAX_POOL[rank](x, [*window.size], [*window.stride], padding, [*window.dilation])

    def zero_padded_avg_pool(self, x: Tensor, window: Window) -> Tensor:
        rank = window.rank()
        if rank == 3 and _has_halves_on_cpu(x):
            return super().zero_padded_avg_pool(x, window)
        if rank == 3 and any([x.shape[2 + axis] < window.size[axis] for axis in range(3)]):
            # This kernel wants the window to fit the volume even without its padding.
            x = self.padded(x, window.padding, 0)
            window = window.unpadded()
        x, padding = self.evenly_padded(x, window, 0)
        return _AVG_POOL[rank](x, [*window.size], [*window.stride], padding)

    def adaptive_avg_pool(self, x: Tensor, size: Sequence[Dimension]) -> Tensor:
        if len(size) == 3 and _has_halves_on_cpu(x):
            return self.adaptive_avg_pool_by_images(x, size)
        return _ADAPTIVE_AVG_POOL[len(size)](x, size)

    @serves(WIDE_FLOATS)
    def adaptive_max_pool(self, x: Tensor, size: Sequence[Dimension]) -> Tensor:
        maxima, _ = _ADAPTIVE_MAX_POOL[len(size)](x, size)
        return maxima

    @serves(WIDE_FLOATS)
    def adaptive_argmax_pool(self, x: Tensor, size: Sequence[Dimension]) -> Tensor:
        _, indices = _ADAPTIVE_MAX_POOL[len(size)](x.detach(), size)
        return indices

    def batch_norm(
        self,
        x: Tensor,
        mean: Tensor,
        variance: Tensor,
        weight: Tensor | None,
        bias: Tensor | None,
        eps: float,
    ) -> Tensor:
        if not _are_constant(mean, variance):
            return super().batch_norm(x, mean, variance, weight, bias, eps)
        return functional.batch_norm(x, mean, variance, weight, bias, eps=eps)

    def layer_norm(
        self, x: Tensor, count: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        if self._sums_in_halves(x if weight is None else weight):
            return _in_float32(self.layer_norm, x, count, weight, bias, eps)
        shape = x.shape[-count:]
        if torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call]
            shape = torch.Size([int(n) for n in shape])  # ONNX needs them as constants.
        return torch.layer_norm(x, shape, weight, bias, eps)

    def group_norm(
        self, x: Tensor, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Tensor:
        if self._sums_in_halves(x if weight is None else weight):
            return _in_float32(self.group_norm, x, groups, weight, bias, eps)
        if weight is None and bias is not None:  # The backward kernel needs both or neither.
            weight = torch.ones_like(bias)
        return torch.group_norm(x, groups, weight, bias, eps)

    @serves(WIDE_FLOATS)  # The sum of the losses would overflow a half.
    def cross_entropy(
        self,
        x: Tensor,
        labels: Tensor,
        weight: Tensor | None,
        ignored: int,
        reduction: str,
        smoothing: float,
    ) -> Tensor:
        if not _are_constant(weight):
            return super().cross_entropy(x, labels, weight, ignored, reduction, smoothing)
        return functional.cross_entropy(
            x, labels, weight, ignore_index=ignored, reduction=reduction, label_smoothing=smoothing
        )

    @serves(WIDE_FLOATS)
    def binary_cross_entropy(
        self,
        x: Tensor,
        target: Tensor,
        weight: Tensor | None,
        pos_weight: Tensor | None,
        reduction: str,
    ) -> Tensor:
        if _are_constant(weight, pos_weight) and not is_compiled_for_cpu(x):
            losses = functional.binary_cross_entropy_with_logits(
                x, target, weight, reduction=reduction, pos_weight=pos_weight
            )
            # The kernel gives NaN for an infinite logit.
            if is_known_finite(losses) or not is_readable(x):
                return losses
        return super().binary_cross_entropy(x, target, weight, pos_weight, reduction)

    @serves(WIDE_FLOATS)
    def mse_loss(self, x: Tensor, target: Tensor, reduction: str) -> Tensor:
        return functional.mse_loss(x, target, reduction=reduction)
