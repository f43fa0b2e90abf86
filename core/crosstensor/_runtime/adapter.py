"""The protocol that each backend implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from crosstensor._base import devices, dtypes
from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Dims, HostArray, Tensor
from crosstensor.capabilities import (
    Exchange,
    Functions,
    Inventory,
    Layers,
    Models,
    SparseStorage,
    Tracing,
    Transforms,
)


class Adapter(ABC):
    """One framework, as crosstensor sees it. The core checks every argument before it calls."""

    __module__ = "crosstensor"

    name: str

    def __init__(self) -> None:
        """Start with the default of each capability. A subclass replaces those that it has."""
        self.inventory = Inventory(self)
        self.functions = Functions(self)
        self.exchange = Exchange(self)
        self.sparse = SparseStorage(self)
        self.models = Models(self)
        self.layers = Layers(self)
        self.transforms = Transforms(self)
        self.tracing = Tracing(self)

    @abstractmethod
    def owns(self, x: object) -> bool:
        """Tell whether `x` is a tensor of this framework. The answer is kept for its class."""

    @abstractmethod
    def to_dense(self, x: Tensor) -> Tensor:
        """Densify a sparse tensor, summing duplicate entries."""

    @abstractmethod
    def swapaxes(self, x: Tensor, axis1: int, axis2: int) -> Tensor:
        """Exchange two axes, both counted from the front."""

    @abstractmethod
    def constant_shape(self, x: Tensor) -> Sequence[int | None]:
        """List the values of a short 1-D integer tensor, with None for each that is not known."""

    @abstractmethod
    def to(self, x: Tensor, device: str | None, dtype: DType | None) -> Tensor:
        """Move and cast within this framework. None leaves the device or the dtype as it is."""

    @abstractmethod
    def to_numpy(self, x: Tensor) -> HostArray:
        """Return the values of a dense tensor. The array may share its memory."""

    @abstractmethod
    def from_numpy(self, array: HostArray) -> Tensor:
        """Make a CPU tensor of the array's dtype. It may keep the array, which is its alone."""

    def has_gradients(self) -> bool:
        """Tell whether the framework has an autograd, as shown by a `vjp` of the adapter's own."""
        return type(self.transforms).vjp is not Transforms.vjp

    def dtype(self, x: Tensor) -> DType:
        return dtypes.named(dtypes.name_of(x.dtype) or str(x.dtype))

    def device(self, x: Tensor) -> str:
        name = str(getattr(x, "device", "cpu"))
        return devices.neutral_name(name) or name

    def static_shape(self, x: Tensor) -> Dims | None:
        return tuple(x.shape)

    def rank(self, x: Tensor) -> int | None:
        dims = self.static_shape(x)
        return None if dims is None else len(dims)

    def is_sparse(self, x: Tensor) -> bool:
        return bool(getattr(x, "is_sparse", False))
