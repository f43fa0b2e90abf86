"""The kernels that read an image at places which are themselves tensors.

`Sampling.weighted_neighbours` is the one sampler. It lays the images out as a table, with a row of
channels for each pixel, so that one `take` fetches a neighbour of every sample. Each axis gets one
more pixel, of zeros, which stands for all that lies outside.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.nn.base import Derivations, floating
from crosstensor._kernels.nn.filters import Filter, clamped, neighbour_weights
from crosstensor._kernels.nn.window import Window
from crosstensor._kernels.terms import Term

OUTSIDE = -4
"""A place from which no filter reaches the image."""

_FAR = 2**30
"""A place beyond any image, which stands for an infinite one."""

Neighbours = list[tuple[Term, Term]]
"""The pixels that count in each sample, along one axis, each with its weight."""


class Sampling(Derivations):
    """An image has the shape (batch, channels, any number of axes)."""

    @floating(0, 1)
    def grid_sample(
        self, x: Tensor, grid: Tensor, kind: str, padding: str, align_corners: bool
    ) -> Tensor:
        """`kind` is "nearest", "linear" or "cubic"."""
        functions = self.functions
        _, _, *lengths = functions.dims(x)
        last_axis = self.rank(grid) - 1
        coordinates = self.components(grid, last_axis, len(lengths))[::-1]  # The grid has x first.

        axes = []
        for unit, length in zip(coordinates, lengths, strict=True):
            extent = functions.measure(length, unit)
            if align_corners:
                places = (unit + 1) * ((extent - 1) / 2)
            else:
                places = (unit + 1) * (extent / 2) - 0.5
            if kind == "cubic":  # torch pads each neighbour here, and otherwise the place.
                neighbours = [
                    (_padded(pixels, extent, padding, align_corners), weight)
                    for pixels, weight in neighbours_of(places, kind)
                ]
            else:
                neighbours = neighbours_of(_padded(places, extent, padding, align_corners), kind)
            axes.append(neighbours)
        return functions.moveaxis(self._sampled(x, axes).tensor, last_axis, 1)

    @floating(0, 1, 2, 3, 4)
    def deform_conv(
        self,
        x: Tensor,
        offset: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        mask: Tensor | None,
        window: Window,
        groups: int,
        offset_groups: int,
        ends_sharply: bool,
    ) -> Tensor:
        """Convolve linear samples. `deform_conv` in `_functions/nn` tells the arguments."""
        functions = self.functions
        batch, channels, *lengths = functions.dims(x)
        outputs = functions.dims(weight)[0]
        steps = functions.dims(offset)[2:]
        taps = math.prod(window.size)
        stops = math.prod(steps)

        # Channels that share their offsets are sampled as one image.
        images = batch * offset_groups
        x = functions.reshape(x, [images, channels // offset_groups, *lengths])
        offset = functions.reshape(offset, [images, taps, len(lengths), stops])
        axes = []
        for axis, shift in enumerate(self.components(offset, 2, len(lengths))):
            regular = self._regular_places(window, steps, axis, x)
            places = shift + regular.cast(self.adapter.dtype(x))
            if ends_sharply:
                places = _within_pixels(places, functions.measure(lengths[axis], places))
            axes.append(neighbours_of(places, "linear"))
        samples = self._sampled(x, axes)
        if mask is not None:
            samples = samples * self.term(functions.reshape(mask, [images, taps, stops, 1]))

        inputs = channels // groups * taps
        patches = functions.moveaxis(samples.tensor, 3, 1)
        y = functions.matmul(
            functions.reshape(weight, [groups, outputs // groups, inputs]),
            functions.reshape(patches, [batch, groups, inputs, stops]),
        )
        return self.biased(functions.reshape(y, [batch, outputs, *steps]), bias)

    def pixel_table(self, x: Tensor) -> Tensor:
        """Lay images out as `weighted_neighbours` reads them: (batch, each axis + 1, channels)."""
        last_axis = self.rank(x) - 1
        widths = [(0, 0), *[(0, 1)] * (last_axis - 1), (0, 0)]
        return self.functions.pad(self.functions.moveaxis(x, 1, last_axis), widths, 0)

    def weighted_neighbours(
        self, table: Tensor, images: Term, axes: Sequence[Neighbours]
    ) -> Iterator[Term]:
        """Yield the terms whose sum is each sample, with the channels on a new last axis.

        `images` holds the index of each sample's image. It broadcasts with the neighbours of all
        `axes` to the shape of the samples.
        """
        functions = self.functions
        batch, *lengths, channels = functions.dims(table)
        rows = functions.reshape(table, [batch * math.prod(lengths), channels])

        # A pixel's row in the table is the sum of a part for its image and one for each axis.
        first_rows = images * functions.measure(math.prod(lengths), images)
        parts = []
        for axis, neighbours in enumerate(axes):
            stride = functions.measure(math.prod(lengths[axis + 1 :]), images)
            parts.append(
                [
                    (self._index_or_end(pixels, lengths[axis] - 1) * stride, weight)
                    for pixels, weight in neighbours
                ]
            )

        for corner in product(*parts):
            row = sum([part for part, _ in corner], first_rows).tensor
            weight = corner[0][1]
            for _, factor in corner[1:]:
                weight = weight * factor
            shape = functions.dims(row)
            taken = functions.take(rows, functions.flatten(row), 0)
            values = self.term(functions.reshape(taken, [*shape, channels]))
            yield values * self.term(functions.expand_dims(weight.tensor, len(shape)))

    def _sampled(self, x: Tensor, axes: Sequence[Neighbours]) -> Term:
        """Sample each image at its own places, whose first axis is the batch."""
        functions = self.functions
        rank = self.rank(axes[0][0][0].tensor)
        images = self.along(functions.positions(functions.dims(x)[0], x).tensor, 0, rank)
        total = None
        for term in self.weighted_neighbours(self.pixel_table(x), images, axes):
            total = term if total is None else total + term
        assert total is not None
        return total

    def _index_or_end(self, pixels: Term, length: Dimension) -> Term:
        """Turn whole places into indices. All that lie outside an axis get its length."""
        end = self.functions.measure(length, pixels)
        indices = t.where((pixels >= 0) & (pixels < end), pixels, end)
        return indices.cast(self.functions.index_dtype())

    def _regular_places(
        self, window: Window, steps: Sequence[Dimension], axis: int, beside: Tensor
    ) -> Term:
        """Return where a plain convolution reads along one axis: (taps, stops of the window)."""
        functions = self.functions
        count = len(steps)
        within = functions.positions(window.size[axis], beside) * window.dilation[axis]
        starts = functions.positions(steps[axis], beside) * window.stride[axis]
        starts = starts - functions.measure(window.padding[axis][0], starts)
        places = self.along(within.tensor, axis, 2 * count) + self.along(starts.tensor, axis, count)
        spread = functions.broadcast_to(places.tensor, [*window.size, *steps])
        return self.term(functions.reshape(spread, [math.prod(window.size), math.prod(steps)]))


def neighbours_of(places: Term, kind: str) -> Neighbours:
    """List the pixels around each place. A place that is NaN lies far before the first pixel."""
    places = clamped(places, -_FAR, _FAR)
    fixed = t.call("detach", places)
    if kind == "nearest":
        # The weight is 1. It is tied to the places so that their gradient is 0, and not missing.
        return [(t.call("round", fixed), places * 0 + 1)]
    below = t.floor(fixed)
    weights = neighbour_weights(Filter(kind), places - below)
    return [(below + offset, weight) for offset, weight in weights.items()]


def _padded(places: Term, length: Term, padding: str, align_corners: bool) -> Term:
    """Move the places that lie outside an axis to the pixels that the padding repeats."""
    if padding == "zeros":
        return places
    if padding == "reflection":
        # The mirrors stand at the grid's -1 and 1.
        start = 0 if align_corners else -0.5
        span = t.maximum(length - 1, 1) if align_corners else length
        period = 2 * span
        distance = clamped(places, -_FAR, _FAR) - start
        folded = distance - t.floor(t.call("detach", distance) / period) * period
        places = start + t.where(folded < span, folded, period - folded)
    return clamped(places, 0, length - 1)


def _within_pixels(places: Term, length: Term) -> Term:
    """Let the last pixel reach up to `length`, and count all beyond it or below 0 as outside."""
    held = t.where(places < length - 1, places, length - 1)
    return t.where((places >= 0) & (places < length), held, OUTSIDE)
