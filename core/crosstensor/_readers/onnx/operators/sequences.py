"""Sequences of tensors, which are lists, and optional values, which may be None."""

from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._graph.tensors import dims, scalar
from crosstensor._readers.onnx.operators.shaping import parts_of
from crosstensor._readers.onnx.operators.table import operator, plain

plain(SequenceConstruct=lambda *xs: list(xs), SequenceEmpty=lambda dtype=None: [])
plain(Optional=lambda x=None, type=None: x)


def _position(position: Any, length: int, *, is_gap: bool = False) -> int:
    position = scalar(position)
    if not -length <= position < length + is_gap:
        raise IndexError(f"a sequence of {length} has no position {position}; check the inputs")
    return position + length if position < 0 else position


@operator("SequenceLength", described="xs")
def length_of(xs: list[Tensor]) -> HostArray:
    return np.array(len(xs), np.int64)


@operator("SequenceAt", static="position")
def element(xs: list[Tensor], position: Any) -> Tensor:
    return xs[_position(position, len(xs))]


@operator("SequenceInsert", static="position")
def insert(xs: list[Tensor], x: Tensor, position: Any = None) -> list[Tensor]:
    at = len(xs) if position is None else _position(position, len(xs), is_gap=True)
    return [*xs[:at], x, *xs[at:]]


@operator("SequenceErase", static="position")
def erase(xs: list[Tensor], position: Any = None) -> list[Tensor]:
    at = _position(-1 if position is None else position, len(xs))
    return [*xs[:at], *xs[at + 1 :]]


@operator("SplitToSequence", static="split")
def split_to_sequence(x: Tensor, split: Any = None, *, axis: int, keepdims: int) -> list[Tensor]:
    if split is None and not keepdims:
        return list(xt.unstack(x, axis=axis))
    if not isinstance(split, list):
        length, size = dims(x)[axis], 1 if split is None else split
        split = [min(size, length - start) for start in range(0, length, size)]
    return list(parts_of(x, split, axis))


@operator("ConcatFromSequence")
def join(xs: list[Tensor], *, axis: int, new_axis: int) -> Tensor:
    return xt.stack(xs, axis=axis) if new_axis else xt.concat(xs, axis=axis)


@operator("OptionalHasElement", described="x")
def is_present(x: Any = None) -> HostArray:
    return np.array(x is not None)


@operator("OptionalGetElement")
def present(x: Any) -> Any:
    if x is None:
        raise ValueError("the optional value is absent; pass a tensor for it")
    return x
