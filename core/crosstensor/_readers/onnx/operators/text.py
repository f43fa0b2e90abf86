"""Counting the n-grams of token ids."""

from collections.abc import Sequence

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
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
    *batch, length = dims(x)
    counts, first = xt.zeros((*batch, max(ngram_indexes) + 1), dtype=xt.float32, like=x), 0
    ends = [*ngram_counts[1:], len(pool_int64s)]
    for n, (start, end) in enumerate(zip(ngram_counts, ends, strict=True), 1):
        grams = np.array(pool_int64s[start:end], np.int64).reshape(-1, n)
        columns, first = np.array(ngram_indexes[first : first + len(grams)]), first + len(grams)
        if not (len(grams) and min_gram_length <= n <= max_gram_length):
            continue
        for step in range(1, 2 if n == 1 else min(max_skip_count + 1, (length - 1) // (n - 1)) + 1):
            places = np.arange(length - (n - 1) * step)[:, None, None] + step * np.arange(n)
            is_found = xt.all(
                xt.equal(along(x, -1, constant(places, x)), constant(grams, x)), axis=-1
            )
            found = xt.sum(xt.astype(is_found, xt.float32), axis=-2)
            counts = xt.add_at(counts, (..., constant(columns, x)), found)
    counts = xt.minimum(counts, 1) if mode == "IDF" else counts
    return counts if mode == "TF" or not weights else xt.multiply(counts, constant(weights, counts))
