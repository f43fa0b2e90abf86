"""Writing into a tensor, for a class of tensors that allows it."""

from collections.abc import Callable, Mapping
from typing import Any

from crosstensor._base.typing import Tensor


class Writing:
    """How an Array writes into a tensor of its own, so that a write costs what it writes.

    The core writes only to a tensor that it has made, and has shown to nobody.
    """

    updates: Mapping[str, Callable[[Tensor, Any], Any]] = {}
    """By name, the kernels of two operands that have a form like `x += y`, in float32 and float64.

    The second operand is a Python float, or a tensor of the same dtype. Such a form raises before
    it writes, if the shapes do not fit.
    """

    def is_plain(self, x: object) -> bool:
        """Tell whether `x` is a dense tensor of this class, and no gradient or graph follows it.

        The call that has made such a tensor has kept none of its operands.
        """
        raise NotImplementedError

    def shares(self, x: Tensor, whole: Tensor) -> bool:
        """Tell whether a plain tensor lies in the memory of one that the core has made."""
        raise NotImplementedError

    def put(self, x: Tensor, index: tuple[Any, ...], values: Tensor) -> bool:
        """Do `x[index] = values`, for values of just that shape and dtype, or else return False.

        The index has any vectors first, and then a slice that goes forwards for each other axis.
        The vectors are of one length, in range, and name no place twice.
        """
        x[index] = values
        return True
