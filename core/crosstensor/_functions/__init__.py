"""The array functions, one module per chapter of the array API standard.

Each function tries a fast path first: tensors of one class and dtype go straight to the kernel.
Any exception there, from a lookup that misses or from the kernel, leads on to the slow path. That
applies the rules in `operands` and checks shapes, so that every backend fails with the same error.
The fast paths are spelled out because each call or attribute costs a twentieth of a small kernel.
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
