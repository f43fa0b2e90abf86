"""The kernels that bring an image to another size.

Each works along one axis at a time. It finds the place of every new pixel among the old ones, and
then takes the pixel there or weighs those around it. `resample` is given the places. The other
kernels are the modes of `interpolate`, and find the places as torch does, rounding included.
"""

import math
from collections.abc import Sequence
from typing import TypeAlias

from crosstensor._base import dtypes
from crosstensor._base.dtypes import STANDARD
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.nn.base import Derivations, floating
from crosstensor._kernels.nn.filters import RADII, Filter, neighbour_weights, weight_at
from crosstensor._kernels.terms import Term

Size: TypeAlias = Sequence[Dimension]
"""The new length of each axis after the channels."""

Scales: TypeAlias = list[float] | None
"""The factors from which a size was found, if it was. They then decide where the samples lie."""


class Resizing(Derivations):
    """An image has the shape (batch, channels, one to three more)."""

    @kernel(STANDARD, "exact")
    def nearest(self, x: Tensor, size: Size, scales: Scales) -> Tensor:
        for axis in self._spatial_axes(x):
            # torch finds the places in float32, whose rounding decides which pixel some take.
            counted, step = self._steps(x, axis, size, dtypes.float32)
            if scales is not None:  # A length that stays or doubles does so evenly, as in torch.
                step = t.where((step == 1) | (step == 0.5), step, 1 / scales[axis - 2])
            x = self._pixels_at(x, axis, t.floor(counted * step))
        return x

    @kernel(STANDARD, "exact")
    def nearest_exact(self, x: Tensor, size: Size, scales: Scales) -> Tensor:
        for axis in self._spatial_axes(x):
            counted, step = self._steps(x, axis, size, dtypes.float32)
            if scales is not None:
                step = t.number(1 / scales[axis - 2], step)
            x = self._pixels_at(x, axis, t.floor((counted + 0.5) * step))
        return x

    @floating(0)
    def multilinear(self, x: Tensor, size: Size, scales: Scales, align_corners: bool) -> Tensor:
        """Interpolate linearly along each axis: "linear", "bilinear" or "trilinear"."""
        if self.keeps_size(x, size):
            return self.functions.copy(x)
        for axis in self._spatial_axes(x):
            counted, step = self._steps(x, axis, size, self.adapter.dtype(x), align_corners)
            if align_corners:
                places = counted * step
            else:
                if scales is not None:
                    step = t.where(step == 1, step, 1 / scales[axis - 2])
                places = t.maximum(_centres(counted, step), 0)
            below = t.floor(places)
            # As in torch, a NaN spreads even with a weight of 0, but not along a length that stays.
            above = t.where(step == 1, below, below + 1)
            fraction = self.along((places - below).tensor, axis, self.rank(x))
            weights = neighbour_weights(Filter("linear"), fraction)
            lower = self.term(self._pixels_at(x, axis, below))
            upper = self.term(self._pixels_at(x, axis, above))
            x = (lower * weights[0] + upper * weights[1]).tensor
        return x

    @floating(0)
    def bicubic(self, x: Tensor, size: Size, scales: Scales, align_corners: bool) -> Tensor:
        for axis in self._spatial_axes(x):
            counted, step = self._steps(x, axis, size, self.adapter.dtype(x), align_corners)
            if align_corners:
                places = counted * step
            else:
                places = _centres(counted, step if scales is None else 1 / scales[axis - 2])
            below = t.floor(places)
            x = self._from_neighbours(x, axis, below, places - below, Filter("cubic"))
        return x

    @floating(0)
    def antialiased(
        self, x: Tensor, size: Size, scales: Scales, align_corners: bool, kind: str
    ) -> Tensor:
        """Interpolate with a "linear" or "cubic" filter, stretched where an axis shrinks."""
        filter = Filter(kind, cubic_a=-0.5, excludes_outside=True)
        for axis in self._spatial_axes(x):
            old = self.functions.dims(x)[axis]
            new = size[axis - 2]
            counted, step = self._steps(x, axis, size, self.adapter.dtype(x), align_corners)
            if align_corners:  # torch changes the step alone, and gives a lone sample none.
                step = t.where(self.functions.measure(new, step) == 1, 0, step)
            elif scales is not None:
                step = t.where(step == 1, step, 1 / scales[axis - 2])
            places = _centres(counted, step)
            below = t.floor(places)
            # However the step was found, it is at most `old / (new - 1)`.
            reach = RADII[kind] * old // self._gaps(new) + RADII[kind]
            x = self._from_stretch(
                x, axis, below, places - below, filter, t.maximum(step, 1), reach
            )
        return x

    @floating(0, 3)
    def resample(
        self, x: Tensor, axis: int, below: Tensor, fraction: Tensor, filter: Filter, stretch: float
    ) -> Tensor:
        """Read any axis at the places `below + fraction`, of which `below` are the integers."""
        pixels = self.term(below)
        is_plain = stretch == 1 and not filter.excludes_outside
        if is_plain and filter.kind in ("linear", "cubic"):
            return self._from_neighbours(x, axis, pixels, self.term(fraction), filter)
        reach = math.ceil(RADII[filter.kind] * stretch)
        return self._from_stretch(x, axis, pixels, self.term(fraction), filter, stretch, reach)

    # What an adapter asks before it calls its framework's kernel.

    def keeps_size(self, x: Tensor, size: Size) -> bool:
        """Tell whether an image is known to have a size already."""
        pairs = zip(self.functions.dims(x)[2:], size, strict=True)
        return all([type(old) is type(new) is int and old == new for old, new in pairs])

    def doubles(self, x: Tensor, size: Size) -> bool:
        """Tell whether rows and columns are doubled, so that no rounding decides on a pixel."""
        pairs = zip(self.functions.dims(x)[2:], size, strict=True)
        are_doubled = [type(old) is type(new) is int and 2 * old == new for old, new in pairs]
        return len(size) == 2 and all(are_doubled)

    def suits_plain_resize(self, x: Tensor, size: Size, scales: Scales) -> bool:
        """Tell whether a kernel will do that interpolates, and is given only the size.

        Such kernels differ on where a lone sample lies, and on NaN and infinity.
        """
        lengths = self.functions.dims(x)[2:]
        if not all([type(length) is int and length > 1 for length in (*lengths, *size)]):
            return False
        if scales is not None:
            unrounded = [length * scale for length, scale in zip(lengths, scales, strict=True)]
            if unrounded != list(size):
                return False
        return self.functions.is_known_finite(x) or not self.functions.is_readable(x)

    # Finding the places.

    def _spatial_axes(self, x: Tensor) -> range:
        """List the axes after the channels, from the last, which is the order of torch's sums."""
        return range(self.rank(x) - 1, 1, -1)

    def _steps(
        self, x: Tensor, axis: int, size: Size, dtype: dtypes.DType, align_corners: bool = False
    ) -> tuple[Term, Term]:
        """Return 0, 1, 2, ... for the new pixels of an axis, and their distance in old pixels."""
        functions = self.functions
        old = functions.dims(x)[axis]
        new = size[axis - 2]
        counted = functions.positions(new, x).cast(dtype)
        if align_corners:
            old = old - 1
            new = self._gaps(new)
        if type(old) is type(new) is int:  # A compiler would multiply by a rounded reciprocal.
            return counted, t.number(old / new, counted)
        return counted, functions.measure(old, counted) / functions.measure(new, counted)

    def _gaps(self, length: Dimension) -> Dimension:
        """Count the gaps between pixels, as a divisor: a lone pixel has 1."""
        return self.at_least_zero(length - 2) + 1

    # Reading at the places.

    def _pixels_at(self, x: Tensor, axis: int, pixels: Term) -> Tensor:
        """Take pixels at whole places that are not negative. Those past the end take the last."""
        functions = self.functions
        indices = pixels.cast(functions.index_dtype())
        last = functions.measure(functions.dims(x)[axis] - 1, indices)
        return functions.take(x, t.minimum(indices, last).tensor, axis)

    def _from_neighbours(
        self, x: Tensor, axis: int, below: Term, fraction: Term, filter: Filter
    ) -> Tensor:
        """Add up the two or four pixels around each place, taking one at a time."""
        fraction = self.along(fraction.tensor, axis, self.rank(x))
        parts = [
            self.term(self._pixels_at(x, axis, t.maximum(below + offset, 0))) * weight
            for offset, weight in neighbour_weights(filter, fraction).items()
        ]
        return sum(parts[1:], parts[0]).tensor

    def _from_stretch(
        self,
        x: Tensor,
        axis: int,
        below: Term,
        fraction: Term,
        filter: Filter,
        stretch: t.Operand,
        reach: Dimension,
    ) -> Tensor:
        """Average the `reach` pixels on either side of each place, taking all at once."""
        functions = self.functions
        dims = functions.dims(x)
        rank = len(dims)

        # Pixels and weights have a row for each offset, and a column for each place.
        counted = self.along(functions.positions(2 * reach, x).tensor, 0, 2)
        offsets = counted - functions.measure(reach - 1, counted)
        pixels = below.cast(offsets.dtype) + offsets
        weights = weight_at(filter, abs(offsets.cast(fraction.dtype) - fraction), stretch)
        if filter.excludes_outside:
            is_inside = (pixels >= 0) & (pixels < functions.measure(dims[axis], pixels))
            weights = t.where(is_inside, weights, 0)
        totals = self.term(functions.sum(weights.tensor, (0,), False))
        weights = weights / t.where(totals == 0, 1, totals)

        listed = self.term(functions.flatten(t.maximum(pixels, 0).tensor))
        shape = [*dims[:axis], *functions.dims(pixels.tensor), *dims[axis + 1 :]]
        taken = self.term(functions.reshape(self._pixels_at(x, axis, listed), shape))
        weights = self.along(weights.tensor, axis, rank)
        if not functions.is_known_finite(x):  # A NaN must not spread beyond the filter.
            taken = t.where(weights == 0, 0, taken)
        return functions.sum((taken * weights).tensor, (axis,), False)


def _centres(counted: Term, step: t.Operand) -> Term:
    """Return the places of the new pixels' centres, where both images cover the same area."""
    return (counted + 0.5) * step - 0.5
