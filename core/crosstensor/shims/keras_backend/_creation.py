"""Functions that make a tensor, on the selected backend. A `name` is a label, and no value."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Dimension, DTypeLike, Tensor
from crosstensor._runtime.reads import check_read
from crosstensor.shims._counting import count_up
from crosstensor.shims.keras_backend._dimensions import as_shape
from crosstensor.shims.keras_backend._operands import tensor
from crosstensor.shims.keras_backend._settings import floatx


def constant(
    value: Any,
    dtype: DTypeLike = None,
    shape: Sequence[Dimension] | None = None,
    name: str | None = None,
) -> Tensor:
    """Make a tensor, by default of `floatx`. One value fills `shape`; more are reshaped."""
    made = xt.asarray(value, dtype=_dtype(dtype), copy=True)
    if shape is None:
        return made
    if xt.static_shape(made).size == 1:
        return xt.full(as_shape(shape), xt.reshape(made, ()), like=made)
    return xt.reshape(made, as_shape(shape))


def variable(
    value: Any,
    dtype: DTypeLike = None,
    name: str | None = None,
    constraint: Callable[[Tensor], Tensor] | None = None,
) -> Tensor:
    """Make a plain tensor, which no optimiser knows of. A SciPy matrix stays as it is stored."""
    if constraint is not None:
        raise xt.UnsupportedError(
            "no optimiser applies this constraint; call it on the tensor after each step"
        )
    if hasattr(value, "tocoo"):
        return xt.asarray(value)
    check_read(value, "making it a variable", "use the tensor itself")
    return xt.stop_gradient(constant(value, dtype))


def zeros(shape: Sequence[Dimension], dtype: DTypeLike = None, name: str | None = None) -> Tensor:
    """Make a tensor of zeros."""
    return xt.zeros(as_shape(shape), dtype=_dtype(dtype))


def ones(shape: Sequence[Dimension], dtype: DTypeLike = None, name: str | None = None) -> Tensor:
    """Make a tensor of ones."""
    return xt.ones(as_shape(shape), dtype=_dtype(dtype))


def eye(size: Dimension, dtype: DTypeLike = None, name: str | None = None) -> Tensor:
    """Make an identity matrix."""
    return xt.eye(size, dtype=_dtype(dtype))


def zeros_like(x: Tensor, dtype: DTypeLike = None, name: str | None = None) -> Tensor:
    """Make zeros with the shape of a tensor, and by default its dtype."""
    return xt.zeros_like(tensor(x), dtype=dtype)


def ones_like(x: Tensor, dtype: DTypeLike = None, name: str | None = None) -> Tensor:
    """Make ones with the shape of a tensor, and by default its dtype."""
    return xt.ones_like(tensor(x), dtype=dtype)


def identity(x: Tensor, name: str | None = None) -> Tensor:
    """Copy a tensor."""
    return xt.asarray(tensor(x), copy=True)


def arange(
    start: Dimension, stop: Dimension = None, step: Dimension = 1, dtype: DTypeLike = "int32"
) -> Tensor:
    """Count from `start` towards `stop`, or from 0 to a lone `start`.

    The default dtype casts nothing, so floating bounds give float32.
    """
    counted = count_up(start, stop, step, None)
    return counted if dtype == "int32" else cast(counted, dtype)


def cast(x: Tensor, dtype: DTypeLike) -> Tensor:
    """Convert a tensor to another dtype."""
    return xt.astype(tensor(x), dtype, copy=False)


def cast_to_floatx(x: Any) -> Tensor:
    """Cast a tensor to `floatx`. Numbers, lists and NumPy arrays give a NumPy array."""
    if isinstance(x, (int, float, list, tuple, np.ndarray, np.generic)):
        check_read(x, "cast_to_floatx of a list", "stack the tensors first")
        return np.asarray(x, floatx())
    return cast(x, floatx())


def _dtype(dtype: DTypeLike) -> DTypeLike:
    return floatx() if dtype is None else dtype
