"""The fused products of attention, on (time, batch, features) with the heads' parts interleaved."""

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor.shims.mxnet_nd._conventions import operator


@operator
def interleaved_matmul_selfatt_qk(queries_keys_values: Tensor, heads: int) -> Tensor:
    """Return the scaled products of queries and keys, as (batch * heads, time, time)."""
    queries, keys, _ = _parts(queries_keys_values, heads, 3)
    return _scores(queries, keys)


@operator
def interleaved_matmul_selfatt_valatt(
    queries_keys_values: Tensor, attention: Tensor, heads: int
) -> Tensor:
    """Weigh the values by the attention, and join the heads."""
    _, _, values = _parts(queries_keys_values, heads, 3)
    return _weighed(attention, values, heads)


@operator
def interleaved_matmul_encdec_qk(queries: Tensor, keys_values: Tensor, heads: int) -> Tensor:
    """As for self-attention, with the queries apart."""
    (queries_by_head,) = _parts(queries, heads, 1)
    keys, _ = _parts(keys_values, heads, 2)
    return _scores(queries_by_head, keys)


@operator
def interleaved_matmul_encdec_valatt(keys_values: Tensor, attention: Tensor, heads: int) -> Tensor:
    """As for self-attention, without the queries."""
    _, values = _parts(keys_values, heads, 2)
    return _weighed(attention, values, heads)


def _parts(x: Tensor, heads: int, count: int) -> tuple[Tensor, ...]:
    """Separate `count` interleaved parts, each as (batch * heads, time, features of a head)."""
    steps, batch, _ = xt.shape(x)
    by_head = xt.reshape(x, (steps, batch * heads, count, -1))
    return xt.unstack(xt.swapaxes(by_head, 0, 1), axis=2)


def _scores(queries: Tensor, keys: Tensor) -> Tensor:
    products = xt.matmul(queries, xt.matrix_transpose(keys))
    return xt.divide(products, xt.shape(keys)[-1] ** 0.5)


def _weighed(attention: Tensor, values: Tensor, heads: int) -> Tensor:
    mixed = xt.swapaxes(xt.matmul(attention, values), 0, 1)
    steps, _, features = xt.shape(mixed)
    return xt.reshape(mixed, (steps, -1, heads * features))
