"""Keras's settings. They belong to this shim: no keras.json is read, and no framework is told."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from crosstensor._calls.options import choice
from crosstensor._runtime.scope import SETTINGS

_DATA_FORMATS = ("channels_last", "channels_first")


@dataclass
class _Settings:
    epsilon: float = 1e-7
    floatx: str = "float32"
    data_format: str = "channels_last"


_settings = _Settings()
# `xt.jit` traces a function anew when one of these has changed.
SETTINGS.append(lambda: (_settings.epsilon, _settings.floatx, _settings.data_format))


def epsilon() -> float:
    """Return the small number that keeps logarithms and quotients finite: at first 1e-7."""
    return _settings.epsilon


def set_epsilon(value: float) -> None:
    """Change `epsilon`, for the whole process."""
    _settings.epsilon = value


def floatx() -> str:
    """Return the name of the default float: at first "float32"."""
    return _settings.floatx


def set_floatx(value: str) -> None:
    """Change `floatx`, for the whole process."""
    _settings.floatx = choice("floatx", str(value), ("float16", "float32", "float64"))


def image_data_format() -> str:
    """Return where images have their channels by default: at first "channels_last"."""
    return _settings.data_format


def set_image_data_format(data_format: str) -> None:
    """Change `image_data_format`, for the whole process."""
    _settings.data_format = choice("data_format", data_format, _DATA_FORMATS)


def backend() -> str:
    """Return "tensorflow", whose meanings the functions have on every backend.

    Code that asks, in order to allow for Theano's or CNTK's conventions, so takes the right branch.
    """
    return "tensorflow"


def name_scope(name: str) -> AbstractContextManager[str]:
    """Return a context that changes nothing: names label the nodes of a graph, and no value."""
    return nullcontext(name)


def are_channels_last(data_format: str | None) -> bool:
    """Read a `data_format` argument."""
    given = image_data_format() if data_format is None else data_format
    return choice("data_format", given, _DATA_FORMATS) == "channels_last"
