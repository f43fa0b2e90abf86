"""`mxnet.symbol`: graphs to load, build and cut, and to run with `gluon.SymbolBlock`."""

from typing import Any

from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet import ndarray
from crosstensor.shims.mxnet.ndarray._lifting import Function
from crosstensor.shims.mxnet.symbol import contrib, op, symbol
from crosstensor.shims.mxnet.symbol._building import builder
from crosstensor.shims.mxnet.symbol._files import load, load_json
from crosstensor.shims.mxnet.symbol._symbols import Group, Symbol, var
from crosstensor.shims.mxnet.symbol.op import *

Variable = var

# Python's name for each operator, and MXNet's.
_ARITHMETIC = {"add": "plus", "sub": "minus", "mul": "mul", "truediv": "div", "pow": "power"}
_COMPARISONS = {"lt": "lesser", "le": "lesser_equal", "gt": "greater", "ge": "greater_equal"}
_EQUALITIES = {"eq": "equal", "ne": "not_equal"}


def _method(with_symbol: str, with_number: str) -> Function:
    def apply(self: Symbol, other: Any) -> Any:
        operator = with_symbol if isinstance(other, Symbol) else with_number
        return builder(operator)(self, other)

    return apply


for _method_name, _name in (_ARITHMETIC | _COMPARISONS | _EQUALITIES).items():
    setattr(Symbol, f"__{_method_name}__", _method(f"_{_name}", f"_{_name}_scalar"))
for _method_name, _name in _ARITHMETIC.items():
    setattr(Symbol, f"__r{_method_name}__", builder(f"_r{_name}_scalar"))
for _name in (*ndarray._METHODS, "reshape", "transpose"):
    setattr(Symbol, _name, op.BUILDERS[_name])
for _method_name, _name in {"__neg__": "negative", "astype": "cast"}.items():
    setattr(Symbol, _method_name, op.BUILDERS[_name])

__all__ = ["Group", "Symbol", "Variable", "contrib", "load", "load_json", "var"]
__all__ += op.__all__
__getattr__ = lookup(__name__, __all__)
