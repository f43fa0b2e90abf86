"""The kernels that pool regions of images.

A region is a box (left, top, right, bottom) in pixels, with the index of its image. It is cut into
bins, and each bin gives one pixel of the result. A region whose image does not exist gives zeros.

How many pixels a bin covers depends on the boxes. Where their values are known, the largest bin
decides how much is read. Under a compiler the size of the image does, and the rest is masked.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.nn.base import floating
from crosstensor._kernels.nn.filters import Filter, clamped, weight_at
from crosstensor._kernels.nn.sampling import OUTSIDE, Sampling, neighbours_of
from crosstensor._kernels.terms import Term

_REGIONS_AT_ONCE = 64
"""So many regions are pooled together, which bounds the memory."""

_PRODUCTS_PER_SAMPLE = 300
"""A product of matrices multiplies and adds about so often in the time of one bilinear sample."""


class _BinSamples(NamedTuple):
    """The samples of each bin along one axis. Each field broadcasts to (regions, bins, samples)."""

    places: Term
    """A bin that has fewer samples than the largest repeats its last."""
    shares: Term
    """The weight of each in the average of its bin, which is 0 for a repeated one."""
    is_bounded_by_image: bool
    """Whether there is room for a bin as large as the image, since the boxes are not known."""


class Regions(Sampling):
    """Images are (batch, channels, rows, columns), and results (regions, channels, *size)."""

    @floating(0, 1)
    def roi_align(
        self,
        x: Tensor,
        boxes: Tensor,
        images: Tensor,
        size: Sequence[int],
        samples: int,
        aligned: bool,
        mode: str,
    ) -> Tensor:
        """Pool bilinear samples. `roi_align` in `_functions/nn` tells the arguments."""
        functions = self.functions
        batch, _, height, width = functions.dims(x)
        table = self.pixel_table(x)
        # A product of matrices would spread a NaN to every region.
        may_multiply = mode == "avg" and (
            functions.is_known_finite(x) or not functions.is_readable(functions.detach(x))
        )

        def pool(corners: Sequence[Term], images: Term) -> Tensor:
            left, top, right, bottom = [each - 0.5 if aligned else each for each in corners]
            down = self._bin_samples(top, bottom, size[0], height, samples, aligned)
            across = self._bin_samples(left, right, size[1], width, samples, aligned)
            if may_multiply and self._are_dense(down, across, batch * height * width):
                return self._by_matrices(table, images, down, across)
            if down.is_bounded_by_image:
                raise UnsupportedError(
                    "the size of the boxes decides the number of samples, and a compiler or vmap "
                    "does not know it; give a sampling ratio, or do without jit and vmap"
                )
            return self._by_samples(table, images, down, across, mode)

        return self._in_parts(pool, x, boxes, images)

    @floating(0)
    def roi_pool(self, x: Tensor, boxes: Tensor, images: Tensor, size: Sequence[int]) -> Tensor:
        """Take the greatest pixel of each bin, or 0 if it has none. The image's size is known."""
        functions = self.functions
        batch, channels, height, width = functions.dims(x)
        lines = functions.reshape(functions.moveaxis(x, 1, 3), [batch * height, width, channels])

        def pool(corners: Sequence[Term], images: Term) -> Tensor:
            left, top, right, bottom = [_round_half_away(each) for each in corners]
            rows, has_rows = self._bin_pixels(top, bottom, size[0], height)
            columns, has_columns = self._bin_pixels(left, right, size[1], width)
            regions = functions.dims(images.tensor)[0]

            # First reduce each bin's rows to one strip, and then the columns of the strips.
            first_lines = self.along(images.tensor, 0, 2) * height
            strips = self._greatest(lines, [first_lines + row for row in rows])
            pixels = functions.reshape(strips, [regions * size[0] * width, channels])
            starts = functions.positions(regions * size[0], x) * width
            starts = self._shaped(starts, [regions, size[0], 1])
            picks = [starts + self._shaped(column, [regions, 1, size[1]]) for column in columns]
            bins = functions.reshape(self._greatest(pixels, picks), [regions, *size, channels])

            has_rows = self._shaped(has_rows, [regions, size[0], 1, 1])
            has_columns = self._shaped(has_columns, [regions, 1, size[1], 1])
            return t.where(has_rows & has_columns, self.term(bins), 0).tensor

        return self._in_parts(pool, x, functions.detach(boxes), images)

    def _in_parts(
        self,
        pool: Callable[[Sequence[Term], Term], Tensor],
        x: Tensor,
        boxes: Tensor,
        images: Tensor,
    ) -> Tensor:
        """Call `pool(corners, images)` on a few regions at a time. It gives the channels last."""
        functions = self.functions
        indices = self.term(images)
        exists = (indices >= 0) & (indices < functions.measure(functions.dims(x)[0], indices))
        images = t.where(exists, indices, 0).tensor

        count = functions.dims(boxes)[0]
        parts = [(boxes, images)]
        if type(count) is int and count > _REGIONS_AT_ONCE:
            starts = range(0, count, _REGIONS_AT_ONCE)
            sizes = [min(_REGIONS_AT_ONCE, count - start) for start in starts]
            split = [functions.split(each, sizes, 0) for each in (boxes, images)]
            parts = list(zip(*split, strict=True))

        pooled = []
        for some_boxes, their_images in parts:
            corners = self.components(some_boxes, 1, 4)
            pooled.append(pool(corners, self.term(their_images)))
        bins = self.term(functions.moveaxis(functions.concat(pooled, 0), 3, 1))
        return t.where(self.along(exists.tensor, 0, 4), bins, 0).tensor

    def _largest(self, counts: Term) -> float | None:
        """Return the greatest of some counts, or None if they are not known until run time."""
        if disguises_arrays():
            return None
        known = self.adapter.tracing.value(self.functions.detach(counts.tensor))
        return None if known is None else float(known.max(initial=1))

    def _shaped(self, x: Term, shape: Sequence[Dimension]) -> Term:
        return self.term(self.functions.reshape(x.tensor, shape))

    # The parts of `roi_align`.

    def _bin_samples(
        self, start: Term, end: Term, bins: int, length: Dimension, samples: int, aligned: bool
    ) -> _BinSamples:
        """Spread samples over each bin. With `samples` of 0, there is one for each pixel."""
        functions = self.functions
        extent = end - start if aligned else t.maximum(end - start, 1)
        bin_size = self.along((extent / bins).tensor, 0, 3)
        numbers = self.along(functions.positions(bins, start.tensor).tensor, 1, 3)
        bin_start = self.along(start.tensor, 0, 3) + numbers.cast(start.dtype) * bin_size

        is_bounded_by_image = False
        if samples:
            count = t.number(samples, start)
            which = functions.positions(samples, start.tensor).cast(start.dtype)
        else:
            count = t.ceil(t.call("detach", bin_size))
            # These samples lie over half a pixel apart, so only so many can be in the image.
            most = 2 * length + 5
            largest = self._largest(count)
            is_bounded_by_image = largest is None
            if largest is not None and largest < most:
                most = int(largest)
            # Skip those that lie well before the image.
            gap = t.maximum(bin_size / t.maximum(count, 1), 0.5)
            skipped = t.maximum(t.floor(t.call("detach", (-1.5 - bin_start) / gap)), 0)
            which = functions.positions(most, start.tensor).cast(start.dtype)
            which = which + t.where(count > 1, skipped, 0)

        divisor = t.maximum(count, 1)
        places = bin_start + (t.minimum(which, divisor - 1) + 0.5) * (bin_size / divisor)
        # A sample within a pixel of the image takes its edge, and one further out is 0.
        last = functions.measure(length - 1, places)
        counts = (places >= -1) & (places <= last + 1) & (count > 0)
        places = t.where(counts, t.minimum(t.maximum(places, 0), last), OUTSIDE)
        shares = t.where(counts & (which < count), 1 / divisor, 0)
        return _BinSamples(places, shares, is_bounded_by_image)

    def _are_dense(self, down: _BinSamples, across: _BinSamples, pixels: Dimension) -> bool:
        """Tell whether there are so many samples that it is quicker to weigh all `pixels`."""
        if down.is_bounded_by_image:
            return True
        _, _, per_row = self.functions.dims(down.places.tensor)
        _, columns, per_column = self.functions.dims(across.places.tensor)
        cost = per_row * columns * per_column * _PRODUCTS_PER_SAMPLE
        return type(pixels) is type(cost) is int and pixels < cost

    def _by_samples(
        self, table: Tensor, images: Term, down: _BinSamples, across: _BinSamples, mode: str
    ) -> Tensor:
        """Fetch every sample, on the axes (regions, rows, samples, columns, samples)."""
        functions = self.functions

        def on_rows(x: Term) -> Term:
            return self._shaped(x, [*functions.dims(x.tensor), 1, 1])

        def on_columns(x: Term) -> Term:
            regions, *rest = functions.dims(x.tensor)
            return self._shaped(x, [regions, 1, 1, *rest])

        axes = []
        for samples, shaped in ((down, on_rows), (across, on_columns)):
            neighbours = neighbours_of(shaped(samples.places), "linear")
            if mode == "avg":
                shares = shaped(samples.shares)
                neighbours = [(pixels, weight * shares) for pixels, weight in neighbours]
            axes.append(neighbours)

        terms = self.weighted_neighbours(table, self.along(images.tensor, 0, 5), axes)
        total = next(terms)
        for term in terms:
            total = total + term if mode == "avg" else t.maximum(total, term)
        reduce = functions.sum if mode == "avg" else functions.max
        return reduce(total.tensor, (2, 4), False)

    def _by_matrices(
        self, table: Tensor, images: Term, down: _BinSamples, across: _BinSamples
    ) -> Tensor:
        """Average by two products: with a weight for every row, and then for every column."""
        functions = self.functions
        batch, height, width, channels = functions.dims(table)
        regions, rows, _ = functions.dims(down.places.tensor)

        # The rows of all images are stacked, and only those of a region's own have a weight.
        owners = self.along(functions.positions(batch, table).tensor, 2, 4)
        is_own = self.along(images.tensor, 0, 4) == owners
        row_weights = self._shaped(self._pixel_weights(down, height), [regions, rows, 1, height])
        row_weights = t.where(is_own, row_weights, 0)
        strips = functions.matmul(
            functions.reshape(row_weights.tensor, [regions * rows, batch * height]),
            functions.reshape(table, [batch * height, width * channels]),
        )
        return functions.matmul(
            functions.expand_dims(self._pixel_weights(across, width).tensor, 1),
            functions.reshape(strips, [regions, rows, width, channels]),
        )

    def _pixel_weights(self, samples: _BinSamples, length: Dimension) -> Term:
        """Return the weight of each pixel of an axis in each bin: (regions, bins, length)."""
        functions = self.functions
        places = self.term(functions.expand_dims(samples.places.tensor, 3))
        shares = self.term(functions.expand_dims(samples.shares.tensor, 3))
        pixels = functions.positions(length, places.tensor).cast(places.dtype)
        weights = weight_at(Filter("linear"), abs(places - pixels)) * shares
        return self.term(functions.sum(weights.tensor, (2,), False))

    # The parts of `roi_pool`.

    def _bin_pixels(
        self, first: Term, last: Term, bins: int, length: int
    ) -> tuple[list[Term], Term]:
        """List the first, second and later pixels of each bin, and tell which bins have any.

        Each has the shape (regions, bins). A bin that has run out of pixels repeats its last.
        """
        functions = self.functions
        bin_size = self.along((t.maximum(last - first + 1, 1) / bins).tensor, 0, 2)
        numbers = functions.positions(bins, first.tensor).cast(first.dtype)
        origin = self.along(first.tensor, 0, 2)

        def index(edge: Term) -> Term:
            return clamped(origin + edge, 0, length).cast(functions.index_dtype())

        start = index(t.floor(numbers * bin_size))
        end = index(t.ceil((numbers + 1) * bin_size))
        most = self._largest(end - start) or length
        final = t.maximum(end - 1, 0)
        return [t.minimum(start + i, final) for i in range(int(most))], start < end

    def _greatest(self, x: Tensor, picks: Sequence[Term]) -> Tensor:
        """Take rows of `x` by each of several tensors of indices, and keep the greatest values."""
        functions = self.functions
        greatest = None
        for indices in picks:
            taken = functions.take(x, functions.flatten(indices.tensor), 0)
            greatest = taken if greatest is None else functions.maximum(greatest, taken)
        return greatest


def _round_half_away(x: Term) -> Term:
    whole = t.call("trunc", x)
    return whole + t.call("trunc", 2 * (x - whole))
