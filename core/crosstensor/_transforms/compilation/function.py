"""`jit`, and the way from a call to its result.

A call runs the first trace that serves it. If there is none, the function is traced, at first with
a stand-in for each Python number. Where that fails, it is traced again with more of the numbers as
they are. Where it fails without stand-ins too, a compiler that reads Python gets its turn, if the
backend has one. The last resort is the plain function, with a warning, for later such calls too.
"""

from __future__ import annotations  # torch.compile cannot evaluate nested annotations.

from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

from crosstensor._base.compilers import is_interpreted
from crosstensor._kernels.checks import Ledger, raise_for, with_ledger
from crosstensor._runtime.registry import installed_name
from crosstensor._transforms.arguments import check_callable, named_after
from crosstensor._transforms.compilation.cache import Family, History, Reading, Shelf, table_of
from crosstensor._transforms.compilation.calls import CompiledCall
from crosstensor._transforms.compilation.notices import warn_uncompiled
from crosstensor._transforms.compilation.shortcuts import Shortcut, remember
from crosstensor._transforms.compilation.snapshots import Snapshot
from crosstensor._transforms.compilation.sources import MISSED
from crosstensor._transforms.compilation.statics import Statics
from crosstensor._transforms.compilation.traces import ChangesObjectError, KeepsLogError, Trace
from crosstensor._transforms.writes import refusing_lost_writes
from crosstensor.capabilities._transforms import UntraceableError

_P = ParamSpec("_P")
_ResultT = TypeVar("_ResultT")

_MOST_CHANGES = 3
"""After so many calls in a row that change an object, a function is not traced again."""

_MOST_VARIANTS = 4
"""After so many traces that differ only in lengths and numbers, a compiler that reads Python is
tried first. It can compile one graph for all of them."""


def jit(
    fun: Callable[_P, _ResultT],
    /,
    *,
    static_argnums: int | Sequence[int] = (),
    static_argnames: str | Sequence[str] = (),
    checks: bool = True,
    backend: str | None = None,
) -> Callable[_P, _ResultT]:
    """Compile a pure function, on the backend of each call's tensors or on another.

    It is compiled anew for each structure, shape and dtype of its arguments, and for each value of
    a static argument. Where a framework has no compiler, the function runs as it is. Where its
    compiler cannot take the function, that runs as it is too, with one `CompilationWarning`.

    Args:
        fun: A function of tensors, or of nests of them.
        static_argnums: The positions of the arguments that stay Python values. They must be
            hashable.
        static_argnames: The same, by name.
        checks: Whether the compiled function raises what the plain one does for a bad value, such
            as an index out of range. A call with such checks waits for its result.
        backend: The backend whose compiler is used. `fun` then gets that backend's tensors, while
            the caller gives and gets its own, with their gradients.

    >>> total = xt.jit(lambda x, axis: xt.sum(x, axis=axis), static_argnames="axis")
    >>> total(np.ones((2, 3)), 1)
    array([3., 3.])
    """
    check_callable("jit", fun)
    statics = Statics(fun, static_argnums, static_argnames)
    compiler = None if backend is None else installed_name(backend)
    function = _CompiledFunction(fun, bool(checks))

    def compiled(*args: _P.args, **kwargs: _P.kwargs) -> _ResultT:
        if is_interpreted():  # A compiler is at work on the caller already.
            return fun(*args, **kwargs)
        for _, shortcut in function.shortcuts:
            result = shortcut(args, kwargs)
            if result is not MISSED:
                return result
        return function.run(CompiledCall(statics, args, kwargs, compiler))

    return named_after(fun, compiled)


class _FixNumbersError(Exception):
    """Tracing has failed, and may work if the function gets some numbers as they are."""

    def __init__(self, places: Sequence[int]) -> None:
        super().__init__()
        self.places = places


