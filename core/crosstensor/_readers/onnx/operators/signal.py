"""Fourier transforms and filter banks. ONNX keeps a complex number's parts along a last axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._functions.notation import formula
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
    axis = axis_in(-2 if axis is None else scalar(axis), rank(x))
    length = scalar(length)
    parts = xt.unstack(widened(x), axis=-1)
    is_real = len(parts) == 1
    if inverse and onesided:
        signal = xt.fft.irfft(_complex(parts), n=length, axis=axis)
        return cast_like(xt.expand_dims(signal, -1), x)

    if inverse:
        y = xt.fft.ifft(_complex(parts), n=length, axis=axis)
    elif onesided and is_real:
        y = xt.fft.rfft(parts[0], n=length, axis=axis)
    else:
        y = xt.fft.fft(_complex(parts), n=length, axis=axis)
        if onesided:
            y = along(y, axis, slice(dims(y)[axis] // 2 + 1))
    return cast_like(xt.stack([xt.real(y), xt.imag(y)], axis=-1), x)


def _complex(parts: Sequence[Tensor]) -> Tensor:
    """Join a real part, and an imaginary one if there is any."""
    dtype = xt.complex128 if xt.dtype(parts[0]) is xt.float64 else xt.complex64
    real = cast(parts[0], dtype)
    return real if len(parts) == 1 else _from_parts(real, cast(parts[1], dtype))


@formula
def _from_parts(real: Tensor, imaginary: Tensor) -> Tensor:
    return real + imaginary * 1j


@operator("STFT", static="step length")
def short_time_transform(
    x: Tensor, step: Any, window: Tensor = None, length: Any = None, *, onesided: int
) -> Tensor:
    if rank(x) == 2:
        x = xt.expand_dims(x, -1)
    length = scalar(length)
    if not length:
        length = dims(x)[1] if window is None else dims(window)[0]
    starts = np.arange(0, dims(x)[1] - length + 1, scalar(step))
    frames = along(x, 1, constant(starts[:, None] + np.arange(length), x))
    if window is not None:
        frames = xt.multiply(frames, xt.expand_dims(window, 1))
    return transform(frames, onesided=onesided)


@operator("MelWeightMatrix", static="bands length rate lowest highest")
def mel_filters(
    bands: Any, length: Any, rate: Any, lowest: Any, highest: Any, *, output_datatype: xt.DType
) -> HostArray:
    """Return a triangle over the bins of a spectrum for each band, evenly spaced in mels."""
    bands = scalar(bands)
    length = scalar(length)
    low, high = [2595 * np.log10(1 + scalar(hertz) / 700) for hertz in (lowest, highest)]
    mels = low + np.arange(bands + 2) * (high - low) / (bands + 2)
    corners = (length + 1) * 700 * (10 ** (mels / 2595) - 1) // scalar(rate)

    # A triangle reaches from the peak before its own to the one after it.
    peaks = corners[1:-1]
    bins = np.arange(length // 2 + 1)[:, None]
    reach = np.where(bins < peaks, peaks - corners[:-2], corners[2:] - peaks)
    heights = 1 - abs(bins - peaks) / np.maximum(reach, 1)
    return xt.astype(np.maximum(heights, 0), output_datatype)
