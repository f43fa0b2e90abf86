"""Recurrent layers, which take whole sequences. Given states, they also return the last ones."""

# ruff: noqa: N803

from collections.abc import Callable, Mapping
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import DTypeLike
from crosstensor._calls.options import choice
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.gluon._blocks import HybridBlock
from crosstensor.shims.mxnet_nd._recurrent import Piece, pieces

__all__ = ["GRU", "LSTM", "RNN"]

MAPS = ("i2h_weight", "h2h_weight", "i2h_bias", "h2h_bias")


class _RNNLayer(HybridBlock):
    def _build(
        self,
        mode: str,
        sizes: tuple[int, int, int],
        layout: str,
        dropout: float,
        bidirectional: bool,
        inits: Mapping[str, Any],
        dtype: DTypeLike,
        **options: Any,
    ) -> None:
        self._input_size, self._hidden_size, self._num_layers = sizes
        self._mode, self._layout = mode, choice("layout", layout, ("tnc", "ntc")).upper()
        self._dropout, self._dir, self._options = dropout, 2 if bidirectional else 1, options
        self._projection_size = options.get("projection_size")
        by_cell = sorted(self._pieces(self._input_size), key=lambda x: (int(x.cell[1:]), x.cell))
        for cell, name, shape in by_cell:
            made = self.params.get(
                f"{cell}_{name}",
                shape=shape,
                init=inits[name],
                dtype=dtype,
                allow_deferred_init=True,
            )
            setattr(self, f"{cell}_{name}", made)

    def __init__(self, use_sequence_length: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._use_sequence_length = use_sequence_length

    def _pieces(self, inputs: int) -> list[Piece]:
        sizes = inputs, self._hidden_size, self._num_layers
        return pieces(self._mode, *sizes, self._dir == 2, self._projection_size)

    def _saved_name(self, attribute: str) -> str:
        # These layers were once made of cells, and checkpoints have kept the names of those.
        cell, _, name = attribute.partition("_")
        side = f"{cell[0]}_cell." if self._dir == 2 else ""
        return f"_unfused.{cell[1:]}.{side}{name}"

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        """Give the shape and dtype of each state."""
        widths = [self._projection_size or self._hidden_size, self._hidden_size]
        dtype, count = self._reg_params["l0_h2h_weight"].dtype, self._num_layers * self._dir
        return [
            {"shape": (count, batch_size, width), "__layout__": "LNC", "dtype": dtype}
            for width in widths[: 2 if self._mode == "lstm" else 1]
        ]

    def begin_state(
        self, batch_size: int = 0, func: Callable[..., Any] = nd.zeros, **kwargs: Any
    ) -> list[Any]:
        """Make the first states."""
        return [func(name=self.prefix, **info | kwargs) for info in self.state_info(batch_size)]

    def infer_shape(self, *args: Any) -> None:
        for cell, name, shape in self._pieces(args[0].shape[2]):
            self._reg_params[f"{cell}_{name}"].shape = shape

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
        parts = [F.reshape(weights[f"{x.cell}_{x.name}"], -1) for x in self._pieces(0)]
        outputs, *last = F.RNN(
            inputs,
            F.concat(*parts, dim=0),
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
        outputs = F.swapaxes(outputs, 0, 1) if self._layout == "NTC" else outputs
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
        super().__init__(**kwargs)
        inits = (
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        mode, sizes = (
            f"rnn_{choice('activation', activation, ('relu', 'tanh'))}",
            (input_size, hidden_size, num_layers),
        )
        self._build(
            mode, sizes, layout, dropout, bidirectional, dict(zip(MAPS, inits, strict=True)), dtype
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
        super().__init__(**kwargs)
        inits = (
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        self._build(
            "lstm",
            (input_size, hidden_size, num_layers),
            layout,
            dropout,
            bidirectional,
            dict(zip(MAPS, inits, strict=True), h2r_weight=h2r_weight_initializer),
            dtype,
            projection_size=projection_size,
            lstm_state_clip_min=state_clip_min,
            lstm_state_clip_max=state_clip_max,
            lstm_state_clip_nan=state_clip_nan,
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
        super().__init__(**kwargs)
        inits = (
            i2h_weight_initializer,
            h2h_weight_initializer,
            i2h_bias_initializer,
            h2h_bias_initializer,
        )
        sizes = input_size, hidden_size, num_layers
        self._build(
            "gru", sizes, layout, dropout, bidirectional, dict(zip(MAPS, inits, strict=True)), dtype
        )
