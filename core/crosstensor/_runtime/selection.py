"""Which backend creates a tensor when no tensor says.

The open `use` blocks are in a ContextVar, so that each thread and each asyncio task has its own.
Code under `torch.compile` cannot write to one, so the blocks that it opens are kept apart.
"""

import os
from contextvars import ContextVar
from typing import Any

from crosstensor._base.compilers import forbids_caches
from crosstensor._base.threads import PerThread
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.registry import adapter_named, installed_name

VARIABLE = "CROSSTENSOR_BACKEND"
_ENVIRONMENT = getattr(os.environ, "_data", os.environ)
_KEY = VARIABLE if _ENVIRONMENT is os.environ else os.environ.encodekey(VARIABLE)

_blocks: ContextVar[tuple[str, ...]] = ContextVar("crosstensor.use")


class _Choices:
    default: str | None = None
    """The name that `set_backend` was given."""

    # torch.compile cannot call ContextVar.get, but it reads, and guards on, a property whose
    # getter is written in C. Until a block is opened, it gives this instance, and no tuple.
    blocks: Any = property(_blocks.get)


_choices = _Choices()
_compiled_blocks: PerThread[tuple[str, ...]] = PerThread(())


class use:  # noqa: N801 (it reads as a function, as contextlib.suppress does)
    """Select a backend inside a `with` block, for this thread or asyncio task alone.

    >>> with xt.use("NumPy") as name:
    ...     name, xt.get_backend()
    ('numpy', 'numpy')
    """

    __module__ = "crosstensor"

    def __init__(self, name: str, /) -> None:
        self._name = adapter_named(name).name

    def __enter__(self) -> str:
        if _compiled_blocks.value or forbids_caches():
            _compiled_blocks.value = (*_compiled_blocks.value, self._name)
        else:
            _blocks.set((*_blocks.get(()), self._name))
        return self._name

    def __exit__(self, *exception: object) -> None:
        if _compiled_blocks.value:
            _compiled_blocks.value = _compiled_blocks.value[:-1]
            return
        names = _blocks.get(())
        if names and names[-1] == self._name:
            _blocks.set(names[:-1])
            return
        # A generator may leave its block while a later one is open, so it need not be the last.
        own = [i for i, name in enumerate(names) if name == self._name]
        if own:
            _blocks.set(names[: own[-1]] + names[own[-1] + 1 :])


def set_backend(name: str | None, /) -> None:
    """Select a backend for the whole process. None leaves it to CROSSTENSOR_BACKEND again.

    >>> xt.set_backend("np")
    >>> xt.get_backend()
    'numpy'
    >>> xt.set_backend(None)
    """
    _choices.default = None if name is None else adapter_named(name).name


def get_backend() -> str:
    """Return the name of the backend on which new tensors are created.

    It is the first of: the innermost `use` block, `set_backend`, CROSSTENSOR_BACKEND, NumPy.

    >>> xt.get_backend()
    'numpy'
    """
    return selection()[0]


def selected_adapter() -> Adapter:
    """Return the adapter of the selected backend."""
    return adapter_named(selection()[0])


def choices() -> object:
    """Return a value that changes whenever the selection does, in a fifth of the time."""
    # `os.environ.get` raises and catches two errors for a variable that is not set.
    return _compiled_blocks.value, _blocks.get(()), _choices.default, _ENVIRONMENT.get(_KEY)


def selection() -> tuple[str, str]:
    """Return the selected backend's name, and the reason that it is selected."""
    blocks = _compiled_blocks.value or _choices.blocks
    if isinstance(blocks, tuple) and blocks:
        return blocks[-1], "an xt.use block is open"
    if _choices.default is not None:
        return _choices.default, "xt.set_backend was called"
    text = os.environ.get(VARIABLE, "")
    if text.strip():
        return installed_name(text, f" in {VARIABLE}"), f"{VARIABLE} names it"
    return "numpy", f"{VARIABLE} is not set"
