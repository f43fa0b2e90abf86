"""The table of NumPy's functions, and what holds for each of them.

`@offered` puts three things around a function. A call without tensors is left to NumPy. A result is
written to `out=`, if that is given. Otherwise it is declared new, in the order that NumPy's has.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import array, kind
from crosstensor._array.operands import holds_tensor, in_place
from crosstensor._array.orders import is_in_c_order
from crosstensor._array.results import as_new, as_scalar, as_wide
from crosstensor._base.compilers import (
    disguises_arrays,
    exempt_from_rewriting,
)
from crosstensor._base.typing import HostArray
from crosstensor._runtime.owners import adapter_of

_FunctionT = TypeVar("_FunctionT", bound=Callable[..., Any])

FUNCTIONS: dict[str, Callable[..., Any]] = {}
"""By their names below `numpy`, such as "sum" and "linalg.norm"."""


_TOTALS = ("sum", "prod", "mean", "var", "std", "cumsum", "cumprod", "nansum", "nanmean")

_CONSTANTS = (int, float, bool, str, type(None))

OWN = "own"
"""The function itself gives the view, or the order in memory, that NumPy would."""

LIKE_ARGUMENTS = "like arguments"
"""Its results are new, and in C order if its arguments are. Otherwise their order is not known."""


def offered(
    *names: str, makes: bool = False, order: str | None = LIKE_ARGUMENTS, has_scalars: bool = True
) -> Callable[[_FunctionT], _FunctionT]:
    """Enter a function under its own name, or under those given. Every function takes `out=`.

    Args:
        names: Its names below `numpy`.
        makes: Whether it makes its result on the backend even if no argument is a tensor. Otherwise
            such a call, which only the shim can make, is left to NumPy.
        order: How NumPy lays the results out in memory, which decides whether a reshape of one is
            a view: `OWN`, `LIKE_ARGUMENTS`, "C", "F", or None if that is not known.
        has_scalars: Whether NumPy gives a result without axes as a scalar, and not as an array.
    """

    def enter(function: _FunctionT) -> _FunctionT:
        listed = names or (function.__name__,)
        original = None if makes else in_numpy(listed)
        is_total = listed[0] in _TOTALS

        @functools.wraps(function)
        def call(*args: Any, out: Any = None, **options: Any) -> Any:
            is_given_array = bool(args) and type(args[0]) is Array
            if not (is_given_array or original is None or has_tensors(args, options)):
                return left_to_numpy(original, args, options, out)
            if out is not None and is_total and args:
                args = (cast_for_out(out, array(args[0])), *args[1:])
            result = function(*args, **options)
            if out is not None:
                return stored(result, out)
            if order == OWN:
                return result
            if has_scalars and order != "F" and _is_plain(result, args, options, order):
                return Array._around(result._tensor)
            return as_fresh(result, [*args, *options.values()], order, has_scalars=has_scalars)

        exempt_from_rewriting([call])
        FUNCTIONS.update(dict.fromkeys(listed, call))
        return call  # type: ignore[return-value]

    return enter


def _is_plain(
    result: Any, args: tuple[Any, ...], options: dict[str, Any], order: str | None
) -> bool:
    """Tell quickly whether a result is ordinary, and in C order whatever its rank."""
    if type(result) is not Array or not result._is_ordinary or order is None:
        return False
    for x in (*args, *options.values()) if options else args:
        if not (x._is_in_c_order if type(x) is Array else type(x) in _CONSTANTS):
            return False
    return True


def as_fresh(
    result: Any,
    arguments: Sequence[Any],
    order: str | None = LIKE_ARGUMENTS,
    *,
    has_scalars: bool = True,
) -> Any:
    """Make a result new, as NumPy's is, whatever views were taken on the way to it."""
    if isinstance(result, tuple):
        parts = [as_fresh(part, arguments, order, has_scalars=has_scalars) for part in result]
        return type(result)(*parts) if hasattr(result, "_fields") else tuple(parts)
    if not isinstance(result, Array):
        return result
    rank = len(result._dims() or ())
    if has_scalars and not rank:
        return as_scalar(result)
    if rank < 2:
        order = "C"
    elif order == LIKE_ARGUMENTS:
        order = "C" if _are_in_c_order(arguments) else None
    return as_new(result, order)


