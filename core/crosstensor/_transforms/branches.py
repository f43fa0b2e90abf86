"""`cond`, as in `jax.lax`.

Where the condition's value is known, Python chooses a branch. Otherwise both go into the graph.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from crosstensor._base.typing import Tensor
from crosstensor._calls.numbers import number_kind
from crosstensor._runtime.owners import adapter_of, unwrapped
from crosstensor._transforms import staging
from crosstensor._transforms.arguments import check_callable, is_tensor, read_variables
from crosstensor._transforms.carries import Attempt, Form, call_as_body
from crosstensor._transforms.conditions import computed_truth, known_truth, read_condition
from crosstensor._transforms.writes import refusing_lost_writes, shared_places
from crosstensor.capabilities._transforms import Branch, Tensors, UntraceableError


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
    pred, operands = read_variables((pred, operands))
    attempt = Attempt("cond", (pred, operands))

    def run() -> Any:
        given = Form(attempt, "an operand", operands, may_retype=False)
        result_form: list[Form] = []  # The branch that runs first puts its own here.

        def flat(function: Callable[..., Any]) -> Tensors:
            if attempt.wrapper is not None:
                function = refusing_lost_writes("cond", function, shared_places(callers_own, {}))
            result = call_as_body(function, *given.fill(given.tensors))
            if result_form:
                return result_form[0].read(result)
            result_form.append(Form(attempt, "the other branch", result))
            return result_form[0].tensors

        results = _choose(unwrapped(pred), lambda: flat(true_fun), lambda: flat(false_fun))
        return result_form[0].fill(results)

    return attempt.run(run)


def _choose(pred: Any, then: Branch, otherwise: Branch) -> Tensors:
    if not is_tensor(pred) and number_kind(pred) is not None:
        return then() if pred else otherwise()
    condition = read_condition("cond", pred)
    adapter = adapter_of(pred)
    truth = known_truth(adapter, condition)
    if truth is None:
        with suppress(UntraceableError):
            return staging.branch(adapter, condition, then, otherwise)
        truth = computed_truth("cond", adapter, condition)
    return then() if truth else otherwise()
