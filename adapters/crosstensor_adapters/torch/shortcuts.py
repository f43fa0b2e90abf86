"""PyTorch's own versions of NumPy's functions, where the core would compose them of kernels."""

import torch
from torch import Tensor

from crosstensor.capabilities import native
from crosstensor.capabilities.dtypes import COMPLEX, WIDE_FLOATS, WIDE_INTS
from crosstensor_adapters.torch.corrections import is_known_finite

_REAL = WIDE_FLOATS | WIDE_INTS


def _fmod(x1: Tensor, x2: Tensor) -> Tensor | None:
    if not x1.is_floating_point():  # The kernel raises for a divisor of 0, and may trap for -1.
        return torch.fmod(x1, x2) if x2.numel() and x2.min() > 0 else None
    rest = torch.fmod(x1, x2)
    return rest if is_known_finite(rest) else None  # It gives NaN where the quotient overflows.


SHORTCUTS = {
    "angle": native(torch.angle, COMPLEX),
    "exp2": native(torch.exp2, WIDE_FLOATS),
    "fmax": native(torch.fmax, WIDE_FLOATS),
    "fmin": native(torch.fmin, WIDE_FLOATS),
    "fmod": native(_fmod, _REAL),
    "logaddexp2": native(torch.logaddexp2, WIDE_FLOATS),
    "maximum.accumulate": native(lambda x, axis: torch.cummax(x, axis).values, _REAL),
    "minimum.accumulate": native(lambda x, axis: torch.cummin(x, axis).values, _REAL),
    "sliding_window_view": native(lambda x, width, axis: x.unfold(axis, width, 1)),
}
