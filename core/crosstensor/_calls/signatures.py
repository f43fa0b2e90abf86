"""What a signature holds of each argument, and how that is read quickly.

A tensor's part is its key: its traits, which tell its dtype, and some of its shape. How much of the
shape depends on the rule, so each class of tensors has a reader of keys for each of four levels.
An option is its own key, if it is a constant.
"""

import marshal
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Dims, Tensor
from crosstensor._runtime import owners
from crosstensor._runtime.adapter import Adapter
from crosstensor.capabilities import FastPath

KeyReader: TypeAlias = Callable[[Any], Hashable]

# The levels: how much of each operand's shape a rule reads.
NO_SHAPE = 0
"""Nothing."""
RANKS = 1
"""The number of axes."""
EMPTINESS = 2
"""The number of axes, and the whole shape of a tensor without elements."""
SHAPES = 3
"""Every length."""


class TensorClass(NamedTuple):
    """How the dispatcher reads the tensors of one class."""

    path: FastPath | None
    readers: list[KeyReader]
    """For each of the four levels, the function from a tensor to its key."""


_SHAPE = attrgetter("shape")

_classes: dict[type, TensorClass] = {}
owners.ON_REGISTER.append(_classes.clear)


def tensor_class(adapter: Adapter, cls: type) -> TensorClass:
    """Return what is known of a class of tensors, asking its adapter the first time."""
    if cls not in _classes:
        path = adapter.functions.fast_path(cls)
        _classes[cls] = TensorClass(path, _key_readers(adapter, path))
    return _classes[cls]


def shape_reader(adapter: Adapter, path: FastPath | None) -> Callable[[Tensor], Any]:
    """Return the quickest function from a tensor of some class to its static shape."""
    if path is None or path.traits is None:
        return adapter.static_shape
    return path.shape or _SHAPE


def _key_readers(adapter: Adapter, path: FastPath | None) -> list[KeyReader]:
    """Return a reader for each level. An `attrgetter` is preferred, as it runs no Python."""
    if path is None or path.traits is None:
        return _readers_that_ask(adapter)
    shape = shape_reader(adapter, path)
    traits = path.traits if callable(path.traits) else attrgetter(*path.traits)

    def with_rank(x: Tensor) -> Hashable:
        return traits(x), x.ndim

    def with_emptiness(x: Tensor) -> Hashable:
        dims = shape(x)
        return traits(x), dims if 0 in dims else len(dims)

    def with_shape(x: Tensor) -> Hashable:
        return traits(x), shape(x)

    readers: list[KeyReader] = [traits, with_rank, with_emptiness, with_shape]
    if not callable(path.traits):
        readers[RANKS] = attrgetter(*path.traits, "ndim")
        if path.shape is None:
            readers[SHAPES] = attrgetter(*path.traits, "shape")
    return readers


def _readers_that_ask(adapter: Adapter) -> list[KeyReader]:
    """Return the readers for a class of which nothing may be assumed."""
    inventory = adapter.inventory

    def traits(x: Tensor) -> Hashable:
        settings = inventory.default_int().name, *inventory.missing_dtypes()
        is_weak = adapter.functions.stands_for_number(x)
        return adapter.is_sparse(x), adapter.dtype(x).name, is_weak, settings

    def with_shape(x: Tensor) -> Hashable:
        return traits(x), adapter.static_shape(x)

    return [traits, with_shape, with_shape, with_shape]


def visible_dims(dims: Dims | None, level: int) -> Dims | None:
    """Return the part of a shape that a signature holds, with None for the rest."""
    if dims is None or level == SHAPES or (level == EMPTINESS and 0 in dims):
        return dims
    if level == NO_SHAPE:
        return None
    return (None,) * len(dims)


class ByContents:
    """A mapping that tells options apart by their serialised form.

    A dict would take 0.0 for -0.0, and (1, 0) for (True, False).
    """

    __slots__ = ("_branches",)

    def __init__(self) -> None:
        self._branches: dict[bytes, Any] = {}

    def __getitem__(self, option: Any) -> Any:
        return self._branches[_contents(option)]

    def __setitem__(self, option: Any, branch: Any) -> None:
        self._branches[_contents(option)] = branch

    def setdefault(self, option: Any, branch: Any) -> Any:
        return self._branches.setdefault(_contents(option), branch)


def _contents(option: Any) -> bytes:
    try:
        # Version 2 of the format does not record which objects are shared, as later ones do.
        return marshal.dumps(option if type(option) is float else tuple(option), 2)
    except ValueError:  # It holds something that no stored option does.
        raise KeyError from None


def branches_for(option: object) -> Any:
    """Return an empty mapping for the options of one class."""
    is_equality_lax = type(option) is float or isinstance(option, (tuple, list))
    return ByContents() if is_equality_lax else {}


_SCALARS = (type(None), bool, int, float, str)


def is_constant(option: object) -> bool:
    """Tell whether an option can be in a signature. A tensor cannot, nor a run-time length."""
    if type(option) in _SCALARS or isinstance(option, (DType, Adapter, np.integer, np.bool_)):
        return True
    if isinstance(option, (tuple, list)):
        return all([type(each) in _SCALARS or _is_flat(each) for each in option])
    return dtypes.name_of(option) is not None and isinstance(option, Hashable)


def _is_flat(entry: Any) -> bool:
    return type(entry) in (tuple, list) and all([type(each) in _SCALARS for each in entry])


def copied(option: Any) -> Any:
    """Return a constant option in a form that no later write to a list can change."""
    if type(option) in (tuple, list):
        return type(option)(map(copied, option))
    return option
