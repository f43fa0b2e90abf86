"""The neutral steps into which an adapter translates the nodes of its framework's graph.

A step works on partial values. A partial value is a NumPy array: of its tensor's dtype if every
element is known, and else of dtype object, with None or a `Length` for each that is not. It is
None itself where the tensor is large or has no known shape.
"""

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.typing import Dims, HostArray, Tensor

MAX_ELEMENTS = 4096
"""The most elements that a step makes up, or that a value may have if some are unknown."""


@dataclass(frozen=True)
class Length:
    """An element that is unknown, but is the length of an axis of some node."""

    node: Hashable
    axis: int


class Step(NamedTuple):
    """A rule, and the nodes to whose partial values it is applied.

    The rule is not called if one of those is None. It may raise where the graph would.
    """

    rule: Callable[..., Any]
    inputs: Sequence[Tensor] = ()


class UnknownError(Exception):
    """A rule needs a value that is not known."""


def is_known(value: HostArray) -> bool:
    """Tell whether every element of a partial value is known."""
    return value.dtype != object or not any(_is_unknown(entry) for entry in value.flat)


def known(value: HostArray) -> Any:
    """Return a partial value as Python numbers, or give up the step if any is unknown."""
    if not is_known(value):
        raise UnknownError
    return value.tolist()


def whole(value: HostArray) -> int:
    """Return a partial value's one element, or give up the step unless it is a whole number."""
    number = known(value.reshape(()))
    if number != int(number):
        raise UnknownError
    return int(number)


def constant(value: Any) -> Step:
    return Step(lambda: np.asarray(value))


def shape_of(node: Hashable, dims: Dims | None) -> Step | None:
    if dims is None:
        return None
    lengths = [Length(node, axis) if dim is None else dim for axis, dim in enumerate(dims)]
    return Step(lambda: np.array(lengths, object))


def same(x: Tensor) -> Step:
    """An identity or a cast: the evaluator gives each result its node's dtype."""
    return Step(lambda value: value, [x])


def stack(xs: Sequence[Tensor], axis: int = 0) -> Step:
    return Step(lambda *values: np.stack(_joinable(values), axis), xs)


def concat(xs: Sequence[Tensor], axis: Tensor) -> Step:
    return Step(lambda at, *values: np.concatenate(_joinable(values), whole(at)), [axis, *xs])


def split(x: Tensor, axis: Tensor, part: int, sizes: Tensor) -> Step:
    """One part of a split into a number of equal parts, or into sizes of which one may be -1."""

    def rule(value: HostArray, at: HostArray, cuts: HostArray) -> HostArray:
        length = value.shape[whole(at)]
        lengths = known(cuts)
        if cuts.ndim == 0:
            return np.split(value, lengths, whole(at))[part]
        lengths = [length - sum(lengths) - 1 if n == -1 else n for n in lengths]
        return np.split(value, np.cumsum(lengths)[:-1], whole(at))[part]

    return Step(rule, [x, axis, sizes])


def index(x: Tensor, make_key: Callable[..., Any], operands: Sequence[Tensor] = ()) -> Step:
    """Basic indexing, with the key that `make_key` builds from the values of `operands`."""
    return Step(lambda value, *rest: value[make_key(*map(known, rest))], [x, *operands])


