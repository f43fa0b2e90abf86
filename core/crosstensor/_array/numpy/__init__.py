"""NumPy's functions on Arrays, for its two protocols and for `crosstensor.shims.numpy`.

Each chapter writes NumPy's functions with `xt`'s public names, as a shim does, and enters them in
one table with `@offered`. `Array` imports this package when NumPy first hands it a call.
"""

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
from crosstensor._array.numpy.table import FUNCTIONS, in_numpy, missing
from crosstensor._array.numpy.ufuncs import SPECIAL, UFUNCS, are_plain
from crosstensor._runtime.owners import backend_of, find_adapter
from crosstensor._runtime.selection import use

_OWN_CLASSES = frozenset({Array, np.ndarray, float, int, bool, complex})

# NumPy's functions and ufuncs live as long as it does, so each keeps its id.
_NAMES = {id(own): name for name in FUNCTIONS if (own := in_numpy([name])) is not None}
_OPERATORS = {
    id(getattr(np, name)): ufunc.operator for name, ufunc in UFUNCS.items() if hasattr(np, name)
}


def run_function(
    lead: Array,
    function: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    """Serve as `Array.__array_function__`."""
    if len(types) > 1 and _has_other_handler("__array_function__", [*args, *options.values()]):
        return NotImplemented
    name = _NAMES.get(id(function))
    if name is None:
        full_name = f"{function.__module__}.{function.__name__}"
        name = full_name.removeprefix("numpy.")
        if name not in FUNCTIONS:
            raise missing(full_name)
    if name not in creation.TAKING_LIKE:
        return FUNCTIONS[name](*args, **options)
    with use(backend_of(lead)):  # NumPy has taken `like=` out of the options.
        return FUNCTIONS[name](*args, **options)


def run_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """Serve as `Array.__array_ufunc__`."""
    if method == "__call__" and not options and are_plain(inputs):
        operator = _OPERATORS.get(id(ufunc))
        if operator is not None:
            return operator(*inputs)
    operands = (*inputs, *options.values()) if options else inputs
    if _has_other_handler("__array_ufunc__", operands):
        return NotImplemented
    name = ufunc.__name__
    for module, table in (("numpy", UFUNCS), ("scipy.special", SPECIAL)):
        if name in table and getattr(sys.modules.get(module), name, None) is ufunc:
            if not hasattr(table[name], method):
                raise missing(f"{module}.{name}.{method}")
            return getattr(table[name], method)(*inputs, **options)
    raise missing(f"the ufunc {name}")


def _has_other_handler(protocol: str, operands: Collection[Any]) -> bool:
    """Tell whether an operand of an unknown class has a protocol. NumPy then asks that class."""
    for x in operands:
        if type(x) in _OWN_CLASSES or isinstance(x, (Array, type)):
            continue
        if isinstance(x, (list, tuple)):
            if _has_other_handler(protocol, x):
                return True
            continue
        usual = getattr(np.ndarray, protocol)
        has_its_own = getattr(type(x), protocol, usual) is not usual
        if has_its_own and (isinstance(x, np.ndarray) or find_adapter(x) is None):
            return True
    return False
