"""The operators that a saved graph may name. A file can call nothing else."""

from typing import Any

from crosstensor.shims import mxnet_nd
from crosstensor.shims._axes import Ints, as_tuple
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.ndarray._internal import ARITHMETIC
from crosstensor.shims.mxnet.ndarray._lifting import Function, lifted_members
from crosstensor.shims.mxnet.symbol._open_lengths import OPEN

HEADS = (
    "SoftmaxOutput",
    "Softmax",
    *[f"{x}RegressionOutput" for x in ("Linear", "Logistic", "MAE")],
)
"""The operators whose second input, a label, has no part in their value."""


def _filled(fill: float) -> Function:
    def make(shape: Ints, ctx: Any = None, dtype: Any = None, value: float = fill) -> Any:
        lengths = [1 if length == OPEN else length for length in as_tuple(shape)]
        return nd.full(lengths, value, dtype=dtype)

    return make


def _full(shape: Ints, val: float, ctx: Any = None, dtype: Any = None) -> Any:
    return _filled(val)(shape, ctx, dtype)


def _split_v2(
    data: Any, indices: Ints = (), axis: int = 1, squeeze_axis: bool = False, sections: int = 0
) -> Any:
    return nd.split_v2(data, sections or as_tuple(indices)[1:], axis, squeeze_axis)


def _exponential(lam: float = 1, shape: Ints = (), dtype: Any = None) -> Any:
    return nd.random.exponential(1 / lam, shape, dtype)


def _table() -> dict[str, Function]:
    table = {name: getattr(nd, name) for name in lifted_members(mxnet_nd)}
    table |= {f"_linalg_{name}": f for name, f in lifted_members(mxnet_nd.linalg).items()}
    table |= {f"_contrib_{name}": getattr(nd.contrib, name) for name in nd.contrib.__all__}  # type: ignore[attr-defined]
    table |= {f"_random_{name}": f for name, f in lifted_members(mxnet_nd.random).items()}
    for name in ("arange", "eye", "linspace", "sample_uniform", "sample_normal", "shuffle"):
        table[f"_{name}"] = table[name]
    table |= {f"_image_{name}": f for name, f in lifted_members(mxnet_nd.image).items()}
    table |= ARITHMETIC
    for name in ("_contrib_foreach", "_contrib_cond", "waitall"):  # These take no plain inputs.
        del table[name]
    return table | {
        "_copy": nd.identity,
        "_copyto": nd.identity,
        "_np_cumsum": nd.cumsum,  # This is what MXNet writes for `cumsum`.
        "zeros": _filled(0),
        "ones": _filled(1),
        "full": _full,
        "_zeros_without_dtype": _filled(0),
        "_zeros": _filled(0),
        "_ones": _filled(1),
        "_full": _filled(0),
        "_split_v2": _split_v2,
        "_rnn_param_concat": nd.concat,
        "_random_exponential": _exponential,
        "_sample_multinomial": nd.random.multinomial,
        "_contrib_SparseEmbedding": nd.Embedding,
        "amp_multicast": nd.amp_multicast,
        "make_loss": nd.MakeLoss,
        "CuDNNBatchNorm": nd.BatchNorm,
    }


OPERATORS = _table()
