"""The names by which the passes recognise operators, whatever their source calls them.

A reader gives one of these to each of its operators that has such a meaning. An operator without
one still runs. It is only never fused, and tells nothing about which tensors are weights.
"""

from typing import Literal

Meaning = Literal[
    # These pass on the values of their first input.
    "identity",
    "astype",
    "astype_like",  # A cast to the dtype of a second input.
    "reshape",
    "expand_dims",
    "transpose",
    "rearrange",  # Any other way to pick, repeat or move elements.
    # These compute element by element, and take their inputs in the order of `xt`'s functions.
    "add",
    "add_n",  # The sum of any number of inputs.
    "subtract",
    "multiply",
    "divide",
    "negative",
    "pow",
    "sqrt",
    "reciprocal",
    "log",
    "maximum",
    "minimum",
    "clip",
    "where",
    "erf",
    "tanh",
    "sigmoid",
    "softplus",
    "relu",
    "prelu",
    # These multiply their first two inputs.
    "matmul",
    "contraction",  # Any other product of matrices, such as an einsum, or one with a bias.
    "convolution",  # Of any rank, and transposed or not.
    # These work along axes.
    "mean",
    "softmax",
    "normalization",  # A batch, group, instance, layer or RMS norm.
    "triangle",  # The upper or the lower triangle of each matrix.
]

CARRIERS: tuple[Meaning, ...] = (
    "identity",
    "astype",
    "astype_like",
    "reshape",
    "expand_dims",
    "transpose",
    "rearrange",
)
"""The operators that pass on the values of their first input."""

PRODUCTS: tuple[Meaning, ...] = ("matmul", "contraction", "convolution")
"""The operators by which a layer applies its weight."""
