"""The cases of the recurrent layers. As for the other layers, the NumPy backend gives results."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from crosstensor import nn, tree
from crosstensor._base.dtypes import DType, float32
from crosstensor._base.errors import ShapeError
from crosstensor._base.typing import HostArray
from crosstensor._kernels.nn.cells import GATES
from crosstensor._runtime.selection import use
from crosstensor.testing._suite.cases import Case, Draw, cases, rounded, wide

_FEATURES = 3
_SIZE = 2


@cases("nn.lstm nn.gru nn.rnn")
def _recurrent(name: str, draw: Draw) -> Iterator[Case]:
    kind = name.removeprefix("nn.")
    layer = getattr(nn, kind)
    for dtype in draw.dtypes({"float"}):
        x = draw.tame((3, 2, _FEATURES), dtype)
        yield _case(layer, dtype, (x, None, _weights(draw, kind, dtype, ["_l0"])))

    # Two layers in both directions, from given states, on sequences of unequal lengths.
    weights = _weights(draw, kind, float32, ["_l0", "_l0_reverse", "_l1", "_l1_reverse"])
    x = draw.tame((3, 2, _FEATURES), float32)
    lengths = np.array([1, 2, draw.integer(0, 1)], "int32")
    hx = _states(draw, kind, (4, 3, _SIZE))
    yield _case(layer, float32, (x, hx, weights), lengths=lengths, batch_first=True)

    # A lone sequence, with no biases, and with the option that only this kind has.
    weights = _weights(draw, kind, float32, ["_l0"])
    del weights["bias_ih_l0"], weights["bias_hh_l0"]
    options = {"nonlinearity": "relu"} if kind == "rnn" else {}
    if kind == "lstm":
        weights["weight_hr_l0"] = draw.tame((1, _SIZE), float32)
        weights["weight_hh_l0"] = draw.tame((4 * _SIZE, 1), float32)
    yield _case(layer, float32, (x[0], None, weights), **options)

    weights = _weights(draw, kind, float32, ["_l0"])
    yield _case(layer, float32, (x[:0], _states(draw, kind, (1, 2, _SIZE)), weights))
    yield Case((x, None, {"weight_ih_l0": weights["weight_ih_l0"]}), ValueError)
    yield Case((x[..., :1], None, weights), ShapeError)
    too_long = {"lengths": np.array([4, 1], "int32")}
    yield Case((x, None, weights), IndexError, too_long, is_traceable=False)


def _weights(draw: Draw, kind: str, dtype: DType, suffixes: list[str]) -> dict[str, HostArray]:
    rows = GATES[kind] * _SIZE
    weights = {}
    for place, suffix in enumerate(suffixes):
        inputs = _FEATURES if place < 2 else 2 * _SIZE
        shapes = {
            "weight_ih": (rows, inputs),
            "weight_hh": (rows, _SIZE),
            "bias_ih": (rows,),
            "bias_hh": (rows,),
        }
        for part, shape in shapes.items():
            # Larger weights would magnify the rounding of one step in the next.
            weights[part + suffix] = rounded(wide(draw.tame(shape, dtype)) / 2, dtype)
    return weights


def _states(draw: Draw, kind: str, shape: tuple[int, ...]) -> Any:
    h = draw.tame(shape, float32)
    return (h, draw.tame(shape, float32)) if kind == "lstm" else h


def _case(layer: Callable[..., Any], dtype: DType, args: tuple[Any, ...], **options: Any) -> Case:
    with use("numpy"):
        result = layer(*tree.map(lambda x: None if x is None else wide(x), args), **options)
    return Case(args, tree.map(lambda x: rounded(x, dtype), result), options)
