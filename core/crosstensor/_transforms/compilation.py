"""Compiling a function with whichever compiler its arguments' framework has.

Most compilers trace: they run the function once, and keep the graph of what it did. A graph is
right only for calls like that one, so calls are told apart in three steps:

1. By their key: structure, shapes, dtypes and static values. Calls with one key are a `_Family`.
2. By the numbers whose values the function has needed, and by what their objects hold.
3. By the tensors in those objects, and by how comparisons of the other numbers come out. A `Trace`
   knows that about itself.

A compiler that interprets Python, as torch's does, takes the last two steps on its own.
"""

from __future__ import annotations  # torch.compile fails on those of inner functions.

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, ParamSpec, TypeVar

from crosstensor._base.compilers import is_interpreted
from crosstensor._kernels.checks import Ledger, raise_for, with_ledger
from crosstensor._transforms.arguments import check_callable, named_after
from crosstensor._transforms.compiled_calls import CompiledCall
from crosstensor._transforms.snapshots import Snapshot
from crosstensor._transforms.statics import Statics
from crosstensor._transforms.traces import ChangesObjectError, Trace
from crosstensor._transforms.writes import refusing_lost_writes
from crosstensor.capabilities._transforms import UntraceableError

_P = ParamSpec("_P")
_ResultT = TypeVar("_ResultT")

_MOST_FORMS = 128
"""How many compiled forms of one function are kept. The least recently used one goes first."""

_MOST_RENEWALS = 3
"""After so many traces for the same objects, they must keep still for two calls to get another."""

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
    forms = _Forms(fun, bool(checks))

    def compiled(*args: _P.args, **kwargs: _P.kwargs) -> _ResultT:
        if is_interpreted():
            return fun(*args, **kwargs)
        return forms.run(CompiledCall(statics, args, kwargs))

    return named_after(fun, compiled)


class _Family:
    """What has been learnt from the calls with one key."""

    def __init__(self) -> None:
        self.fixed: frozenset[int] = frozenset()
        """The places of the numbers that the function gets as they are, and not as stand-ins."""
        self.changes = 0
        self.snapshot: Snapshot | None = None
        """That of the last call, which spares the next one a walk."""
        self.interpreted: Callable[..., Any] | None = None


class _Shelf:
    """The traces for calls that agree in the first two steps, with the newest in front."""

    def __init__(self) -> None:
        self.traces: list[Trace] = []
        self.is_hopeless = False

    def find(self, call: CompiledCall, snapshot: Snapshot) -> Trace | None:
        serving = (trace for trace in self.traces if trace.serves(call, snapshot))
        return next((trace for trace in serving if not trace.is_stale()), None)

    def add(self, trace: Trace) -> None:
        # An old trace may hold a model's old weights.
        kept = [old for old in self.traces if not (old.is_stale() or trace.outdates(old))]
        self.traces = [trace, *kept][:_MOST_FORMS]


class _History:
    """How often some objects have changed, as a trainer does that counts its steps."""

    def __init__(self) -> None:
        self._renewals = 0
        self._last: object = None

    def is_worth_a_trace(self, snapshot: Snapshot) -> bool:
        """Note a call that no trace serves. Compiling for each call is slower than not at all."""
        state = (snapshot.form, snapshot.marks)
        if state == self._last:
            return True
        self._last = state
        self._renewals += 1
        return self._renewals <= _MOST_RENEWALS


class _Forms:
    """The compiled forms of one function."""

    def __init__(self, fun: Callable[..., Any], checks: bool) -> None:
        self._given = fun
        self._checks = checks
        self._fun = refusing_lost_writes("jit", fun)
        self._owner = getattr(fun, "__self__", fun)
        self._families: Callable[[Hashable], _Family] = lru_cache(_MOST_FORMS)(lambda _: _Family())
        self._shelves: Callable[[Hashable], _Shelf] = lru_cache(_MOST_FORMS)(lambda _: _Shelf())
        self._histories: Callable[..., _History] = lru_cache(_MOST_FORMS)(lambda *_: _History())

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process compiles for itself."""
        return _Forms, (self._given, self._checks)

    def run(self, call: CompiledCall) -> Any:
        if not call.may_compile():
            return self._run_as_it_is(call)
        family = self._families(call.key())
        if not call.site.adapter.transforms.traces:
            return self._run_interpreted(call, family)
        if family.changes >= _MOST_CHANGES:
            return self._run_as_it_is(call)
        return self._run_traced(call, family)

    def _fun_for(self, call: CompiledCall) -> Callable[..., Any]:
        if not call.shared:
            return self._fun
        return refusing_lost_writes("jit", self._given, call.shared)

    def _run_as_it_is(self, call: CompiledCall) -> Any:
        fun = self._fun_for(call)
        return call.run(fun) if self._checks else with_ledger(None, call.run, fun)

    def _run_interpreted(self, call: CompiledCall, family: _Family) -> Any:
        adapter = call.site.adapter
        if family.interpreted is None:
            family.interpreted = adapter.transforms.compile(self._fun_for(call))
        # A graph that is interrupted gives way to the plain function, which raises the error. On a
        # device, that function finds it by the ledger.
        ledger = Ledger(adapter)
        result = with_ledger(ledger if self._checks else None, call.run, family.interpreted)
        raise_for(adapter, ledger.verdict(), ledger.errors)
        return result

    def _run_traced(self, call: CompiledCall, family: _Family) -> Any:
        """Run a trace with as many stand-ins as the function bears, or else the function itself."""
        snapshot = call.snapshot(self._owner, family.snapshot)
        family.snapshot = snapshot
        fixed = family.fixed
        while True:
            numbers = [place for place in call.numbers if place not in fixed]
            values = [(place, repr(call.leaves[place])) for place in sorted(fixed)]
            shelf = self._shelves((family, snapshot.form, *values))
            if shelf.is_hopeless:
                return self._run_as_it_is(call)
            known = shelf.find(call, snapshot)
            if known is None:
                history = self._histories(family, snapshot.identity())
                if not history.is_worth_a_trace(snapshot):
                    return self._run_as_it_is(call)
            trace = known or Trace(self._fun_for(call), call, numbers, snapshot, self._checks)
            try:
                result = trace.run(call, snapshot)
            except Exception as error:
                failure = error
            else:
                if known is None:
                    shelf.add(trace)
                family.fixed = fixed
                family.changes = 0
                return result
            if trace.is_built and not isinstance(failure, UntraceableError):
                if known is None:
                    shelf.add(trace)
                raise failure
            if numbers and not isinstance(failure, ChangesObjectError):
                # A framework's own function refuses a stand-in without saying which.
                fixed = fixed.union(trace.needed or numbers)
            elif isinstance(failure, UntraceableError) or call.wide:
                break
            else:
                raise failure
        result = self._run_as_it_is(call)
        # Only now is it clear that the fault was not the function's.
        family.fixed = fixed
        family.changes += isinstance(failure, ChangesObjectError)
        shelf.is_hopeless = True
        return result
