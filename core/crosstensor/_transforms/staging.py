"""A framework's own branches, loops and batches, with the checks inside them carried out.

A tensor cannot leave the block of a graph that made it, except as a result. So each block gets a
ledger of its own, whose verdict becomes one more result, and then an entry in the ledger outside.

Whether a block has checks shows only when it runs. So a branch or a loop is first staged as it is,
and if a check turns up, it is staged again with a result for the verdict. Each function here takes
the arguments of the method of `Transforms` that has its name.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from crosstensor._base.compilers import is_interpreted
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels.checks import Ledger, open_ledger, raise_for, with_ledger
from crosstensor._runtime.adapter import Adapter
from crosstensor.capabilities._transforms import (
    Backward,
    Branch,
    CustomRule,
    Flat,
    FlatWithAux,
    ScanStep,
    Tensors,
    UntraceableError,
)


class _HasChecksError(Exception):
    """A block that was staged with no result for a verdict needs one."""


def _outer_ledger(adapter: Adapter) -> Ledger | None:
    return None if is_interpreted() else open_ledger(adapter)


def _run_block(outer: Ledger, block: Callable[..., Any], *args: Any) -> tuple[Any, Tensor | None]:
    """Run a block. Return its result, and the verdict of its checks if it has any."""
    ledger = outer.for_block()
    result = with_ledger(ledger, block, *args)
    return result, ledger.verdict()


def _without_checks(outer: Ledger, block: Callable[..., Any]) -> Callable[..., Any]:
    """Return a block in a form that raises `_HasChecksError` if it makes a check."""

    def run(*args: Any) -> Any:
        result, verdict = _run_block(outer, block, *args)
        if verdict is not None:
            raise _HasChecksError
        return result

    return run


def _results_and_verdict(outer: Ledger, block: Callable[..., Tensors], *args: Any) -> list[Tensor]:
    results, verdict = _run_block(outer, block, *args)
    return _appended(outer, results, verdict)


def _appended(outer: Ledger, results: Tensors, verdict: Tensor | None) -> list[Tensor]:
    """Put a verdict after some results. A block without checks has passed."""
    return [*results, outer.passed() if verdict is None else verdict]


def branch(adapter: Adapter, predicate: Tensor, then: Branch, otherwise: Branch) -> Tensors:
    """Stage a choice. The branch that is not taken raises nothing."""
    staged = adapter.transforms.branch
    outer = _outer_ledger(adapter)
    if outer is None:
        return staged(predicate, then, otherwise)
    with suppress(_HasChecksError):
        return staged(predicate, _without_checks(outer, then), _without_checks(outer, otherwise))
    *results, verdict = staged(
        predicate,
        lambda: _results_and_verdict(outer, then),
        lambda: _results_and_verdict(outer, otherwise),
    )
    outer.include(verdict)
    return results


def repeat_while(
    adapter: Adapter, test: Callable[[Tensors], Tensor], body: Flat, carry: Tensors
) -> Tensors:
    """Stage a loop. A failed check ends it, as it might otherwise never end."""
    staged = adapter.transforms.repeat_while
    outer = _outer_ledger(adapter)
    if outer is None:
        return staged(test, body, carry)
    with suppress(_HasChecksError):
        return staged(_without_checks(outer, test), _without_checks(outer, body), carry)
    functions = adapter.functions

    # The test can give no verdict, so it moves to the end of the body, and the carry holds both.
    def step_and_test(carry: Tensors) -> Tensors:
        following = body(carry)
        return [*following, test(following)]

    def goes_on(state: Tensors) -> Tensor:
        *_, holds, verdict = state
        return functions.bitwise_and(holds, functions.equal(verdict, outer.passed()))

    def step(state: Tensors) -> Tensors:
        return _results_and_verdict(outer, step_and_test, state[:-2])

    first_state = _results_and_verdict(outer, lambda: [*carry, test(carry)])
    *results, _, verdict = staged(goes_on, step, first_state)
    outer.include(verdict)
    return results


def scan(
    adapter: Adapter, step: ScanStep, carry: Tensors, batches: Tensors, length: Dimension
) -> tuple[Tensors, Tensors]:
    """Stage a loop over slices. The verdicts of its steps are stacked like any other output."""
    outer = _outer_ledger(adapter)
    if outer is None:
        return adapter.transforms.scan(step, carry, batches, length)
    with suppress(_HasChecksError):
        return adapter.transforms.scan(_without_checks(outer, step), carry, batches, length)

    def checked(carry: Tensors, items: Tensors) -> tuple[Tensors, Tensors]:
        (carry, outputs), verdict = _run_block(outer, step, carry, items)
        return carry, _appended(outer, outputs, verdict)

    carry, (*outputs, verdicts) = adapter.transforms.scan(checked, carry, batches, length)
    outer.include(verdicts)
    return carry, outputs


def vectorize(adapter: Adapter, function: FlatWithAux, batches: Tensors) -> tuple[Tensors, Tensors]:
    """Vectorise a function. That hides the values even in eager code, so it checks there too."""
    functions = adapter.functions
    outer = _outer_ledger(adapter)
    is_eager = not adapter.tracing.is_compiling()
    if outer is None and not (is_eager and functions.is_readable(functions.detach(batches[0]))):
        return adapter.transforms.vectorize(function, batches)
    ledger = outer or Ledger(adapter)
    has_checks = False

    def checked(example: Tensors) -> tuple[Tensors, Tensors]:
        nonlocal has_checks
        (outputs, extras), verdict = _run_block(ledger, function, example)
        has_checks = verdict is not None
        if has_checks:
            outputs = [*outputs, verdict]
        return outputs, extras

    try:
        outputs, extras = adapter.transforms.vectorize(checked, batches)
    except functions.failures as error:
        if not has_checks:
            raise
        raise UntraceableError from error  # A loop then raises the same error on every backend.
    if not has_checks:
        return outputs, extras
    ledger.include(outputs[-1])
    if outer is None:
        raise_for(adapter, ledger.verdict(), ledger.errors)
    return outputs[:-1], extras


def custom_vjp(adapter: Adapter, rule: CustomRule, inputs: Tensors) -> Tensors:
    """Apply a function with a derivative of its own."""
    outer = _outer_ledger(adapter)
    if outer is None:
        return adapter.transforms.custom_vjp(rule, inputs)
    # The forward rule may be traced long after the function, so both always give a verdict.
    checks_before = len(outer.errors)

    def forward(inputs: Tensors) -> tuple[Tensors, Tensors, Backward]:
        (outputs, saved, backward), verdict = _run_block(outer, rule.forward, inputs)
        return _appended(outer, outputs, verdict), saved, backward

    def primal(inputs: Tensors) -> Tensors:
        return _results_and_verdict(outer, rule.primal, inputs)

    checked_rule = rule._replace(primal=primal, forward=forward)
    *outputs, verdict = adapter.transforms.custom_vjp(checked_rule, inputs)
    if len(outer.errors) > checks_before:
        outer.include(verdict)
    return outputs
