"""The kinds of leaf: what each accepts from an item, and how those of a batch are joined."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from crosstensor import sparse
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import BackendError, ConversionError, DeviceError, ShapeError
from crosstensor._base.pickling import in_types
from crosstensor._base.shape import Shape
from crosstensor._base.typing import Dims, HostArray, Tensor
from crosstensor._batching.buffers import Buffers, Slab
from crosstensor._batching.delivery import Delivery
from crosstensor._batching.locations import Location, tensor_owner
from crosstensor._batching.padding import Padding
from crosstensor._batching.reuse import copy_of_leaf
from crosstensor._functions import asarray, pad, stack
from crosstensor._functions.constants import static_shape
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.selection import use
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move
from crosstensor._trees.containers import open_container

Column: TypeAlias = list[Any] | Slab
"""What the items of one batch hold in one location."""


@in_types
@dataclass(frozen=True)
class BatchSpec:
    """What one leaf of every batch is like. A list of objects has no dtype."""

    dtype: DType | None
    shape: Shape
    is_sparse: bool = False


class Leaf(ABC):
    """One location in the items, as the first of them shows it."""

    def __init__(self, first: Any, location: Location) -> None:
        self.first = first
        self.location = location

    @abstractmethod
    def spec(self, batch_size: int | None) -> BatchSpec: ...

    @abstractmethod
    def accept(self, x: Any, item: int) -> Any:
        """Return what an item holds here, ready for a column, or raise if it does not fit."""

    def column(self, batch_size: int) -> Column:
        return []

    @abstractmethod
    def join(self, column: Column) -> Callable[[], Any]:
        """Do the part of joining that any thread can. Return the rest, for the consumer's."""

    def carries_gradient(self) -> bool:
        return False


class ObjectLeaf(Leaf):
    """Strings and other objects, which are collected in a list."""

    def __init__(self, first: Any, location: Location) -> None:
        super().__init__(first, location)
        self._usual_class = None if find_adapter(first) else type(first)

    def spec(self, batch_size: int | None) -> BatchSpec:
        return BatchSpec(None, Shape([batch_size]))

    def accept(self, x: Any, item: int) -> Any:
        is_usual = type(x) is self._usual_class
        if not is_usual and (_is_number(x) or tensor_owner(x) or open_container(x)):
            raise self.location.other_structure(item, x, self.first)
        return copy_of_leaf(x) if isinstance(x, (np.ndarray, bytearray, memoryview)) else x

    def join(self, column: Column) -> Callable[[], Any]:
        return partial(list, column)


class TensorLeaf(Leaf):
    """What dense and sparse tensors and numbers share: the checks, and a destination."""

    is_sparse = False

    def __init__(
        self, first: Any, location: Location, padding: Padding | None, to: Delivery
    ) -> None:
        super().__init__(first, location)
        self.owner = to.owner
        self.dtype = to.given
        self.to = to
        self.device = self.owner.device(to.example)
        self.shape = static_shape(to.example)
        self.padding = None if padding is None else padding.fitted(self.shape, self.dtype, location)
        self.filler = self.padding.filler if self.padding else 0

    def spec(self, batch_size: int | None) -> BatchSpec:
        shape = self.padding.shape if self.padding else self.shape
        return BatchSpec(self.to.dtype, Shape([batch_size]) + shape, self.is_sparse)

    def accept(self, x: Any, item: int) -> Any:
        # The tensor waits in a list, and `fn` may fill the same memory again.
        return copy_of_leaf(self.checked(x, item))

    def checked(self, x: Any, item: int) -> Tensor:
        """Return what an item holds here as a tensor, or raise if it does not fit."""
        tensor = _as_tensor(x)
        owner = tensor_owner(tensor)
        contrast = partial(self.location.contrast, item)
        if owner is None or owner.is_sparse(tensor) != self.is_sparse:
            raise self.location.other_structure(item, x, self.first)
        if owner is not self.owner:
            difference = contrast(f"is on {owner.name}", f"is on {self.owner.name}")
            raise BackendError(f"{difference}; move them to one backend in fn, with xt.to")
        device = owner.device(tensor)
        if device != self.device:
            difference = contrast(f"is on {device}", f"is on {self.device}")
            raise DeviceError(f"{difference}; move them to one device in fn, with xt.to")
        dtype = owner.dtype(tensor)
        if dtype != self.dtype:
            difference = contrast(f"has dtype {dtype}", f"has dtype {self.dtype}")
            raise ConversionError(f"{difference}; cast them to one dtype in fn")
        self.check_shape(owner.static_shape(tensor), item)
        return tensor

    def check_shape(self, dims: Dims | None, item: int) -> None:
        if self.padding and self.padding.admits(dims):
            return
        shape = Shape(dims)
        if self.padding and (shape.rank == self.shape.rank or item == self.location.item):
            raise self.padding.refusal(shape, Location(item, self.location.path))
        try:
            self.shape.merge(shape)
        except ShapeError:
            difference = self.location.contrast(
                item, f"has shape {shape}", f"has shape {self.shape}"
            )
            can_pad = shape.rank == self.shape.rank
            advice = "pad them with padded_shapes" if can_pad else "give them one rank in fn"
            raise ShapeError(f"{difference}; {advice}") from None

    def padded_shape(self, column: Column) -> tuple[int, ...] | None:
        """Return the shape that the leaves of a batch are padded to, if they are."""
        if self.padding is None:
            return None
        return self.padding.shape_for([_dims(x) for x in column])


