"""The protocol on PyTorch."""

import torch

from crosstensor import Adapter, ConversionError, DType
from crosstensor.capabilities import Dims, HostArray
from crosstensor.capabilities.dtypes import named
from crosstensor_adapters.torch.exchange import TorchExchange, as_array, as_tensor
from crosstensor_adapters.torch.functions import TorchFunctions
from crosstensor_adapters.torch.inventory import (
    NEUTRAL,
    TorchInventory,
    native_device,
    native_dtype,
    neutral_device,
)
from crosstensor_adapters.torch.layers import TorchLayers
from crosstensor_adapters.torch.models import TorchModels
from crosstensor_adapters.torch.modes import is_recording
from crosstensor_adapters.torch.sparse import LAYOUTS, TorchSparse
from crosstensor_adapters.torch.tracing import TorchTracing, static_dims
from crosstensor_adapters.torch.transforms import TorchTransforms


class TorchAdapter(Adapter):
    name = "torch"

    def __init__(self) -> None:
        super().__init__()
        self.inventory = TorchInventory(self)
        self.functions = TorchFunctions(self)
        self.exchange = TorchExchange(self)
        self.sparse = TorchSparse(self)
        self.models = TorchModels(self)
        self.layers = TorchLayers(self)
        self.transforms = TorchTransforms(self)
        self.tracing = TorchTracing(self)

    def owns(self, x: object) -> bool:
        return isinstance(x, torch.Tensor)

    def to_dense(self, x: torch.Tensor) -> torch.Tensor:
        return self.sparse.densify(x)

    def swapaxes(self, x: torch.Tensor, axis1: int, axis2: int) -> torch.Tensor:
        if x.layout in LAYOUTS:
            return self.sparse.swapaxes(x, axis1, axis2)
        return torch.transpose(x, axis1, axis2)

    def constant_shape(self, x: torch.Tensor) -> list[int | None]:
        return self.tracing.entries(x)

    def to(self, x: torch.Tensor, device: str | None, dtype: DType | None) -> torch.Tensor:
        if dtype is not None and x.layout in LAYOUTS:
            return self.sparse.to(x, device, dtype)
        if device is not None and x.is_meta:
            raise self.tracing.no_value()
        if device is None and dtype is not None:
            return x.to(dtype=native_dtype(dtype))
        wanted = None if dtype is None else native_dtype(dtype)
        return x.to(device=native_device(device), dtype=wanted)

    def to_numpy(self, x: torch.Tensor) -> HostArray:
        if x.is_nested or type(x).__name__ in ("MaskedTensor", "DTensor"):
            kind = "nested tensor" if x.is_nested else type(x).__name__
            raise ConversionError(f"a {kind} is more than its values; make it a plain tensor first")
        if self.tracing.is_traced(x):
            raise self.tracing.no_value()
        x = x.detach()
        if x.is_mkldnn:
            x = x.to_dense()
        return as_array(x.cpu().resolve_conj().resolve_neg())

    def from_numpy(self, array: HostArray) -> torch.Tensor:
        if torch.compiler.is_dynamo_compiling():
            # Compiled code passes the caller's own array, as it cannot make the usual private copy.
            return torch.asarray(array, copy=True)
        return as_tensor(array)

    def dtype(self, x: torch.Tensor) -> DType:
        return NEUTRAL.get(x.dtype) or named(str(x.dtype).removeprefix("torch."))

    def device(self, x: torch.Tensor) -> str:
        return "cpu" if x.is_cpu else neutral_device(x.device)

    def static_shape(self, x: torch.Tensor) -> Dims:
        if type(x) is torch.Tensor and not is_recording():
            return tuple(x.shape)
        return static_dims(x)

    def rank(self, x: torch.Tensor) -> int:
        return x.ndim

    def is_sparse(self, x: torch.Tensor) -> bool:
        return x.layout in LAYOUTS
