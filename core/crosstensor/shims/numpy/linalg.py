"""`numpy.linalg` on Arrays."""

from typing import Any

from numpy.linalg import LinAlgError

from crosstensor.shims.numpy._members import members, missing

_own = members("linalg") | {"LinAlgError": LinAlgError}
globals().update(_own)

__all__ = sorted(_own)


def __getattr__(name: str) -> Any:
    raise missing(__name__, name, __all__)
