"""Dropout."""

from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, VALUE, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.creation import full
from crosstensor._functions.elementwise.arithmetic import divide
from crosstensor._functions.nn.arguments import flag, floats, real_number
from crosstensor._functions.random import bernoulli
from crosstensor._functions.searching import where


def dropout(
    input: TensorT, p: float = 0.5, training: bool = True, *, key: Tensor | None = None
) -> TensorT:
    """Set each element to zero with the chance `p`, and scale the others so that the mean stays.

    Args:
        input: A floating tensor.
        p: The chance, from 0 to 1.
        training: If False, the input is returned as it is, and no key is needed.
        key: A key of `xt.random`. What is kept is where `bernoulli(key, 1 - p, shape)` is true.

    >>> xt.nn.dropout(xt.ones(4), 0.5, key=xt.random.key(0))
    array([0., 0., 2., 2.])
    """
    return _dropout("dropout", input, key, p, training)


@planned(TENSOR, VALUE, reads=SHAPES)
def _dropout(call: Call, x: Operand, key: Operand, p: float, training: bool) -> Plan:
    floats(call, x)
    kept = 1 - real_number("p", p, 0)
    if kept < 0:
        raise ValueError(f"p cannot be {p}; give a chance from 0 to 1")
    if not flag("training", training) or kept == 1:
        return lambda x, key: x
    if key.is_none:
        raise TypeError("dropout needs key= in training; make one with xt.random.key or split")
    shape = x.lengths
    divisor = kept or 1  # With nothing kept, a division by 0 would still make the gradient NaN.

    def plan(x: Tensor, key: Tensor) -> Tensor:
        mask = bernoulli(key, full((), kept, dtype="float32", like=x), shape)
        return where(mask, divide(x, divisor), 0)

    return plan
