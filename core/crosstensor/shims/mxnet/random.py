"""`mxnet.random`: the seed, and the functions of `nd.random`."""

from typing import TYPE_CHECKING, Any

from crosstensor.shims._missing import lookup
from crosstensor.shims._modes import stream
from crosstensor.shims.mxnet.ndarray import random as _draws
from crosstensor.shims.mxnet.ndarray.random import *


def seed(seed_state: int, ctx: Any = "all") -> None:
    """Restart the stream that all devices and backends share. Its numbers are not MXNet's."""
    stream.restart(int(seed_state))


if not TYPE_CHECKING:
    __all__ = ["seed", *_draws.__all__]
    __getattr__ = lookup(__name__, __all__)
