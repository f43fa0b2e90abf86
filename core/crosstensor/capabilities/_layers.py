"""The kernels behind `xt.nn`."""

from typing import TYPE_CHECKING

from crosstensor._kernels.nn.adaptive import AdaptivePools
from crosstensor._kernels.nn.boxes import Boxes
from crosstensor._kernels.nn.convolution import Convolutions
from crosstensor._kernels.nn.losses import Losses
from crosstensor._kernels.nn.norms import Norms
from crosstensor._kernels.nn.pixels import Pixels
from crosstensor._kernels.nn.products import Products
from crosstensor._kernels.nn.recurrence import Recurrence
from crosstensor._kernels.nn.regions import Regions
from crosstensor._kernels.nn.resizing import Resizing
from crosstensor._kernels.table import KernelTable

if TYPE_CHECKING:
    from crosstensor._runtime.adapter import Adapter


class Layers(
    Recurrence,
    Products,
    Pixels,
    Convolutions,
    AdaptivePools,
    Resizing,
    Regions,
    Boxes,
    Norms,
    Losses,
    KernelTable,
):
    """A backend's kernels for layers. Those that it does not give come from its array functions.

    Each has the values and the gradients of its namesake in `torch.nn.functional`. The core has
    applied every rule before it calls one, as for `Functions`, and no input is known to be empty.
    """

    def __init__(self, adapter: "Adapter") -> None:
        super().__init__(adapter)
        self._fill(adapter.functions)
