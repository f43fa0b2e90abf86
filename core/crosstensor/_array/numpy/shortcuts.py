"""Taking a backend's own version of one of NumPy's functions, where it has one for the call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import alike
from crosstensor._array.results import as_new
from crosstensor._base.compilers import disguises_arrays
from crosstensor._runtime.owners import adapter_of


def by_shortcut(name: str, operands: Sequence[Any], *options: Any) -> Array | None:
    """Return what a shortcut gives, in C order, or None. The operands are Arrays and numbers."""
    if disguises_arrays():
        return None
    arrays = [x for x in operands if isinstance(x, Array)]
    adapter = adapter_of(arrays[0]._value())
    if name not in adapter.functions.shortcuts:
        return None
    if any([adapter_of(x._value()) is not adapter for x in arrays]):
        return None
    if len(arrays) < len(operands) or len({xt.dtype(x) for x in arrays}) > 1:
        arrays = alike(*operands)
    found = adapter.functions.by_shortcut(name, [x._value() for x in arrays], options)
    return None if found is None else as_new(Array(found))


def with_shortcut(name: str, formula: Callable[..., Array]) -> Callable[..., Array]:
    """Put an elementwise shortcut before a formula, for operands that need no broadcasting."""

    def apply(*operands: Any) -> Array:
        arrays = [x for x in operands if isinstance(x, Array)]
        shapes = [x._dims() for x in arrays]
        are_alike = bool(shapes[0]) and all([dims == shapes[0] for dims in shapes])
        found = by_shortcut(name, operands) if are_alike else None
        return formula(*operands) if found is None else as_new(found, "elementwise", arrays)

    return apply
