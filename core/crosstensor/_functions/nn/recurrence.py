"""Recurrent layers.

The weights come as a dict under the names of torch's modules, such as `weight_ih_l0_reverse`. The
rule tells from the names how the network is built, and its plan hands the weights to the kernel
in the kernel's order.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from crosstensor._base.dtypes import INTEGRAL, DType
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.typing import Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import OPTIONAL, TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.elementwise.arithmetic import add
from crosstensor._functions.gathering import listed
from crosstensor._functions.nn.arguments import check_shape, dims_of, flag, floats
from crosstensor._functions.scanning import scan_tensors
from crosstensor._kernels.declarations import Kernel
from crosstensor._kernels.nn.cells import GATES, Cell
from crosstensor._kernels.nn.recurrence import Network
from crosstensor._kernels.terms import Term
from crosstensor._runtime.adapter import Adapter
from crosstensor.capabilities._transforms import ScanStep, Tensors

_LSTM = Cell("lstm")
_GRU = Cell("gru")


def lstm(
    input: TensorT,
    hx: tuple[Tensor, Tensor] | None,
    weights: Mapping[str, Tensor],
    *,
    lengths: Tensor | Sequence[int] | None = None,
    batch_first: bool = False,
) -> tuple[TensorT, tuple[TensorT, TensorT]]:
    """Run a long short-term memory over sequences, as `torch.nn.LSTM` does.

    Args:
        input: Of shape (steps, batch, features), or (steps, features) for a lone sequence.
        hx: The first output and the first memory, each of shape (layers * directions, batch,
            size). None stands for zeros.
        weights: The parameters of torch's module, by name: `weight_ih_l0`, `weight_hh_l0`,
            `bias_ih_l0` and so on. The names tell the layers, the directions, and whether there are
            biases and a projection.
        lengths: How many steps each sequence has. Beyond them its output is zero and its states
            stay, as with a packed sequence.
        batch_first: Whether the input and the output have the batch before the steps.

    Returns:
        The last layer's output at each step, and the last states in the form of `hx`.

    >>> weights = {"weight_ih_l0": xt.ones((8, 3)), "weight_hh_l0": xt.ones((8, 2))}
    >>> output, (h, c) = xt.nn.lstm(xt.ones((5, 4, 3)), None, weights)
    >>> output.shape, h.shape, c.shape
    ((5, 4, 2), (1, 4, 2), (1, 4, 2))
    """
    if hx is not None and not (isinstance(hx, (tuple, list)) and len(hx) == 2):
        raise TypeError(f"hx of an LSTM cannot be {a_type(hx)}; give a pair of tensors, or None")
    output, h, c = recur(_LSTM, input, hx or (), weights, lengths, batch_first=batch_first)
    return output, (h, c)


def gru(
    input: TensorT,
    hx: Tensor | None,
    weights: Mapping[str, Tensor],
    *,
    lengths: Tensor | Sequence[int] | None = None,
    batch_first: bool = False,
) -> tuple[TensorT, TensorT]:
    """Run gated recurrent units over sequences, as `torch.nn.GRU` does.

    The arguments are those of `lstm`, but the state is one tensor.

    >>> weights = {"weight_ih_l0": xt.zeros((3, 1)), "weight_hh_l0": xt.zeros((3, 1))}
    >>> xt.nn.gru(xt.zeros((2, 1)), xt.asarray([[8.0]]), weights)[0]
    array([[4.],
           [2.]])
    """
    output, h = recur(_GRU, input, (hx,), weights, lengths, batch_first=batch_first)
    return output, h


def rnn(
    input: TensorT,
    hx: Tensor | None,
    weights: Mapping[str, Tensor],
    *,
    lengths: Tensor | Sequence[int] | None = None,
    batch_first: bool = False,
    nonlinearity: str = "tanh",
) -> tuple[TensorT, TensorT]:
    """Run Elman's network over sequences, as `torch.nn.RNN` does.

    The arguments are those of `gru`, and `nonlinearity` is "tanh" or "relu".

    >>> weights = {"weight_ih_l0": xt.ones((1, 1)), "weight_hh_l0": xt.ones((1, 1))}
    >>> ones = xt.ones((2, 3, 1))
    >>> options = {"lengths": [3, 2], "batch_first": True, "nonlinearity": "relu"}
    >>> output, last = xt.nn.rnn(ones, None, weights, **options)
    >>> output[..., 0]
    array([[1., 2., 3.],
           [1., 2., 0.]])
    """
    cell = Cell("rnn", choice("nonlinearity", nonlinearity, ("tanh", "relu")))
    output, h = recur(cell, input, (hx,), weights, lengths, batch_first=batch_first)
    return output, h


def recur(
    cell: Cell,
    x: Tensor,
    states: Sequence[Tensor | None],
    weights: Mapping[str, Tensor],
    lengths: Tensor | Sequence[int] | None,
    *,
    batch_first: bool = False,
    direction: str = "forward",
) -> Sequence[Tensor]:
    """Run a network of any cell. Return the outputs, followed by each of the last states.

    A first state that is None or left out is zero. `direction` is that of the weights whose names
    lack `_reverse`. A cell with peepholes also has the weight `peepholes_l0`.
    """
    if not isinstance(weights, Mapping):
        raise TypeError(
            f"weights cannot be {a_type(weights)}; "
            "give a dict, such as dict(module.named_parameters())"
        )
    if isinstance(lengths, (list, tuple)):
        lengths = listed(lengths, x)
    h, c = (*states, None, None)[:2]
    operands = (x, h, c, lengths, *weights.values())
    return _recurrent(cell.kind, operands, cell, tuple(weights), batch_first, direction)


@planned(TENSOR, OPTIONAL, OPTIONAL, OPTIONAL, TENSOR, reads=SHAPES, variadic=True)
def _recurrent(
    call: Call,
    x: Operand,
    h: Operand,
    c: Operand,
    lengths: Operand,
    given: list[Operand],
    cell: Cell,
    names: tuple[str, ...],
    batch_first: bool,
    direction: str,
) -> Plan:
    adapter = call.adapter
    functions = call.functions
    dtype = floats(call, x, h, c, *given)

    layout = "(batch, steps, features)" if batch_first else "(steps, batch, features)"
    is_lone = len(dims_of("input", x, f"{layout} or (steps, features)", 2, 3)) == 2
    is_swapped = flag("batch_first", batch_first) and not is_lone
    batch = () if is_lone else (x.dims[0 if is_swapped else 1],)

    network = _network_of(cell, names, direction)
    weights = dict(zip(names, given, strict=True))
    _check_weights(network, weights, x.dims[-1])
    places = [names.index(name) for name in _names_in(network)]

    # An output is as wide as `weight_hh` takes it, and a memory as wide as one gate.
    sweeps = network.layers * len(network.directions)
    matrix = weights["weight_hh_l0"]
    rows, width = matrix.dims
    size = None if rows is None else rows // GATES[cell.kind]
    check_shape("hx[0]" if cell.kind == "lstm" else "hx", h, (sweeps, *batch, width))
    check_shape("hx[1]", c, (sweeps, *batch, size))
    widths = [matrix.lengths[1]]
    if cell.kind == "lstm":
        widths.append(matrix.lengths[0] // GATES[cell.kind])

    _check_lengths(lengths, batch)
    kernel = _without_steps(adapter, network) if x.is_empty else _kernel(call, network, dtype)

    def run(
        x: Tensor, h: Tensor | None, c: Tensor | None, lengths: Tensor | None, *weights: Tensor
    ) -> Sequence[Tensor]:
        if is_swapped:
            x = functions.permute_dims(x, (1, 0, 2))
        if is_lone:
            x = functions.expand_dims(x, 1)
        states = []
        for state, width in zip((h, c), widths, strict=False):
            if state is None:
                states.append(functions.filled([sweeps, functions.dims(x)[1], width], 0.0, x))
            else:
                states.append(functions.expand_dims(state, 1) if is_lone else state)

        results = kernel(x, states, [weights[place] for place in places], lengths)
        if is_lone:
            return tuple([functions.squeeze(result, (1,)) for result in results])
        if is_swapped:
            return functions.permute_dims(results[0], (1, 0, 2)), *results[1:]
        return tuple(results)

    unchecked = call.quiet(call.fused(run))
    if lengths.is_none:
        return unchecked

    def plan(x: Tensor, h: Tensor, c: Tensor, lengths: Tensor, *weights: Tensor) -> Any:
        lengths = _within(adapter, lengths, x, 1 if is_swapped else 0)
        return unchecked(x, h, c, lengths, *weights)

    return plan


def _kernel(call: Call, network: Network, dtype: DType) -> Kernel:
    recurrent = call.layer("recurrent", dtype)
    scan = partial(_over_time, call.adapter)
    return lambda x, states, weights, lengths: recurrent(x, states, weights, lengths, network, scan)


def _over_time(
    adapter: Adapter, step: ScanStep, states: Tensors, series: Tensors
) -> tuple[Tensors, Tensors]:
    """Serve as the kernel's loop. A cell checks no values, so the framework's own will do."""
    steps = adapter.tracing.length(series[0], 0)
    is_known = type(steps) is int
    if is_known:  # Under torch.compile a free length passes for an int. This fixes it for a graph.
        steps = operator.index(steps)
    staged = adapter.transforms.scan
    return scan_tensors(adapter, step, states, series, steps, is_known=is_known, staged=staged)


def _without_steps(adapter: Adapter, network: Network) -> Kernel:
    """Return what stands for the kernel where there are no steps, or no sequences."""
    functions = adapter.functions

    def kernel(x: Tensor, states: Sequence[Tensor], weights: Any, lengths: Any) -> list[Tensor]:
        width = functions.dims(states[0])[2] * len(network.directions)
        output = blank(adapter, x, [*functions.dims(x)[:2], width])
        # The states stay as they are, in memory of their own.
        return [output, *[add(state, blank(adapter, x, [])) for state in states]]

    return kernel


# The weights.


def _network_of(cell: Cell, names: Sequence[str], direction: str) -> Network:
    """Tell how a network is built from the names of its weights, and refuse those that misfit."""
    layers = 1
    while f"weight_ih_l{layers}" in names or f"weight_hh_l{layers}" in names:
        layers += 1
    directions = [direction]
    if "weight_ih_l0_reverse" in names or "weight_hh_l0_reverse" in names:
        directions.append("backward")
    parts = ["weight_ih", "weight_hh"]
    if "bias_ih_l0" in names or "bias_hh_l0" in names:
        parts += ["bias_ih", "bias_hh"]
    if cell.kind == "lstm" and "weight_hr_l0" in names:
        parts.append("weight_hr")
    if cell.has_peepholes:
        parts.append("peepholes")
    network = Network(cell, layers, tuple(directions), tuple(parts))

    wanted = _names_in(network)
    missing = [name for name in wanted if name not in names]
    if missing:
        raise ValueError(
            f"the weights of {cell.kind} lack {', '.join(missing)}; give all the parameters of "
            f"torch.nn.{cell.kind.upper()} under their own names, with no prefix"
        )
    unknown = [repr(name) for name in names if name not in wanted]
    if unknown:
        raise ValueError(
            f"{cell.kind} has no place for {', '.join(unknown)} beside the other weights; "
            f"give only the parameters of one torch.nn.{cell.kind.upper()}"
        )
    return network


def _suffixes(network: Network, layer: int) -> list[str]:
    """Return what follows the name of a part, for each direction of a layer."""
    return [f"_l{layer}", f"_l{layer}_reverse"][: len(network.directions)]


def _names_in(network: Network) -> list[str]:
    """Name the weights of a network, in the kernel's order."""
    suffixes = [suffix for layer in range(network.layers) for suffix in _suffixes(network, layer)]
    return [part + suffix for suffix in suffixes for part in network.parts]


