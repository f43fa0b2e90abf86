"""The kernel of recurrent networks.

A network is a stack of layers, and a layer makes one sweep over time for each of its directions.
A sweep maps all its inputs in one product, and then takes a step of its cell for each time.

Sequences of unequal lengths are padded at the end. In the padding a sequence keeps its states and
gives zeros, so a backward sweep starts at each sequence's own last step.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from crosstensor._base.typing import Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.nn.base import floating
from crosstensor._kernels.nn.cells import GATES, Activation, Cell, gru_step, lstm_step
from crosstensor._kernels.nn.products import Products
from crosstensor._kernels.terms import Term

Tensors: TypeAlias = Sequence[Tensor]

Scan: TypeAlias = Callable[..., tuple[Tensors, Tensors]]
"""Takes a step, a carry and batches, as `Transforms.scan` does, but also runs without a graph."""

Advance: TypeAlias = Callable[[Tensors, Tensor], list[Term]]
"""Takes a cell's states and the map of one input, and gives the next states."""


class Network(NamedTuple):
    """How a recurrent network is built."""

    cell: Cell
    layers: int
    directions: tuple[str, ...]
    """What each layer sweeps in: "forward", "backward", or both in that order."""
    parts: tuple[str, ...]
    """The weights that each sweep has, out of these and in this order: "weight_ih", "weight_hh",
    "bias_ih", "bias_hh", "weight_hr" and "peepholes"."""


