"""Running random programs eagerly, compiled and differentiated, and shrinking one that fails."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.typing import HostArray, Tensor
from crosstensor._transforms.compilation import jit
from crosstensor.testing._checks.reference import first_difference, on_host
from crosstensor.testing._checks.slopes import Slopes, weighed
from crosstensor.testing._checks.transformed import together
from crosstensor.testing._programs.drawing import Draft, tolerance
from crosstensor.testing._programs.program import Chain
from crosstensor.testing._suite.cases import wide
from crosstensor.testing._trials import REFUSALS, Trial, quietly_on, raised

_COMPILED_AT_ONCE = 10
Values = dict[int, Any]


class _Mode(NamedTuple):
    fault: Callable[[Chain, Values], str | None]
    ending: list[str]
    """The last lines of a script that shows the fault."""


def trials(
    backend: str, seed: int, count: int, *, differentiates: bool, compiles: bool
) -> Iterator[Trial]:
    """Yield `count` programs to run, and a fifth as many each to differentiate and to compile."""
    for i in range(count):
        yield Trial(f"program {i}", partial(_run, backend, _EAGER, partial(_drawn, seed, 0, i)))
    fifth = range(math.ceil(count / 5))
    for i in fifth if differentiates else ():
        draw = partial(_drawn, seed, 1, i, is_smooth=True)
        yield Trial(f"the gradient of program {i}", partial(_run, backend, _DIFFERENTIATED, draw))
    for start in fifth[::_COMPILED_AT_ONCE] if compiles else ():
        numbers = fifth[start : start + _COMPILED_AT_ONCE]
        drawings = [_drawn(seed, 2, i) for i in numbers]
        programs = [each.program for each in drawings]
        results = together(
            [each.function() for each in programs], [each.arguments for each in programs]
        )
        for i, drawing, result in zip(numbers, drawings, results, strict=True):
            yield Trial(f"compiled program {i}", partial(_run_compiled, backend, drawing, result))


def _drawn(*seed: int, is_smooth: bool = False) -> Draft:
    random = np.random.default_rng(seed)
    with quietly_on("numpy"):
        while True:
            drawing = Draft(random, is_smooth=is_smooth)
            if drawing.program.steps and (
                not is_smooth or _slopes(drawing.program, drawing.values)
            ):
                return drawing


def _run(backend: str, mode: _Mode, draw: Callable[[], Draft]) -> str | None:
    drawing = draw()
    fault = _fault(mode, drawing.program, drawing.values)
    return fault and _report(backend, mode, drawing.program, drawing.values, fault)


def _run_compiled(backend: str, drawing: Draft, result: Callable[[], Tensor]) -> str | None:
    program = drawing.program
    values = drawing.values
    fault = _fault(_Mode(lambda *_: _difference(result(), program, values), []), program, values)
    return fault and _report(backend, _COMPILED, program, values, fault)


def _fault(mode: _Mode, program: Chain, values: Values) -> str | None:
    try:
        return mode.fault(program, values)
    except REFUSALS:
        raise
    except Exception as error:
        return raised(error)


def _report(backend: str, mode: _Mode, program: Chain, values: Values, fault: str) -> str:
    """Shrink a program for as long as it fails, and write it out.

    First it is ended at an earlier step. Then steps are replaced by their values, as inputs.
    """
    for shrink in (Chain.until, lambda each, i: each.given(i, values[i])):
        for i in list(program.steps)[:-1]:
            is_still_inner = i in list(program.steps)[:-1]
            fits_each_backend = isinstance(values[i], np.ndarray) and values[i].itemsize < 8
            if is_still_inner and fits_each_backend:
                smaller = shrink(program, i)
                found = _fault(mode, smaller, values)
                if found:
                    program = smaller
                    fault = found
    return f"{fault}\n{indent(program.script(backend, mode.ending), '    ')}"


def _difference(result: Tensor, program: Chain, values: Values) -> str | None:
    (actual,) = on_host(result)
    expected = values[max(program.steps)]
    if actual.dtype != expected.dtype:
        return f"has dtype {actual.dtype} where {expected.dtype} is expected"
    used = [values[i] for i in (*program.inputs, *program.steps)]
    return first_difference([actual], [expected], tolerance(used))


def _eager(program: Chain, values: Values) -> str | None:
    return _difference(program.function()(*program.arguments()), program, values)


def _compiled(program: Chain, values: Values) -> str | None:
    return _difference(jit(program.function())(*program.arguments()), program, values)


def _slopes(program: Chain, values: Values) -> Slopes | None:
    """Take the differences by a program's first input, if it is smooth in that."""
    first = next(iter(program.inputs))
    last = max(program.steps)
    if not program.inputs[first].is_tensor:
        return None
    if values[first].dtype.name != "float32" or values[last].dtype.name != "float32":
        return None

    def exact(x: HostArray) -> Tensor:
        known = {i: wide(y) if isinstance(y, np.ndarray) else y for i, y in values.items()}
        known[first] = x
        for i, step in program.steps.items():
            if step.function == "astype" and step.args[1] == "float32":
                known[i] = known[step.operands[0]].astype("float64")
            elif step.function != "stop_gradient":
                known[i] = step.bound()(known)
        return weighed(known[last])

    slopes = Slopes(exact, values[first], 1, np.random.default_rng(0))
    return slopes if slopes.is_smooth else None


def _differentiated(program: Chain, values: Values) -> str | None:
    slopes = _slopes(program, values)
    function = program.function()
    others = program.arguments()[1:]
    return None if slopes is None else slopes.fault_of(lambda x: weighed(function(x, *others)))


_EAGER = _Mode(_eager, ["print(f(...))"])
_COMPILED = _Mode(_compiled, ["print(f(...))", "print(xt.jit(f)(...))"])
_DIFFERENTIATED = _Mode(
    _differentiated,
    [
        "def loss(*args):",
        "    y = xt.reshape(f(*args), -1)",
        "    return xt.sum(xt.multiply(y, np.cos(1 + np.arange(xt.static_shape(y)[0]))))",
        "print(xt.grad(loss)(...))",
    ],
)
