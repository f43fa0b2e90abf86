"""Mapping a function over items and batching its results, in one parallel step.

`batches` is the public face. Each loop over the batches is an `Epoch`, which cuts the items into a
`Chunk` for each batch and hands those to its `Workers`. A chunk applies `fn` to its items, and
writes the results into `Rows`. The first result fixes a `Schema`, whose leaves check the others and
join each column into a tensor. `turns` and `intake` guard against a function or an iterator that
fills one buffer again and again.
"""

from crosstensor._batching.batches import *
from crosstensor._batching.unbatching import *
