"""Compiling a function so that it gives what its operations would, one by one.

XLA rewrites arithmetic by the laws of real numbers. It turns `(1 - p) + 1e-8` into
`(1 + 1e-8) - p`, and `x / 41` into `x * (1 / 41)`. It also fuses a product, unrounded, into the sum
that takes it, so that the two uses of `y` in `y - max(y)` can see different values.

`as_written` traces a function, and puts guards around the equations that are at risk: on the
constants of a sum or a product, on each division, and on a result that a later one could merge.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import compress
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Primitive, Var, jaxpr_as_fun

from crosstensor_adapters.jax.guards import kept_apart, quotient_p, rounded

_REGROUPING_CONSTANTS = frozenset({"add", "add_any", "sub", "mul"})
_PRODUCTS = frozenset({"mul", "integer_pow", "square"})
_EXTREMES = frozenset({"max", "min"})

_MERGED_INTO: dict[str, frozenset[str]] = {
    **dict.fromkeys(_PRODUCTS, frozenset({"add", "sub", "sqrt", "pow"})),
    **dict.fromkeys(("sqrt", "rsqrt"), frozenset({"log"})),
    "exp": frozenset({"mul", "log", "pow"}),
    "pow": frozenset({"log", "pow"}),
    "convert_element_type": frozenset({"mul", "convert_element_type"}),
}
"""For each primitive, the later ones with which XLA may merge it. Each division is guarded."""

_AT_RISK = frozenset({*_REGROUPING_CONSTANTS, *_MERGED_INTO, *_EXTREMES, "div"})

_MOVES = frozenset(
    {"broadcast_in_dim", "reshape", "squeeze", "transpose", "rev", "copy", "stop_gradient", "neg"}
    | {"slice", "dynamic_slice", "gather", "split", "concatenate", "pad", "select_n"}
    | {"stack", "unstack", "tile", "convert_element_type", "name", "sharding_constraint"}
)
"""The primitives that XLA may see through."""

_CALLS = frozenset(
    {"jit", "pjit", "closed_call", "checkpoint", "remat2"}
    | {"custom_jvp_call", "custom_vjp_call", "custom_vjp_call_jaxpr"}
)
"""The primitives that pass their operands to one jaxpr, and return its results."""

_CONTROL = frozenset({"cond", "while", "scan"})

_ANY = frozenset().union(*_MERGED_INTO.values())

_Takers = frozenset[str]
"""The names of the primitives that take a tensor, as it is or after it has been moved."""


def as_written(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function that is about to be traced, so that XLA does not rewrite its arithmetic."""

    def guarded(*args: Any) -> Any:
        traced, shapes = jax.make_jaxpr(function, return_shape=True)(*args)
        inputs = jax.tree.leaves(args)
        safe, _ = _guarded(traced, [True] * len(inputs), [_ANY] * len(traced.out_avals))
        results = jaxpr_as_fun(safe)(*inputs)
        return jax.tree.unflatten(jax.tree.structure(shapes), results)

    return guarded


@partial(jax.jit, static_argnums=(0, 1, 2, 3))
def _guarded_operation(
    primitive: Primitive,
    params: tuple[tuple[str, Any], ...],
    constants: Collection[int],
    is_merged: bool,
    *operands: Array,
) -> Array:
    """Run a primitive. Hide the operands at the places `constants`, and a result that is merged."""
    hidden = [kept_apart(x) if i in constants else x for i, x in enumerate(operands)]
    result = primitive.bind(*hidden, **dict(params))  # type: ignore[no-untyped-call]
    if primitive.name in _EXTREMES:  # A library that takes it over with a sum would drop NaN.
        return jnp.where(jnp.isnan(operands[0]) | jnp.isnan(operands[1]), jnp.nan, result)
    if not is_merged:
        return result
    if primitive.name in _PRODUCTS and jnp.issubdtype(result.dtype, jnp.floating):
        return rounded(result)
    return kept_apart(result)


