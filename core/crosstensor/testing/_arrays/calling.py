"""A whole program as one function, under `xt.portable` and `xt.jit`.

The twins of a run line by line tell what it must return, and which arguments it writes to. Such an
argument must be returned, or the caller must see the write, or the call must be refused.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from crosstensor._array.wrapping import portable, wrap
from crosstensor._base.errors import UnsupportedError
from crosstensor._transforms.compilation import jit
from crosstensor.testing._arrays.agreement import exact_difference
from crosstensor.testing._arrays.twins import MismatchError, Twins, is_view_of, values_of
from crosstensor.testing._checks.reference import as_tensors, first_difference, tolerance_of
from crosstensor.testing._trials import REFUSALS, raised


class Caller(NamedTuple):
    """A way to call a program."""

    source: str
    decorate: Callable[[Callable[..., Any]], Callable[..., Any]]
    gives_arrays: bool
    compiles: bool


PORTABLE = (
    Caller("xt.portable(f)(*tensors)", portable, gives_arrays=False, compiles=False),
    Caller("xt.portable(f)(*xt.wrap(tensors))", portable, gives_arrays=True, compiles=False),
)
COMPILED = (
    Caller("xt.jit(f)(*xt.wrap(tensors))", jit, gives_arrays=True, compiles=True),
    Caller(
        "xt.jit(xt.portable(f))(*tensors)",
        lambda f: jit(portable(f)),
        gives_arrays=False,
        compiles=True,
    ),
)


def check_call(caller: Caller, twins: Twins, returned: Sequence[str]) -> None:
    """Call the program that some twins have run, and raise MismatchError if it does otherwise."""
    script = twins.script
    tensors = as_tensors(list(script.inputs.values()))
    arguments = wrap(tensors) if caller.gives_arrays else tensors
    try:
        results = caller.decorate(script.function(returned))(*arguments)
    except Exception as error:
        _judge(error, caller, twins, returned)
        return
    if twins.error is not None:
        raise MismatchError(f"the call goes through, where line by line it {raised(twins.error)}")
    for name in returned:
        fault = _difference(results[name], twins.expected[name])
        if fault is not None:
            raise MismatchError(f"the returned {name} {fault}")
    for name, tensor, argument in zip(script.inputs, tensors, arguments, strict=True):
        if exact_difference(values_of(tensor), script.inputs[name]) is not None:
            raise MismatchError(f"the tensor that was given as {name} has changed")
        twin = twins.expected[name]
        is_seen = _difference(argument, twin) is None
        is_returned = any(is_view_of(twins.expected[each], twin) for each in returned)
        must_be_seen = caller.gives_arrays and not caller.compiles
        if not is_seen and (must_be_seen or not is_returned):
            raise MismatchError(f"a write to the argument {name} is lost")


def _judge(error: Exception, caller: Caller, twins: Twins, returned: Sequence[str]) -> None:
    if twins.error is not None and isinstance(error, type(twins.error)):
        return
    if isinstance(error, UnsupportedError) and _would_lose_a_write(caller, twins, returned):
        return
    if isinstance(error, REFUSALS):
        raise error
    raise MismatchError(f"the call {raised(error)}")


def _would_lose_a_write(caller: Caller, twins: Twins, returned: Sequence[str]) -> bool:
    if caller.gives_arrays and not caller.compiles:
        return False
    kept = [twins.expected[name] for name in twins.script.inputs if name not in returned]
    return any(is_view_of(target, x) for target in twins.written for x in kept)


def _difference(result: Any, twin: Any) -> str | None:
    actual = values_of(result)
    expected = np.asarray(twin)
    if actual.dtype.kind not in "fc":
        return exact_difference(actual, expected)
    return first_difference([actual], [expected], tolerance_of([actual]))
