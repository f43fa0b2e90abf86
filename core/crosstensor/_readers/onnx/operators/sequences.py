"""Sequences of tensors, which are lists, and optional values, which may be None."""

from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._graph.tensors import dims, scalar
from crosstensor._readers.onnx.operators.shaping import parts_of
from crosstensor._readers.onnx.operators.table import operator


def _position(position: Any, length: int, *, may_be_end: bool = False) -> int:
    """Return a position in a sequence as one from the start."""
    position = scalar(position)
    last = length if may_be_end else length - 1
    if not -length <= position <= last:
        raise IndexError(f"a sequence of {length} has no position {position}; check the inputs")
    return position + length if position < 0 else position


@operator("SequenceConstruct", keeps_tensors=True)
def construct(*xs: Tensor) -> list[Tensor]:
    return list(xs)


@operator("SequenceEmpty")
def empty(dtype: xt.DType | None = None) -> list[Tensor]:
    return []


@operator("SequenceLength", described="xs")
def length_of(xs: list[Tensor]) -> HostArray:
    return np.array(len(xs), np.int64)


@operator("SequenceAt", static="position", keeps_tensors=True)
def element(xs: list[Tensor], position: Any) -> Tensor:
    return xs[_position(position, len(xs))]


@operator("SequenceInsert", static="position", keeps_tensors=True)
def insert(xs: list[Tensor], x: Tensor, position: Any = None) -> list[Tensor]:
    at = len(xs) if position is None else _position(position, len(xs), may_be_end=True)
    return [*xs[:at], x, *xs[at:]]


@operator("SequenceErase", static="position", keeps_tensors=True)
def erase(xs: list[Tensor], position: Any = None) -> list[Tensor]:
    at = _position(-1 if position is None else position, len(xs))
    return [*xs[:at], *xs[at + 1 :]]


@operator("SplitToSequence", static="split")
def split_to_sequence(x: Tensor, split: Any = None, *, axis: int, keepdims: int) -> list[Tensor]:
    if split is None and not keepdims:
        return list(xt.unstack(x, axis=axis))
    if not isinstance(split, list):  # It is the size of each part, and the last may be shorter.
        length = dims(x)[axis]
        size = 1 if split is None else split
        split = [min(size, length - start) for start in range(0, length, size)]
    return list(parts_of(x, split, axis))


@operator("ConcatFromSequence")
def join(xs: list[Tensor], *, axis: int, new_axis: int) -> Tensor:
    return xt.stack(xs, axis=axis) if new_axis else xt.concat(xs, axis=axis)


@operator("Optional")
def optional(x: Any = None, type: Any = None) -> Any:
    return x


@operator("OptionalHasElement", described="x")
def is_present(x: Any = None) -> HostArray:
    return np.array(x is not None)


@operator("OptionalGetElement")
def present(x: Any) -> Any:
    if x is None:
        raise ValueError("the optional value is absent; pass a tensor for it")
    return x
