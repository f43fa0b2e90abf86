"""Comparing objects by identity, as their own `==` may be missing, slow or elementwise."""

import operator
from collections.abc import Sequence


class ByIdentity:
    """A key that keeps an object alive, and equals another key for the same object."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ByIdentity) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


def are_identical(these: Sequence[object], those: Sequence[object]) -> bool:
    """Tell whether two sequences hold the very same objects, in the same order."""
    return len(these) == len(those) and all(map(operator.is_, these, those))
