"""The library's exceptions, and the wording that their messages share."""

from collections.abc import Iterable

from crosstensor._base.pickling import in_types


class Error(Exception):
    """The base of every error that is crosstensor's own."""

    __module__ = "crosstensor"
    # tf.function keeps the class of an error only if it has this very constructor.
    __init__ = Exception.__init__


class BackendError(Error, ValueError):
    """A backend is unknown, missing or broken, or two of them meet in one call."""

    __module__ = "crosstensor"


class DeviceError(Error, ValueError):
    """A device is unknown or not there."""

    __module__ = "crosstensor"


class ConversionError(Error, ValueError):
    """Data cannot become what was asked for without losing its meaning."""

    __module__ = "crosstensor"


class ShapeError(Error, ValueError):
    """A shape is impossible, or does not fit another."""

    __module__ = "crosstensor"


class UnsupportedError(Error, NotImplementedError):
    """A backend cannot do what was asked."""

    __module__ = "crosstensor"


class CompilationWarning(UserWarning):
    """A function of `xt.jit` runs without its backend's compiler."""

    __module__ = "crosstensor"


@in_types
class AxisError(ShapeError, IndexError):
    """An axis is out of range."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    """Return " (did you mean ...?)" if `typed` resembles one of the known names."""
    from difflib import get_close_matches

    known = list(known)
    abbreviations = sorted([name for name in known if len(name) > 2 and typed.startswith(name)])
    close = get_close_matches(typed[:64], known, n=1) or abbreviations[-1:]
    return f" (did you mean {close[0]!r}?)" if close else ""


def type_name(value: object) -> str:
    """Return the name by which a user knows the class of `value`."""
    cls = type(value)
    package = cls.__module__.partition(".")[0]
    return cls.__name__ if package == "builtins" else f"{package}.{cls.__name__}"


def a_type(value: object) -> str:
    """Return the class of `value` with its article: "an int", "a torch.Tensor"."""
    name = type_name(value)
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"
