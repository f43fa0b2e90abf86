"""The kernels of convolution and pooling."""

import math
from collections.abc import Sequence

from crosstensor._base import dtypes
from crosstensor._base.dtypes import REAL
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.manipulation import is_one
from crosstensor._kernels.nn.base import Derivations, floating
from crosstensor._kernels.nn.window import NO_MARGINS, Margins, Window, are_zero


class Sliding(Derivations):
    """An image has the shape (batch, channels, rows, columns), and the window fits it.

    Each derivation gathers all its windows at once. A slice for each element of the window would
    make a graph whose gradient takes minutes to compile.
    """

    @floating(0, 1, 2)
    def conv(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, window: Window, groups: int
    ) -> Tensor:
        functions = self.functions
        batch, _, *lengths = functions.dims(x)
        outputs, *reach = functions.dims(weight)
        steps, inputs = window.output_lengths(lengths), math.prod(reach)
        patches = self._patches(x, window, 0)
        y = functions.matmul(
            functions.reshape(weight, [groups, outputs // groups, inputs]),
            functions.reshape(patches, [batch, groups, inputs, math.prod(steps)]),
        )
        return self.biased(functions.reshape(y, [batch, outputs, *steps]), bias)

    @floating(0, 1)
    def unpadded_conv_transpose(
        self, x: Tensor, weight: Tensor, window: Window, groups: int
    ) -> Tensor:
        """Apply the transpose of a convolution with no padding."""
        functions = self.functions
        batch, inputs, *steps = functions.dims(x)
        _, outputs, *size = functions.dims(weight)
        area, lengths = math.prod(size), window.span(steps)
        weight = functions.reshape(weight, [groups, inputs // groups, outputs * area])
        patches = functions.matmul(
            functions.moveaxis(weight, -1, -2),
            functions.reshape(x, [batch, groups, inputs // groups, math.prod(steps)]),
        )
        patches = functions.reshape(patches, [batch * groups * outputs, area * math.prod(steps)])
        places = self._places(window, steps, lengths[1], x)
        sums = functions.segment_sum(functions.moveaxis(patches, 0, 1), places, math.prod(lengths))
        shape = [batch, groups * outputs, *lengths]
        return functions.reshape(functions.moveaxis(sums, 0, 1), shape)

    def conv_transpose(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, window: Window, groups: int
    ) -> Tensor:
        """The padding is cut from the result. Where it is negative after an axis, zeros follow."""
        y = self.unpadded_conv_transpose(x, weight, window.with_padding(NO_MARGINS), groups)
        if not are_zero(window.padding):
            y = self.padded(y, [(0, self.at_least_zero(-after)) for _, after in window.padding], 0)
            lengths = window.span(self.functions.dims(x)[2:])
            kept = [slice(a, a + n) for (a, _), n in zip(window.padding, lengths, strict=True)]
            y = self.functions.strided(y, [slice(None), slice(None), *kept])
        return self.biased(y, bias)

    @kernel(REAL)
    def max_pool(self, x: Tensor, window: Window) -> Tensor:
        """Of a window's greatest elements, the first gets the gradient."""
        functions, dtype = self.functions, self.adapter.dtype(x)
        least = -math.inf if dtype.kind == "float" else dtypes.integer_range(dtype)[0]
        patches = self._patches(x, window, least)
        if dtype.kind != "float" or not self.adapter.tracing.carries_gradient(x):
            return functions.max(patches, (2,), False)
        first = functions.expand_dims(functions.argmax(functions.detach(patches), 2), 2)
        first = functions.cast(first, functions.index_dtype())
        return functions.squeeze(functions.take_along_axis(patches, first, 2), (2,))

    @floating(0)
    def zero_padded_avg_pool(self, x: Tensor, window: Window) -> Tensor:
        """Average each window, with zeros for padding. It has no dilation."""
        return self.functions.mean(self._patches(x, window, 0), (2,), False)

    def avg_pool(self, x: Tensor, window: Window, uncounted: Margins) -> Tensor:
        """Of the padding, the outer margins `uncounted` are no part of any average."""
        functions, y = self.functions, self.term(self.zero_padded_avg_pool(x, window))
        if are_zero(uncounted):
            return y.tensor
        lengths, counts = functions.dims(x)[2:], []
        for axis, steps in enumerate(window.output_lengths(lengths)):
            starts = functions.positions(steps, x) * window.stride[axis]
            first, after = uncounted[axis]
            last = lengths[axis] + sum(window.padding[axis]) - after
            ends = t.minimum(starts + window.size[axis], functions.measure(last, starts))
            counts.append(ends - t.maximum(starts, functions.measure(first, starts)))
        areas = self.along(counts[0].tensor, 0, 2) * counts[1]
        shares = areas.cast(dtypes.promote(y.dtype, dtypes.float32)) / math.prod(window.size)
        return (y / shares.cast(y.dtype)).tensor

    @floating(0)
    def adaptive_avg_pool(self, x: Tensor, size: Sequence[Dimension]) -> Tensor:
        if is_one(size[0]) and is_one(size[1]):
            return self.mean(self.term(x), (2, 3)).tensor
        pairs = list(zip(self.functions.dims(x)[2:], size, strict=True))
        if all([type(old) is type(new) is int and old % new == 0 for old, new in pairs]):
            cell = [old // new for old, new in pairs]
            return self.zero_padded_avg_pool(x, Window(cell, cell, (1, 1)))
        return self._binned(self._binned(x, 2, size[0]), 3, size[1])

    def is_tame(self, x: Tensor) -> Tensor:
        """Tell whether all elements are finite: some pools skip NaN, and never give -inf."""
        functions = self.functions
        return functions.isfinite(functions.sum(functions.detach(x), None, False))

    def is_finite(self, x: Tensor) -> bool:
        """As `is_tame`, now, for a tensor that is not traced. On an accelerator, it is not."""
        return self.functions.is_known_finite(x)

    def padded(self, x: Tensor, margins: Margins, value: float) -> Tensor:
        return x if are_zero(margins) else self.functions.pad(x, [*NO_MARGINS, *margins], value)

    def evenly_padded(self, x: Tensor, window: Window, value: float) -> tuple[Tensor, list[int]]:
        """Return an image and a width for each axis, for a kernel that pads both ends alike.

        Pools take no more than half their size, so wider padding is done here too.
        """
        widths = [before for before, _ in window.padding]
        pairs = zip(widths, window.size, strict=True)
        if window.is_even() and all([type(n) is int and 2 * width <= n for width, n in pairs]):
            return x, widths
        return self.padded(x, window.padding, value), [0, 0]

    def _patches(self, x: Tensor, window: Window, padding: float) -> Tensor:
        """Gather every window, as (batch, channels, element of the window, rows, columns)."""
        functions = self.functions
        batch, channels, *lengths = functions.dims(x)
        steps = window.output_lengths(lengths)
        rows, columns = [n + sum(pair) for n, pair in zip(lengths, window.padding, strict=True)]
        x = self.padded(x, window.padding, padding)
        flat = functions.reshape(x, [batch, channels, rows * columns])
        patches = functions.take(flat, self._places(window, steps, columns, x), 2)
        return functions.reshape(patches, [batch, channels, math.prod(window.size), *steps])

    def _places(
        self, window: Window, steps: Sequence[Dimension], width: Dimension, beside: Tensor
    ) -> Tensor:
        """List where each element of the window lies at each stop, in a flattened image."""
        functions, coordinates = self.functions, []
        for axis in (0, 1):
            within = functions.positions(window.size[axis], beside) * window.dilation[axis]
            starts = functions.positions(steps[axis], beside) * window.stride[axis]
            coordinates.append(
                self.along(within.tensor, axis, 4) + self.along(starts.tensor, axis + 2, 4)
            )
        row, column = coordinates
        return functions.flatten((row * functions.measure(width, row) + column).tensor)

    def _binned(self, x: Tensor, axis: int, count: Dimension) -> Tensor:
        """Average an axis over bins, which overlap where their number does not divide it."""
        functions, dims = self.functions, self.functions.dims(x)
        bins = self.along(functions.positions(count, x).tensor, 0, 2)
        old, new = functions.measure(dims[axis], bins), functions.measure(count, bins)
        starts = t.call("floor_divide", bins * old, new)
        ends = t.call("floor_divide", (bins + 1) * old + new - 1, new)
        widest = dims[axis] // count + 2
        places = starts + functions.positions(widest, x)
        last = t.minimum(places, old - 1)
        taken = functions.take(x, functions.flatten(last.tensor), axis)
        taken = functions.reshape(taken, [*dims[:axis], count, widest, *dims[axis + 1 :]])
        inside = t.where(self.along((places < ends).tensor, axis, 4), self.term(taken), 0)
        sums = self.term(functions.sum(inside.tensor, (axis + 1,), False))
        widths = functions.flatten((ends - starts).cast(sums.dtype).tensor)
        return (sums / self.along(widths, axis, 4)).tensor
