"""Cells that are made of other cells, or stand between them."""

# ruff: noqa: N803

from collections.abc import Iterator
from typing import Any, NoReturn

from crosstensor.shims._axes import Ints
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.gluon.nn._basic import OrderedBlocks
from crosstensor.shims.mxnet.gluon.rnn._cells import (
    HybridRecurrentCell,
    RecurrentCell,
    States,
    steps_of,
)

__all__ = [
    "BidirectionalCell", "DropoutCell", "HybridSequentialRNNCell", "ModifierCell", "ResidualCell",
    "SequentialRNNCell", "ZoneoutCell",
]  # fmt: skip


class _Composite(RecurrentCell):
    """Its states are those of its cells, in one list."""

    def _cells(self) -> list[Any]:
        return list(self._children.values())

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        return [info for cell in self._cells() for info in cell.state_info(batch_size)]

    def begin_state(self, *args: Any, **kwargs: Any) -> States:
        return [state for cell in self._cells() for state in cell.begin_state(*args, **kwargs)]

    def _merges(self, is_input_merged: bool, has_lengths: bool) -> bool:
        return self._cells()[0]._merges(False, has_lengths)

    def _shares(self, states: States) -> Iterator[tuple[Any, States]]:
        """Yield each cell with its own states."""
        for cell in self._cells():
            count = len(cell.state_info())
            yield cell, states[:count]
            states = states[count:]


def _unroll(cell: Any, steps: list[Any], states: States, lengths: Any) -> tuple[list[Any], States]:
    return cell.unroll(len(steps), steps, states, "TNC", False, lengths)


class SequentialRNNCell(OrderedBlocks, _Composite):
    """A stack of cells, each of which takes the output of the one before."""

    def forward(self, inputs: Any, states: States) -> tuple[Any, States]:
        following = []
        for cell, own in self._shares(states):
            inputs, own = cell(inputs, own)
            following += own
        return inputs, following

    def _merges(self, is_input_merged: bool, has_lengths: bool) -> bool:
        for cell in self._cells():
            is_input_merged = cell._merges(is_input_merged, has_lengths)
        return is_input_merged

    def _unrolled(self, steps: list[Any], states: States, lengths: Any) -> tuple[list[Any], States]:
        last = []
        for cell, own in self._shares(states):
            steps, own = _unroll(cell, steps, own, lengths)
            last += own
        return steps, last


class HybridSequentialRNNCell(SequentialRNNCell, HybridRecurrentCell):
    """A stack of cells, each of which takes the output of the one before."""


class DropoutCell(HybridRecurrentCell):
    """Applies dropout to its input, and has no states."""

    def __init__(
        self, rate: float, axes: Ints = (), prefix: str | None = None, params: Any = None
    ) -> None:
        super().__init__(prefix, params)
        self._rate = rate
        self._axes = axes

    def _alias(self) -> str:
        return "dropout"

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        return []

    def hybrid_forward(self, F: Any, inputs: Any, states: States) -> tuple[Any, States]:
        return F.Dropout(inputs, self._rate, axes=self._axes), states

    def _merges(self, is_input_merged: bool, has_lengths: bool) -> bool:
        return is_input_merged

    def _unrolled(self, steps: list[Any], states: States, lengths: Any) -> tuple[list[Any], States]:
        return super()._unrolled(steps, states, None)


class ModifierCell(_Composite, HybridRecurrentCell):
    """The base of cells that change what another, `base_cell`, does."""

    def __init__(self, base_cell: Any) -> None:
        super().__init__(prefix=base_cell.prefix + self._alias())
        self.base_cell = base_cell

    def _cells(self) -> list[Any]:
        return [self.base_cell]


class ResidualCell(ModifierCell):
    """Adds a cell's input to its output."""

    def hybrid_forward(self, F: Any, inputs: Any, states: States) -> tuple[Any, States]:
        output, states = self.base_cell(inputs, states)
        return F.elemwise_add(output, inputs), states

    def _unrolled(self, steps: list[Any], states: States, lengths: Any) -> tuple[list[Any], States]:
        outputs, states = _unroll(self.base_cell, steps, states, lengths)
        inputs = nd.SequenceMask(nd.stack(*steps), lengths, lengths is not None)
        return steps_of(nd.elemwise_add(nd.stack(*outputs), inputs)), states


class ZoneoutCell(ModifierCell):
    """In training, keeps each element of the last output and of the states with some chance."""

    def __init__(
        self, base_cell: Any, zoneout_outputs: float = 0.0, zoneout_states: float = 0.0
    ) -> None:
        super().__init__(base_cell)
        self.zoneout_outputs = zoneout_outputs
        self.zoneout_states = zoneout_states
        self._last: Any = None

    def _alias(self) -> str:
        return "zoneout"

    def reset(self) -> None:
        super().reset()
        self._last = None

    def hybrid_forward(self, F: Any, inputs: Any, states: States) -> tuple[Any, States]:
        def mixed(new: Any, old: Any, chance: float) -> Any:
            return F.where(F.Dropout(F.ones_like(new), chance), new, old)

        output, following = self.base_cell(inputs, states)
        last = F.zeros_like(output) if self._last is None else self._last
        self._last = mixed(output, last, self.zoneout_outputs)
        pairs = zip(following, states, strict=True)
        return self._last, [mixed(new, old, self.zoneout_states) for new, old in pairs]


class BidirectionalCell(_Composite, HybridRecurrentCell):
    """Unrolls one cell forwards and one backwards, and joins their outputs."""

    def __init__(self, l_cell: Any, r_cell: Any, output_prefix: str = "bi_") -> None:
        super().__init__(prefix="")
        self.register_child(l_cell, "l_cell")
        self.register_child(r_cell, "r_cell")

    def forward(self, *args: Any) -> NoReturn:
        raise NotImplementedError("a bidirectional cell needs the whole sequence; call its unroll")

    def _unrolled(self, steps: list[Any], states: States, lengths: Any) -> tuple[list[Any], States]:
        def mirrored(x: list[Any]) -> list[Any]:
            return steps_of(nd.SequenceReverse(nd.stack(*x), lengths, lengths is not None))

        (left, left_states), (right, right_states) = self._shares(states)
        forwards, left_states = _unroll(left, steps, left_states, lengths)
        backwards, right_states = _unroll(right, mirrored(steps), right_states, lengths)
        pairs = zip(forwards, mirrored(backwards), strict=True)
        return [nd.concat(*pair, dim=1) for pair in pairs], left_states + right_states
