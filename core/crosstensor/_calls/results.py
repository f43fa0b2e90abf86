"""What the functions share in making their results."""

from collections.abc import Sequence

import numpy as np

from crosstensor._base.dtypes import INEXACT, DType
from crosstensor._base.shape import Shape
from crosstensor._base.typing import Dimension, Dims, Tensor, TensorT
from crosstensor._runtime.adapter import Adapter


def as_tensor(result: TensorT) -> TensorT:
    """Return a kernel's result as a tensor: NumPy gives a scalar where others give a 0-d array."""
    if isinstance(result, np.generic):
        return np.asarray(result)  # type: ignore[return-value]
    return result


def known_dims(adapter: Adapter, x: Tensor) -> Dims:
    """Return the static shape of a tensor whose rank must be known."""
    dims = adapter.static_shape(x)
    if dims is None:
        return tuple(Shape(None))  # A shape of unknown rank refuses to be iterated.
    return dims


def is_empty(adapter: Adapter, x: Tensor) -> bool:
    """Tell whether a tensor is known to have no elements."""
    return 0 in (adapter.static_shape(x) or ())


def blank(
    adapter: Adapter,
    x: Tensor,
    shape: Sequence[Dimension],
    dtype: DType | None = None,
    value: complex = 0,
) -> Tensor:
    """Return a result that no element of `x` goes into, since one of the two is empty.

    Kernels fail on such tensors in many ways, so none is called. A gradient still reaches `x`.
    """
    functions = adapter.functions
    present = adapter.dtype(x)
    dtype = dtype or present
    device = adapter.inventory.device_beside(x)
    result = functions.conform(functions.full(shape, value, dtype, device), x)
    if dtype.kind not in INEXACT or present.kind not in INEXACT or not adapter.rank(x):
        return result
    # Adding the sum of `x` ties the result to it. Either that is 0, or the result is empty.
    nothing = functions.sum(x, None, False)
    if present.kind == "complex" and dtype.kind != "complex":
        nothing = functions.real(nothing)
    return as_tensor(functions.add(result, functions.cast(nothing, dtype)))
