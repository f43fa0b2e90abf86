"""Each part of the library is imported when one of its names is first used."""

import sys
from importlib import import_module
from typing import Any

from crosstensor._compilers import exempt_from_rewriting
from crosstensor._errors import suggestion

_MODULES = ("capabilities", "fft", "linalg", "nn", "shapes", "sparse", "testing")
_PARTS = ("_basics", "_functions", "_namespace", "_transforms", "_batching")


def load(name: str) -> Any:
    """Serve as the package's `__getattr__`."""
    public = vars(sys.modules["crosstensor"])
    if name in _MODULES:
        return import_module(f"crosstensor.{name}")
    if name not in public["__all__"]:
        hint = "" if name.startswith("_") else suggestion(name, public["__all__"])
        raise AttributeError(f"crosstensor has no {name!r}{hint}")
    parts = (import_module(f"crosstensor.{part}") for part in _PARTS)
    part = next(part for part in parts if name in part.__all__)
    members = {each: getattr(part, each) for each in part.__all__}
    exempt_from_rewriting(members.values())
    public.update(members)
    return members[name]


def names() -> list[str]:
    """Serve as the package's `__dir__`."""
    return [*sys.modules["crosstensor"].__all__, "__version__"]
