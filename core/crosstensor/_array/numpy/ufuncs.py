"""NumPy's universal functions, with their methods."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.indexing import update
from crosstensor._array.numpy.arguments import ArrayLike, array, floating, kind, operand
from crosstensor._array.numpy.checks import mask
from crosstensor._array.numpy.formulas import BINARY, UNARY
from crosstensor._array.numpy.table import (
    as_fresh,
    cast_for_out,
    has_tensors,
    left_to_numpy,
    missing,
    stored,
)
from crosstensor._array.operands import holds_tensor, in_place
from crosstensor._array.operators import NUMBERS, binary, unary
from crosstensor._array.orders import ELEMENTWISE
from crosstensor._base.compilers import disguises_arrays, exempt_from_rewriting
from crosstensor._base.shape import normalize_axis
from crosstensor._runtime.wrappers import opened
from crosstensor._transfer.targets import read_dtype

_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "add": xt.sum,
    "multiply": xt.prod,
    "maximum": xt.max,
    "minimum": xt.min,
    "fmax": xt.nanmax,
    "fmin": xt.nanmin,
    "logical_and": xt.all,
    "logical_or": xt.any,
    "logaddexp": xt.logsumexp,
}
_ACCUMULATIONS: dict[str, Callable[..., Any]] = {
    "add": xt.cumulative_sum,
    "multiply": xt.cumulative_prod,
}
_OF_BOOLS = {"add": "logical_or", "multiply": "logical_and"}
"""What a sum and a product are in the dtype bool."""

_TESTS = (
    *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
    *("isfinite", "isinf", "isnan", "signbit"),
    *("logical_and", "logical_or", "logical_xor", "logical_not"),
)
"""Those whose result is bool, so that `dtype=` says nothing of their operands."""


def _as_operator(function: Callable[..., Any], arity: int) -> Callable[..., Any]:
    """Have an elementwise function of `xt` run as an operator does, and any other as it is."""
    name = function.__name__
    if name not in ELEMENTWISE or function is not getattr(xt, name):
        return function
    if arity == 1:
        return unary(function)
    forwards = binary(function)
    reflected = binary(function, is_reflected=True)
    return lambda x1, x2: forwards(x1, x2) if type(x1) is Array else reflected(x2, x1)


def are_plain(inputs: tuple[Any, ...]) -> bool:
    """Tell whether one or two operands are all Arrays, or an Array and a number."""
    first, last = type(inputs[0]), type(inputs[-1])
    if first is Array:
        return last is Array or last in NUMBERS
    return last is Array and first in NUMBERS


class Ufunc:
    """One of NumPy's ufuncs, as a function of `xt`."""

    def __init__(self, name: str, function: Callable[..., Any], arity: int) -> None:
        self.__name__ = name
        self.nin = arity
        self._function = function
        self._original: Any = getattr(np, name, None)
        self.operator = _as_operator(function, arity)
        """The quickest form of a call without options, on operands that are plain."""

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r} for Arrays>"

    def __call__(
        self, *inputs: Any, out: Any = None, where: Any = True, dtype: Any = None, **options: Any
    ) -> Any:
        is_plain = out is None and where is True and dtype is None and not options
        if is_plain and len(inputs) == self.nin and are_plain(inputs):
            return self.operator(*inputs)
        if len(inputs) > self.nin:
            inputs, out = inputs[: self.nin], inputs[self.nin :]
        if not has_tensors(inputs, options) and not holds_tensor([out, where]):
            return self._on_host(inputs, out, where, dtype, options)
        if options and self.__name__ != "vecdot":
            raise missing(f"{self.__name__} with {', '.join(options)}=")
        given = [operand(x) for x in inputs]
        if dtype is not None:
            given = self._cast(given, dtype)
        if not any([isinstance(x, Array) for x in given]):
            given[0] = array(given[0])
        if where is not True:
            return self._where(mask(where), given, out)
        result = self._function(*given, **options)
        if dtype is not None and isinstance(result, Array):
            result = result.astype(dtype, copy=False)
        return result if out is None else _stored_each(result, out)

    def _on_host(
        self, inputs: tuple[Any, ...], out: Any, where: Any, dtype: Any, options: dict[str, Any]
    ) -> Any:
        if where is not True:
            options = {**options, "where": where}
        if dtype is not None:
            options = {**options, "dtype": dtype}
        return left_to_numpy(self._original, inputs, options, out)

    def _cast(self, given: list[Any], dtype: Any) -> list[Any]:
        """Return the operands from which NumPy computes a result of a dtype."""
        if self.__name__ in _TESTS and read_dtype(dtype) is xt.bool:
            return given
        self._check_dtype("__call__", given, dtype)
        if self.__name__ in ("abs", "absolute") and kind(given[0]) == "complex":
            return given
        if self.__name__ == "ldexp":  # The exponent stays an integer.
            return [array(given[0]).astype(dtype), given[1]]
        return [array(x).astype(dtype) for x in given]

    def _check_dtype(self, method: str, given: list[Any], dtype: Any) -> None:
        """Have NumPy itself refuse a dtype, on one element that stands for each array."""
        if self._original is None or disguises_arrays():
            return
        samples = [
            np.ones(1, _known_to_numpy(x.dtype)) if isinstance(x, Array) else x for x in given
        ]
        with np.errstate(all="ignore"):
            getattr(self._original, method)(*samples, dtype=_known_to_numpy(dtype))

    def _where(self, is_chosen: Array, given: list[Any], out: Any) -> Any:
        """Compute the chosen elements. The others keep what `out` holds, or are zero."""
        if self.__name__ in ("matmul", "vecdot", "divmod", "modf"):
            raise missing(f"{self.__name__} with where=")
        # An element that is left out must not raise, nor put NaN into a gradient.
        safe = [xt.where(is_chosen, x, True) if isinstance(x, Array) else x for x in given]
        result = self._function(*safe)
        kept = out[0] if type(out) is tuple else out
        if kept is None:
            return xt.where(is_chosen, result, False)
        fitted = Array(in_place(result._value(), array(kept)._value()))
        return stored(xt.where(is_chosen, fitted, kept), out, broadcasts=True)

    def reduce(
        self,
        a: ArrayLike,
        axis: Any = 0,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
    ) -> Any:
        name, x, options = self._folded("reduce", a, dtype, out)
        if not x.ndim and axis in (0, -1):
            axis = None
        return stored(_REDUCTIONS[name](x, axis=axis, keepdims=keepdims, **options), out)

    def accumulate(self, a: ArrayLike, axis: int = 0, dtype: Any = None, out: Any = None) -> Any:
        name, x, options = self._folded("accumulate", a, dtype, out)
        axis = normalize_axis(axis, x.ndim)
        if name in _ACCUMULATIONS:
            return stored(as_fresh(_ACCUMULATIONS[name](x, axis=axis, **options), [x]), out)
        line = xt.moveaxis(x.astype(bool) if name in _TESTS else x, axis, 0)
        if name == "logaddexp":
            line = floating(line)
        # These are associative, so each round doubles the reach of every element.
        reach = 1
        while reach < len(line):
            combined = UFUNCS[name]._function(line[:-reach], line[reach:])
            line = xt.concat([line[:reach], combined])
            reach *= 2
        return stored(as_fresh(xt.moveaxis(line, 0, axis).copy(), [x]), out)

    def _folded(
        self, method: str, a: ArrayLike, dtype: Any, out: Any
    ) -> tuple[str, Array, dict[str, Any]]:
        """Return the ufunc that a reduction comes down to, its operand, and its options."""
        name = self.__name__
        if name not in _REDUCTIONS:
            raise missing(f"numpy.{name}.{method}")
        x = array(a)
        if dtype is None:
            return name, cast_for_out(out, x), {}
        self._check_dtype(method, [x], dtype)
        x = x.astype(dtype, copy=False)
        if kind(x) == "bool":
            return _OF_BOOLS.get(name, name), x, {}
        if name in _ACCUMULATIONS:  # A sum or a product would widen small integers again.
            return name, x, {"dtype": x.dtype}
        return name, x, {}

    def outer(self, a: ArrayLike, b: ArrayLike, /, **options: Any) -> Any:
        x, y = array(a), array(b)
        return self(x.reshape((*x.shape, *[1] * y.ndim)), y, **options)

    def at(self, a: Array, indices: Any, b: ArrayLike = None, /) -> None:
        if self.__name__ not in ("add", "subtract"):
            raise missing(f"numpy.{self.__name__}.at")
        if not isinstance(a, Array):
            self._original.at(a, indices, b)  # This reads the others, where that is allowed.
            return
        step = operand(b)
        if self.__name__ == "subtract":
            # It is negated in the dtype of the sum, as -3 is 253 in uint8.
            step = -xt.add(xt.zeros((), dtype=a.dtype, like=a), step)
        if a._is_wide:  # Only the function checks that the sums fit.
            a[...] = xt.add_at(a, opened(indices), step)
        else:
            update(a, "add_at", opened(indices), opened(step))


def _known_to_numpy(dtype: Any) -> Any:
    found = read_dtype(dtype)
    return "float16" if found is None or found.name == "bfloat16" else found.name


def _stored_each(result: Any, out: Any) -> Any:
    if not isinstance(result, tuple):
        return stored(result, out, broadcasts=True)
    if type(out) is not tuple or len(out) > len(result):
        raise TypeError(f"this ufunc has {len(result)} results; give a tuple of as many as out=")
    targets = [*out, None][: len(result)]
    return tuple([stored(*pair, broadcasts=True) for pair in zip(result, targets, strict=True)])


exempt_from_rewriting(vars(Ufunc).values())


def _special(name: str) -> Ufunc:
    arity = 2 if name in ("xlogy", "kl_div") else 1
    return Ufunc(name, getattr(xt.special, name), arity)


UFUNCS = {name: Ufunc(name, function, 1) for name, function in UNARY.items()}
UFUNCS |= {name: Ufunc(name, function, 2) for name, function in BINARY.items()}

SPECIAL = {
    "psi": Ufunc("psi", xt.special.digamma, 1),
    **{name: _special(name) for name in xt.special.__all__},
}
"""Those of `scipy.special`, which reach an Array in the same way."""
