"""The warning that a function runs without its backend's compiler."""

import warnings
from collections.abc import Callable, Iterable
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any

from crosstensor._base.errors import CompilationWarning
from crosstensor._transforms.compilation.authors import is_users
from crosstensor._transforms.writes import name_of

_LONGEST_CAUSE = 400

_Line = tuple[str, int]
"""A file, and the number of a line in it."""


def warn_uncompiled(fun: Callable[..., Any], backend: str, cause: BaseException) -> None:
    """Say why a function is not compiled, at the user's line that led to the cause."""
    causes = [cause]
    while causes[-1].__cause__ is not None:
        causes.append(causes[-1].__cause__)
    lines = [line for error in causes for line in _users_lines(walk_tb(error.__traceback__))]
    # A cause that lies in no line of the function is put down to its call.
    file, number = [*lines[::-1], *_users_lines(walk_stack(None)), ("<unknown>", 0)][0]
    reason = next((str(error).strip() for error in causes if str(error).strip()), repr(causes[-1]))
    first_line = reason.splitlines()[0][:_LONGEST_CAUSE]
    message = f"{name_of(fun)} runs without {backend}'s compiler: {first_line}"
    warnings.warn_explicit(f"{message} ({file}, line {number})", CompilationWarning, file, number)


def _users_lines(frames: Iterable[tuple[FrameType, int]]) -> list[_Line]:
    return [
        (frame.f_code.co_filename, number)
        for frame, number in frames
        if is_users(frame.f_globals.get("__name__"), frame.f_code.co_filename)
    ]
