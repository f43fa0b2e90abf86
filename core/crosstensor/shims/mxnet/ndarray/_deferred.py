"""Parameters whose shape follows from the first input.

A block hands `hybrid_forward` a stand-in for such a parameter. The first operator that gets it
works its shape out from the other arguments, by a rule in `_RULES`. As the rules belong to the
operators, a user's own layers can defer a shape too.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import crosstensor as xt
from crosstensor.shims._axes import as_tuple
from crosstensor.shims.mxnet.ndarray.ndarray import NDArray
from crosstensor.shims.mxnet_nd._recurrent import pieces

Arguments = Mapping[str, Any]
Shapes = Mapping[str, Sequence[int]]


class DeferredInitializationError(xt.Error, RuntimeError):
    """A parameter is needed before its shape is known."""


class Deferred(NDArray):
    """Stands for a parameter until `settle` gives it a shape."""

    _holds_tensor = False

    def __init__(self, parameter: Any) -> None:
        self._parameter = parameter

    def __getattr__(self, name: str) -> Any:
        # The stand-in has no `_tensor`, so each read comes here, and goes on to the parameter.
        if name != "_tensor":
            raise AttributeError(f"an NDArray has no attribute {name!r}")
        return self._parameter.data()._value()

    def _store(self, new: Any) -> None:
        self._parameter.data()._store(new)

    def _add_view(self, *view: Any) -> None:
        self._parameter.data()._add_view(*view)

    def settle(self, shape: Sequence[int]) -> None:
        self._parameter.shape = tuple(shape)
        self._parameter._finish_deferred_init()


def settle(operator: str, arguments: Arguments) -> None:
    """Give the stand-ins among an operator's arguments their shapes, where it has a rule."""
    if operator not in _RULES:
        return
    for name, shape in _RULES[operator](arguments).items():
        if isinstance(arguments[name], Deferred):
            arguments[name].settle(shape)


def _dense(given: Arguments) -> Shapes:
    dims = given["data"].shape
    units = given["num_hidden"]
    inputs = math.prod(dims[1:]) if given["flatten"] else dims[-1]
    return {"weight": (units, inputs), "bias": (units,)}


def convolution_weight(
    channels: int, filters: int, groups: int, kernel: Sequence[int], layout: str, transposed: bool
) -> tuple[int, ...]:
    """Return the shape of the weight of a convolution."""
    if transposed:
        whole = channels
        per_group = filters // groups
    else:
        whole = filters
        per_group = channels // groups
    if layout.endswith("C"):
        return (whole, *kernel, per_group)
    return (whole, per_group, *kernel)


def _convolution(given: Arguments) -> Shapes:
    layout = given["layout"] or ""
    filters = given["num_filter"]
    channels = given["data"].shape[-1 if layout.endswith("C") else 1]
    kernel = as_tuple(given["kernel"])
    is_transposed = "adj" in given  # Only Deconvolution has this argument.
    weight = convolution_weight(
        channels, filters, given["num_group"], kernel, layout, is_transposed
    )
    return {"weight": weight, "bias": (filters,)}


def _per_channel(given: Arguments) -> Shapes:
    shape = (given["data"].shape[given.get("axis", 1)],)
    return {name: shape for name in ("gamma", "beta", "moving_mean", "moving_var") if name in given}


def _per_group(given: Arguments) -> Shapes:
    shape = (given["num_groups"],)
    return {"gamma": shape, "beta": shape}


def _embedding(given: Arguments) -> Shapes:
    return {"weight": (given["input_dim"], given["output_dim"])}


def _recurrent(given: Arguments) -> Shapes:
    names = ("state_size", "num_layers", "bidirectional", "projection_size")
    layout = pieces(given["mode"], given["data"].shape[2], *[given[name] for name in names])
    return {"parameters": (sum([math.prod(piece.shape) for piece in layout]),)}


_RULES: dict[str, Callable[[Arguments], Shapes]] = {
    "FullyConnected": _dense,
    "Convolution": _convolution,
    "Deconvolution": _convolution,
    "DeformableConvolution": _convolution,
    "ModulatedDeformableConvolution": _convolution,
    "BatchNorm": _per_channel,
    "InstanceNorm": _per_channel,
    "LayerNorm": _per_channel,
    "LeakyReLU": _per_channel,
    "GroupNorm": _per_group,
    "Embedding": _embedding,
    "RNN": _recurrent,
}
