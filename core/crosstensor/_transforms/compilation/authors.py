"""Telling the user's code from that of the packages which it calls."""

import inspect
import sys
import sysconfig
from functools import cache
from typing import Any

from crosstensor._runtime.builtin import NAMES

_OWN_PACKAGES = ("crosstensor", "crosstensor_adapters")


@cache
def _library_folders() -> tuple[str, ...]:
    paths = sysconfig.get_paths()
    return paths["stdlib"], paths["platstdlib"], paths["purelib"], paths["platlib"], "<frozen"


def home_of(function: Any) -> str | None:
    """Name the package that defines a function, unless that is a framework or Python's own."""
    function = inspect.unwrap(getattr(function, "func", function))
    if not inspect.isroutine(function):
        return None
    package = _package_of(getattr(function, "__module__", None))
    return None if package in NAMES or package in sys.stdlib_module_names else package


def _package_of(module: object) -> str:
    return str(module).partition(".")[0]


def is_users(module: object, file: str, home: str | None = None) -> bool:
    """Tell whether code, from a module of that name and that file, is the user's.

    It is if it has not been installed, or if it belongs to the package `home`.
    """
    if _package_of(module) in _OWN_PACKAGES:
        return False
    if _package_of(module) == home:
        return True
    return not file.startswith(_library_folders()) and "site-packages" not in file
