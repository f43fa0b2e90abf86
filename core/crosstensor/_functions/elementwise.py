"""Functions applied to each element."""

from collections.abc import Collection
from typing import Any, overload

from crosstensor import shapes
from crosstensor._dispatch import BY_TYPE_ID
from crosstensor._dtypes import INEXACT, NUMERIC, STANDARD
from crosstensor._functions.numbers import fitted
from crosstensor._functions.operands import as_tensor, unify
from crosstensor._typing import Tensor, TensorT


@overload
def add(x1: complex, x2: TensorT, /) -> TensorT: ...
@overload
def add(x1: TensorT, x2: object, /) -> TensorT: ...
def add(x1: Any, x2: Any, /) -> Any:
    """Add two tensors, or a tensor and a number.

    >>> xt.add(xt.asarray([1, 2]), 0.5)
    array([1.5, 2.5])
    """
    return _binary("add", STANDARD, x1, x2)


@overload
def subtract(x1: complex, x2: TensorT, /) -> TensorT: ...
@overload
def subtract(x1: TensorT, x2: object, /) -> TensorT: ...
def subtract(x1: Any, x2: Any, /) -> Any:
    """Subtract `x2` from `x1`. One of them may be a number.

    >>> xt.subtract(10, xt.asarray([1, 2]))
    array([9, 8])
    """
    return _binary("subtract", NUMERIC, x1, x2)


@overload
def multiply(x1: complex, x2: TensorT, /) -> TensorT: ...
@overload
def multiply(x1: TensorT, x2: object, /) -> TensorT: ...
def multiply(x1: Any, x2: Any, /) -> Any:
    """Multiply two tensors, or a tensor and a number.

    >>> xt.multiply(xt.asarray([1, 2], dtype="float32"), np.sqrt(4.0))
    array([2., 4.], dtype=float32)
    """
    return _binary("multiply", STANDARD, x1, x2)


def exp(x: TensorT, /) -> TensorT:
    """Raise e to the power of each element. Integers give the backend's default float.

    >>> xt.exp(xt.asarray([0, 1]))
    array([1.        , 2.71828183])
    """
    return _unary("exp", INEXACT, x)


def _unary(name: str, kinds: Collection[str], x: TensorT) -> TensorT:
    """Run the kernel `name`, which computes in `kinds` of dtype, on one operand."""
    result: TensorT
    adapter = BY_TYPE_ID.get(id(type(x)))
    if adapter is not None:
        functions = adapter.functions
        dtype = functions.direct_dtype(x)
        if dtype is not None and dtype.kind in kinds:
            result = getattr(functions, name)(x)
            return result
    adapter, (x,) = unify(name, (x,), kinds)
    result = as_tensor(getattr(adapter.functions, name)(x))
    return result


def _binary(name: str, kinds: Collection[str], x1: Any, x2: Any) -> Tensor:
    """Run the kernel `name`, which computes in `kinds` of dtype, on two operands."""
    adapter = BY_TYPE_ID.get(id(type(x1)))
    if adapter is not None:
        functions = adapter.functions
        dtype = functions.direct_dtype(x1)
        if dtype is not None and dtype.kind in kinds:
            if type(x2) is type(x1) and functions.direct_dtype(x2) is dtype:
                try:
                    return getattr(functions, name)(x1, x2)
                except Exception:
                    pass
            elif type(x2) is int or (type(x2) is float and dtype.kind in INEXACT):
                if dtype.kind != "bool":
                    number = functions.scalar(fitted(x2, dtype), dtype, x1)
                    return getattr(functions, name)(x1, number)
    adapter, (x1, x2) = unify(name, (x1, x2), kinds, numbers=True)
    shapes.broadcast(adapter.static_shape(x1), adapter.static_shape(x2))
    return as_tensor(getattr(adapter.functions, name)(x1, x2))
