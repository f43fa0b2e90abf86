"""Kernels that are the framework's own for ordinary input, and another for the rest.

They look at values only where that waits for no device and no graph.
"""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from crosstensor._base.dtypes import INEXACT
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.declarations import Kernel, serves
from crosstensor._kernels.terms import Term


def are_finite(values: HostArray) -> bool:
    """Tell whether an array is free of NaN and infinities. A sum would warn if it overflowed."""
    return np.count_nonzero(np.isfinite(values)) == values.size


def where_finite(own: Kernel, otherwise: Kernel, served: Collection[str]) -> Any:
    """As `native`, for a function that is right only where its first operand is finite.

    `otherwise` is a method, such as the derivation in `Functions`. It runs unless one quick pass
    rules out NaN and infinities.
    """

    @serves(served)
    def corrected(self: Capability, x: Tensor, *rest: Any) -> Tensor:
        adapter = self.adapter
        if adapter.dtype(x).kind not in INEXACT or adapter.functions.is_known_finite(x):
            return own(x, *rest)
        return otherwise(self, x, *rest)

    return corrected


def without_gradient(own: Kernel, otherwise: Kernel, served: Collection[str]) -> Any:
    """As `where_finite`, for a function with the right values and another gradient, or none."""

    @serves(served)
    def corrected(self: Capability, x: Tensor, *rest: Any) -> Tensor:
        if self.adapter.tracing.carries_gradient(x):
            return otherwise(self, x, *rest)
        return own(x, *rest)

    return corrected


def patched(result: Term, places: HostArray, formula: Callable[..., Term], *operands: Term) -> Term:
    """Compute a few elements of a result again, by another formula. `places` count through it."""
    kernels = result.kernels
    dims = kernels.dims(result.tensor)
    ids = kernels.adapter.exchange.load(places.astype(kernels.index_dtype().dtype))

    def picked(x: Term) -> Term:
        whole = x.tensor
        if kernels.dims(whole) != dims:
            whole = kernels.broadcast_to(whole, dims)
        return Term(kernels, kernels.take(kernels.flatten(whole), ids, 0))

    rows = formula(*[picked(x) for x in operands])
    flat = kernels.put_rows(kernels.flatten(result.tensor), ids, rows.tensor)
    return Term(kernels, kernels.reshape(flat, dims))
