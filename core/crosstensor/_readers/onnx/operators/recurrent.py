"""RNN, GRU and LSTM. Each direction is one call of the core's recurrent layer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.nn.recurrence import recur
from crosstensor._functions.notation import formula
from crosstensor._graph.graph import Operator
from crosstensor._graph.tensors import along, chosen
from crosstensor._kernels.nn.cells import Activation, Cell
from crosstensor._readers.onnx.operators.table import OPERATORS

_DIRECTIONS = {
    "forward": ["forward"],
    "reverse": ["backward"],
    "bidirectional": ["forward", "backward"],
}

_DEFAULT_ACTIVATIONS = {
    "rnn": ["Tanh"],
    "gru": ["Sigmoid", "Tanh"],
    "lstm": ["Sigmoid", "Tanh", "Tanh"],
}

_ATTRIBUTES = (
    "activations",
    "activation_alpha",
    "activation_beta",
    "clip",
    "direction",
    "hidden_size",
    "layout",
)


def _recurrent(
    kind: str,
    x: Tensor,
    input_weight: Tensor,
    state_weight: Tensor,
    bias: Tensor = None,
    lengths: Tensor = None,
    first_output: Tensor = None,
    first_memory: Tensor = None,
    peepholes: Tensor = None,
    *,
    direction: str,
    layout: int = 0,
    **attributes: Any,
) -> tuple[Tensor, ...]:
    """Every input but `x` and `lengths` has an axis of directions, and so has every result."""
    directions = chosen("direction", direction, _DIRECTIONS)
    cells = _cells(kind, peepholes is not None, attributes)
    firsts = [first_output, first_memory]
    if layout:  # The batch comes first.
        x = xt.swapaxes(x, 0, 1)
        firsts = [None if first is None else xt.swapaxes(first, 0, 1) for first in firsts]

    outputs = []
    lasts = []
    for side, way in enumerate(directions):
        weights = {
            "weight_ih_l0": along(input_weight, 0, side),
            "weight_hh_l0": along(state_weight, 0, side),
        }
        if bias is not None:
            weights["bias_ih_l0"], weights["bias_hh_l0"] = xt.split(along(bias, 0, side), 2)
        if peepholes is not None:
            weights["peepholes_l0"] = along(peepholes, 0, side)
        own = slice(side, side + 1)
        states = [None if first is None else along(first, 0, own) for first in firsts]
        output, *last = recur(cells[side], x, states, weights, lengths, direction=way)
        outputs.append(output)
        lasts.append(last)

    y = xt.stack(outputs, axis=1)
    states = [xt.concat(list(each)) for each in zip(*lasts, strict=True)]
    if lengths is not None:  # A sequence without a step ends in zeros, whatever it started with.
        has_steps = xt.expand_dims(xt.greater(lengths, 0), 1)
        states = [xt.where(has_steps, state, 0) for state in states]
    if layout:
        return xt.moveaxis(y, 2, 0), *[xt.swapaxes(state, 0, 1) for state in states]
    return y, *states


OPERATORS["RNN"] = Operator(partial(_recurrent, "rnn"), _ATTRIBUTES)
OPERATORS["GRU"] = Operator(partial(_recurrent, "gru"), (*_ATTRIBUTES, "linear_before_reset"))
OPERATORS["LSTM"] = Operator(partial(_recurrent, "lstm"), (*_ATTRIBUTES, "input_forget"))


def _cells(kind: str, has_peepholes: bool, attributes: dict[str, Any]) -> list[Cell]:
    """Return a cell for each direction that has activations."""
    count = len(_DEFAULT_ACTIVATIONS[kind])
    activations = _activations(
        attributes.get("activations") or _DEFAULT_ACTIVATIONS[kind] * 2,
        attributes.get("activation_alpha", ()),
        attributes.get("activation_beta", ()),
    )
    bound = attributes.get("clip")
    cells = []
    for start in range(0, len(activations), count):
        own = activations[start : start + count]
        if kind == "rnn":
            cell = Cell("rnn", candidate=_clipped(own[0], bound))
        elif kind == "gru":
            cell = Cell(
                "gru",
                gate=_clipped(own[0], bound),
                candidate=_clipped(own[1], bound),
                resets_first=not attributes.get("linear_before_reset"),
                order=(1, 0, 2),  # ONNX has update, reset, candidate.
            )
        else:
            cell = Cell(
                "lstm",
                gate=_clipped(own[0], bound),
                candidate=_clipped(own[1], bound),
                output=own[2],
                has_peepholes=has_peepholes,
                couples_gates=bool(attributes.get("input_forget")),
                order=(0, 2, 3, 1),  # ONNX has input, output, forget, candidate.
            )
        cells.append(cell)
    return cells


# Activations.


@formula
def _affine(x: Tensor, alpha: float = 1.0, beta: float = 0.0) -> Tensor:
    return x * alpha + beta


@formula
def _scaled_tanh(x: Tensor, alpha: float = 1.0, beta: float = 1.0) -> Tensor:
    return xt.tanh(x * beta) * alpha


_NO_OPERATORS: dict[str, Callable[..., Tensor]] = {"Affine": _affine, "ScaledTanh": _scaled_tanh}
_KNOWN_TO_CELLS = {"Relu": "relu", "Sigmoid": "sigmoid", "Tanh": "tanh"}
_PARAMETERS = {
    **dict.fromkeys(("Relu", "Tanh", "Sigmoid", "Softsign", "Softplus"), ()),
    **dict.fromkeys(("LeakyRelu", "ThresholdedRelu", "Elu"), ("alpha",)),
    **dict.fromkeys(("HardSigmoid", "Affine", "ScaledTanh"), ("alpha", "beta")),
}
_SPELLINGS = {name.lower(): name for name in _PARAMETERS}


def _activations(
    names: Sequence[str], alphas: Sequence[float], betas: Sequence[float]
) -> list[Activation]:
    """Return the activations, each with the next alpha and beta if it takes them."""
    unused = {"alpha": list(alphas), "beta": list(betas)}
    activations: list[Activation] = []
    for written in names:
        name = _SPELLINGS.get(written.lower(), written)
        parameters = chosen("activation", name, _PARAMETERS)
        options = {key: unused[key].pop(0) for key in parameters if unused[key]}
        if name in _KNOWN_TO_CELLS:  # By its name, a framework's fused kernel can take it.
            activations.append(_KNOWN_TO_CELLS[name])
        else:
            function = _NO_OPERATORS.get(name) or OPERATORS[name].function
            activations.append(partial(function, **options))
    return activations


def _clipped(activation: Activation, bound: float | None) -> Activation:
    """Have an activation clip its argument first, if there is a bound."""
    if bound is None:
        return activation
    function = activation
    if isinstance(activation, str):
        function = OPERATORS[_SPELLINGS[activation]].function
    return lambda x: function(xt.clip(x, -bound, bound))
