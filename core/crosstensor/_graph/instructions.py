"""The interpreter's inner loop. Each instruction reads and writes numbered slots of one list."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import crosstensor as xt

NOTHING = 0
"""The slot that holds None, for an input that is left out."""

PLACE = 1
"""The slot that holds the call's `Place`."""

FIRST_INPUT = 2
"""The slot of the first input. The other inputs follow it, and then all other values."""


class Instruction(NamedTuple):
    """A call of a function on the values in some slots."""

    function: Callable[..., Any]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    label: str
    """How an error names it."""
    frees: tuple[int, ...] = ()
    """The slots that no later instruction reads."""


def execute(
    instructions: Sequence[Instruction], values: list[Any], *, keeps_errors: bool = False
) -> None:
    """Run instructions on the slots in `values`.

    An error is raised anew, with the instruction's label before its message. With `keeps_errors`
    it passes as it is, and the label goes into a note.
    """
    for function, inputs, outputs, label, frees in instructions:
        try:
            result = function(*[values[slot] for slot in inputs])
        except Exception as error:
            if keeps_errors:
                error.add_note(f"in {label}")
                raise
            raise _labelled(error, label) from error

        if type(result) is tuple:
            for position, slot in enumerate(outputs):
                values[slot] = result[position]
        else:
            values[outputs[0]] = result

        result = None  # Or else it would stay alive while the next instruction runs.
        for slot in frees:
            values[slot] = None


def _labelled(error: Exception, label: str) -> Exception:
    message = f"{label}: {error}"
    if isinstance(error, xt.Error) or type(error).__module__ == "builtins":
        return type(error)(message)
    return xt.Error(message)  # A framework's own classes cannot be made from a message.


def with_frees(instructions: Sequence[Instruction], kept: Iterable[int]) -> list[Instruction]:
    """Have each instruction let go of the slots that no later one reads, except those in `kept`."""
    needed_later = {NOTHING, PLACE, *kept}
    result = []
    for function, inputs, outputs, label, _ in reversed(instructions):
        last_used = tuple({*inputs, *outputs} - needed_later)
        needed_later.update(last_used)
        result.append(Instruction(function, inputs, outputs, label, last_used))
    return result[::-1]
