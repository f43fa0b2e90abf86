"""What `xt.jit` must keep of an eager call besides its values: errors, numbers and writes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from crosstensor._array.wrapping import unwrap, wrap
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.registry import adapter_named
from crosstensor._transforms.compilation import jit
from crosstensor.testing._checks.reference import (
    as_tensors,
    first_difference,
    on_host,
    tolerance_of,
)
from crosstensor.testing._suite.cases import Case
from crosstensor.testing._suite.running import as_function_of_tensors, describe
from crosstensor.testing._trials import MISTAKES, REFUSALS, Trial, quietly_on, raised

_BAD_CALLS = 3
# The first ones fit, so that the later ones meet a function that is already compiled.
_NUMBERS = {
    "uint8": (3, 200, 256, -1, 2**40, 2.5),
    "int32": (3, -1, 2**31, 2**24 + 1, True),
    "float32": (0.5, 1e-8, 1e39, 3, 2**40),
}


def trials(
    function: str, backend: str, cases: Sequence[Case], random: np.random.Generator
) -> Iterator[Trial]:
    """Yield the trials that are made from some traceable cases, which raise nothing."""
    shuffled = [cases[i] for i in random.permutation(len(cases))]
    if adapter_named(backend).inventory.default_device() == "cpu":
        yield from islice(_with_bad_values(function, shuffled), _BAD_CALLS)
    yield from _with_numbers_as_operands(function, shuffled, random)
    yield from islice(_with_numbers_as_options(function, shuffled), 1)
    yield from islice(_with_writes(function, shuffled), 2)


def _attempted(call: Callable[..., Any], *args: Any) -> Any:
    """Return a call's result, or the error with which it points out a mistake."""
    try:
        return call(*args)
    except REFUSALS:
        raise
    except MISTAKES as error:
        return error


def _difference(compiled: Any, eager: Any) -> str | None:
    """Compare two outcomes, each a result or an error."""
    if isinstance(eager, Exception):
        if type(compiled) is type(eager):
            return None
        found = raised(compiled) if isinstance(compiled, Exception) else "gives a result"
        return f"{found}, where eager code raises {type(eager).__name__}"
    if isinstance(compiled, Exception):
        return raised(compiled)
    actual = on_host(compiled)
    expected = on_host(eager)
    for ours, theirs in zip(actual, expected, strict=False):
        if ours.dtype != theirs.dtype:
            return f"has dtype {ours.dtype} where eager code gives {theirs.dtype}"
    return first_difference(actual, expected, tolerance_of(expected))


# Values that raise.


def _with_bad_values(function: str, cases: Sequence[Case]) -> Iterator[Trial]:
    """Spoil one argument of a case, in each way that makes the NumPy backend raise."""
    found = set()
    for case in cases:
        apply, given = as_function_of_tensors(function, case)
        for place, x in enumerate(given):
            for change, spoiled in _spoiled(x):
                if (place, change) in found:
                    continue
                arrays = [*given[:place], spoiled, *given[place + 1 :]]
                with quietly_on("numpy"):
                    error = _attempted(apply, *as_tensors(arrays))
                if isinstance(error, Exception):
                    found.add((place, change))
                    text = f"{describe(function, case)} under jit, with {change} in tensor {place}"
                    yield Trial(text, partial(_raises, apply, arrays, error))


def _spoiled(x: HostArray) -> Iterator[tuple[str, HostArray]]:
    if x.size and x.dtype.kind in "iu":
        for value in (100, -100) if x.dtype.kind == "i" else (100,):
            spoiled = x.copy()
            spoiled.flat[-1] = value
            yield str(value), spoiled
    elif x.size and x.dtype == "float32" and x.ndim > 1:
        yield "zeros", np.zeros_like(x)


def _raises(apply: Callable[..., Any], arrays: Sequence[HostArray], error: Exception) -> str | None:
    return _difference(_attempted(jit(apply), *as_tensors(arrays)), error)


# Python's numbers.


