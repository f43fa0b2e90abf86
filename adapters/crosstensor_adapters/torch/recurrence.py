"""PyTorch's fused recurrent networks."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from crosstensor.capabilities import Cell, Kernel, Layers, Network, serves
from crosstensor.capabilities.dtypes import WIDE_FLOATS
from crosstensor_adapters.torch.corrections import PLAIN_CLASSES, is_readable
from crosstensor_adapters.torch.modes import is_transformed

_KERNELS: dict[Cell, Kernel] = {
    Cell("lstm"): torch.lstm,
    Cell("gru"): torch.gru,
    Cell("rnn"): torch.rnn_tanh,
    Cell("rnn", "relu"): torch.rnn_relu,
}

_FEW_STEPS = 16
"""Up to so many, a copy of the weights in torch's order costs more than the kernel saves."""


class TorchRecurrence(Layers):
    @serves(WIDE_FLOATS)
    def recurrent(
        self,
        x: Tensor,
        states: Sequence[Tensor],
        weights: Sequence[Tensor],
        lengths: Tensor | None,
        network: Network,
        scan: Kernel,
    ) -> Sequence[Tensor]:
        if not _can_fuse(x, lengths, network):
            if lengths is not None:
                lengths = lengths.to(x.device)  # torch's users keep them on the CPU.
            return super().recurrent(x, states, weights, lengths, network, scan)

        order = network.cell.order
        if order is not None:
            weights = [_reordered(weight, order) for weight in weights]
        if network.directions == ("backward",):
            output, *lasts = _padded(x.flip(0), states, weights, network)
            return [output.flip(0), *lasts]
        if lengths is None and "weight_hr" in network.parts:
            # The kernel for padded input would warn that oneDNN has no projections.
            lengths = torch.full(x.shape[1:2], len(x), device=x.device)
        if lengths is None:
            return _padded(x, states, weights, network)
        return _packed(x, states, weights, lengths, network)


def _can_fuse(x: Tensor, lengths: Tensor | None, network: Network) -> bool:
    # The kernels have no rule for vmap or forward mode. cuDNN's have no second derivative, and
    # warn of weights that do not share one buffer.
    if torch.compiler.is_compiling() or is_transformed():
        return False
    if type(x) not in PLAIN_CLASSES or not x.is_cpu:
        return False
    if torch.is_autocast_enabled("cpu"):  # oneDNN has no LSTM of halves for many processors.
        return False
    if network.cell._replace(order=None) not in _KERNELS:
        return False
    if network.cell.order is not None and len(x) <= _FEW_STEPS:
        return False
    if lengths is None:
        return True
    # A packed sequence starts with its first step, and so has one.
    return "forward" in network.directions and is_readable(lengths) and bool(lengths.all())


def _reordered(weight: Tensor, order: Sequence[int]) -> Tensor:
    parts = weight.chunk(len(order))
    return torch.cat([parts[place] for place in order])


def _padded(
    x: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor], network: Network
) -> Sequence[Tensor]:
    return _run(network, [x], states, weights, batch_first=False)


def _packed(
    x: Tensor,
    states: Sequence[Tensor],
    weights: Sequence[Tensor],
    lengths: Tensor,
    network: Network,
) -> Sequence[Tensor]:
    """Run sequences of unequal lengths, which the kernel takes from the longest to the shortest."""
    steps, batch_sizes, by_length, back = pack_padded_sequence(x, lengths, enforce_sorted=False)
    firsts = [state[:, by_length] for state in states]
    steps, *lasts = _run(network, [steps, batch_sizes], firsts, weights)
    packed = PackedSequence(steps, batch_sizes, by_length, back)
    output, _ = pad_packed_sequence(packed, total_length=len(x))
    return [output, *[last[:, back] for last in lasts]]


def _run(
    network: Network,
    sequences: Sequence[Tensor],
    states: Sequence[Tensor],
    weights: Sequence[Tensor],
    **layout: bool,
) -> Sequence[Tensor]:
    return _KERNELS[network.cell._replace(order=None)](
        *sequences,
        hx=states if network.cell.kind == "lstm" else states[0],
        params=weights,
        has_biases="bias_ih" in network.parts,
        num_layers=network.layers,
        dropout=0.0,
        train=False,
        bidirectional=len(network.directions) == 2,
        **layout,
    )
