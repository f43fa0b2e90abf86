"""ONNX's operators over `xt`'s public functions, by chapter."""

from crosstensor._readers.onnx.operators import (  # noqa: F401
    activations,
    attention,
    control,
    convolution,
    detection,
    elementwise,
    indexing,
    norms,
    pooling,
    products,
    quantization,
    random,
    recurrent,
    reductions,
    resizing,
    sampling,
    sequences,
    shaping,
    signal,
    softmax,
    text,
)
from crosstensor._readers.onnx.operators.table import OPERATORS, OWN_DOMAIN
from crosstensor._readers.onnx.operators.traits import add_traits

__all__ = ["OPERATORS", "OWN_DOMAIN"]

add_traits(OPERATORS)
