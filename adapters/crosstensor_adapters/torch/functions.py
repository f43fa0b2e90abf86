"""PyTorch's kernels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from crosstensor import DType
from crosstensor._typing import Dimension
from crosstensor.capabilities import FastPath, Functions
from crosstensor_adapters.torch.inventory import NEUTRAL, native_device, native_dtype

_WIDE_UNSIGNED = ("uint16", "uint32", "uint64")


class TorchFunctions(Functions):
    gaps = {
        "add": _WIDE_UNSIGNED,
        "subtract": _WIDE_UNSIGNED,
        "sum": _WIDE_UNSIGNED,
        "take": _WIDE_UNSIGNED,
        "segment_sum": (*_WIDE_UNSIGNED, "float16", "bfloat16"),
    }

    # These methods parse their arguments faster than the functions of the same names.
    add = staticmethod(Tensor.add)
    subtract = staticmethod(Tensor.sub)
    multiply = staticmethod(Tensor.mul)
    exp = staticmethod(Tensor.exp)
    sum_all = staticmethod(Tensor.sum)

    reshape = staticmethod(torch.reshape)
    concat = staticmethod(torch.cat)
    stack = staticmethod(torch.stack)
    split = staticmethod(torch.split_with_sizes)
    tile = staticmethod(torch.tile)

    def fast_path(self, cls: type) -> FastPath | None:
        return FastPath(
            self, NEUTRAL, layout=torch.strided, reshape=torch.reshape, swapaxes=torch.transpose
        )

    def full(
        self, shape: Sequence[Dimension], value: complex, dtype: DType, device: str | None
    ) -> Tensor:
        return torch.full(shape, value, dtype=native_dtype(dtype), device=native_device(device))

    def scalar(self, value: complex, dtype: DType, beside: Tensor) -> Tensor:
        # A 0-d tensor on the CPU combines with one on any device, without a transfer.
        return torch.full((), value, dtype=native_dtype(dtype), device="cpu")

    def reshape_in_place(self, x: Tensor, shape: Sequence[Dimension]) -> Tensor | None:
        try:
            return x.view(shape)
        except RuntimeError:
            return None

    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        return x.index_select(axis, indices)

    def sum(self, x: Tensor, axes: tuple[int, ...] | None, keepdims: bool) -> Tensor:
        return x.sum(axes, keepdims)

    def segment_sum(self, x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        return x.new_zeros((count, *x.shape[1:])).index_add_(0, ids, x)
