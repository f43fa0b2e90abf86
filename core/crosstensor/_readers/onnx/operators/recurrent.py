"""RNN, GRU and LSTM, each a cell in one `xt.scan`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._graph.graph import Operator
from crosstensor._graph.tensors import along, check_range, chosen, dims, positions
from crosstensor._readers.onnx.operators.table import OPERATORS

Activation = Callable[[Tensor], Tensor]
States = tuple[Tensor, ...]

_OWN_ACTIVATIONS: dict[str, Callable[..., Tensor]] = {
    "Affine": lambda x, alpha=1.0, beta=0.0: xt.add(xt.multiply(x, alpha), beta),
    "ScaledTanh": lambda x, alpha=1.0, beta=1.0: xt.multiply(xt.tanh(xt.multiply(x, beta)), alpha),
}
_OPTIONS = {
    **dict.fromkeys(("Relu", "Tanh", "Sigmoid", "Softsign", "Softplus"), ()),
    **dict.fromkeys(("LeakyRelu", "ThresholdedRelu", "Elu"), ("alpha",)),
    **dict.fromkeys(("HardSigmoid", "Affine", "ScaledTanh"), ("alpha", "beta")),
}
_SHARED = (
    *("activations", "activation_alpha", "activation_beta"),
    *("clip", "direction", "hidden_size", "layout"),
)


def _activations(names: Sequence[str], attributes: dict[str, Any]) -> list[Activation]:
    """Return the activations, each with the next alpha and beta if it takes them."""
    values = {key: list(attributes.get(f"activation_{key}", ())) for key in ("alpha", "beta")}
    functions: list[Activation] = []
    spellings = {name.lower(): name for name in _OPTIONS}
    for written in names:
        name = spellings.get(written.lower(), written)
        options = {k: values[k].pop(0) for k in chosen("activation", name, _OPTIONS) if values[k]}
        functions.append(partial(_OWN_ACTIVATIONS.get(name) or OPERATORS[name].function, **options))
    return functions


class _Cell:
    """One direction of a layer. A step takes the states, and the input times its weights."""

    def __init__(
        self,
        weight: Tensor,
        bias: Tensor,
        peepholes: Tensor,
        activations: Sequence[Activation],
        attributes: dict[str, Any],
    ) -> None:
        self.weight, self.bias, self.peepholes = weight, bias, peepholes
        self.activations, self.attributes = activations, attributes

    def gate(self, which: int, x: Tensor) -> Tensor:
        bound = self.attributes.get("clip")
        return self.activations[which](x if bound is None else xt.clip(x, -bound, bound))

    def simple(self, states: States, x: Tensor) -> States:
        return (self.gate(0, xt.add(x, nn.linear(states[0], self.weight, self.bias))),)

    def gated(self, states: States, x: Tensor) -> States:
        (h,), (xz, xr, xn) = states, xt.split(x, 3, -1)
        hz, hr, hn = xt.split(nn.linear(h, self.weight, self.bias), 3, -1)
        keep, reset = self.gate(0, xt.add(xz, hz)), self.gate(0, xt.add(xr, hr))
        if self.attributes.get("linear_before_reset"):
            hn = xt.multiply(reset, hn)
        else:
            bias = None if self.bias is None else xt.split(self.bias, 3)[2]
            hn = nn.linear(xt.multiply(reset, h), xt.split(self.weight, 3)[2], bias)
        new = self.gate(1, xt.add(xn, hn))
        return (xt.add(new, xt.multiply(keep, xt.subtract(h, new))),)

    def long_short(self, states: States, x: Tensor) -> States:
        h, c = states
        i, o, f, new = xt.split(xt.add(x, nn.linear(h, self.weight, self.bias)), 4, -1)
        peepholes = None if self.peepholes is None else xt.split(self.peepholes, 3)

        def peeping(x: Tensor, which: int, c: Tensor) -> Tensor:
            return self.gate(
                0, x if peepholes is None else xt.add(x, xt.multiply(peepholes[which], c))
            )

        i = peeping(i, 0, c)
        f = xt.subtract(1, i) if self.attributes.get("input_forget") else peeping(f, 2, c)
        c = xt.add(xt.multiply(f, c), xt.multiply(i, self.gate(1, new)))
        return xt.multiply(peeping(o, 1, c), self.activations[2](c)), c


def _sweep(
    step: Callable[[States, Tensor], States], x: Tensor, states: States, lengths: Tensor, back: bool
) -> tuple[States, Tensor]:
    """Run one direction. Beyond its length an example keeps its states, and gives zeros."""

    def advance(old: States, items: tuple[Tensor, Tensor]) -> tuple[States, Tensor]:
        new = step(old, items[0])
        if lengths is None:
            return new, new[0]
        is_live = xt.expand_dims(xt.less(items[1], lengths), 1)
        kept = [xt.where(is_live, a, b) for a, b in zip(new, old, strict=True)]
        return tuple(kept), xt.where(is_live, new[0], 0)

    ends, y = xt.scan(advance, states, (x, positions(dims(x)[0], 0, 1, x)), reverse=back)
    if lengths is None:
        return ends, y
    # An example without a step ends in zeros, whatever it started with.
    has_steps = xt.expand_dims(xt.greater(lengths, 0), 1)
    return tuple([xt.where(has_steps, end, 0) for end in ends]), y


def _layer(
    name: str, step: Callable[..., States], defaults: Sequence[str], count: int, *own: str
) -> None:
    def run(x: Tensor, w: Tensor, r: Tensor, *rest: Tensor, **attributes: Any) -> States:
        optional = [*rest, *[None] * (5 - len(rest))]
        bias, lengths, h, c, peepholes = optional
        ways = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}
        backwards, layout = (
            chosen("direction", attributes["direction"], ways),
            attributes.get("layout", 0),
        )
        functions = _activations(attributes.get("activations") or [*defaults] * 2, attributes)
        x = xt.swapaxes(x, 0, 1) if layout else x
        if lengths is not None:
            check_range("a sequence's length", lengths, 0, dims(x)[0])
        zeros = xt.zeros((dims(x)[1], dims(r)[2]), dtype=xt.dtype(x), like=x)
        ends, outputs = [], []
        for i, back in enumerate(backwards):
            biases = [None, None] if bias is None else xt.split(along(bias, 0, i), 2)
            holes = None if peepholes is None else along(peepholes, 0, i)
            cell = _Cell(
                along(r, 0, i), biases[1], holes, functions[i * len(defaults) :], attributes
            )
            states = tuple([zeros if s is None else along(s, layout, i) for s in (h, c)[:count]])
            inputs = nn.linear(x, along(w, 0, i), biases[0])
            end, y = _sweep(partial(step, cell), inputs, states, lengths, back)
            ends.append(end)
            outputs.append(y)
        y = xt.stack(outputs, axis=1)
        last = [xt.stack(list(each), axis=layout) for each in zip(*ends, strict=True)]
        return xt.moveaxis(y, 2, 0) if layout else y, *last

    OPERATORS[name] = Operator(run, (*_SHARED, *own))


_layer("RNN", _Cell.simple, ["Tanh"], 1)
_layer("GRU", _Cell.gated, ["Sigmoid", "Tanh"], 1, "linear_before_reset")
_layer("LSTM", _Cell.long_short, ["Sigmoid", "Tanh", "Tanh"], 2, "input_forget")
