"""Random operators. Each node draws from its own stream of the call's key."""

from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.notation import formula
from crosstensor._graph.tensors import Ints, cast, cast_like, dims, scalar, widened
from crosstensor._readers.onnx.operators.table import operator


def _key(key: Tensor, stream: int) -> Tensor:
    if key is None:
        raise TypeError("it draws random numbers; call the model with key=xt.random.key(0)")
    return xt.random.fold_in(key, stream)


@formula
def _stretched(standard: Tensor, start: float, width: float) -> Tensor:
    return standard * width + start


@operator("RandomNormal", random=True)
def normal(
    key: Tensor,
    *,
    shape: Ints,
    dtype: xt.DType,
    mean: float,
    scale: float,
    stream: int,
    seed: float = 0,
) -> Tensor:
    standard = xt.random.normal(_key(key, stream), tuple(shape))
    return cast(_stretched(standard, mean, scale), dtype)


@operator("RandomUniform", random=True)
def uniform(
    key: Tensor,
    *,
    shape: Ints,
    dtype: xt.DType,
    low: float,
    high: float,
    stream: int,
    seed: float = 0,
) -> Tensor:
    standard = xt.random.uniform(_key(key, stream), tuple(shape))
    return cast(_stretched(standard, low, high - low), dtype)


@operator("RandomNormalLike", random=True, described="x")
def normal_like(
    key: Tensor,
    x: Tensor,
    *,
    mean: float,
    scale: float,
    stream: int,
    dtype: Any = None,
    seed: float = 0,
) -> Tensor:
    dtype = dtype or xt.dtype(x)
    return normal(key, shape=dims(x), dtype=dtype, mean=mean, scale=scale, stream=stream)


@operator("RandomUniformLike", random=True, described="x")
def uniform_like(
    key: Tensor,
    x: Tensor,
    *,
    low: float,
    high: float,
    stream: int,
    dtype: Any = None,
    seed: float = 0,
) -> Tensor:
    dtype = dtype or xt.dtype(x)
    return uniform(key, shape=dims(x), dtype=dtype, low=low, high=high, stream=stream)


@operator("Bernoulli", random=True)
def bernoulli(key: Tensor, p: Tensor, *, stream: int, dtype: Any = None, seed: float = 0) -> Tensor:
    drawn = xt.random.uniform(_key(key, stream), dims(p))
    return cast(xt.less(drawn, p), dtype or xt.dtype(p))


@operator("Multinomial", random=True)
def multinomial(
    key: Tensor, logits: Tensor, *, dtype: xt.DType, sample_size: int, stream: int, seed: float = 0
) -> Tensor:
    shape = sample_size, dims(logits)[0]
    drawn = xt.random.categorical(_key(key, stream), widened(logits), shape=shape)
    return cast(xt.matrix_transpose(drawn), dtype)


@operator("Dropout", random=True, static="ratio is_training")
def dropout(
    key: Tensor,
    x: Tensor,
    ratio: Any = None,
    is_training: Any = None,
    *,
    opset: int,
    outputs: int,
    stream: int,
    seed: int = 0,
) -> Any:
    ratio = 0.5 if ratio is None else scalar(ratio)
    if not scalar(is_training) or ratio == 0:
        mask_dtype = xt.bool if opset >= 10 else xt.dtype(x)
        return x if outputs == 1 else (x, xt.ones_like(x, dtype=mask_dtype))
    # `nn.dropout` does not give its mask, which is this operator's second result.
    drawn = xt.random.uniform(_key(key, stream), dims(x))
    y, is_kept = _dropped(x, drawn, ratio)
    return cast_like(y, x), is_kept


@formula
def _dropped(x: Tensor, drawn: Tensor, ratio: float) -> tuple[Tensor, Tensor]:
    is_kept = drawn >= ratio
    return xt.where(is_kept, x / (1 - ratio), 0), is_kept