class Recurrence(Products):
    """The first two axes of a sequence are time and the batch."""

    @floating(0, 1, 2)
    def recurrent(
        self,
        x: Tensor,
        states: Tensors,
        weights: Tensors,
        lengths: Tensor | None,
        network: Network,
        scan: Scan,
    ) -> Tensors:
        """Return the last layer's outputs, followed by the last states.

        Args:
            x: Of shape (steps, batch, features).
            states: The first output, and for an LSTM the first memory. Each has an entry for each
                sweep along axis 0.
            weights: The network's `parts` for one sweep after another.
            lengths: The steps of each sequence, from 0 to all, in the index dtype.
            network: What the weights belong to.
            scan: The loop over time.
        """
        functions = self.functions
        is_live = None
        if lengths is not None:
            times = self.along(functions.positions(functions.dims(x)[0], x).tensor, 0, 3)
            is_live = times < self.along(lengths, 1, 3)
            x = t.where(is_live, self.term(x), 0).tensor  # A NaN there would spoil the gradients.

        firsts = [functions.unstack(state, 0) for state in states]
        count = len(network.parts)
        lasts = []
        for layer in range(network.layers):
            outputs = []
            for side, direction in enumerate(network.directions):
                sweep = layer * len(network.directions) + side
                own = weights[sweep * count : (sweep + 1) * count]
                named = dict(zip(network.parts, own, strict=True))
                last, output = self._sweep(
                    self._advancing(network.cell, named),
                    self.linear(x, named["weight_ih"], named.get("bias_ih")),
                    [each[sweep] for each in firsts],
                    is_live,
                    direction,
                    scan,
                )
                lasts.append(last)
                outputs.append(output)
            x = outputs[0] if len(outputs) == 1 else functions.concat(outputs, 2)
        return [x, *[functions.stack(list(each), 0) for each in zip(*lasts, strict=True)]]

    def _sweep(
        self,
        advance: Advance,
        mapped: Tensor,
        first: Tensors,
        is_live: Term | None,
        direction: str,
        scan: Scan,
    ) -> tuple[Tensors, Tensor]:
        """Run one cell over the maps of its inputs. Return its last states and all its outputs."""

        def step(states: Tensors, items: Tensors) -> tuple[Tensors, Tensors]:
            following = advance(states, items[0])
            if is_live is not None:
                is_live_now = self.term(items[1])
                pairs = zip(following, states, strict=True)
                following = [t.where(is_live_now, new, self.term(old)) for new, old in pairs]
            return [state.tensor for state in following], [following[0].tensor]

        def in_turn(series: Tensor) -> Tensor:
            return self.functions.flip(series, (0,)) if direction == "backward" else series

        batches = [mapped] if is_live is None else [mapped, is_live.tensor]
        last, (outputs,) = scan(step, first, [in_turn(batch) for batch in batches])
        outputs = in_turn(outputs)
        if is_live is not None:
            outputs = t.where(is_live, self.term(outputs), 0).tensor
        return last, outputs

    def _advancing(self, cell: Cell, weights: Mapping[str, Tensor]) -> Advance:
        """Return the step of a cell with one sweep's weights."""
        cell = cell._replace(
            candidate=self._on_terms(cell.candidate),
            gate=self._on_terms(cell.gate),
            output=self._on_terms(cell.output),
            limit=None if cell.limit is None else self._on_terms(cell.limit),
        )
        if cell.kind == "lstm":
            return self._lstm(cell, weights)
        if cell.kind == "gru":
            return self._gru(cell, weights)

        def advance(states: Tensors, mapped: Tensor) -> list[Term]:
            return [cell.candidate(self.term(mapped) + self._recalled(states, weights))]

        return advance

    def _lstm(self, cell: Cell, weights: Mapping[str, Tensor]) -> Advance:
        peepholes = self._parts(weights["peepholes"], 3, 0) if cell.has_peepholes else []

        def advance(states: Tensors, mapped: Tensor) -> list[Term]:
            total = self.term(mapped) + self._recalled(states, weights)
            sums = self._by_gate(cell, total.tensor, 1)
            output, memory = lstm_step(cell, sums, self.term(states[1]), peepholes)
            if "weight_hr" in weights:
                output = self.term(self.linear(output.tensor, weights["weight_hr"], None))
            return [output, memory]

        return advance

    def _gru(self, cell: Cell, weights: Mapping[str, Tensor]) -> Advance:
        candidate_map = self._candidate_map(cell, weights) if cell.resets_first else None

        def advance(states: Tensors, mapped: Tensor) -> list[Term]:
            of_input = self._by_gate(cell, mapped, 1)
            of_last = self._by_gate(cell, self._recalled(states, weights).tensor, 1)
            return [gru_step(cell, of_input, of_last, self.term(states[0]), candidate_map)]

        return advance

    def _candidate_map(self, cell: Cell, weights: Mapping[str, Tensor]) -> Callable[[Term], Term]:
        weight = self._by_gate(cell, weights["weight_hh"], 0)[2].tensor
        bias = None
        if "bias_hh" in weights:
            bias = self._by_gate(cell, weights["bias_hh"], 0)[2].tensor
        return lambda last: self.term(self.linear(last.tensor, weight, bias))

    def _recalled(self, states: Tensors, weights: Mapping[str, Tensor]) -> Term:
        """Return the linear map of a cell's last output."""
        return self.term(self.linear(states[0], weights["weight_hh"], weights.get("bias_hh")))

    def _by_gate(self, cell: Cell, x: Tensor, axis: int) -> list[Term]:
        """Cut an axis into a part for each gate, and put the parts in torch's order."""
        parts = self._parts(x, GATES[cell.kind], axis)
        return parts if cell.order is None else [parts[place] for place in cell.order]

    def _parts(self, x: Tensor, count: int, axis: int) -> list[Term]:
        sizes = [self.functions.dims(x)[axis] // count] * count
        return [self.term(part) for part in self.functions.split(x, sizes, axis)]

    def _on_terms(self, activation: Activation) -> Callable[[Term], Term]:
        function = activation
        if isinstance(activation, str):
            by_name = {"relu": self.relu, "sigmoid": self.sigmoid, "tanh": self.functions.tanh}
            function = by_name[activation]
        return lambda z: self.term(function(z.tensor))
