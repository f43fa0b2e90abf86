"""Refusing a write to an argument that the caller would never see.

`xt.portable` and `xt.jit` hand a function copies: new Arrays around the caller's tensors, in new
containers. A write to a copy reaches the caller only if the function returns what it wrote. So the
leaves of the arguments are noted before the call, and compared after it.
"""

from __future__ import annotations  # torch.compile fails on those of inner functions.

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from crosstensor._base.compilers import exempt_from_rewriting, is_interpreted
from crosstensor._base.errors import UnsupportedError
from crosstensor._runtime.bodies import RUNNING, counted
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.wrappers import Wrapper
from crosstensor._trees.trees import flatten

Key: TypeAlias = int | str
"""The position of an argument, or its keyword."""

_WAYS_OUT = "return it, pass an Array to a portable function, or work on a .copy()"


def refusing_lost_writes(name: str, fun: Callable[..., Any]) -> Callable[..., Any]:
    """Return `fun` for a transform that calls it on copies. It raises if a write would be lost."""

    def call(*args: Any, **kwargs: Any) -> Any:
        copies = [Copy(key, nest) for key, nest in by_key(args, kwargs).items()]
        arrays = [x for copy in copies for x in copy.leaves if isinstance(x, Wrapper)]

        def run() -> Any:
            for x in arrays:  # The copies belong to the function.
                x._stamp = len(RUNNING)
            return fun(*args, **kwargs)

        result = guarding_outer_arrays(name, run, gives_arrays=bool(arrays))
        refuse_lost_writes(name, fun, copies, result)
        return result

    if not is_interpreted():
        exempt_from_rewriting([call])
    return call


def guarding_outer_arrays(name: str, run: Callable[[], Any], *, gives_arrays: bool) -> Any:
    """Do the work of a transform, in which a write to an Array from outside is checked."""
    if is_interpreted():
        return run()
    result = counted(name, run)
    if gives_arrays:  # They are the caller's now, and outer ones for the next transform.
        for x in flatten(result, keep_wrappers=True)[0]:
            if isinstance(x, Wrapper):
                x._root._stamp = min(x._root._stamp, len(RUNNING))
    return result


def by_key(args: Sequence[Any], kwargs: dict[str, Any]) -> dict[Key, Any]:
    """Return the arguments of a call, each under its position or its keyword."""
    arguments: dict[Key, Any] = dict(enumerate(args))
    arguments.update(kwargs.items())
    return arguments


class Copy:
    """One argument as the function gets it, and what it held before the call.

    Args:
        key: Which argument it is.
        nest: The argument.
        shared: The Arrays that are the caller's own, who sees each write to them.
    """

    def __init__(self, key: Key, nest: Any, shared: Sequence[Any] = ()) -> None:
        self.key = key
        self.nest = nest
        self.leaves, self.tree = flatten(nest, keep_wrappers=True)
        self.tensors = [_held(x) for x in self.leaves]
        self._shared = shared

    def written(self) -> list[int]:
        """Return the places of the Arrays that have been written to."""
        return [
            place
            for place, x in enumerate(self.leaves)
            if isinstance(x, Wrapper) and x._value() is not self.tensors[place]
        ]

    def written_copies(self) -> list[int]:
        """As `written`, without the Arrays that are the caller's own."""
        return [place for place in self.written() if not self.is_shared(self.leaves[place])]

    def is_shared(self, x: Wrapper) -> bool:
        return _is_among(x, self._shared)

    def name(self, fun: Callable[..., Any], place: int) -> str:
        """Name a leaf as the function's own source would."""
        return self.tree.names(_parameter(fun, self.key))[place]

    def lost(self, fun: Callable[..., Any], result: Any) -> str | None:
        """Name something that was written and is not in the result."""
        written = self.written_copies()
        if self.tree.is_leaf and not written:
            return None
        now, tree = flatten(self.nest, keep_wrappers=True)
        if result is None and len(now) < len(self.leaves):  # Taking away was all that it did.
            return _parameter(fun, self.key)
        entered = self._entered(now)
        if not written and not entered:
            return None

        returned = flatten(result, keep_wrappers=True)[0]
        for place in written:
            if not _is_returned(self.leaves[place], returned):
                return self.name(fun, place)
        for place in entered:
            if not _is_returned(now[place], returned):
                return tree.names(_parameter(fun, self.key))[place]
        return None

    def _entered(self, now: list[Any]) -> list[int]:
        """Return the places of the leaves that the function has put into a container."""
        places = [i for i, x in enumerate(now) if _has_identity(x)]
        if len(now) == len(self.leaves):
            return [i for i in places if now[i] is not self.leaves[i]]
        return [i for i in places if not _is_among(now[i], self.leaves)]


def refuse_lost_writes(
    name: str, fun: Callable[..., Any], copies: Sequence[Copy], result: Any
) -> None:
    """Raise if a function has written to one of its copies, and has not returned what it wrote."""
    for copy in copies:
        lost = copy.lost(fun, result)
        if lost is not None:
            raise UnsupportedError(
                f"{name_of(fun)} wrote to an argument, {lost}, and did not return it. Under "
                f"xt.{name} it gets a copy, so the write would be lost; {_WAYS_OUT}"
            )
    _refuse_parted_twins(name, fun, copies)


def _refuse_parted_twins(name: str, fun: Callable[..., Any], copies: Sequence[Copy]) -> None:
    """Raise for a write to an argument that was given twice, and has become two Arrays."""
    written = [(copy, place) for copy in copies for place in copy.written_copies()]
    if not written:
        return
    arrays = [
        (x, tensor)
        for copy in copies
        for x, tensor in zip(copy.leaves, copy.tensors, strict=True)
        if isinstance(x, Wrapper)
    ]
    for copy, place in written:
        twins = [x for x, tensor in arrays if tensor is copy.tensors[place]]
        if any([x is not copy.leaves[place] and not copy.is_shared(x) for x in twins]):
            raise UnsupportedError(
                f"{name_of(fun)} wrote to an argument, {copy.name(fun, place)}, that it was given "
                f"twice. Under xt.{name} the other would not see the write; pass it once, or pass "
                "a .copy()"
            )


def name_of(fun: object) -> str:
    return getattr(fun, "__name__", "this function")


def _held(x: Any) -> Any:
    return x._value() if isinstance(x, Wrapper) else x


def _is_returned(x: Any, results: Sequence[Any]) -> bool:
    """Tell whether a leaf is among some results. An Array may be unwrapped, or wrapped anew."""
    if _is_among(x, results):
        return True
    if not isinstance(x, Wrapper):
        return _is_among(x, [_held(y) for y in results])
    related = [y for y in results if not isinstance(y, Wrapper) or y._root is x._root]
    return _is_among(x._value(), [_held(y) for y in related])


def _is_among(x: Any, others: Sequence[Any]) -> bool:
    return any([x is other for other in others if _has_identity(other)])


def _has_identity(x: Any) -> bool:
    """Tell whether `is` can be asked of a leaf. A compiler answers it for tensors alone."""
    return isinstance(x, Wrapper) or not is_interpreted() or find_adapter(x) is not None


def _parameter(fun: Callable[..., Any], key: Key) -> str:
    """Return the name of the parameter that takes an argument."""
    if isinstance(key, str):
        return key
    if is_interpreted():
        return f"args[{key}]"
    try:
        parameters = inspect.signature(fun).parameters.values()
    except ValueError:  # A function in C need not have a signature.
        return f"args[{key}]"
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return names[key] if key < len(names) else f"args[{key}]"
