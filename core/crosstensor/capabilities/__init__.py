"""What an adapter may offer beyond the protocol, and the helpers that it may use.

Each class here works as it is: it derives what it can and raises `UnsupportedError` for the rest.
An adapter subclasses those where its framework has more to give.
"""

from crosstensor._base.compilers import exempt_from_rewriting, run_while_compiling
from crosstensor._base.devices import neutral_name as device_name
from crosstensor._base.threefry import threefry
from crosstensor._base.typing import Dimension, Dims, HostArray, Tensor
from crosstensor._kernels.corrections import where_finite, without_gradient
from crosstensor._kernels.declarations import Kernel, native, serves
from crosstensor._kernels.nn.cells import Cell
from crosstensor._kernels.nn.recurrence import Network
from crosstensor._kernels.nn.window import Window
from crosstensor._kernels.statistical import Axes
from crosstensor.capabilities import dtypes, memory, positions, steps, terms
from crosstensor.capabilities._differentiations import Differentiations
from crosstensor.capabilities._exchange import Exchange
from crosstensor.capabilities._fast_path import FastPath
from crosstensor.capabilities._functions import REQUIRED_KERNELS, Functions
from crosstensor.capabilities._inventory import Inventory
from crosstensor.capabilities._layers import Layers
from crosstensor.capabilities._models import Export, Models
from crosstensor.capabilities._sparse import SparseStorage
from crosstensor.capabilities._tracing import Tracing
from crosstensor.capabilities._transforms import (
    Branch,
    CustomRule,
    Flat,
    FlatWithAux,
    Pullback,
    ScanStep,
    Tensors,
    Transforms,
    UntraceableError,
)
from crosstensor.capabilities._writing import Writing

__all__ = [
    "REQUIRED_KERNELS",
    "Axes",
    "Branch",
    "Cell",
    "CustomRule",
    "Differentiations",
    "Dimension",
    "Dims",
    "Exchange",
    "Export",
    "FastPath",
    "Flat",
    "FlatWithAux",
    "Functions",
    "HostArray",
    "Inventory",
    "Kernel",
    "Layers",
    "Models",
    "Network",
    "Pullback",
    "ScanStep",
    "SparseStorage",
    "Tensor",
    "Tensors",
    "Tracing",
    "Transforms",
    "UntraceableError",
    "Window",
    "Writing",
    "device_name",
    "dtypes",
    "exempt_from_rewriting",
    "memory",
    "native",
    "positions",
    "run_while_compiling",
    "serves",
    "steps",
    "terms",
    "threefry",
    "where_finite",
    "without_gradient",
]
