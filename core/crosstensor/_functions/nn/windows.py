"""The rules that place a window on an input, which convolution and pooling share.

A rule reads the input as a `SpatialInput`, and its options as a `Window` with no padding. The
input then turns "same" into widths, and widens those for a last window that hangs over the end.
So a kernel sees only plain padding.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from crosstensor._base.errors import ShapeError
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import read_shape, static_part
from crosstensor._calls.operands import Operand
from crosstensor._calls.options import choice
from crosstensor._functions.nn.arguments import dims_of, integers
from crosstensor._kernels.nn.window import Margins, Window, no_margins
from crosstensor._runtime.adapter import Adapter

Sizes: TypeAlias = int | Sequence[int]
"""One number for all spatial axes, or one for each."""

Padding: TypeAlias = Sizes | Margins | str
"""The padding that the functions of any rank take. It is one of these:

- widths for both ends of each axis, "valid" or "same", as in `xt.nn`;
- "same_lower", which is "same" with any odd element before the axis;
- a pair of widths for each axis. A negative one cuts elements off.
"""

Rounding: TypeAlias = Literal["floor", "ceil", "full"]
"""Whether a last window may hang over the end of the padding.

With "floor" it may not. With "ceil", which is torch's `ceil_mode`, it may if it starts before the
end of the input. With "full" it may wherever it starts.
"""

_AXIS_NAMES = {1: "length", 2: "rows, columns", 3: "depth, rows, columns"}
_LONGEST_STRIDE = 2**30


class SpatialInput:
    """An input with `rank` spatial axes, seen as the batch that a kernel takes."""

    def __init__(self, call: Call, x: Operand, rank: int, *, needs_batch: bool = False) -> None:
        layout = f"(batch, channels, {axis_names(rank)})"
        if needs_batch:
            dims = dims_of("input", x, layout, rank + 2, rank + 2)
        else:
            dims = dims_of("input", x, f"{layout}, or without the batch", rank + 1, rank + 2)
        if 0 in dims[-rank:]:
            raise ShapeError(f"an input of shape {dims} has no pixels; give it at least one")
        self._call = call
        self._lacks_batch = len(dims) == rank + 1
        self.cut: Margins | None = None
        """What negative padding cuts from the input, if anything."""

        shape = [1, *x.lengths] if self._lacks_batch else x.lengths
        self.operand = x
        self.rank = rank
        self.static_channels = dims[-rank - 1]
        self.batch = shape[0]
        self.channels = shape[1]
        self.lengths = shape[2:]

    def padded(self, window: Window, padding: Margins | str) -> Window:
        """Give a window its padding. Negative widths are cut from the input instead."""
        if isinstance(padding, str):
            margins = same_padding(self._call.adapter, window, self.lengths)
            if padding == "same_lower":
                margins = [(after, before) for before, after in margins]
            return window.with_padding(margins)

        cut = [(_negative_part(before), _negative_part(after)) for before, after in padding]
        if not any([before or after for before, after in cut]):
            return window.with_padding(padding)
        self.cut = cut
        self.lengths = [length - sum(cut[axis]) for axis, length in enumerate(self.lengths)]
        check_something_is_left(self.lengths, padding)
        pairs = zip(padding, cut, strict=True)
        return window.with_padding([(old[0] + by[0], old[1] + by[1]) for old, by in pairs])

    def fitted(self, window: Window, rounding: Rounding = "floor") -> Window:
        """Return a padded window as a kernel gets it, unless it has no place to stop."""
        if rounding != "floor":
            margins = [self._with_overhang(window, axis, rounding) for axis in range(self.rank)]
            window = window.with_padding(margins)
        check_fits(window, self.lengths)

        # Kernels overflow on a huge stride. Any that leads past the padded input does the same.
        strides = []
        for axis, length in enumerate(static_part(window.padded_lengths(self.lengths))):
            longest = _LONGEST_STRIDE if length is None else length
            strides.append(min(window.stride[axis], longest))
        return Window(window.size, strides, window.dilation, window.padding)

    def around(self, plan: Plan) -> Plan:
        """Turn a plan for the batch that a kernel takes into one for the input as it is given."""
        functions = self._call.adapter.functions
        layers = self._call.adapter.layers
        lacks_batch = self._lacks_batch
        cut = self.cut
        if cut is None and not lacks_batch:
            return plan

        def as_given(x: Tensor, *others: Tensor) -> Any:
            if lacks_batch:
                x = functions.expand_dims(x, 0)
            if cut is not None:
                x = layers.cropped(x, cut)
            result = plan(x, *others)
            if not lacks_batch:
                return result
            if type(result) is tuple:
                return tuple([functions.squeeze(part, (0,)) for part in result])
            return functions.squeeze(result, (0,))

        return as_given

    def pooled(self, lengths: Sequence[Dimension], pool: Plan) -> Plan:
        """As `around`, for a pool whose result has some spatial lengths."""
        if self.operand.is_empty:
            shape = [self.batch, self.channels, *lengths]
            return self.around(self._call.blank(self.operand, shape))
        return self._call.fused(self.around(pool))

    def _with_overhang(
        self, window: Window, axis: int, rounding: Rounding
    ) -> tuple[Dimension, Dimension]:
        """Widen the padding of an axis, so that one more window covers the elements left over."""
        at_least_zero = self._call.adapter.layers.at_least_zero
        before, after = window.padding[axis]
        stride = window.stride[axis]
        end_of_input = before + self.lengths[axis]
        room = end_of_input + after - window.extent(axis)
        last_step = (room + stride - 1) // stride
        if rounding == "ceil":
            last_step_inside = (end_of_input - 1) // stride
            last_step = last_step - at_least_zero(last_step - last_step_inside)
        return before, after + at_least_zero(last_step * stride - room)


def axis_names(rank: int) -> str:
    """Name the spatial axes, for a message."""
    return _AXIS_NAMES.get(rank, f"{rank} lengths")


def read_window(size: Sequence[Dimension], stride: Sizes, dilation: Sizes) -> Window:
    """Read a window with no padding."""
    rank = len(size)
    strides = integers("stride", stride, rank, 1)
    dilations = integers("dilation", dilation, rank, 1)
    return Window(size, strides, dilations, no_margins(rank))


def read_padding(padding: Sizes | str, rank: int) -> Margins | str:
    """Read the padding of a public function, as margins or as "same"."""
    if not isinstance(padding, str):
        return [(width, width) for width in integers("padding", padding, rank, 0)]
    if choice("padding", padding, ("same", "valid")) == "same":
        return "same"
    return no_margins(rank)


def read_any_padding(adapter: Adapter, padding: Any, rank: int) -> Margins | str:
    """Read a `Padding`, as margins, as "same" or as "same_lower"."""
    if isinstance(padding, str) and padding == "same_lower":
        return padding
    is_sequence = isinstance(padding, (tuple, list))
    if not (is_sequence and any([isinstance(entry, (tuple, list)) for entry in padding])):
        return read_padding(padding, rank)
    pairs = [read_shape(entry, adapter).given for entry in padding]
    if len(pairs) != rank or any([len(pair) != 2 for pair in pairs]):
        raise ShapeError(f"padding cannot be {padding!r:.64}; give {rank} pairs of widths")
    return [(before, after) for before, after in pairs]


def same_padding(adapter: Adapter, window: Window, lengths: Sequence[Dimension]) -> Margins:
    """Pad as TensorFlow does: for ceil(length / stride) steps, with any odd element after."""
    margins = []
    for axis, length in enumerate(lengths):
        stride = window.stride[axis]
        total = window.extent(axis) - 1
        if stride > 1:
            total = adapter.layers.at_least_zero(total - (length - 1) % stride)
        margins.append((total // 2, total - total // 2))
    return margins


def check_fits(window: Window, lengths: Sequence[Dimension]) -> None:
    """Refuse a window that is known to have no place to stop."""
    if _any_is_empty(window.output_lengths(lengths)):
        extents = static_part([window.extent(axis) for axis in range(window.rank())])
        raise ShapeError(
            f"a window that covers {tuple(extents)} does not fit an input of size "
            f"{tuple(static_part(lengths))} and its padding; "
            "give a larger input, more padding or a smaller window"
        )


def check_something_is_left(lengths: Sequence[Dimension], padding: object) -> None:
    """Refuse lengths of which padding is known to have cut all."""
    if _any_is_empty(lengths):
        raise ShapeError(f"padding {padding} cuts away a whole axis; give less")


def _any_is_empty(lengths: Sequence[Dimension]) -> bool:
    return any([type(length) is int and length < 1 for length in lengths])


def _negative_part(width: Dimension) -> int:
    """A width that is unknown until run time must not be negative."""
    return -width if type(width) is int and width < 0 else 0
