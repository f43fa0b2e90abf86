"""Which arguments of a compiled function are static."""

import inspect
from collections.abc import Callable, Sequence
from inspect import Parameter
from typing import Any

from crosstensor._base.errors import suggestion
from crosstensor._transforms.arguments import read_argnums, resolve_argnums
from crosstensor._trees.trees import Tree


class Statics:
    """The static arguments, each known by position and by name if the signature allows."""

    def __init__(
        self, fun: Callable[..., Any], numbers: int | Sequence[int], names: str | Sequence[str]
    ) -> None:
        self._numbers = set(read_argnums("static_argnums", numbers))
        self._names = set(names) if isinstance(names, (tuple, list, set)) else {names}
        if not all(isinstance(name, str) for name in self._names):
            raise TypeError(f"static_argnames cannot be {names!r}; give a name or a tuple of names")
        if not (self._numbers or self._names):
            return
        try:
            parameters = inspect.signature(fun).parameters
        except ValueError:  # A function in C need not have a signature.
            return
        self._complete(list(parameters.values()))

    def _complete(self, parameters: list[Parameter]) -> None:
        """Check the positions and the names, and find for each the other."""
        kinds = {p.kind for p in parameters}
        known = [p.name for p in parameters]
        positional = [p.name for p in parameters if p.kind <= Parameter.POSITIONAL_OR_KEYWORD]
        if Parameter.VAR_POSITIONAL not in kinds:
            self._numbers = set(
                resolve_argnums("static_argnums", list(self._numbers), len(positional))
            )
        for name in self._names:
            if name not in known and Parameter.VAR_KEYWORD not in kinds:
                raise ValueError(
                    f"static_argnames has {name!r}{suggestion(str(name), known)}, which is no "
                    f"parameter of the function; use one of: {', '.join(known)}"
                )
        for number, name in enumerate(positional):
            if number in self._numbers or name in self._names:
                self._numbers.add(number)
                self._names.add(name)

    def places(self, call: Tree) -> set[int]:
        """Find the static leaves of `(args, kwargs)`."""
        if not (self._numbers or self._names):
            return set()
        args, kwargs = call.branches
        count = len(args.keys)
        by_position = [i in self._numbers or i - count in self._numbers for i in range(count)]
        by_name = {name: name in self._names for name in kwargs.keys}
        flags = call.broadcast((by_position, by_name), "static")
        return {place for place, is_static in enumerate(flags) if is_static}
