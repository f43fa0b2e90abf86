"""Reading ahead from an iterator that may yield one buffer again and again.

An item that is read ahead must keep its values until `fn` has had it. Once the iterator is seen to
refill a buffer, each item is copied as it is read. By then it has overwritten an earlier one, so
until then a spare copy is made of each item for which that is cheap.
"""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.errors import ConversionError
from crosstensor._batching.reuse import SMALL_BYTES, Sightings, own_copy, sightings_in, size_of

_REMEMBERED_ITEMS = 8
_BYTES_FOR_FIRST_ITEMS = 2**28
_MOST_REPEATED_BYTES = 2**23


class Drawn(NamedTuple):
    """An item that was read ahead."""

    number: int
    item: Any
    spare: Any = None
    seen: Sightings | None = None
    """Its buffers, if the iterator might write to them."""


class Intake:
    """Watches the items of one pass."""

    def __init__(self, items: object) -> None:
        self.refills = False
        """Whether the iterator has been seen to yield a buffer again, with other contents."""
        self._holds_its_items = type(items) in (list, tuple, range, np.ndarray)
        self._recent: deque[Sightings] = deque(maxlen=_REMEMBERED_ITEMS)
        self._bytes_for_first_items = _BYTES_FOR_FIRST_ITEMS

    def draw(self, number: int, item: Any) -> Drawn:
        """Take in an item, before the next is read."""
        if self._holds_its_items:
            return Drawn(number, item)
        seen = sightings_in(item)
        if not seen:
            return Drawn(number, item)
        repeated = [
            earlier[place] for earlier in self._recent for place in seen if place in earlier
        ]
        if self.refills or any([sighting.may_have_changed() for sighting in repeated]):
            self.refills = True
            self._recent.clear()
            return Drawn(number, own_copy(item))
        spare = own_copy(item) if self._deserves_spare(size_of(seen), bool(repeated)) else None
        self._recent.append(seen)
        return Drawn(number, item, spare, seen)

    def _deserves_spare(self, size: int, is_repeated: bool) -> bool:
        if len(self._recent) < _REMEMBERED_ITEMS and size <= self._bytes_for_first_items:
            self._bytes_for_first_items -= size
            return True
        return size <= (_MOST_REPEATED_BYTES if is_repeated else SMALL_BYTES)


def restored(drawn: Drawn) -> Drawn:
    """Return an item as it was read, now that the iterator is known to refill a buffer."""
    if drawn.spare is not None:
        return Drawn(drawn.number, drawn.spare)
    if any([sighting.may_have_changed() for sighting in (drawn.seen or {}).values()]):
        raise ConversionError(
            f"the iterator wrote over item {drawn.number} before fn had used it; "
            "yield a copy, or pass num_parallel_batches=0"
        )
    return Drawn(drawn.number, own_copy(drawn.item))
