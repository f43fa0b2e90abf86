"""The kernels of convolution and its transpose. `sliding` tells how the derivations work."""

import math

from crosstensor._base.typing import Tensor
from crosstensor._kernels.nn.base import floating
from crosstensor._kernels.nn.sliding import Sliding
from crosstensor._kernels.nn.window import Window


class Convolutions(Sliding):
    """A weight has the shape (outputs, channels / groups, *size).

    That of a transposed convolution has the shape (channels, outputs / groups, *size).
    """

    @floating(0, 1, 2)
    def conv(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, window: Window, groups: int
    ) -> Tensor:
        if window.rank() != 2:
            return self.conv_by_images(x, weight, bias, window, groups)
        functions = self.functions
        batch, _, *lengths = functions.dims(x)
        outputs, *filter_shape = functions.dims(weight)
        terms = math.prod(filter_shape)
        steps = window.output_lengths(lengths)
        patches = self.patches(x, window, 0)
        y = functions.matmul(
            functions.reshape(weight, [groups, outputs // groups, terms]),
            functions.reshape(patches, [batch, groups, terms, math.prod(steps)]),
        )
        return self.biased(functions.reshape(y, [batch, outputs, *steps]), bias)

    def conv_by_images(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, window: Window, groups: int
    ) -> Tensor:
        """Convolve along any number of axes, with the kernel for images."""
        functions = self.functions
        if window.rank() == 2:
            return self.conv(x, weight, bias, window, groups)
        if window.rank() == 1:
            images = functions.expand_dims(x, 2)
            y = self.conv(images, functions.expand_dims(weight, 2), bias, window.as_row(), groups)
            return functions.squeeze(y, (2,))

        # Each step along the depth becomes an item of the batch. The planes that a filter reads
        # there become that item's channels.
        batch, channels, depth, *plane = functions.dims(x)
        outputs, inputs, thickness, *size = functions.dims(weight)
        along_depth, across_plane = window.split()
        [steps] = along_depth.output_lengths([depth])
        planes = functions.reshape(x, [batch, channels, depth, math.prod(plane)])
        planes = self.padded(planes, along_depth.as_column().padding, 0)
        places = self.places(along_depth, [steps], along_depth.padded_lengths([depth]), x)
        planes = functions.reshape(
            functions.take(planes, places, 2),
            [batch, channels * thickness, steps, math.prod(plane)],
        )
        images = functions.reshape(
            functions.moveaxis(planes, 2, 1), [batch * steps, channels * thickness, *plane]
        )
        weight = functions.reshape(weight, [outputs, inputs * thickness, *size])
        y = self.conv_by_images(images, weight, bias, across_plane, groups)
        return functions.moveaxis(
            functions.reshape(y, [batch, steps, *functions.dims(y)[1:]]), 1, 2
        )

    def conv_transpose(
        self, x: Tensor, weight: Tensor, bias: Tensor | None, window: Window, groups: int
    ) -> Tensor:
        """The window may have any rank. Its padding is cut from the result, as by `cropped`."""
        if window.rank() in self.window_ranks:
            y = self.unpadded_conv_transpose(x, weight, window.unpadded(), groups)
        else:
            y = self._transpose_by_images(x, weight, window.unpadded(), groups)
        return self.biased(self.cropped(y, window.padding), bias)

    @floating(0, 1)
    def unpadded_conv_transpose(
        self, x: Tensor, weight: Tensor, window: Window, groups: int
    ) -> Tensor:
        """Apply the transpose of a convolution with no padding."""
        if window.rank() != 2:
            return self._transpose_by_images(x, weight, window, groups)
        functions = self.functions
        batch, channels, *steps = functions.dims(x)
        _, outputs, *size = functions.dims(weight)
        area = math.prod(size)
        filters = functions.reshape(weight, [groups, channels // groups, outputs * area])
        patches = functions.matmul(
            functions.moveaxis(filters, -1, -2),
            functions.reshape(x, [batch, groups, channels // groups, math.prod(steps)]),
        )
        patches = functions.reshape(patches, [batch, groups * outputs, area * math.prod(steps)])
        return self.overlap_add(patches, window, window.span(steps))

    def _transpose_by_images(
        self, x: Tensor, weight: Tensor, window: Window, groups: int
    ) -> Tensor:
        functions = self.functions
        if window.rank() == 2:
            return self.unpadded_conv_transpose(x, weight, window, groups)
        if window.rank() == 1:
            images = functions.expand_dims(x, 2)
            filters = functions.expand_dims(weight, 2)
            y = self.unpadded_conv_transpose(images, filters, window.as_row(), groups)
            return functions.squeeze(y, (2,))

        # Each plane of the input becomes an item of the batch, and each plane of a filter an output
        # channel. The planes of the result are then added to their places along the depth.
        batch, channels, steps, *plane = functions.dims(x)
        _, outputs, thickness, *size = functions.dims(weight)
        along_depth, across_plane = window.split()
        images = functions.reshape(functions.moveaxis(x, 2, 1), [batch * steps, channels, *plane])
        filters = functions.reshape(weight, [channels, outputs * thickness, *size])
        y = self._transpose_by_images(images, filters, across_plane, groups)

        plane = self.spatial_lengths(y)
        area = math.prod(plane)
        outputs = groups * outputs
        y = functions.reshape(y, [batch, steps, outputs, thickness, area])
        y = functions.permute_dims(y, (3, 1, 0, 2, 4))
        rows = functions.reshape(y, [thickness * steps, batch * outputs * area])
        [depth] = along_depth.span([steps])
        sums = functions.segment_sum(rows, self.places(along_depth, [steps], [depth], x), depth)
        sums = functions.reshape(sums, [depth, batch * outputs, area])
        return functions.reshape(functions.moveaxis(sums, 0, 1), [batch, outputs, depth, *plane])
