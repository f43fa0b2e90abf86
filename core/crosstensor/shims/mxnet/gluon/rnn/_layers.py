"""Recurrent layers, which take whole sequences. Given states, they also return the last ones."""

# ruff: noqa: N803

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

import crosstensor as xt
from crosstensor._base.typing import DTypeLike
from crosstensor._calls.options import choice
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.gluon._blocks import HybridBlock
from crosstensor.shims.mxnet_nd._recurrent import Piece, pieces

__all__ = ["GRU", "LSTM", "RNN"]


class Initializers(NamedTuple):
    """What gives the first values to the weights of a recurrent layer or cell."""

    i2h_weight: Any
    h2h_weight: Any
    i2h_bias: Any
    h2h_bias: Any
    h2r_weight: Any = None


class _RNNLayer(HybridBlock):
    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int,
        layout: str,
        dropout: float,
        bidirectional: bool,
        initializers: Initializers,
        dtype: DTypeLike,
        options: Mapping[str, Any],
        /,
        use_sequence_length: bool = False,
        **kwargs: Any,
    ) -> None:
        """`options` are the further arguments of the operator `RNN`."""
        super().__init__(**kwargs)
        self._mode = mode
        self._input_size = input_size
        self._hidden_size = hidden_size
        self._num_layers = num_layers
        self._layout = choice("layout", layout, ("tnc", "ntc")).upper()
        self._dropout = dropout
        self._dir = 2 if bidirectional else 1
        self._options = options
        self._projection_size = options.get("projection_size")
        self._use_sequence_length = use_sequence_length
        for piece in sorted(self._pieces(input_size), key=attrgetter("layer", "side")):
            parameter = self.params.get(
                piece.name,
                shape=piece.shape,
                init=getattr(initializers, piece.role),
                dtype=dtype,
                allow_deferred_init=True,
            )
            setattr(self, piece.name, parameter)

    def _pieces(self, inputs: int) -> list[Piece]:
        sizes = inputs, self._hidden_size, self._num_layers
        return pieces(self._mode, *sizes, self._dir == 2, self._projection_size)

    def _saved_name(self, attribute: str) -> str:
        # MXNet's checkpoints name these weights as those of a stack of cells.
        for piece in self._pieces(0):
            if piece.name == attribute:
                side = f"{piece.side}_cell." if self._dir == 2 else ""
                return f"_unfused.{piece.layer}.{side}{piece.role}"
        return attribute

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        """Give the shape and dtype of each state."""
        widths = [self._projection_size or self._hidden_size]
        if self._mode == "lstm":
            widths.append(self._hidden_size)
        dtype = self._reg_params["l0_h2h_weight"].dtype
        count = self._num_layers * self._dir
        return [
            {"shape": (count, batch_size, width), "__layout__": "LNC", "dtype": dtype}
            for width in widths
        ]

    def begin_state(
        self, batch_size: int = 0, func: Callable[..., Any] = nd.zeros, **kwargs: Any
    ) -> list[Any]:
        """Make the first states."""
        return [func(name=self.prefix, **info | kwargs) for info in self.state_info(batch_size)]

    def infer_shape(self, *args: Any) -> None:
        for piece in self._pieces(args[0].shape[2]):
            self._reg_params[piece.name].shape = piece.shape

    def hybrid_forward(
        self, F: Any, inputs: Any, states: Any = None, sequence_length: Any = None, **weights: Any
    ) -> Any:
        if self._layout == "NTC":
            inputs = F.swapaxes(inputs, 0, 1)
        if states is None:
            first = self.begin_state(inputs.shape[1], ctx=inputs.context, dtype=inputs.dtype)
        else:
            first = [states] if isinstance(states, nd.NDArray) else states
        for state, info in zip(first, self.state_info(inputs.shape[1]), strict=True):
            xt.static_shape(state).merge([n if type(n) is int else None for n in info["shape"]])
        flat_weights = [F.reshape(weights[piece.name], -1) for piece in self._pieces(0)]
        outputs, *last = F.RNN(
            inputs,
            F.concat(*flat_weights, dim=0),
            *first,
            sequence_length=sequence_length if self._use_sequence_length else None,
            use_sequence_length=self._use_sequence_length,
            state_size=self._hidden_size,
            num_layers=self._num_layers,
            bidirectional=self._dir == 2,
            mode=self._mode,
            p=self._dropout,
            state_outputs=True,
            **self._options,
        )
        if self._layout == "NTC":
            outputs = F.swapaxes(outputs, 0, 1)
        return outputs if states is None else (outputs, last)


class RNN(_RNNLayer):
    """Elman's network, with the activation "relu" or "tanh"."""

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        activation: str = "relu",
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        dtype: DTypeLike = "float32",
        **kwargs: Any,
    ) -> None:
        initializers = Initializers(
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        mode = "rnn_" + choice("activation", activation, ("relu", "tanh"))
        super().__init__(
            mode,
            input_size,
            hidden_size,
            num_layers,
            layout,
            dropout,
            bidirectional,
            initializers,
            dtype,
            {},
            **kwargs,
        )


class LSTM(_RNNLayer):
    """Long short-term memory. Its states are the output and the cell."""

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        input_size: int = 0,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        projection_size: int | None = None,
        h2r_weight_initializer: Any = None,
        state_clip_min: float | None = None,
        state_clip_max: float | None = None,
        state_clip_nan: bool = False,
        dtype: DTypeLike = "float32",
        **kwargs: Any,
    ) -> None:
        initializers = Initializers(
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
            h2r_weight_initializer,
        )
        options = {
            "projection_size": projection_size,
            "lstm_state_clip_min": state_clip_min,
            "lstm_state_clip_max": state_clip_max,
            "lstm_state_clip_nan": state_clip_nan,
        }
        super().__init__(
            "lstm",
            input_size,
            hidden_size,
            num_layers,
            layout,
            dropout,
            bidirectional,
            initializers,
            dtype,
            options,
            **kwargs,
        )


class GRU(_RNNLayer):
    """Gated recurrent units."""

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        input_size: int = 0,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        dtype: DTypeLike = "float32",
        **kwargs: Any,
    ) -> None:
        initializers = Initializers(
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        super().__init__(
            "gru",
            input_size,
            hidden_size,
            num_layers,
            layout,
            dropout,
            bidirectional,
            initializers,
            dtype,
            {},
            **kwargs,
        )
