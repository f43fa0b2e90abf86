"""From the host to a GPU, through pinned memory, with small arrays packed into one transfer."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch

from crosstensor.capabilities import HostArray
from crosstensor.capabilities.dtypes import of_numpy
from crosstensor.capabilities.memory import ALIGNMENT
from crosstensor_adapters.torch.inventory import native_dtype

_PACK_BYTES = 2**24


def upload(arrays: Sequence[HostArray], device: torch.device) -> list[torch.Tensor]:
    """Copy arrays of any layout to a device, each into memory of its own."""
    tensors: list[torch.Tensor] = []
    pack: list[HostArray] = []
    size = 0
    for array in arrays:
        if pack and size + _aligned_size(array) > _PACK_BYTES:
            tensors += _upload_pack(pack, device)
            pack = []
            size = 0
        pack.append(array)
        size += _aligned_size(array)
    return tensors + _upload_pack(pack, device)


def upload_aside(array: HostArray, device: torch.device) -> Callable[[], torch.Tensor]:
    """Start an upload that passes the kernels already queued. Return a function that claims it."""
    stream = _side_stream(device)
    with torch.cuda.stream(stream):
        (tensor,) = upload([array], device)
        arrived = stream.record_event()

    def claim() -> torch.Tensor:
        current = torch.cuda.current_stream(device)
        current.wait_event(arrived)
        # Or else the next upload could get this memory while the current stream still reads it.
        tensor.record_stream(current)
        return tensor

    return claim


@cache
def _side_stream(device: torch.device) -> Any:
    # torch caches freed memory by stream, so every further stream would hold batches of its own.
    return torch.cuda.Stream(device)  # type: ignore[no-untyped-call]


def _upload_pack(arrays: Sequence[HostArray], device: torch.device) -> list[torch.Tensor]:
    sizes = [_aligned_size(array) for array in arrays]
    staged = torch.empty(
        sum(sizes), dtype=torch.uint8, device="cpu", pin_memory=device.type == "cuda"
    )
    for array, place in zip(arrays, staged.split_with_sizes(sizes), strict=True):
        memory = place.numpy()[: array.nbytes]
        memory.view(array.dtype).reshape(array.shape)[...] = array
    # torch keeps pinned memory from reuse until the transfer that reads it is done.
    block = staged.to(device, non_blocking=True)
    # Views of one block would keep all of it alive, and be saved with all of it.
    split_copy: Any = torch.split_with_sizes_copy  # Its stub says that it returns nothing.
    places = [block] if len(arrays) == 1 else split_copy(block, sizes)
    return [
        place[: array.nbytes].view(native_dtype(of_numpy(array.dtype))).view(array.shape)
        for array, place in zip(arrays, places, strict=True)
    ]


def _aligned_size(array: HostArray) -> int:
    blocks = math.ceil(max(array.nbytes, 1) / ALIGNMENT)
    return blocks * ALIGNMENT
