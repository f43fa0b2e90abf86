"""`mxnet.gluon.contrib.rnn`: cells with a projection, with convolutions, or with lasting masks."""

# ruff: noqa: N803

from collections.abc import Sequence
from typing import Any

from crosstensor._calls.options import choice
from crosstensor._kernels.nn.cells import GATES
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.gluon.rnn import HybridRecurrentCell, ModifierCell
from crosstensor.shims.mxnet.gluon.rnn._cells import States, add_maps, next_states, state_count
from crosstensor.shims.mxnet.gluon.rnn._layers import Initializers

__all__ = [
    "Conv1DGRUCell",
    "Conv1DLSTMCell",
    "Conv1DRNNCell",
    "Conv2DGRUCell",
    "Conv2DLSTMCell",
    "Conv2DRNNCell",
    "Conv3DGRUCell",
    "Conv3DLSTMCell",
    "Conv3DRNNCell",
    "LSTMPCell",
    "VariationalDropoutCell",
]

_LAYOUTS = {1: "NCW", 2: "NCHW", 3: "NCDHW"}


class VariationalDropoutCell(ModifierCell):
    """Applies dropout to a cell's input, first state and output, alike at each step."""

    def __init__(
        self,
        base_cell: Any,
        drop_inputs: float = 0.0,
        drop_states: float = 0.0,
        drop_outputs: float = 0.0,
    ) -> None:
        super().__init__(base_cell)
        self.drop_inputs = drop_inputs
        self.drop_states = drop_states
        self.drop_outputs = drop_outputs
        self._masks: dict[str, Any] = {}

    def _alias(self) -> str:
        return "vardrop"

    def reset(self) -> None:
        super().reset()
        self._masks = {}

    def _merges(self, is_input_merged: bool, has_lengths: bool) -> bool:
        return has_lengths or not self.drop_states

    def hybrid_forward(self, F: Any, inputs: Any, states: States) -> tuple[Any, States]:
        def dropped(x: Any, role: str, rate: float) -> Any:
            if not rate:
                return x
            if role not in self._masks:
                self._masks[role] = F.Dropout(F.ones_like(x), rate)
            return x * self._masks[role]

        if states:
            states = [dropped(states[0], "state", self.drop_states), *states[1:]]
        output, states = self.base_cell(dropped(inputs, "input", self.drop_inputs), states)
        return dropped(output, "output", self.drop_outputs), states


