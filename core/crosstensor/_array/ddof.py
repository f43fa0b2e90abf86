"""NumPy's variances for a `ddof` as large as the number of elements.

The array API standard gives NaN there. NumPy divides by zero, so it gives infinity unless all the
elements are equal.
"""

import math
from collections.abc import Callable
from typing import Any

from crosstensor import _functions as xt
from crosstensor._transforms.gradients import stop_gradient


def with_ddof(estimate: Callable[[Any], Any], ddof: float) -> Any:
    """Return `estimate(ddof)`, with NumPy's infinities where the array API standard has NaN."""
    result = estimate(ddof)
    if ddof <= 1:  # One element has no spread, and 0 / 0 is NaN for NumPy too.
        return result
    divided_by_zero = xt.multiply(stop_gradient(estimate(0)), math.inf)
    return xt.where(xt.isnan(result), divided_by_zero, result)
