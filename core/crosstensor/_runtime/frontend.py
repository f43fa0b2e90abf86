"""What the core asks of a library that runs on the tensors of some backend."""

from typing import Any, Protocol

from crosstensor._base.typing import Dims, Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor.capabilities import Models


class Frontend(Protocol):
    """A library that is no backend, but has variables, symbolic tensors and models of its own."""

    variable_classes: tuple[type, ...]
    """The classes whose instances count as the tensor that they hold."""

    layout: str
    """The order of axes in which its variables hold weights, as `Models.layout` names it."""

    def value(self, variable: Any) -> Tensor:
        """Return the tensor that a variable holds now, with its gradient."""

    def symbolic_shape(self, x: object) -> Dims | None:
        """Return the shape of one of its tensors without values, or None if `x` is none."""

    def model_backend(self, x: object) -> str | None:
        """Name the backend on which one of its models runs, or return None if `x` is none."""

    def models(self, adapter: Adapter) -> Models:
        """Return the capability that handles its models, where they run on some backend."""
