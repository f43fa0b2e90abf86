"""What the passes over a graph need to know about ONNX's operators."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from crosstensor._base.typing import HostArray
from crosstensor._graph.graph import Node, Operator
from crosstensor._graph.meanings import Meaning

_MEANINGS: dict[str, Meaning] = {
    "Identity": "identity",
    "Cast": "astype",
    "CastLike": "astype_like",
    "Reshape": "reshape",
    "Unsqueeze": "expand_dims",
    "Transpose": "transpose",
    "Expand": "rearrange",
    "Flatten": "rearrange",
    "Slice": "rearrange",
    "Squeeze": "rearrange",
    "Tile": "rearrange",
    "Add": "add",
    "Sum": "add_n",
    "Sub": "subtract",
    "Mul": "multiply",
    "Div": "divide",
    "Neg": "negative",
    "Pow": "pow",
    "Sqrt": "sqrt",
    "Reciprocal": "reciprocal",
    "Log": "log",
    "Max": "maximum",
    "Min": "minimum",
    "Clip": "clip",
    "Where": "where",
    "Erf": "erf",
    "Tanh": "tanh",
    "Sigmoid": "sigmoid",
    "Softplus": "softplus",
    "Relu": "relu",
    "PRelu": "prelu",
    "MatMul": "matmul",
    "Einsum": "contraction",
    "Gemm": "contraction",
    "Conv": "convolution",
    "ConvTranspose": "convolution",
    "ReduceMean": "mean",
    "Softmax": "softmax",
    "BatchNormalization": "normalization",
    "GroupNormalization": "normalization",
    "InstanceNormalization": "normalization",
    "LayerNormalization": "normalization",
    "RMSNormalization": "normalization",
    "Trilu": "triangle",
}

_CONFIGURING = {
    "Attention": (3,),  # The mask.
    "BatchNormalization": (3, 4),  # The running statistics.
    "Clip": (1, 2),
    "DequantizeLinear": (1,),  # The scale, as in the other operators of quantisation.
    "Equal": (0, 1),
    "Greater": (0, 1),
    "GreaterOrEqual": (0, 1),
    "GridSample": (1,),
    "Less": (0, 1),
    "LessOrEqual": (0, 1),
    "Mod": (1,),
    "NegativeLogLikelihoodLoss": (2,),  # The weights of the classes.
    "OneHot": (0, 2),
    "Pad": (2,),  # The fill.
    "Pow": (1,),
    "QLinearConv": (1, 4, 6),
    "QLinearMatMul": (1, 4, 6),
    "QuantizeLinear": (1,),
    "Range": (0, 2),
    "RoiAlign": (1,),  # The boxes.
    "RotaryEmbedding": (1, 2),  # The tables of cosines and sines.
    "STFT": (2,),  # The window.
    "SoftmaxCrossEntropyLoss": (2,),
}
"""The positions of the inputs that configure an operator, or through which no gradient flows."""

_SATURATING = ("QuantizeLinear", "Resize", "Upsample")


def _swaps_two_axes(node: Node, constants: Mapping[str, HostArray]) -> bool:
    return bool(node.options.get("perm", [1, 0]) == [1, 0])


def _reduces_and_keeps_last_axis(node: Node, constants: Mapping[str, HostArray]) -> bool:
    axes = node.options.get("axes")
    if len(node.inputs) > 1 and node.inputs[1] in constants:  # They are an input since opset 18.
        axes = constants[node.inputs[1]].tolist()
    return axes == [-1] and bool(node.options["keepdims"])


_FITS_PATTERNS = {"Transpose": _swaps_two_axes, "ReduceMean": _reduces_and_keeps_last_axis}


def with_traits(name: str, operator: Operator) -> Operator:
    """Return an operator with the traits that belong to its name in ONNX."""
    return replace(
        operator,
        saturates=name in _SATURATING,
        meaning=_MEANINGS.get(name),
        fits_patterns=_FITS_PATTERNS.get(name),
        configuring=frozenset(_CONFIGURING.get(name, ())),
    )


def add_traits(table: dict[str, Operator]) -> None:
    """Give their traits to the operators of a complete table."""
    for name in {*_MEANINGS, *_CONFIGURING, *_SATURATING}:
        table[name] = with_traits(name, table[name])
