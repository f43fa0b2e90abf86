"""Tensor code written once, for NumPy, PyTorch, JAX, TensorFlow, MXNet, Paddle and PyTensor.

>>> import crosstensor as xt
>>> def rgb_to_bgr(batch):
...     r, g, b = xt.split(xt.swapaxes(batch, 0, 1), 3)
...     return xt.swapaxes(xt.concat([b, g, r]), 0, 1)
>>> rgb_to_bgr(xt.asarray([[10, 20, 30]]))
array([[30, 20, 10]])
"""

from crosstensor import _compilers, capabilities, shapes, sparse, testing
from crosstensor._batching import map_and_batch, unbatch
from crosstensor._constants import constant_shape, constant_value, shape, static_shape
from crosstensor._densify import to_dense
from crosstensor._dispatch import backend_of, register
from crosstensor._dtypes import (
    DType,
    bfloat16,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from crosstensor._dtypes import bool_ as bool
from crosstensor._errors import (
    BackendError,
    ConversionError,
    DeviceError,
    Error,
    ShapeError,
    UnsupportedError,
)
from crosstensor._functions import (
    add,
    asarray,
    concat,
    exp,
    full,
    multiply,
    reshape,
    segment_sum,
    split,
    stack,
    subtract,
    sum,
    swapaxes,
    take,
    tile,
    zeros,
)
from crosstensor._namespace import namespace
from crosstensor._protocol import Adapter
from crosstensor._queries import device, dtype, is_sparse
from crosstensor._registry import available_backends
from crosstensor._selection import get_backend, set_backend, use
from crosstensor._shape import Shape
from crosstensor._transfer.parameters import load_parameters, parameters
from crosstensor._transfer.to import to

__version__ = "0.1.0"

__all__ = [
    "Adapter",
    "BackendError",
    "ConversionError",
    "DType",
    "DeviceError",
    "Error",
    "Shape",
    "ShapeError",
    "UnsupportedError",
    "add",
    "asarray",
    "available_backends",
    "backend_of",
    "bfloat16",
    "bool",
    "capabilities",
    "complex64",
    "complex128",
    "concat",
    "constant_shape",
    "constant_value",
    "device",
    "dtype",
    "exp",
    "float16",
    "float32",
    "float64",
    "full",
    "get_backend",
    "int8",
    "int16",
    "int32",
    "int64",
    "is_sparse",
    "load_parameters",
    "map_and_batch",
    "multiply",
    "namespace",
    "parameters",
    "register",
    "reshape",
    "segment_sum",
    "set_backend",
    "shape",
    "shapes",
    "sparse",
    "split",
    "stack",
    "static_shape",
    "subtract",
    "sum",
    "swapaxes",
    "take",
    "testing",
    "tile",
    "to",
    "to_dense",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unbatch",
    "use",
    "zeros",
]

_compilers.exempt_from_rewriting(
    [*globals().values(), *vars(shapes).values(), *vars(sparse).values(), *vars(Shape).values()]
)
