"""Errors that depend on a tensor's values, such as an index that is out of range.

Where the values are on the host, a check raises at once. While a graph is being built there are
none, so the check is entered in the open `Ledger` instead. A ledger numbers its errors, and sums
its checks up in a verdict: an integer tensor that holds the number of the first one to fail. The
transform that opened the ledger makes the verdict one more result of its graph, and reads it after
the run. With no ledger open, as under a framework's own compiler, nothing is checked.

Two kinds of backend differ. A compiler that interprets Python cannot follow a ledger, so a check
becomes an operator that interrupts the graph. A lazy backend computes the condition at once, or
with `unless` makes it a task that a later result depends on.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from crosstensor._base.compilers import is_interpreted, run_while_compiling
from crosstensor._base.dtypes import int32
from crosstensor._base.threads import PerThread
from crosstensor._base.typing import Tensor
from crosstensor._kernels.capability import Capability

if TYPE_CHECKING:
    from crosstensor._runtime.adapter import Adapter

PASSED = 2**20
"""The verdict where no check fails. It is above the number of every error."""


class Ledger:
    """The checks of one graph, or of one block in it, such as the body of a loop."""

    def __init__(self, adapter: Adapter, errors: list[Exception] | None = None) -> None:
        self.adapter = adapter
        self.errors = [] if errors is None else errors
        self._verdicts: list[Tensor] = []

    def for_block(self) -> Ledger:
        """Return a ledger for a block of this graph. The two number their errors together."""
        return Ledger(self.adapter, self.errors)

    def enter(self, is_wrong: Tensor, error: Exception) -> None:
        """Add a check, which fails if any element of a bool tensor is true."""
        functions = self.adapter.functions
        number = functions.full((), len(self.errors), int32, None)
        self.errors.append(error)
        has_failed = functions.any(is_wrong, None, False)
        self._verdicts.append(functions.where(has_failed, number, self.passed()))

    def include(self, verdicts: Tensor) -> None:
        """Add what a block has found. A loop or a batch has a verdict for each step or example."""
        functions = self.adapter.functions
        # A loop of no steps has no verdict, and an empty tensor no minimum.
        parts = [functions.flatten(verdicts), functions.flatten(self.passed())]
        self._verdicts.append(functions.min(functions.concat(parts, 0), None, False))

    def passed(self) -> Tensor:
        """Return the verdict of a block in which nothing is wrong."""
        return self.adapter.functions.full((), PASSED, int32, None)

    def verdict(self) -> Tensor | None:
        """Return the number of the first error that applies, or None if nothing was checked."""
        # A check inside one of the framework's own loops or transforms cannot leave it.
        found = [x for x in self._verdicts if self.adapter.transforms.is_in_scope(x)]
        return reduce(self.adapter.functions.minimum, found) if found else None


_open: PerThread[Ledger | None] = PerThread(None)


def open_ledger(adapter: Adapter) -> Ledger | None:
    """Return the ledger that takes this thread's checks of a backend's tensors, if there is one."""
    ledger = _open.value
    return ledger if ledger is not None and ledger.adapter is adapter else None


def with_ledger(ledger: Ledger | None, function: Callable[..., Any], /, *args: Any) -> Any:
    """Call a function with a ledger open, or with none."""
    return _open.call_with(ledger, function, *args)


def raise_for(adapter: Adapter, verdict: Tensor | None, errors: Sequence[Exception]) -> None:
    """Act on the verdict of a graph that has run. Inside another graph, hand it on to that one."""
    if verdict is None:
        return
    functions = adapter.functions
    if adapter.tracing.is_traced(verdict) and functions.host_values(verdict) is None:
        for number, error in enumerate(errors):
            is_chosen = functions.equal(verdict, functions.filled((), number, verdict))
            functions.refuse_if(is_chosen, error)
        return
    number = int(adapter.to_numpy(verdict))
    if number != PASSED:
        error = copy.copy(errors[number])  # A raised one would keep this call's tensors alive.
        error.add_note("To see the value and the line, call the function without jit and vmap.")
        raise error


@run_while_compiling
def _is_any_ledger_open() -> bool:
    return _open.value is not None


class Checks(Capability):
    """Raising for a value alike in eager code, under `xt.jit` and under `xt.vmap`."""

    is_lazy = False
    """Whether tensors are computed only on demand, by kernels that check indices and matrices."""

    def carries_checks(self) -> bool:
        """Tell whether a check of values that are not known yet is made once they are."""
        if is_interpreted():
            return _is_any_ledger_open()
        return open_ledger(self.adapter) is not None

    def can_check(self, x: Tensor) -> bool:
        """Tell whether `refuse_if` would honour a condition that is computed from `x`."""
        functions = self.adapter.functions
        tracing = self.adapter.tracing
        if self.is_lazy or functions.is_readable(x) or self.carries_checks():
            return True
        # A tensor that is only being differentiated has its values, and so may a graph's constant.
        constant = x if tracing.is_compiling() else functions.detach(x)
        return functions.host_values(constant) is not None

    def refuse_if(self, is_wrong: Tensor, error: Exception) -> None:
        """Raise an error if any element of a bool tensor is true: now, or after the graph's run."""
        functions = self.adapter.functions
        known = functions.host_values(is_wrong)
        if known is None and self.is_lazy:
            known = self.adapter.to_numpy(functions.any(is_wrong, None, False))
        if known is not None:
            if known.any():
                raise error
        elif is_interpreted():
            if _is_any_ledger_open():
                self.adapter.transforms.interrupt_if(is_wrong)
        else:
            ledger = open_ledger(self.adapter)
            if ledger is not None:
                ledger.enter(is_wrong, error)

    def unless(self, is_wrong: Tensor, error: Exception, x: Tensor) -> Tensor:
        """As `refuse_if`, and return `x`. A lazy backend raises only when that is computed."""
        self.refuse_if(is_wrong, error)
        return x
