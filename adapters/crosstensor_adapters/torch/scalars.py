"""Letting torch's own arithmetic take what `xt.jit` puts in the place of a Python number."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

from crosstensor import DType
from crosstensor_adapters.torch.inventory import NEUTRAL

_ARITHMETIC = frozenset(
    {"add", "sub", "rsub", "mul", "div", "true_divide", "pow", "where", "clamp", "masked_fill"}
    | {"radd", "iadd", "isub", "rmul", "imul", "truediv", "rtruediv", "rdiv", "itruediv", "idiv"}
    | {"lt", "le", "gt", "ge", "eq", "ne"}
)
"""The functions that take a 0-d tensor for a number, without their underscores."""


def accept_numbers(cls: Any, as_tensor: Callable[[Any, DType | None], Tensor]) -> None:
    def call(_: type, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        dtypes = [x.dtype for x in args if isinstance(x, Tensor)]
        is_arithmetic = getattr(func, "__name__", "").strip("_") in _ARITHMETIC
        if is_arithmetic and dtypes and not kwargs:
            dtype = NEUTRAL[dtypes[-1] if func.__name__ == "where" else dtypes[0]]
            return func(*[as_tensor(x, dtype) if type(x) is cls else x for x in args])
        for x in [*args, *kwargs.values()]:
            if type(x) is cls:
                float(x)  # This raises, and has the function traced with the number itself.
        return NotImplemented

    cls.__torch_function__ = classmethod(call)
