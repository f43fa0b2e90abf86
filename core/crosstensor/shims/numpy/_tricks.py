"""What NumPy offers as objects: arrays made by a subscript, and `vectorize`."""

from collections.abc import Callable
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._array.array import Array
from crosstensor._array.numpy.arguments import array, beside, together
from crosstensor._array.numpy.creation import new_array
from crosstensor._array.numpy.joining import concatenate
from crosstensor._array.numpy.table import has_tensors, missing, on_backend
from crosstensor._runtime.reads import check_read


class _Subscripted:
    """One of NumPy's objects. `join` serves a subscript with tensors, if it may hold any."""

    def __init__(self, original: Any, join: Callable[[list[Array]], Array] | None = None) -> None:
        self._original = original
        self._join = join

    def __getitem__(self, index: Any) -> Any:
        entries = index if isinstance(index, tuple) else (index,)
        bounds = [(x.start, x.stop, x.step) for x in entries if isinstance(x, slice)]
        check_read(bounds, "a slice in r_, c_, mgrid or ogrid")
        if self._join is None or not has_tensors(entries, {}):
            return on_backend(self._original[index])
        if isinstance(entries[0], str):
            raise missing("a directive in r_ or c_")
        parts = [array(np.r_[x] if isinstance(x, slice) else x) for x in entries]
        with_axes = [x if x.ndim else x[None] for x in parts]
        return self._join(with_axes)


def _side_by_side(parts: list[Array]) -> Array:
    return concatenate([x[:, None] if x.ndim == 1 else x for x in parts], axis=-1)


r_ = _Subscripted(np.r_, concatenate)
c_ = _Subscripted(np.c_, _side_by_side)
mgrid = _Subscripted(np.mgrid)
ogrid = _Subscripted(np.ogrid)


def vectorize(pyfunc: Callable[..., Any], otypes: Any = None) -> Callable[..., Array]:
    """Apply a function to each element in turn. Each is an Array, and so keeps its gradient."""

    def apply(*args: Any) -> Array:
        if not has_tensors(args, {}):
            return on_backend(np.vectorize(pyfunc, otypes)(*args))
        given = xt.broadcast_arrays(*together(*args))
        lines = [x.ravel() for x in given]
        results = [pyfunc(*elements) for elements in zip(*lines, strict=True)]
        dtype = array(results[0]).dtype if otypes is None else np.dtype(otypes[0])
        line = beside(new_array(results, dtype), given[0])
        return line.reshape(given[0].shape)

    return apply
