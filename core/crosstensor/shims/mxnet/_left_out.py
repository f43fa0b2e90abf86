"""Stand-ins for the parts of MXNet that the shim lacks.

A model's file often imports a data loader or a metric that only its training needs. Such an import
works, and so does subclassing what it gives; the error comes when that is called.
"""

import functools
from collections.abc import Callable
from typing import Any

import crosstensor as xt

TO_LOAD_DATA = "load the data with NumPy or your backend, and give the arrays to nd.array"


@functools.cache
def left_out(path: str, advice: str) -> type:
    """Return what stands for a class or a function that the shim lacks."""

    def refuse(self: object, *args: Any, **kwargs: Any) -> None:
        raise xt.UnsupportedError(f"{path} is left out; {advice}")

    module, _, name = path.rpartition(".")
    return type(name, (), {"__init__": refuse, "__module__": module})


def all_left_out(module: str, advice: str) -> Callable[[str], type]:
    """Make a module's `__getattr__`, which gives a stand-in for any name that it lacks."""

    def find(name: str) -> type:
        if name.startswith("_"):
            raise AttributeError(f"{module} has no {name!r}, as it is left out; {advice}")
        return left_out(f"{module}.{name}", advice)

    return find
