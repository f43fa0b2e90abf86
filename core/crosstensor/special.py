"""Special functions of real numbers, with the names and the results of `scipy.special`."""

from typing import TYPE_CHECKING

from crosstensor._loading import on_first_use

if TYPE_CHECKING:
    from crosstensor._functions.special import *
else:
    __getattr__, __dir__ = on_first_use(__name__, ["_functions.special"])

__all__ = [
    "digamma",
    "erf",
    "erfc",
    "erfinv",
    "expit",
    "gamma",
    "gammaln",
    "kl_div",
    "log_ndtr",
    "logit",
    "ndtr",
    "ndtri",
    "xlogy",
]
