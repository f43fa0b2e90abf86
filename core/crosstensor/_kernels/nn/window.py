"""The geometry of a window that slides along any number of axes."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from crosstensor._base.typing import Dimension

Margins: TypeAlias = Sequence[tuple[Dimension, Dimension]]
"""For each spatial axis, a width before it and one after it."""


def no_margins(rank: int) -> Margins:
    return [(0, 0)] * rank


def are_ints(margins: Margins) -> bool:
    """Tell whether all widths are known before run time."""
    return all([type(width) is int for pair in margins for width in pair])


def are_zero(margins: Margins) -> bool:
    """Tell whether all widths are known to be zero."""
    return are_ints(margins) and not any([width != 0 for pair in margins for width in pair])


class Window(NamedTuple):
    """Each field has an entry for each spatial axis: for an image, the rows and the columns."""

    size: Sequence[Dimension]
    stride: Sequence[int]
    dilation: Sequence[int]
    padding: Margins

    def rank(self) -> int:
        """Count the axes along which the window slides."""
        return len(self.size)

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
        return self.is_static() and all([before == after for before, after in self.padding])

    def is_widely_padded(self) -> bool:
        """Tell whether some margin is known to be wide enough to hold the whole window."""
        for axis, pair in enumerate(self.padding):
            if any([type(width) is int and width >= self.extent(axis) for width in pair]):
                return True
        return False

    # Lengths.

    def extent(self, axis: int) -> Dimension:
        """Return the length that the window covers, with the gaps of its dilation."""
        return (self.size[axis] - 1) * self.dilation[axis] + 1

    def padded_lengths(self, lengths: Sequence[Dimension]) -> list[Dimension]:
        return [length + sum(self.padding[axis]) for axis, length in enumerate(lengths)]

    def output_lengths(self, lengths: Sequence[Dimension]) -> list[Dimension]:
        """Count the places at which the window stops, along each spatial axis of an input."""
        return [
            (length - self.extent(axis)) // self.stride[axis] + 1
            for axis, length in enumerate(self.padded_lengths(lengths))
        ]

    def span(self, steps: Sequence[Dimension]) -> list[Dimension]:
        """Return the least lengths of an input on which the window stops so many times."""
        return [
            (count - 1) * self.stride[axis] + self.extent(axis) - sum(self.padding[axis])
            for axis, count in enumerate(steps)
        ]

    # Other windows.

    def with_padding(self, padding: Margins) -> "Window":
        return Window(self.size, self.stride, self.dilation, padding)

    def unpadded(self) -> "Window":
        return self.with_padding(no_margins(self.rank()))

    def split(self) -> tuple["Window", "Window"]:
        """Return the window along the first axis alone, and that along the others."""
        first = Window(self.size[:1], self.stride[:1], self.dilation[:1], self.padding[:1])
        others = Window(self.size[1:], self.stride[1:], self.dilation[1:], self.padding[1:])
        return first, others

    def as_row(self) -> "Window":
        """Turn a window along one axis into one that slides along each row of an image."""
        return Window(
            [1, *self.size], [1, *self.stride], [1, *self.dilation], [(0, 0), *self.padding]
        )

    def as_column(self) -> "Window":
        """Turn a window along one axis into one that slides down each column of an image."""
        return Window(
            [*self.size, 1], [*self.stride, 1], [*self.dilation, 1], [*self.padding, (0, 0)]
        )
