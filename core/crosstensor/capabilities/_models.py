"""A backend's models: objects that own variables."""

import copy
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._kernels.capability import Capability


class Export(NamedTuple):
    """A model as an ONNX graph, with its tensors beside it."""

    model: Any
    """An `onnx.ModelProto` that reads the weights and constants by name, and does not hold them."""
    weights: dict[str, HostArray]
    constants: dict[str, HostArray]
    state_dict: Callable[[dict[str, Tensor]], dict[str, Any]]
    """Turns weights of any backend into what the framework loads into such a model."""


class Models(Capability):
    """Reading and replacing the values of a model's variables. By default there are no models."""

    in_place = True
    """Whether a variable can change dtype. If not, `rebuilt` makes a model whose variables have."""

    layout: str | None = None
    """Whose order of axes the framework's layers have: "torch", "paddle" or "keras"."""

    def linear_weights(self, model: Any) -> Collection[str]:
        """Name the variables that are the weights of linear layers and of convolutions."""
        return ()

    def owns(self, x: object) -> bool:
        """Tell whether `x` is one of the framework's models."""
        return False

    def variables(self, model: Any) -> Mapping[str, Any]:
        """Return parameters and buffers by name. A tied one is one object under several names."""
        raise self.unsupported("models")

    def read(self, variable: Any) -> Tensor:
        """Return a variable's present value, as a tensor that a later `replace` leaves alone."""
        raise self.unsupported("models")

    def replace(self, variable: Any, value: Tensor) -> None:
        """Give a variable a value in any dtype and on any device, keeping its identity."""
        raise self.unsupported("models")

    def assign(self, variable: Any, value: Tensor) -> None:
        """Write a value of the variable's shape, dtype and device into it."""
        self.replace(variable, value)

    def restorer(self, variable: Any) -> Callable[[], None]:
        """Return a function that undoes any later `replace` of a variable."""
        old = self.read(variable)
        return lambda: self.replace(variable, old)

    def full_precision(self, model: Any) -> Sequence[Any]:
        """Return the variables that a kernel needs in float32 beside half precision."""
        return ()

    def refresh(self, model: Any) -> None:
        """Drop what a model has derived from its variables, once some have been replaced."""

    def copy(self, model: Any) -> Any:
        """Return an independent copy of a model."""
        return copy.deepcopy(model)

    def rebuilt(self, model: Any, dtype: DType | None, device: str | None) -> Any:
        """Return a model like this one, whose variables are of a dtype and on a device."""
        raise self.unsupported("rebuilding models")

    def export(
        self,
        model: Any,
        call: Callable[[Any, Sequence[Tensor]], Sequence[Tensor]],
        example: Sequence[Tensor],
        free: Sequence[Mapping[int, Any]],
    ) -> Export:
        """Export `call(model, example)`. `free` names the lengths of each tensor that may vary."""
        raise self.unsupported("exporting a model; use its own ONNX export, and xt.onnx.load")

    def open(
        self, x: object
    ) -> tuple[Sequence[Hashable], Sequence[Any], Callable[[list[Any]], Any]] | None:
        """Take apart a container that only this framework knows: keys, children, and a way back."""
        return None
