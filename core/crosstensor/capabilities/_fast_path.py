"""What a plan may assume about one class of tensors."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Tensor
from crosstensor._kernels.declarations import Kernel
from crosstensor.capabilities._writing import Writing


def _size(x: Tensor) -> int:
    return math.prod(x.shape)


@dataclass(kw_only=True, eq=False)
class FastPath:
    """What a plan may assume about one class of tensors, whose lengths are all known.

    Tensors of several classes count as one class if they are given the same `FastPath`.
    """

    traits: Sequence[str] | Callable[[Tensor], Hashable] | None = None
    """What decides which plan a tensor needs, beside its class and its shape.

    It is the names of attributes, or a function of the tensor. It must tell apart dtypes, dense
    tensors from sparse ones, and any setting that changes the backend's dtypes other than its
    default float. A class with traits needs `ndim` too. By default the adapter is asked each time.
    """

    shape: Callable[[Tensor], Any] | None = None
    """For a class with traits whose `shape` attribute is slow or has no hash: the shape, as a
    tuple."""

    size: Callable[[Tensor], int] = _size
    """The number of a tensor's elements. By default it is the product of the `shape` attribute."""

    kernels: Mapping[str, Kernel] = field(default_factory=dict)
    """Quicker forms of some kernels, by name, which need only be right for this class.

    They have the kernels' own arguments. Use `native` for one that serves only some dtypes.
    `reshape` gets no length of 0 here, and `swapaxes` no sparse tensor.
    """

    with_number: Callable[[str, DType, int], Kernel | None] | None = None
    """Finds a form of a kernel that takes a Python number for one operand, or gives None.

    It gets the name of `where` or of a kernel of two operands, the dtype, and the number's place.
    The number will be one that the dtype holds, and of its kind.
    """

    basic_indexing: bool = False
    """Whether `x[...]` is NumPy's for ints in range, slices that go forwards, None and `...`.

    No int will follow a None.
    """

    own_index: Callable[[Tensor, Any], Any] | None = None
    """Gives `x[index]` for a class that needs no check of a basic index beforehand.

    For ints, slices, None and `...`, it is NumPy's, or raises IndexError, ValueError, TypeError or
    RuntimeError. With `writing`, the same must hold of `x[index] = value`.
    """

    writing: Writing | None = None
    """How to write into a tensor. Without it, each write to an Array copies the whole."""

    checks_shapes: bool = True
    """Whether the kernels raise at once on shapes that do not fit, so that a plan need not look."""

    checks_indices: Collection[str] = ()
    """The kernels that raise IndexError or RuntimeError for a readable index that is out of range.

    They refuse a negative one too, or count it from the end if their public function does.
    """

    takes_empty: Collection[str] = ()
    """The public functions whose kernels raise for an empty tensor, or give the right result in
    every dtype, so that a plan need not look for one."""
