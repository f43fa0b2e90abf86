"""Functions applied to each element."""

from typing import Any, overload

from crosstensor import shapes
from crosstensor._dispatch import FAST_PATHS
from crosstensor._dtypes import INEXACT, NUMERIC
from crosstensor._functions.numbers import fitted
from crosstensor._functions.operands import as_tensor, unify
from crosstensor._typing import TensorT
from crosstensor.capabilities._fast_path import DIRECT_KINDS

# The kinds of tensor that keep their dtype beside each class of Python number.
_KEPT_BESIDE = {int: NUMERIC, float: INEXACT}


@overload
def add(x1: complex, x2: TensorT, /) -> TensorT: ...
@overload
def add(x1: TensorT, x2: object, /) -> TensorT: ...
def add(x1: Any, x2: Any, /) -> Any:
    """Add two tensors, or a tensor and a number.

    >>> xt.add(xt.asarray([1, 2]), 0.5)
    array([1.5, 2.5])
    """
    return _binary("add", x1, x2)


@overload
def subtract(x1: complex, x2: TensorT, /) -> TensorT: ...
@overload
def subtract(x1: TensorT, x2: object, /) -> TensorT: ...
def subtract(x1: Any, x2: Any, /) -> Any:
    """Subtract `x2` from `x1`. One of them may be a number.

    >>> xt.subtract(10, xt.asarray([1, 2]))
    array([9, 8])
    """
    return _binary("subtract", x1, x2)


@overload
def multiply(x1: complex, x2: TensorT, /) -> TensorT: ...
@overload
def multiply(x1: TensorT, x2: object, /) -> TensorT: ...
def multiply(x1: Any, x2: Any, /) -> Any:
    """Multiply two tensors, or a tensor and a number.

    >>> xt.multiply(xt.asarray([1, 2], dtype="float32"), np.sqrt(4.0))
    array([2., 4.], dtype=float32)
    """
    return _binary("multiply", x1, x2)


def exp(x: TensorT, /) -> TensorT:
    """Raise e to the power of each element. Integers give the backend's default float.

    >>> xt.exp(xt.asarray([0, 1]))
    array([1.        , 2.71828183])
    """
    return _unary("exp", x)


def _unary(name: str, x: Any) -> Any:
    """Run the kernel `name` on one operand."""
    try:
        path = FAST_PATHS[id(type(x))]
        if path.layout is None:
            result = path.kernels[name][x.dtype](x)
            return result if type(result) is type(x) else as_tensor(result)
        if x.layout is path.layout:
            return path.kernels[name][x.dtype](x)
    except Exception:
        pass
    adapter, (x,) = unify(name, (x,), DIRECT_KINDS[name])
    return as_tensor(getattr(adapter.functions, name)(x))


def _binary(name: str, x1: Any, x2: Any) -> Any:
    """Run the kernel `name` on two operands."""
    try:
        cls = type(x1)
        path = FAST_PATHS[id(cls)]
        if type(x2) is cls:
            dtype = x1.dtype
            if dtype is x2.dtype or dtype == x2.dtype:
                if path.layout is None:
                    result = path.kernels[name][dtype](x1, x2)
                    return result if type(result) is cls else as_tensor(result)
                if x1.layout is x2.layout is path.layout:
                    return path.kernels[name][dtype](x1, x2)
        elif type(x2) in _KEPT_BESIDE and (path.layout is None or x1.layout is path.layout):
            dtype = path.dtypes[x1.dtype]
            if dtype.kind in _KEPT_BESIDE[type(x2)]:
                number = path.functions.scalar(fitted(x2, dtype), dtype, x1)
                return as_tensor(path.kernels[name][x1.dtype](x1, number))
    except Exception:
        pass
    adapter, (x1, x2) = unify(name, (x1, x2), DIRECT_KINDS[name], numbers=True)
    shapes.broadcast(adapter.static_shape(x1), adapter.static_shape(x2))
    return as_tensor(getattr(adapter.functions, name)(x1, x2))
