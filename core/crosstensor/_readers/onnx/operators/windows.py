"""The attributes that place a window, which convolution and pooling share."""

import crosstensor as xt
from crosstensor._functions.nn.windows import Padding
from crosstensor._graph.tensors import Ints, chosen
from crosstensor._kernels.nn.window import Margins, Window, no_margins

_AUTO_PADS = {"NOTSET": None, "VALID": "valid", "SAME_UPPER": "same", "SAME_LOWER": "same_lower"}


def read_padding(auto_pad: str, pads: Ints | None) -> Padding:
    return chosen("auto_pad", auto_pad, _AUTO_PADS) or read_pads(pads) or 0


def read_pads(pads: Ints | None) -> Margins:
    """Pair the widths of `pads`, which lists those before each axis and then those after."""
    if not pads:
        return []
    rank = len(pads) // 2
    return list(zip(pads[:rank], pads[rank:], strict=True))


def read_window(
    lengths: Ints, kernel: Ints, strides: Ints | None, dilations: Ints | None, pads: Ints | None
) -> Window:
    """Read a window with explicit padding, for an input of some spatial lengths."""
    rank = len(kernel)
    if len(lengths) != rank:
        raise xt.ShapeError(
            f"a window of {rank} axes needs a tensor of {rank + 2}, not {len(lengths) + 2}; "
            "check the inputs' ranks"
        )
    ones = [1] * rank
    return Window(kernel, strides or ones, dilations or ones, read_pads(pads) or no_margins(rank))
