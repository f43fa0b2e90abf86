"""The variables that a function reads besides its arguments: its closure, and its globals.

The user's own code is followed, and so is the package that a compiled function comes from. Of a
function from another installed package, such as one that a transform has returned, only the
function that it wraps counts.
"""

import sys
from collections.abc import Iterator
from functools import partial
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from crosstensor._transforms.compilation.authors import is_users

UNSET = object()
"""What is read from a variable or a slot that has no value."""


class Cell(NamedTuple):
    """A variable of an enclosing function."""

    cell: CellType

    def read(self) -> object:
        try:
            return self.cell.cell_contents
        except ValueError:
            return UNSET

    def write(self, value: object) -> None:
        if value is UNSET:
            del self.cell.cell_contents
        else:
            self.cell.cell_contents = value


class Name(NamedTuple):
    """A variable of a module or a class."""

    owner: Any
    """The class, or the dict of the module."""
    name: str

    def read(self) -> object:
        names = self.owner if type(self.owner) is dict else vars(self.owner)
        return names.get(self.name, UNSET)

    def write(self, value: object) -> None:
        if type(self.owner) is dict:
            self.owner[self.name] = value
        else:
            setattr(self.owner, self.name, value)


Variable = Cell | Name

CODE = (FunctionType, type, partial, staticmethod, classmethod, property)
"""The classes of what may lead to variables."""


def reached_from(code: Any, home: str | None) -> tuple[list[Variable], list[object]]:
    """Return the variables that a function or a class has, and what else it holds for good."""
    if isinstance(code, partial):
        return [], [code.func, *code.args, *code.keywords.values()]
    if isinstance(code, property):
        return [], [code.fget]
    if isinstance(code, type):
        if not _is_users_module(sys.modules.get(code.__module__), home):
            return [], []
        names = [name for name in vars(code) if not name.startswith("__") or name == "__call__"]
        return [Name(code, name) for name in names], list(code.__bases__)
    wrapped = [code.__wrapped__] if hasattr(code, "__wrapped__") else []
    if not isinstance(code, FunctionType):
        return [], wrapped
    if not is_users(code.__globals__.get("__name__"), code.__code__.co_filename, home):
        return [], wrapped
    defaults = [*(code.__defaults__ or ()), *(code.__kwdefaults__ or {}).values()]
    return _variables_of(code, home), [*wrapped, *defaults]


def _variables_of(function: FunctionType, home: str | None) -> list[Variable]:
    names = sorted(set(_names_in(function.__code__)))
    found: list[Variable] = [Cell(cell) for cell in function.__closure__ or ()]
    found += [Name(function.__globals__, name) for name in names if name in function.__globals__]
    # A module is not replaced, but `settings.scale` may be.
    modules = [x.read() for x in found if isinstance(x.read(), ModuleType)]
    found = [x for x in found if not isinstance(x.read(), ModuleType)]
    for module in modules:
        if _is_users_module(module, home):
            found += [Name(vars(module), name) for name in names if name in vars(module)]
    return found


def _names_in(code: CodeType) -> Iterator[str]:
    """Yield each name of a global or an attribute in a function, and in those that it defines."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_users_module(module: Any, home: str | None) -> bool:
    if module is None:
        return True  # It was loaded from a file, and not imported.
    file = vars(module).get("__file__")
    if module.__name__ == "__main__":
        return True
    return file is not None and is_users(module.__name__, file, home)
