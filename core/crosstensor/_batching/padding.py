"""Reading `padded_shapes` and `padding_values`, and finding what they say of each leaf."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import ConversionError, ShapeError, a_type
from crosstensor._base.shape import Shape
from crosstensor._base.typing import Dims
from crosstensor._batching.locations import Location
from crosstensor._functions.constants import constant_shape, constant_value, static_shape
from crosstensor._runtime.owners import find_adapter
from crosstensor._trees.containers import open_container
from crosstensor._trees.trees import Tree, subscripts

Setting: TypeAlias = Any
"""A list of settings by position, a dict of them by key, or one for every leaf below a location."""


class Padding(NamedTuple):
    """The shape that a leaf is padded to, with None for the longest in the batch, and with what."""

    shape: Shape
    filler: complex

    def admits(self, dims: Dims | None) -> bool:
        """Tell whether padding can bring a leaf to this shape."""
        if dims is None or len(dims) != self.shape.rank:
            return False
        pairs = zip(dims, self.shape, strict=True)
        return all(n is not None and (most is None or n <= most) for n, most in pairs)

    def refusal(self, shape: Shape, location: Location) -> ShapeError:
        """Return the error for a shape that is not admitted."""
        if not shape.is_known:
            reason = "which is not known until run time; pad it in fn"
        elif shape.rank != self.shape.rank:
            reason = (
                f"and cannot be padded to {self.shape}; "
                "give padded_shapes a shape of the right rank for each leaf"
            )
        else:
            reason = (
                f"which is larger than its padded shape {self.shape}; "
                "cut it in fn, or pad to None, the longest in the batch"
            )
        return ShapeError(f"{location} has shape {shape}, {reason}")

    def shape_for(self, shapes: Sequence[Any]) -> tuple[int, ...]:
        """Return the shape that the leaves of one batch are padded to."""
        pairs = zip(self.shape, zip(*shapes, strict=True), strict=True)
        return tuple(max(lengths) if fixed is None else fixed for fixed, lengths in pairs)

    def fitted(self, shape: Shape, dtype: DType, location: Location) -> "Padding":
        """Return this padding with the rank of a leaf, and a filler that its dtype can hold."""
        filler = self.filler
        if dtype.kind != "complex" and not filler.imag:
            filler = filler.real
        if shape.rank != 0 and not _holds(dtype, filler):
            raise ConversionError(
                f"{location} has dtype {dtype}, which cannot hold the padding value {filler!r}; "
                "give padding_values one that it can"
            )
        dims = self.shape if self.shape.rank is not None else Shape([None] * len(shape))
        return Padding(dims, filler)


class Paddings:
    """The two arguments, checked as far as they can be before there is an item."""

    def __init__(self, padded_shapes: object, padding_values: object) -> None:
        self._shapes = _read(padded_shapes, _read_shape, _is_shape)
        self._fillers = _read(padding_values, _read_filler, lambda _: False)

    def arguments(self) -> tuple[Setting, Setting]:
        """Return plain data from which the same object is made again."""
        return self._shapes, self._fillers

    def of_leaves(self, tree: Tree, root: Location) -> list[Padding | None]:
        """Return the padding of each leaf of the first result, or None for one that has none."""
        shapes = _broadcast(self._shapes, tree, root, "padded_shapes")
        fillers = _broadcast(self._fillers, tree, root, "padding_values")
        paddings: list[Padding | None] = []
        for shape, filler in zip(shapes, fillers, strict=True):
            if shape is None:
                paddings.append(None)
            else:
                paddings.append(Padding(shape, 0 if filler is None else filler))
        return paddings


def _read(x: object, read_one: Callable[[Any], Any], is_one: Callable[[Any], bool]) -> Setting:
    """Turn an argument into plain lists and dicts, with `read_one` of each part that `is_one`."""
    container = None if is_one(x) else open_container(x)
    if container is None:
        return None if x is None else read_one(x)
    parts = [_read(child, read_one, is_one) for child in container.children]
    return parts if isinstance(x, (list, tuple)) else dict(zip(container.keys, parts, strict=True))


def _is_shape(x: object) -> bool:
    """Tell a list of dimensions from a list of shapes."""
    return isinstance(x, (list, tuple)) and all(_is_dimension(entry) for entry in x)


def _is_dimension(x: object) -> bool:
    if x is None or isinstance(x, (int, float)):
        return True
    return find_adapter(x) is not None and static_shape(x) == ()


def _read_shape(x: Any) -> Shape:
    try:
        return constant_shape(x)
    except (ShapeError, TypeError) as error:
        error.add_note("in padded_shapes")
        raise


def _read_filler(x: Any) -> complex:
    value = x
    if find_adapter(x) is not None:
        array = constant_value(x)
        if array is not None and array.ndim == 0:
            value = array.item()
    if not isinstance(value, (int, float, complex)):
        raise TypeError(f"a padding value cannot be {a_type(x)}; give a number, or a nest of them")
    return value


def _broadcast(setting: Setting, tree: Tree, location: Location, name: str) -> Iterator[Any]:
    """Yield the setting of each leaf, or None for one that a dict leaves out."""
    if not isinstance(setting, (list, dict)):
        yield from [setting] * tree.size()
        return
    keys = list(tree.keys)
    if isinstance(setting, list) and len(setting) == len(keys):
        setting = dict(zip(keys, setting, strict=True))
    if tree.is_leaf or isinstance(setting, list) or not setting.keys() <= set(keys):
        given = f"{len(setting)} entries" if isinstance(setting, list) else f"keys {list(setting)}"
        found = "is one leaf" if tree.is_leaf else f"has keys {keys}"
        raise ShapeError(
            f"{name}{subscripts(location.path)} has {given}, but {location} {found}; "
            "nest it as the results of fn are"
        )
    for key, branch in zip(keys, tree.branches, strict=True):
        yield from _broadcast(
            setting.get(key), branch, Location(location.item, (*location.path, key)), name
        )


def _holds(dtype: DType, value: Any) -> bool:
    """Tell whether a number becomes one of a dtype with no more than a float's rounding."""
    if dtype.kind == "other" or isinstance(value, complex):
        return dtype.kind == "complex"
    if dtype.kind in dtypes.INEXACT:
        with np.errstate(all="ignore"):
            rounded = np.array(float(value)).astype(dtype.dtype)
        return bool(np.isfinite(rounded) == np.isfinite(float(value)))
    least, greatest = (0, 1) if dtype.kind == "bool" else dtypes.integer_range(dtype)
    return bool(least <= value <= greatest and value == int(value))
