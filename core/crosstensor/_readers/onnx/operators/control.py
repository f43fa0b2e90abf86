"""If, Loop, Scan and SequenceMap: the operators that run graphs.

`Operator.nested` says what they are given. A branch or a loop whose course is known runs in Python.
Otherwise it becomes `xt.cond`, `xt.scan` or `xt.while_loop`, which a compiler can hold.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._graph.graph import Port
from crosstensor._graph.places import Place, is_host
from crosstensor._graph.program import Program
from crosstensor._graph.tensors import Ints, dims, positions, scalar, values_of
from crosstensor._readers.onnx.operators.table import operator
from crosstensor.capabilities._transforms import UntraceableError

_NO_LIMIT = 2**31 - 1
"""Exporters give a `while` loop a number of trips that is at least this."""


@operator("If", nested=True, dynamic=True)
def branch(
    place: Place,
    condition: Tensor,
    *captured: Any,
    then_branch: Program,
    else_branch: Program,
    captures: int,
    draws: bool,
) -> tuple[Any, ...]:
    truth = _number_if_known(condition)
    if truth is not None:
        taken = then_branch if truth else else_branch
        return tuple(taken.run(place, captured))
    try:
        results = xt.cond(
            xt.reshape(condition, ()),
            lambda: place.put(then_branch.run(place, captured)),
            lambda: place.put(else_branch.run(place, captured)),
        )
    except (TypeError, ValueError, IndexError, xt.Error) as error:
        # A graph holds both branches. They may differ in shape, or the one that will not be taken
        # may not fit these inputs. For this class of error, `xt.jit` and `xt.vmap` do without one.
        raise UntraceableError(
            f"a compiler cannot hold both of its branches ({error}); use xt.jit, or no compiler"
        ) from error
    return tuple(results)


class _Repeated:
    """The body of a loop or a map, with the values that it closes over."""

    def __init__(self, place: Place, body: Program, captured: Sequence[Any], draws: bool) -> None:
        self.place = place
        self.ports = body.ports
        self._body = body
        self._captured = captured
        self._draws = draws

    def run(self, trip: Tensor, inputs: Sequence[Any]) -> list[Any]:
        """Run the body once. The number of the trip serves to give it a random key of its own."""
        captured = list(self._captured)
        if self._draws and captured[-1] is not None:
            captured[-1] = xt.random.fold_in(captured[-1], trip)
        return self._body.run(self.place, [*inputs, *captured])


@operator("Loop", nested=True, dynamic=True)
def loop(place: Place, *inputs: Any, body: Program, captures: int, draws: bool) -> tuple[Any, ...]:
    """Repeat a body while a condition holds, for at most some number of trips.

    The body takes the trip's number, the condition and the carried values. It returns the new
    condition, the new carried values, and a row for each output that is stacked over the trips.
    """
    own, captured = _split_off_captured(inputs, captures)
    limit = own[0] if own else None
    condition = own[1] if len(own) > 1 else None
    carry = own[2:]
    repeated = _Repeated(place, body, captured, draws)

    trips = _NO_LIMIT if limit is None else _number_if_known(limit)
    is_counted = condition is None or _stays_true(condition, body)
    if is_counted and limit is None:
        raise ValueError("it has neither a number of trips nor a condition; export it with one")

    carries_only_tensors = not any([isinstance(x, list) or x is None for x in carry])
    if carries_only_tensors and _is_traced(place, inputs):
        has_stacked_outputs = len(body.ports) > 1 + len(carry)
        # If shapes change from trip to trip, or the body needs its number, Python unrolls it.
        with suppress(TypeError, xt.UnsupportedError):
            if is_counted and trips is not None and 0 < trips < _NO_LIMIT:
                return _as_scan(repeated, trips, carry)
            if not has_stacked_outputs:
                return _as_while_loop(repeated, limit, condition, carry)
    return _unrolled(repeated, limit, condition, carry)


def _stays_true(condition: Tensor, body: Program) -> bool:
    """Tell whether a loop's condition is true at the start, and its body never makes it false."""
    if not _number_if_known(condition):
        return False
    passes_it_on = body.passed_inputs[0] == 1
    return passes_it_on or bool(body.fixed_numbers[0])


def _as_scan(repeated: _Repeated, trips: int, carry: list[Any]) -> tuple[Any, ...]:
    place = repeated.place

    def advance(carry: list[Any], trip: Tensor) -> tuple[list[Any], list[Any]]:
        _, *results = repeated.run(trip, [trip, np.array(True), *carry])
        results = place.put(results)
        return results[: len(carry)], results[len(carry) :]

    carry, stacked = xt.scan(advance, place.put(carry), positions(trips, 0, 1, place.like))
    return *carry, *stacked


