"""Importing MXNet, which is retired, on a NumPy that has dropped names that it reads."""

import importlib
import math
from collections.abc import Callable
from typing import NoReturn

import numpy as np

_SUCCESSORS = {
    "NAN": math.nan,
    "NaN": math.nan,
    "NINF": -math.inf,
    "PINF": math.inf,
    "Inf": math.inf,
    "NZERO": -0.0,
    "PZERO": 0.0,
    "bool": bool,
    "alltrue": np.all,
    "sometrue": np.any,
    "product": np.prod,
    "round_": np.round,
    "trapz": vars(np).get("trapezoid"),
}
_WITHOUT_SUCCESSOR = ("in1d", "mirr", "msort", "npv", "pmt", "ppmt", "pv", "rate")


def _removed(name: str) -> Callable[..., NoReturn]:
    def function(*args: object, **kwargs: object) -> NoReturn:
        """Stand in for a function that NumPy has removed."""
        raise NotImplementedError(f"NumPy {np.__version__} has no {name}; use an older NumPy")

    function.__name__ = name
    return function


def import_mxnet() -> None:
    """Import MXNet, lending NumPy the missing names for as long as that takes."""
    wanted = _SUCCESSORS | {name: _removed(name) for name in _WITHOUT_SUCCESSOR}
    # Up to 1.23 NumPy serves these itself, some of them through its module's __getattr__.
    is_old = np.lib.NumpyVersion(np.__version__) < "1.24.0"
    lent = {}
    if not is_old:
        lent = {name: value for name, value in wanted.items() if name not in vars(np)}
    vars(np).update(lent)
    try:
        importlib.import_module("mxnet")
    finally:
        for name in lent:
            del vars(np)[name]
