"""MXNet's operators, called through its C API. Nothing else in the adapter uses that.

The Python functions take one class of array each, refuse 0-d and empty arrays unless a switch is
set, and spend longer on their arguments than a small operator takes. The operators themselves
take any array. MXNet is retired, so their names will not change.
"""

from collections.abc import Callable
from ctypes import CDLL, POINTER, byref, c_char_p, c_int, c_int64, c_void_p, set_errno
from functools import lru_cache
from typing import Any

import mxnet as mx
import numpy as np
from mxnet.base import _LIB, check_call
from mxnet.ndarray import NDArray

from crosstensor.capabilities import HostArray

_Ints = POINTER(c_int)
_Handles = POINTER(c_void_p)
_NumPyArray = mx.np.ndarray

# The dtypes, at the numbers by which MXNet knows them.
_DTYPES = "float32 float64 float16 uint8 int32 int8 int64 bool"
NUMPY_DTYPES = dict(enumerate(map(np.dtype, _DTYPES.split())))


_invoke_with_errno = CDLL(_LIB._name, use_errno=True).MXImperativeInvoke


def _invoke_afresh(*arguments: object) -> int:
    """MXNet refuses to read "inf" while C's `errno` still tells of some earlier overflow."""
    set_errno(0)
    return _invoke_with_errno(*arguments)


@lru_cache(4096, typed=True)
def operator(name: str, /, **options: object) -> Callable[..., Any]:
    """Return an operator with its options set, as a function of its arrays.

    Its result, or each in a list of several, is an `mx.np` array if any operand is one. An option
    that may be a zero has to be given as a string, since -0.0 equals 0.0.
    """
    count = len(options)
    handle = c_void_p()
    check_call(_LIB.NNGetOpHandle(name.encode(), byref(handle)))
    keys = (c_char_p * count)(*[key.encode() for key in options])
    values = (c_char_p * count)(*[str(value).encode() for value in options.values()])
    has_infinity = any("inf" in str(value) for value in options.values())
    invoke = _invoke_afresh if has_infinity else _LIB.MXImperativeInvoke

    def run(*arrays: NDArray) -> Any:
        cls = NDArray
        for x in arrays:
            if isinstance(x, _NumPyArray):
                cls = _NumPyArray
        given = (c_void_p * len(arrays))(*[x.handle for x in arrays])
        # The C functions write to these three.
        made = c_int()
        handles = _Handles()
        was_numpy_shape = c_int()
        _LIB.MXSetIsNumpyShape(1, byref(was_numpy_shape))  # For this thread alone.
        try:
            check_call(
                invoke(handle, len(arrays), given, byref(made), byref(handles), count, keys, values)
            )
        finally:
            if not was_numpy_shape.value:
                _LIB.MXSetIsNumpyShape(0, byref(was_numpy_shape))
        results = [cls(c_void_p(each)) for each in handles[: made.value]]
        return results[0] if len(results) == 1 else results

    return run


def alias(x: NDArray, cls: type) -> NDArray:
    """Return an array of another class that has the same memory."""
    handle = c_void_p()
    check_call(_LIB.MXShallowCopyNDArray(x.handle, byref(handle)))
    return cls(handle)


def viewed(x: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Give a new result another shape, if possible with no operator."""
    if mx.autograd.is_recording():
        return operator("_np_reshape", newshape=shape)(x)
    lengths = (c_int64 * len(shape))(*shape)
    handle = c_void_p()
    check_call(_LIB.MXNDArrayReshape64(x.handle, len(shape), lengths, False, byref(handle)))
    return type(x)(handle)


def host_view(x: NDArray) -> HostArray:
    """Wait for an array on the CPU, and return its memory.

    Unlike DLPack, this takes bools, and what a convolution has left in a layout of MKL-DNN's.
    """
    shape = shape_of(x)
    dtype = NUMPY_DTYPES[dtype_number(x)]
    if 0 in shape:
        return np.empty(shape, dtype)
    check_call(_LIB.MXNDArrayWaitToRead(x.handle))
    address = c_void_p()
    check_call(_LIB.MXNDArrayGetData(x.handle, byref(address)))
    return np.asarray(_Memory(x, shape, dtype, address.value))


class _Memory:
    """Shows an array's memory to NumPy, and keeps the array alive."""

    def __init__(self, x: NDArray, shape: tuple[int, ...], dtype: np.dtype[Any], address: Any):
        self.owner = x
        self.__array_interface__ = {
            "shape": shape,
            "typestr": dtype.str,
            "data": (address, False),
            "version": 3,
        }


def dtype_number(x: NDArray) -> int:
    """Return the number by which MXNet knows an array's dtype."""
    number = c_int()
    check_call(_LIB.MXNDArrayGetDType(x.handle, byref(number)))
    return number.value


def shape_of(x: NDArray) -> tuple[int, ...]:
    rank = c_int()
    lengths = _Ints()
    check_call(_LIB.MXNDArrayGetShapeEx(x.handle, byref(rank), byref(lengths)))
    return tuple(lengths[: rank.value])


def is_on_cpu(x: NDArray) -> bool:
    kind, index = c_int(), c_int()
    check_call(_LIB.MXNDArrayGetContext(x.handle, byref(kind), byref(index)))
    return mx.Context.devtype2str[kind.value] != "gpu"
