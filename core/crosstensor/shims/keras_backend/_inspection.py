"""What can be asked of a tensor."""

from collections.abc import Iterable
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._runtime.owners import adapter_of, unwrapped
from crosstensor.shims.keras_backend._dimensions import ShapeVector, shape_vector
from crosstensor.shims.keras_backend._operands import tensor


def shape(x: Tensor) -> Tensor:
    """Return the shape as an int32 tensor.

    Under `jax.jit` and `torch.compile` no tensor can size another, and on MXNet an element of a
    vector is no scalar. There this is a sequence of ints, which slices and computes as a tensor.
    """
    x = tensor(x)
    if adapter_of(unwrapped(x)).inventory.has_scalar_elements:
        return shape_vector(xt.shape(x), x)
    return ShapeVector(xt.shape(x))


def int_shape(x: Tensor) -> tuple[int | None, ...] | None:
    """Return the shape as ints, with None for what is not known until run time."""
    known = xt.static_shape(tensor(x))
    return None if known.rank is None else tuple(known)


def ndim(x: Tensor) -> int | None:
    """Count the axes, or return None if that is not known until run time."""
    return xt.static_shape(tensor(x)).rank


def dtype(x: Tensor) -> str:
    """Return the name of the dtype."""
    return xt.dtype(tensor(x)).name


def count_params(x: Tensor) -> int | None:
    """Count the elements, or return None if that is not known until run time."""
    return xt.static_shape(x).size


def is_sparse(tensor: Any) -> bool:
    """Tell whether something is a sparse tensor."""
    return xt.is_tensor(tensor) and xt.is_sparse(tensor)


def to_dense(tensor: Any) -> Tensor:
    """Return a sparse tensor as a dense one, and anything else as it is."""
    return xt.to_dense(tensor) if is_sparse(tensor) else tensor


def get_value(x: Any) -> Any:
    """Copy a tensor's values into NumPy data. Anything else comes back as it is."""
    if isinstance(x, ShapeVector):
        return np.array(x, np.int32)
    if not xt.is_tensor(x):
        return x
    value = xt.to(unwrapped(x), "numpy", copy=True)
    return value if value.ndim else value[()]


def batch_get_value(tensors: Iterable[Tensor]) -> list[Any]:
    """As `get_value`, for several tensors."""
    return [get_value(x) for x in tensors]


def eval(x: Any) -> Any:
    """As `get_value`, after `to_dense`."""
    return get_value(to_dense(x))