def _check_weights(network: Network, weights: Mapping[str, Operand], features: int | None) -> None:
    """Refuse weights that do not fit the input, or the sizes that `weight_hh_l0` has."""
    gates = GATES[network.cell.kind]
    is_projected = "weight_hr" in network.parts
    layout = f"({gates} * size, {'projected size' if is_projected else 'size'})"
    rows, width = dims_of("weight_hh_l0", weights["weight_hh_l0"], layout, 2, 2)
    if rows is None or width is None:
        return
    size = rows // gates
    if 0 in (rows, width) or rows % gates or (width != size and not is_projected):
        raise ShapeError(
            f"weight_hh_l0 cannot have shape {(rows, width)}; give one of shape {layout}"
        )
    if features == 0:
        raise ShapeError("the steps of the input have no features; give at least one")

    for layer in range(network.layers):
        shapes = {
            "weight_ih": (rows, width * len(network.directions) if layer else features),
            "weight_hh": (rows, width),
            "bias_ih": (rows,),
            "bias_hh": (rows,),
            "weight_hr": (width, size),
            "peepholes": (3 * size,),
        }
        for suffix in _suffixes(network, layer):
            for part in network.parts:
                check_shape(part + suffix, weights[part + suffix], shapes[part])


# The lengths.


def _check_lengths(lengths: Operand, batch: tuple[int | None, ...]) -> None:
    if lengths.is_none:
        return
    if not batch:
        raise ShapeError("a lone sequence takes no lengths; cut it, or give it a batch axis")
    if lengths.dtype.kind not in INTEGRAL:
        raise TypeError(f"lengths are integers, not {lengths.dtype}; cast them with xt.to")
    check_shape("lengths", lengths, batch)


def _within(adapter: Adapter, lengths: Tensor, x: Tensor, axis: int) -> Tensor:
    """Refuse lengths beyond those of an axis of `x`. Return them in the index dtype."""
    functions = adapter.functions
    given = Term(functions, lengths).cast(functions.index_dtype())
    if not functions.can_check(lengths):
        return given.tensor
    steps = functions.measure(adapter.tracing.length(x, axis), given)
    is_outside = (given < 0) | (given > steps)
    error = IndexError("a sequence's length is out of range; give 0 to the input's steps")
    return functions.unless(is_outside.tensor, error, given.tensor)
