"""The quick way for a call that is like a recent one.

To sort a call's arguments and look up its trace takes several times as long as a small graph. So a
trace that serves a second call gets a shortcut: a function that compares a call with that one, and
runs the graph if nothing differs but the values of its inputs. For `f(x, rate)` it reads:

    if kwargs: return MISSED
    if type(args) is not tuple or len(args) != 2: return MISSED
    (x, rate) = args
    if (type(x), type(rate)) != classes: return MISSED
    tensors = [x]
    if (sign(x), mode(tensors), enclosing(), choices()) != as_before: return MISSED
    ...
    outputs = graph([*tensors, *numbers])
    return outputs[0]

After a miss the long way decides, so a shortcut may be as strict as it likes.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from crosstensor._runtime.scope import SETTINGS, enclosing
from crosstensor._runtime.selection import choices
from crosstensor._transforms.compilation.calls import CompiledCall
from crosstensor._transforms.compilation.snapshots import Snapshot
from crosstensor._transforms.compilation.sources import Source
from crosstensor._transforms.compilation.traces import Trace
from crosstensor._transforms.writes import shared_places
from crosstensor._trees.trees import flatten

_MOST_KEPT = 4

_CALLS_TO_REPLACE = 64
"""To write a shortcut takes as long as many calls, so a trace gets one only once in so many."""


class Shortcut(NamedTuple):
    trace: Trace
    run: Callable[[tuple[Any, ...], dict[str, Any]], Any]


def remember(
    shortcuts: Sequence[Shortcut], trace: Trace, call: CompiledCall, snapshot: Snapshot
) -> Sequence[Shortcut]:
    """Return the shortcuts, perhaps with a new one for a call that a trace has just served."""
    if trace.runs % _CALLS_TO_REPLACE != 2 or not _allows_shortcut(call):
        # One that is out of date may hold old weights.
        return [x for x in shortcuts if not trace.outdates(x.trace)]
    source = Source()
    leaves = _compare_arguments(source, call, trace.numbers)
    if not snapshot.is_empty:
        source.miss_if(f"not {source.name(snapshot.is_current)}()")
    trace.write_run(source, [leaves[place] for place in trace.numbers], call, snapshot)
    return [Shortcut(trace, source.function()), *shortcuts][:_MOST_KEPT]


def _allows_shortcut(call: CompiledCall) -> bool:
    """Tell whether the graph takes the call's tensors as they are, and each only once."""
    adapter = call.site.adapter
    if call.crosses or call.twins or call.shared or call.unrounded:
        return False
    if any([adapter.is_sparse(x) for x in call.site.tensors]):
        return False
    return all(map(operator.is_, flatten(call.arguments)[0], call.leaves))


def _compare_arguments(source: Source, call: CompiledCall, numbers: Sequence[int]) -> list[str]:
    """Write the tests that a call is like this one, and put its tensors in `tensors`."""
    args, kwargs = call.arguments
    if not kwargs:
        source.miss_if("kwargs")
    leaves = source.unpack("args", args) + (source.unpack("kwargs", kwargs) if kwargs else [])
    source.require([f"type({x})" for x in leaves], [type(x) for x in call.leaves])

    transforms = call.compiler.transforms
    tensors = call.values(call.tensors)
    names = [leaves[place] for place in call.tensors]
    sign = transforms.signer()
    sign_name = source.name(sign)
    source.add(f"tensors = [{', '.join(names)}]")
    readings = {f"{sign_name}({name})": sign(x) for name, x in zip(names, tensors, strict=True)}
    readings[f"{source.name(transforms.mode)}(tensors)"] = transforms.mode(tensors)
    readings[f"len({source.name(SETTINGS)})"] = len(SETTINGS)
    for read in (enclosing, choices, *SETTINGS):
        readings[f"{source.name(read)}()"] = read()
    if len(tensors) > 1:
        readings["len({*map(id, tensors)})"] = len(tensors)
    if call.tree.has_wrappers():
        readings[f"{source.name(shared_places)}(args, kwargs)"] = ()
    source.require(list(readings), list(readings.values()))

    inputs = {*call.tensors, *numbers}
    for place, constant in enumerate(call.leaves):
        if place not in inputs:
            x = leaves[place]
            name = source.name(constant)
            source.miss_if(f"{x} is not {name} and {source.name(_differs)}({x}, {name})")
    return leaves


def _differs(x: object, constant: object) -> bool:
    """Compare two leaves of one class. A float may equal another of the opposite sign."""
    if type(x) is float:
        return repr(x) != repr(constant)
    return type(x) not in (int, str) or x != constant
