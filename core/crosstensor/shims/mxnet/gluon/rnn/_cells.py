"""Cells. Each takes one input and a list of states, and returns an output and the next states."""

# ruff: noqa: N803

from collections.abc import Callable, Sequence
from typing import Any

from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.gluon._blocks import Block, HybridBlock, on_any_tensors
from crosstensor.shims.mxnet.gluon.rnn._layers import MAPS
from crosstensor.shims.mxnet_nd._recurrent import gru_step, lstm_step

__all__ = ["GRUCell", "HybridRecurrentCell", "LSTMCell", "RNNCell", "RecurrentCell"]

States = list[Any]


class RecurrentCell(Block):
    """The base of cells."""

    _counter = -1
    """The number of the current step, after which subclasses name their operators."""

    def _run(self, *args: Any, **kwargs: Any) -> Any:
        self._counter += 1
        return super()._run(*args, **kwargs)

    def reset(self) -> None:
        """Forget the last sequence."""
        self._counter = -1
        for cell in self._children.values():
            if isinstance(cell, RecurrentCell):
                cell.reset()

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        """Give the shape of each state."""
        raise NotImplementedError(f"{type(self).__name__} has no states; define its state_info")

    def begin_state(
        self, batch_size: int = 0, func: Callable[..., Any] = nd.zeros, **kwargs: Any
    ) -> States:
        """Make the first states."""
        return [func(name=self.prefix, **info | kwargs) for info in self.state_info(batch_size)]

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: States | None = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> Any:
        """Run the cell over an array or a list of steps. Return the outputs and the last states.

        The outputs are a list, or one array with `merge_outputs`, which `valid_length` implies.
        """

        def run(inputs: Any, states: States | None, lengths: Any) -> tuple[Any, States]:
            self.reset()
            axis, is_merged = layout.index("T"), isinstance(inputs, nd.NDArray)
            steps = steps_of(inputs, axis) if is_merged else list(inputs)
            if len(steps) != length:
                raise ValueError(f"there are {len(steps)} steps, not {length}; give that length")
            if states is None:
                states = self.begin_state(batch_size=steps[0].shape[0], ctx=steps[0].context)
            outputs, states = self._unrolled(steps, states, lengths)
            merges = (
                self._merges(is_merged, lengths is not None)
                if merge_outputs is None
                else merge_outputs
            )
            return nd.stack(*outputs, axis=axis) if merges else outputs, states

        return on_any_tensors(run, (inputs, begin_state, valid_length), {})

    def _merges(self, is_input_merged: bool, has_lengths: bool) -> bool:
        """Tell whether `unroll` gives one array when it is left the choice."""
        return has_lengths

    def _unrolled(self, steps: list[Any], states: States, lengths: Any) -> tuple[list[Any], States]:
        outputs, history = [], []
        for step in steps:
            output, states = self(step, states)
            outputs.append(output)
            history.append(states)
        if lengths is None:
            return outputs, states
        last = [
            nd.SequenceLast(nd.stack(*each), lengths, True) for each in zip(*history, strict=True)
        ]
        return steps_of(nd.SequenceMask(nd.stack(*outputs), lengths, True)), last

    def _get_activation(self, F: Any, inputs: Any, activation: Any, **kwargs: Any) -> Any:
        return (
            F.Activation(inputs, activation) if isinstance(activation, str) else activation(inputs)
        )


class HybridRecurrentCell(RecurrentCell, HybridBlock):
    """The base of cells that have a `hybrid_forward`."""


def steps_of(sequence: Any, axis: int = 0) -> list[Any]:
    """Cut an array along its axis of time."""
    steps = nd.split(sequence, sequence.shape[axis], axis, squeeze_axis=True)
    return steps if isinstance(steps, list) else [steps]


def add_maps(
    cell: Block, rows: int, i2h_row: Sequence[int], h2h_row: Sequence[int], inits: Sequence[Any]
) -> None:
    """Give a cell the weights and biases that map its input and its first state."""
    shapes = (rows, *i2h_row), (rows, *h2h_row), (rows,), (rows,)
    for name, shape, init in zip(MAPS, shapes, inits, strict=True):
        setattr(cell, name, cell.params.get(name, shape=shape, init=init, allow_deferred_init=True))


class _GatedCell(HybridRecurrentCell):
    _kind: str
    _gates = 1
    _states = 1

    def _build(self, hidden_size: int, input_size: int, inits: Sequence[Any]) -> None:
        self._hidden_size, self._input_size = hidden_size, input_size
        add_maps(self, self._gates * hidden_size, (input_size,), (hidden_size,), inits)

    def _alias(self) -> str:
        return self._kind

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        shape = batch_size, self._hidden_size
        return [{"shape": shape, "__layout__": "NC"} for _ in range(self._states)]

    def hybrid_forward(
        self,
        F: Any,
        inputs: Any,
        states: States,
        i2h_weight: Any,
        h2h_weight: Any,
        i2h_bias: Any,
        h2h_bias: Any,
    ) -> tuple[Any, States]:
        i2h = F.FullyConnected(inputs, i2h_weight, i2h_bias, self._gates * self._hidden_size)
        h2h = F.FullyConnected(states[0], h2h_weight, h2h_bias, self._gates * self._hidden_size)
        states = self._step(i2h, h2h, states)
        return states[0], states

    def _step(self, i2h: Any, h2h: Any, states: States) -> States:
        raise NotImplementedError


class RNNCell(_GatedCell):
    """One step of Elman's network."""

    _kind = "rnn"

    def __init__(
        self,
        hidden_size: int,
        activation: Any = "tanh",
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: Any = None,
    ) -> None:
        super().__init__(prefix, params)
        self._activation = activation
        inits = (
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        self._build(hidden_size, input_size, inits)

    def _step(self, i2h: Any, h2h: Any, states: States) -> States:
        return [self._get_activation(nd, i2h + h2h, self._activation)]


class LSTMCell(_GatedCell):
    """One step of a long short-term memory."""

    _kind, _gates, _states = "lstm", 4, 2

    def __init__(
        self,
        hidden_size: int,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: Any = None,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
    ) -> None:
        super().__init__(prefix, params)
        self._activation, self._recurrent_activation = activation, recurrent_activation
        inits = (
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        self._build(hidden_size, input_size, inits)

    def _step(self, i2h: Any, h2h: Any, states: States) -> States:
        activation = lambda x: self._get_activation(nd, x, self._activation)
        gate = lambda x: self._get_activation(nd, x, self._recurrent_activation)
        return lstm_step(i2h, h2h, states, activation, gate)


class GRUCell(_GatedCell):
    """One step of gated recurrent units."""

    _kind, _gates = "gru", 3

    def __init__(
        self,
        hidden_size: int,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: Any = None,
    ) -> None:
        super().__init__(prefix, params)
        inits = (
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        self._build(hidden_size, input_size, inits)

    def _step(self, i2h: Any, h2h: Any, states: States) -> States:
        return gru_step(i2h, h2h, states)
