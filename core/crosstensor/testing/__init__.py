"""Checking that code gives the same answer on every backend."""

from crosstensor.testing._closeness import assert_close
from crosstensor.testing._comparison import Comparison, compare

__all__ = ["Comparison", "assert_close", "compare"]
