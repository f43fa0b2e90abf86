"""What the capabilities have in common."""

from typing import TYPE_CHECKING

from crosstensor._base.errors import UnsupportedError

if TYPE_CHECKING:
    from crosstensor._runtime.adapter import Adapter


class Capability:
    """One area of what a backend can do."""

    def __init__(self, adapter: "Adapter") -> None:
        self.adapter = adapter

    def unsupported(self, what: str) -> UnsupportedError:
        """Return the error for something that this backend cannot do."""
        return UnsupportedError(
            f"the {self.adapter.name} backend does not support {what}; "
            "move the tensor to one that does with xt.to"
        )
