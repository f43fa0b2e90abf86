"""The NumPy backend."""

from crosstensor import Adapter
from crosstensor_adapters.numpy.protocol import NumPyAdapter

adapter: Adapter = NumPyAdapter()
