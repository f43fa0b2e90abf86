"""NumPy's functions, making `xt.Array`s on the selected backend.

    from crosstensor.shims import numpy as np    # import numpy as np

A call that has no tensor among its arguments is NumPy's own, and an array that it returns then
moves to the selected backend. The dtypes and the constants are NumPy's.
"""

from typing import Any

import numpy as _np

from crosstensor._array.array import Array as ndarray  # noqa: N813
from crosstensor.shims.numpy import _unchanged, fft, lib, linalg, random
from crosstensor.shims.numpy._members import members, missing
from crosstensor.shims.numpy._tricks import c_, mgrid, ogrid, r_, vectorize
from crosstensor.shims.numpy._unchanged import *

__version__ = _np.__version__

# The functions come from the table through which NumPy's own serve an Array.
_functions = members("")
globals().update(_functions)

__all__ = ["c_", "fft", "lib", "linalg", "mgrid", "ndarray", "ogrid", "r_", "random", "vectorize"]
__all__ += sorted([*_functions, *_unchanged.__all__])  # type: ignore[attr-defined]


def __getattr__(name: str) -> Any:
    raise missing(__name__, name, __all__)
