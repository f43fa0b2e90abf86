"""The PyTensor backend."""

from crosstensor import Adapter
from crosstensor_adapters.pytensor.protocol import PyTensorAdapter

adapter: Adapter = PyTensorAdapter()
