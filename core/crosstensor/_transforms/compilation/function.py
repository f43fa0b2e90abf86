"""`jit`, and the way from a call to its result.

A call runs the first trace that serves it. If there is none, the function is traced, at first with
a stand-in for each Python number. Where that fails, it is traced again with more of the numbers as
they are. Where it fails without stand-ins too, the plain function runs, for later such calls too.
"""

from __future__ import annotations  # torch.compile cannot evaluate nested annotations.

from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

from crosstensor._base.compilers import is_interpreted
from crosstensor._kernels.checks import Ledger, raise_for, with_ledger
from crosstensor._transforms.arguments import check_callable, named_after
from crosstensor._transforms.compilation.cache import Family, History, Shelf, table_of
from crosstensor._transforms.compilation.calls import CompiledCall
from crosstensor._transforms.compilation.snapshots import Snapshot
from crosstensor._transforms.compilation.statics import Statics
from crosstensor._transforms.compilation.traces import ChangesObjectError, Trace
from crosstensor._transforms.writes import refusing_lost_writes
from crosstensor.capabilities._transforms import UntraceableError

_P = ParamSpec("_P")
_ResultT = TypeVar("_ResultT")

_MOST_CHANGES = 3
"""After so many calls in a row that change an object, a function is not traced again."""


def jit(
    fun: Callable[_P, _ResultT],
    /,
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    checks: bool = True,
) -> Callable[_P, _ResultT]:
    """Compile a pure function, on the backend of each call's tensors.

    It is compiled anew for each structure, shape and dtype of its arguments, and for each value of
    a static argument. Where a framework has no compiler, the function runs as it is.

    Args:
        fun: A function of tensors, or of nests of them.
        static_argnums: The positions of the arguments that stay Python values. They must be
            hashable.
        static_argnames: The same, by name.
        checks: Whether the compiled function raises what the plain one does for a bad value, such
            as an index out of range. A call with such checks waits for its result.

    >>> total = xt.jit(lambda x, axis: xt.sum(x, axis=axis), static_argnames="axis")
    >>> total(np.ones((2, 3)), 1)
    array([3., 3.])
    """
    check_callable("jit", fun)
    statics = Statics(fun, static_argnums, static_argnames)
    function = _CompiledFunction(fun, bool(checks))

    def compiled(*args: _P.args, **kwargs: _P.kwargs) -> _ResultT:
        if is_interpreted():  # A compiler is at work on the caller already.
            return fun(*args, **kwargs)
        return function.run(CompiledCall(statics, args, kwargs))

    return named_after(fun, compiled)


class _FixNumbersError(Exception):
    """Tracing has failed, and may work if the function gets some numbers as they are."""

    def __init__(self, places: Sequence[int]) -> None:
        super().__init__()
        self.places = places


class _CompiledFunction:
    """A function, and all that has been compiled of it."""

    def __init__(self, fun: Callable[..., Any], checks: bool) -> None:
        self._fun = fun
        self._checks = checks
        self._write_checked = refusing_lost_writes("jit", fun)
        self._owner = getattr(fun, "__self__", fun)
        """A method's `self`, or a callable object. It is watched like an argument."""
        self._families = table_of(Family)
        self._shelves = table_of(Shelf)
        self._histories = table_of(History)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process compiles for itself."""
        return _CompiledFunction, (self._fun, self._checks)

    def run(self, call: CompiledCall) -> Any:
        if not call.may_compile():
            return self._run_plain(call)
        family = self._families(call.key())
        if not call.site.adapter.transforms.traces:
            return self._run_by_python_compiler(call, family)
        if family.changes >= _MOST_CHANGES:
            return self._run_plain(call)
        snapshot = call.snapshot(self._owner, family.snapshot)
        family.snapshot = snapshot
        fixed = family.fixed
        while True:
            try:
                return self._run_traced(call, family, snapshot, fixed)
            except _FixNumbersError as retry:
                fixed = fixed.union(retry.places)

    def _write_checked_for(self, call: CompiledCall) -> Callable[..., Any]:
        """Return the function in a form that raises for a write which the caller would not see."""
        if call.shared:
            return refusing_lost_writes("jit", self._fun, call.shared)
        return self._write_checked

    def _run_plain(self, call: CompiledCall) -> Any:
        fun = self._write_checked_for(call)
        if self._checks:
            return call.run(fun)
        # Without a ledger, an enclosing `jit` does not get the function's checks either.
        return with_ledger(None, call.run, fun)

    def _run_by_python_compiler(self, call: CompiledCall, family: Family) -> Any:
        """Hand the function to a compiler that reads Python and watches its arguments itself."""
        adapter = call.site.adapter
        if family.compiled is None:
            family.compiled = adapter.transforms.compile(self._write_checked_for(call))
        # A failed check interrupts the graph, and the plain function runs in its place. That raises
        # the error itself, or on a device enters it in the ledger.
        ledger = Ledger(adapter)
        result = with_ledger(ledger if self._checks else None, call.run, family.compiled)
        raise_for(adapter, ledger.verdict(), ledger.errors)
        return result

    def _run_traced(
        self, call: CompiledCall, family: Family, snapshot: Snapshot, fixed: frozenset[int]
    ) -> Any:
        """Run a trace in which each number is an input, but for those at the places `fixed`."""
        fixed_values = [(place, repr(call.leaves[place])) for place in sorted(fixed)]
        shelf = self._shelves(family, snapshot.outline, *fixed_values)
        trace = self._trace_for(call, family, snapshot, fixed, shelf)
        if trace is None:
            return self._run_plain(call)

        try:
            result = trace.run(call, snapshot)
        except Exception as error:  # A framework may refuse a stand-in with any class of error.
            failure = error
        else:
            shelf.keep(trace)
            family.fixed = fixed
            family.changes = 0
            return result

        is_untraceable = isinstance(failure, UntraceableError)
        if trace.is_built and not is_untraceable:  # The graph is sound, and this call is not.
            shelf.keep(trace)
            raise failure
        if trace.numbers and not isinstance(failure, ChangesObjectError):
            # A framework's own function refuses a stand-in without saying which.
            raise _FixNumbersError(trace.needed or trace.numbers)
        if is_untraceable or call.unrounded:  # An unrounded array has a stand-in too.
            return self._give_up(call, family, fixed, shelf, failure)
        raise failure

    def _trace_for(
        self,
        call: CompiledCall,
        family: Family,
        snapshot: Snapshot,
        fixed: frozenset[int],
        shelf: Shelf,
    ) -> Trace | None:
        """Return a trace from the shelf, or a new one, or None where none is worth making."""
        if shelf.is_untraceable:
            return None
        trace = shelf.find(call, snapshot)
        if trace is not None:
            return trace
        history = self._histories(family, snapshot.identity())
        if not history.is_worth_a_trace(snapshot):
            return None
        numbers = [place for place in call.numbers if place not in fixed]
        return Trace(self._write_checked_for(call), call, numbers, snapshot, self._checks)

    def _give_up(
        self,
        call: CompiledCall,
        family: Family,
        fixed: frozenset[int],
        shelf: Shelf,
        failure: Exception,
    ) -> Any:
        """Run the plain function. If that works, the fault lay with tracing, so remember it."""
        result = self._run_plain(call)
        shelf.is_untraceable = True
        family.fixed = fixed
        if isinstance(failure, ChangesObjectError):
            family.changes += 1
        return result
