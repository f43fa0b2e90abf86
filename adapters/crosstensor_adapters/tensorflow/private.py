"""TensorFlow's private names. Without one, the backend is slower, or lacks one check."""

from contextlib import nullcontext
from pkgutil import resolve_name
from typing import Any


def _found(name: str, otherwise: Any) -> Any:
    try:
        return resolve_name(name)
    except (ImportError, AttributeError):
        return otherwise


EagerTensor = _found("tensorflow:__internal__.EagerTensor", type("Absent", (), {}))

may_record = _found("tensorflow.python.eager.record:could_possibly_record", lambda: True)
"""Tells whether any tape or forward accumulator may be active."""

has_onednn = _found("tensorflow.python.util._pywrap_util_port:IsMklEnabled", lambda: False)

xla_context = _found("tensorflow:__internal__.get_enclosing_xla_context", object)
"""Gives None if the graph that is being built is sure not to be compiled by XLA."""


class _NoWatcher(nullcontext[Any]):
    def __enter__(self) -> "_NoWatcher":
        return self

    def watched_variables(self) -> tuple[()]:
        return ()


VariableWatcher = _found("tensorflow.python.eager.record:VariableWatcher", _NoWatcher)
"""A `with` block that lists the variables read in it. Without it, a bridge misses one mistake."""
