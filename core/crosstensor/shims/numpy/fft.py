"""`numpy.fft` on Arrays."""

from typing import Any

from crosstensor.shims.numpy._members import members, missing

_own = members("fft")
globals().update(_own)

__all__ = sorted(_own)


def __getattr__(name: str) -> Any:
    raise missing(__name__, name, __all__)
