"""Random numbers that are the same on every backend: those of `jax.random`."""

from typing import TYPE_CHECKING

from crosstensor._loading import on_first_use

if TYPE_CHECKING:
    from crosstensor._functions.random import *
else:
    __getattr__, __dir__ = on_first_use(__name__, ["_functions.random"])

__all__ = [
    "Generator",
    "bernoulli",
    "bits",
    "categorical",
    "choice",
    "default_rng",
    "exponential",
    "fold_in",
    "gumbel",
    "key",
    "normal",
    "permutation",
    "randint",
    "split",
    "truncated_normal",
    "uniform",
]
