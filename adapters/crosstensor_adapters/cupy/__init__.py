"""CuPy, whose arrays lie on a GPU."""

from crosstensor import Adapter
from crosstensor_adapters.cupy.protocol import CuPyAdapter

adapter: Adapter = CuPyAdapter()
