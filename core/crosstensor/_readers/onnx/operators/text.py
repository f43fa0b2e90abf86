"""Counting the n-grams of token ids."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._graph.tensors import Ints, along, constant, dims
from crosstensor._readers.onnx.operators.table import operator


@operator("TfIdfVectorizer")
def count_ngrams(
    x: Tensor,
    *,
    mode: str,
    min_gram_length: int,
    max_gram_length: int,
    max_skip_count: int,
    ngram_counts: Ints,
    ngram_indexes: Ints,
    pool_int64s: Ints,
    weights: Sequence[float] | None = None,
) -> Tensor:
    """The pool lists the n-grams for n = 1, 2, ..., and `ngram_counts` says where each n starts."""
    *batch, length = dims(x)
    counts = xt.zeros((*batch, max(ngram_indexes) + 1), dtype=xt.float32, like=x)
    grams_before = 0
    for n, (start, end) in enumerate(pairwise([*ngram_counts, len(pool_int64s)]), 1):
        grams = np.array(pool_int64s[start:end], np.int64).reshape(-1, n)
        columns = np.array(ngram_indexes[grams_before : grams_before + len(grams)])
        grams_before += len(grams)
        if len(grams) == 0 or not min_gram_length <= n <= max_gram_length:
            continue
        widest_step = 1 if n == 1 else min(max_skip_count + 1, (length - 1) // (n - 1))
        for step in range(1, widest_step + 1):
            counts = xt.add_at(counts, (..., constant(columns, x)), _occurrences(x, grams, step))

    if mode == "IDF":
        counts = xt.minimum(counts, 1)
    if mode != "TF" and weights:
        counts = xt.multiply(counts, constant(weights, counts))
    return counts


def _occurrences(x: Tensor, grams: HostArray, step: int) -> Tensor:
    """Count each row of `grams` along the last axis, with its tokens a step apart."""
    n = grams.shape[1]
    starts = np.arange(dims(x)[-1] - (n - 1) * step)
    places = starts[:, None, None] + step * np.arange(n)
    matches = xt.equal(along(x, -1, constant(places, x)), constant(grams, x))
    is_found = xt.all(matches, axis=-1)
    return xt.sum(xt.astype(is_found, xt.float32), axis=-2)
