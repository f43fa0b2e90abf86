"""From the host to a GPU, through pinned memory, with small arrays packed into one transfer."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from crosstensor.capabilities import HostArray
from crosstensor.capabilities.dtypes import of_numpy
from crosstensor_adapters.torch.inventory import native_dtype

_PACK_BYTES = 2**24


def upload(arrays: Sequence[HostArray], device: torch.device) -> list[torch.Tensor]:
    """Copy arrays of any layout to a device, each into memory of its own."""
    tensors: dict[int, torch.Tensor] = {}
    for pack in _packs(arrays):
        uploaded = _upload_pack([arrays[place] for place in pack], device)
        tensors.update(zip(pack, uploaded, strict=True))
    return [tensors[place] for place in range(len(arrays))]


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


def _packs(arrays: Sequence[HostArray]) -> Iterator[list[int]]:
    """Yield the places of arrays that have one dtype, and are small enough to go together."""
    by_dtype: dict[Any, list[int]] = defaultdict(list)
    for place, array in enumerate(arrays):
        by_dtype[array.dtype].append(place)
    for places in by_dtype.values():
        pack: list[int] = []
        size = 0
        for place in places:
            size += arrays[place].nbytes
            if pack and size > _PACK_BYTES:
                yield pack
                pack = []
                size = arrays[place].nbytes
            pack.append(place)
        yield pack


def _upload_pack(arrays: Sequence[HostArray], device: torch.device) -> list[torch.Tensor]:
    dtype = of_numpy(arrays[0].dtype)
    sizes = [array.size for array in arrays]
    is_pinned = device.type == "cuda"
    staged = torch.empty(sum(sizes), dtype=native_dtype(dtype), device="cpu", pin_memory=is_pinned)
    memory = staged.view(torch.uint8).numpy().view(dtype.dtype)
    # torch keeps pinned memory from reuse until the transfer that reads it is done.
    if len(arrays) == 1:
        memory.reshape(arrays[0].shape)[...] = arrays[0]
        return [staged.view(arrays[0].shape).to(device, non_blocking=True)]
    np.concatenate(arrays, axis=None, out=memory)
    # Views of one block would keep all of it alive, and be saved with all of it.
    split_copy: Any = torch.split_with_sizes_copy  # Its stub says that it returns nothing.
    parts = split_copy(staged.to(device, non_blocking=True), sizes)
    return [
        part if array.ndim == 1 else part.view(array.shape)
        for array, part in zip(arrays, parts, strict=True)
    ]