class _CompiledFunction:
    """A function, and all that has been compiled of it."""

    def __init__(self, fun: Callable[..., Any], checks: bool) -> None:
        self.shortcuts: Sequence[Shortcut] = ()
        self._fun = fun
        self._checks = checks
        self._write_checked = refusing_lost_writes("jit", fun)
        self._families = table_of(Family)
        self._shelves = table_of(Shelf)
        self._histories = table_of(History)
        self._readings = table_of(Reading)
        self._logs: list[object] = []
        """The lists that the function closes over, and appends notes to."""
        self._has_warned = False

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process compiles for itself."""
        return _CompiledFunction, (self._fun, self._checks)

    def run(self, call: CompiledCall) -> Any:
        if not call.may_compile():
            return self._run_plain(call, call.obstacle())
        if not call.compiler.transforms.traces:
            cause = UntraceableError("the compiler cannot follow it")
            return self._run_untraced(call, cause)
        family = self._families(call.key())
        if family.changes >= _MOST_CHANGES:
            return self._run_untraced(call, ChangesObjectError())
        snapshot = call.snapshot(self._fun, self._logs, family.snapshot)
        fixed = family.fixed
        while True:
            family.snapshot = snapshot
            try:
                return self._run_traced(call, family, snapshot, fixed)
            except _FixNumbersError as retry:
                fixed = fixed.union(retry.places)
            except KeepsLogError as retry:
                self._logs += retry.logs
                snapshot = call.snapshot(self._fun, self._logs, None)

    def _write_checked_for(self, call: CompiledCall) -> Callable[..., Any]:
        """Return the function in a form that raises for a write which the caller would not see."""
        if call.shared:
            return refusing_lost_writes("jit", self._fun, call.shared)
        return self._write_checked

    def _run_traced(
        self, call: CompiledCall, family: Family, snapshot: Snapshot, fixed: frozenset[int]
    ) -> Any:
        """Run a trace in which each number is an input, but for those at the places `fixed`."""
        fixed_values = [(place, repr(call.leaves[place])) for place in sorted(fixed)]
        shelf = self._shelves(family, snapshot.outline, *fixed_values)
        if shelf.obstacle is not None:
            return self._run_untraced(call, shelf.obstacle)
        trace = shelf.find(call, snapshot)
        if trace is None:
            if not self._histories(family, snapshot.identity()).is_worth_a_trace(snapshot):
                cause = UntraceableError("an object that it reads changes before every call")
                return self._run_untraced(call, cause)
            if self._reading(call).variants >= _MOST_VARIANTS:
                result = self._run_by_reading(call)
                if result is not MISSED:
                    return result
            numbers = [place for place in call.numbers if place not in fixed]
            trace = Trace(self._write_checked_for(call), call, numbers, snapshot, self._checks)

        is_new = not trace.is_built
        try:
            result = trace.run(call, snapshot)
        except KeepsLogError:
            raise
        except Exception as error:  # A framework may refuse a stand-in with any class of error.
            failure = error
        else:
            shelf.keep(trace)
            family.fixed = fixed
            family.changes = 0
            if is_new:
                self._reading(call).variants += 1
            self.shortcuts = remember(self.shortcuts, trace, call, snapshot)
            return result

        is_untraceable = isinstance(failure, UntraceableError)
        if trace.is_built and not is_untraceable:  # The graph is sound, and this call is not.
            shelf.keep(trace)
            raise failure
        if trace.numbers and not isinstance(failure, ChangesObjectError):
            # A framework's own function refuses a stand-in without saying which.
            raise _FixNumbersError(trace.needed or trace.numbers)

        # If the function works without a trace, the fault lay with tracing, so remember it.
        if is_untraceable:
            result = self._run_untraced(call, failure)
        elif call.unrounded or call.crosses or call.compiler.transforms.is_lenient:
            result = self._run_plain(call, failure)  # An unrounded array has a stand-in too.
        else:
            raise failure
        shelf.obstacle = UntraceableError(str(failure))  # Its traceback would keep tensors alive.
        family.fixed = fixed
        if isinstance(failure, ChangesObjectError):
            family.changes += 1
        return result

    def _run_untraced(self, call: CompiledCall, cause: Exception) -> Any:
        result = self._run_by_reading(call)
        return self._run_plain(call, cause) if result is MISSED else result

    def _reading(self, call: CompiledCall) -> Reading:
        return self._readings(call.key(tells_lengths=False))

    def _run_by_reading(self, call: CompiledCall) -> Any:
        """Run the function through a compiler that reads Python, or return `MISSED`."""
        adapter = call.compiler
        reading = self._reading(call)
        if reading.is_hopeless or call.crosses:
            return MISSED
        # A check on a device enters the ledger. Any other that fails interrupts the graph.
        ledger = Ledger(adapter)
        try:
            if reading.compiled is None:
                reading.compiled = adapter.transforms.compile_python(self._write_checked_for(call))
            result = with_ledger(ledger if self._checks else None, call.run, reading.compiled)
        except UntraceableError:
            reading.is_hopeless = True
            return MISSED
        raise_for(adapter, ledger.verdict(), ledger.errors)
        return result

    def _run_plain(self, call: CompiledCall, cause: Exception | None) -> Any:
        """Run the function as it is. If it works, warn once of what has kept it from compiling."""
        fun = self._write_checked_for(call)
        # Without a ledger, an enclosing `jit` does not get the function's checks either.
        result = call.run(fun) if self._checks else with_ledger(None, call.run, fun)
        if cause is not None and not self._has_warned:
            self._has_warned = True
            warn_uncompiled(self._fun, call.compiler.name, cause)
        return result