class LSTMPCell(HybridRecurrentCell):
    """One step of a long short-term memory, whose output is projected."""

    def __init__(
        self,
        hidden_size: int,
        projection_size: int,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        h2r_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: Any = None,
    ) -> None:
        super().__init__(prefix, params)
        self._hidden_size = hidden_size
        self._input_size = input_size
        self._projection_size = projection_size
        initializers = Initializers(
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        add_maps(self, 4 * hidden_size, (input_size,), (projection_size,), initializers)
        self.h2r_weight = self.params.get(
            "h2r_weight", shape=(projection_size, hidden_size), init=h2r_weight_initializer
        )

    def _alias(self) -> str:
        return "lstmp"

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        widths = self._projection_size, self._hidden_size
        return [{"shape": (batch_size, width), "__layout__": "NC"} for width in widths]

    def hybrid_forward(
        self, F: Any, inputs: Any, states: States, h2r_weight: Any, **maps: Any
    ) -> tuple[Any, States]:
        rows = 4 * self._hidden_size
        i2h = F.FullyConnected(inputs, maps["i2h_weight"], maps["i2h_bias"], rows)
        h2h = F.FullyConnected(states[0], maps["h2h_weight"], maps["h2h_bias"], rows)
        hidden, memory = next_states("lstm", i2h, h2h, states)
        output = F.FullyConnected(hidden, h2r_weight, None, self._projection_size, no_bias=True)
        return output, [output, memory]


class _ConvCell(HybridRecurrentCell):
    """A cell whose two maps are convolutions. `input_shape` is that of one item, channels first."""

    _axes: int
    _kind: str

    def __init__(
        self,
        input_shape: Sequence[int],
        hidden_channels: int,
        i2h_kernel: Ints,
        h2h_kernel: Ints,
        i2h_pad: Ints = 0,
        i2h_dilate: Ints = 1,
        h2h_dilate: Ints = 1,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        conv_layout: str | None = None,
        activation: Any = "tanh",
        prefix: str | None = None,
        params: Any = None,
    ) -> None:
        super().__init__(prefix, params)
        self._layout = _LAYOUTS[self._axes]
        self._activation = activation
        choice("conv_layout", conv_layout or self._layout, [self._layout.lower()])
        filters = hidden_channels * GATES[self._kind]

        kernel = as_tuple(i2h_kernel, self._axes)
        pad = as_tuple(i2h_pad, self._axes)
        dilate = as_tuple(i2h_dilate, self._axes)
        self._i2h = {"kernel": kernel, "pad": pad, "dilate": dilate, "num_filter": filters}
        axes = zip(input_shape[1:], kernel, pad, dilate, strict=True)
        lengths = [length + 2 * padding - gap * (size - 1) for length, size, padding, gap in axes]
        self._state_shape = hidden_channels, *lengths

        # The map of the last output is padded so that it keeps the state's shape.
        own_kernel = as_tuple(h2h_kernel, self._axes)
        own_dilate = as_tuple(h2h_dilate, self._axes)
        if not all([size % 2 for size in own_kernel]):
            raise ValueError(f"the h2h_kernel {h2h_kernel} has no middle; give odd lengths")
        own_pad = tuple([size // 2 * gap for size, gap in zip(own_kernel, own_dilate, strict=True)])
        self._h2h = {
            "kernel": own_kernel,
            "pad": own_pad,
            "dilate": own_dilate,
            "num_filter": filters,
        }

        initializers = Initializers(
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        add_maps(
            self, filters, (input_shape[0], *kernel), (hidden_channels, *own_kernel), initializers
        )

    def _alias(self) -> str:
        return f"conv_{self._kind}"

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        info = {"shape": (batch_size, *self._state_shape), "__layout__": self._layout}
        return [dict(info) for _ in range(state_count(self._kind))]

    def hybrid_forward(
        self, F: Any, inputs: Any, states: States, **maps: Any
    ) -> tuple[Any, States]:
        i2h = F.Convolution(inputs, maps["i2h_weight"], maps["i2h_bias"], **self._i2h)
        h2h = F.Convolution(states[0], maps["h2h_weight"], maps["h2h_bias"], **self._h2h)
        states = next_states(self._kind, i2h, h2h, states, self._applying(self._activation))
        return states[0], states


class Conv1DRNNCell(_ConvCell):
    """One step of Elman's network, with convolutions along one axis."""

    _axes = 1
    _kind = "rnn"


class Conv2DRNNCell(_ConvCell):
    """One step of Elman's network, with convolutions along two axes."""

    _axes = 2
    _kind = "rnn"


class Conv3DRNNCell(_ConvCell):
    """One step of Elman's network, with convolutions along three axes."""

    _axes = 3
    _kind = "rnn"


class Conv1DLSTMCell(_ConvCell):
    """One step of a long short-term memory, with convolutions along one axis."""

    _axes = 1
    _kind = "lstm"


class Conv2DLSTMCell(_ConvCell):
    """One step of a long short-term memory, with convolutions along two axes."""

    _axes = 2
    _kind = "lstm"


class Conv3DLSTMCell(_ConvCell):
    """One step of a long short-term memory, with convolutions along three axes."""

    _axes = 3
    _kind = "lstm"


class Conv1DGRUCell(_ConvCell):
    """One step of gated recurrent units, with convolutions along one axis."""

    _axes = 1
    _kind = "gru"


class Conv2DGRUCell(_ConvCell):
    """One step of gated recurrent units, with convolutions along two axes."""

    _axes = 2
    _kind = "gru"


class Conv3DGRUCell(_ConvCell):
    """One step of gated recurrent units, with convolutions along three axes."""

    _axes = 3
    _kind = "gru"


__getattr__ = lookup(__name__, __all__)
