"""Formulas and small layers that the readers and the shims share, and `xt` does not offer."""

from crosstensor._base.typing import Tensor
from crosstensor._functions.constants import shape
from crosstensor._functions.elementwise.arithmetic import clip, square
from crosstensor._functions.notation import formula
from crosstensor._functions.repeating import pad


@formula
def scaled_and_shifted(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    """Return `x * scale + shift`. The last two may be numbers."""
    return x * scale + shift


@formula
def softsign(x: Tensor) -> Tensor:
    """Return `x / (1 + abs(x))`."""
    return x / (abs(x) + 1)


def hard_sigmoid(x: Tensor, slope: float, offset: float) -> Tensor:
    """Return a straight line, limited to lie from 0 to 1."""
    return clip(scaled_and_shifted(x, slope, offset), 0, 1)


@formula
def local_response(x: Tensor, size: int, alpha: float, bias: float) -> Tensor:
    """Return `alpha` times the mean square of the `size` channels around each, plus `bias`.

    Local response normalisation divides by a power of this. The channels are along axis 1.
    """
    _, channels, *others = shape(x.tensor)
    widths = [(0, 0), ((size - 1) // 2, size // 2), *[(0, 0) for _ in others]]
    squares = pad(square(x), widths)
    total = squares[:, :channels]
    for start in range(1, size):
        total = total + squares[:, start : start + channels]
    return total * (alpha / size) + bias
