"""Attention, and rotary positions."""

import math
from typing import Any

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._graph.tensors import (
    along,
    cast,
    cast_like,
    dims,
    padded,
    positions,
    rank,
)
from crosstensor._readers.onnx.element_types import DTYPES
from crosstensor._readers.onnx.operators.table import operator


def _by_heads(x: Tensor, heads: int) -> Tensor:
    """Turn (batch, length, features) into (batch, heads, length, features of a head)."""
    batch, length, features = dims(x)
    return xt.swapaxes(xt.reshape(x, (batch, length, heads, features // heads)), 1, 2)


def _joined(x: Tensor) -> Tensor:
    batch, heads, length, features = dims(x)
    return xt.reshape(xt.swapaxes(x, 1, 2), (batch, length, heads * features))


@operator("Attention")
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor = None,
    past_key: Tensor = None,
    past_value: Tensor = None,
    lengths: Tensor = None,
    *,
    outputs: int,
    is_causal: int = 0,
    scale: float | None = None,
    softcap: float = 0.0,
    q_num_heads: int = 0,
    kv_num_heads: int = 0,
    qk_matmul_output_mode: int = 0,
    softmax_precision: int | None = None,
    left_window_size: int = -1,
    right_window_size: int = -1,
) -> tuple[Tensor, ...]:
    is_flat = rank(q) == 3
    if is_flat:
        q, k, v = _by_heads(q, q_num_heads), _by_heads(k, kv_num_heads), _by_heads(v, kv_num_heads)
    (_, heads, _, features), offset = dims(q), 0
    if past_key is not None:
        offset = dims(past_key)[2]
        k, v = xt.concat([past_key, k], axis=2), xt.concat([past_value, v], axis=2)
    present, (_, shared, keys, _) = (k, v), dims(k)
    if shared != heads:
        k, v = xt.repeat(k, heads // shared, axis=1), xt.repeat(v, heads // shared, axis=1)
    if mask is not None and rank(mask) and dims(mask)[-1] < keys:
        hidden = False if xt.dtype(mask) is xt.bool else -math.inf
        mask = padded(mask, [(0, keys - dims(mask)[-1])], hidden)
    is_fused = not softcap and outputs < 4 and DTYPES.get(softmax_precision or 1) is xt.float32
    is_plain = offset == 0 and lengths is None and left_window_size < 0
    leaves_causal = is_fused and is_plain and bool(is_causal)
    if not leaves_causal:
        right = 0 if is_causal else right_window_size
        mask = _restricted(mask, q, keys, offset, lengths, left_window_size, right)
    scale = 1 / math.sqrt(features) if scale is None else scale
    if is_fused:
        y = nn.scaled_dot_product_attention(q, k, v, mask, is_causal=leaves_causal, scale=scale)
        stage = None
    else:
        stages = _scores(q, k, mask, scale, softcap, DTYPES.get(softmax_precision or 0))
        y, stage = xt.matmul(stages[3], v), stages[qk_matmul_output_mode]
    y = cast_like(y, q)
    return _joined(y) if is_flat else y, *present, stage


def _restricted(
    mask: Tensor, q: Tensor, keys: int, offset: Any, lengths: Tensor, left: int, right: int
) -> Tensor:
    """Hide the keys that are padding, or more than `left` before or `right` after their query."""
    if lengths is None and left < 0 and right < 0:
        return mask
    queries, columns, limits = dims(q)[2], positions(keys, 1, 2, q), []
    if lengths is not None:
        lengths = xt.reshape(lengths, (-1, 1, 1, 1))
        offset = offset or xt.subtract(lengths, queries)
        limits.append(xt.less(columns, lengths))
    ahead = xt.subtract(columns, xt.add(positions(queries, 0, 2, q), offset))
    limits += [xt.greater_equal(ahead, -left)] if left >= 0 else []
    limits += [xt.less_equal(ahead, right)] if right >= 0 else []
    for seen in limits:
        hidden = -math.inf if mask is not None and xt.dtype(mask) is not xt.bool else False
        mask = seen if mask is None else xt.where(seen, mask, hidden)
    return mask


def _scores(
    q: Tensor, k: Tensor, mask: Tensor, scale: float, softcap: float, precision: xt.DType | None
) -> list[Tensor]:
    """Return the scores as they are, capped, masked and normalised."""
    root = math.sqrt(abs(scale))
    raw = xt.matmul(
        xt.multiply(q, math.copysign(root, scale)), xt.multiply(xt.swapaxes(k, 2, 3), root)
    )
    masked = capped = xt.multiply(xt.tanh(xt.divide(raw, softcap)), softcap) if softcap else raw
    if mask is not None:
        is_bool = xt.dtype(mask) is xt.bool
        masked = (
            xt.where(mask, capped, -math.inf) if is_bool else xt.add(capped, cast_like(mask, q))
        )
    is_blind = xt.all(xt.equal(masked, -math.inf), axis=-1, keepdims=True)
    shares = nn.softmax(cast(xt.where(is_blind, 0, masked), precision or xt.dtype(q)), -1)
    return [raw, capped, masked, cast_like(xt.where(is_blind, 0, shares), q)]


@operator("RotaryEmbedding")
def rotate(
    x: Tensor,
    cos: Tensor,
    sin: Tensor,
    places: Tensor = None,
    *,
    interleaved: int,
    rotary_embedding_dim: int,
    num_heads: int = 0,
) -> Tensor:
    is_flat = rank(x) == 3
    x = _by_heads(x, num_heads) if is_flat else x
    width = rotary_embedding_dim or dims(x)[3]
    if places is not None:
        cos, sin = xt.getitem(cos, places), xt.getitem(sin, places)
    cos, sin = [xt.expand_dims(along(each, -1, slice(width // 2)), 1) for each in (cos, sin)]
    halves = slice(width // 2), slice(width // 2, width)
    a, b = [
        along(x, 3, s)
        for s in ((slice(0, width, 2), slice(1, width, 2)) if interleaved else halves)
    ]
    turned = [
        xt.subtract(xt.multiply(cos, a), xt.multiply(sin, b)),
        xt.add(xt.multiply(sin, a), xt.multiply(cos, b)),
    ]
    if interleaved:
        turned = [xt.reshape(xt.stack(turned, axis=-1), (*dims(x)[:3], width))]
    y = xt.concat([*turned, along(x, 3, slice(width, None))], axis=3)
    return _joined(y) if is_flat else y
