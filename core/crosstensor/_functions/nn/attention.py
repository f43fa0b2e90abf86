"""Attention."""

from __future__ import annotations

import math

from crosstensor import shapes
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import ShapeError
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan, unchanged
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import OPTIONAL, TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import (
    check_shape,
    check_spreads,
    dims_of,
    flag,
    floats,
    real_number,
)
from crosstensor._functions.shaping import common_dims


def scaled_dot_product_attention(
    query: TensorT,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    *,
    is_causal: bool = False,
    scale: float | None = None,
) -> TensorT:
    """Return `softmax(scale * query @ key.T + attn_mask) @ value`. Leading axes broadcast.

    A query that sees nothing gives zeros.

    Args:
        query: Of shape (..., queries, features).
        key: Of shape (..., keys, features).
        value: Of shape (..., keys, outputs).
        attn_mask: Bools that are true where a query may see a key, or floats that are added to the
            scores.
        is_causal: Whether query i sees no key after key i.
        scale: By default, one over the root of the number of features.

    >>> x, values = xt.ones((2, 4)), xt.asarray([[10.0], [20.0]])
    >>> xt.nn.scaled_dot_product_attention(x, x, values, is_causal=True)
    array([[10.],
           [15.]])
    """
    operands = query, key, value, attn_mask
    return _attention("scaled_dot_product_attention", operands, is_causal, scale)


@planned(TENSOR, TENSOR, TENSOR, OPTIONAL, reads=SHAPES)
def _attention(
    call: Call,
    q: Operand,
    k: Operand,
    v: Operand,
    mask: Operand,
    is_causal: bool,
    scale: float | None,
) -> Plan:
    dtype = floats(call, q, k, v)
    is_causal = flag("is_causal", is_causal)
    if scale is not None:
        scale = real_number("scale", scale)

    *q_batch, queries, features = dims_of("query", q, "(..., queries, features)", 2)
    *k_batch, keys, _ = dims_of("key", k, "(..., keys, features)", 2)
    *v_batch, _, outputs = dims_of("value", v, "(..., keys, outputs)", 2)
    check_shape("key", k, (*k_batch, keys, features))
    check_shape("value", v, (*v_batch, keys, outputs))
    if features == 0:
        raise ShapeError("queries and keys with no features cannot be compared; give at least one")
    shapes.broadcast(q_batch, k_batch, v_batch)
    if not mask.is_none:
        check_spreads("attn_mask", mask, (*shapes.broadcast(q_batch, k_batch), queries, keys))
        additive = _additive(call, mask, dtype)

    if q.is_empty or k.is_empty or v.is_empty:
        batch = common_dims(call.adapter, [x.lengths[:-2] for x in (q, k, v)])
        return call.blank(v, [*batch, q.lengths[-2], v.lengths[-1]])
    kernel = call.layer("attention", dtype)
    if mask.is_none:
        return call.fused(lambda q, k, v, mask: kernel(q, k, v, None, is_causal, scale))

    layers = call.adapter.layers

    def plan(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
        mask = additive(mask)
        if is_causal:  # A kernel takes a mask or `is_causal`, and never both.
            mask = layers.causal(mask, q, k)
        return kernel(q, k, v, mask, False, scale)

    return call.fused(plan)


def _additive(call: Call, mask: Operand, dtype: DType) -> Plan:
    """Plan what a mask adds to the scores."""
    if mask.dtype.kind == "float":
        call.cast(dtype, mask)
        return unchanged
    if mask.dtype.kind != "bool":
        raise TypeError(
            f"attn_mask cannot be of {mask.dtype}; cast it to bool, or to a float to be added"
        )
    where = call.kernel("where", dtype)
    scalar = call.functions.scalar
    return lambda mask: where(mask, scalar(0.0, dtype, mask), scalar(-math.inf, dtype, mask))
