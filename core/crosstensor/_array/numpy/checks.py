"""Refusing what NumPy refuses, where `xt`'s functions would give an answer."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array, kind
from crosstensor._array.operands import holds_tensor
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import INEXACT, INTEGRAL
from crosstensor._base.shape import differ
from crosstensor._runtime.owners import adapter_of

_KINDS = ("bool", "uint", "int", "float", "complex")
_MANY = 2**12


def can_check(x: Array) -> bool:
    """Tell whether an error for the values of `x` would be raised, now or after a compiled run."""
    tensor = x._value()
    return adapter_of(tensor).functions.can_check(tensor)


def refuse_if(is_wrong: Array, error: Exception) -> None:
    """Raise an error if any element is true. Under `xt.jit` it is raised after the run."""
    tensor = is_wrong._value()
    adapter_of(tensor).functions.refuse_if(tensor, error)


def carries_gradient(x: Array) -> bool:
    tensor = x._value()
    return adapter_of(tensor).tracing.carries_gradient(tensor)


def host_values(x: Array) -> Any:
    """Return values that only choose a path, as a NumPy array, if they are on the host."""
    if disguises_arrays():
        return None
    tensor = xt.stop_gradient(x._value())
    return adapter_of(tensor).functions.host_values(tensor)


def many_host_values(x: Array) -> Any:
    """As `host_values`, for so many real numbers that it pays to find counts or places in them."""
    size = xt.static_shape(x).size
    if size is None or size < _MANY:
        return None
    values = host_values(x)
    return values if values is not None and values.dtype.kind in "iuf" else None


def is_known_finite(x: Array) -> bool:
    """Tell whether one quick pass rules out NaN and infinities. In a graph, none does."""
    if disguises_arrays():
        return False
    tensor = x._value()
    adapter = adapter_of(tensor)
    return adapter.dtype(tensor).kind not in INEXACT or adapter.functions.is_known_finite(tensor)


def check_rank(what: str, x: Array, ranks: Collection[int]) -> None:
    if x.ndim not in ranks:
        wanted = " or ".join([f"{rank}-D" for rank in ranks])
        raise xt.ShapeError(f"{what} cannot have shape {x.shape}; give a {wanted} array")


def lengths_differ(one: Any, other: Any) -> bool:
    """Tell whether two lengths are known to differ. One that is a tensor is not known yet."""
    return type(one) is int and type(other) is int and one != other


def shapes_differ(one: Sequence[Any], other: Sequence[Any]) -> bool:
    if len(one) != len(other):
        return True
    return any([lengths_differ(m, n) for m, n in zip(one, other, strict=True)])


def check_real(name: str, *operands: ArrayLike) -> None:
    if any([kind(x) == "complex" for x in operands]):
        raise TypeError(f"{name} is not defined for complex numbers; take their .real or abs")


def check_integers(what: str, x: Array) -> None:
    if kind(x) not in ("bool", *INTEGRAL):
        raise TypeError(f"{what} cannot be of {x.dtype}; give integers")


def check_same_kind(name: str, source: Array, target: xt.DType) -> None:
    """Refuse a cast to a lower kind of dtype, as from floats to integers."""
    if _KINDS.index(kind(source)) > _KINDS.index(target.kind):
        raise TypeError(f"{name} does not cast {source.dtype} to {target}; use .astype first")


def mask(where: ArrayLike, shape: Sequence[Any] | None = None) -> Array:
    """Read `where=`, which holds bools and broadcasts to the shape, if one is given."""
    chosen = array(where)
    if not xt.is_tensor(where):
        chosen = chosen.astype(bool, copy=False)
    if kind(chosen) != "bool":
        raise TypeError(f"where= cannot be of {chosen.dtype}; give bools, as in x != 0")
    if shape is None:
        return chosen
    pairs = zip(xt.static_shape(chosen)[::-1], shape[::-1], strict=False)
    is_misfit = any([m != 1 and type(n) is int and differ(m, n) for m, n in pairs])
    if chosen.ndim > len(shape) or is_misfit:
        raise xt.ShapeError(
            f"where= of shape {chosen.shape} does not broadcast to {tuple(shape)}; "
            "give one that does"
        )
    return chosen


def as_elements(values: ArrayLike, x: Array) -> Array:
    """Return values in the dtype of `x`, beside it. A Python int that does not fit is refused."""
    if not xt.is_tensor(values) and not holds_tensor(values):
        return xt.asarray(values, dtype=xt.dtype(x), like=x)
    return xt.asarray(array(values), dtype=xt.dtype(x), like=x)
