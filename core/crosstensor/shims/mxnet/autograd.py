"""`mxnet.autograd`: the training mode. Gradients come from `xt.grad`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NoReturn

import crosstensor as xt
from crosstensor.shims._modes import modes

__all__ = [
    "Function",
    "backward",
    "grad",
    "is_recording",
    "is_training",
    "pause",
    "predict_mode",
    "record",
    "set_training",
    "train_mode",
]

HOW_TO_TRAIN = """train through xt.grad:

    def loss(weights, x, y, key):
        output, statistics = net.apply_weights(weights, x, key=key, training=True)
        return xt.mean(loss_block(output, y)), statistics

    weights = xt.parameters(net)
    grads, statistics = xt.grad(loss, has_aux=True)(weights, x, y, xt.random.key(0))
    weights = xt.tree.map(lambda w, g: w - 0.1 * g, weights, grads) | statistics
    xt.load_parameters(net, weights)"""


def record(*args: Any, **kwargs: Any) -> NoReturn:
    """Raise an error that shows how to train."""
    raise xt.UnsupportedError(f"MXNet's tape and optimisers are not in this shim; {HOW_TO_TRAIN}")


backward = grad = record


class Function:
    """A module that subclasses this can be imported. Making an instance raises."""

    def __init__(self) -> None:
        raise xt.UnsupportedError("MXNet's tape is not in this shim; use xt.custom_vjp")


def is_training() -> bool:
    """Tell whether dropout is active, and batch normalisation uses the batch's statistics."""
    return modes.is_training


def is_recording() -> bool:
    """Tell whether `apply_weights` is running in training, the nearest thing to `record` here."""
    return modes.is_training and modes.pure_call is not None


def set_training(train_mode: bool) -> bool:
    """Set the mode for this thread, and return the previous one."""
    previous = modes.is_training
    modes.is_training = bool(train_mode)
    return previous


def train_mode() -> AbstractContextManager[None]:
    """Run a `with` block in training."""
    return _mode(True)


def predict_mode() -> AbstractContextManager[None]:
    """Run a `with` block in inference."""
    return _mode(False)


@contextmanager
def pause(train_mode: bool = False) -> Iterator[None]:
    """Run a `with` block in a mode. No gradient flows through what `nd` computes there."""
    was_paused = modes.is_paused
    modes.is_paused = True
    try:
        with _mode(train_mode):
            yield
    finally:
        modes.is_paused = was_paused


@contextmanager
def _mode(is_on: bool) -> Iterator[None]:
    previous = set_training(is_on)
    try:
        yield
    finally:
        set_training(previous)
