"""PyTorch's kernels beyond the array standard."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, special

from crosstensor.capabilities import Axes, Dimension, Functions, native, serves, where_finite
from crosstensor.capabilities.dtypes import COMPLEX, FLOATS, WIDE_FLOATS, WIDE_INTS
from crosstensor_adapters.torch import cipher
from crosstensor_adapters.torch.elementwise import TorchElementwise
from crosstensor_adapters.torch.shortcuts import SHORTCUTS


class TorchScientific(TorchElementwise):
    shortcuts = SHORTCUTS

    erfc = native(special.erfc, WIDE_FLOATS)
    erfinv = native(special.erfinv, WIDE_FLOATS)
    ndtri = native(special.ndtri, WIDE_FLOATS)
    gammaln = native(special.gammaln, WIDE_FLOATS)
    digamma = native(special.digamma, {"float64"})
    log_ndtr = native(special.log_ndtr, {"float64"})

    diag = native(torch.diag, FLOATS | WIDE_INTS)
    nan_to_num = native(torch.nan_to_num, FLOATS)
    largest_places = native(lambda x, k: torch.topk(x, k).indices, WIDE_FLOATS | WIDE_INTS)
    # For a matrix with NaN or an infinity, the kernel may give zeros.
    expm = where_finite(torch.linalg.matrix_exp, Functions.expm, {"float64", "complex128"})

    @serves({"int32"})
    def threefry(self, key: Tensor, counters: Tensor) -> Sequence[Tensor]:
        # An exported program must run without the library, and a GPU wants the rounds fused.
        is_compiled = torch.compiler.is_compiling() and not torch.compiler.is_exporting()
        if is_compiled and key.is_cpu:
            return cipher.encrypt(key, counters).unbind()
        return super().threefry(key, counters)

    @serves(WIDE_FLOATS)
    def xlogy(self, x1: Tensor, x2: Tensor) -> Tensor:
        if self.adapter.transforms.is_recording([x1, x2]):  # Its gradient at zeros is NaN.
            return super().xlogy(x1, x2)
        return torch.xlogy(x1, x2)

    @serves(WIDE_FLOATS)
    def logsumexp(self, x: Tensor, axes: Axes, keepdims: bool) -> Tensor:
        return torch.logsumexp(x, axes or tuple(range(x.ndim)), keepdims)

    @serves(WIDE_INTS)
    def tally(self, ids: Tensor, count: Dimension) -> Tensor:
        if not self.is_readable(ids):  # The kernel reads the greatest id.
            return super().tally(ids, count)
        return torch.bincount(ids, minlength=count)

    @serves(WIDE_FLOATS | WIDE_INTS)
    def segment_max(self, x: Tensor, ids: Tensor, count: Dimension) -> Tensor:
        least = -math.inf if x.is_floating_point() else torch.iinfo(x.dtype).min
        places = ids.long().reshape(-1, *[1] * (x.ndim - 1)).expand_as(x)
        return x.new_full((count, *x.shape[1:]), least).scatter_reduce(0, places, x, "amax")

    @serves(WIDE_FLOATS | COMPLEX)
    def solve_triangular(self, x1: Tensor, x2: Tensor, lower: bool) -> Tensor:
        return torch.linalg.solve_triangular(x1, x2, upper=not lower)
