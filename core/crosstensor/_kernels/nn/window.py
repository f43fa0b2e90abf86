"""The geometry of a window that slides over an image."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from crosstensor._base.typing import Dimension

Margins: TypeAlias = Sequence[tuple[Dimension, Dimension]]
"""A width before and one after, for the rows and for the columns."""

NO_MARGINS: Margins = ((0, 0), (0, 0))


def are_ints(margins: Margins) -> bool:
    """Tell whether all widths are known before run time."""
    return all([type(width) is int for pair in margins for width in pair])


def are_zero(margins: Margins) -> bool:
    """Tell whether all widths are known to be zero."""
    return are_ints(margins) and not any([width != 0 for pair in margins for width in pair])


class Window(NamedTuple):
    """Each field has an entry for the rows and one for the columns."""

    size: Sequence[Dimension]
    stride: Sequence[int]
    dilation: Sequence[int]
    padding: Margins = NO_MARGINS

    def with_padding(self, padding: Margins) -> "Window":
        return Window(self.size, self.stride, self.dilation, padding)

    def is_dilated(self) -> bool:
        return max(self.dilation) > 1

    def is_static(self) -> bool:
        """Tell whether the padding is known before run time."""
        return are_ints(self.padding)

    def is_padded(self) -> bool:
        """Tell whether the padding may be other than zero."""
        return not are_zero(self.padding)

    def is_even(self) -> bool:
        """Tell whether the padding is known to be as wide after each axis as before it."""
        return are_ints(self.padding) and all([a == b for a, b in self.padding])

    def extent(self, axis: int) -> Dimension:
        """Return the length that the window covers, with the gaps of its dilation."""
        return (self.size[axis] - 1) * self.dilation[axis] + 1

    def output_lengths(self, lengths: Sequence[Dimension]) -> list[Dimension]:
        """Return the number of places at which the window stops, along each axis of an image."""
        return [
            (n + sum(self.padding[axis]) - self.extent(axis)) // self.stride[axis] + 1
            for axis, n in enumerate(lengths)
        ]

    def span(self, steps: Sequence[Dimension]) -> list[Dimension]:
        """Return the lengths that the window sweeps in so many stops, less the padding."""
        return [
            (n - 1) * self.stride[axis] + self.extent(axis) - sum(self.padding[axis])
            for axis, n in enumerate(steps)
        ]