def _guarded(
    jaxpr: Any, inputs_vary: Sequence[bool], results_takers: Sequence[_Takers]
) -> tuple[Any, list[_Takers]]:
    """Guard a jaxpr, from its end to its start. Also return the takers of its inputs."""
    if not isinstance(jaxpr, Jaxpr):  # It is closed. In recent releases the two are one class.
        inner, inputs_takers = _guarded(jaxpr.jaxpr, inputs_vary, results_takers)
        return jaxpr.replace(jaxpr=inner), inputs_takers

    varying = _varying(jaxpr, inputs_vary)
    takers: dict[Var, _Takers] = defaultdict(frozenset)

    def note(atoms: Sequence[Any], their_takers: Sequence[_Takers]) -> None:
        for atom, names in zip(atoms, their_takers, strict=True):
            if isinstance(atom, Var):
                takers[atom] |= names

    note(jaxpr.outvars, results_takers)
    equations = []
    for equation in reversed(jaxpr.eqns):
        operands_vary = [isinstance(x, Var) and x in varying for x in equation.invars]
        later = [takers[result] for result in equation.outvars]
        guarded, operands_takers = _guarded_equation(equation, operands_vary, later)
        note(equation.invars, operands_takers)
        equations.append(guarded)
    safe = jaxpr.replace(eqns=equations[::-1])  # type: ignore[no-untyped-call]
    return safe, [takers[x] for x in jaxpr.invars]


def _varying(jaxpr: Jaxpr, inputs_vary: Sequence[bool]) -> set[Var]:
    """Find the variables that depend on an input that varies. XLA may fold the rest."""
    varying = set(compress(jaxpr.invars, inputs_vary))
    for equation in jaxpr.eqns:
        if any(isinstance(x, Var) and x in varying for x in equation.invars):
            varying.update(equation.outvars)
    return varying


def _guarded_equation(
    equation: JaxprEqn, operands_vary: Sequence[bool], later: Sequence[_Takers]
) -> tuple[JaxprEqn, list[_Takers]]:
    """Guard an equation, given the takers of its results. Also return those of its operands."""
    name = equation.primitive.name
    params = equation.params
    count = len(equation.invars)
    if name in _CALLS:
        if params.get("name") == "_guarded_operation":  # The body of a loop is guarded already.
            return equation, [frozenset()] * count
        (key,) = [key for key in params if isinstance(params[key], (Jaxpr, ClosedJaxpr))]
        called, operands_takers = _guarded(params[key], operands_vary, later)
        return equation.replace(params={**params, key: called}), operands_takers
    if name in _CONTROL:
        blocks = {key: _guarded_blocks(value) for key, value in params.items()}
        return equation.replace(params=blocks), [_ANY] * count

    operands_takers = [frozenset({name})] * count
    if name in _MOVES:
        operands_takers = [frozenset({name}).union(*later)] * count
    if name in _AT_RISK:
        equation = _guarded_arithmetic(equation, operands_vary, later[0])
    return equation, operands_takers


def _guarded_blocks(param: Any) -> Any:
    """Guard the branches or the body in a parameter. XLA may move any constant into them."""
    if isinstance(param, ClosedJaxpr):
        return _guarded(param, [False] * len(param.in_avals), [_ANY] * len(param.out_avals))[0]
    if type(param) is tuple:
        return tuple(_guarded_blocks(each) for each in param)
    return param


def _guarded_arithmetic(
    equation: JaxprEqn, operands_vary: Sequence[bool], takers: _Takers
) -> JaxprEqn:
    name = equation.primitive.name
    result: Any = equation.outvars[0].aval
    if not jnp.issubdtype(result.dtype, jnp.inexact):
        return equation
    if name == "div":
        return equation.replace(primitive=quotient_p)
    constants: tuple[int, ...] = ()
    if name in _REGROUPING_CONSTANTS:
        constants = tuple(i for i, varies in enumerate(operands_vary) if not varies)
    is_merged = not takers.isdisjoint(_MERGED_INTO.get(name, ()))
    if not (constants or is_merged or name in _EXTREMES):
        return equation

    options = (equation.primitive, tuple(equation.params.items()), constants, is_merged)
    operands = [operand.aval for operand in equation.invars]
    (call,) = jax.make_jaxpr(partial(_guarded_operation, *options))(*operands).eqns
    return equation.replace(primitive=call.primitive, params=call.params)
