"""Functions that make or cast a tensor. Python's floats give float32, and small ints int32."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Dimension, DTypeLike, Tensor
from crosstensor._functions.formulas import scaled_and_shifted
from crosstensor._transfer.targets import read_dtype
from crosstensor.shims._arithmetic import in_dtype, is_integral
from crosstensor.shims._axes import known_ints, leading
from crosstensor.shims._axes import rank as count_axes
from crosstensor.shims._counting import count_up, python_dtype
from crosstensor.shims.keras_backend import _creation as keras
from crosstensor.shims.keras_backend import _inspection
from crosstensor.shims.keras_backend._dimensions import as_shape
from crosstensor.shims.keras_backend._operands import tensor, together
from crosstensor.shims.tensorflow._operation import operation
from crosstensor.shims.tensorflow._widths import in_widest

__all__ = [
    "cast", "constant", "convert_to_tensor", "eye", "fill", "identity", "linspace", "ones",
    "ones_like", "range", "rank", "shape", "size", "zeros", "zeros_like",
]  # fmt: skip

Shape = Sequence[Dimension]


@operation
def convert_to_tensor(value: Any, dtype: DTypeLike = None) -> Tensor:
    """Make a tensor of data. A tensor comes back as it is."""
    return tensor(value) if dtype is None else xt.asarray(value, dtype=dtype)


@operation
def constant(value: Any, dtype: DTypeLike = None, shape: Shape | None = None) -> Tensor:
    """Make a tensor. One value fills `shape`; more are reshaped."""
    if dtype is None:
        dtype = xt.dtype(tensor(value))
    return keras.constant(value, dtype, shape)


@operation
def cast(x: Tensor, dtype: DTypeLike) -> Tensor:
    """Convert a tensor to another dtype. A backend without int64 or float64 gives 32 bits."""
    wanted = read_dtype(dtype)
    if wanted is None:
        raise TypeError("cast needs a dtype; give one, such as tf.float32")
    if _has_long_ints(x):  # NumPy has int64, which the backend may lack.
        x = xt.astype(np.array(x, np.int64), wanted)
    x = tensor(x)
    if xt.dtype(x).kind == "complex" and wanted.kind != "complex":
        x = xt.real(x)
    return in_widest(x, wanted)


def _has_long_ints(value: Any) -> bool:
    """Tell whether Python's data are integers, of which one needs more than 32 bits."""
    if not isinstance(value, (int, list, tuple)):
        return False
    numbers = xt.tree.leaves(value)
    are_ints = all([type(n) is int for n in numbers])
    return are_ints and any([python_dtype(n) is xt.int64 for n in numbers])


@operation
def identity(input: Tensor) -> Tensor:
    """Copy a tensor."""
    return keras.identity(input)


@operation
def zeros(shape: Shape, dtype: DTypeLike = "float32") -> Tensor:
    """Make a tensor of zeros."""
    return keras.zeros(shape, dtype)


@operation
def ones(shape: Shape, dtype: DTypeLike = "float32") -> Tensor:
    """Make a tensor of ones."""
    return keras.ones(shape, dtype)


@operation
def zeros_like(input: Tensor, dtype: DTypeLike = None) -> Tensor:
    """Make zeros with the shape of a tensor, and by default its dtype."""
    return keras.zeros_like(input, dtype)


@operation
def ones_like(input: Tensor, dtype: DTypeLike = None) -> Tensor:
    """Make ones with the shape of a tensor, and by default its dtype."""
    return keras.ones_like(input, dtype)


@operation
def fill(dims: Shape, value: Tensor) -> Tensor:
    """Make a tensor of one value."""
    value = tensor(value)
    return xt.full(as_shape(dims), value, like=value)


@operation
def eye(
    num_rows: Dimension,
    num_columns: Dimension = None,
    batch_shape: Sequence[int] | None = None,
    dtype: DTypeLike = "float32",
) -> Tensor:
    """Make an identity matrix, or a batch of them."""
    matrix = xt.eye(num_rows, num_columns, dtype=dtype)
    if batch_shape is None:
        return matrix
    return xt.tile(matrix, (*known_ints(batch_shape), 1, 1))


@operation
def range(
    start: Dimension, limit: Dimension = None, delta: Dimension = 1, dtype: DTypeLike = None
) -> Tensor:
    """Count from `start` towards `limit`, or from 0 to a lone `start`."""
    return count_up(start, limit, delta, dtype)


@operation
def linspace(start: Tensor, stop: Tensor, num: int) -> Tensor:
    """Make `num` floats at even steps from `start` to `stop`, along a new first axis."""
    start, stop = together(start, stop)
    if is_integral(start):
        start = in_widest(start, xt.float64)
    stop = in_dtype(stop, xt.dtype(start))
    shares = xt.linspace(0, 1, known_ints(num), dtype=xt.dtype(start), like=start)
    gap = xt.subtract(stop, start)
    shares = leading(shares, count_axes(gap) + 1)
    points = scaled_and_shifted(shares, gap, start)
    return xt.where(xt.equal(shares, 1), stop, points)  # The last is `stop`, with no rounding.


@operation
def shape(input: Tensor) -> Tensor:
    """As `K.shape`."""
    return _inspection.shape(input)


@operation
def size(input: Tensor) -> Tensor:
    """Count the elements, in int32."""
    x = tensor(input)
    return xt.asarray(math.prod(xt.shape(x)), dtype=xt.int32, like=x)


@operation
def rank(input: Tensor) -> Tensor:
    """Count the axes, in int32."""
    x = tensor(input)
    return xt.asarray(count_axes(x), dtype=xt.int32, like=x)
