"""The `__all__` of a package that gathers its names from several files.

Each file lists its public names in its own `__all__`, and the package imports them with `*`, which
editors and type checkers follow. The package's own `__all__` is then worked out here. It stands
under `if not TYPE_CHECKING`, since a type checker would take a computed list for an empty one.
"""

import re
from collections.abc import Mapping
from types import ModuleType
from typing import Any

# What a package imports in order to put itself together.
_TOOLS = ("TYPE_CHECKING", "exempt_from_rewriting", "lookup", "public_names")


def public_names(namespace: Mapping[str, Any], *, with_modules: bool = False) -> list[str]:
    """List the names in a module's `globals()` that begin with no underscore.

    `with_modules` adds the submodules that have an `__all__`. The others are only there so that an
    old import path works.
    """
    names = []
    for name, member in namespace.items():
        if name.startswith("_") or name in _TOOLS:
            continue
        if not isinstance(member, ModuleType) or (with_modules and "__all__" in vars(member)):
            names.append(name)
    return sorted(names, key=_usual_order)


def _usual_order(name: str) -> tuple[bool, bool, str]:
    """Sort as a linter sorts an `__all__`: "RNN", "Dense", "log2", "log10"."""
    with_aligned_numbers = re.sub(r"\d+", lambda digits: digits[0].zfill(4), name)
    return not name.isupper(), not name[0].isupper(), with_aligned_numbers
