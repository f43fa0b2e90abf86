"""A framework's own branches, loops and batches, with the checks inside them carried out.

A tensor cannot leave the block of a graph that made it, except as a result. So each block gets a
ledger of its own, whose verdict becomes one more result, and then an entry in the ledger outside.
A block without checks is left as it is.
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


def _judged(outer: Ledger, block: Callable[..., Any], *args: Any) -> tuple[Any, Tensor | None]:
    """Run a block. Return its result, and the verdict of its checks if it has any."""
    ledger = outer.for_block()
    result = with_ledger(ledger, block, *args)
    return result, ledger.verdict()


def _without_checks(outer: Ledger, block: Callable[..., Any]) -> Callable[..., Any]:
    def run(*args: Any) -> Any:
        result, verdict = _judged(outer, block, *args)
        if verdict is not None:
            raise _HasChecksError
        return result

    return run


def _with_verdict(outer: Ledger, block: Callable[..., Tensors], *args: Any) -> list[Tensor]:
    results, verdict = _judged(outer, block, *args)
    return [*results, outer.passed() if verdict is None else verdict]


def branch(adapter: Adapter, predicate: Tensor, then: Branch, otherwise: Branch) -> Tensors:
    """As `Transforms.branch`. The branch that is not taken raises nothing."""
    staged = adapter.transforms.branch
    outer = _outer_ledger(adapter)
    if outer is None:
        return staged(predicate, then, otherwise)
    with suppress(_HasChecksError):
        return staged(predicate, _without_checks(outer, then), _without_checks(outer, otherwise))
    *results, verdict = staged(
        predicate, lambda: _with_verdict(outer, then), lambda: _with_verdict(outer, otherwise)
    )
    outer.include(verdict)
    return results


def repeat_while(
    adapter: Adapter, test: Callable[[Tensors], Tensor], body: Flat, carry: Tensors
) -> Tensors:
    """As `Transforms.repeat_while`. A failed check ends the loop, which else might never end."""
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

    *results, _, verdict = staged(
        goes_on,
        lambda state: _with_verdict(outer, step_and_test, state[:-2]),
        _with_verdict(outer, lambda: [*carry, test(carry)]),
    )
    outer.include(verdict)
    return results


def scan(
    adapter: Adapter, step: ScanStep, carry: Tensors, batches: Tensors, length: Dimension
) -> tuple[Tensors, Tensors]:
    """As `Transforms.scan`."""
    outer = _outer_ledger(adapter)
    if outer is None:
        return adapter.transforms.scan(step, carry, batches, length)
    with suppress(_HasChecksError):
        return adapter.transforms.scan(_without_checks(outer, step), carry, batches, length)

    def checked(carry: Tensors, items: Tensors) -> tuple[Tensors, Tensors]:
        (carry, outputs), verdict = _judged(outer, step, carry, items)
        return carry, [*outputs, outer.passed() if verdict is None else verdict]

    carry, (*outputs, verdicts) = adapter.transforms.scan(checked, carry, batches, length)
    outer.include(verdicts)
    return carry, outputs


def vectorize(adapter: Adapter, function: FlatWithAux, batches: Tensors) -> tuple[Tensors, Tensors]:
    """As `Transforms.vectorize`. It hides the values even in eager code, so it checks there too."""
    functions = adapter.functions
    outer = _outer_ledger(adapter)
    is_eager = not adapter.tracing.is_compiling()
    if outer is None and not (is_eager and functions.is_readable(functions.detach(batches[0]))):
        return adapter.transforms.vectorize(function, batches)
    ledger = outer or Ledger(adapter)
    has_checks = False

    def checked(example: Tensors) -> tuple[Tensors, Tensors]:
        nonlocal has_checks
        (outputs, extras), verdict = _judged(ledger, function, example)
        has_checks = verdict is not None
        return [*outputs, verdict] if has_checks else outputs, extras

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
    """As `Transforms.custom_vjp`."""
    outer = _outer_ledger(adapter)
    if outer is None:
        return adapter.transforms.custom_vjp(rule, inputs)
    # The forward rule may be traced long after the function, so both always give a verdict.
    checks_before = len(outer.errors)

    def forward(inputs: Tensors) -> tuple[Tensors, Tensors, Backward]:
        (outputs, saved, backward), verdict = _judged(outer, rule.forward, inputs)
        return [*outputs, outer.passed() if verdict is None else verdict], saved, backward

    primal: Flat = lambda inputs: _with_verdict(outer, rule.primal, inputs)
    *outputs, verdict = adapter.transforms.custom_vjp(
        rule._replace(primal=primal, forward=forward), inputs
    )
    if len(outer.errors) > checks_before:
        outer.include(verdict)
    return outputs
