"""NumPy's products of vectors, matrices and tensors."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, together
from crosstensor._array.numpy.checks import check_rank, lengths_differ
from crosstensor._array.numpy.table import OWN, as_fresh, offered


@offered(order=OWN)
def dot(a: ArrayLike, b: ArrayLike) -> Array:
    return xt.dot(array(a), array(b))


@offered(order=OWN)
def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    return array(a).ravel().conj() @ array(b).ravel()


@offered()
def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    x, y = array(a), array(b)
    return xt.tensordot(x, y, axes=([-1], [-1])) if x.ndim and y.ndim else x * y


@offered(order="C")
def outer(a: ArrayLike, b: ArrayLike) -> Array:
    return xt.linalg.outer(array(a).ravel(), array(b).ravel())


@offered("linalg.outer", order="C")
def outer_of_vectors(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    return xt.linalg.outer(array(x1), array(x2))


@offered()
def kron(a: ArrayLike, b: ArrayLike) -> Array:
    return xt.kron(array(a), array(b))


@offered(order=None, has_scalars=False)
def cross(a: ArrayLike, b: ArrayLike, *, axis: int = -1) -> Array:
    x, y = [xt.moveaxis(each, axis, -1) for each in together(a, b)]
    if x.shape[-1] == y.shape[-1] == 2:
        return x[..., 0] * y[..., 1] - x[..., 1] * y[..., 0]
    return cross_in_space(a, b, axis=axis)


@offered("linalg.cross", order=None)
def cross_in_space(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    x, y = [xt.moveaxis(each, axis, -1) for each in together(x1, x2)]
    if lengths_differ(x.shape[-1], 3) or lengths_differ(y.shape[-1], 3):
        raise xt.ShapeError(
            f"vectors of {x.shape[-1]} and {y.shape[-1]} elements have no cross product; give 3"
        )
    return xt.moveaxis(xt.linalg.cross(*xt.broadcast_arrays(x, y)), -1, axis)


@offered(order="C", has_scalars=False)
def tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2) -> Array:
    if not isinstance(axes, int):
        axes = tuple([[each] if isinstance(each, int) else list(each) for each in axes])
    return xt.tensordot(array(a), array(b), axes=axes)


@offered(order=OWN)
def einsum(subscripts: str, *operands: ArrayLike, optimize: Any = False) -> Array:
    arrays = [array(x) for x in operands]
    result = xt.einsum(subscripts, *arrays)
    is_view = result._root is arrays[0]._root
    return result if is_view else as_fresh(result, arrays, None)


@offered()
def trace(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    return array(a).trace(offset, axis1, axis2)


@offered("linalg.multi_dot")
def multi_dot(arrays: Sequence[ArrayLike]) -> Array:
    factors = together(*arrays)
    if len(factors) < 2:
        raise ValueError("multi_dot has nothing to multiply; give two arrays or more")
    if len(factors) > 2:
        for i, x in enumerate(factors):
            check_rank("a factor of multi_dot", x, [1, 2] if i in (0, len(factors) - 1) else [2])
    sides = _sides(factors)
    if len(factors) == 2 or not all([type(n) is int for n in sides]):
        return functools.reduce(xt.dot, factors)
    splits = _cheapest_splits(sides)

    def product(start: int, stop: int) -> Array:
        if stop - start == 1:
            return factors[start]
        split = splits[start, stop]
        return xt.dot(product(start, split), product(split, stop))

    return product(0, len(factors))


def _sides(factors: Sequence[Array]) -> list[Any]:
    """List the rows of each factor, and the columns of the last. A vector at an end has one."""
    first, *others = factors
    last = factors[-1]
    rows = first.shape[0] if first.ndim == 2 else 1
    columns = last.shape[1] if last.ndim == 2 else 1
    return [rows, *[x.shape[0] if x.ndim else 1 for x in others], columns]


def _cheapest_splits(sides: Sequence[int]) -> dict[tuple[int, int], int]:
    """For each run of factors, find where to cut it in two so that the fewest terms are made."""
    count = len(sides) - 1
    costs = {(start, start + 1): 0 for start in range(count)}
    splits = {}
    for size in range(2, count + 1):
        for start in range(count - size + 1):
            stop = start + size
            choices = []
            for split in range(start + 1, stop):
                last_product = sides[start] * sides[split] * sides[stop]
                choices.append((costs[start, split] + costs[split, stop] + last_product, split))
            costs[start, stop], splits[start, stop] = min(choices)
    return splits
