"""The duties of an adapter that no value shows: to copy, and to carry or stop a gradient."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from crosstensor import _functions as xt
from crosstensor._base.dtypes import DType, float16, float32, float64
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._transfer.to import to
from crosstensor._transforms.gradients import stop_gradient, vjp
from crosstensor.capabilities import Transforms
from crosstensor.testing._checks.reference import as_tensors, first_difference, on_host
from crosstensor.testing._trials import Trial, raised

_Function = Callable[[Tensor], Tensor]

_POINT = np.array([[1.0, -2.0, 4.0]], "float32")
_COTANGENT = np.array([[3.0, 5.0, 7.0]], "float32")
_COPIES: dict[str, _Function] = {
    "asarray(x, copy=True)": partial(xt.asarray, copy=True),
    "to(x, copy=True)": partial(to, copy=True),
    "positive(x)": xt.positive,
}


def trials(adapter: Adapter) -> Iterator[Trial]:
    for call, copy in _COPIES.items():
        yield Trial(f"the copy that {call} makes", partial(_fault_of_copy, adapter, copy))
    if type(adapter.transforms).vjp is Transforms.vjp:
        return
    identities = {**_COPIES, "swapaxes(x, 0, 1)": _transposed_twice}
    for dtype in (float16, float64):
        if adapter.inventory.holds(dtype):
            identities[f"to(x, {dtype.name!r})"] = partial(_cast_there_and_back, dtype)
    for call, identity in identities.items():
        yield Trial(f"the gradient through {call}", partial(_fault_of_gradient, identity, slope=1))
    run = partial(_fault_of_gradient, stop_gradient, slope=0)
    yield Trial("the gradient through stop_gradient(x)", run)


def _transposed_twice(x: Tensor) -> Tensor:
    return xt.swapaxes(xt.swapaxes(x, 0, 1), 0, 1)


def _cast_there_and_back(dtype: DType, x: Tensor) -> Tensor:
    return to(to(x, dtype), float32)


def _fault_of_copy(adapter: Adapter, copy: _Function) -> str | None:
    (x,) = as_tensors([_POINT])
    result = copy(x)
    is_shared = np.shares_memory(adapter.to_numpy(x), adapter.to_numpy(result))
    if is_shared and _may_be_written(adapter, x):
        return "shares memory with x"
    return first_difference(on_host(result), [_POINT], 0)


def _may_be_written(adapter: Adapter, x: Tensor) -> bool:
    exchange = adapter.exchange
    if exchange.sharing == "never":
        # This is the default, and says nothing. A lazy backend shows memory that it never writes.
        return exchange.view(x) is None
    return exchange.sharing == "mutable"


def _fault_of_gradient(function: _Function, slope: int) -> str | None:
    x, cotangent = as_tensors([_POINT, _COTANGENT])
    vjp(lambda x: x, x)[1](cotangent)  # If this is refused, the function is not to blame.
    try:
        result, pullback = vjp(function, x)
        gradients = pullback(cotangent)
    except UnsupportedError as error:
        return raised(error)
    return first_difference(on_host([result, gradients]), [_POINT, slope * _COTANGENT], 0)
