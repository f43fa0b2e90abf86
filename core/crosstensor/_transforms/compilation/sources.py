"""Writing a function for nests of one known structure, as `dataclasses` writes an `__init__`.

A loop over a few leaves takes longer than a small graph, so each leaf gets a variable of its own.
The source holds only names that are made here. Each value, such as a dict's key, is looked up.
"""

import enum
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

from crosstensor._trees.trees import flatten


class _Marker(enum.Enum):
    """A member stays itself when a compiled function is pickled."""

    MISSED = enum.auto()


MISSED: Any = _Marker.MISSED
"""What a quick way gives for a call that it does not serve."""

_PLAIN = (tuple, list, dict)


class Source:
    """The body of a function of `args` and `kwargs`, which grows line by line."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._values: dict[str, Any] = {"MISSED": MISSED}
        self._numbers = count()

    def name(self, value: object) -> str:
        """Return a name by which the function reads a value."""
        name = f"value_{next(self._numbers)}"
        self._values[name] = value
        return name

    def add(self, line: str) -> None:
        self._lines.append(line)

    def miss_if(self, condition: str) -> None:
        self.add(f"if {condition}: return MISSED")

    def require(self, expressions: Sequence[str], values: Sequence[object]) -> None:
        """Miss unless each expression has its value."""
        self.miss_if(f"{as_tuple(expressions)} != {self.name(tuple(values))}")

    def unpack(self, variable: str, example: Any) -> list[str]:
        """Take apart a nest that must be like the example. Return a variable for each leaf."""
        cls = type(example)
        if cls not in _PLAIN:
            return [variable] if _is_leaf(example) else self._unpack_by_tree(variable, example)
        if cls is dict:
            self.miss_if(
                f"type({variable}) is not dict or [*{variable}] != {self.name([*example])}"
            )
            variable = f"{variable}.values()"
        else:
            self.miss_if(
                f"type({variable}) is not {cls.__name__} or len({variable}) != {len(example)}"
            )
        children = _children(example)
        names = self._assign(variable, len(children))
        pairs = zip(names, children, strict=True)
        return [leaf for name, child in pairs for leaf in self.unpack(name, child)]

    def _unpack_by_tree(self, variable: str, example: Any) -> list[str]:
        leaves, tree = flatten(example)
        self.add(f"leaves, tree = {self.name(flatten)}({variable})")
        self.require(["tree.signature()"], [tree.signature()])
        return self._assign("leaves", len(leaves))

    def _assign(self, sequence: str, length: int) -> list[str]:
        names = [f"x_{next(self._numbers)}" for _ in range(length)]
        if names:
            self.add(f"{as_tuple(names)} = {sequence}")
        return names

    def packed(self, example: Any, leaves: Iterator[str]) -> str:
        """Return an expression for a plain nest like the example, around some leaves."""
        if type(example) not in _PLAIN:
            return next(leaves)
        parts = [self.packed(child, leaves) for child in _children(example)]
        if type(example) is dict:
            pairs = zip(example, parts, strict=True)
            return "{" + ", ".join([f"{self.name(key)}: {part}" for key, part in pairs]) + "}"
        return as_tuple(parts) if type(example) is tuple else f"[{', '.join(parts)}]"

    def function(self) -> Callable[[tuple[Any, ...], dict[str, Any]], Any]:
        text = "\n    ".join(["def shortcut(args, kwargs):", *self._lines])
        namespace = {"__name__": __name__, **self._values}
        exec(compile(text, "<shortcut of xt.jit>", "exec"), namespace)
        return namespace.pop("shortcut")


def as_tuple(expressions: Sequence[str]) -> str:
    return f"({''.join([f'{each}, ' for each in expressions])})"


def is_plain(x: Any) -> bool:
    """Tell whether a nest has no containers but tuples, lists and dicts, and no Array."""
    return all(map(is_plain, _children(x))) if type(x) in _PLAIN else _is_leaf(x)


def _is_leaf(x: Any) -> bool:
    leaves, tree = flatten(x)
    return tree.is_leaf and leaves[0] is x


def _children(x: Any) -> Sequence[Any]:
    return list(x.values()) if type(x) is dict else x
