"""`mxnet.gluon.contrib.rnn`: cells with a projection, with convolutions, or with lasting masks."""

# ruff: noqa: N803

from collections.abc import Sequence
from functools import partial
from typing import Any

from crosstensor._calls.options import choice
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.gluon.rnn import HybridRecurrentCell, ModifierCell
from crosstensor.shims.mxnet.gluon.rnn._cells import States, add_maps
from crosstensor.shims.mxnet_nd._recurrent import gru_step, lstm_step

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
        self.drop_inputs, self.drop_outputs = drop_inputs, drop_outputs
        self.drop_states = drop_states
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
            if rate and role not in self._masks:
                self._masks[role] = F.Dropout(F.ones_like(x), rate)
            return x * self._masks[role] if rate else x

        states = [*[dropped(x, "state", self.drop_states) for x in states[:1]], *states[1:]]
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
        self._hidden_size, self._input_size = hidden_size, input_size
        self._projection_size = projection_size
        weights = i2h_weight_initializer, h2h_weight_initializer
        inits = *weights, i2h_bias_initializer, h2h_bias_initializer
        add_maps(self, 4 * hidden_size, (input_size,), (projection_size,), inits)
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
        i2h, h2h = [
            F.FullyConnected(x, maps[f"{n}_weight"], maps[f"{n}_bias"], 4 * self._hidden_size)
            for n, x in (("i2h", inputs), ("h2h", states[0]))
        ]
        hidden, cell = lstm_step(i2h, h2h, states)
        output = F.FullyConnected(hidden, h2r_weight, None, self._projection_size, no_bias=True)
        return output, [output, cell]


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
        self._layout, self._activation = f"NC{'DHW'[-self._axes :]}", activation
        choice("conv_layout", conv_layout or self._layout, [self._layout.lower()])
        given = i2h_kernel, i2h_pad, i2h_dilate, h2h_kernel, h2h_dilate
        kernel, pad, dilate, own_kernel, own_dilate = [as_tuple(x, self._axes) for x in given]
        if not all([n % 2 for n in own_kernel]):
            raise ValueError(f"the h2h_kernel {h2h_kernel} has no middle; give odd lengths")
        own_pad = tuple([n // 2 * gap for n, gap in zip(own_kernel, own_dilate, strict=True)])
        filters = hidden_channels * {"rnn": 1, "gru": 3, "lstm": 4}[self._kind]
        self._windows = {
            "i2h": {"kernel": kernel, "pad": pad, "dilate": dilate, "num_filter": filters},
            "h2h": {
                "kernel": own_kernel,
                "pad": own_pad,
                "dilate": own_dilate,
                "num_filter": filters,
            },
        }
        sizes = zip(input_shape[1:], kernel, pad, dilate, strict=True)
        self._state_shape = hidden_channels, *[n + 2 * p - gap * (k - 1) for n, k, p, gap in sizes]
        weights = i2h_weight_initializer, h2h_weight_initializer
        inits = *weights, i2h_bias_initializer, h2h_bias_initializer
        add_maps(self, filters, (input_shape[0], *kernel), (hidden_channels, *own_kernel), inits)

    def _alias(self) -> str:
        return f"conv_{self._kind}"

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        info = {"shape": (batch_size, *self._state_shape), "__layout__": self._layout}
        return [dict(info) for _ in range(2 if self._kind == "lstm" else 1)]

    def hybrid_forward(
        self, F: Any, inputs: Any, states: States, **maps: Any
    ) -> tuple[Any, States]:
        i2h, h2h = [
            F.Convolution(x, maps[f"{n}_weight"], maps[f"{n}_bias"], **self._windows[n])
            for n, x in (("i2h", inputs), ("h2h", states[0]))
        ]
        activation = partial(self._get_activation, F, activation=self._activation)
        if self._kind == "rnn":
            states = [activation(i2h + h2h)]
        else:
            states = (lstm_step if self._kind == "lstm" else gru_step)(i2h, h2h, states, activation)
        return states[0], states


class Conv1DRNNCell(_ConvCell):
    """One step of Elman's network, with convolutions along one axis."""

    _axes, _kind = 1, "rnn"


class Conv2DRNNCell(_ConvCell):
    """One step of Elman's network, with convolutions along two axes."""

    _axes, _kind = 2, "rnn"


class Conv3DRNNCell(_ConvCell):
    """One step of Elman's network, with convolutions along three axes."""

    _axes, _kind = 3, "rnn"


class Conv1DLSTMCell(_ConvCell):
    """One step of a long short-term memory, with convolutions along one axis."""

    _axes, _kind = 1, "lstm"


class Conv2DLSTMCell(_ConvCell):
    """One step of a long short-term memory, with convolutions along two axes."""

    _axes, _kind = 2, "lstm"


class Conv3DLSTMCell(_ConvCell):
    """One step of a long short-term memory, with convolutions along three axes."""

    _axes, _kind = 3, "lstm"


class Conv1DGRUCell(_ConvCell):
    """One step of gated recurrent units, with convolutions along one axis."""

    _axes, _kind = 1, "gru"


class Conv2DGRUCell(_ConvCell):
    """One step of gated recurrent units, with convolutions along two axes."""

    _axes, _kind = 2, "gru"


class Conv3DGRUCell(_ConvCell):
    """One step of gated recurrent units, with convolutions along three axes."""

    _axes, _kind = 3, "gru"


__getattr__ = lookup(__name__, __all__)
