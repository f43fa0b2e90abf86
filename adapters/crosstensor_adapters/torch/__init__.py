"""The PyTorch backend."""

from crosstensor import Adapter
from crosstensor_adapters.torch.protocol import TorchAdapter

adapter: Adapter = TorchAdapter()
