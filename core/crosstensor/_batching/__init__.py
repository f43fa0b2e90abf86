"""Mapping a function over items and batching its results, in one parallel step."""

from crosstensor._batching.batches import map_and_batch
from crosstensor._batching.unbatching import unbatch

__all__ = ["map_and_batch", "unbatch"]
