"""NumPy's functions that make arrays."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, together
from crosstensor._array.numpy.table import OWN, offered, on_backend
from crosstensor._array.operands import holds_tensor, nearest
from crosstensor._array.results import as_new, as_wide, in_order
from crosstensor._array.wide import names_wide_dtype
from crosstensor._base.typing import DeviceLike, DTypeLike
from crosstensor._calls.options import choice
from crosstensor._runtime.reads import check_read
from crosstensor._runtime.selection import selected_adapter

TAKING_LIKE = (
    *("arange", "array", "asanyarray", "asarray", "ascontiguousarray", "empty", "eye", "full"),
    *("identity", "ones", "tri", "zeros"),
)


@offered("asarray", "asanyarray", order=OWN)
def asarray(
    a: ArrayLike, dtype: DTypeLike = None, order: str | None = None, *, copy: bool | None = None
) -> Array:
    x = _listed(a, dtype) if isinstance(a, (list, tuple)) else array(a)
    result = x if dtype is None else x.astype(dtype, copy=False)
    if copy and result is x and xt.is_tensor(a):
        result = x.copy(order or "K")
    result = in_order(result, order)
    if copy is False and (result is not x or not xt.is_tensor(a)):
        raise ValueError("this array cannot be made without a copy; pass copy=None")
    return result


def _listed(data: Any, dtype: DTypeLike) -> Array:
    """Join lists that hold tensors. Their numbers go straight to the dtype, and are not rounded."""
    x = array(data)
    if dtype is None or not holds_tensor(data) or x._dtype(dtype) is xt.dtype(x):
        return x
    return array(xt.asarray(data, dtype=x._dtype(dtype)))


@offered(order=OWN)
def ascontiguousarray(a: ArrayLike, dtype: DTypeLike = None) -> Array:
    x = asarray(a, dtype, "C")
    return x if x.ndim else x.reshape(1)


@offered("array", order=OWN)
def new_array(
    object: ArrayLike,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: str | None = None,
    ndmin: int = 0,
) -> Array:
    if copy is False and np.__version__ < "2":  # There it means a copy only where one is needed.
        copy = None
    x = asarray(object, dtype, order, copy=copy)
    return x if x.ndim >= ndmin else xt.expand_dims(x, tuple(range(ndmin - x.ndim)))


@offered(order=OWN)
def copy(a: ArrayLike, order: str | None = None) -> Array:
    return asarray(a, order=order, copy=True)


def _made(result: Array, dtype: DTypeLike, order: str | None) -> Array:
    """Return a new array in NumPy's order, which stands for 64 bits if its dtype has them."""
    new = as_new(result, order)
    return as_wide(new) if names_wide_dtype(dtype) else new


@offered(makes=True, order=OWN)
def full(
    shape: Any,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
) -> Array:
    order = "C" if order is None else choice("order", order, ("c", "f")).upper()
    if type(fill_value) in (bool, int, float, complex):
        dtype = type(fill_value) if dtype is None else dtype
        wanted = nearest(selected_adapter(), dtype)
        return _made(Array(xt.full(shape, fill_value, dtype=wanted, device=device)), dtype, order)
    value = asarray(fill_value, dtype)
    return _made(xt.asarray(xt.broadcast_to(value, shape), device=device, copy=True), dtype, order)


@offered("zeros", "empty", makes=True, order=OWN)
def zeros(
    shape: Any, dtype: DTypeLike = None, order: str | None = None, *, device: DeviceLike = None
) -> Array:
    return full(shape, 0.0, dtype, order, device=device)


@offered(makes=True, order=OWN)
def ones(
    shape: Any, dtype: DTypeLike = None, order: str | None = None, *, device: DeviceLike = None
) -> Array:
    return full(shape, 1.0, dtype, order, device=device)


@offered(order=OWN)
def full_like(
    a: ArrayLike, fill_value: ArrayLike, dtype: DTypeLike = None, *, shape: Any = None
) -> Array:
    x = array(a) if type(fill_value) in (bool, int, float) else together(a, fill_value)[0]
    dims = x.shape if shape is None else shape
    wanted = _dtype_like(x, dtype)
    if type(fill_value) in (bool, int, float):
        result = xt.full(dims, fill_value, dtype=wanted, like=x)
    else:
        value = xt.asarray(array(fill_value).astype(wanted), like=x)
        result = xt.broadcast_to(value, dims).copy()
    return _made_like(x, result, dtype)


def _dtype_like(x: Array, dtype: DTypeLike) -> DTypeLike:
    return xt.dtype(x) if dtype is None else x._dtype(dtype)


def _made_like(x: Array, result: Array, dtype: DTypeLike) -> Array:
    is_to_be_wide = x._is_wide if dtype is None else names_wide_dtype(dtype)
    new = as_new(result, "K", [x])
    return as_wide(new) if is_to_be_wide else new


@offered("zeros_like", "empty_like", order=OWN)
def zeros_like(a: ArrayLike, dtype: DTypeLike = None, *, shape: Any = None) -> Array:
    x = array(a)
    result = xt.zeros(x.shape if shape is None else shape, dtype=_dtype_like(x, dtype), like=x)
    return _made_like(x, result, dtype)


@offered(order=OWN)
def ones_like(a: ArrayLike, dtype: DTypeLike = None, *, shape: Any = None) -> Array:
    x = array(a)
    result = xt.ones(x.shape if shape is None else shape, dtype=_dtype_like(x, dtype), like=x)
    return _made_like(x, result, dtype)


@offered(order=OWN)
def diag(v: ArrayLike, k: int = 0) -> Array:
    x = array(v)
    return x.diagonal(k) if x.ndim == 2 else as_new(xt.diag(x, k))


@offered(order="C")
def diagflat(v: ArrayLike, k: int = 0) -> Array:
    return xt.diag(array(v).ravel(), k)


@offered()
def tril(m: ArrayLike, k: int = 0) -> Array:
    return xt.tril(_as_matrices(m), k=k)


@offered()
def triu(m: ArrayLike, k: int = 0) -> Array:
    return xt.triu(_as_matrices(m), k=k)


def _as_matrices(m: ArrayLike) -> Array:
    """A vector stands for the square matrix that has it in every row."""
    x = array(m)
    return xt.broadcast_to(x, (len(x), len(x))) if x.ndim == 1 else x


@offered(order=OWN)
def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: Any = "xy"
) -> tuple[Array, ...]:
    axes = list(range(len(xi)))
    if choice("indexing", indexing, ("xy", "ij")) == "xy":
        axes[:2] = axes[:2][::-1]
    grids = [
        x.reshape([-1 if i == axis else 1 for i in range(len(xi))])
        for x, axis in zip(together(*xi), axes, strict=True)
    ]
    if not sparse:
        grids = list(xt.broadcast_arrays(*grids))
    return tuple([x.copy() if copy else x for x in grids])


def _on_host(name: str) -> None:
    original = operator.attrgetter(name)(np)

    def make(*args: Any, **options: Any) -> Any:
        check_read([*args, *options.values()], f"np.{name}")
        return on_backend(original(*args, **options))

    make.__name__ = name
    offered(name, makes=True, order=OWN)(make)


# These take sizes, files or Python's data. NumPy makes the result, which then moves.
for _name in (
    *("eye", "identity", "tri", "indices", "diag_indices", "tril_indices", "triu_indices"),
    *("bartlett", "blackman", "hamming", "hanning", "kaiser"),
    *("frombuffer", "fromiter", "genfromtxt", "loadtxt", "fft.fftfreq", "fft.rfftfreq"),
):
    _on_host(_name)
