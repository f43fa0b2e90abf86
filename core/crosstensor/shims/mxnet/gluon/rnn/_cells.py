"""Cells. Each takes one input and a list of states, and returns an output and the next states."""

# ruff: noqa: N803

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import crosstensor as xt
from crosstensor._kernels.nn.cells import GATES, Cell, gru_step, lstm_step
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.gluon._blocks import Block, HybridBlock, on_any_tensors
from crosstensor.shims.mxnet.gluon.rnn._layers import Initializers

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
            axis = layout.index("T")
            is_merged = isinstance(inputs, nd.NDArray)
            steps = steps_of(inputs, axis) if is_merged else list(inputs)
            if len(steps) != length:
                raise ValueError(f"there are {len(steps)} steps, not {length}; give that length")
            if states is None:
                states = self.begin_state(batch_size=steps[0].shape[0], ctx=steps[0].context)
            outputs, states = self._unrolled(steps, states, lengths)
            merges = merge_outputs
            if merges is None:
                merges = self._merges(is_merged, lengths is not None)
            if merges:
                return nd.stack(*outputs, axis=axis), states
            return outputs, states

        return on_any_tensors(run, (inputs, begin_state, valid_length), {})

    def _merges(self, is_input_merged: bool, has_lengths: bool) -> bool:
        """Tell whether `unroll` gives one array when it is left the choice."""
        return has_lengths

    def _unrolled(self, steps: list[Any], states: States, lengths: Any) -> tuple[list[Any], States]:
        outputs = []
        history = []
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
        if isinstance(activation, str):
            return F.Activation(inputs, activation)
        return activation(inputs)

    def _applying(self, activation: Any) -> Callable[[Any], Any]:
        """Return an activation, which may be a name or a block, as a function."""
        return partial(self._get_activation, nd, activation=activation)


class HybridRecurrentCell(RecurrentCell, HybridBlock):
    """The base of cells that have a `hybrid_forward`."""


def steps_of(sequence: Any, axis: int = 0) -> list[Any]:
    """Cut an array along its axis of time."""
    steps = nd.split(sequence, sequence.shape[axis], axis, squeeze_axis=True)
    return steps if isinstance(steps, list) else [steps]


def add_maps(
    block: Block,
    rows: int,
    i2h_row: Sequence[int],
    h2h_row: Sequence[int],
    initializers: Initializers,
) -> None:
    """Give a cell the weights and biases that map its input and its last output."""
    shapes = {
        "i2h_weight": (rows, *i2h_row),
        "h2h_weight": (rows, *h2h_row),
        "i2h_bias": (rows,),
        "h2h_bias": (rows,),
    }
    for name, shape in shapes.items():
        init = getattr(initializers, name)
        parameter = block.params.get(name, shape=shape, init=init, allow_deferred_init=True)
        setattr(block, name, parameter)


def next_states(
    kind: str,
    i2h: Any,
    h2h: Any,
    states: States,
    activation: Callable[[Any], Any] = xt.tanh,
    gate: Callable[[Any], Any] = xt.nn.sigmoid,
) -> States:
    """Take a step of a kind of cell, from the maps of its input and of its last output."""
    if kind == "rnn":
        return [activation(i2h + h2h)]
    cell = Cell(kind, candidate=activation, gate=gate, output=activation)
    if kind == "gru":
        return [gru_step(cell, xt.split(i2h, 3, 1), xt.split(h2h, 3, 1), states[0])]
    return list(lstm_step(cell, xt.split(i2h + h2h, 4, 1), states[1]))


def state_count(kind: str) -> int:
    return 2 if kind == "lstm" else 1


class _DenseCell(HybridRecurrentCell):
    """A cell whose two maps are dense layers."""

    _kind: str

    def _build(self, hidden_size: int, input_size: int, initializers: Initializers) -> None:
        self._hidden_size = hidden_size
        self._input_size = input_size
        self._rows = GATES[self._kind] * hidden_size
        add_maps(self, self._rows, (input_size,), (hidden_size,), initializers)

    def _alias(self) -> str:
        return self._kind

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        shape = batch_size, self._hidden_size
        return [{"shape": shape, "__layout__": "NC"} for _ in range(state_count(self._kind))]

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
        i2h = F.FullyConnected(inputs, i2h_weight, i2h_bias, self._rows)
        h2h = F.FullyConnected(states[0], h2h_weight, h2h_bias, self._rows)
        states = self._step(i2h, h2h, states)
        return states[0], states

    def _step(self, i2h: Any, h2h: Any, states: States) -> States:
        raise NotImplementedError


class RNNCell(_DenseCell):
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
        initializers = Initializers(
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        self._build(hidden_size, input_size, initializers)

    def _step(self, i2h: Any, h2h: Any, states: States) -> States:
        return next_states("rnn", i2h, h2h, states, self._applying(self._activation))


class LSTMCell(_DenseCell):
    """One step of a long short-term memory."""

    _kind = "lstm"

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
        self._activation = activation
        self._recurrent_activation = recurrent_activation
        initializers = Initializers(
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        self._build(hidden_size, input_size, initializers)

    def _step(self, i2h: Any, h2h: Any, states: States) -> States:
        activation = self._applying(self._activation)
        gate = self._applying(self._recurrent_activation)
        return next_states("lstm", i2h, h2h, states, activation, gate)


class GRUCell(_DenseCell):
    """One step of gated recurrent units."""

    _kind = "gru"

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
        initializers = Initializers(
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        self._build(hidden_size, input_size, initializers)

    def _step(self, i2h: Any, h2h: Any, states: States) -> States:
        return next_states("gru", i2h, h2h, states)
