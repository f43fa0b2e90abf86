"""Functions of each element. Comparisons give bools."""

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor.shims.keras_backend._operands import pair, tensor


def abs(x: Tensor) -> Tensor:
    """Return the magnitude of each element."""
    return xt.abs(tensor(x))


def sign(x: Tensor) -> Tensor:
    """Return -1, 0 or 1."""
    return xt.sign(tensor(x))


def round(x: Tensor) -> Tensor:
    """Round to the nearest whole number, and halves to the even one."""
    return xt.round(tensor(x))


def square(x: Tensor) -> Tensor:
    """Multiply each element by itself."""
    return xt.square(tensor(x))


def exp(x: Tensor) -> Tensor:
    """Raise e to the power of each element."""
    return xt.exp(tensor(x))


def log(x: Tensor) -> Tensor:
    """Return the natural logarithm."""
    return xt.log(tensor(x))


def sin(x: Tensor) -> Tensor:
    """Return the sine."""
    return xt.sin(tensor(x))


def cos(x: Tensor) -> Tensor:
    """Return the cosine."""
    return xt.cos(tensor(x))


def sqrt(x: Tensor) -> Tensor:
    """Return the square root, which for a negative element is 0."""
    x = tensor(x)
    return xt.sqrt(xt.where(xt.less(x, 0), 0, x))


def pow(x: Tensor, a: Tensor) -> Tensor:
    """Raise `x` to the power `a`."""
    return xt.pow(*pair(x, a))


def clip(x: Tensor, min_value: Tensor, max_value: Tensor) -> Tensor:
    """Limit each element to a range. A bound may be None; where they cross, the lower wins."""
    x = tensor(x)
    low = _bound(x, min_value)
    high = _bound(x, max_value)
    if isinstance(low, (int, float)) and isinstance(high, (int, float)):
        return xt.clip(x, low, max(low, high))
    return xt.clip(xt.clip(x, None, high), low, None)


def _bound(x: Tensor, given: Tensor) -> Tensor:
    if given is None:
        return None
    _, converted = pair(x, given)
    return converted


def maximum(x: Tensor, y: Tensor) -> Tensor:
    """Return the greater of each two elements."""
    return xt.maximum(*pair(x, y))


def minimum(x: Tensor, y: Tensor) -> Tensor:
    """Return the lesser of each two elements."""
    return xt.minimum(*pair(x, y))


def equal(x: Tensor, y: Tensor) -> Tensor:
    """Tell where the operands are equal."""
    return xt.equal(*pair(x, y))


def not_equal(x: Tensor, y: Tensor) -> Tensor:
    """Tell where the operands differ."""
    return xt.not_equal(*pair(x, y))


def greater(x: Tensor, y: Tensor) -> Tensor:
    """Tell where `x` is greater than `y`."""
    return xt.greater(*pair(x, y))


def greater_equal(x: Tensor, y: Tensor) -> Tensor:
    """Tell where `x` is at least `y`."""
    return xt.greater_equal(*pair(x, y))


def less(x: Tensor, y: Tensor) -> Tensor:
    """Tell where `x` is less than `y`."""
    return xt.less(*pair(x, y))


def less_equal(x: Tensor, y: Tensor) -> Tensor:
    """Tell where `x` is at most `y`."""
    return xt.less_equal(*pair(x, y))
