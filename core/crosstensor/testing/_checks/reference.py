"""Right results for calls that have no case of their own: those of NumPy in double precision.

The cases themselves hold the NumPy backend to NumPy's own functions.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.typing import HostArray
from crosstensor._functions import asarray
from crosstensor._runtime.owners import find_adapter
from crosstensor._trees.trees import flatten
from crosstensor.testing._closeness import TOLERANCES
from crosstensor.testing._suite.cases import dtype_of, wide
from crosstensor.testing._trials import quietly_on


def exactly(function: Callable[..., Any], arrays: Sequence[HostArray]) -> list[HostArray] | None:
    """List the tensors that a function gives in double precision, or None if it refuses these."""
    with quietly_on("numpy"):
        try:
            return on_host(function(*map(wide, arrays)))
        except (ValueError, IndexError, TypeError, OverflowError):
            return None


def as_tensors(arrays: Sequence[HostArray]) -> list[Any]:
    """Copy arrays to the selected backend."""
    return [asarray(array, copy=True) for array in arrays]


def on_host(result: Any) -> list[HostArray]:
    """List the values of the tensors in a nest."""
    owned = [(find_adapter(x), x) for x in flatten(result)[0]]
    return [np.array(owner.to_numpy(x)) for owner, x in owned if owner is not None]


def is_float(x: HostArray) -> bool:
    return dtype_of(x).kind == "float"


def tolerance_of(arrays: Sequence[HostArray]) -> float:
    """Return the tolerance of the coarsest dtype."""
    return max([TOLERANCES.get(dtype_of(x).name, 0) for x in arrays], default=0)


def first_difference(
    actual: Sequence[HostArray],
    expected: Sequence[HostArray],
    rtol: float,
    *,
    is_pointwise: bool = False,
    exactly: bool = False,
) -> str | None:
    """Compare values, each in itself or else to the precision of the greatest.

    `rtol` is raised to the tolerance of each result's dtype, unless it is meant `exactly`.
    """
    if [x.shape for x in actual] != [x.shape for x in expected]:
        found, wanted = ([x.shape for x in each] for each in (actual, expected))
        return f"has shapes {found} where {wanted} are expected"
    for i, (ours, exact) in enumerate(zip(actual, expected, strict=True)):
        dtype = dtype_of(ours)
        theirs = wide(exact.astype(ours.dtype))
        agree = ours == theirs
        if dtype.kind in INEXACT:
            sizes = np.where(np.isfinite(theirs), np.abs(theirs), 0)
            least = dtypes.float_format(dtypes.real_part(dtype))[1]
            is_by_element = is_pointwise and dtype.kind == "float"
            scale = sizes if is_by_element else sizes.max(initial=1)
            slack = scale * (rtol if exactly else max(rtol, tolerance_of([ours])))
            agree |= np.abs(wide(ours) - theirs) <= slack + least
            agree |= np.isnan(wide(ours)) & np.isnan(theirs)
            if dtype.kind == "complex":  # Which part is NaN is the framework's choice.
                agree |= ~np.isfinite(ours) & ~np.isfinite(theirs)
        wrong = np.argwhere(~np.asarray(agree))
        if len(wrong):
            at = tuple(wrong[0].tolist())
            return (
                f"{f'result {i} ' * (len(actual) > 1)}has {len(wrong)} wrong of {ours.size}; "
                f"at {at} it has {ours[at]} where {theirs[at]} is expected"
            )
    return None
