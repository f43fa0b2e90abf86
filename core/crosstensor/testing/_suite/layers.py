"""The cases of `xt.nn`. NumPy has no layers, so the NumPy backend gives the results, in doubles."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crosstensor import nn, random
from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType
from crosstensor._runtime.selection import use
from crosstensor.testing._suite.cases import Case, Draw, cases, dtype_of, rounded, wide
from crosstensor.testing._suite.layer_calls import LAYERS, Draws, LayerCall

_IN_FLOAT32 = 5


@cases(" ".join(f"nn.{name}" for name in nn.__all__))
def _layer(name: str, draw: Draw) -> Iterator[Case]:
    makers = [make for make in LAYERS.values() if f"nn.{make(Draws(0)).name}" == name]
    for make in makers:
        for dtype in [*draw.dtypes({"float"}), *[dtypes.float32] * _IN_FLOAT32]:
            yield _case(make(Draws(draw.integer(0, 2**31))), dtype, draw)


def _case(call: LayerCall, dtype: DType, draw: Draw) -> Case:
    def held(x: Any) -> Any:
        if x.dtype.kind == "f":
            return x.astype(dtype.dtype)
        return x.astype(draw.inventory.nearest(dtype_of(x)).dtype)

    arrays = {key: held(x) for key, x in (call.arrays | call.fixed).items()}
    with use("numpy"):
        result = getattr(nn, call.name)(
            **{key: wide(x) for key, x in arrays.items()}, **call.options
        )
    expected = np.asarray(result).astype((dtype if call.arrays else draw.index).dtype)
    is_traceable = call.name != "one_hot" or "num_classes" in call.options
    return Case((), expected, arrays | call.options, is_traceable=is_traceable)


@cases("nn.adaptive_max_pool1d nn.adaptive_max_pool2d nn.adaptive_max_pool3d")
def _adaptive_max_pool(name: str, draw: Draw) -> Iterator[Case]:
    """To the cases above, this adds one with indices."""
    yield from _layer(name, draw)
    call = LAYERS[name.removeprefix("nn.")](Draws(draw.integer(0, 2**31)))
    options = call.arrays | call.options | {"return_indices": True}
    with use("numpy"):
        maxima, indices = getattr(nn, call.name)(**options)
    yield Case((), [maxima, indices.astype(draw.index.dtype)], options)


# These two have no namesake in torch that takes the same arguments, and replace the cases above.


@cases("nn.dropout")
def _dropout(name: str, draw: Draw) -> Iterator[Case]:
    key = np.array([0, draw.integer(0, 999)], "int32")
    for x in draw.tensors({"float"}):
        p = draw.pick([0.25, 0.5, 0.5, 1.0])
        kept = random.bernoulli(key, 1 - p, x.shape)
        yield Case((x, p), rounded(np.where(kept, wide(x) / (1 - p), 0), dtype_of(x)), {"key": key})
    yield Case((x, 0.5, False), x)
    yield Case((x, 0.5), TypeError)
    yield Case((x, 1.5), ValueError, {"key": key})


@cases("nn.batch_norm_training")
def _batch_norm_training(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in [*draw.dtypes({"float"}), *[dtypes.float32] * _IN_FLOAT32]:
        x = draw.tame((4, 3, *draw.shape(0)[:2]), dtype)
        given = {key: draw.tame((3,), dtype) for key in ("weight", "bias") if draw.integer(0, 1)}
        last = np.moveaxis(wide(x), 1, -1)
        mean, variance = last.reshape(-1, 3).mean(0), last.reshape(-1, 3).var(0)
        weight, bias = [
            wide(given.get(key, np.array(n))) for key, n in (("weight", 1), ("bias", 0))
        ]
        output = np.moveaxis((last - mean) / np.sqrt(variance + 1e-5) * weight + bias, -1, 1)
        yield Case((x,), [rounded(each, dtype) for each in (output, mean, variance)], given)
