"""The formulas of recurrent cells.

A cell gets two linear maps, one of the input and one of its last output, each cut into a part for
each gate. It returns its next states. The formulas use only operators and the cell's activations,
so they serve a kernel's terms as well as the arrays of Gluon's cells, whose maps may be
convolutions.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

Activation: TypeAlias = Any
"""A function of one tensor, or in its place the name "relu", "sigmoid" or "tanh"."""

GATES = {"rnn": 1, "gru": 3, "lstm": 4}
"""How many parts each kind of cell cuts its maps into."""


class Cell(NamedTuple):
    """A kind of recurrent cell, and how it departs from torch's."""

    kind: str
    candidate: Activation = "tanh"
    """The activation of what the cell is about to store."""
    gate: Activation = "sigmoid"
    output: Activation = "tanh"
    """What an LSTM applies to its memory before it emits that."""
    limit: Activation | None = None
    """What an LSTM applies to its memory before it stores that."""
    has_peepholes: bool = False
    """Whether the gates of an LSTM see its memory."""
    couples_gates: bool = False
    """Whether an LSTM forgets as much as it admits, in place of a gate for that."""
    resets_first: bool = False
    """Whether a GRU resets its last output before the linear map, and not after it."""
    order: tuple[int, ...] | None = None
    """Which part of the weights belongs to each gate, if they are not in torch's order."""


def lstm_step(
    cell: Cell, sums: Sequence[Any], memory: Any, peepholes: Sequence[Any] = ()
) -> tuple[Any, Any]:
    """Return the next output and the next memory.

    `sums` are the parts of the sum of the two maps. `peepholes` are the weights with which the
    gates that admit, emit and forget see the memory.
    """
    admit, forget, candidate, emit = sums
    if peepholes:
        admit = admit + peepholes[0] * memory
        forget = forget + peepholes[2] * memory
    admit = cell.gate(admit)
    forget = 1 - admit if cell.couples_gates else cell.gate(forget)

    memory = forget * memory + admit * cell.candidate(candidate)
    if cell.limit is not None:
        memory = cell.limit(memory)

    if peepholes:
        emit = emit + peepholes[1] * memory  # This gate alone sees the new memory.
    return cell.gate(emit) * cell.output(memory), memory


def gru_step(
    cell: Cell,
    of_input: Sequence[Any],
    of_last: Sequence[Any],
    last: Any,
    candidate_map: Callable[[Any], Any] | None = None,
) -> Any:
    """Return the next output.

    A cell that resets first needs `candidate_map`, which gives the third part of `of_last` anew.
    """
    reset = cell.gate(of_input[0] + of_last[0])
    keep = cell.gate(of_input[1] + of_last[1])
    recalled = reset * of_last[2] if candidate_map is None else candidate_map(reset * last)
    candidate = cell.candidate(of_input[2] + recalled)
    return candidate + keep * (last - candidate)
