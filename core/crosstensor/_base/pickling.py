"""Letting a pickle name a class by a public path, so that its private module is free to move."""

from typing import TypeVar

_ClassT = TypeVar("_ClassT", bound=type)


def in_types(cls: _ClassT) -> _ClassT:
    """Make a class known as one of `crosstensor.types`, whose `__all__` must list it."""
    cls.__module__ = "crosstensor.types"
    return cls
