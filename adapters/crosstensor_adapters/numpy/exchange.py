"""NumPy arrays are the form in which host memory crosses, so they can share any of it."""

from crosstensor._typing import Array, Tensor
from crosstensor.capabilities import Exchange


class NumPyExchange(Exchange):
    sharing = "mutable"

    def view(self, x: Tensor) -> Array:
        return self.adapter.to_numpy(x)

    def wrap(self, array: Array) -> Array:
        return array

    def copy(self, x: Tensor) -> Tensor:
        return x.copy()
