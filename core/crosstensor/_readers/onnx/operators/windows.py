"""The geometry of a sliding window, which convolution and pooling share."""

from itertools import product
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._graph.tensors import Ints, chosen, padded


class Window:
    """A window over axes of given lengths."""

    def __init__(
        self,
        lengths: Ints,
        kernel: Ints,
        strides: Ints | None = None,
        dilations: Ints | None = None,
        pads: Ints | None = None,
        auto_pad: str = "NOTSET",
        ceil_mode: int = 0,
    ) -> None:
        count = len(kernel)
        if len(lengths) != count:
            raise xt.ShapeError(
                f"a window of {count} axes needs a tensor of {count + 2}, not {len(lengths) + 2}; "
                "check the inputs' ranks"
            )
        self.kernel = tuple(kernel)
        self.strides = tuple(strides or [1] * count)
        self.dilations = tuple(dilations or [1] * count)
        self.spans = [(k - 1) * d + 1 for k, d in zip(kernel, self.dilations, strict=True)]
        self.pads: list[tuple[int, int]] = []
        self.overhangs: list[int] = []
        """How far the last window reaches beyond the padding, when its count is rounded up."""
        self.counts: list[int] = []
        is_same = chosen("auto_pad", auto_pad, _IS_SAME)
        for i, (n, span, stride) in enumerate(zip(lengths, self.spans, self.strides, strict=True)):
            low, high = (pads[i], pads[count + i]) if pads and auto_pad != "VALID" else (0, 0)
            if is_same:
                low, high = halves(max((-(-n // stride) - 1) * stride + span - n, 0), auto_pad)
            steps = (n + low + high - span + (stride - 1 if ceil_mode else 0)) // stride
            steps -= bool(ceil_mode) and steps * stride >= n + low
            self.pads.append((low, high))
            self.overhangs.append(max(steps * stride + span - (n + low + high), 0))
            self.counts.append(steps + 1)

    def even_padding(self) -> tuple[int, ...] | None:
        """Return the padding of each axis, if both of its ends have the same."""
        is_even = all([low == high >= 0 for low, high in self.pads])
        return tuple([low for low, _ in self.pads]) if is_even else None

    def extend(self, x: Tensor, fill: Any) -> Tensor:
        """Pad a tensor so that every window is within it."""
        ends = zip(self.pads, self.overhangs, strict=True)
        return padded(x, [(low, high + more) for (low, high), more in ends], fill)

    def taps(self, extended: Tensor) -> list[Tensor]:
        """Return, for each position in the window, what it sees at every step."""
        axes = list(zip(self.dilations, self.strides, self.counts, strict=True))
        slices = [
            [slice(i * d, i * d + (n - 1) * s + 1, s) for i in range(k)]
            for k, (d, s, n) in zip(self.kernel, axes, strict=True)
        ]
        return [xt.getitem(extended, (..., *index)) for index in product(*slices)]


_IS_SAME = {"NOTSET": False, "VALID": False, "SAME_UPPER": True, "SAME_LOWER": True}


def halves(total: int, auto_pad: str) -> tuple[int, int]:
    """Share padding between the ends of an axis."""
    low = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
    return low, total - low
