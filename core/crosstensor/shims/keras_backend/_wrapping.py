"""Keras's meanings of operators, and what the functions do with `xt.Array`s."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, Self, TypeVar, cast

import numpy as np

import crosstensor as xt
from crosstensor._array.wrapping import portable_as
from crosstensor._base.pickling import in_types
from crosstensor._runtime.reads import is_inside_portable
from crosstensor._runtime.scope import came_as_numpy
from crosstensor._runtime.wrappers import opened, wrapper_among
from crosstensor.shims.keras_backend._dimensions import ShapeVector
from crosstensor.shims.tensor_util import TensorShape

_FunctionT = TypeVar("_FunctionT", bound=Callable[..., Any])

_OBJECTION = (
    "that also meets K or tf. In Keras x += y makes a new tensor, and under xt.portable "
    "it writes to x; decorate the function with @K.portable"
)


@in_types
class KerasTensor(xt.Array):
    """An Array on which `x += y` makes a new one, as it does on TensorFlow's tensors."""

    __iadd__, __isub__, __imul__ = xt.Array.__add__, xt.Array.__sub__, xt.Array.__mul__
    __itruediv__, __ifloordiv__ = xt.Array.__truediv__, xt.Array.__floordiv__
    __imod__, __ipow__, __imatmul__ = xt.Array.__mod__, xt.Array.__pow__, xt.Array.__matmul__
    __iand__, __ior__, __ixor__ = xt.Array.__and__, xt.Array.__or__, xt.Array.__xor__  # type: ignore[assignment]
    __ilshift__, __irshift__ = xt.Array.__lshift__, xt.Array.__rshift__

    def __getitem__(self, index: Any, /) -> Self:
        is_per_axis = type(index) is list and self._reads_as_tuple(index)
        return super().__getitem__(tuple(index) if is_per_axis else index)

    def _reads_as_tuple(self, index: list[Any]) -> bool:
        """In TensorFlow a list has an entry for each axis, as a tuple does."""
        return True

    def get_shape(self) -> TensorShape:
        return TensorShape(xt.static_shape(self))

    def _note_operand(self, other: Any) -> None:
        _object_to_writes([other])


@in_types
class NumPyArgument(KerasTensor):
    """What came as a NumPy array, in which a list picks rows. Beside a tensor it gives a tensor."""

    _precedence = -1

    def _reads_as_tuple(self, index: list[Any]) -> bool:
        """NumPy takes no slice, None or `...` in a list, so only Keras can mean one."""
        return any([entry is None or entry is ... or type(entry) is slice for entry in index])


def portable(fun: Callable[..., Any], /) -> Callable[..., Any]:
    """As `xt.portable`, for a function whose arguments are to act as Keras's tensors do.

    `x += y` makes a new tensor. A list in an index acts as a tuple, except on an argument that
    came as a NumPy array.

    >>> from crosstensor.shims import keras_backend as K
    >>> @K.portable
    ... def spread(x):
    ...     x -= K.mean(x)
    ...     return K.max(K.abs(x))
    >>> spread(xt.to(np.array([1.0, 3.0]), "torch", "float32"))
    tensor(1.)
    """
    return portable_as(_class_for, fun)


def _class_for(x: Any) -> type[xt.Array]:
    if isinstance(x, KerasTensor):
        return type(x)
    is_numpys = isinstance(x, np.ndarray) or came_as_numpy(x)
    return NumPyArgument if is_numpys else KerasTensor


def _object_to_writes(operands: Iterable[Any]) -> None:
    """Have `xt.portable` refuse a write to an Array with NumPy's meanings that Keras uses."""
    for x in operands:
        if type(x) in (list, tuple):
            _object_to_writes(x)
        elif isinstance(x, xt.Array) and not isinstance(x, KerasTensor):
            x._object_to_writes(_OBJECTION)


def wrapping(function: _FunctionT) -> _FunctionT:
    """Let a function give an Array that is no view, if it gets one or runs in `xt.portable`."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        operands = (*args, *kwargs.values())
        if not is_inside_portable() and wrapper_among(operands) is None:
            return function(*args, **kwargs)
        _object_to_writes(operands)
        result = function(*[opened(x) for x in args], **{n: opened(x) for n, x in kwargs.items()})
        return result if isinstance(result, ShapeVector) else KerasTensor._rewrapped(opened(result))

    return cast(_FunctionT, call)
