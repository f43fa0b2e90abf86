"""The functions that NumPy 2 took from the array API standard, which are `xt`'s as they are."""

from __future__ import annotations

import operator
from typing import Any

import crosstensor as xt
from crosstensor._array.numpy.arguments import ArrayLike, together
from crosstensor._array.numpy.table import OWN, offered


def _forward(name: str, **marks: Any) -> None:
    function = operator.attrgetter(name)(xt)

    def forward(*arrays: ArrayLike, **options: Any) -> Any:
        return function(*together(*arrays), **options)

    forward.__name__ = name
    offered(name, **marks)(forward)


for _name in (
    *("cumulative_prod", "cumulative_sum", "unique_all", "unique_counts", "unique_inverse"),
    *("unique_values", "linalg.matmul"),
    *("linalg.trace", "linalg.vecdot", "linalg.vector_norm"),
):
    _forward(_name)
_forward("linalg.diagonal", order=OWN)
_forward("linalg.tensordot", order="C", has_scalars=False)
