"""Branches and loops, as in `jax.lax`.

Each is Python where the values are at hand, and the framework's own where a graph is being built.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from crosstensor._base.compilers import forbids_caches
from crosstensor._base.errors import ConversionError, ShapeError
from crosstensor._base.shape import Shape
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._calls.dimensions import owner_of_dimension, read_shape
from crosstensor._calls.numbers import number_kind
from crosstensor._functions import add, astype, flip, less, result_type, stack, unstack
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.scope import enclosing, inside
from crosstensor._runtime.stand_ins import StandIn, refuse_stand_ins
from crosstensor._transforms import staging
from crosstensor._transforms.arguments import check_callable, described, pair, with_values
from crosstensor._transforms.carries import Attempt, Form, is_tensor
from crosstensor._transforms.mapping import on_made_up_example
from crosstensor._transforms.writes import (
    ArgumentCopy,
    refuse_lost_writes,
    refusing_lost_writes,
    shared_places,
)
from crosstensor._trees.templates import partition
from crosstensor.capabilities._transforms import ScanStep, Tensors, UntraceableError

_CarryT = TypeVar("_CarryT")

_MOST_UNROLLED = 100
"""Past so many steps, `jit` rather runs a function as it is than compile each step on its own."""


def cond(
    pred: Tensor | bool,
    true_fun: Callable[..., Any],
    false_fun: Callable[..., Any],
    /,
    *operands: Any,
) -> Any:
    """Return `true_fun(*operands)` if `pred` is true, and else `false_fun(*operands)`.

    Unlike `if`, this works where `pred` is known only at run time. Both functions must then give
    the same structure, shapes and dtypes. The one that is not taken adds nothing to a gradient.

    >>> xt.cond(xt.asarray(4.0) > 0, xt.sqrt, xt.negative, xt.asarray(4.0))
    array(2.)
    """
    check_callable("cond", true_fun)
    check_callable("cond", false_fun)
    callers_own = operands
    pred, operands = with_values((pred, operands))
    attempt = Attempt("cond", (pred, operands))

    def run() -> Any:
        forms: list[Form] = []
        given = Form(attempt, "an operand", operands, may_retype=False)

        def branch(function: Callable[..., Any]) -> Tensors:
            if attempt.wrapper is not None:
                function = refusing_lost_writes("cond", function, shared_places(callers_own, {}))
            result = _as_body(function, *given.fill(given.tensors))
            if forms:
                return forms[0].read(result)
            forms.append(Form(attempt, "the other branch", result))
            return forms[0].tensors

        adapter, test = _predicate("cond", unwrapped(pred))
        truth = _truth(adapter, test)
        if truth is None:
            with suppress(UntraceableError):
                branches = lambda: branch(true_fun), lambda: branch(false_fun)
                results = staging.branch(adapter, test, *branches)
                return forms[0].fill(results)
            truth = _computed("cond", adapter, test)
        results = branch(true_fun if truth else false_fun)
        return forms[0].fill(results)

    return attempt.run(run)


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
    return _while("while_loop", cond_fun, body_fun, with_values(init_val))


def _while(name: str, test: Callable[[Any], Any], body: Callable[[Any], Any], init: Any) -> Any:
    attempt = Attempt(name, init)

    def run() -> Any:
        form, adapter = Form(attempt, "the carry", init), attempt.site.adapter

        def holds(carry: Tensors) -> Tensor:
            pred = unwrapped(_as_body(test, form.fill(carry)))
            refuse_stand_ins([pred])
            attempt.follow([pred])
            return _predicate(
                name, attempt.tensor(pred) if number_kind(pred) or is_tensor(pred) else pred
            )[1]

        def step(carry: Tensors) -> Tensors:
            return form.read(_stepped(form, carry, body, lambda result: result))

        carry, transforms = form.tensors, adapter.transforms
        # Where Python can run the loop, its gradient needs nothing of the framework.
        is_staged = transforms.stages_loops() and "vjp" not in enclosing()
        may_stage = bool(carry)
        while True:
            pred = None if is_staged and may_stage else holds(carry)
            truth = None if pred is None else _truth(adapter, pred)
            if truth is None and may_stage:
                with suppress(UntraceableError):
                    return form.fill(staging.repeat_while(adapter, holds, step, carry))
                may_stage = False
            elif truth or (truth is None and _computed(name, adapter, pred)):
                carry = step(carry)
            else:
                return form.fill(carry)

    return attempt.run(run)


def fori_loop(
    lower: Tensor | int,
    upper: Tensor | int,
    body_fun: Callable[[Tensor, _CarryT], _CarryT],
    init_val: _CarryT,
) -> _CarryT:
    """Replace a nest with `body_fun(i, nest)` for each `i` from `lower` up to `upper`.

    `i` is an integer tensor. With bounds that are ints this is a `scan`, and else a `while_loop`.

    >>> xt.fori_loop(1, 5, lambda i, product: product * i, 1)
    array(24)
    """
    check_callable("fori_loop", body_fun)
    # Under `jit`, one graph then serves every bound.
    lower, upper = [x.tensor([]) if isinstance(x, StandIn) else x for x in (lower, upper)]
    first, lower, upper = lower, unwrapped(lower), unwrapped(upper)
    for bound in (lower, upper):
        owner = find_adapter(bound)
        kind = number_kind(bound) if owner is None else owner.dtype(bound).kind
        if kind not in ("int", "uint") or (owner is not None and owner.static_shape(bound) != ()):
            raise TypeError(f"a bound of fori_loop cannot be {described(bound)}; give an integer")

    def advance(state: Any) -> Any:
        following = state[0] + 1 if type(state[0]) is int else add(state[0], 1)
        return following, body_fun(*state[:2]), *state[2:]

    if all([_is_constant(bound) for bound in (lower, upper)]):
        start, length = operator.index(lower), max(operator.index(upper) - operator.index(lower), 0)
        step = lambda state, _: (advance(state), None)
        return _scan("fori_loop", step, (start, init_val), None, length, False)[0][1]
    if is_tensor(lower) and is_tensor(upper):
        first = astype(first, result_type(lower, upper), copy=False)
    goes_on = lambda state: less(state[0], state[2])
    return _while("fori_loop", goes_on, advance, with_values((first, init_val, upper)))[1]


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
    init, xs = with_values((init, xs))
    attempt = Attempt(name, (init, xs))
    given, slices = partition(xs, lambda x: x is not None)

    def run() -> tuple[Any, Any]:
        form, adapter = Form(attempt, "the carry", init), attempt.site.adapter
        count = _length(adapter, given, length)
        turned: Callable[..., Any] = lambda tensors: (
            [flip(x, axis=0) for x in tensors] if reverse else tensors
        )
        batches = turned([attempt.tensor(x) for x in given])
        outputs: list[Form] = []

        def step(carry: Tensors, items: Tensors) -> tuple[Tensors, Tensors]:
            def body(nest: Any) -> tuple[Any, Any]:
                x = slices.fill(items)
                # The carry is used up by its step, so a write to it loses nothing.
                copies = [] if attempt.wrapper is None else [ArgumentCopy(1, x)]
                result = f(nest, x)
                refuse_lost_writes(name, f, copies, result)
                return pair("the function of scan", result, "carry, y")

            new, y = _stepped(form, carry, body, lambda result: result[0])
            carry = form.read(new)
            if outputs:
                return carry, outputs[0].read(y)
            outputs.append(Form(attempt, "the output", y, may_retype=False))
            return carry, outputs[0].tensors

        carry, ys = _scanned(adapter, step, form.tensors, batches, count)
        return form.fill(carry), outputs[0].fill(turned(ys))

    return attempt.run(run)


def _scanned(
    adapter: Adapter, step: ScanStep, carry: Tensors, batches: Tensors, length: Dimension
) -> tuple[Tensors, Tensors]:
    functions, is_known = adapter.functions, _is_constant(length)
    if is_known and length == 0:
        _, ys = on_made_up_example(adapter, lambda items: step(carry, items), batches)
        return carry, [functions.slice(stack([y]), 0, 0, 0) for y in ys]
    if adapter.transforms.stages_loops() or not is_known:
        try:
            carry, ys = staging.scan(adapter, step, carry, batches, length)
        except UntraceableError:
            is_costly = is_known and length > _MOST_UNROLLED and "jit" in enclosing()
            if is_costly or not is_known:
                raise _unseen("scan", adapter, "the number of steps") from None
        else:
            shapes = [Shape(adapter.static_shape(y))[1:] for y in ys]
            first = Shape([length if is_known else None])
            return carry, [
                adapter.tracing.annotate(y, first + s) for y, s in zip(ys, shapes, strict=True)
            ]
    columns, rows = [unstack(x) for x in batches], []
    for i in range(length):
        carry, ys = step(carry, [column[i] for column in columns])
        rows.append(ys)
    return carry, [stack([row[k] for row in rows]) for k in range(len(rows[0]))]


def _stepped(
    form: Form, carry: Tensors, body: Callable[[Any], Any], carry_of: Callable[[Any], Any]
) -> Any:
    """Run the body of a loop."""
    try:
        return _as_body(body, form.fill(carry))
    except Exception as error:
        failure = error
    if form.numbers:  # Some frameworks' operators refuse the dtype that a number was given.
        try:
            result = _as_body(body, form.with_numbers(carry))
        except Exception:
            raise failure from None
        form.read(carry_of(result))
    raise failure


def _length(adapter: Adapter, batches: Sequence[Any], length: Dimension | None) -> Dimension:
    for x in batches:
        if not is_tensor(x) or adapter_of(x).static_shape(x) == ():
            raise ShapeError(f"scan cannot step through {described(x)}; give xs a first axis")
    lengths = [adapter_of(x).tracing.length(x, 0) for x in batches]
    lengths += [] if length is None else read_shape([length], adapter).given
    known = [n for n in lengths if _is_constant(n)]
    if not lengths or any([n != known[0] or n < 0 for n in known]):
        raise ShapeError(
            f"scan got the lengths {known}; give xs whose first axes have one length, or length="
        )
    return (known or lengths)[0]


def _is_constant(n: Any) -> bool:
    owner = find_adapter(n)
    return owner_of_dimension(n) is None if owner is None else owner.exchange.is_host


def _predicate(name: str, pred: Any) -> tuple[Any, Any]:
    """Return the backend of a predicate and a 0-d bool tensor, or None and a Python bool."""
    owner = find_adapter(pred)
    if owner is None and number_kind(pred) is not None:
        return None, bool(pred)
    if owner is None or owner.static_shape(pred) != ():
        raise TypeError(
            f"the condition of {name} cannot be {described(pred)}; give one truth value, "
            "as xt.any and xt.all do"
        )
    return owner, astype(pred, "bool", copy=False)


def _truth(adapter: Adapter | None, pred: Any) -> bool | None:
    if adapter is None:
        return bool(pred)
    value = adapter.tracing.value(pred)
    return None if value is None else bool(value)


def _computed(name: str, adapter: Adapter, pred: Tensor) -> bool:
    """Wait for a predicate of a backend that is lazy, and has no loops of its own."""
    if not adapter.tracing.is_compiling():
        with suppress(ConversionError):
            return bool(adapter.to_numpy(pred))
    raise _unseen(name, adapter, "the condition")


def _unseen(name: str, adapter: Adapter, what: str) -> UntraceableError:
    return UntraceableError(
        f"{adapter.name} cannot make this {name} part of a graph, and {what} does not allow a loop "
        "in Python; use xt.jit and xt.vmap, which then do without the graph"
    )


def _as_body(function: Callable[..., Any], *args: Any) -> Any:
    return function(*args) if forbids_caches() else inside("loop", function, *args)
