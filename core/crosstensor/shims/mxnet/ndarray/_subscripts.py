"""Reading an index as MXNet does."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._runtime.owners import unwrapped
from crosstensor.shims._axes import rank
from crosstensor.shims._indices import as_indices


def entries_of(index: Any, x: Tensor) -> tuple[Any, ...]:
    """Return an index as `xt.getitem` takes it. Arrays of floats hold places, and are no masks."""
    if type(index) is not tuple:
        index = (index,)
    entries = [_entry(entry) for entry in index]
    places = [entry for entry in entries if entry is not ...]
    if places and len(places) == rank(x) and all([type(entry) is int for entry in places]):
        last = places[-1]
        length = xt.shape(x)[-1]
        # A lone element has the shape (1,). One that is out of range is left to raise.
        if type(length) is int and -length <= last < length:
            start = last % length
            return (*places[:-1], slice(start, start + 1))
    return tuple(entries)


def is_contiguous(entries: Sequence[Any], dims: Sequence[Any]) -> bool:
    """Tell whether an index picks one unbroken run of the elements.

    It does if the first axis on which it picks several places has a step of 1, and every later axis
    is taken whole.
    """
    given = [entry for entry in entries if entry is not None]
    if not all([entry is ... or type(entry) in (int, slice) for entry in given]):
        return False
    gap = given.index(...) if ... in given else len(given)
    spans = [entry for entry in given if entry is not ...]
    spans[gap:gap] = [slice(None)] * (len(dims) - len(spans))

    must_be_whole = False
    for span, length in zip(spans, dims, strict=True):
        if type(length) is int:
            places = range(1) if type(span) is int else range(*span.indices(length))
            is_whole = len(places) == length
            picks_several = len(places) > 1
            if picks_several and places.step != 1:
                return False
        else:  # A length that is not known until run time is taken to be more than 1.
            is_whole = span == slice(None)
            picks_several = type(span) is slice
        if must_be_whole and not is_whole:
            return False
        must_be_whole = must_be_whole or picks_several
    return True


def _entry(entry: Any) -> Any:
    if isinstance(entry, np.integer):
        return int(entry)
    if isinstance(entry, (list, tuple)):
        entry = np.asarray(entry)
    if not xt.is_tensor(entry):
        return entry
    entry = unwrapped(entry)
    return entry if xt.dtype(entry) is xt.bool else as_indices(entry)
