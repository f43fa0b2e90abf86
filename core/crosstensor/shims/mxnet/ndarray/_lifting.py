"""Making a function of `mxnet_nd` take and return `NDArray`s.

`lifted` unwraps the arrays, calls the function, and wraps its result. On the way it does what only
`NDArray`s need: it gives deferred parameters their shapes, puts a new array on the current context,
tracks 64-bit integers on a backend that lacks them (see `_wide.py`), and writes to `out=`.
"""

import functools
import inspect
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._array.operands import nearest
from crosstensor._array.wide import names_wide_dtype
from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._calls.overflow import check_cast, too_narrow
from crosstensor._runtime.owners import adapter_of
from crosstensor._runtime.selection import selected_adapter
from crosstensor._runtime.wrappers import opened
from crosstensor._transfer.narrowing import fits
from crosstensor.shims import mxnet_nd
from crosstensor.shims._modes import modes
from crosstensor.shims.mxnet.context import Context, device_of
from crosstensor.shims.mxnet.ndarray._deferred import Deferred, settle
from crosstensor.shims.mxnet.ndarray._wide import checked_call, has_wide, widened
from crosstensor.shims.mxnet.ndarray.ndarray import NDArray

Function = Callable[..., Any]

_WITHOUT_EFFECT = ("name", "attr", "num_args", "__layout__")
_ONLY_OPERANDS = (["data"], ["lhs", "rhs"])


@functools.cache
def lifted(function: Function) -> Function:
    """Return the form of an operator that takes `NDArray`s, a `Context` and `out=`."""
    signature = inspect.signature(function)
    names = list(signature.parameters)
    # `arange_like` has a `ctx`, but makes its result beside its argument.
    makes_array = "ctx" in names and function.__name__ != "arange_like"
    ctx_place = names.index("ctx") if makes_array else None
    positional = [p.name for p in signature.parameters.values() if p.kind < p.VAR_POSITIONAL]
    dtype_place = positional.index("dtype") if "dtype" in positional else None
    writes = function is mxnet_nd.BatchNorm  # It updates its moving statistics.
    casts = function in (mxnet_nd.array, mxnet_nd.cast)

    @functools.wraps(function)
    def call(*args: Any, out: Any = None, **kwargs: Any) -> Any:
        if kwargs:
            kwargs = without_idle(names, kwargs)
        if any([type(x) is Deferred for x in (*args, *kwargs.values())]):
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            settle(function.__name__, bound.arguments)
        if ctx_place is not None and len(args) <= ctx_place and kwargs.get("ctx") is None:
            kwargs["ctx"] = modes.device

        dtype = kwargs.get("dtype")
        if dtype_place is not None and len(args) > dtype_place:
            dtype = args[dtype_place]
            args = (*args[:dtype_place], _held(dtype, args), *args[dtype_place + 1 :])
        elif dtype is not None:
            kwargs["dtype"] = _held(dtype, (*args, *kwargs.values()))

        has_wide_operand = has_wide((*args, *kwargs.values()))
        if writes:
            result = function(*args, **kwargs)
        elif has_wide_operand and not makes_array:
            result = checked_call(function, args, kwargs)
        else:
            options = {name: _native(x) for name, x in kwargs.items()}
            result = function(*[_native(x) for x in args], **options)
        result = NDArray._result(result)

        is_wide = has_wide_operand if dtype is None else names_wide_dtype(dtype)
        if is_wide:
            widened(result)
            if casts and result._is_wide:
                source = args[0] if args else kwargs[names[0]]
                _check_cast(source, result)
        return result if out is None else result.copyto(out)

    exempt_from_rewriting([call])
    return call


def without_idle(parameters: list[str], options: dict[str, Any]) -> dict[str, Any]:
    """Drop the options that MXNet ignores. An operator that has no options ignores any."""
    if parameters in _ONLY_OPERANDS:
        return {name: x for name, x in options.items() if name in parameters}
    return {name: x for name, x in options.items() if name not in _WITHOUT_EFFECT}


def lifted_members(module: ModuleType) -> dict[str, Function]:
    """Lift each function of one of `mxnet_nd`'s modules."""
    members = {name: getattr(module, name) for name in module.__all__}
    return {name: lifted(member) for name, member in members.items() if inspect.isfunction(member)}


def _held(dtype: Any, arguments: tuple[Any, ...]) -> Any:
    """Return a dtype, or its form of 32 bits if the call's backend lacks it."""
    arrays = [opened(x) for x in arguments if isinstance(x, NDArray)]
    return nearest(adapter_of(arrays[0]) if arrays else selected_adapter(), dtype)


def _check_cast(source: Any, result: NDArray) -> None:
    """Refuse a cast to int64, on a backend without it, of values that do not fit in 32 bits."""
    adapter = adapter_of(result._value())
    values = opened(source)
    if adapter.owns(values):
        check_cast(adapter, values, xt.dtype(result), "a cast")
        return
    values = xt.to(values, "numpy") if xt.is_tensor(values) else np.asarray(values)
    if not fits(adapter_of(values), values, xt.dtype(result)):
        raise too_narrow(adapter, "a value given to array", xt.dtype(result))


def _native(x: Any) -> Any:
    return device_of(x) if isinstance(x, Context) else opened(x)
