"""Recurrent networks, over a batch whose first two axes are time and the sequence."""

# ruff: noqa: N802

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor.shims._axes import rank
from crosstensor.shims._indices import as_indices
from crosstensor.shims.mxnet_nd._conventions import operator
from crosstensor.shims.mxnet_nd._norms import Dropout
from crosstensor.shims.mxnet_nd._sequences import SequenceReverse

__all__ = ["RNN"]

GATES = {"rnn_relu": 1, "rnn_tanh": 1, "lstm": 4, "gru": 3}

States = Sequence[Tensor]
Activation = Callable[[Tensor], Tensor]
Step = Callable[[Tensor, Tensor, States], list[Tensor]]


class Piece(NamedTuple):
    """One of the matrices and vectors in the `parameters` of `RNN`, under Gluon's name for it."""

    cell: str
    name: str
    shape: tuple[int, ...]


def pieces(
    mode: str, inputs: int, size: int, layers: int, bidirectional: bool, projection: int | None
) -> list[Piece]:
    """List what `parameters` holds, in order: all the matrices, and then all the biases."""
    rows, outputs = GATES[mode] * size, projection or size
    sides = "lr" if bidirectional else "l"
    matrices, biases = [], []
    for layer in range(layers):
        for side in sides:
            cell, columns = f"{side}{layer}", outputs * len(sides) if layer else inputs
            matrices.append(Piece(cell, "i2h_weight", (rows, columns)))
            matrices.append(Piece(cell, "h2h_weight", (rows, outputs)))
            if projection:
                matrices.append(Piece(cell, "h2r_weight", (projection, size)))
            biases += [Piece(cell, "i2h_bias", (rows,)), Piece(cell, "h2h_bias", (rows,))]
    return matrices + biases


def lstm_step(
    i2h: Tensor,
    h2h: Tensor,
    states: States,
    activation: Activation = xt.tanh,
    gate: Activation = xt.nn.sigmoid,
    limit: Activation = lambda cell: cell,
) -> list[Tensor]:
    """Return the next output and cell, from the linear maps of the input and of the last output."""
    admit, forget, candidate, emit = xt.split(xt.add(i2h, h2h), 4, 1)
    kept = xt.multiply(gate(forget), states[1])
    cell = limit(xt.add(kept, xt.multiply(gate(admit), activation(candidate))))
    return [xt.multiply(gate(emit), activation(cell)), cell]


def gru_step(
    i2h: Tensor, h2h: Tensor, states: States, activation: Activation = xt.tanh
) -> list[Tensor]:
    """As `lstm_step`, for a gated recurrent unit."""
    new, old = xt.split(i2h, 3, 1), xt.split(h2h, 3, 1)
    reset, update = [xt.nn.sigmoid(xt.add(new[i], old[i])) for i in (0, 1)]
    candidate = activation(xt.add(new[2], xt.multiply(reset, old[2])))
    return [xt.add(candidate, xt.multiply(update, xt.subtract(states[0], candidate)))]


