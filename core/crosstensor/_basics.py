"""The public names that are no array functions, transforms or batching."""

from crosstensor._constants import constant_shape, constant_value, shape, static_shape
from crosstensor._densify import to_dense
from crosstensor._dispatch import backend_of, register
from crosstensor._protocol import Adapter
from crosstensor._queries import device, dtype, is_sparse
from crosstensor._registry import available_backends
from crosstensor._selection import get_backend, set_backend, use
from crosstensor._transfer.parameters import load_parameters, parameters
from crosstensor._transfer.to import to

__all__ = [
    "Adapter",
    "available_backends",
    "backend_of",
    "constant_shape",
    "constant_value",
    "device",
    "dtype",
    "get_backend",
    "is_sparse",
    "load_parameters",
    "parameters",
    "register",
    "set_backend",
    "shape",
    "static_shape",
    "to",
    "to_dense",
    "use",
]
