"""Functions with a derivative of their own.

A user's rules take and return nests. `apply_rules` turns them into a `CustomRule` on flat tensors,
which the backend attaches to its own autograd. `bridge` is built on it too.
"""

from __future__ import annotations  # torch.compile cannot evaluate nested annotations.

import functools
import inspect
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any

from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.errors import UnsupportedError
from crosstensor._calls.adoption import dense
from crosstensor._runtime.reads import differentiating
from crosstensor._transforms import staging
from crosstensor._transforms.arguments import (
    check_callable,
    described,
    is_floating,
    read_argnums,
    read_pair,
    read_variables,
    resolve_argnums,
)
from crosstensor._transforms.cotangents import as_gradient_of, read_cotangents
from crosstensor._transforms.sites import Site
from crosstensor._trees.templates import Template, partition, replaced
from crosstensor._trees.trees import flatten
from crosstensor.capabilities._transforms import Backward, CustomRule, Tensors

_Function = Callable[..., Any]


class custom_vjp:  # noqa: N801 (it reads as a decorator)
    """Give a function its own derivative, which the framework's own autograd follows too.

    `defvjp(fwd, bwd)` sets it. `fwd` takes the function's arguments and returns
    `(output, residuals)`. `bwd` takes the arguments named in `nondiff_argnums`, the residuals and
    the output's cotangent, and returns a tuple with a gradient, or None, for each other argument.

    >>> @xt.custom_vjp
    ... def clip_gradient(x):
    ...     return x
    >>> clip_gradient.defvjp(lambda x: (x, None), lambda _, g: (xt.clip(g, -1, 1),))
    >>> with xt.use("torch"):
    ...     xt.grad(lambda x: 5 * clip_gradient(x))(2.0)
    tensor(1.)
    """

    __module__ = "crosstensor"

    def __init__(self, fun: _Function, /, nondiff_argnums: int | Sequence[int] = ()) -> None:
        check_callable("custom_vjp", fun)
        functools.update_wrapper(self, fun, updated=())
        self._fun = fun
        self._nondiff = read_argnums("nondiff_argnums", nondiff_argnums)
        self._rules: tuple[_Function, _Function] | None = None

    def defvjp(self, fwd: _Function, bwd: _Function) -> None:
        """Set the forward and the backward rule."""
        check_callable("defvjp", fwd)
        check_callable("defvjp", bwd)
        self._rules = fwd, bwd

    def __get__(self, instance: object, owner: type | None = None) -> _Function:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._rules is None:
            raise TypeError("this custom_vjp function has no rules yet; call its defvjp(fwd, bwd)")
        return _call(self._fun, *self._rules, self._nondiff, args, kwargs)


def _call(
    fun: _Function,
    fwd: _Function,
    bwd: _Function,
    nondiff: Sequence[int],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    args = _by_position(fun, args, kwargs)
    fixed = sorted(resolve_argnums("nondiff_argnums", nondiff, len(args)))
    free = [i for i in range(len(args)) if i not in fixed]
    return apply_rules(
        "custom_vjp",
        tuple([args[i] for i in free]),
        lambda *new: fun(*replaced(args, free, new)),
        lambda *new: fwd(*replaced(args, free, new)),
        lambda *rest: bwd(*[args[i] for i in fixed], *rest),
        identity=(fun, fwd),
    )


exempt_from_rewriting([_call])  # The compilers look for this mark on functions alone.


def apply_rules(
    name: str,
    args: tuple[Any, ...],
    fun: _Function,
    fwd: _Function,
    bwd: _Function,
    *,
    identity: object,
    refusal: str | None = None,
) -> Any:
    """Call a function, so that its gradient is the one that `bwd` gives.

    `fwd` runs in place of `fun` where a gradient may be asked for. `identity` and `refusal` are
    those of a `CustomRule`.
    """
    leaves, tree = flatten(read_variables(args))
    site = Site(name, leaves)
    adapter = site.adapter
    args = tree.rebuild(site.adopt_arrays(leaves))
    argument_count = len(args)

    def is_input(x: object) -> bool:
        return site.owns(x) and not adapter.is_sparse(x)

    inputs, template = partition(args, is_input)
    sparse = [x for x in site.tensors if adapter.is_sparse(x)]
    if any([refusal or adapter.sparse.needs_gradient(x) for x in sparse]):
        raise UnsupportedError(
            f"{name} has no gradient for a sparse argument; pass its values, from "
            "xt.sparse.parts, or let the function close over it"
        )
    gradient_template = _gradient_template(args, lambda x: is_input(x) and is_floating(x))
    output_template: list[Template] = []  # Whichever of `fun` and `fwd` runs puts its own here.

    def tensors_of(output: Any) -> Tensors:
        if template.places:  # Given numbers alone, the function may choose its backend.
            site.check_results(output)
        outputs, rest = partition(output, site.owns)
        output_template[:] = [rest]
        return [dense(name, y)[1] for y in outputs]

    def forward(new: Tensors) -> tuple[Tensors, Tensors, Backward]:
        # The rules get constants, which they may read, except where a second derivative is taken.
        with differentiating(adapter, adapter.transforms.floating(new)):
            result = fwd(*template.fill(new))
        output, residuals = read_pair("the forward rule", result, "output, residuals")
        cotangent_template = _gradient_template(output, is_floating)
        saved, saved_template = partition(residuals, site.owns)

        def backward(saved: Tensors, likes: Tensors, cotangents: Tensors) -> Tensors:
            given = cotangent_template.fill([as_gradient_of(adapter, g, g) for g in cotangents])
            with differentiating(adapter, [*likes, *cotangents]):
                gradients = bwd(saved_template.fill(saved), given)
            if not isinstance(gradients, (tuple, list)) or len(gradients) != argument_count:
                raise TypeError(
                    f"the backward rule returned {described(gradients)}; return a tuple of "
                    f"{argument_count}, with a gradient or None for each differentiable argument"
                )
            return read_cotangents("the gradient", gradients, adapter, gradient_template, likes)

        return tensors_of(output), saved, backward

    def primal(new: Tensors) -> Tensors:
        return tensors_of(fun(*template.fill(new)))

    outputs = staging.custom_vjp(adapter, CustomRule(identity, primal, forward, refusal), inputs)
    return output_template[0].fill(outputs)


def _gradient_template(nest: Any, has_gradient: Callable[[Any], bool]) -> Template:
    _, template = partition(nest, has_gradient)
    return template.for_gradients()


def _by_position(fun: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
    """Return every argument by position, defaults included, as the rules expect them."""
    if not kwargs and not getattr(fun, "__defaults__", None):
        return args
    bound = inspect.signature(fun).bind(*args, **kwargs)
    bound.apply_defaults()
    unplaced = [name for name in bound.kwargs if name in kwargs]
    if unplaced:
        raise TypeError(
            f"custom_vjp cannot pass the keyword {unplaced[0]!r} to its rules; "
            "make it a positional parameter"
        )
    return bound.args
