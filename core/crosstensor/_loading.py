"""The library is imported when one of its names is first used, and not with the package."""

import sys
from importlib import import_module
from typing import Any

from crosstensor._compilers import exempt_from_rewriting

_MODULES = ("capabilities", "fft", "linalg", "nn", "shapes", "sparse", "testing")
_PARTS = ("_basics", "_functions", "_namespace", "_transforms", "_batching")


def load(name: str) -> Any:
    """Serve as the package's `__getattr__`."""
    public = vars(sys.modules["crosstensor"])
    if name in _MODULES:  # The parts themselves ask for these.
        return import_module(f"crosstensor.{name}")
    if name not in public["__all__"]:
        raise AttributeError(f"module 'crosstensor' has no attribute {name!r}")
    for part in [import_module(f"crosstensor.{part}") for part in _PARTS]:
        members = {each: getattr(part, each) for each in part.__all__}
        exempt_from_rewriting(members.values())
        public.update(members)
    for module in _MODULES:
        import_module(f"crosstensor.{module}")
    # Python looks names up three times as fast in a module that has no such hook.
    public.pop("__getattr__", None)
    return public[name]


def names() -> list[str]:
    """Serve as the package's `__dir__`."""
    return [*sys.modules["crosstensor"].__all__, "__version__"]
