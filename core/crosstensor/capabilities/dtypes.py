"""The sets of dtypes that a kernel may serve, and the ways to a neutral dtype."""

from crosstensor._base.dtypes import DTYPES, named, of_numpy
from crosstensor._kernels.declarations import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    HALVES,
    INTS,
    WIDE_FLOATS,
    WIDE_INTS,
    WIDE_UINTS,
)

__all__ = [
    "ALL",
    "BOOL",
    "COMPLEX",
    "DTYPES",
    "FLOATS",
    "HALVES",
    "INTS",
    "WIDE_FLOATS",
    "WIDE_INTS",
    "WIDE_UINTS",
    "named",
    "of_numpy",
]
