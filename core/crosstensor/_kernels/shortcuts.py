"""A framework's own versions of those NumPy functions that the core composes of several kernels.

A kernel has to be right under every transform, and a shortcut need not be. It gets only plain
eager tensors on the CPU, of one dtype, through which no gradient flows. Any other call runs the
composition.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.typing import Tensor
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.declarations import served_by

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions


class Shortcuts(Capability):
    shortcuts: Mapping[str, Any] = {}
    """Functions as `native` gives them, by NumPy's name. Each returns NumPy's result, or None to
    leave the call to the composition. The tensors come first, and have been checked."""

    def by_shortcut(
        self: Functions, name: str, tensors: Sequence[Tensor], options: Sequence[Any]
    ) -> Tensor | None:
        """Run a shortcut on tensors of one dtype. Return None if there is none for them.

        | names | arguments |
        |---|---|
        | angle, exp2, fmax, fmin, fmod, heaviside, logaddexp2 | the ufunc's operands |
        | argsort (which is stable), maximum.accumulate, minimum.accumulate | x, axis |
        | nanmax, nanmin | x, axis, keepdims |
        | convolve | signal, kernel, mode |
        | partition | x, places, axis |
        | sliding_window_view | x, width, axis |
        """
        shortcut = self.shortcuts.get(name)
        if shortcut is None or disguises_arrays():
            return None
        for x in tensors:
            is_plain = self.is_readable(x) and self.fast_path(type(x)) is not None
            if not is_plain or self.adapter.tracing.carries_gradient(x):
                return None
        if self.adapter.dtype(tensors[0]).name not in served_by(shortcut):
            return None
        return shortcut(*tensors, *options)
