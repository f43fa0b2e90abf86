"""A public name is imported when it is first used, and not with its module.

Each public module lists its names once, in `__all__`. It imports their definitions only under
`TYPE_CHECKING`, for editors and mypy. At run time Python asks the module's `__getattr__`, which is
made here. That imports the private modules in turn until one has the name, and keeps the name in
the public module, so that Python does not ask again.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from types import FunctionType
from typing import Any

from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.errors import suggestion
from crosstensor._base.spellings import SPELLINGS


def on_first_use(
    public: str, sources: Sequence[str], submodules: Sequence[str] = ()
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return the `__getattr__` and the `__dir__` of a public module.

    Args:
        public: The name of that module.
        sources: The modules under `crosstensor` that define its names. The first that has a name
            gives it, so those that most programs need come first.
        submodules: Those of its names that are modules themselves.
    """
    module = sys.modules[public]

    def load(name: str) -> Any:
        if name in submodules:
            return import_module(f"{public}.{name}")
        if name not in module.__all__:
            raise AttributeError(f"module {public!r} has no attribute {name!r}{advice(name)}")
        member = _find(name, sources)
        if isinstance(member, FunctionType):
            member = _published(member, public)
        setattr(module, name, member)
        return member

    def names() -> list[str]:
        dunders = [name for name in vars(module) if name.startswith("__")]
        return sorted({*module.__all__, *dunders})

    def advice(name: str) -> str:
        if name.startswith("_"):
            return ""
        if public == "crosstensor":
            return _name_elsewhere(name) or suggestion(name, module.__all__)
        return suggestion(name, module.__all__)

    return load, names


def _find(name: str, sources: Sequence[str]) -> Any:
    for source in sources:
        module = import_module(f"crosstensor.{source}")
        if hasattr(module, name):
            return getattr(module, name)
    raise ImportError(f"{name!r} is listed as public, but is in none of {', '.join(sources)}")


@cache
@cache  # A function with two public names is one object.
def in_one_step(function: Any) -> Any:
    """If a function names nothing but a dispatcher, have that make a quicker one like it."""
    names = function.__code__.co_names
    dispatcher = function.__globals__.get(names[0]) if len(names) == 1 else None
    shorten = getattr(dispatcher, "in_one_step", None)
    return function if shorten is None else shorten(function)


def _published(function: FunctionType, public: str) -> FunctionType:
    quick = in_one_step(function)
    exempt_from_rewriting([function, quick])
    if quick.__module__.startswith("crosstensor._"):
        quick.__module__ = public  # A pickle names this module, so the private one may move.
    return quick


def _name_elsewhere(name: str) -> str:
    """Point from a name that `xt` lacks to the standard's spelling, or to a module that has it."""
    if name in SPELLINGS:
        return f"; use xt.{SPELLINGS[name]}"
    for module in ("linalg", "fft", "nn", "special", "random"):
        if name in import_module(f"crosstensor.{module}").__all__:
            return f"; use xt.{module}.{name}"
    return ""
