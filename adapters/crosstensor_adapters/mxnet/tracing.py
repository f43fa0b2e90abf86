"""What MXNet records for gradients."""

import json
from collections.abc import Sequence

import mxnet as mx
from mxnet.ndarray import NDArray

from crosstensor.capabilities import Tracing

_WITHOUT_GRADIENT = ("BlockGrad", "zeros_like", "ones_like")


class MXNetTracing(Tracing):
    def carries_gradient(self, x: NDArray) -> bool:
        # An array does not show cheaply whether it is part of a recording.
        return bool(mx.autograd.is_recording())

    def is_recorded(self, x: NDArray) -> bool:
        # A recording calls the arrays with a gradient "var0" and so on, and its constants "null0".
        return any(name.startswith("var") for name in _reached_by_gradient(x))

    def depends_on(self, x: NDArray, sources: Sequence[NDArray]) -> bool:
        reached = set(_reached_by_gradient(x))
        own_names = [name for source in sources for name in _reached_by_gradient(source)[:1]]
        return not reached.isdisjoint(own_names)


def _reached_by_gradient(x: NDArray) -> list[str]:
    """Name the node that recorded `x`, and then each to which its gradient would flow."""
    if not mx.autograd.is_recording():
        return []
    try:
        symbol = mx.autograd.get_symbol(x)
    except mx.MXNetError as error:
        if "not part of a computation graph" not in str(error):
            raise
        return []
    graph = json.loads(symbol.tojson())
    names: dict[int, str] = {}
    waiting = [graph["heads"][0][0]]
    while waiting:
        place = waiting.pop()
        node = graph["nodes"][place]
        if place not in names and node["op"] not in _WITHOUT_GRADIENT:
            names[place] = node["name"]
            waiting += [entry[0] for entry in node["inputs"]]
    return list(names.values())