def _as_while_loop(
    repeated: _Repeated, limit: Tensor, condition: Tensor, carry: list[Any]
) -> tuple[Any, ...]:
    place = repeated.place
    if limit is None:
        limit = np.array(_NO_LIMIT)
    limit = xt.reshape(place.put(limit), ())

    # The state is the body's inputs: the trip's number, the condition and the carried values.
    def goes_on(state: list[Any]) -> Tensor:
        is_within_limit = xt.less(state[0], limit)
        return xt.logical_and(is_within_limit, state[1])

    def advance(state: list[Any]) -> list[Any]:
        trip = state[0]
        truth, *carry = place.put(repeated.run(trip, state))
        # A loop that was given no condition ignores its body's.
        truth = state[1] if condition is None else xt.reshape(truth, ())
        return [xt.add(trip, 1), truth, *carry]

    first_truth = np.array(True) if condition is None else xt.reshape(condition, ())
    start = place.put([np.array(0), first_truth, *carry])
    return tuple(xt.while_loop(goes_on, advance, start)[2:])


def _unrolled(
    repeated: _Repeated, limit: Tensor, condition: Tensor, carry: list[Any]
) -> tuple[Any, ...]:
    trips = _NO_LIMIT if limit is None else scalar(values_of(limit))
    truth = np.array(True) if condition is None else condition
    carried = len(carry)
    rows = []
    for trip in range(trips):
        if condition is not None and not scalar(values_of(truth)):
            break
        number = np.array(trip, np.int64)
        truth, *results = repeated.run(number, [number, truth, *carry])
        carry = results[:carried]
        rows.append(results[carried:])

    if rows:
        stacked = [xt.stack(list(column)) for column in zip(*rows, strict=True)]
    else:
        stacked = [_no_rows(port) for port in repeated.ports[1 + carried :]]
    return *carry, *stacked


def _no_rows(port: Port) -> HostArray:
    """Return a stacked output of a loop that made no trip, as far as its port tells its shape."""
    row = [length if isinstance(length, int) else 0 for length in port.shape or ()]
    empty: HostArray = xt.zeros((0, *row), dtype=port.dtype or xt.float32, like=np.zeros(()))
    return empty


@operator("Scan", nested=True, dynamic=True)
def scan(
    place: Place,
    *inputs: Any,
    body: Program,
    captures: int,
    draws: bool,
    num_scan_inputs: int,
    scan_input_axes: Ints = (),
    scan_input_directions: Ints = (),
    scan_output_axes: Ints = (),
    scan_output_directions: Ints = (),
) -> tuple[Any, ...]:
    own, captured = _split_off_captured(inputs, captures)
    own = place.put(own)
    repeated = _Repeated(place, body, captured, draws)
    carried = len(own) - num_scan_inputs

    xs = own[carried:]
    if scan_input_axes:
        xs = [xt.moveaxis(x, scan_input_axes[i], 0) for i, x in enumerate(xs)]
    xs = _in_directions(xs, scan_input_directions)
    trips = positions(dims(xs[0])[0], 0, 1, xs[0])

    def advance(carry: list[Any], items: list[Any]) -> tuple[list[Any], list[Any]]:
        trip, *rows = items
        results = place.put(repeated.run(trip, [*carry, *rows]))
        return results[:carried], results[carried:]

    carry, ys = xt.scan(advance, own[:carried], [trips, *xs])
    ys = _in_directions(ys, scan_output_directions)
    if scan_output_axes:
        ys = [xt.moveaxis(y, 0, scan_output_axes[i]) for i, y in enumerate(ys)]
    return *carry, *ys


def _in_directions(xs: list[Tensor], directions: Ints) -> list[Tensor]:
    """Reverse the first axis of each tensor whose direction is 1."""
    if not directions:
        return xs
    return [xt.flip(x, axis=0) if directions[i] else x for i, x in enumerate(xs)]


@operator("SequenceMap", nested=True, dynamic=True)
def map_sequence(
    place: Place, *inputs: Any, body: Program, captures: int, draws: bool
) -> tuple[Any, ...]:
    own, captured = _split_off_captured(inputs, captures)
    repeated = _Repeated(place, body, captured, draws)
    length = len(own[0])
    columns = [x if isinstance(x, list) else [x] * length for x in own]
    if any([len(column) != length for column in columns]):
        raise xt.ShapeError("its sequences differ in length; give each as many tensors")

    rows = [repeated.run(np.array(i), items) for i, items in enumerate(zip(*columns, strict=True))]
    return tuple([[row[i] for row in rows] for i in range(len(body.ports))])


def _split_off_captured(inputs: Sequence[Any], captures: int) -> tuple[list[Any], list[Any]]:
    """Return a node's own inputs, and the values that its graphs close over."""
    count = len(inputs) - captures
    return list(inputs[:count]), list(inputs[count:])


def _number_if_known(x: Tensor) -> Any:
    value = xt.constant_value(x)
    return None if value is None else value.item()


def _is_traced(place: Place, inputs: Sequence[Any]) -> bool:
    """Tell whether a graph is being built: by a compiler, under vmap, or in PyTensor."""
    if place.is_compiling():
        return True
    tracing = place.adapter.tracing
    tensors = [x for x in inputs if xt.is_tensor(x) and not is_host(x)]
    return any([tracing.is_traced(x) and tracing.value(x) is None for x in tensors])
