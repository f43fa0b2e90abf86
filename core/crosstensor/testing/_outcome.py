"""What the conformance suite reports."""

from typing import NamedTuple


class Outcome(NamedTuple):
    """How one function fared on one backend."""

    function: str
    passed: int
    """The number of cases that gave the right result."""
    failures: list[str]
    """For each case that failed, the call and what is wrong with its result."""
    unsupported: list[str]
    """For each case that the backend refused, its reason."""

    @property
    def status(self) -> str:
        """The worst that befell a case: "failed", "unsupported" or "passed"."""
        if self.failures:
            return "failed"
        return "unsupported" if self.unsupported else "passed"