def _are_in_c_order(given: Any) -> bool:
    if isinstance(given, (list, tuple)):
        return all([_are_in_c_order(each) for each in given])
    if isinstance(given, np.ndarray) and not disguises_arrays():
        return given.flags.c_contiguous
    return not isinstance(given, Array) or is_in_c_order(given)


def in_numpy(names: Sequence[str]) -> Any:
    """Return NumPy's own function by the first name that this release has, or None."""
    for name in names:
        found: Any = np
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is not None:
            return found
    return None


def has_tensors(args: tuple[Any, ...], options: dict[str, Any]) -> bool:
    return (bool(args) and isinstance(args[0], Array)) or holds_tensor([*args, *options.values()])


def left_to_numpy(
    original: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any], out: Any
) -> Any:
    """Make a call that has no tensor among its operands. A new array moves to the backend."""
    if out is None:
        return on_backend(original(*args, **options))
    if holds_tensor(out):
        return stored(on_backend(original(*args, **options)), out, broadcasts=True)
    return original(*args, out=out, **options)


def on_backend(result: Any) -> Any:
    """Make Arrays, on the selected backend, of NumPy's arrays of numbers. Its scalars stay."""
    if isinstance(result, (tuple, list)):
        parts = [on_backend(part) for part in result]
        return type(result)(*parts) if hasattr(result, "_fields") else type(result)(parts)
    if not isinstance(result, np.ndarray):
        return result
    if disguises_arrays() and not result.ndim:  # It is a scalar, which must not widen a tensor.
        return Array(result)
    if disguises_arrays():
        return Array(xt.asarray(result))
    if xt.dtype(result).kind == "other":
        return result
    moved = as_new(Array(xt.asarray(result)), _order_of(result))
    return as_wide(moved) if result.itemsize == 8 else moved


def _order_of(x: HostArray) -> str | None:
    if x.flags.c_contiguous:
        return "C"
    return "F" if x.flags.f_contiguous else None


def stored(result: Any, out: Any, *, broadcasts: bool = False) -> Any:
    """Write a result into `out`, if there is one. Only a ufunc's result `broadcasts` to it."""
    out = _single(out)
    if out is None:
        return result
    if not isinstance(out, (Array, np.ndarray)):
        raise TypeError("out= takes one Array or NumPy array, and never a native tensor")
    tensor = array(result)._value()
    if not broadcasts:
        _check_fit(xt.static_shape(tensor), xt.static_shape(out))
    if isinstance(out, np.ndarray):
        np.copyto(out, np.asarray(result))
        return out
    target = out._borrowed()
    source = adapter_of(tensor)
    if source.exchange.is_host:
        tensor = xt.asarray(tensor, like=target)
    elif source is not adapter_of(target):
        raise xt.BackendError(
            f"a result on {source.name} cannot be stored in out= on {xt.backend_of(out)}; "
            "move one of them with xt.to"
        )
    out._store(in_place(tensor, target))
    return out


def _single(out: Any) -> Any:
    """A ufunc's `out=` may be a tuple of one."""
    return out[0] if type(out) is tuple and len(out) == 1 else out


def _check_fit(dims: xt.Shape, room: xt.Shape) -> None:
    if dims.is_known and room.is_known and dims != room:
        raise xt.ShapeError(f"a result of shape {dims} does not fit out= of {room}; give its like")


def cast_for_out(out: Any, x: Array) -> Array:
    """Return the operand of a reduction, which NumPy works out in the dtype of a wider `out`."""
    out = _single(out)
    if not isinstance(out, (Array, np.ndarray)) or kind(out) not in ("float", "complex"):
        return x
    is_wider = np.can_cast(x.dtype, out.dtype) and x.dtype != out.dtype
    return x.astype(out.dtype) if is_wider else x


def missing(what: str) -> xt.UnsupportedError:
    return xt.UnsupportedError(
        f"{what} is not offered for an xt.Array, and would leave its backend; write it with other "
        'functions, or move the values on purpose with xt.unwrap(xt.to(x, "numpy"))'
    )
