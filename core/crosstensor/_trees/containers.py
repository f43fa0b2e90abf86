"""What counts as a container, and how to open one and make it anew."""

import copy
import dataclasses
from collections import UserDict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from numpy.lib.npyio import NpzFile

from crosstensor._base.identity import ByIdentity, are_identical
from crosstensor._runtime import registry
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.wrappers import Wrapper


class Container(NamedTuple):
    """One level of a nest, opened."""

    keys: Sequence[Hashable]
    children: Sequence[Any]
    rebuild: Callable[[list[Any]], Any]


def open_container(x: Any) -> Container | None:
    """Open a container. A tensor is none, even one that is registered as a tree of its parts."""
    # torch.compile can follow these cases, and their `rebuild` does not keep the children alive.
    cls = type(x)
    if cls is tuple or cls is list:
        return Container(range(len(x)), x, cls)
    if cls is dict:
        keys = list(x)
        return Container(keys, list(x.values()), lambda new: dict(zip(keys, new, strict=True)))
    if isinstance(x, tuple) and hasattr(cls, "_make"):
        return Container(cls._fields, x, cls._make)
    return None if isinstance(x, Wrapper) or find_adapter(x) is not None else _open_other(x)


def children(x: Any) -> Mapping[Hashable, Any] | None:
    """Return what a container holds by key, or None if `x` is no container."""
    if type(x) is dict:
        return x
    if x is None or type(x) in (int, float):
        return None
    opened = open_container(x)
    return None if opened is None else dict(zip(opened.keys, opened.children, strict=True))


def kind_of(x: Any, rebuild: Callable[[list[Any]], Any]) -> object:
    """Return the class of a container, and what it holds beside its children."""
    cls = type(x)
    if cls is dict or cls is list or isinstance(x, tuple):
        return cls
    if isinstance(x, list):
        return cls, _beside_children(x, ())
    if isinstance(rebuild, partial):  # A framework's own container, with its description.
        return cls, rebuild.args
    import optree

    if optree.register_pytree_node.get(cls) is not None:
        return cls, optree.tree_structure(x, lambda child: child is not x, none_is_leaf=True)
    fields = dataclasses.fields(x) if dataclasses.is_dataclass(x) else ()
    if not fields:
        return cls, ()
    return cls, _beside_children(x, [field.name for field in fields])


def _beside_children(x: Any, fields: Collection[str]) -> tuple[Any, ...]:
    """List the attributes that a rebuilt container copies from its original."""
    attributes = []
    for name, value in getattr(x, "__dict__", {}).items():
        if name not in fields:
            key = value if _is_value(value) else ByIdentity(value)
            attributes.append((name, type(value), key))
    return tuple(attributes)


def _is_value(x: object) -> bool:
    """Tell whether an object's own `==` and `hash` can compare it."""
    if type(x) is tuple:
        return all(map(_is_value, x))
    return isinstance(x, Hashable) and not isinstance(x, Wrapper) and find_adapter(x) is None


def _open_other(x: Any) -> Container | None:
    """Open a mapping, a class that optree or a framework knows, a dataclass or a subclass."""
    if x is None or isinstance(x, (str, bytes, int, float, complex, type)):
        return None
    if isinstance(x, Mapping):
        keys = list(x)
        values = [x[key] for key in keys]
        return Container(keys, values, lambda new: _rebuilt_mapping(x, keys, values, new))
    import optree

    if optree.register_pytree_node.get(type(x)) is not None:
        items, metadata, entries, unflatten = optree.tree_flatten_one_level(x)
        return Container(entries, items, lambda new: unflatten(metadata, new))
    for adapter in registry.adapters_in_use():
        opened = adapter.models.open(x)
        if opened is not None:
            return Container(*opened)
    if dataclasses.is_dataclass(x):
        names = [field.name for field in dataclasses.fields(x) if hasattr(x, field.name)]
        values = [getattr(x, name) for name in names]
        return Container(names, values, lambda new: _rebuilt_dataclass(x, names, new))
    if isinstance(x, (list, tuple)):
        return Container(range(len(x)), list(x), lambda new: _rebuilt_sequence(x, new))
    return None


def _rebuilt_mapping(
    old: Any, keys: Sequence[Hashable], before: list[Any], values: list[Any]
) -> Any:
    pairs = dict(zip(keys, values, strict=True))
    if isinstance(old, NpzFile):  # It stands for an open file, which no new one can.
        return pairs
    if not isinstance(old, (dict, UserDict)):  # Its copy could share the original's storage.
        return old if are_identical(values, before) else type(old)(pairs)
    # A copy keeps what lies beside the items, such as the `_metadata` of a torch state dict.
    new = copy.copy(old)
    for key, value in pairs.items():
        new[key] = value
    return new


def _rebuilt_dataclass(old: Any, names: Sequence[str], values: list[Any]) -> Any:
    # Not dataclasses.replace, which would run __post_init__ again and refuses init=False fields.
    new = copy.copy(old)
    for name, value in zip(names, values, strict=True):
        object.__setattr__(new, name, value)
    return new


def _rebuilt_sequence(old: Any, values: list[Any]) -> Any:
    if isinstance(old, tuple):
        return old if are_identical(values, old) else tuple.__new__(type(old), values)
    new = copy.copy(old)
    new[:] = values
    return new
