"""What nested calls of `vjp` share, on a framework that records operations as they run."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from crosstensor._base.typing import Tensor
from crosstensor.capabilities._transforms import Pullback, Tensors


class Differentiation:
    """One outermost call of `vjp`, with all those inside it.

    It carries an error out of a backward pass, where the framework would print it and lose it.

    Attributes:
        has_rules: Whether a custom rule is part of the backward pass.
        spent: The leaves of the framework's graph for which no later gradient is wanted.
    """

    def __init__(self) -> None:
        self.has_rules = False
        self.spent: list[Tensor] = []
        self._errors: list[Exception] | None = None

    def guard(self, backward: Pullback, count: int) -> Pullback:
        """Return a pullback to `count` inputs that hands its error to an open `listening`."""
        self.has_rules = True

        def guarded(cotangents: Tensors) -> Sequence[Tensor | None]:
            try:
                return backward(cotangents)
            except Exception as error:  # It is the user's own, and is raised as the block ends.
                if self._errors is None:
                    raise
                self._errors.append(error)
                return [None] * count

        return guarded

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Raise, as the block ends, the first error that a guarded pullback met within it."""
        errors: list[Exception] = []
        before = self._errors
        self._errors = errors
        try:
            yield
        finally:
            self._errors = before
        if errors:
            raise errors[0]


class Differentiations(threading.local):
    """Keeps, for each thread, the differentiation whose function is running."""

    def __init__(self) -> None:
        self._open: Differentiation | None = None

    def is_open(self) -> bool:
        """Tell whether the caller is inside a function that is being differentiated."""
        return self._open is not None

    def current(self) -> Differentiation:
        """Return the open differentiation, or else a new one."""
        return self._open or Differentiation()

    @contextmanager
    def opened(self) -> Iterator[Differentiation]:
        """Run a `with` block as a differentiated function. An inner one joins the outermost."""
        before = self._open
        self._open = self.current()
        try:
            yield self._open
        finally:
            self._open = before
