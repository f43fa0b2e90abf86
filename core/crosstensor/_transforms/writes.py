"""Refusing a write to an argument that the caller would never see.

`xt.portable` and `xt.jit` hand a function copies: new Arrays around the caller's tensors, in new
containers. A write to a copy reaches the caller only if the function returns what it wrote. So the
leaves of the arguments are noted before the call, and compared after it.
"""

from __future__ import annotations  # torch.compile cannot evaluate nested annotations.

import inspect
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from crosstensor._base.compilers import exempt_from_rewriting, is_interpreted
from crosstensor._base.errors import UnsupportedError
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.stamps import RUNNING, in_new_level
from crosstensor._runtime.wrappers import Wrapper
from crosstensor._trees.trees import flatten

Key: TypeAlias = int | str
"""The position of an argument, or its keyword."""

Places: TypeAlias = tuple[tuple[Key, int], ...]
"""Some leaves of a call, each as its argument and its place in that."""


def refusing_lost_writes(
    name: str, fun: Callable[..., Any], shared: Places = ()
) -> Callable[..., Any]:
    """Return `fun` for a transform that calls it on copies. It raises if a write would be lost.

    `shared` is what `shared_places` has found in the caller's own arguments.
    """

    def call(*args: Any, **kwargs: Any) -> Any:
        copies = [ArgumentCopy(key, nest) for key, nest in by_key(args, kwargs).items()]
        arrays = [x for copy in copies for x in copy.leaves if isinstance(x, Wrapper)]

        def run() -> Any:
            for x in arrays:  # The copies belong to the function.
                x._stamp = len(RUNNING)
            return fun(*args, **kwargs)

        result = guarding_outer_arrays(name, run, gives_arrays=bool(arrays))
        refuse_lost_writes(name, fun, copies, result)
        if shared:
            _refuse_write_to_shared(name, fun, copies, shared)
        return result

    if not is_interpreted():
        exempt_from_rewriting([call])
    return call


def shared_places(args: Sequence[Any], kwargs: dict[str, Any]) -> Places:
    """Find the Arrays among some arguments that share elements, which their copies will not."""
    places: list[tuple[Key, int]] = []
    arrays: list[Wrapper] = []
    for key, nest in by_key(args, kwargs).items():
        for place, x in enumerate(flatten(nest, keep_wrappers=True)[0]):
            if isinstance(x, Wrapper):
                places.append((key, place))
                arrays.append(x)

    # Only views of one root can overlap, so they are compared root by root.
    roots = _Tally([x._root for x in arrays])
    waiting = [i for i, x in enumerate(arrays) if roots.count(x._root) > 1]
    shared = []
    while waiting:
        root = arrays[waiting[0]]._root
        of_root = [i for i in waiting if arrays[i]._root is root]
        waiting = [i for i in waiting if arrays[i]._root is not root]
        overlaps = root._overlapping([arrays[i] for i in of_root])
        shared += [places[i] for i, overlap in zip(of_root, overlaps, strict=True) if overlap]
    return tuple(shared)


def guarding_outer_arrays(name: str, run: Callable[[], Any], *, gives_arrays: bool) -> Any:
    """Do the work of a transform, in which a write to an Array from outside is checked.

    `gives_arrays` says whether the result may hold Arrays.
    """
    if is_interpreted():
        return run()
    result = in_new_level(name, run)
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


class _Tally:
    """How often each object occurs among some leaves, by identity."""

    def __init__(self, leaves: Sequence[Any]) -> None:
        self._leaves = [x for x in leaves if _has_identity(x)]
        # The compiler would have to compile anew for each `id` that it is asked for.
        self._counts = None if is_interpreted() else Counter(map(id, leaves))

    def count(self, x: Any) -> int:
        if self._counts is None:
            return len([leaf for leaf in self._leaves if leaf is x])
        return self._counts[id(x)]


def _has_identity(x: Any) -> bool:
    """Tell whether `is` can be asked of a leaf. A compiler answers it for tensors alone."""
    return isinstance(x, Wrapper) or not is_interpreted() or find_adapter(x) is not None


class ArgumentCopy:
    """One argument as the function gets it, and what it held before the call."""

    def __init__(self, key: Key, nest: Any) -> None:
        self.key = key
        self.nest = nest
        self.leaves, self.tree = flatten(nest, keep_wrappers=True)
        self.tensors = [_held(x) for x in self.leaves]

    @classmethod
    def of_leaf(cls, key: Key, leaf: Any, before: Any) -> ArgumentCopy:
        """After the call, make the copy of an argument that is no nest, from what it held."""
        copy = cls(key, leaf)
        copy.tensors = [before]
        return copy

    def written(self) -> list[int]:
        """Return the places of the Arrays that have been written to."""
        return [
            place
            for place, x in enumerate(self.leaves)
            if isinstance(x, Wrapper) and x._value() is not self.tensors[place]
        ]

    def name(self, fun: Callable[..., Any], place: int) -> str:
        """Name a leaf as the function's own source would."""
        return self.tree.names(_parameter(fun, self.key))[place]

    def inserted(self, now: ArgumentCopy) -> list[int]:
        """Find the leaves that the function has put into a container. `now` is the same nest."""
        places = [i for i, x in enumerate(now.leaves) if _has_identity(x)]
        if len(now.leaves) == len(self.leaves):
            return [i for i in places if now.leaves[i] is not self.leaves[i]]
        before = _Tally(self.leaves)
        return [i for i in places if not before.count(now.leaves[i])]


