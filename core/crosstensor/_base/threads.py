"""A value that each thread has for itself, and changes for the length of a call."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

_ValueT = TypeVar("_ValueT")


class PerThread(threading.local, Generic[_ValueT]):
    """Every thread starts with the value that is given here, so that must be immutable.

    A ContextVar would do the same, but `torch.compile` cannot follow one.
    """

    def __init__(self, value: _ValueT) -> None:
        self.value = value

    def call_with(self, value: _ValueT, function: Callable[..., Any], /, *args: Any) -> Any:
        """Call a function while this thread has another value."""
        before = self.value
        self.value = value
        try:
            return function(*args)
        finally:
            self.value = before
