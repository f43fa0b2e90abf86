"""Taking apart and building nests of one known structure, with no walk through a tree.

For plain tuples, lists and dicts, each function here is put together once, from one small function
for each container. Any other nest goes through `flatten` and its tree.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from operator import itemgetter
from typing import Any

from crosstensor._trees.templates import Template
from crosstensor._trees.trees import flatten

MISSED: Any = object()
"""What a quick way gives for a call that it does not serve."""

Opener = Callable[[Any], Sequence[Any] | None]
"""Gives what a nest holds where the example has its leaves, or None if its containers differ."""

_PLAIN = (tuple, list, dict)


def opener(example: Any) -> Opener:
    """Return the opener for nests like a container."""
    if _is_plain(example):
        return _plain_opener(example)
    signature = flatten(example)[1].signature()

    def opened(nest: Any) -> Sequence[Any] | None:
        leaves, tree = flatten(nest)
        return leaves if tree.signature() == signature else None

    return opened


def is_leaf(x: Any) -> bool:
    """Tell whether `x` is a leaf as it is, and neither a container nor an Array."""
    leaves, tree = flatten(x)
    return tree.is_leaf and leaves[0] is x


def _children(x: Any) -> Sequence[Any]:
    return list(x.values()) if type(x) is dict else x


def _is_plain(x: Any) -> bool:
    return all(map(_is_plain, _children(x))) if type(x) in _PLAIN else is_leaf(x)


def _plain_opener(example: Any) -> Opener:
    cls = type(example)
    length = len(example)
    keys = list(example) if cls is dict else None

    def open_sequence(x: Any) -> Sequence[Any] | None:
        return x if type(x) is cls and len(x) == length else None

    def open_dict(x: Any) -> Sequence[Any] | None:
        return [*x.values()] if type(x) is dict and [*x] == keys else None

    open_top = open_dict if cls is dict else open_sequence
    below = [_plain_opener(x) if type(x) in _PLAIN else None for x in _children(example)]
    if not any(below):
        return open_top

    def open_all(x: Any) -> Sequence[Any] | None:
        children = open_top(x)
        if children is None:
            return None
        leaves = []
        for child, open_child in zip(children, below):  # noqa: B905 (the lengths are equal)
            if open_child is None:
                leaves.append(child)
                continue
            inner = open_child(child)
            if inner is None:
                return None
            leaves += inner
        return leaves

    return open_all


def builder(template: Template) -> Callable[[Sequence[Any]], Any]:
    """Return a quick equal of a template's `fill`."""
    if len(template.places) != len(template.leaves) or template.tree.has_wrappers():
        return template.fill
    example = template.fill([None] * len(template.places))
    return _plain_builder(example, count()) if _is_plain(example) else template.fill


def _plain_builder(example: Any, places: Iterator[int]) -> Callable[[Sequence[Any]], Any]:
    cls = type(example)
    if cls not in _PLAIN:
        return itemgetter(next(places))
    children = _children(example)
    if len(children) > 1 and not any([type(x) in _PLAIN for x in children]):
        pick: Any = itemgetter(*[next(places) for _ in children])
    else:
        parts = [_plain_builder(x, places) for x in children]
        pick = lambda values: [part(values) for part in parts]
    if cls is dict:
        keys = list(example)
        return lambda values: dict(zip(keys, pick(values)))  # noqa: B905 (the lengths are equal)
    return lambda values: cls(pick(values))
