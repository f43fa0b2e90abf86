"""`numpy.fft`, whose functions are the standard's with other ways to pass the arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array
from crosstensor._array.numpy.precision import refuse_rounding, unrounded
from crosstensor._array.numpy.table import offered
from crosstensor._array.operands import Axes


def _of_one_axis(name: str) -> None:
    function = getattr(xt.fft, name)

    def transform(
        a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None
    ) -> Array:
        if n is not None and n < 1:
            raise ValueError(f"a transform cannot have {n} points; give at least one")
        x = array(a)
        refuse_rounding(f"fft.{name}", x)
        return unrounded(partial(function, n=n, axis=axis, norm=norm or "backward"), x)

    transform.__name__ = name
    offered(f"fft.{name}")(transform)


def _of_several_axes(
    name: str, function: Callable[..., Array], usual_axes: Sequence[int] | None
) -> None:

    def transform(
        a: ArrayLike,
        s: Sequence[int] | None = None,
        axes: Sequence[int] | None = usual_axes,
        norm: str | None = None,
    ) -> Array:
        x = array(a)
        refuse_rounding(f"fft.{name}", x)
        return unrounded(partial(function, s=s, axes=axes, norm=norm or "backward"), x)

    transform.__name__ = name
    offered(f"fft.{name}")(transform)


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    _of_one_axis(_name)
for _name in ("fft", "ifft", "rfft", "irfft"):
    _function = getattr(xt.fft, f"{_name}n")
    _of_several_axes(f"{_name}2", _function, (-2, -1))
    _of_several_axes(f"{_name}n", _function, None)


@offered("fft.fftshift")
def fftshift(x: ArrayLike, axes: Axes = None) -> Array:
    return xt.fft.fftshift(array(x), axes=axes)


@offered("fft.ifftshift")
def ifftshift(x: ArrayLike, axes: Axes = None) -> Array:
    return xt.fft.ifftshift(array(x), axes=axes)
