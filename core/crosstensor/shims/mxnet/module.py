"""`mxnet.module` is left out. Its names import, and raise when called."""

from crosstensor.shims.mxnet._left_out import all_left_out

__getattr__ = all_left_out(__name__, "run a symbol with gluon.SymbolBlock")
