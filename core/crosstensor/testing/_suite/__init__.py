"""The conformance suite: seeded calls of every function, with the results that NumPy gives."""

from crosstensor.testing._suite import algebra, arrays, elementwise, protocol, reductions
from crosstensor.testing._suite.cases import GENERATORS

__all__ = ["FUNCTIONS", "algebra", "arrays", "elementwise", "protocol", "reductions"]

FUNCTIONS = sorted(
    GENERATORS, key=lambda name: (name not in protocol.OPERATIONS, "." in name, name)
)
"""The protocol's operations, and then the array functions."""
