"""Branches and loops, which run as Python's, and stopping gradients."""

from collections.abc import Callable
from functools import partial
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import DTypeLike, Tensor
from crosstensor.shims.keras_backend import _control as keras
from crosstensor.shims.keras_backend._inspection import get_value
from crosstensor.shims.keras_backend._operands import tensor, together
from crosstensor.shims.tensorflow._arranging import unstack
from crosstensor.shims.tensorflow._creation import cast, convert_to_tensor
from crosstensor.shims.tensorflow._operation import operation

__all__ = ["cond", "map_fn", "stop_gradient", "while_loop"]

# `@operation` would unwrap the arguments. So the functions that call the user's code go without it,
# and that code gets the Arrays that were given.


def cond(
    pred: Tensor, true_fn: Callable[[], Any], false_fn: Callable[[], Any], name: str | None = None
) -> Any:
    """Call one of two functions. If `pred` is not known until run time, both are computed."""
    known = pred if isinstance(pred, int) else xt.constant_value(pred)
    if known is not None:
        return true_fn() if known else false_fn()
    choose = partial(keras.switch, xt.unwrap(pred))
    return xt.tree.map(choose, true_fn(), false_fn())


def while_loop(
    cond: Callable[..., Tensor],
    body: Callable[..., Any],
    loop_vars: list[Any] | tuple[Any, ...],
    *,
    name: str | None = None,
) -> Any:
    """Replace some values by what `body` makes of them while `cond` holds, in eager code."""
    container = type(loop_vars)
    values = container([_as_loop_variable(x) for x in loop_vars])
    while get_value(cond(*values)):
        result = body(*values)
        if not isinstance(result, (list, tuple)):
            result = [result]
        values = container(result)
    return values


def _as_loop_variable(x: Any) -> Any:
    return x if isinstance(x, (list, tuple)) else convert_to_tensor(x)


def map_fn(
    fn: Callable[[Any], Any],
    elems: Any,
    dtype: DTypeLike = None,
    *,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """Call a function on each slice of a tensor, or of several, and stack the results."""
    if isinstance(elems, (list, tuple)):
        slices = [type(elems)(row) for row in zip(*map(unstack, elems), strict=True)]
    else:
        slices = unstack(elems)
    if not slices:
        raise xt.ShapeError("map_fn has no slice from which to learn its result; give at least one")
    results = [fn(each) for each in slices]
    stacked = xt.tree.map(lambda *parts: xt.stack(together(*parts)), *results)
    declared = dtype or fn_output_signature
    if isinstance(declared, (str, xt.DType)):
        return cast(stacked, declared)
    return stacked


@operation
def stop_gradient(input: Tensor) -> Tensor:
    """Return a tensor's values, through which no gradient flows."""
    return xt.stop_gradient(tensor(input))
