"""From a backend's name to its adapter: built in, registered, or found through an entry point."""

import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from crosstensor._base import devices, dtypes
from crosstensor._base.compilers import forbids_caches
from crosstensor._base.errors import BackendError, a_type, suggestion, type_name
from crosstensor._base.pickling import in_types
from crosstensor._base.versions import FLOORS, is_too_old
from crosstensor._runtime import builtin
from crosstensor._runtime.adapter import Adapter

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINT_GROUP = "crosstensor.adapters"

_registered: dict[str, Adapter] = {}
_loaded: dict[str, Adapter] = {}


@in_types
class TooOldError(BackendError):
    """A framework's release is below its floor."""


def enroll(adapter: Adapter) -> None:
    """Make an adapter known under its name, in place of any that was added under it before."""
    _registered[_checked_name(adapter)] = adapter


def known_name(text: str) -> str | None:
    """Return the backend that `text` names, or None if there is none."""
    name = text.strip().lower()
    name = builtin.ALIASES.get(name, name)
    is_known = name in builtin.NAMES or name in _registered or name in _plugins()
    return name if is_known else None


def all_names() -> list[str]:
    """Return the name of every backend, installed or not."""
    return list(dict.fromkeys([*builtin.NAMES, *_registered, *_plugins()]))


def installed_name(text: object, source: str = "") -> str:
    """Return the installed backend that `text` names. `source` says where the text is from."""
    if not isinstance(text, str):
        raise TypeError(
            f"a backend is given by its name, not by {a_type(text)}; "
            "for the backend of a tensor, use xt.backend_of"
        )
    name = known_name(text)
    if name is None:
        hint = suggestion(text.strip().lower(), [*all_names(), *builtin.ALIASES])
        raise BackendError(
            f"unknown backend {text[:64]!r}{source}{hint}; use one of: {', '.join(all_names())}"
        )
    if not _is_installed(name):
        raise BackendError(
            f"backend {name!r}{source} is not installed; install crosstensor's [{name}] extra, "
            f"or run: {builtin.INSTALL[name]}"
        )
    return name


def adapter_named(text: object) -> Adapter:
    """Return the adapter of the backend that `text` names, importing its framework."""
    if type(text) is str and not forbids_caches() and text not in _registered and text in _loaded:
        return _loaded[text]
    name = installed_name(text)
    if name in _registered:
        return _registered[name]
    if forbids_caches():
        return builtin.load(name)
    if name not in _loaded:
        _loaded[name] = _load(name)
    return _loaded[name]


def available_backends() -> list[str]:
    """Return the names of the installed backends, without importing any.

    >>> xt.available_backends()[0]
    'numpy'
    """
    return [name for name in all_names() if _is_installed(name)]


def adapters_in_use() -> Iterator[Adapter]:
    """Yield the adapters that may have made an object. A broken one does not stop the others."""
    for name in _names_in_use():
        try:
            adapter = adapter_named(name)
        except BackendError:
            continue
        yield adapter


def failures() -> dict[str, BackendError]:
    """Say why each backend that `adapters_in_use` passes over is broken."""
    reasons = {}
    for name in _names_in_use():
        try:
            adapter_named(name)
        except BackendError as error:
            reasons[name] = error
    return reasons


def _names_in_use() -> Iterator[str]:
    """Yield the backends that may have made an object, those that cost nothing to ask first."""
    yield from list(_registered)
    for name in builtin.NAMES:
        # The f-string makes a new string. If the name itself were missing from `sys.modules`,
        # torch.compile would guard on the name of every module.
        if sys.modules.get(f"{name}") is not None:
            yield name
    if not forbids_caches():
        yield from _plugins()


def _is_installed(name: str) -> bool:
    if name not in builtin.NAMES or sys.modules.get(name) is not None:
        return True
    spec = find_spec(name)
    # A bare folder of that name, such as a checkout of the framework, has no origin.
    return spec is not None and spec.origin is not None


def _load(name: str) -> Adapter:
    try:
        if name in builtin.NAMES:
            _check_release(name)
            return builtin.load(name)
        found = _plugins()[name].load()
        adapter: Adapter = found() if isinstance(found, type) else found
        if _checked_name(adapter) != name:
            raise ValueError(f"its entry point gives an adapter named {adapter.name!r}")
    except TooOldError:
        raise
    except Exception as error:  # An import runs a stranger's code, which may raise anything.
        raise BackendError(
            f"backend {name!r} is installed but fails to load ({type(error).__name__}: {error}); "
            "repair its installation, or choose another backend"
        ) from error
    return adapter


def _check_release(name: str) -> None:
    if name not in FLOORS:
        return
    version = import_module(name).__version__
    if is_too_old(name, version):
        raise TooOldError(
            f"{name} {version} is too old, as crosstensor needs {FLOORS[name]} or later; "
            f"run: {builtin.INSTALL[name]} --upgrade"
        )


@cache
def _plugins() -> "dict[str, EntryPoint]":
    from importlib.metadata import entry_points

    points = {point.name.strip().lower(): point for point in entry_points(group=ENTRY_POINT_GROUP)}
    return {name: point for name, point in points.items() if not _is_reserved(name)}


def _checked_name(adapter: object) -> str:
    if not isinstance(adapter, Adapter):
        raise TypeError(f"{adapter!r} is no adapter; give an instance of a subclass of xt.Adapter")
    if not hasattr(adapter, "functions"):
        raise TypeError(f"{type_name(adapter)} has no capabilities; call super().__init__() in it")
    name = getattr(adapter, "name", None)
    if not (isinstance(name, str) and name and name == name.strip().lower()):
        raise BackendError(f"a backend cannot be named {name!r}; set `name` to a lower-case word")
    if _is_reserved(name):
        raise BackendError(f"{name!r} names a built-in backend, dtype or device; choose another")
    return name


def _is_reserved(name: str) -> bool:
    """Tell whether `xt.to` already gives a word a meaning."""
    return (
        builtin.ALIASES.get(name, name) in builtin.NAMES
        or dtypes.name_of(name) in dtypes.DTYPES
        or devices.neutral_name(name) is not None
    )
