"""The error for a name that a shim lacks."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from crosstensor._base.errors import suggestion

_STATEFUL = ("update", "set_value", "batch_set_value", "moving_average_update")
_BY_PHASE = ("learning_phase", "set_learning_phase")
# The shims that have a page of their own. The others are in docs/migrating.md.
_PAGES = {"mxnet": "mxnet", "mxnet_nd": "mxnet", "keras_backend": "keras", "tensorflow": "keras"}


def missing(module: str, name: str, present: Iterable[str]) -> AttributeError:
    """Say that a shim has no such name, why if that is by design, and where to look."""
    shim = module.removeprefix("crosstensor.shims.").partition(".")[0]
    hint = _reason(name.lower()) or suggestion(name, present)
    return AttributeError(
        f"{module} has no {name!r}{hint}; for what it has, and what to write instead, "
        f"see docs/{_PAGES.get(shim, 'migrating')}.md"
    )


def lookup(module: str, present: Sequence[str]) -> Callable[[str], Any]:
    """Make a module's `__getattr__`, which says where to look for a name that is missing."""

    def refuse(name: str) -> Any:
        raise missing(module, name, present)

    return refuse


def left_out_of_keras(module: str) -> Callable[[str], Any]:
    """Make the `__getattr__` of a module of `tf.keras` that has no name at all."""

    def refuse(name: str) -> Any:
        if name.startswith("_") and name != "__all__":  # Tools ask every module for such names.
            raise AttributeError(f"{module} has no {name!r}")
        # `from ... import` would drop the message of an AttributeError.
        raise ImportError(
            f"{module} has no {name!r}: of tf.keras the shim has only `backend`, beside tf's "
            "functions of tensors, tf.math, tf.linalg and tf.nn; write it with those, or see "
            "docs/keras.md"
        )

    return refuse


def _reason(name: str) -> str:
    if name.startswith(_STATEFUL):
        return ", as crosstensor writes to no tensor"
    if name in _BY_PHASE:
        return ", as crosstensor has no learning phase"
    return ""
