"""The trials of the check named "arrays", and the shrinking of a program that fails."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from textwrap import indent
from typing import NamedTuple

import numpy as np

from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.registry import adapter_named
from crosstensor.testing._arrays import forms
from crosstensor.testing._arrays.calling import COMPILED, PORTABLE, Caller, check_call
from crosstensor.testing._arrays.drawing import Drawer
from crosstensor.testing._arrays.script import Script
from crosstensor.testing._arrays.twins import MismatchError, Twins
from crosstensor.testing._kernels import missing_kernels_of
from crosstensor.testing._trials import REFUSALS, Trial

_ON_ARRAYS = "f(*xt.wrap(tensors))"


class _Setting(NamedTuple):
    """How one program is run."""

    adapter: Adapter
    reads_all: bool
    caller: Caller | None
    withheld: float
    """The share of its arguments that a called program does not return."""


class _Refusals:
    """A count of the programs that end in a refusal, so that no backend passes by refusing."""

    def __init__(self) -> None:
        self._programs = 0
        self._refused = 0

    def counting(self, run: Callable[[], str | None]) -> str | None:
        self._programs += 1
        try:
            return run()
        except REFUSALS:
            self._refused += 1
            raise

    def fault(self) -> str | None:
        # The constant keeps chance from failing a short run.
        if self._refused <= 3 + self._programs / 20:
            return None
        return (
            f"{self._refused} of {self._programs} programs are refused, which is over a twentieth"
        )


def trials(backend: str, seed: int, count: int) -> Iterator[Trial]:
    """Yield `count` programs, a tenth as many for `xt.portable`, and a few to compile."""
    adapter = adapter_named(backend)
    series: list[tuple[str, int, Sequence[Caller | None]]] = [
        ("Array program", count, [None]),
        ("portable Array program", math.ceil(count / 10), PORTABLE),
        ("compiled Array program", math.ceil(math.sqrt(count) / 2), COMPILED),
    ]
    refusals = _Refusals()
    for stream, (title, length, callers) in enumerate(series):
        for i in range(length):
            run = partial(_run, adapter, callers[i % len(callers)], [seed, stream, i])
            yield Trial(f"{title} {i}", partial(refusals.counting, run))
    if not missing_kernels_of(adapter):  # Without some kernels, a backend must refuse much.
        yield Trial("the refusals of Array programs", refusals.fault)


def _run(adapter: Adapter, caller: Caller | None, seed: Sequence[int]) -> str | None:
    """Draw a program while it runs, as each line must fit the backend's dtypes."""
    random = np.random.default_rng(seed)
    setting = _Setting(adapter, bool(random.integers(2)), caller, random.choice([0, 0.5, 1]))
    tables = forms.TRACEABLE if caller is not None and caller.compiles else forms.EAGER
    # The last writes show which of the results are views.
    plan = [*[tables] * random.integers(2, 7), *[[forms.FILLS]] * random.integers(3)]
    drawer = Drawer(random, adapter.inventory)
    twins = Twins(adapter, reads_all=setting.reads_all)
    try:
        for choices in plan:
            line, inputs = drawer.line(choices, twins.expected)
            twins.give(inputs)
            twins.run(line)
            if twins.error is not None:
                break
        twins.finish()
    except MismatchError as mismatch:
        return _report(setting._replace(caller=None), twins, mismatch)
    try:
        _call(setting, twins)
    except MismatchError as mismatch:
        return _report(setting, twins, mismatch)
    return None


def _call(setting: _Setting, twins: Twins) -> None:
    if setting.caller is not None:
        check_call(setting.caller, twins, _returned(setting, twins))


def _returned(setting: _Setting, twins: Twins) -> list[str]:
    arguments = list(twins.script.inputs)
    withheld = arguments[: math.ceil(setting.withheld * len(arguments))]
    return [name for name in twins.expected if name not in withheld]


def _replayed(setting: _Setting, script: Script) -> tuple[Twins, MismatchError] | None:
    """Run a program that is already written, and return its failure, if it has one."""
    twins = Twins(setting.adapter, reads_all=setting.reads_all)
    twins.give(script.inputs)
    try:
        for line in script.lines:
            twins.run(line)
            if twins.error is not None:
                return None
        twins.finish()
        _call(setting, twins)
    except MismatchError as mismatch:
        return twins, mismatch
    except REFUSALS:
        return None
    return None


def _report(setting: _Setting, twins: Twins, mismatch: MismatchError) -> str:
    """Shrink a program for as long as it fails, and write it out."""
    for line in reversed(twins.script.lines):
        smaller = [twins.script.without(line)]
        if not line.writes and line.name in twins.results:
            smaller.append(twins.script.given(line, twins.results[line.name]))
        for script in smaller:
            failure = _replayed(setting, script) if script.lines else None
            if failure is not None:
                twins, mismatch = failure
                break
    backend = setting.adapter.name
    if setting.caller is None:
        shown = mismatch.names or [twins.script.lines[-1].name]
        text = twins.script.text(backend, shown, _ON_ARRAYS)
    else:
        text = twins.script.text(backend, _returned(setting, twins), setting.caller.source)
    return f"{mismatch}\n{indent(text, '    ')}"
