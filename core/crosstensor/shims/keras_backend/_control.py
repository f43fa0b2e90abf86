"""Choosing between expressions, and stopping gradients."""

from collections.abc import Callable
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor.shims._axes import leading, rank
from crosstensor.shims.keras_backend._operands import tensor, together

Expression = Tensor | Callable[[], Tensor]


def switch(condition: Tensor, then_expression: Expression, else_expression: Expression) -> Tensor:
    """Choose between two tensors, or between functions that return them.

    A scalar condition picks one whole. If it is not known until run time, both are computed, and
    must have one shape. A vector picks along the last axis, and a higher rank along the first ones.
    """
    if isinstance(condition, (int, float)):
        return tensor(_evaluated(then_expression if condition else else_expression))
    condition = tensor(condition)
    is_scalar = rank(condition) == 0
    if is_scalar:
        known = xt.constant_value(xt.astype(condition, xt.bool, copy=False))
        if known is not None:
            return tensor(_evaluated(then_expression if known else else_expression), condition)

    then, otherwise = together(_evaluated(then_expression), _evaluated(else_expression))
    if is_scalar:
        xt.static_shape(then).merge(xt.static_shape(otherwise))
    elif rank(condition) > 1:
        condition = leading(condition, rank(then))
    return xt.where(condition, then, otherwise)


def in_train_phase(x: Expression, alt: Expression, training: Tensor = None) -> Tensor:
    """Return `x` if `training` is true, and else `alt`."""
    if training is None:
        raise xt.UnsupportedError("crosstensor has no learning phase; pass training=True or False")
    if isinstance(training, int):
        return _evaluated(x if training else alt)
    return switch(training, x, alt)


def stop_gradient(variables: Any) -> Any:
    """Return a tensor's values, through which no gradient flows. A list gives a list."""
    if isinstance(variables, (list, tuple)):
        return [stop_gradient(x) for x in variables]
    return xt.stop_gradient(tensor(variables))


def _evaluated(expression: Expression) -> Tensor:
    return expression() if callable(expression) else expression