def refuse_lost_writes(
    name: str,
    fun: Callable[..., Any],
    copies: Sequence[ArgumentCopy],
    result: Any,
    callers_own: Sequence[Wrapper] = (),
) -> None:
    """Raise if a function has written to one of its copies, and has not returned what it wrote.

    Args:
        name: That of the transform.
        fun: The function.
        copies: Its arguments.
        result: What it has returned.
        callers_own: The Arrays among the arguments through which a write reaches the caller.
    """
    written = [(copy, place) for copy in copies for place in copy.written()]
    if written and callers_own:
        seen = _Tally(callers_own)
        written = [(copy, place) for copy, place in written if not seen.count(copy.leaves[place])]

    inserted = []
    for copy in copies:
        if copy.tree.is_leaf:
            continue
        now = ArgumentCopy(copy.key, copy.nest)
        # A function that removes an entry and returns nothing was called for that removal.
        if result is None and len(now.leaves) < len(copy.leaves):
            raise _lost(name, fun, _parameter(fun, copy.key))
        inserted += [(now, place) for place in copy.inserted(now)]
    if not written and not inserted:
        return

    returned = _Returned(result)
    for copy, place in [*written, *inserted]:
        if not returned.holds(copy.leaves[place]):
            raise _lost(name, fun, copy.name(fun, place))
    _refuse_write_to_twin(name, fun, copies, written, _Tally(callers_own))


class _Returned:
    """The leaves of a function's result."""

    def __init__(self, result: Any) -> None:
        self._leaves = flatten(result, keep_wrappers=True)[0]
        self._objects = _Tally(self._leaves)

    def holds(self, x: Any) -> bool:
        """Tell whether a leaf is among them. It may have been unwrapped, or wrapped anew."""
        if self._objects.count(x) or self._objects.count(_held(x)):
            return True
        arrays = [y for y in self._leaves if isinstance(y, Wrapper)]
        if isinstance(x, Wrapper):
            arrays = [y for y in arrays if y._root is x._root]
        return _has_identity(x) and any([y._value() is _held(x) for y in arrays])


def _lost(name: str, fun: object, argument: str) -> UnsupportedError:
    return UnsupportedError(
        f"{name_of(fun)} wrote to an argument, {argument}, and did not return it. Under xt.{name} "
        "it gets a copy, so the write would be lost; return it, pass an Array to a portable "
        "function, or work on a .copy()"
    )


def _refuse_write_to_twin(
    name: str,
    fun: Callable[..., Any],
    copies: Sequence[ArgumentCopy],
    written: Sequence[tuple[ArgumentCopy, int]],
    callers_own: _Tally,
) -> None:
    """Raise for a write to an argument that was given twice, and has become two Arrays."""
    pairs = [pair for copy in copies for pair in zip(copy.leaves, copy.tensors, strict=True)]
    pairs = [(x, held) for x, held in pairs if isinstance(x, Wrapper) and not callers_own.count(x)]
    arrays = _Tally([x for x, _ in pairs])
    tensors = _Tally([held for _, held in pairs])
    for copy, place in written:
        # The tensor occurs more often than this Array does, so another Array holds it too.
        if tensors.count(copy.tensors[place]) > arrays.count(copy.leaves[place]):
            raise UnsupportedError(
                f"{name_of(fun)} wrote to an argument, {copy.name(fun, place)}, that it was given "
                f"twice. Under xt.{name} the other would not see the write; pass it once, or pass "
                "a .copy()"
            )


def _refuse_write_to_shared(
    name: str, fun: Callable[..., Any], copies: Sequence[ArgumentCopy], shared: Places
) -> None:
    """Raise for a write to an argument that was a view of the same elements as another."""
    for copy in copies:
        for place in copy.written():
            if (copy.key, place) in shared:
                raise UnsupportedError(
                    f"{name_of(fun)} wrote to an argument, {copy.name(fun, place)}, that may share "
                    f"elements with another. Under xt.{name} the other would not see the write; "
                    "take the view inside the function, or pass a .copy()"
                )


def name_of(fun: object) -> str:
    return getattr(fun, "__name__", "this function")


def _held(x: Any) -> Any:
    return x._value() if isinstance(x, Wrapper) else x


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
