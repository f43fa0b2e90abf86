"""What the layers below `xt.Array` know of it: how to take its tensor out, and put one back."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, ParamSpec, Protocol, Self, TypeVar

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Tensor

_P = ParamSpec("_P")
_ResultT = TypeVar("_ResultT")

_DEEPEST = 2
"""How far down in an argument's lists a wrapper is looked for. A list of pairs is the deepest."""


class Maker(Protocol):
    """A class of wrappers, or a hashable value that makes wrappers with some traits."""

    def _around(self, tensor: Tensor) -> Any: ...


class Bookkeeping:
    """Something that a wrapper holds, and that says nothing of its values."""

    __slots__ = ()


class Redispatch(NamedTuple):
    """A call that has wrappers among its operands, and the ways to make it again without them."""

    name: str
    dispatch: Callable[..., Any]
    options: tuple[Any, ...]
    again: Callable[..., Any]
    """Takes the operands and then the options."""
    takes_sequence: bool
    """Whether `dispatch` takes the operands as one sequence."""
    classes: tuple[type, ...]
    """Those of the operands."""


class Wrapper:
    """It holds a tensor. A function that is given one runs on that tensor, and returns one."""

    _stamp = 0
    """How many transforms were running when it was made."""

    @property
    def _root(self) -> Wrapper:
        """The wrapper of which this is a view, or else itself."""
        raise NotImplementedError

    def _overlapping(self, views: Sequence[Any]) -> list[bool]:
        """Tell for each of some views of this root whether it may share an element with another."""
        raise NotImplementedError

    def _value(self) -> Tensor:
        """Return the tensor, which no later write will change."""
        raise NotImplementedError

    def _borrowed(self) -> Tensor:
        """Return the tensor, for a use that keeps none of its memory."""
        return self._value()

    def _settle(self) -> None:
        """Make now each change that a read could make, so that only a write makes another."""

    @classmethod
    def _around(cls, tensor: Tensor) -> Self:
        """Return a new wrapper, with no check."""
        raise NotImplementedError

    @classmethod
    def _rewrapped(cls, result: Any) -> Any:
        """Wrap a function's result: a tensor, or those in a tuple or a list."""
        raise NotImplementedError

    def _maker(self) -> Maker:
        """Return what wraps the tensor that a transform puts in this wrapper's place."""
        raise NotImplementedError

    def _converted(self, tensor: Tensor, dtype: DType | None = None) -> Self:
        """Wrap a copy of the tensor, which may have moved, or been cast to a given dtype."""
        raise NotImplementedError

    def _made_beside(self, tensor: Tensor, source: object = None) -> Self:
        """Wrap a new tensor on the same backend, which took its dtype from `source`, if given."""
        raise NotImplementedError

    def _call(self, name: str, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        """Run the array function of some name on arguments among which this is the first."""
        raise NotImplementedError

    @classmethod
    def _shortened(cls, call: Redispatch, plan: Callable[..., Any]) -> Callable[..., Any]:
        """Return a quicker plan than one that goes through `_call`, if there is one."""
        return plan


def wrapper_among(arguments: Iterable[Any], depth: int = _DEEPEST) -> Wrapper | None:
    """Return the first wrapper among some arguments, or in their lists and tuples."""
    for x in arguments:
        if isinstance(x, Wrapper):
            return x
        if depth and (type(x) is tuple or type(x) is list):
            found = wrapper_among(x, depth - 1)
            if found is not None:
                return found
    return None


def opened(x: Any, depth: int = _DEEPEST) -> Any:
    """Return an argument with a tensor in place of each wrapper."""
    if isinstance(x, Wrapper):
        return x._value()
    if type(x) is slice:
        return slice(opened(x.start), opened(x.stop), opened(x.step))
    if depth and (type(x) is tuple or type(x) is list):
        return type(x)([opened(each, depth - 1) for each in x])
    return x


def rewrapping(function: Callable[_P, _ResultT]) -> Callable[_P, _ResultT]:
    """Do for a function without a rule what the dispatcher does for the others."""

    @functools.wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        wrapper = wrapper_among((*args, *options.values()))
        if wrapper is None:
            return function(*args, **options)
        given = {name: opened(x) for name, x in options.items()}
        return wrapper._rewrapped(function(*[opened(x) for x in args], **given))

    return call
