"""Fourier transforms and filter banks. ONNX keeps a complex number's parts along a last axis."""

from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._graph.tensors import (
    along,
    axis_in,
    cast,
    cast_like,
    constant,
    dims,
    rank,
    scalar,
    widened,
)
from crosstensor._readers.onnx.operators.table import operator


@operator("DFT", static="length axis")
def transform(
    x: Tensor, length: Any = None, axis: Any = None, *, inverse: int = 0, onesided: int = 0
) -> Tensor:
    axis, length = axis_in(-2 if axis is None else scalar(axis), rank(x)), scalar(length)
    signal, *rest = xt.unstack(widened(x), axis=-1)
    if rest or inverse or not onesided:
        signal = cast(signal, xt.complex128 if xt.dtype(x) is xt.float64 else xt.complex64)
        signal = xt.add(signal, xt.multiply(cast_like(rest[0], signal), 1j)) if rest else signal
    if inverse and onesided:
        return cast_like(xt.expand_dims(xt.fft.irfft(signal, n=length, axis=axis), -1), x)
    function = xt.fft.ifft if inverse else xt.fft.rfft if onesided and not rest else xt.fft.fft
    y = function(signal, n=length, axis=axis)
    y = along(y, axis, slice(dims(y)[axis] // 2 + 1)) if onesided and rest else y
    return cast_like(xt.stack([xt.real(y), xt.imag(y)], axis=-1), x)


@operator("STFT", static="step length")
def short_time_transform(
    x: Tensor, step: Any, window: Tensor = None, length: Any = None, *, onesided: int
) -> Tensor:
    x = xt.expand_dims(x, -1) if rank(x) == 2 else x
    length = scalar(length) or (dims(x)[1] if window is None else dims(window)[0])
    starts = np.arange(0, dims(x)[1] - length + 1, scalar(step))
    frames = along(x, 1, constant(starts[:, None] + np.arange(length), x))
    frames = frames if window is None else xt.multiply(frames, xt.expand_dims(window, 1))
    return transform(frames, onesided=onesided)


@operator("MelWeightMatrix", static="bands length rate lowest highest")
def mel_filters(
    bands: Any, length: Any, rate: Any, lowest: Any, highest: Any, *, output_datatype: xt.DType
) -> HostArray:
    bands, length, rate = scalar(bands), scalar(length), scalar(rate)
    low, high = [2595 * np.log10(1 + scalar(hertz) / 700) for hertz in (lowest, highest)]
    mels = low + np.arange(bands + 2) * (high - low) / (bands + 2)
    edges = (length + 1) * 700 * (10 ** (mels / 2595) - 1) // rate
    left, peak, right, bins = (
        edges[:-2],
        edges[1:-1],
        edges[2:],
        np.arange(length // 2 + 1)[:, None],
    )
    slopes = np.where(bins < peak, peak - left, right - peak)
    return xt.astype(np.maximum(1 - abs(bins - peak) / np.maximum(slopes, 1), 0), output_datatype)
