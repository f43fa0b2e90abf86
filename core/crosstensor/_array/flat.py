"""What `a.flat` is."""

from __future__ import annotations

import math
from typing import Any

from crosstensor import _functions as xt
from crosstensor._array import marks
from crosstensor._array.array import Array
from crosstensor._array.operands import assigned
from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.typing import Tensor
from crosstensor._functions.constants import shape
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.wrappers import opened


class Flat(Array):
    """The elements of an Array in one line. As with NumPy's `flatiter`, an index gives a copy."""

    @classmethod
    def of(cls, x: Array) -> Flat:
        line = object.__new__(cls)
        line._tensor = xt.reshape(x._value(), (-1,))
        x._tie(line, "flat", xt.reshape, ((-1,),))
        line._is_usual = False  # So an operator asks `_around` for the class of its result.
        return line

    @classmethod
    def _around(cls, tensor: Tensor) -> Any:
        return Array._around(tensor)

    def __getitem__(self, index: Any, /) -> Any:
        picked = super().__getitem__(index)
        return picked if picked._view is None else marks.as_new(picked)

    def __setitem__(self, index: Any, value: Any, /) -> None:
        """Write values in their flat order, and start again with the first if there are too few."""
        x = self._value()
        value = assigned(value, x, is_wide=self._is_wide)
        index = opened(index)
        if find_adapter(value) is not None and adapter_of(value).rank(value):
            value = _cycled(value, shape(xt.getitem(x, index)))
        self._store(xt.set_at(x, index, value))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.copy().__reduce__()


exempt_from_rewriting(vars(Flat).values())


def _cycled(values: Tensor, dims: tuple[Any, ...]) -> Tensor:
    """Repeat or cut some values, so that they fill a shape."""
    line = xt.reshape(values, (-1,))
    have = shape(line)[0]
    needed = math.prod(dims)
    if type(have) is int and type(needed) is int and have != needed:
        if not have:
            raise ValueError("there are no values to write; give at least one")
        line = xt.getitem(xt.tile(line, (needed // have + 1,)), slice(needed))
    return line if len(dims) == 1 else xt.reshape(line, dims)
