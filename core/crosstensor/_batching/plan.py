"""Batches that version 0.1 has pickled name the class of their options here."""

from crosstensor._batching.options import BatchOptions

Plan = BatchOptions
