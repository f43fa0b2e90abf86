"""The kernels of the Fourier transforms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.declarations import kernel, required
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions

_of_complex = kernel({"complex"}, "exact")
_of_real = kernel({"float"}, "exact")


class Fourier(Capability):
    """The transforms have the arguments of NumPy's. Each input already has the size it needs.

    A backend without them gives `real_dft`, from which all else follows.
    """

    def dft(self: Functions, x: Tensor) -> Tensor:
        """Transform the last axis of a complex tensor, unscaled."""
        length = self.dims(x)[-1]
        # The transform is linear, so it is that of the real part plus i times that of the other.
        real = self._mirrored(self.real_dft(self.real(x)), length)
        imag = self._mirrored(self.real_dft(self.imag(x)), length)
        return self.complex(
            self.subtract(self.real(real), self.imag(imag)),
            self.add(self.imag(real), self.real(imag)),
        )

    @required("complex")
    def real_dft(self: Functions, x: Tensor) -> Tensor:
        """Transform the last axis of a real tensor, unscaled, up to the Nyquist frequency."""
        raise self.unsupported("Fourier transforms")

    @_of_complex
    def fftn(
        self: Functions, x: Tensor, sizes: Sequence[Dimension], axes: Sequence[int], norm: str
    ) -> Tensor:
        for size, axis in zip(sizes, axes, strict=True):
            spectrum = self.moveaxis(self.dft(self.moveaxis(x, axis, -1)), -1, axis)
            x = self._normalized(spectrum, size, norm)
        return x

    @_of_complex
    def ifftn(
        self: Functions, x: Tensor, sizes: Sequence[Dimension], axes: Sequence[int], norm: str
    ) -> Tensor:
        return self.conj(self.fftn(self.conj(x), sizes, axes, REVERSED_NORMS[norm]))

    @_of_real
    def rfftn(
        self: Functions, x: Tensor, sizes: Sequence[Dimension], axes: Sequence[int], norm: str
    ) -> Tensor:
        x = self.moveaxis(self.real_dft(self.moveaxis(x, axes[-1], -1)), -1, axes[-1])
        x = self._normalized(x, sizes[-1], norm)
        return self.fftn(x, sizes[:-1], axes[:-1], norm) if len(axes) > 1 else x

    @_of_complex
    def irfftn(
        self: Functions, x: Tensor, sizes: Sequence[Dimension], axes: Sequence[int], norm: str
    ) -> Tensor:
        if len(axes) > 1:
            x = self.ifftn(x, sizes[:-1], axes[:-1], norm)
        whole = self._mirrored(self.moveaxis(x, axes[-1], -1), sizes[-1])
        signal = self.ifftn(whole, sizes[-1:], [self.last_axis(x)], norm)
        return self.moveaxis(self.real(signal), -1, axes[-1])

    @kernel({"float"}, "exact", ())
    def frequencies(
        self: Functions, n: int, d: float, is_half: bool, dtype: DType, device: str | None
    ) -> Tensor:
        """Return `rfftfreq` or else `fftfreq`, computed in the widest float and then cast."""
        counter = dtypes.int32 if n < 2**31 else self.index_dtype()
        count = n // 2 + 1 if is_half else n
        steps = Term(self, self.arange(count, counter, device))
        if not is_half:  # The second half of the frequencies is negative.
            steps = Term(self, self.roll((steps - n // 2).tensor, -(n // 2) % n, 0))
        widest = self.adapter.inventory.nearest(dtypes.float64)
        return (steps.cast(widest) * (1 / (n * d))).cast(dtype).tensor

    def _mirrored(self: Functions, half: Tensor, length: Dimension) -> Tensor:
        """Add the negative frequencies to the spectrum of a real signal."""
        if type(length) is int and length < 3:
            return half
        last = self.last_axis(half)
        negative = self.flip(self.slice(half, last, 1, (length + 1) // 2), (last,))
        return self.concat([half, self.conj(negative)], last)

    def _normalized(self: Functions, x: Tensor, size: Dimension, norm: str) -> Tensor:
        if norm == "backward":
            return x
        count = self.measure(size, Term(self, self.real(x)))
        divisor = t.sqrt(count) if norm == "ortho" else count
        real = self.divide(self.real(x), divisor.tensor)
        imag = self.divide(self.imag(x), divisor.tensor)
        return self.complex(real, imag)


REVERSED_NORMS = {"backward": "forward", "ortho": "ortho", "forward": "backward"}
"""The name of each scaling, for the transform that goes the other way."""
