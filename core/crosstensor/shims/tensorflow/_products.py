"""Products of matrices, and norms."""

from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.narrowed import exactly
from crosstensor.shims._arithmetic import in_dtype, is_integral
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims.keras_backend import _activations as keras
from crosstensor.shims.keras_backend._operands import tensor as as_tensor
from crosstensor.shims.keras_backend._operands import together
from crosstensor.shims.keras_backend._reductions import axes as read_axes
from crosstensor.shims.tensorflow._operation import operation

# The names that are in both `tf` and `tf.linalg`.
__all__ = ["einsum", "matmul", "norm", "tensordot"]


@operation
def matmul(a: Tensor, b: Tensor, transpose_a: bool = False, transpose_b: bool = False) -> Tensor:
    """Multiply matrices, or batches of them."""
    a, b = together(a, b)
    if transpose_a:
        a = xt.matrix_transpose(a)
    if transpose_b:
        b = xt.matrix_transpose(b)
    return exactly(xt.matmul, a, b)


@operation
def tensordot(a: Tensor, b: Tensor, axes: Any) -> Tensor:
    """Contract so many last axes of `a` with the first of `b`, or some named axes of each."""
    if not isinstance(axes, int):
        axes = (as_tuple(axes[0]), as_tuple(axes[1]))
    return exactly(xt.tensordot, *together(a, b), axes=axes)


@operation
def einsum(equation: str, *inputs: Tensor) -> Tensor:
    """Sum products in Einstein's notation."""
    return exactly(xt.einsum, equation, *together(*inputs))


@operation
def norm(
    tensor: Tensor, ord: Any = "euclidean", axis: Ints | None = None, keepdims: bool = False
) -> Tensor:
    """Return the norm of vectors along an axis, of matrices along two, or of all elements."""
    x = as_tensor(tensor)
    norms = _norms(x, ord, read_axes(axis), keepdims)
    if xt.dtype(x).kind == "complex":  # TensorFlow keeps that dtype, though a norm is real.
        return in_dtype(norms, xt.dtype(x))
    return norms


def _norms(x: Tensor, ord: Any, axes: tuple[int, ...] | None, keepdims: bool) -> Tensor:
    if ord in ("euclidean", "fro"):
        return xt.linalg.vector_norm(x, axis=axes, keepdims=bool(keepdims), ord=2)
    if axes is None or len(axes) == 1:
        return xt.linalg.vector_norm(x, axis=axes, keepdims=bool(keepdims), ord=ord)
    matrices = xt.moveaxis(x, axes, (-2, -1))
    norms = xt.linalg.matrix_norm(matrices, keepdims=True, ord=ord)
    norms = xt.moveaxis(norms, (-2, -1), axes)
    return norms if keepdims else xt.squeeze(norms, axes)


@operation
def l2_normalize(x: Tensor, axis: Ints | None = None, epsilon: float = 1e-12) -> Tensor:
    """Divide by the norm over some axes, by default all, or by `sqrt(epsilon)` if that is more."""
    x = as_tensor(x)
    if xt.dtype(x).kind == "complex":
        squares = xt.sum(xt.square(xt.abs(x)), axis=read_axes(axis), keepdims=True)
        norms = xt.sqrt(xt.maximum(squares, epsilon))
        return xt.divide(x, norms)
    if is_integral(x):
        x = in_dtype(x, xt.float32)
    return keras.normalised(x, axis, epsilon)


@operation
def diag_part(input: Tensor) -> Tensor:
    """Return the diagonal of each matrix."""
    return xt.linalg.diagonal(as_tensor(input))


@operation
def trace(x: Tensor) -> Tensor:
    """Sum the diagonal of each matrix."""
    x = as_tensor(x)
    return xt.linalg.trace(x, dtype=xt.dtype(x))
