"""The state that the old frameworks kept: whether a model is in training, and a random stream.

Eager code draws from one global stream of keys. While `Block.apply_weights` runs, `modes.pure_call`
holds the weights and the key that it was given, and blocks read those in place of their own
parameters and of the stream. That is what makes the call pure.
"""

from __future__ import annotations

import secrets
import threading
from itertools import count
from typing import Any

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._functions.random.generator import refuse_if_frozen
from crosstensor._runtime.scope import SETTINGS


class Stream:
    """The keys that follow from a seed, for eager code."""

    def __init__(self, seed: int) -> None:
        self.restart(seed)

    def restart(self, seed: int) -> None:
        self._seed = seed
        self._draws = count()

    def next_key(self) -> Tensor:
        """Return a new key. It is NumPy's, so that any backend adopts it."""
        refuse_if_frozen()
        with xt.use("numpy"):
            first = xt.random.key(self._seed)
            return xt.random.fold_in(first, next(self._draws))


class PureCall:
    """What `apply_weights` was given. It stands in for the weights and for the global stream."""

    def __init__(self, weights: dict[Any, Any], key: Tensor) -> None:
        self.weights = weights
        self._key = key
        self._draws = 0

    def next_key(self) -> Tensor:
        if self._key is None:
            raise TypeError(
                "this block draws random numbers; give apply_weights a key=, from xt.random.key"
            )
        self._draws += 1
        return xt.random.fold_in(self._key, self._draws)


class _Modes(threading.local):
    # This is no ContextVar, as torch.compile could not follow one.
    def __init__(self) -> None:
        self.is_training = False
        self.is_paused = False
        self.pure_call: PureCall | None = None
        self.device: str | None = None


modes = _Modes()
# `xt.jit` traces a function anew when one of these has changed.
SETTINGS.append(lambda: (modes.is_training, modes.is_paused, modes.pure_call, modes.device))
stream = Stream(secrets.randbits(31))


def next_key() -> Tensor:
    """Return the key for MXNet's next draw."""
    call = modes.pure_call
    return stream.next_key() if call is None else call.next_key()


def dropped(x: Tensor, rate: float, mask_shape: Any, key: Tensor) -> Tensor:
    """Apply dropout, with a mask that broadcasts against `x`."""
    ones = xt.ones(mask_shape, dtype=xt.dtype(x), like=x)
    return xt.multiply(x, xt.nn.dropout(ones, rate, key=key))
