"""If, Loop, Scan and SequenceMap.

After its own inputs, each takes the `captures` values that its graphs close over. If those graphs
`draws` random numbers, the last of them is the key.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._graph.places import Place, is_host
from crosstensor._graph.tensors import Ints, dims, positions, scalar, values_of
from crosstensor._readers.onnx.operators.table import operator
from crosstensor.capabilities._transforms import UntraceableError

if TYPE_CHECKING:
    from crosstensor._graph.program import Program

_NO_LIMIT = 2**31 - 1
"""Exporters give a `while` loop a number of trips that is at least this."""


def _known(x: Tensor) -> Any:
    value = xt.constant_value(x)
    return None if value is None else value.item()


def _is_symbolic(place: Place, x: Any) -> bool:
    """Tell whether a value is a tensor that has no values yet, as under vmap or in PyTensor."""
    if not xt.is_tensor(x) or is_host(x):
        return False
    return place.adapter.tracing.is_traced(x) and place.adapter.tracing.value(x) is None


@operator("If", nested=True, dynamic=True)
def branch(
    place: Place,
    condition: Tensor,
    *outer: Any,
    then_branch: Program,
    else_branch: Program,
    captures: int,
    draws: bool,
) -> tuple[Any, ...]:
    truth = _known(condition)
    if truth is not None:
        return tuple((then_branch if truth else else_branch).run(place, outer))
    try:
        results = xt.cond(
            xt.reshape(condition, ()),
            lambda: place.put(then_branch.run(place, outer)),
            lambda: place.put(else_branch.run(place, outer)),
        )
    except (TypeError, ValueError, IndexError, xt.Error) as error:
        # A graph holds both branches. They may differ in shape, or the one that will not be taken
        # may not fit these inputs. For this class of error, `xt.jit` and `xt.vmap` do without one.
        raise UntraceableError(
            f"a compiler cannot hold both of its branches ({error}); use xt.jit, or no compiler"
        ) from error
    return tuple(results)


class _Body:
    """The body of a loop, with what it closes over."""

    def __init__(self, place: Place, program: Program, outer: Sequence[Any], draws: bool) -> None:
        self.place, self.program, self._outer, self._draws = place, program, outer, draws

    def __call__(self, trip: Tensor, *inputs: Any) -> list[Any]:
        outer = list(self._outer)
        if self._draws and outer[-1] is not None:
            outer[-1] = xt.random.fold_in(outer[-1], trip)
        return self.program.run(self.place, [*inputs, *outer])


@operator("Loop", nested=True, dynamic=True)
def loop(place: Place, *inputs: Any, body: Program, captures: int, draws: bool) -> tuple[Any, ...]:
    own = inputs[: len(inputs) - captures]
    limit, condition, *carry = (*own, None, None)[: max(len(own), 2)]
    step = _Body(place, body, inputs[len(own) :], draws)
    trips = _NO_LIMIT if limit is None else _known(limit)
    goes_on = True if condition is None else _known(condition)
    is_counted = condition is None or (bool(goes_on) and body.keeps_condition)
    has_lists = any([isinstance(x, list) or x is None for x in carry])
    if is_counted and limit is None:
        raise ValueError("it has neither a number of trips nor a condition; export it with one")
    if not has_lists and (place.is_compiling() or any([_is_symbolic(place, x) for x in inputs])):
        # If shapes change from trip to trip, or the body needs its number, Python unrolls it.
        with suppress(TypeError, xt.UnsupportedError):
            if is_counted and trips is not None and 0 < trips < _NO_LIMIT:
                return _counted(step, trips, carry)
            if len(body.ports) == len(carry) + 1:
                return _conditional(step, limit, condition, carry)
    return _unrolled(
        step, _NO_LIMIT if limit is None else scalar(values_of(limit)), condition, carry
    )


def _counted(step: _Body, trips: int, carry: list[Any]) -> tuple[Any, ...]:
    def advance(carry: list[Any], trip: Tensor) -> tuple[list[Any], list[Any]]:
        results = step.place.put(step(trip, trip, np.array(True), *carry)[1:])
        return results[: len(carry)], results[len(carry) :]

    carry, stacked = xt.scan(
        advance, step.place.put(carry), positions(trips, 0, 1, step.place.like)
    )
    return *carry, *stacked


def _conditional(
    step: _Body, limit: Tensor, condition: Tensor, carry: list[Any]
) -> tuple[Any, ...]:
    put = step.place.put
    limit = xt.reshape(put(np.array(_NO_LIMIT) if limit is None else limit), ())

    def advance(state: list[Any]) -> list[Any]:
        goes_on, *carry = put(step(state[0], *state))
        goes_on = state[1] if condition is None else xt.reshape(goes_on, ())
        return [xt.add(state[0], 1), goes_on, *carry]

    first = xt.reshape(np.array(True) if condition is None else condition, ())
    start = put([np.array(0), first, *carry])
    return tuple(
        xt.while_loop(lambda s: xt.logical_and(xt.less(s[0], limit), s[1]), advance, start)[2:]
    )


def _unrolled(step: _Body, trips: int, condition: Tensor, carry: list[Any]) -> tuple[Any, ...]:
    rows, count, goes_on = [], len(carry), np.array(True) if condition is None else condition
    for trip in range(trips):
        if condition is not None and not scalar(values_of(goes_on)):
            break
        goes_on, *results = step(np.array(trip), np.array(trip, np.int64), goes_on, *carry)
        carry = results[:count]
        rows.append(results[count:])
    if rows:
        return *carry, *[xt.stack(list(column)) for column in zip(*rows, strict=True)]
    nothing = [
        xt.zeros(
            (0, *[n if isinstance(n, int) else 0 for n in port.shape or ()]),
            dtype=port.dtype or xt.float32,
            like=np.zeros(()),
        )
        for port in step.program.ports[1 + count :]
    ]
    return *carry, *nothing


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
    own = place.put(list(inputs[: len(inputs) - captures]))
    step, count = _Body(place, body, inputs[len(own) :], draws), len(own) - num_scan_inputs
    xs = [
        xt.moveaxis(x, scan_input_axes[i], 0) if scan_input_axes else x
        for i, x in enumerate(own[count:])
    ]

    def advance(carry: list[Any], items: list[Any]) -> tuple[list[Any], list[Any]]:
        results = place.put(step(items[0], *carry, *items[1:]))
        return results[:count], results[count:]

    trips = positions(dims(xs[0])[0], 0, 1, xs[0])
    carry, ys = xt.scan(advance, own[:count], [trips, *_turned(xs, scan_input_directions)])
    ys = _turned(ys, scan_output_directions)
    return *carry, *[
        xt.moveaxis(y, 0, scan_output_axes[i]) if scan_output_axes else y for i, y in enumerate(ys)
    ]


def _turned(xs: list[Tensor], directions: Ints) -> list[Tensor]:
    return [xt.flip(x, axis=0) if directions and directions[i] else x for i, x in enumerate(xs)]


@operator("SequenceMap", nested=True, dynamic=True)
def map_sequence(
    place: Place, *inputs: Any, body: Program, captures: int, draws: bool
) -> tuple[Any, ...]:
    own = inputs[: len(inputs) - captures]
    step = _Body(place, body, inputs[len(own) :], draws)
    columns = [x if isinstance(x, list) else [x] * len(own[0]) for x in own]
    if any([len(column) != len(own[0]) for column in columns]):
        raise xt.ShapeError("its sequences differ in length; give each as many tensors")
    rows = [step(np.array(i), *items) for i, items in enumerate(zip(*columns, strict=True))]
    return tuple([[row[i] for row in rows] for i in range(len(body.ports))])
