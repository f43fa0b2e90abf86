"""`mxnet.symbol.op`: for each operator, the function that adds it to a graph."""

from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.symbol._building import builder
from crosstensor.shims.mxnet.symbol._operators import OPERATORS

BUILDERS = {name: builder(name) for name in OPERATORS if not name.startswith("_")}

globals().update(BUILDERS)
__all__ = list(BUILDERS)
__getattr__ = lookup(__name__, __all__)
