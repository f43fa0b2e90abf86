"""What an adapter may offer beyond the protocol.

Each class here works as it is: it derives what it can and raises `UnsupportedError` for the rest.
An adapter subclasses those where its framework has more to give.
"""

from crosstensor.capabilities._exchange import Exchange
from crosstensor.capabilities._fast_path import FastPath
from crosstensor.capabilities._functions import Functions
from crosstensor.capabilities._inventory import Inventory
from crosstensor.capabilities._kernels.coverage import native, serves
from crosstensor.capabilities._layers import Layers
from crosstensor.capabilities._models import Models
from crosstensor.capabilities._sparse import SparseStorage
from crosstensor.capabilities._tracing import Tracing
from crosstensor.capabilities._transforms import Transforms

__all__ = [
    "Exchange",
    "FastPath",
    "Functions",
    "Inventory",
    "Layers",
    "Models",
    "SparseStorage",
    "Tracing",
    "Transforms",
    "native",
    "serves",
]
