"""The TensorFlow backend."""

from crosstensor import Adapter
from crosstensor_adapters.tensorflow.protocol import TensorFlowAdapter

adapter: Adapter = TensorFlowAdapter()
