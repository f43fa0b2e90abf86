"""From batches back to items."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from crosstensor import sparse
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._batching.locations import tensor_owner
from crosstensor._functions import unstack
from crosstensor._functions.constants import static_shape
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.queries import is_sparse
from crosstensor._trees.containers import open_container
from crosstensor._trees.trees import flatten


def unbatch(batches: Iterable[Any], /) -> Iterator[Any]:
    """Yield the items of each batch in turn: the inverse of `map_and_batch`. Padding stays.

    Each tensor, dense or sparse, is split along its first axis, and so is each list of objects.

    >>> list(xt.unbatch([{"x": np.array([[1, 2], [3, 4]]), "name": ["a", "b"]}]))
    [{'x': array([1, 2]), 'name': 'a'}, {'x': array([3, 4]), 'name': 'b'}]
    """
    if not isinstance(batches, Iterable) or isinstance(batches, Mapping) or find_adapter(batches):
        raise TypeError(
            f"unbatch takes an iterable of batches, not {a_type(batches)}; put one batch in a list"
        )
    return chain.from_iterable(_items(batch, number) for number, batch in enumerate(batches))


def _items(batch: object, number: int) -> Iterator[Any]:
    leaves, tree = flatten(batch, is_leaf=_is_list_of_objects)
    columns = dict(zip(tree.names(f"batch {number}"), leaves, strict=True))
    lengths = {name: _length(column, name) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ShapeError(f"the leaves differ in their number of items: {listed}; make them equal")
    for row in zip(*map(_rows, columns.values()), strict=True):
        yield tree.rebuild(row)


def _is_list_of_objects(x: object) -> bool:
    return type(x) is list and bool(x) and not any(tensor_owner(y) or open_container(y) for y in x)


def _length(column: Any, name: str) -> int:
    if isinstance(column, list):
        return len(column)
    if find_adapter(column) is None:
        raise TypeError(
            f"{name} is {a_type(column)}, which holds no items; give a tensor or a list"
        )
    dims = static_shape(column)
    length = dims[0] if dims.rank else None
    if length is None:
        raise ShapeError(f"{name} has shape {dims}; give it a first axis of known length")
    return length


def _rows(column: Any) -> Sequence[Any]:
    if isinstance(column, list):
        return column
    return sparse.unstack(column) if is_sparse(column) else unstack(column)
