"""`mxnet.gluon.utils`: cutting a batch into parts. Nothing is downloaded."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet._left_out import left_out
from crosstensor.shims.mxnet.context import Context

__all__ = ["split_and_load", "split_data"]


def split_data(
    data: Any, num_slice: int, batch_axis: int = 0, even_split: bool = True
) -> list[Any]:
    """Cut a batch into parts, of which the first ones take what is left over."""
    size, spare = divmod(data.shape[batch_axis], num_slice)
    if spare and even_split:
        raise ValueError(
            f"shape {data.shape} has no {num_slice} equal parts; pass even_split=False"
        )
    sizes = [size + 1] * spare + [size] * (num_slice - spare)
    edges = accumulate(sizes, initial=0)
    return [nd.slice_axis(data, batch_axis, start, stop) for start, stop in pairwise(edges)]


def split_and_load(
    data: Any, ctx_list: Sequence[Context], batch_axis: int = 0, even_split: bool = True
) -> list[Any]:
    """Cut a batch into a part for each device."""
    if not isinstance(data, nd.NDArray):
        data = nd.array(data)
    parts = split_data(data, len(ctx_list), batch_axis, even_split)
    return [part.as_in_context(ctx) for part, ctx in zip(parts, ctx_list, strict=True)]


_ADVICE = "fetch and check the file yourself, and give its path"
check_sha1 = left_out(f"{__name__}.check_sha1", _ADVICE)
download = left_out(f"{__name__}.download", _ADVICE)

__getattr__ = lookup(__name__, __all__)
