"""The parts of the table of NumPy's functions that belong to one module."""

from collections.abc import Iterable
from typing import Any

from crosstensor._array.numpy.table import FUNCTIONS
from crosstensor._array.numpy.ufuncs import UFUNCS
from crosstensor._base.errors import suggestion


def members(module: str) -> dict[str, Any]:
    """Return the functions of a module below `numpy`, by name."""
    found = {}
    for path, function in (FUNCTIONS | UFUNCS).items():
        home, _, name = path.rpartition(".")
        if home == module:
            found[name] = function
    return found


def missing(module: str, name: str, present: Iterable[str]) -> AttributeError:
    """Return the error for a name that a module of the shim lacks."""
    return AttributeError(
        f"{module} has no {name!r}{suggestion(name, present)}; "
        "write it with other functions, or take it from numpy for values on the host"
    )
