"""Trading an image's channels for its resolution."""

from __future__ import annotations

import math
from collections.abc import Sequence

from crosstensor._base.dtypes import STANDARD
from crosstensor._base.errors import ShapeError
from crosstensor._base.typing import Dimension, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.nn.arguments import dims_of, integer


def pixel_shuffle(input: TensorT, upscale_factor: int) -> TensorT:
    """Spread channels over square blocks of pixels.

    With a factor r, the shape (..., c * r * r, h, w) becomes (..., c, h * r, w * r).

    >>> xt.nn.pixel_shuffle(xt.reshape(xt.arange(4), (4, 1, 1)), 2)
    array([[[0, 1],
            [2, 3]]])
    """
    return _shuffle("pixel_shuffle", input, (upscale_factor, upscale_factor), False)


def pixel_unshuffle(input: TensorT, downscale_factor: int) -> TensorT:
    """Gather square blocks of pixels into channels, which undoes `pixel_shuffle`.

    >>> xt.nn.pixel_unshuffle(xt.asarray([[[0, 1, 2, 3], [4, 5, 6, 7]]]), 2)[:, 0]
    array([[0, 2],
           [1, 3],
           [4, 6],
           [5, 7]])
    """
    return _unshuffle("pixel_unshuffle", input, (downscale_factor, downscale_factor), False)


def depth_to_space(x: TensorT, factors: Sequence[int], *, blocks_first: bool) -> TensorT:
    """As `pixel_shuffle`, with a factor for each spatial axis. See `Pixels` for `blocks_first`."""
    return _shuffle("pixel_shuffle", x, tuple(factors), blocks_first)


def space_to_depth(x: TensorT, factors: Sequence[int], *, blocks_first: bool) -> TensorT:
    """Undo `depth_to_space`."""
    return _unshuffle("pixel_unshuffle", x, tuple(factors), blocks_first)


@planned(TENSOR, reads=SHAPES)
def _shuffle(call: Call, x: Operand, given: Sequence[int], blocks_first: bool) -> Plan:
    factors = _factors("upscale_factor", x, given)
    axis = len(x.dims) - len(factors) - 1
    block = math.prod(factors)
    depth = x.dims[axis]
    if depth is not None and depth % block:
        raise ShapeError(
            f"{depth} channels do not fill blocks of {block} pixels; give a multiple of {block}"
        )
    lengths = x.lengths
    fine = [n * factor for n, factor in zip(lengths[axis + 1 :], factors, strict=True)]
    shape = [*lengths[:axis], lengths[axis] // block, *fine]
    return _rearranging(call, x, factors, blocks_first, shape)


@planned(TENSOR, reads=SHAPES)
def _unshuffle(call: Call, x: Operand, given: Sequence[int], blocks_first: bool) -> Plan:
    factors = _factors("downscale_factor", x, given)
    axis = len(x.dims) - len(factors) - 1
    for length, factor in zip(x.dims[axis + 1 :], factors, strict=True):
        if length is not None and length % factor:
            raise ShapeError(
                f"an image of shape {x.dims} cannot be cut into blocks of {factor} pixels a side; "
                f"give lengths that are multiples of {factor}"
            )
    lengths = x.lengths
    coarse = [n // factor for n, factor in zip(lengths[axis + 1 :], factors, strict=True)]
    shape = [*lengths[:axis], lengths[axis] * math.prod(factors), *coarse]
    return _rearranging(call, x, factors, blocks_first, shape)


def _factors(argument: str, x: Operand, given: Sequence[int]) -> list[int]:
    spatial = ("depth", "height", "width")[-len(given) :]
    dims_of("input", x, f"(..., channels, {', '.join(spatial)})", len(given) + 1)
    return [integer(argument, factor, 1) for factor in given]


def _rearranging(
    call: Call, x: Operand, factors: list[int], blocks_first: bool, shape: list[Dimension]
) -> Plan:
    """Plan the kernel that the call is named after, whose result has some shape."""
    dtype = call.promote(STANDARD, x)
    if x.is_empty:
        return call.blank(x, shape)
    kernel = call.layer(call.name, dtype)
    return call.fused(lambda x: kernel(x, factors, blocks_first))
