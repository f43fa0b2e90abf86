"""The kernels behind `xt.nn`."""

from types import MethodType
from typing import TYPE_CHECKING

from crosstensor.capabilities._kernels.coverage import ALL, Rule, cover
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
        for name, rule in _RULES.items():
            derivation, own = getattr(Layers, name), getattr(self, name)
            declared = next(vars(cls)[name] for cls in type(self).__mro__ if name in vars(cls))
            served = () if declared is derivation else getattr(declared, "dtypes", ALL)
            derived = MethodType(derivation, self)
            setattr(self, name, cover(adapter.functions, rule, own, served, derived))


_RULES: dict[str, Rule] = {
    name: member.rule
    for area in Layers.__mro__
    for name, member in vars(area).items()
    if hasattr(member, "rule")
}
