"""NumPy's functions on Arrays, for its two protocols and for `crosstensor.shims.numpy`."""

import sys
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from crosstensor import Array
from crosstensor._array.numpy import (  # noqa: F401 (each adds to the table)
    arithmetic,
    calculus,
    creation,
    fourier,
    histograms,
    indexing,
    inspection,
    joining,
    linear_algebra,
    nan_statistics,
    padding,
    polynomials,
    products,
    shaping,
    sorting,
    spacing,
    standard,
    statistics,
    writing,
)
from crosstensor._array.numpy.table import FUNCTIONS, missing
from crosstensor._array.numpy.ufuncs import SPECIAL, UFUNCS
from crosstensor._runtime.owners import backend_of, find_adapter
from crosstensor._runtime.selection import use

_OWN_CLASSES = frozenset({Array, np.ndarray, float, int, bool, complex})


def run_function(
    lead: Array,
    function: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    """Serve as `Array.__array_function__`."""
    if len(types) > 1 and _has_stranger("__array_function__", [*args, *options.values()]):
        return NotImplemented
    name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
    if name not in FUNCTIONS:
        raise missing(f"{function.__module__}.{function.__name__}")
    if name not in creation.TAKING_LIKE:
        return FUNCTIONS[name](*args, **options)
    with use(backend_of(lead)):  # NumPy has taken `like=` out of the options.
        return FUNCTIONS[name](*args, **options)


def run_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Serve as `Array.__array_ufunc__`."""
    if _has_stranger("__array_ufunc__", (*inputs, *options.values()) if options else inputs):
        return NotImplemented
    name = ufunc.__name__
    for module, table in (("numpy", UFUNCS), ("scipy.special", SPECIAL)):
        if name in table and getattr(sys.modules.get(module), name, None) is ufunc:
            if not hasattr(table[name], method):
                raise missing(f"{module}.{name}.{method}")
            return getattr(table[name], method)(*inputs, **options)
    raise missing(f"the ufunc {name}")


def _has_stranger(protocol: str, operands: Collection[Any]) -> bool:
    """Tell whether an operand that is no backend's tensor has a protocol, and so a turn to come."""
    for x in operands:
        if type(x) in _OWN_CLASSES or isinstance(x, (Array, type)):
            continue
        if isinstance(x, (list, tuple)):
            if _has_stranger(protocol, x):
                return True
            continue
        usual = getattr(np.ndarray, protocol)
        has_its_own = getattr(type(x), protocol, usual) is not usual
        if has_its_own and (isinstance(x, np.ndarray) or find_adapter(x) is None):
            return True
    return False
