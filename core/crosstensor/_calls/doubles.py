"""NumPy's doubles, where they are compared with integers on a backend that has no float64.

Adoption would round them to float32, in which 1700000010.0 equals 1700000000. So for an operand in
the role `COMPARED` the planner leaves them on the host. The rule's plan then turns them into
operands that the backend holds, and that give the same answers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INTEGRAL, DType
from crosstensor._base.typing import HostArray
from crosstensor._calls.operands import Operand
from crosstensor._runtime.adapter import Adapter


def stay_on_host(adapter: Adapter, operands: Sequence[Operand], values: Sequence[Any]) -> bool:
    """Tell whether a call compares NumPy's doubles with integers, and adoption would round them."""
    if not operands[0].role.compared or adapter.inventory.holds(dtypes.float64):
        return False
    has_doubles = any([type(x) is np.ndarray and x.dtype == np.float64 for x in values])
    own = [adapter.dtype(values[x.place]) for x in operands if x.owner is adapter]
    return has_doubles and any([dtype.kind in INTEGRAL and dtype.bits <= 32 for dtype in own])


def in_two(doubles: HostArray) -> tuple[HostArray, HostArray]:
    """Return two arrays of float32, whose exact sum compares with each integer as `doubles` do."""
    with np.errstate(all="ignore"):
        # One half stands for any fraction, and needs few digits.
        whole = np.floor(doubles)
        short = np.where(whole == doubles, whole, whole + 0.5)
        high = short.astype(np.float32)
        low = np.where(np.isfinite(high), short - high, 0)
        return high, low.astype(np.float32)


def is_among_integers(doubles: HostArray, dtype: DType) -> HostArray:
    """Tell which doubles equal an integer of a dtype."""
    least, greatest = dtypes.integer_range(dtype)
    return np.asarray((np.floor(doubles) == doubles) & (doubles >= least) & (doubles <= greatest))


def clipped(whole: HostArray, dtype: DType) -> HostArray:
    """Cast whole doubles to the nearest integers of a dtype. NaN becomes the greatest."""
    least, greatest = dtypes.integer_range(dtype)
    return np.asarray(np.fmax(np.fmin(whole, greatest), least)).astype(dtype.dtype)