def gather(x: Tensor, indices: Tensor, axis: Tensor) -> Step:
    def rule(value: HostArray, picks: HostArray, at: HostArray) -> Any:
        _limit(picks.size * value.size // max(value.shape[whole(at)], 1), value.size)
        return np.take(value, np.array(known(picks), np.intp), whole(at))

    return Step(rule, [x, indices, axis])


def reshape(x: Tensor, dims: Dims | None, shape: Tensor = None) -> Step | None:
    """A reshape to the node's static `dims`, or if those are not known, to the node `shape`."""
    if dims is not None and list(dims).count(None) <= 1:
        target = [-1 if dim is None else dim for dim in dims]
        return Step(lambda value: value.reshape(target), [x])
    if shape is None:
        return None
    return Step(lambda value, to: value.reshape(known(to)), [x, shape])


def transpose(x: Tensor, order: Tensor) -> Step:
    return Step(lambda value, axes: value.transpose(known(axes)), [x, order])


def reverse(x: Tensor, axes: Tensor) -> Step:
    return Step(lambda value, at: np.flip(value, tuple(known(at.reshape(-1)))), [x, axes])


def broadcast(x: Tensor, dims: Sequence[Tensor]) -> Step:
    """A fill or a broadcast, to the dimensions that some scalars and vectors list."""

    def rule(value: HostArray, *lengths: HostArray) -> HostArray:
        shape = [n for part in lengths for n in known(part.reshape(-1))]
        _limit(math.prod(shape), value.size)
        return np.broadcast_to(value, shape)

    return Step(rule, [x, *dims])


def tile(x: Tensor, multiples: Tensor) -> Step:
    def rule(value: HostArray, counts: HostArray) -> HostArray:
        _limit(value.size * math.prod(known(counts)), value.size)
        return np.tile(value, known(counts))

    return Step(rule, [x, multiples])


def arange(start: Tensor, stop: Tensor, step: Tensor) -> Step:
    def rule(*bounds: HostArray) -> HostArray:
        numbers = range(*map(whole, bounds))
        _limit(len(numbers))
        return np.array(numbers, object)

    return Step(rule, [start, stop, step])


_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "maximum": max,
    "minimum": min,
    "equal": operator.eq,
    "greater_equal": operator.ge,
}
_NEUTRAL = {"add": 0, "subtract": 0, "multiply": 1, "floor_divide": 1}


def arithmetic(name: str, xs: Sequence[Tensor]) -> Step:
    return Step(lambda *values: combine(name, *values), xs)


def combine(name: str, *values: HostArray) -> Any:
    """Do integer arithmetic on partial values, with broadcasting, from left to right."""
    _limit(math.prod(np.broadcast_shapes(*[value.shape for value in values])))
    operation = np.frompyfunc(lambda a, b: _combine(name, a, b), 2, 1)
    return np.asarray(reduce(operation, [_integers(value) for value in values]), object)


def total(name: str, x: Tensor, axes: Tensor, keepdims: bool = False) -> Step:
    """An integer sum ("add") or product ("multiply") over some axes, or all if `axes` is None."""

    def rule(value: HostArray, at: HostArray | None = None) -> HostArray:
        _limit(value.size)
        operation = np.frompyfunc(lambda a, b: _combine(name, a, b), 2, 1, identity=_NEUTRAL[name])
        over = None if at is None else tuple(known(at.reshape(-1)))
        return np.array(operation.reduce(_integers(value), over, keepdims=keepdims), object)

    return Step(rule, [x] if axes is None else [x, axes])


def _combine(name: str, a: Any, b: Any) -> Any:
    """Combine two elements. With an unknown one the result may still be known, as of `0 * n`."""
    if not (_is_unknown(a) or _is_unknown(b)):
        result = _OPERATORS[name](a, b)
        return int(result) % 2**64 if abs(result) >= 2**64 else int(result)
    if (name == "multiply" and 0 in (a, b)) or (name == "remainder" and b == 1):
        return 0
    if name in _NEUTRAL and b == _NEUTRAL[name]:
        return a
    if name in ("add", "multiply") and a == _NEUTRAL[name]:
        return b
    return None


def _is_unknown(entry: object) -> bool:
    return entry is None or isinstance(entry, Length)


def _integers(value: HostArray) -> HostArray:
    # Floating arithmetic rounds differently from one kernel to the next, so it is never folded.
    numbers = value.astype(object)
    if not all(type(entry) is int or _is_unknown(entry) for entry in numbers.flat):
        raise UnknownError
    return numbers


def _joinable(values: Sequence[HostArray]) -> Sequence[HostArray]:
    _limit(sum(value.size for value in values))
    is_uniform = len({value.dtype for value in values}) == 1
    return values if is_uniform else [value.astype(object) for value in values]


def _limit(size: int, given: int = 0) -> None:
    """Give up a step whose result would be large, and larger than the input that it was given."""
    if size > max(MAX_ELEMENTS, given):
        raise UnknownError
