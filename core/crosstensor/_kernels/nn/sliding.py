"""What the kernels of convolution and pooling share.

Their input has the shape (batch, channels, *lengths), and the window fits it. With one spatial
axis it is a signal, with two an image, and with three a volume.

A backend's own kernels get images, and any other rank that it names in `window_ranks`. The other
ranks are computed *by images*: a signal is an image of one row, and a volume is a stack of images.
Where the backend has no kernel for images either, the derivation gathers every window at once, as
*patches*. A slice for each element of the window would make a graph whose gradient takes minutes
to compile.
"""

import math
from collections.abc import Collection, Sequence

from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels.nn.base import Derivations
from crosstensor._kernels.nn.window import Margins, Window, are_zero

_BATCH_AND_CHANNELS = (slice(None), slice(None))


class Sliding(Derivations):
    """Padding an input, and the ways between it and its patches."""

    window_ranks: Collection[int] = (2,)
    """The numbers of spatial axes that the backend's own convolutions and pools take."""

    # Padding.

    def padded(self, x: Tensor, margins: Margins, value: float) -> Tensor:
        if are_zero(margins):
            return x
        return self.functions.pad(x, [(0, 0), (0, 0), *margins], value)

    def evenly_padded(self, x: Tensor, window: Window, value: float) -> tuple[Tensor, list[int]]:
        """Return an input and a width for each axis, for a kernel that pads both ends alike.

        Pools take no more than half their size, so wider padding is done here too.
        """
        widths = []
        for (before, after), size in zip(window.padding, window.size, strict=True):
            are_known = type(before) is type(after) is type(size) is int
            if not (are_known and before == after and 2 * before <= size):
                return self.padded(x, window.padding, value), [0] * window.rank()
            widths.append(before)
        return x, widths

    def cropped(self, x: Tensor, margins: Margins) -> Tensor:
        """Cut margins from the spatial axes. A negative width adds zeros."""
        if are_zero(margins):
            return x
        at_least_zero = self.at_least_zero
        added = []
        kept = []
        for length, (before, after) in zip(self.spatial_lengths(x), margins, strict=True):
            added.append((at_least_zero(-before), at_least_zero(-after)))
            start = at_least_zero(before)
            kept.append(slice(start, start + length - before - after))
        return self.functions.strided(self.padded(x, added, 0), [*_BATCH_AND_CHANNELS, *kept])

    # Patches.

    def patches(self, x: Tensor, window: Window, padding: float) -> Tensor:
        """Gather every window, as (batch, channels, element of the window, *steps)."""
        functions = self.functions
        batch, channels, *lengths = functions.dims(x)
        steps = window.output_lengths(lengths)
        padded_lengths = window.padded_lengths(lengths)
        x = self.padded(x, window.padding, padding)
        flat = functions.reshape(x, [batch, channels, math.prod(padded_lengths)])
        gathered = functions.take(flat, self.places(window, steps, padded_lengths, x), 2)
        return functions.reshape(gathered, [batch, channels, math.prod(window.size), *steps])

    def overlap_add(self, patches: Tensor, window: Window, lengths: Sequence[Dimension]) -> Tensor:
        """Add each element of the patches to its place in an input of some spatial lengths.

        This is the transpose of `patches`. The axes after the channels may be merged in any way.
        """
        functions = self.functions
        batch, channels, *rest = functions.dims(patches)
        padded_lengths = window.padded_lengths(lengths)
        places = self.places(window, window.output_lengths(lengths), padded_lengths, patches)
        rows = functions.reshape(patches, [batch * channels, math.prod(rest)])
        columns = functions.moveaxis(rows, 0, 1)
        sums = functions.segment_sum(columns, places, math.prod(padded_lengths))
        padded = functions.reshape(
            functions.moveaxis(sums, 0, 1), [batch, channels, *padded_lengths]
        )
        return self.cropped(padded, window.padding)

    def places(
        self,
        window: Window,
        steps: Sequence[Dimension],
        lengths: Sequence[Dimension],
        beside: Tensor,
    ) -> Tensor:
        """List where each element of the window lies at each step, in a flattened padded input."""
        functions = self.functions
        offsets = self._grid(window.size, window.dilation, lengths, beside)
        starts = self._grid(steps, window.stride, lengths, beside)
        return functions.flatten((self.along(offsets, 0, 2) + self.term(starts)).tensor)

    def _grid(
        self,
        counts: Sequence[Dimension],
        spacings: Sequence[int],
        lengths: Sequence[Dimension],
        beside: Tensor,
    ) -> Tensor:
        """List the places of a regular grid that starts at the origin, in a flattened input."""
        functions = self.functions
        places = functions.positions(counts[0], beside) * spacings[0]
        for axis in range(1, len(counts)):
            row_starts = places * functions.measure(lengths[axis], places)
            within_row = functions.positions(counts[axis], beside) * spacings[axis]
            rows = self.along(row_starts.tensor, 0, 2) + within_row
            places = self.term(functions.flatten(rows.tensor))
        return places.tensor

    def spatial_lengths(self, x: Tensor) -> list[Dimension]:
        return self.functions.dims(x)[2:]
