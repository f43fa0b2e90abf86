"""What a signature holds of each argument, and how that is read quickly."""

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

Reader: TypeAlias = Callable[[Any], Hashable]

# How much of each operand's shape a rule reads.
DTYPES = 0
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
    readers: list[Reader]
    """For each of the four levels, a function from a tensor to its part of the signature."""


_SHAPE = attrgetter("shape")

_classes: dict[type, TensorClass] = {}
owners.ON_REGISTER.append(_classes.clear)


def tensor_class(adapter: Adapter, cls: type) -> TensorClass:
    """Return what is known of a class of tensors, asking its adapter the first time."""
    if cls not in _classes:
        _classes[cls] = _describe(adapter, adapter.functions.fast_path(cls))
    return _classes[cls]


def shape_reader(adapter: Adapter, path: FastPath | None) -> Callable[[Tensor], Any]:
    """Return the quickest function from a tensor of some class to its static shape."""
    if path is None or path.traits is None:
        return adapter.static_shape
    return path.shape or _SHAPE


def _describe(adapter: Adapter, path: FastPath | None) -> TensorClass:
    if path is None or path.traits is None:
        return TensorClass(path, _asking(adapter))
    shape = shape_reader(adapter, path)
    if callable(path.traits):
        traits = path.traits
        readers: list[Reader] = [traits, lambda x: (traits(x), x.ndim)]
    else:
        traits = attrgetter(*path.traits)
        readers = [traits, attrgetter(*path.traits, "ndim")]

    def with_emptiness(x: Tensor) -> Hashable:
        dims = shape(x)
        return traits(x), dims if 0 in dims else len(dims)

    def with_shape(x: Tensor) -> Hashable:
        return traits(x), shape(x)

    is_plain = path.shape is None and not callable(path.traits)
    whole = attrgetter(*path.traits, "shape") if is_plain else with_shape  # type: ignore[misc]
    return TensorClass(path, [*readers, with_emptiness, whole])


def _asking(adapter: Adapter) -> list[Reader]:
    """Return the readers for a class of which nothing may be assumed."""
    inventory = adapter.inventory

    def traits(x: Tensor) -> Hashable:
        settings = inventory.default_int().name, *inventory.missing_dtypes()
        is_weak = adapter.functions.stands_for_number(x)
        return adapter.is_sparse(x), adapter.dtype(x).name, is_weak, settings

    return [traits, *[lambda x: (traits(x), adapter.static_shape(x))] * 3]


def visible_dims(dims: Dims | None, level: int) -> Dims | None:
    """Return the part of a shape that a signature holds, with None for the rest."""
    if dims is None or level == SHAPES or (level == EMPTINESS and 0 in dims):
        return dims
    return None if level == DTYPES else (None,) * len(dims)


class ByContents:
    """The branches for a class of options whose `==` is too lax.

    It takes 0.0 for -0.0, and (1, 0) for (True, False). Their serialised forms differ.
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
        # Later versions of the format also say which objects are shared.
        return marshal.dumps(option if type(option) is float else tuple(option), 2)
    except ValueError:  # It holds something that no stored option does.
        raise KeyError from None


def branches_for(option: object) -> Any:
    """Return an empty mapping for the options of one class."""
    return ByContents() if type(option) is float or isinstance(option, (tuple, list)) else {}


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


def snapshot(option: Any) -> Any:
    """Return a constant option in a form that no later write to a list can change."""
    return type(option)(map(snapshot, option)) if type(option) in (tuple, list) else option