def _with_numbers_as_operands(
    function: str, cases: Sequence[Case], random: np.random.Generator
) -> Iterator[Trial]:
    """Put numbers in the place of one operand of an elementwise function of two."""
    pairs = [case for case in cases if case.is_pointwise and len(case.args) == 2]
    for name, numbers in _NUMBERS.items():
        case = next((each for each in pairs if _are_all(each.args, name)), None)
        if case is None:
            continue
        apply = as_function_of_tensors(function, case)[0]
        x = np.array([1, 3, 7, 200], name)
        is_first = bool(random.integers(2))
        text = f"{function} of {name}{list(x.shape)}, {'after' if is_first else 'before'} a number"
        run = partial(_numbers_differ, _swapped(apply) if is_first else apply, x, numbers)
        yield Trial(f"{text} that is an argument under jit", run)


def _are_all(args: Sequence[Any], name: str) -> bool:
    return all(isinstance(x, np.ndarray) and x.dtype == name for x in args)


def _swapped(apply: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, number: apply(number, x)


def _numbers_differ(apply: Callable[..., Any], x: HostArray, numbers: Sequence[Any]) -> str | None:
    def asking(tensor: Tensor, number: Any) -> Any:
        is_number = isinstance(number, (int, float)) and np.isscalar(number)
        return apply(tensor, number if is_number else tensor)

    (tensor,) = as_tensors([x])
    for call, given in ((apply, numbers), (asking, numbers[:1])):
        compiled = jit(call)
        for number in given:
            outcomes = [_attempted(each, tensor, number) for each in (compiled, call)]
            if fault := _difference(*outcomes):
                return f"with {number!r}{' and isinstance' * (call is asking)}, it {fault}"
    return None


def _with_numbers_as_options(function: str, cases: Sequence[Case]) -> Iterator[Trial]:
    """Pass those options of a case that are numbers, such as an axis, as arguments."""
    for case in cases:
        numbers = {key: x for key, x in case.options.items() if type(x) in (int, float)}
        if numbers and not any(isinstance(x, np.ndarray) for x in case.options.values()):
            text = f"{describe(function, case)} under jit, with its numbers as arguments"
            yield Trial(text, partial(_options_differ, function, case, numbers))


def _options_differ(function: str, case: Case, numbers: dict[str, Any]) -> str | None:
    apply, arrays = as_function_of_tensors(function, case)

    def call(tensors: Sequence[Tensor], given: dict[str, Any]) -> Any:
        kept = {key: x if isinstance(x, type(numbers[key])) else None for key, x in given.items()}
        return apply(*tensors, **kept)

    tensors = as_tensors(arrays)
    return _difference(_attempted(jit(call), tensors, numbers), apply(*tensors))


# Writes to arguments.


def _with_writes(function: str, cases: Sequence[Case]) -> Iterator[Trial]:
    """Store a case's result in its first argument, and return something else."""
    for case in cases:
        apply, arrays = as_function_of_tensors(function, case)
        result = case.expected
        first = arrays[0]
        if not isinstance(result, np.ndarray) or case.view is not None:
            continue
        is_alike = result.shape == first.shape and result.dtype == first.dtype
        if is_alike and first_difference([first], [result], 0) is not None:
            for store, where in ((_into_array, "an Array"), (_into_list, "a list")):
                text = (
                    f"{describe(function, case)} under jit, stored in {where} that is an argument"
                )
                yield Trial(text, partial(_write_is_lost, apply, arrays, store))


def _into_array(given: list[Any], result: Tensor) -> None:
    given[0][...] = result


def _into_list(given: list[Any], result: Tensor) -> None:
    given[0] = wrap(result)


def _write_is_lost(
    apply: Callable[..., Any], arrays: Sequence[HostArray], store: Callable[..., None]
) -> str | None:
    def step(given: list[Any]) -> Any:
        old = given[0].copy()
        store(given, apply(*unwrap(given)))
        return old

    given = wrap(as_tensors(arrays))
    expected = on_host(apply(*as_tensors(arrays)))
    try:
        jit(step)(given)
    except UnsupportedError:
        return None
    if first_difference(on_host(unwrap(given[0])), expected, 0) is None:
        return None
    return "the write is lost: the caller does not see it, and nothing is raised"
