"""Operators on padded batches of sequences, whose first two axes are time and the batch."""

# ruff: noqa: N802

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.notation import formula
from crosstensor.shims._axes import leading, rank
from crosstensor.shims._indices import as_indices
from crosstensor.shims.mxnet_nd._conventions import beside, numeric, operator

__all__ = ["SequenceLast", "SequenceMask", "SequenceReverse"]


@operator
def SequenceMask(
    data: Tensor,
    sequence_length: Tensor = None,
    use_sequence_length: bool = False,
    value: float = 0,
    axis: int = 0,
) -> Tensor:
    """Replace all that lies beyond each sequence's length by `value`."""
    times, lengths = _timeline(data, sequence_length, use_sequence_length, axis)
    return xt.where(xt.less(times, lengths), numeric(data), beside(data, value))


@operator
def SequenceLast(
    data: Tensor, sequence_length: Tensor = None, use_sequence_length: bool = False, axis: int = 0
) -> Tensor:
    """Take the last step of each sequence."""
    _, lengths = _timeline(data, sequence_length, use_sequence_length, axis)
    last_times = xt.subtract(lengths, 1)
    return xt.squeeze(xt.take_along_axis(data, last_times, axis=axis), axis)


@operator
def SequenceReverse(
    data: Tensor, sequence_length: Tensor = None, use_sequence_length: bool = False, axis: int = 0
) -> Tensor:
    """Reverse each sequence, and leave its padding where it is."""
    times, lengths = _timeline(data, sequence_length, use_sequence_length, axis)
    return xt.take_along_axis(data, _mirrored(times, lengths), axis=axis)


@formula
def _mirrored(times: Tensor, lengths: Tensor) -> Tensor:
    return xt.where(times < lengths, lengths - 1 - times, times)


def _timeline(data: Tensor, lengths: Tensor, is_used: bool, axis: int) -> tuple[Tensor, Tensor]:
    """Return the time of each step and the length of each sequence, to broadcast against `data`."""
    if axis not in (0, 1):
        raise ValueError(f"time cannot run along axis {axis}; give 0 or 1")
    if bool(is_used) != (lengths is not None):
        raise TypeError("sequence_length goes with use_sequence_length=True; give both or neither")
    dims = xt.shape(data)
    if lengths is None:
        lengths = xt.broadcast_to(xt.asarray(dims[axis], like=data), (dims[1 - axis],))
    times = xt.expand_dims(xt.arange(dims[axis], like=data), 1 - axis)
    lengths = xt.expand_dims(as_indices(lengths), axis)
    return leading(times, rank(data)), leading(lengths, rank(data))
