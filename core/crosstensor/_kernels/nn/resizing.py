"""The kernels that bring an image to a given size."""

from collections.abc import Sequence

from crosstensor._base import dtypes
from crosstensor._base.dtypes import STANDARD
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.nn.base import Derivations, floating
from crosstensor._kernels.terms import Term


class Resizing(Derivations):
    """A size is that of the axes after the channels. Given `scales`, those place the samples."""

    @kernel(STANDARD, "exact")
    def nearest(self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None) -> Tensor:
        functions = self.functions
        for axis in range(self.rank(x) - 1, 1, -1):
            old, new = functions.dims(x)[axis], size[axis - 2]
            # torch finds the sources in float32, whose rounding decides which pixel some take.
            places = functions.positions(new, x).cast(dtypes.float32)
            step = self._step(old, new, places)
            if scales is not None:  # A length that stays or doubles does so evenly, as in torch.
                step = t.where((step == 1) | (step == 0.5), step, 1 / scales[axis - 2])
            x = self._sampled(x, axis, t.floor(places * step))
        return x

    @floating(0)
    def bilinear(
        self,
        x: Tensor,
        size: Sequence[Dimension],
        scales: list[float] | None,
        align_corners: bool,
    ) -> Tensor:
        functions = self.functions
        if self.keeps_size(x, size):
            return functions.copy(x)
        for axis in (3, 2):
            old, new = functions.dims(x)[axis], size[axis - 2]
            places = functions.positions(new, x).cast(self.adapter.dtype(x))
            if align_corners:
                gaps = self.at_least_zero(new - 2) + 1
                step = self._step(old - 1, gaps, places)
                places = places * step
            else:
                step = self._step(old, new, places)
                if scales is not None:
                    step = t.where(step == 1, step, 1 / scales[axis - 2])
                places = t.maximum((places + 0.5) * step - 0.5, 0)
            below = t.floor(places)
            share = self.along((places - below).tensor, axis, 4)
            # As in torch, a NaN spreads even with a share of 0, but not along a length that stays.
            above = t.where(step == 1, below, below + 1)
            lower, upper = [self.term(self._sampled(x, axis, at)) for at in (below, above)]
            x = (lower * (1 - share) + upper * share).tensor
        return x

    def keeps_size(self, x: Tensor, size: Sequence[Dimension]) -> bool:
        """Tell whether an image is known to have a size already."""
        pairs = zip(self.functions.dims(x)[2:], size, strict=True)
        return all([type(old) is type(new) is int and old == new for old, new in pairs])

    def doubles(self, x: Tensor, size: Sequence[Dimension]) -> bool:
        """Tell whether an image gets twice its size, where no rounding decides on a pixel."""
        old = self.functions.dims(x)[2:]
        return len(old) == 2 and all(
            [type(a) is type(b) is int and 2 * a == b for a, b in zip(old, size, strict=True)]
        )

    def is_placed_by_size(
        self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None
    ) -> bool:
        """Tell whether the samples lie where a kernel that is given only the size would put them.

        Kernels differ on where a lone sample lies.
        """
        old = self.functions.dims(x)[2:]
        if not all([type(n) is int and n > 1 for n in (*old, *size)]):
            return False
        return all([a * scale == b for a, scale, b in zip(old, scales or (), size, strict=False)])

    def suits_plain_bilinear(
        self, x: Tensor, size: Sequence[Dimension], scales: list[float] | None
    ) -> bool:
        """As `is_placed_by_size`, for an image with no NaN or infinity, on which kernels differ."""
        functions = self.functions
        is_tame = functions.is_known_finite(x) or not functions.is_readable(x)
        return is_tame and self.is_placed_by_size(x, size, scales)

    def _step(self, old: Dimension, new: Dimension, like: Term) -> Term:
        """Return the distance between two samples, in pixels of the input."""
        if type(old) is type(new) is int:  # A compiler would multiply by a rounded reciprocal.
            return t.number(old / new, like)
        return self.functions.measure(old, like) / self.functions.measure(new, like)

    def _sampled(self, x: Tensor, axis: int, places: Term) -> Tensor:
        """Take the pixels at whole places. Those past the end of the axis take its last."""
        functions = self.functions
        indices = places.cast(functions.index_dtype())
        last = functions.measure(functions.dims(x)[axis] - 1, indices)
        return functions.take(x, t.minimum(indices, last).tensor, axis)
