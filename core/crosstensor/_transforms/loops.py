"""`while_loop`, `fori_loop` and `scan`, as in `jax.lax`.

Each first turns the user's function into a step from flat tensors to flat tensors, with the `Form`
of its carry. Where a graph is being built, the loop is then staged: the framework's own loop takes
that step. Otherwise, and where the framework cannot, Python repeats it.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from crosstensor._base.dtypes import INTEGRAL
from crosstensor._base.errors import ShapeError
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._calls.dimensions import owner_of_dimension, read_shape
from crosstensor._calls.numbers import number_kind
from crosstensor._functions import add, astype, flip, less, result_type
from crosstensor._functions.scanning import scan_tensors
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.scope import enclosing
from crosstensor._runtime.stand_ins import StandIn, refuse_stand_ins
from crosstensor._transforms import staging
from crosstensor._transforms.arguments import (
    check_callable,
    described,
    is_numeric,
    is_tensor,
    read_pair,
    read_variables,
)
from crosstensor._transforms.carries import Attempt, Form, call_as_body
from crosstensor._transforms.conditions import (
    computed_truth,
    known_truth,
    read_condition,
)
from crosstensor._transforms.empty_batches import outputs_of_empty_batch
from crosstensor._transforms.writes import (
    ArgumentCopy,
    refuse_lost_writes,
)
from crosstensor._trees.templates import partition
from crosstensor.capabilities._transforms import Flat, ScanStep, Tensors, UntraceableError

_CarryT = TypeVar("_CarryT")


def while_loop(
    cond_fun: Callable[[_CarryT], Tensor | bool],
    body_fun: Callable[[_CarryT], _CarryT],
    init_val: _CarryT,
) -> _CarryT:
    """Replace a nest with what `body_fun` makes of it, for as long as `cond_fun` is true of it.

    The nest must keep its structure, shapes and dtypes. Its Python numbers become tensors. A
    gradient through the loop is right or raises `UnsupportedError`; `scan` always has one.

    >>> xt.while_loop(lambda x: x < 10, lambda x: x * 2, xt.asarray(1))
    array(16)
    """
    check_callable("while_loop", cond_fun)
    check_callable("while_loop", body_fun)
    return _while("while_loop", cond_fun, body_fun, read_variables(init_val))


def _while(name: str, test: Callable[[Any], Any], body: Callable[[Any], Any], init: Any) -> Any:
    attempt = Attempt(name, init)

    def run() -> Any:
        form = Form(attempt, "the carry", init)

        def flat_test(carry: Tensors) -> Tensor:
            pred = unwrapped(call_as_body(test, form.fill(carry)))
            refuse_stand_ins([pred])
            attempt.follow([pred])
            if is_numeric(pred):
                pred = attempt.tensor(pred)
            return read_condition(name, pred)

        def step(carry: Tensors) -> Tensors:
            return form.read(_run_body(form, carry, body, lambda result: result))

        return form.fill(_repeat_while(name, attempt.site.adapter, flat_test, step, form.tensors))

    return attempt.run(run)


def _repeat_while(
    name: str, adapter: Adapter, test: Callable[[Tensors], Tensor], step: Flat, carry: Tensors
) -> Tensors:
    may_stage = len(carry) > 0
    # Where Python can run the loop, its gradient needs nothing of the framework.
    if may_stage and adapter.transforms.stages_loops() and "vjp" not in enclosing():
        with suppress(UntraceableError):
            return staging.repeat_while(adapter, test, step, carry)
        may_stage = False

    while True:
        condition = test(carry)
        truth = known_truth(adapter, condition)
        if truth is None and may_stage:  # The graph takes over from this step on.
            with suppress(UntraceableError):
                return staging.repeat_while(adapter, test, step, carry)
            may_stage = False
        if truth is None:
            truth = computed_truth(name, adapter, condition)
        if not truth:
            return carry
        carry = step(carry)


def fori_loop(
    lower: Tensor | int,
    upper: Tensor | int,
    body_fun: Callable[[Tensor, _CarryT], _CarryT],
    init_val: _CarryT,
) -> _CarryT:
    """Replace a nest with `body_fun(i, nest)` for each `i` from `lower` up to `upper`.

    `i` is an integer tensor. From an int to a bound whose value is known, this is a `scan`.
    Otherwise it is a `while_loop`.

    >>> xt.fori_loop(1, 5, lambda i, product: product * i, 1)
    array(24)
    """
    check_callable("fori_loop", body_fun)
    # Under `jit`, one graph then serves every bound.
    lower, upper = [x.tensor([]) if isinstance(x, StandIn) else x for x in (lower, upper)]
    _check_bound(lower)
    _check_bound(upper)
    if _is_constant(unwrapped(lower)):
        upper = _as_int_if_known(unwrapped(upper))
    if _is_constant(unwrapped(lower)) and _is_constant(unwrapped(upper)):
        return _count_by_scan(unwrapped(lower), unwrapped(upper), body_fun, init_val)
    return _count_by_while(lower, unwrapped(upper), body_fun, init_val)


def _check_bound(bound: Any) -> None:
    bound = unwrapped(bound)
    owner = find_adapter(bound)
    if owner is None:
        is_integer = number_kind(bound) in INTEGRAL
    else:
        is_integer = owner.dtype(bound).kind in INTEGRAL and owner.static_shape(bound) == ()
    if not is_integer:
        raise TypeError(f"a bound of fori_loop cannot be {described(bound)}; give an integer")


def _as_int_if_known(bound: Any) -> Any:
    """A graph has the gradient of a scan, and perhaps none of a `while_loop`."""
    owner = find_adapter(bound)
    value = None if owner is None else owner.functions.host_values(bound)
    return bound if value is None else int(value)


def _count_by_scan(lower: Any, upper: Any, body: Callable[[Any, Any], Any], init: Any) -> Any:
    def step(state: Any, _: None) -> tuple[Any, None]:
        i, value = state
        return (_successor(i), body(i, value)), None

    start = operator.index(lower)
    length = max(operator.index(upper) - start, 0)
    (_, value), _ = _scan("fori_loop", step, (start, init), None, length, reverse=False)
    return value


def _count_by_while(lower: Any, upper: Any, body: Callable[[Any, Any], Any], init: Any) -> Any:
    """`lower` may be an Array, and the body then gets its index as one."""

    def goes_on(state: Any) -> Any:
        i, _, end = state
        return less(i, end)

    def step(state: Any) -> Any:
        i, value, end = state
        return _successor(i), body(i, value), end

    if is_tensor(unwrapped(lower)) and is_tensor(upper):
        lower = astype(lower, result_type(unwrapped(lower), upper), copy=False)
    _, value, _ = _while("fori_loop", goes_on, step, read_variables((lower, init, upper)))
    return value


def _successor(i: Any) -> Any:
    return i + 1 if type(i) is int else add(i, 1)


def scan(
    f: Callable[[_CarryT, Any], tuple[_CarryT, Any]],
    init: _CarryT,
    xs: Any = None,
    length: Dimension | None = None,
    reverse: bool = False,
) -> tuple[_CarryT, Any]:
    """Carry a nest along the first axis of `xs`, and stack what each step gives beside it.

    Args:
        f: Takes the carry and a slice of `xs`, and returns the next carry and an output.
        init: The first carry. It must keep its structure, shapes and dtypes.
        xs: A nest of tensors of one length, or None.
        length: The number of steps, which is needed if `xs` has no tensor.
        reverse: Whether to start from the end. The outputs stay in the order of `xs`.

    Returns:
        The last carry, and the stacked outputs.

    >>> xt.scan(lambda total, x: (total + x, total), 0, xt.asarray([1, 2, 3]))
    (array(6), array([0, 1, 3]))
    """
    check_callable("scan", f)
    return _scan("scan", f, init, xs, length, reverse)


def _scan(
    name: str, f: Callable[[Any, Any], Any], init: Any, xs: Any, length: Any, reverse: bool
) -> tuple[Any, Any]:
    init, xs = read_variables((init, xs))
    attempt = Attempt(name, (init, xs))
    sequences, slice_template = partition(xs, lambda x: x is not None)

    def in_order_of_steps(tensors: Tensors) -> Tensors:
        return [flip(x, axis=0) for x in tensors] if reverse else tensors

    def run() -> tuple[Any, Any]:
        form = Form(attempt, "the carry", init)
        adapter = attempt.site.adapter
        count = _number_of_steps(adapter, sequences, length)
        batches = in_order_of_steps([attempt.tensor(x) for x in sequences])
        output_form: list[Form] = []  # The first step puts its own here.

        def step(carry: Tensors, slices: Tensors) -> tuple[Tensors, Tensors]:
            def body(nest: Any) -> tuple[Any, Any]:
                x = slice_template.fill(slices)
                # The carry is used up by its step, so only a write to `x` can be lost.
                copies = [] if attempt.wrapper is None else [ArgumentCopy(1, x)]
                result = f(nest, x)
                refuse_lost_writes(name, f, copies, result)
                return read_pair("the function of scan", result, "carry, y")

            following, y = _run_body(form, carry, body, lambda result: result[0])
            carry = form.read(following)
            if output_form:
                return carry, output_form[0].read(y)
            output_form.append(Form(attempt, "the output", y, may_retype=False))
            return carry, output_form[0].tensors

        carry, ys = _scan_flat(adapter, step, form.tensors, batches, count)
        return form.fill(carry), output_form[0].fill(in_order_of_steps(ys))

    return attempt.run(run)


def _scan_flat(
    adapter: Adapter, step: ScanStep, carry: Tensors, batches: Tensors, length: Dimension
) -> tuple[Tensors, Tensors]:
    is_known = _is_constant(length)
    if is_known and length == 0:
        ys, _ = outputs_of_empty_batch(
            adapter, lambda slices: (step(carry, slices)[1], []), batches
        )
        return carry, ys
    staged = partial(staging.scan, adapter)
    return scan_tensors(adapter, step, carry, batches, length, is_known=is_known, staged=staged)


def _run_body(
    form: Form, carry: Tensors, body: Callable[[Any], Any], carry_of: Callable[[Any], Any]
) -> Any:
    """Run the body of a loop. `carry_of` picks the next carry from what that returns.

    A first step may fail only because a number was given the wrong dtype: TensorFlow's `+` refuses
    an int32 total beside floats. So a failed one is tried with the plain numbers, from which the
    form learns their dtypes, and starts the loop again. If that does not help, the error stands.
    """
    try:
        return call_as_body(body, form.fill(carry))
    except Exception as error:  # Each framework has its own classes for that refusal.
        if not form.numbers:
            raise
        failure = error
    try:
        result = call_as_body(body, form.fill_with_numbers(carry))
    except Exception:
        raise failure from None
    form.read(carry_of(result))
    raise failure


def _number_of_steps(adapter: Adapter, xs: Sequence[Any], length: Dimension | None) -> Dimension:
    for x in xs:
        if not is_tensor(x) or adapter_of(x).static_shape(x) == ():
            raise ShapeError(f"scan cannot step through {described(x)}; give xs a first axis")
    lengths = [adapter_of(x).tracing.length(x, 0) for x in xs]
    if length is not None:
        lengths += read_shape([length], adapter).given
    known = [n for n in lengths if _is_constant(n)]
    if not lengths or any([n != known[0] or n < 0 for n in known]):
        raise ShapeError(
            f"scan got the lengths {known}; give xs whose first axes have one length, or length="
        )
    return known[0] if known else lengths[0]


def _is_constant(n: Any) -> bool:
    """Tell whether an integer is Python's or NumPy's, and so is no part of a graph."""
    owner = find_adapter(n)
    if owner is None:
        return owner_of_dimension(n) is None
    return owner.exchange.is_host
