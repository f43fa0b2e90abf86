"""Where an older NumPy is no guide. The library follows the latest, whichever is installed."""

import re

import numpy as np

_INSTALLED = np.lib.NumpyVersion(np.__version__)

IS_NUMPY_1 = _INSTALLED < "2.0.0"
"""Its dtypes depend on the values of scalars, and it lets a write overwrite its own source."""

_CHANGED_IN = {
    "2.0.0": {"ediff1d", "polyval"},  # They promote their scalars by dtype.
    "2.1.0": {"floor", "ceil", "trunc", "fix"},  # They keep integers.
    "2.2.0": {"trim_zeros", "cov", "corrcoef"},  # They take several axes, or a single row.
    "2.1.2": {"insert"},  # It takes a mask.
    "2.4.0": {"round", "around"},  # They copy integers.
}
_OUTDATED = {
    name for release, names in _CHANGED_IN.items() if release > _INSTALLED for name in names
}


def has_changed(code: str) -> bool:
    """Tell whether some code calls a function that a later NumPy has changed."""
    return not _OUTDATED.isdisjoint(re.findall(r"\w+", code))
