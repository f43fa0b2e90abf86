"""The kernels behind `xt.nn`."""

from types import MethodType
from typing import TYPE_CHECKING

from crosstensor.capabilities._kernels.coverage import cover, rules_of, served_by
from crosstensor.capabilities._layers.losses import Losses
from crosstensor.capabilities._layers.norms import Norms
from crosstensor.capabilities._layers.products import Products
from crosstensor.capabilities._layers.resizing import Resizing

if TYPE_CHECKING:
    from crosstensor._protocol import Adapter


class Layers(Products, Resizing, Norms, Losses):
    """A backend's kernels for layers. Those that it does not give come from its array functions.

    Each has the values and the gradients of its namesake in `torch.nn.functional`. The core has
    applied every rule before it calls one, as for `Functions`, and no input is known to be empty.
    """

    def __init__(self, adapter: "Adapter") -> None:
        super().__init__(adapter)
        for name, rule in rules_of(Layers).items():
            own, served = getattr(self, name), served_by(type(self), name)
            derived = MethodType(getattr(Layers, name), self)
            setattr(self, name, cover(adapter.functions, rule, own, served, derived))
