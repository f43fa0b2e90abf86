"""The kernels behind `xt.random`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from crosstensor._base.threefry import PARITY, ROTATIONS
from crosstensor._base.typing import Tensor
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.formulas.unsigned import shift_left, shift_right
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions


class Random(Capability):
    """A key is two int32 words."""

    draws_on_host = True
    """Whether NumPy is to make the bits wherever the key's value is known."""

    @kernel((), "exact", ())
    def key_words(self: Functions, key: Tensor) -> Tensor:
        """Return the integers inside a key whose dtype is the framework's own."""
        return key

    @kernel({"int"}, "exact")
    def threefry(self: Functions, key: Tensor, counters: Tensor) -> Sequence[Tensor]:
        """Encrypt the pair (0, c) for each int32 counter, and return both words of each result."""
        first, second = [Term(self, word) for word in self.unstack(key, 0)]
        schedule = [first, second, first ^ second ^ PARITY] * 3
        a = first
        b = Term(self, counters) + second
        for group, rotations in enumerate(ROTATIONS, 1):
            for count in rotations:
                a = a + b
                rotated = shift_left(b, count) | shift_right(b, 32 - count)
                b = rotated ^ a
            a = a + schedule[group]
            b = b + (schedule[group + 1] + group)
        return a.tensor, b.tensor
