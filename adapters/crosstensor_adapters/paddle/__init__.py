"""The Paddle backend."""

from crosstensor import Adapter
from crosstensor_adapters.paddle.protocol import PaddleAdapter

adapter: Adapter = PaddleAdapter()
