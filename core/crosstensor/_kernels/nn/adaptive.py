"""The kernels of adaptive pools, which cut each spatial axis into a given number of bins.

Bin `i` of `count` runs from `floor(i * length / count)` to `ceil((i + 1) * length / count)`. Where
the count divides the length, the bins are the windows of an ordinary pool. Otherwise they overlap
and differ in width, and the derivations gather them along one axis at a time.
"""

import math
from collections.abc import Sequence

from crosstensor._base.dtypes import REAL
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.manipulation import is_one
from crosstensor._kernels.nn.base import floating
from crosstensor._kernels.nn.pooling import Pools
from crosstensor._kernels.nn.window import Window, no_margins
from crosstensor._kernels.terms import Term


class AdaptivePools(Pools):
    """A size has the number of bins for each spatial axis."""

    @floating(0)
    def adaptive_avg_pool(self, x: Tensor, size: Sequence[Dimension]) -> Tensor:
        spatial_axes = range(2, 2 + len(size))
        if all([is_one(count) for count in size]):
            return self.mean(self.term(x), spatial_axes).tensor
        window = self._equal_bins(x, size)
        if window is not None:
            return self.pool_for_rank(self.zero_padded_avg_pool, len(size))(x, window)
        for axis, length, count in zip(spatial_axes, self.spatial_lengths(x), size, strict=True):
            if not (type(length) is type(count) is int and length == count):
                x = self._mean_of_bins(x, axis, count)
        return x

    def adaptive_avg_pool_by_images(self, x: Tensor, size: Sequence[Dimension]) -> Tensor:
        """Pool any number of axes, with the kernel for images."""
        pool = self.adaptive_avg_pool
        if len(size) == 2:
            return pool(x, size)
        if len(size) == 1:
            return self.pool_as_row(x, lambda images: pool(images, [1, *size]))
        return self.pool_planes_then_depth(
            x,
            lambda planes: self.adaptive_avg_pool_by_images(planes, size[1:]),
            lambda columns: pool(columns, [size[0], math.prod(size[1:])]),
        )

    @kernel(REAL, "exact")
    def adaptive_max_pool(self, x: Tensor, size: Sequence[Dimension]) -> Tensor:
        """Pool one to three axes. Of a bin's greatest elements, the first gets the gradient."""
        functions = self.functions
        batch, channels, *lengths = functions.dims(x)
        if all([is_one(count) for count in size]):
            flat = functions.reshape(x, [batch, channels, math.prod(lengths)])
            return functions.reshape(self.first_greatest(flat, 2), [batch, channels, *size])
        window = self._equal_bins(x, size)
        if window is not None:
            return self.pool_for_rank(self.max_pool, len(size))(x, window)
        # With the last axis first, the first of equal maxima is the first in the whole bin too.
        for axis in range(len(size) + 1, 1, -1):
            places, _ = self._bins(x, axis, size[axis - 2])
            x = self.first_greatest(self._gathered(x, axis, places), axis + 1)
        return x

    @kernel(REAL, "exact", keeps_dtype=False)
    def adaptive_argmax_pool(self, x: Tensor, size: Sequence[Dimension]) -> Tensor:
        """Find each bin's last NaN or else its first greatest element, in its flat channel.

        There are one to three spatial axes. The result is of the index dtype.
        """
        functions = self.functions
        x = functions.detach(x)
        lengths = self.spatial_lengths(x)
        indices = functions.reshape(functions.positions(math.prod(lengths), x).tensor, lengths)
        indices = functions.broadcast_to(indices, functions.dims(x))
        for axis in range(len(size) + 1, 1, -1):
            places, _ = self._bins(x, axis, size[axis - 2])
            x = self._gathered(x, axis, places)
            chosen = self._last_nan_or_first_greatest(x, axis + 1)
            x = self.picked(x, chosen, axis + 1)
            indices = self.picked(self._gathered(indices, axis, places), chosen, axis + 1)
        return indices

    def _last_nan_or_first_greatest(self, x: Tensor, axis: int) -> Tensor:
        functions = self.functions
        first = self.term(functions.argmax(x, axis)).cast(functions.index_dtype())
        positions = functions.positions(functions.dims(x)[axis], x)
        is_nan = t.isnan(self.term(x)).cast(positions.dtype)
        nans = is_nan * self.along(positions.tensor, axis, self.rank(x))
        # If there is a NaN, `first` is the first one. Otherwise `last_nan` is 0.
        last_nan = self.term(functions.max(nans.tensor, (axis,), False))
        return t.maximum(first, last_nan).tensor

    def _mean_of_bins(self, x: Tensor, axis: int, count: Dimension) -> Tensor:
        functions = self.functions
        rank = self.rank(x)
        places, is_inside = self._bins(x, axis, count)
        gathered = self.term(self._gathered(x, axis, places))
        inside = t.where(self.along(is_inside.tensor, axis, rank), gathered, 0)
        sums = self.term(functions.sum(inside.tensor, (axis + 1,), False))
        widths = functions.sum(is_inside.cast(sums.dtype).tensor, (1,), False)
        return (sums / self.along(widths, axis, rank)).tensor

    def _equal_bins(self, x: Tensor, size: Sequence[Dimension]) -> Window | None:
        """Return the bins as a window, if each count is known to divide its length."""
        pairs = list(zip(self.spatial_lengths(x), size, strict=True))
        if not all([type(length) is type(n) is int and length % n == 0 for length, n in pairs]):
            return None
        widths = [length // count for length, count in pairs]
        return Window(widths, widths, [1] * len(size), no_margins(len(size)))

    def _bins(self, x: Tensor, axis: int, count: Dimension) -> tuple[Tensor, Term]:
        """Return a row of places for each bin of an axis, and which of those are its own.

        All rows are equally long. That of a narrow bin repeats its last place.
        """
        functions = self.functions
        length = functions.dims(x)[axis]
        bins = self.along(functions.positions(count, x).tensor, 0, 2)
        old = functions.measure(length, bins)
        new = functions.measure(count, bins)
        starts = t.call("floor_divide", bins * old, new)
        lasts = t.call("floor_divide", (bins + 1) * old - 1, new)
        widest = length // count + 2
        places = starts + functions.positions(widest, x)
        return t.minimum(places, lasts).tensor, places <= lasts

    def _gathered(self, x: Tensor, axis: int, places: Tensor) -> Tensor:
        """Replace an axis by the two axes of a matrix of places along it."""
        functions = self.functions
        dims = functions.dims(x)
        taken = functions.take(x, functions.flatten(places), axis)
        return functions.reshape(taken, [*dims[:axis], *functions.dims(places), *dims[axis + 1 :]])
