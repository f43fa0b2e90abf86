"""Stateless layers, with the names, the argument order and the layout of `torch.nn.functional`."""

from crosstensor._compilers import exempt_from_rewriting
from crosstensor.nn._activations import (
    elu,
    gelu,
    leaky_relu,
    log_softmax,
    relu,
    sigmoid,
    silu,
    softmax,
    softplus,
)
from crosstensor.nn._attention import scaled_dot_product_attention
from crosstensor.nn._convolution import conv1d, conv2d, conv_transpose2d
from crosstensor.nn._linear import embedding, linear, one_hot
from crosstensor.nn._losses import binary_cross_entropy_with_logits, cross_entropy, mse_loss
from crosstensor.nn._norms import batch_norm, group_norm, layer_norm
from crosstensor.nn._pooling import adaptive_avg_pool2d, avg_pool2d, max_pool2d
from crosstensor.nn._resizing import interpolate

__all__ = [
    "adaptive_avg_pool2d",
    "avg_pool2d",
    "batch_norm",
    "binary_cross_entropy_with_logits",
    "conv1d",
    "conv2d",
    "conv_transpose2d",
    "cross_entropy",
    "elu",
    "embedding",
    "gelu",
    "group_norm",
    "interpolate",
    "layer_norm",
    "leaky_relu",
    "linear",
    "log_softmax",
    "max_pool2d",
    "mse_loss",
    "one_hot",
    "relu",
    "scaled_dot_product_attention",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
]


exempt_from_rewriting(globals().values())
