"""Products of matrices."""

from string import ascii_lowercase, ascii_uppercase

import crosstensor as xt
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Tensor
from crosstensor.shims._axes import Ints, as_tuple, rank
from crosstensor.shims.keras_backend._operands import together


def dot(x: Tensor, y: Tensor) -> Tensor:
    """Contract the last axis of `x` with the last but one of `y`. A matrix may be sparse."""
    x, y = together(x, y)
    if xt.is_sparse(x) or xt.is_sparse(y):
        return xt.sparse.matmul(x, y)
    if rank(y) <= 2:
        return xt.matmul(x, y)
    return xt.tensordot(x, y, axes=([-1], [-2]))


def batch_dot(x: Tensor, y: Tensor, axes: Ints | None = None) -> Tensor:
    """Contract one axis of `x` with one of `y`, for each item of a batch; by default as `dot`.

    The result has the batch axis, the other axes of `x`, then those of `y`; and at least two.
    """
    x, y = together(x, y)
    x_shape = xt.static_shape(x)
    y_shape = xt.static_shape(y)
    x_axis, y_axis = _contracted_axes(axes, len(x_shape), len(y_shape))
    for ours, theirs in ((x_shape[0], y_shape[0]), (x_shape[x_axis], y_shape[y_axis])):
        if None not in (ours, theirs) and ours != theirs:
            raise xt.ShapeError(
                f"cannot contract axis {x_axis} of shape {x_shape} with axis {y_axis} of shape "
                f"{y_shape}; give those axes one length, and the batches one size"
            )

    # The operands share the letters of the batch and of the contracted axis, as in "abc,aBc->abB".
    x_letters = ascii_lowercase[: len(x_shape)]
    contracted = x_letters[x_axis]
    y_letters = "a" + ascii_uppercase[1 : len(y_shape)]
    y_letters = y_letters.replace(y_letters[y_axis], contracted)
    kept = (x_letters + y_letters[1:]).replace(contracted, "")
    product = xt.einsum(f"{x_letters},{y_letters}->{kept}", x, y)
    return xt.expand_dims(product, 1) if len(kept) == 1 else product


def _contracted_axes(axes: Ints | None, x_rank: int, y_rank: int) -> tuple[int, int]:
    if axes is None:
        axes = (-1, -1) if y_rank == 2 else (-1, -2)
    chosen = as_tuple(axes, 2)
    if len(chosen) != 2:
        raise ValueError(f"axes {axes} do not name an axis of each operand; give one int or two")
    x_axis = normalize_axis(chosen[0], x_rank)
    y_axis = normalize_axis(chosen[1], y_rank)
    if 0 in (x_axis, y_axis):
        raise xt.ShapeError("axis 0 is the batch axis; add one with expand_dims(x, 0), or use dot")
    return x_axis, y_axis
