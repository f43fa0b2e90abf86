"""Sharing memory with PyTensor's constants."""

import pytensor.tensor as pt
from pytensor.tensor.variable import TensorConstant, TensorVariable

from crosstensor._typing import Array
from crosstensor.capabilities import Exchange


class PyTensorExchange(Exchange):
    sharing = "immutable"

    def view(self, x: TensorVariable) -> Array | None:
        if not isinstance(x, TensorConstant):
            return None
        view: Array = x.data.view()
        view.flags.writeable = False
        return view

    def wrap(self, array: Array) -> TensorConstant | None:
        return pt.constant(array) if array.flags.aligned else None

    def copy(self, x: TensorVariable) -> TensorVariable:
        return self.load(x.data) if isinstance(x, TensorConstant) else x.copy()
