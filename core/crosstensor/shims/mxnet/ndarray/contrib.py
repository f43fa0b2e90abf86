"""`mxnet.ndarray.contrib`."""

# ruff: noqa: N802

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import crosstensor as xt
from crosstensor.shims import mxnet_nd
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.ndarray._lifting import lifted, lifted_members
from crosstensor.shims.mxnet.ndarray.ndarray import NDArray

_batch_norm = lifted(mxnet_nd.BatchNorm)


def SyncBatchNorm(*inputs: Any, ndev: int = 1, key: str = "", **options: Any) -> Any:
    """As `BatchNorm`: a block runs on one device, so there is nothing to synchronise."""
    return _batch_norm(*inputs, **options)


def BatchNormWithReLU(*inputs: Any, **options: Any) -> Any:
    """As `BatchNorm`, and then `relu`."""
    return _batch_norm(*inputs, **options).relu()


def foreach(body: Callable[[Any, Any], Any], data: Any, init_states: Any) -> tuple[Any, Any]:
    """Run `body(slice, states)` along the first axis. Return all outputs and the last states."""
    is_one = isinstance(data, NDArray)
    length = len(data) if is_one else len(data[0])
    states = init_states
    outputs = []
    for i in range(length):
        slices = data[i] if is_one else [x[i] for x in data]
        output, states = body(slices, states)
        outputs.append(output)
    return xt.tree.map(lambda *steps: xt.stack(steps), *outputs), states


def cond(pred: Any, then_func: Callable[[], Any], else_func: Callable[[], Any]) -> Any:
    """Call one of two functions, by the value of an array of one element."""
    return then_func() if pred else else_func()


if TYPE_CHECKING:
    from crosstensor.shims.mxnet_nd.contrib import *
else:
    _operators = lifted_members(mxnet_nd.contrib)
    globals().update(_operators)
    __all__ = ["BatchNormWithReLU", "SyncBatchNorm", "cond", "foreach", *_operators]
    __getattr__ = lookup(__name__, __all__)
