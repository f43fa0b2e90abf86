"""The kernels of pooling. `sliding` tells how the derivations work."""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from crosstensor._base import dtypes
from crosstensor._base.dtypes import REAL
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.nn.base import floating
from crosstensor._kernels.nn.sliding import Sliding
from crosstensor._kernels.nn.window import Margins, Window, are_zero
from crosstensor._kernels.terms import Term

Pool: TypeAlias = Callable[[Tensor, Window], Tensor]


class Pools(Sliding):
    """A pool reduces each window of each channel to one number."""

    # Maxima.

    @kernel(REAL)
    def max_pool(self, x: Tensor, window: Window) -> Tensor:
        """Of a window's greatest elements, the first gets the gradient."""
        if window.rank() != 2:
            return self._pool_by_images(self.max_pool, x, window)
        return self.first_greatest(self.patches(x, window, self.least(x)), 2)

    def argmax_pool(self, x: Tensor, window: Window) -> Tensor:
        """Find each window's first NaN or else its first greatest element, in its flat channel.

        The window may have any rank.
        """
        functions = self.functions
        patches = self.term(self.patches(functions.detach(x), window, self.least(x)))
        greatest = self.term(functions.max(patches.tensor, (2,), True))
        is_greatest = t.call("logical_or", patches == greatest, t.isnan(patches))

        # Places count back from the channel's end. So the padding, at 0, beats no element, and the
        # first candidate is the one with the greatest distance.
        lengths = self.spatial_lengths(x)
        positions = functions.positions(math.prod(lengths), x)
        last = functions.measure(math.prod(lengths) - 1, positions)
        distances = functions.reshape((last - positions).tensor, [1, 1, *lengths])
        candidates = is_greatest.cast(last.dtype) * self.term(self.patches(distances, window, 0))
        return (last - self.term(functions.max(candidates.tensor, (2,), False))).tensor

    def first_greatest(self, x: Tensor, axis: int) -> Tensor:
        """Reduce an axis to its greatest element. Of several, the first gets the gradient."""
        functions = self.functions
        is_float = self.adapter.dtype(x).kind == "float"
        if not (is_float and self.adapter.tracing.carries_gradient(x)):
            return functions.max(x, (axis,), False)
        first = functions.cast(functions.argmax(functions.detach(x), axis), functions.index_dtype())
        return self.picked(x, first, axis)

    def picked(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        """Reduce an axis to the element that an index names."""
        functions = self.functions
        taken = functions.take_along_axis(x, functions.expand_dims(indices, axis), axis)
        return functions.squeeze(taken, (axis,))

    def is_tame(self, x: Tensor) -> Tensor:
        """Tell whether all elements are finite: some max pools skip NaN, and never give -inf."""
        functions = self.functions
        return functions.isfinite(functions.sum(functions.detach(x), None, False))

    def least(self, x: Tensor) -> float:
        """Return the padding of a max pool, which no element of the tensor's dtype is below."""
        dtype = self.adapter.dtype(x)
        return -math.inf if dtype.kind == "float" else dtypes.integer_range(dtype)[0]

    # Averages.

    @floating(0)
    def zero_padded_avg_pool(self, x: Tensor, window: Window) -> Tensor:
        """Average each window, with zeros for padding. It has no dilation."""
        if window.rank() != 2:
            return self._pool_by_images(self.zero_padded_avg_pool, x, window)
        return self._mean_of_patches(x, window)

    def avg_pool(self, x: Tensor, window: Window, uncounted: Margins) -> Tensor:
        """Average each window, without the outer margins `uncounted` of its padding.

        The window may have any rank, and a dilation. One in which nothing counts gives 0.
        """
        if window.is_dilated():
            means = self._mean_of_patches(x, window)
        else:
            means = self.pool_for_rank(self.zero_padded_avg_pool, window.rank())(x, window)
        if are_zero(uncounted):
            return means

        y = self.term(means)
        lengths = self.spatial_lengths(x)
        steps = window.output_lengths(lengths)
        counts = []
        for axis, length in enumerate(window.padded_lengths(lengths)):
            before, after = uncounted[axis]
            count = self._count_between(window, axis, steps[axis], before, length - after, x)
            counts.append(self.along(count.tensor, axis, window.rank()))
        counted = counts[0]
        for count in counts[1:]:
            counted = counted * count
        if window.is_dilated() or window.is_widely_padded() or not window.is_static():
            counted = t.maximum(counted, 1)  # A window may miss the input.
        shares = counted.cast(dtypes.working_dtype(y.dtype)) / math.prod(window.size)
        return (y / shares.cast(y.dtype)).tensor

    def _mean_of_patches(self, x: Tensor, window: Window) -> Tensor:
        return self.functions.mean(self.patches(x, window, 0), (2,), False)

    def _count_between(
        self,
        window: Window,
        axis: int,
        steps: Dimension,
        low: Dimension,
        high: Dimension,
        beside: Tensor,
    ) -> Term:
        """Count, at each step along a padded axis, the window's elements in the range low:high."""
        functions = self.functions
        starts = functions.positions(steps, beside) * window.stride[axis]
        begins = t.maximum(starts, functions.measure(low, starts))
        ends = t.minimum(starts + window.extent(axis), functions.measure(high, starts))
        dilation = window.dilation[axis]
        if dilation == 1:
            return ends - begins
        before_begin = t.call("floor_divide", begins - starts + (dilation - 1), dilation)
        before_end = t.call("floor_divide", ends - starts + (dilation - 1), dilation)
        return before_end - before_begin

    # Other ranks, by images.

    def pool_for_rank(self, pool: Pool, rank: int) -> Pool:
        """Return a kernel of this backend as one that takes windows of some rank."""
        if rank in self.window_ranks:
            return pool
        return partial(self._pool_by_images, pool)

    def _pool_by_images(self, pool: Pool, x: Tensor, window: Window) -> Tensor:
        if window.rank() == 2:
            return pool(x, window)
        if window.rank() == 1:
            return self.pool_as_row(x, lambda images: pool(images, window.as_row()))
        along_depth, across_plane = window.split()
        return self.pool_planes_then_depth(
            x,
            lambda planes: self._pool_by_images(pool, planes, across_plane),
            lambda columns: pool(columns, along_depth.as_column()),
        )

    def pool_as_row(self, x: Tensor, pool: Callable[[Tensor], Tensor]) -> Tensor:
        """Pool signals as images of one row."""
        functions = self.functions
        return functions.squeeze(pool(functions.expand_dims(x, 2)), (2,))

    def pool_planes_then_depth(
        self,
        x: Tensor,
        pool_planes: Callable[[Tensor], Tensor],
        pool_depth: Callable[[Tensor], Tensor],
    ) -> Tensor:
        """Pool volumes in two passes: each plane, and then images whose rows are those planes.

        In this order, the first of equal maxima is the first in the whole window too.
        """
        functions = self.functions
        batch, channels, depth, *plane = functions.dims(x)
        planes = pool_planes(functions.reshape(x, [batch, channels * depth, *plane]))
        plane = self.spatial_lengths(planes)
        pooled = pool_depth(functions.reshape(planes, [batch, channels, depth, math.prod(plane)]))
        return functions.reshape(pooled, [*functions.dims(pooled)[:3], *plane])
