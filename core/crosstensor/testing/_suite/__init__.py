"""The conformance suite: seeded calls of every function, with the results that NumPy gives."""

from crosstensor.testing._suite import (
    algebra,
    arrays,
    draws,
    elementwise,
    layers,
    loops,
    matrix_functions,
    protocol,
    recurrence,
    reductions,
    scientific,
    sparse,
    special,
)
from crosstensor.testing._suite.cases import GENERATORS

__all__ = [
    "FUNCTIONS",
    "algebra",
    "arrays",
    "draws",
    "elementwise",
    "layers",
    "loops",
    "matrix_functions",
    "protocol",
    "recurrence",
    "reductions",
    "scientific",
    "sparse",
    "special",
]

FUNCTIONS = sorted(
    GENERATORS, key=lambda name: (name not in protocol.OPERATIONS, "." in name, name)
)
"""The protocol's operations, the array functions, and then those of the modules."""