class NumberLeaf(TensorLeaf):
    """Python numbers, which take the default dtype of their backend."""

    def accept(self, x: Any, item: int) -> Any:
        if type(x) is type(self.first) and not (self.padding and self.padding.shape):
            return x
        return self.checked(x, item).item()

    def join(self, column: Column) -> Callable[[], Any]:
        with use("numpy"):
            return self.to.from_host(asarray(column, dtype=self.to.dtype))


class DenseLeaf(TensorLeaf):
    """Dense tensors, which their framework stacks."""

    def carries_gradient(self) -> bool:
        return self.owner.tracing.carries_gradient(self.first)

    def join(self, column: Column) -> Callable[[], Any]:
        return partial(self._stacked, column)

    def _stacked(self, column: Column) -> Tensor:
        tensors = [asarray(x, like=self.first) for x in column]
        shape = self.padded_shape(column)
        if shape is not None:
            tensors = [_pad(x, shape, self.filler) for x in tensors]
        return self.to.from_framework(stack(tensors))


class HostLeaf(DenseLeaf):
    """Dense tensors on the host, which are written into a buffer unless they carry a gradient."""

    def __init__(
        self, first: Any, location: Location, padding: Padding | None, to: Delivery
    ) -> None:
        super().__init__(first, location, padding, to)
        self._buffers = Buffers(self.dtype.dtype)
        shape: Any = self.spec(None).shape[1:]
        self._row_shape = tuple(shape) if shape.is_known else None
        self._usual_class = type(first)

    def accept(self, x: Any, item: int) -> Any:
        # The usual result is checked by way of its array, which is far quicker to ask.
        array = self._as_array(x) if type(x) is self._usual_class else None
        if array is None or array.dtype != self._buffers.dtype:
            x = self.checked(x, item)
            array = self._as_array(x)
            if array is None:
                return copy_of_leaf(x)
        elif array.shape != self._row_shape:
            self.check_shape(array.shape, item)
        # A row of unknown shape waits in a list, and `fn` may fill the same memory again.
        return array if self._row_shape is not None else array.copy()

    def column(self, batch_size: int) -> Column:
        if self._row_shape is None:
            return []
        return Slab(self._buffers, batch_size, self._row_shape, self.filler)

    def join(self, column: Column) -> Callable[[], Any]:
        if isinstance(column, list) and all(type(x) is np.ndarray for x in column):
            ragged = column
            shape = self.padded_shape(column) or ()
            column = Slab(self._buffers, len(ragged), shape, self.filler)
            for x in ragged:
                column.append(x)
        array = column.array() if isinstance(column, Slab) else None
        return super().join(column) if array is None else self.to.from_host(array)

    def _as_array(self, x: Tensor) -> HostArray | None:
        """Return the values of a tensor, or None if there is more to it."""
        if type(x) is np.ndarray:
            return x
        owner = self.owner
        if owner.is_sparse(x) or owner.device(x) != "cpu" or owner.tracing.carries_gradient(x):
            return None
        view = owner.exchange.view(x)
        return owner.to_numpy(x) if view is None else view


class SparseLeaf(TensorLeaf):
    """Sparse tensors, which become one of a rank higher."""

    is_sparse = True

    def __init__(
        self, first: Any, location: Location, padding: Padding | None, to: Delivery
    ) -> None:
        super().__init__(first, location, padding, to)
        if self.filler:
            raise ConversionError(
                f"{location} is sparse, so it cannot be padded with {self.filler!r}; "
                "give it the padding value 0"
            )
        to.adapter.sparse.choose_format((None, *self.shape), None)

    def carries_gradient(self) -> bool:
        return self.owner.tracing.carries_gradient(self.owner.sparse.linked_values(self.first))

    def join(self, column: Column) -> Callable[[], Any]:
        return partial(self._stacked, column)

    def _stacked(self, column: Column) -> Tensor:
        tensors = list(column)
        shape = self.padded_shape(column)
        if len(self.shape) + 1 not in self.owner.sparse.ranks:
            tensors = [move(self.owner, x, Target(self.to.adapter)) for x in tensors]
        if shape is not None:
            parts = map(sparse.parts, tensors)
            tensors = [sparse.coo(where, values, shape, like=values) for where, values, _ in parts]
        return self.to.from_framework(sparse.stack(tensors))


def leaf_like(
    x: Any, location: Location, padding: Padding | None, asked: Target, selected: Adapter
) -> Leaf:
    """Return the kind of leaf that the first item has in a location."""
    is_number = _is_number(x)
    # The dtype of Python ints does not depend on the first one's value.
    example = _as_tensor(0 if type(x) is int else x)
    owner = tensor_owner(example)
    if owner is None:
        return ObjectLeaf(x, location)
    target = asked.for_leaf(owner, example) if location.path else asked
    to = Delivery(owner, example, target, selected, is_number=is_number)
    if is_number:
        return NumberLeaf(x, location, padding, to)
    if owner.is_sparse(x):
        return SparseLeaf(x, location, padding, to)
    if owner.device(x) == "cpu" and to.given.kind != "other":
        return HostLeaf(x, location, padding, to)
    return DenseLeaf(x, location, padding, to)


def _is_number(x: object) -> bool:
    return isinstance(x, (int, float, complex)) and not isinstance(x, np.generic)


def _as_tensor(x: Any) -> Any:
    """Return a Python number as a 0-d array, and all else as it is."""
    return np.array(x) if _is_number(x) else x


def _dims(x: Tensor | HostArray) -> Any:
    return x.shape if type(x) is np.ndarray else static_shape(x)


def _pad(x: Tensor, shape: tuple[int, ...], filler: complex) -> Tensor:
    widths = [(0, length - own) for length, own in zip(shape, _dims(x), strict=True)]
    return pad(x, widths, constant_values=filler) if widths else x
