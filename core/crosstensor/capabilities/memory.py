"""Host memory, for an `Exchange`."""

from crosstensor._base.memory import (
    ALIGNMENT,
    Exported,
    ExportedIn,
    aligned_empty,
    is_packed,
    is_writable_in_place,
    private_copy,
    unlocked,
)

__all__ = [
    "ALIGNMENT",
    "Exported",
    "ExportedIn",
    "aligned_empty",
    "is_packed",
    "is_writable_in_place",
    "private_copy",
    "unlocked",
]
