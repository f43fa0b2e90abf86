"""The array functions, one module per chapter of the array API standard.

Each function tries a fast path first: tensors of one class and dtype go straight to the kernel.
Anything else, and any call on which the kernel raises, takes the slow path, which applies the
rules in `operands` and checks shapes, so that every backend fails with the same error.
"""

from crosstensor._functions.creation import asarray, full, zeros
from crosstensor._functions.elementwise import add, exp, multiply, subtract
from crosstensor._functions.indexing import segment_sum, take
from crosstensor._functions.manipulation import concat, reshape, split, stack, swapaxes, tile
from crosstensor._functions.statistical import sum

__all__ = [
    "add",
    "asarray",
    "concat",
    "exp",
    "full",
    "multiply",
    "reshape",
    "segment_sum",
    "split",
    "stack",
    "subtract",
    "sum",
    "swapaxes",
    "take",
    "tile",
    "zeros",
]
