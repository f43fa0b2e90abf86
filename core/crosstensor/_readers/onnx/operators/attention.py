"""Attention, and rotary positions."""

import math
from typing import Any

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._functions.notation import formula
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
    """Undo `_by_heads`."""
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
    """Return the output, the keys and values for the next call, and one stage of the scores."""
    is_flat = rank(q) == 3
    if is_flat:
        q = _by_heads(q, q_num_heads)
        k = _by_heads(k, kv_num_heads)
        v = _by_heads(v, kv_num_heads)

    past = 0
    if past_key is not None:
        past = dims(past_key)[2]
        k = xt.concat([past_key, k], axis=2)
        v = xt.concat([past_value, v], axis=2)
    present = k, v

    _, heads, _, features = dims(q)
    _, key_heads, keys, _ = dims(k)
    if key_heads != heads:
        k = xt.repeat(k, heads // key_heads, axis=1)
        v = xt.repeat(v, heads // key_heads, axis=1)
    if scale is None:
        scale = 1 / math.sqrt(features)
    if mask is not None and rank(mask) and dims(mask)[-1] < keys:
        mask = padded(mask, [(0, keys - dims(mask)[-1])], _hidden(mask))

    # `xt`'s attention shows no scores and caps none. Its causal mask starts at the first key.
    is_fused = not softcap and outputs < 4 and DTYPES.get(softmax_precision or 1) is xt.float32
    starts_at_first_key = past == 0 and lengths is None and left_window_size < 0
    is_fused_causal = is_fused and starts_at_first_key and bool(is_causal)
    if not is_fused_causal:
        right = 0 if is_causal else right_window_size
        mask = _restricted(mask, q, keys, past, lengths, left_window_size, right)

    if is_fused:
        y = nn.scaled_dot_product_attention(q, k, v, mask, is_causal=is_fused_causal, scale=scale)
        stage = None
    else:
        stages = _stages(q, k, mask, scale, softcap, DTYPES.get(softmax_precision or 0))
        y = xt.matmul(stages[-1], v)
        stage = stages[qk_matmul_output_mode]
    y = cast_like(y, q)
    return _joined(y) if is_flat else y, *present, stage


def _hidden(mask: Tensor) -> float:
    """Return what a mask holds for a key that is not seen."""
    return False if xt.dtype(mask) is xt.bool else -math.inf


def _restricted(
    mask: Tensor, q: Tensor, keys: int, past: int, lengths: Tensor, left: int, right: int
) -> Tensor:
    """Hide the keys that are padding, or more than `left` before or `right` after their query.

    A negative `left` or `right` sets no limit.
    """
    if lengths is None and left < 0 and right < 0:
        return mask
    queries = positions(dims(q)[2], 0, 2, q)
    for is_seen in _limits(queries, positions(keys, 1, 2, q), past, lengths, left, right):
        mask = is_seen if mask is None else xt.where(is_seen, mask, _hidden(mask))
    return mask


@formula
def _limits(
    queries: Tensor, keys: Tensor, past: int, lengths: Tensor, left: int, right: int
) -> list[Tensor]:
    """Return a mask for each limit, given the places of the queries and of the keys."""
    limits = []
    first_query: Any = past
    if lengths is not None:
        lengths = xt.reshape(lengths, (-1, 1, 1, 1))
        limits.append(keys < lengths)
        if not past:  # The queries are the last steps of each sequence.
            first_query = lengths - dims(queries)[0]
    ahead = keys - (queries + first_query)
    if left >= 0:
        limits.append(ahead >= -left)
    if right >= 0:
        limits.append(ahead <= right)
    return limits


def _stages(
    q: Tensor, k: Tensor, mask: Tensor, scale: float, softcap: float, precision: xt.DType | None
) -> list[Tensor]:
    """Return the scores as they are, capped, masked and normalised."""
    raw, capped = _scores(q, k, scale, softcap)
    if mask is None:
        masked = capped
    elif xt.dtype(mask) is xt.bool:
        masked = xt.where(mask, capped, -math.inf)
    else:
        masked = xt.add(capped, cast_like(mask, q))

    is_hidden = xt.equal(masked, -math.inf)
    sees_nothing = xt.all(is_hidden, axis=-1, keepdims=True)
    logits = cast(xt.where(sees_nothing, 0, masked), precision or xt.dtype(q))
    shares = xt.where(sees_nothing, 0, nn.softmax(logits, -1))
    return [raw, capped, masked, cast_like(shares, q)]


@formula
def _scores(q: Tensor, k: Tensor, scale: float, softcap: float) -> tuple[Tensor, Tensor]:
    # ONNX scales both factors, so that the product of halves does not overflow.
    root = math.sqrt(abs(scale))
    raw = xt.matmul(q * math.copysign(root, scale), xt.swapaxes(k, 2, 3) * root)
    capped = xt.tanh(raw / softcap) * softcap if softcap else raw
    return raw, capped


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
    """Turn pairs of each head's first features by an angle that depends on their position."""
    is_flat = rank(x) == 3
    if is_flat:
        x = _by_heads(x, num_heads)
    width = rotary_embedding_dim or dims(x)[3]
    half = width // 2
    if places is not None:
        cos = xt.getitem(cos, places)
        sin = xt.getitem(sin, places)
    cos = xt.expand_dims(along(cos, -1, slice(half)), 1)
    sin = xt.expand_dims(along(sin, -1, slice(half)), 1)

    if interleaved:
        pairs = _turned(along(x, 3, slice(0, width, 2)), along(x, 3, slice(1, width, 2)), cos, sin)
        parts = [xt.reshape(xt.stack(pairs, axis=-1), (*dims(x)[:3], width))]
    else:
        parts = _turned(along(x, 3, slice(half)), along(x, 3, slice(half, width)), cos, sin)
    y = xt.concat([*parts, along(x, 3, slice(width, None))], axis=3)
    return _joined(y) if is_flat else y


@formula
def _turned(a: Tensor, b: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
    return [cos * a - sin * b, sin * a + cos * b]
