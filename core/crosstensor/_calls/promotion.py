"""The dtype in which operands are combined."""

from collections.abc import Collection, Sequence

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, DType
from crosstensor._runtime.adapter import Adapter


def combined(
    adapter: Adapter, own: Sequence[DType], adopted: Sequence[DType], numbers: Sequence[str]
) -> DType:
    """Return the dtype for a backend's tensors, NumPy arrays and the kinds of Python numbers.

    Like a number, an array does not widen a floating tensor: float64 beside float32 gives float32.
    """
    dtype = dtypes.bool_
    for each in own:
        dtype = dtypes.promote(dtype, each)
    is_floating = dtype.kind in INEXACT
    for each in adopted:
        dtype = beside(adapter, dtype, each.kind) if is_floating else dtypes.promote(dtype, each)
    for kind in numbers:
        dtype = beside(adapter, dtype, kind)
    return dtype


def beside(adapter: Adapter, dtype: DType, kind: str) -> DType:
    """Return the dtype for a tensor beside a Python number, which can only raise its kind."""
    if dtype.kind in INEXACT:
        return dtypes.promote(dtype, dtypes.complex64) if kind == "complex" else dtype
    if kind in INEXACT or (dtype.kind == "bool" and kind == "int"):
        return adapter.inventory.default(kind)
    return dtype


def within(function: str, adapter: Adapter, dtype: DType, kinds: Collection[str]) -> DType:
    """Return a dtype of a kind that a function computes in.

    If those are floating ones alone, integers become the default float.
    """
    if dtype.kind in kinds:
        return dtype
    if "float" in kinds and "int" not in kinds and dtype.kind != "complex":
        return adapter.inventory.default_float()
    raise TypeError(f"{function} is not defined for {dtype} tensors; cast one with xt.to")


def standard(function: str, dtype: DType) -> DType:
    """Refuse a dtype that only some frameworks have."""
    if dtype.kind == "other":
        raise TypeError(
            f"{function} does not take a tensor of {dtype}; cast it to a standard dtype"
        )
    return dtype
