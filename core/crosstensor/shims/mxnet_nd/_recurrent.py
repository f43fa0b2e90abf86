"""Recurrent networks, over a batch whose first two axes are time and the sequence."""

# ruff: noqa: N802

import math
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor._functions.nn.recurrence import recur
from crosstensor._kernels.nn.cells import GATES, Cell
from crosstensor.shims._axes import rank
from crosstensor.shims._indices import as_indices
from crosstensor.shims.mxnet_nd._conventions import operator
from crosstensor.shims.mxnet_nd._norms import Dropout

__all__ = ["RNN"]

_CELLS = {
    "rnn_relu": Cell("rnn", "relu"),
    "rnn_tanh": Cell("rnn", "tanh"),
    "lstm": Cell("lstm"),
    "gru": Cell("gru"),
}

_TORCH_NAMES = {
    "i2h_weight": "weight_ih_l0",
    "h2h_weight": "weight_hh_l0",
    "h2r_weight": "weight_hr_l0",
    "i2h_bias": "bias_ih_l0",
    "h2h_bias": "bias_hh_l0",
}


class Piece(NamedTuple):
    """One of the matrices and vectors in the `parameters` of `RNN`."""

    layer: int
    side: str
    """The direction: "l" goes forwards, and "r" backwards."""
    role: str
    shape: tuple[int, ...]

    @property
    def name(self) -> str:
        """Gluon's name for it, such as `l0_i2h_weight`."""
        return f"{self.side}{self.layer}_{self.role}"


def pieces(
    mode: str, inputs: int, size: int, layers: int, bidirectional: bool, projection: int | None
) -> list[Piece]:
    """List what `parameters` holds, in order: all the matrices, and then all the biases."""
    rows = GATES[_CELLS[mode].kind] * size
    outputs = projection or size
    sides = ["l", "r"] if bidirectional else ["l"]
    matrices = []
    biases = []
    for layer in range(layers):
        columns = outputs * len(sides) if layer else inputs
        for side in sides:
            matrices.append(Piece(layer, side, "i2h_weight", (rows, columns)))
            matrices.append(Piece(layer, side, "h2h_weight", (rows, outputs)))
            if projection:
                matrices.append(Piece(layer, side, "h2r_weight", (projection, size)))
            biases.append(Piece(layer, side, "i2h_bias", (rows,)))
            biases.append(Piece(layer, side, "h2h_bias", (rows,)))
    return matrices + biases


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
    mode = choice("mode", mode, list(_CELLS))
    if mode != "lstm" and sequence_length is None:  # By position, an absent input leaves no gap.
        sequence_length = state_cell
        state_cell = None
    if bool(use_sequence_length) != (sequence_length is not None):
        raise TypeError("sequence_length goes with use_sequence_length=True; give both or neither")
    if rank(data) != 3 or (mode == "lstm") != (state_cell is not None):
        raise xt.ShapeError("give data of rank 3, a state, and for an LSTM a state_cell too")

    cell = _CELLS[mode]
    if mode == "lstm" and None not in (lstm_state_clip_min, lstm_state_clip_max):
        limit = partial(_clipped, lstm_state_clip_min, lstm_state_clip_max, lstm_state_clip_nan)
        cell = cell._replace(limit=limit)
    lengths = None if sequence_length is None else xt.reshape(as_indices(sequence_length), (-1,))
    _, batch, inputs = xt.shape(data)
    layout = pieces(mode, inputs, state_size, num_layers, bidirectional, projection_size)

    # An exported graph leaves the batch size of its first states open, so they broadcast.
    sides = 2 if bidirectional else 1
    firsts = [xt.broadcast_to(state, (num_layers * sides, batch, projection_size or state_size))]
    if state_cell is not None:
        firsts.append(xt.broadcast_to(state_cell, (num_layers * sides, batch, state_size)))

    lasts = []
    for layer, weights in enumerate(_weights_by_layer(parameters, layout, num_layers)):
        if layer:
            data = Dropout(data, p)
        own = slice(layer * sides, (layer + 1) * sides)
        data, *last = recur(cell, data, [xt.getitem(x, own) for x in firsts], weights, lengths)
        lasts.append(last)
    if not state_outputs:
        return data
    return [data, *[xt.concat(list(each)) for each in zip(*lasts, strict=True)]]


def _clipped(low: float | None, high: float | None, replaces_nan: bool, memory: Tensor) -> Tensor:
    if replaces_nan:
        memory = xt.where(xt.isnan(memory), low, memory)
    return xt.clip(memory, low, high)


def _weights_by_layer(
    parameters: Tensor, layout: Sequence[Piece], layers: int
) -> list[dict[str, Tensor]]:
    """Cut up `parameters`, and name each layer's weights as torch names those of a first layer."""
    sizes = [math.prod(piece.shape) for piece in layout]
    xt.static_shape(parameters).merge((sum(sizes),))
    weights: list[dict[str, Tensor]] = [{} for _ in range(layers)]
    parts = xt.split(parameters, list(accumulate(sizes))[:-1])
    for piece, part in zip(layout, parts, strict=True):
        suffix = "_reverse" if piece.side == "r" else ""
        weights[piece.layer][_TORCH_NAMES[piece.role] + suffix] = xt.reshape(part, piece.shape)
    return weights