@operator
def RNN(
    data: Tensor,
    parameters: Tensor,
    state: Tensor,
    state_cell: Tensor = None,
    sequence_length: Tensor = None,
    state_size: int = 0,
    num_layers: int = 1,
    bidirectional: bool = False,
    mode: str = "",
    p: float = 0,
    state_outputs: bool = False,
    projection_size: int | None = None,
    lstm_state_clip_min: float | None = None,
    lstm_state_clip_max: float | None = None,
    lstm_state_clip_nan: bool = False,
    use_sequence_length: bool = False,
) -> Tensor:
    """Run layers of "lstm", "gru", "rnn_relu" or "rnn_tanh", with dropout `p` between them."""
    mode = choice("mode", mode, list(GATES))
    if mode != "lstm" and sequence_length is None:  # By position, an absent input leaves no gap.
        state_cell, sequence_length = None, state_cell
    if bool(use_sequence_length) != (sequence_length is not None):
        raise TypeError("sequence_length goes with use_sequence_length=True; give both or neither")
    if rank(data) != 3 or (mode == "lstm") != (state_cell is not None):
        raise xt.ShapeError("give data of rank 3, a state, and for an LSTM a state_cell too")

    def limit(cell: Tensor) -> Tensor:
        if lstm_state_clip_min is None or lstm_state_clip_max is None:
            return cell
        cell = xt.where(xt.isnan(cell), lstm_state_clip_min, cell) if lstm_state_clip_nan else cell
        return xt.clip(cell, lstm_state_clip_min, lstm_state_clip_max)

    steps: dict[str, Step] = {
        "lstm": lambda i2h, h2h, states: lstm_step(i2h, h2h, states, limit=limit),
        "gru": gru_step,
        "rnn_relu": lambda i2h, h2h, states: [xt.nn.relu(xt.add(i2h, h2h))],
        "rnn_tanh": lambda i2h, h2h, states: [xt.tanh(xt.add(i2h, h2h))],
    }
    _, batch, inputs = xt.shape(data)
    layout = pieces(mode, inputs, state_size, num_layers, bidirectional, projection_size)
    cells = _unpacked(parameters, layout)
    given = [state] if state_cell is None else [state, state_cell]
    widths = (projection_size or state_size, state_size)
    # An exported graph leaves the batch size of its first states open, so they broadcast.
    firsts = [xt.broadcast_to(x, (len(cells), batch, widths[i])) for i, x in enumerate(given)]
    lasts: list[States] = []
    for layer in range(num_layers):
        data = Dropout(data, p) if layer else data
        halves = []
        for side in "lr" if bidirectional else "l":
            first = [xt.getitem(x, len(lasts)) for x in firsts]
            x = _mirrored(data, sequence_length) if side == "r" else data
            last, x = _run(steps[mode], cells[f"{side}{layer}"], x, first, sequence_length)
            halves.append(_mirrored(x, sequence_length) if side == "r" else x)
            lasts.append(last)
        data = xt.concat(halves, axis=2) if bidirectional else halves[0]
    if not state_outputs:
        return data
    return [data, *[xt.stack([last[i] for last in lasts]) for i in range(len(given))]]


def _unpacked(parameters: Tensor, layout: Sequence[Piece]) -> dict[str, dict[str, Tensor]]:
    xt.static_shape(parameters).merge((sum([math.prod(piece.shape) for piece in layout]),))
    cells: dict[str, dict[str, Tensor]] = {piece.cell: {} for piece in layout}
    start = 0
    for cell, name, shape in layout:
        stop = start + math.prod(shape)
        cells[cell][name] = xt.reshape(xt.getitem(parameters, slice(start, stop)), shape)
        start = stop
    return cells


def _mirrored(data: Tensor, lengths: Tensor) -> Tensor:
    return xt.flip(data, axis=0) if lengths is None else SequenceReverse(data, lengths, True)


def _run(
    step: Step, weights: dict[str, Tensor], data: Tensor, first: States, lengths: Tensor
) -> tuple[States, Tensor]:
    """Run one cell over time. Past the end of a sequence its state stays, and its output is 0."""

    def advance(states: States, now: dict[str, Tensor]) -> tuple[States, Tensor]:
        h2h = xt.nn.linear(states[0], weights["h2h_weight"], weights["h2h_bias"])
        new = step(now["i2h"], h2h, states)
        if "h2r_weight" in weights:
            new[0] = xt.nn.linear(new[0], weights["h2r_weight"])
        if lengths is None:
            return new, new[0]
        kept = [xt.where(now["counts"], a, b) for a, b in zip(new, states, strict=True)]
        return kept, xt.where(now["counts"], new[0], 0)

    series = {"i2h": xt.nn.linear(data, weights["i2h_weight"], weights["i2h_bias"])}
    if lengths is not None:
        times = xt.reshape(xt.arange(xt.shape(data)[0], like=data), (-1, 1, 1))
        series["counts"] = xt.less(times, xt.reshape(as_indices(lengths), (-1, 1)))
    return xt.scan(advance, list(first), series)
