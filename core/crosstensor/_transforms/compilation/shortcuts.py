"""The quick way for a call that is like a recent one.

To sort a call's arguments and look up its trace takes several times as long as a small graph. So
each call that has gone that way leaves a shortcut. It compares the next call with that one, leaf by
leaf, and if nothing differs but the values of the inputs, it runs the same trace at once. For any
other call it gives `MISSED`, and the long way decides.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from crosstensor._runtime.scope import SETTINGS, enclosing
from crosstensor._runtime.selection import get_backend
from crosstensor._transforms.compilation.calls import CompiledCall
from crosstensor._transforms.compilation.nests import MISSED, opener
from crosstensor._transforms.compilation.snapshots import Snapshot
from crosstensor._transforms.compilation.traces import Direct, Trace
from crosstensor._transforms.writes import shared_places
from crosstensor._trees.trees import flatten

_MOST_KEPT = 4


class Shortcut:
    """A trace, with the test for calls like one that it has served."""

    def __init__(self, trace: Trace, direct: Direct, call: CompiledCall, snapshot: Snapshot):
        self.trace = trace
        self.run = _runner(trace.numbers, direct, call, snapshot)


def remember(
    shortcuts: Sequence[Shortcut], trace: Trace, call: CompiledCall, snapshot: Snapshot
) -> Sequence[Shortcut]:
    """Return the shortcuts, with one in front for a call that a trace has just served."""
    direct = trace.direct(snapshot)
    if direct is None or call.twins or call.shared or not _has_leaves_as_given(call):
        return shortcuts
    # One that is out of date may hold old weights.
    others = [x for x in shortcuts if x.trace is not trace and not trace.outdates(x.trace)]
    return [Shortcut(trace, direct, call, snapshot), *others][:_MOST_KEPT]


def _has_leaves_as_given(call: CompiledCall) -> bool:
    """Tell whether the call has no NumPy array to adopt, no variable and no sparse tensor."""
    adapter = call.site.adapter
    if call.unrounded or any([adapter.is_sparse(x) for x in call.site.tensors]):
        return False
    return all(map(operator.is_, flatten(call.arguments)[0], call.leaves))


def _runner(
    numbers: Sequence[int], direct: Direct, call: CompiledCall, snapshot: Snapshot
) -> Callable[[tuple[Any, ...], dict[str, Any]], Any]:
    transforms = call.compiler.transforms
    has_keywords = bool(call.arguments[1])
    has_arrays = call.tree.has_wrappers()
    open_arguments = opener(call.arguments if has_keywords else call.arguments[0])
    classes = [*map(type, call.leaves)]
    sign = transforms.signer()
    signs = [*map(sign, call.values(call.tensors))]
    tensor_places = call.tensors
    has_only_tensors = len(tensor_places) == len(classes)
    inputs = {*tensor_places, *numbers}
    constants = [(place, x) for place, x in enumerate(call.leaves) if place not in inputs]
    read_mode = transforms.mode
    mode = read_mode(call.values(tensor_places))
    transforms_around = enclosing()
    selected = get_backend()
    settings = [read() for read in SETTINGS]
    is_current = None if snapshot.is_empty else snapshot.is_current
    run_graph, build = direct

    def run(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if has_keywords:
            leaves = open_arguments((args, kwargs))
        elif kwargs:
            return MISSED
        else:
            leaves = open_arguments(args)
        if leaves is None or [*map(type, leaves)] != classes:
            return MISSED
        tensors = [*leaves] if has_only_tensors else [leaves[place] for place in tensor_places]
        if [*map(sign, tensors)] != signs or read_mode(tensors) != mode:
            return MISSED
        if len(signs) > 1 and len({*map(id, tensors)}) < len(signs):
            return MISSED
        if enclosing() != transforms_around or get_backend() != selected:
            return MISSED
        if SETTINGS and [read() for read in SETTINGS] != settings:
            return MISSED
        if not has_only_tensors:
            for place, constant in constants:
                if not _is_same(leaves[place], constant):
                    return MISSED
            tensors += [leaves[place] for place in numbers]
        if (is_current and not is_current()) or (has_arrays and shared_places(args, kwargs)):
            return MISSED
        try:
            outputs = run_graph(tensors)
        except Exception:  # The long way meets the same failure, and knows what it means.
            return MISSED
        return build(outputs)

    return run


def _is_same(x: object, constant: object) -> bool:
    """Compare two leaves of one class. A float may equal another of the opposite sign."""
    if x is constant:
        return True
    cls = type(x)
    return x == constant if cls in (int, str) else cls is float and repr(x) == repr(constant)
