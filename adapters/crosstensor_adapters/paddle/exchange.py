"""Sharing memory with Paddle."""

from collections.abc import Callable
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

import crosstensor as xt
from crosstensor.capabilities import Exchange, HostArray
from crosstensor.capabilities.memory import ALIGNMENT, Exported, is_writable_in_place, unlocked
from crosstensor_adapters.paddle.inventory import neutral_dtype


def _shared(x: Tensor) -> HostArray:
    return unlocked(np.from_dlpack(x))  # Before 2.2, NumPy takes all such arrays for read-only.


class PaddleExchange(Exchange):
    sharing = "mutable"
    has_dlpack = True

    def view(self, x: Tensor) -> HostArray | None:
        is_eager = isinstance(x, Tensor) and paddle.in_dynamic_mode()
        if not is_eager or not x.place.is_cpu_place() or 0 in x.shape:
            return None
        if neutral_dtype(x.dtype) is xt.bfloat16:
            return _shared(x.detach().view("int16")).view(xt.bfloat16.dtype)
        return _shared(x.detach())

    def wrap(self, array: HostArray) -> Tensor | None:
        if not (array.size and is_writable_in_place(array) and paddle.in_dynamic_mode()):
            return None
        # What comes by DLPack is freed under a lock that then waits for the GIL. If the thread of a
        # compiled function frees it while this one imports more, the process hangs.
        bits = array.view(np.uint16) if array.dtype.kind == "V" else array
        if bits.flags.c_contiguous:
            return Tensor(value=bits, place=paddle.CPUPlace(), zero_copy=True)
        # Share the whole stretch of memory that the array spans, and view that with its strides.
        steps = [stride // bits.itemsize for stride in bits.strides]
        span = 1 + sum(step * (n - 1) for step, n in zip(steps, bits.shape, strict=True))
        flat = np.lib.stride_tricks.as_strided(bits, (span,), (bits.itemsize,))
        whole = Tensor(value=flat, place=paddle.CPUPlace(), zero_copy=True)
        return paddle.as_strided(whole, list(bits.shape), steps)

    def copy(self, x: Tensor) -> Tensor:
        if isinstance(x, Tensor) and not x.is_contiguous():
            return x.contiguous()
        return x.clone()

    def is_packed(self, x: Tensor) -> bool:
        return bool(x.is_contiguous() and x.data_ptr() % ALIGNMENT == 0)

    def to_dlpack(self, x: Tensor) -> Exported:
        # Paddle's own `__dlpack_device__` gives a device id of None, which JAX rejects.
        self.wait(x)
        capsule = paddle.utils.dlpack.to_dlpack(x.detach())
        return Exported(capsule, self.adapter.device(x), is_rocm=paddle.is_compiled_with_rocm())

    def from_dlpack(self, exported: Any, wait: Callable[[], None]) -> Tensor:
        wait()
        return paddle.from_dlpack(exported.__dlpack__())

    def wait(self, x: Tensor) -> None:
        if x.place.is_gpu_place():
            paddle.device.current_stream(self.adapter.device(x)).synchronize()
