"""Making keys, and new ones from old."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from crosstensor._base.dtypes import INTEGRAL, int32, wrapped_around
from crosstensor._base.errors import a_type
from crosstensor._base.typing import DTypeLike, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.creation import asarray, zeros_like
from crosstensor._functions.data_types import astype
from crosstensor._functions.joining import stack
from crosstensor._functions.random import stream
from crosstensor._functions.random.drawing import Drawing, ShapeLike, is_operand
from crosstensor._kernels.terms import Term
from crosstensor._runtime.owners import adapter_of, unwrapped
from crosstensor._runtime.wrappers import rewrapping


@rewrapping
def key(seed: int | Tensor) -> Tensor:
    """Make a key on the selected backend, from the low 32 bits of an integer.

    A seed that is a tensor gives a key on its own backend.

    >>> xt.random.key(42)
    array([ 0, 42], dtype=int32)
    """
    word = _word("a seed", seed)
    return stack([zeros_like(word), word]) if is_operand(word) else asarray([0, word], dtype=int32)


@rewrapping
def split(key: TensorT, num: ShapeLike = 2) -> TensorT:
    """Make new keys, in a tensor of shape `(num, 2)`. `num` may also be a shape.

    >>> key, subkey = xt.unstack(xt.random.split(xt.random.key(0)))
    >>> subkey
    array([ 928981903, -841280227], dtype=int32)
    """
    draw = Drawing("split", key)
    return draw.result(draw.standard("keys", draw.shape(num), int32))


@rewrapping
def fold_in(key: TensorT, data: int | Tensor) -> TensorT:
    """Make the key that belongs to an integer, such as the number of a step.

    >>> xt.random.fold_in(xt.random.key(0), 1)
    array([ 928981903, -841280227], dtype=int32)
    """
    draw = Drawing("fold_in", key, data)
    return draw.result(_fold_in("fold_in", draw.key, draw.parameter(_word("data", data), int32)))


@planned(TENSOR, TENSOR, reads=SHAPES)
def _fold_in(call: Call, key: Operand, data: Operand) -> Plan:
    functions = call.functions

    def plan(key: Tensor, data: Tensor) -> Tensor:
        counter = Term(functions, functions.reshape(data, [1]))
        words = stream.encrypted(Term(functions, key), counter)
        return functions.concat([word.tensor for word in words], 0)

    return call.fused(plan)


@rewrapping
def bits(key: TensorT, shape: ShapeLike = (), dtype: DTypeLike = None) -> TensorT:
    """Draw integers in which each bit is random. They are int32 by default, so half are negative.

    >>> xt.random.bits(xt.random.key(0), 3, xt.uint8)
    array([167, 146,  40], dtype=uint8)
    """
    draw = Drawing("bits", key)
    return draw.result(draw.standard("bits", draw.shape(shape), draw.dtype(dtype, INTEGRAL)))


def _word(what: str, x: Any) -> Any:
    """Return the low 32 bits of one integer, as a signed int or as a tensor."""
    x = unwrapped(x)
    if is_operand(x) and not isinstance(x, np.integer):
        owner = adapter_of(x)
        if owner.dtype(x).kind in INTEGRAL and owner.static_shape(x) == ():
            return astype(x, int32, copy=False)
        found = f"a tensor of {owner.dtype(x)} and shape {owner.static_shape(x)}"
    elif isinstance(x, int) or hasattr(x, "__index__"):  # torch.compile cannot ask a symbolic int.
        return wrapped_around(operator.index(x), int32)
    else:
        found = a_type(x)
    raise TypeError(f"{what} cannot be {found}; give one integer")
