"""Reverse-mode differentiation.

All of it rests on `Transforms.vjp`, which `_linearize` calls with the floating tensors of the
arguments. `grad` is the pullback of a scalar, applied to 1.
"""

from __future__ import annotations  # torch.compile cannot evaluate nested annotations.

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import Tensor
from crosstensor._calls.adoption import dense
from crosstensor._calls.numbers import number_kind
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.reads import differentiating
from crosstensor._runtime.scope import inside
from crosstensor._runtime.stand_ins import refuse_stand_ins
from crosstensor._transforms.arguments import (
    check_callable,
    described,
    is_floating,
    named_after,
    read_argnums,
    read_pair,
    read_variables,
    resolve_argnums,
    with_numbers_wrapped,
    wrapper_in,
)
from crosstensor._transforms.cotangents import as_gradient_of, read_cotangents
from crosstensor._transforms.sites import Site
from crosstensor._trees.templates import Template, partition, replaced
from crosstensor._trees.trees import flatten
from crosstensor.capabilities._transforms import Pullback, Tensors

_NestT = TypeVar("_NestT")


def grad(
    fun: Callable[..., Any], /, argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., Any]:
    """Make the function that gives the gradient of `fun`, whose result is a real scalar.

    Args:
        fun: A function of tensors, or of nests of them.
        argnums: The positional argument whose gradient is wanted, or a tuple of several.
        has_aux: Whether `fun` returns `(value, aux)`. The new function then returns `(gradient,
            aux)`.

    Returns:
        The new function. A gradient has its argument's structure, with None for each leaf that is
        not floating.

    >>> def loss(params, x):
    ...     return xt.sum(params["w"] * x**2)
    >>> w, x = xt.to([np.ones(2), np.array([2.0, 3.0])], "torch", "float32")
    >>> xt.grad(loss)({"w": w, "name": "first"}, x)
    {'w': tensor([4., 9.]), 'name': None}
    """
    differentiate = _differentiated("grad", fun, argnums, has_aux)

    def gradient(*args: Any, **kwargs: Any) -> Any:
        _, aux, gradients = differentiate(args, kwargs)
        return (gradients, aux) if has_aux else gradients

    return named_after(fun, gradient)


def value_and_grad(
    fun: Callable[..., Any], /, argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """As `grad`, giving `(value, gradient)`, or with `has_aux` `((value, aux), gradient)`.

    >>> with xt.use("torch"):
    ...     xt.value_and_grad(lambda x, y: x * y, (0, 1))(2.0, 3.0)
    (tensor(6.), (tensor(3.), tensor(2.)))
    """
    differentiate = _differentiated("value_and_grad", fun, argnums, has_aux)

    def value_and_gradient(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        value, aux, gradients = differentiate(args, kwargs)
        if has_aux:
            return (value, aux), gradients
        return value, gradients

    return named_after(fun, value_and_gradient)


def vjp(fun: Callable[..., Any], /, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Return `(fun(*primals), pullback)`, or with `has_aux` `(output, pullback, aux)`.

    The pullback takes a cotangent with the structure of the output, in which None stands for
    zeros, and returns a tuple with a gradient for each primal. It may be called many times.

    >>> y, pullback = xt.vjp(xt.square, xt.to(np.array([1.0, 2.0]), "torch", "float32"))
    >>> y, pullback(np.array([1.0, 10.0]))
    (tensor([1., 4.]), (tensor([ 2., 40.]),))
    """
    check_callable("vjp", fun)
    primals = read_variables(primals)
    _check_differentiable("vjp", "the call", primals)
    site = Site("vjp", flatten(primals)[0])
    output, aux, pullback = _linearize(site, fun, primals, has_aux, scalar=False)
    return (output, pullback, aux) if has_aux else (output, pullback)


def stop_gradient(x: _NestT, /) -> _NestT:
    """Return a tensor, or a nest of them, as a constant through which no gradient flows.

    >>> with xt.use("torch"):
    ...     xt.grad(lambda x: x * xt.stop_gradient(x))(3.0)
    tensor(3.)
    """
    if is_floating(x):
        return _stopped(x)
    tensors, template = partition(read_variables(x), is_floating)
    return template.fill([_stopped(tensor) for tensor in tensors])


def _stopped(x: Tensor) -> Tensor:
    adapter = adapter_of(x)
    detach = adapter.functions.detach
    if not adapter.is_sparse(x):
        return detach(x)
    storage = adapter.sparse
    entries = storage.entries(x)
    shape = adapter.tracing.shape(x)
    if entries is not None:
        columns, values = entries
        return storage.build(columns, detach(values), shape, storage.format(x))
    indices, values = storage.traced_parts(x)
    return storage.traced(indices, detach(values), shape, storage.format(x))


@dataclass(eq=False, repr=False)
class _Pullback:
    """The pullback that `vjp` returns.

    It is a dataclass, and so a nest. A custom rule can therefore return it among its residuals,
    with the tensors that JAX has put into `native`.
    """

    adapter: Adapter
    native: Pullback
    primals: Tensors
    primal_template: Template
    outputs: Tensors
    output_template: Template

    def __call__(self, cotangent: Any, /) -> tuple[Any, ...]:
        return _pull(self, cotangent)


def _pull(saved: _Pullback, cotangent: Any) -> tuple[Any, ...]:
    adapter = saved.adapter
    given = read_cotangents("cotangent", cotangent, adapter, saved.output_template, saved.outputs)
    return _pull_tensors(saved, given)


def _pull_one(saved: _Pullback) -> tuple[Any, ...]:
    """Apply the pullback of a scalar to 1."""
    adapter = saved.adapter
    (output,) = saved.outputs
    one = adapter.functions.full(
        (), 1, adapter.dtype(output), adapter.inventory.device_beside(output)
    )
    return _pull_tensors(saved, [as_gradient_of(adapter, one, output)])


def _pull_tensors(saved: _Pullback, cotangents: Tensors) -> tuple[Any, ...]:
    adapter = saved.adapter
    gradients = inside("vjp", saved.native, cotangents)
    pairs = zip(gradients, saved.primals, strict=True)
    return saved.primal_template.fill([as_gradient_of(adapter, g, x) for g, x in pairs])


exempt_from_rewriting([_pull])  # The compilers look for this mark on functions alone.


def _differentiated(
    name: str, fun: Callable[..., Any], argnums: int | Sequence[int], has_aux: bool
) -> Callable[[tuple[Any, ...], dict[str, Any]], tuple[Any, Any, Any]]:
    """Make the function that gives the value, the auxiliary data and the gradient."""
    check_callable(name, fun)
    numbers = read_argnums("argnums", argnums)
    if not numbers:
        raise ValueError("argnums is empty; name an argument to differentiate")

    def run(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, Any, Any]:
        args, kwargs = read_variables((args, kwargs))
        chosen = resolve_argnums("argnums", numbers, len(args))
        primals = tuple([args[i] for i in chosen])
        for i, primal in zip(chosen, primals, strict=True):
            _check_differentiable(name, f"argument {i}", primal)
        if any([number_kind(x) for x in primals]):
            primals = with_numbers_wrapped(primals, wrapper_in((args, kwargs)))
        value, aux, pullback = _linearize(
            Site(name, flatten((*args, *kwargs.values()))[0]),
            lambda *new: fun(*replaced(args, chosen, new), **kwargs),
            primals,
            has_aux,
            scalar=True,
        )
        gradients = _pull_one(pullback)
        if isinstance(argnums, int):
            return value, aux, gradients[0]
        return value, aux, gradients

    return run


def _linearize(
    site: Site, fun: Callable[..., Any], args: tuple[Any, ...], has_aux: bool, *, scalar: bool
) -> tuple[Any, Any, _Pullback]:
    """Run a function, and return its output, its auxiliary data and its pullback.

    The framework sees two flat lists: the outputs, which are the floating tensors of the output,
    and the extras, which are its other tensors and those of `aux`.
    """
    name = site.name
    adapter = site.adapter
    leaves, template = partition(args, is_differentiable)
    primals = [_primal(site, x) for x in leaves]
    templates: list[Template] = []  # `flat` puts those of the two lists here.

    def flat(tracked: Tensors) -> tuple[Tensors, Tensors]:
        with differentiating(adapter, tracked):
            result = inside("vjp", fun, *template.fill(tracked))
        output = result
        aux = None
        if has_aux:
            output, aux = read_pair("the function", result, "value, aux")
        if scalar:
            _check_scalar(name, unwrapped(output))
        site.check_results(output)
        outputs, output_template = partition(output, is_floating)
        if not outputs:
            raise TypeError(f"{name} needs a floating tensor among the results; return one")
        extras, extra_template = partition((output_template.leaves, aux), site.owns)
        templates[:] = output_template, extra_template
        return [dense(name, y)[1] for y in outputs], extras

    outputs, extras, native = adapter.transforms.vjp(flat, primals, scalar)
    output_template, extra_template = templates
    other_leaves, aux = extra_template.fill(extras)
    output = Template(output_template.tree, other_leaves, output_template.places).fill(outputs)
    pullback = _Pullback(
        adapter, native, primals, template.for_gradients(), outputs, output_template.for_gradients()
    )
    return output, aux, pullback


def is_differentiable(x: object) -> bool:
    return is_floating(x) or number_kind(x) in INEXACT


def _primal(site: Site, x: Any) -> Tensor:
    x = site.adopt(x)
    if site.adapter.is_sparse(x):
        raise UnsupportedError(
            f"{site.name} cannot give the gradient of a sparse tensor; pass its values, from "
            "xt.sparse.parts, and call xt.sparse.coo inside the function"
        )
    return x


def _check_differentiable(name: str, what: str, nest: object) -> None:
    leaves = flatten(nest)[0]
    refuse_stand_ins(leaves)
    if not any([is_differentiable(x) for x in leaves]):
        found = described(leaves[0]) if leaves else "nothing"
        raise TypeError(
            f"{name} needs a floating tensor to differentiate, but {what} holds {found}; "
            "cast it with xt.to, or take a model's weights with xt.parameters"
        )


def _check_scalar(name: str, value: object) -> None:
    owner = find_adapter(value)
    if owner is not None and owner.dtype(value).kind == "float" and owner.rank(value) == 0:
        return
    if isinstance(value, (tuple, list)):
        advice = "return it first in a pair, with has_aux=True"
    elif owner is None:
        advice = "compute it with tensors all the way"
    else:
        advice = "reduce it with xt.sum, or use xt.vjp"
    raise TypeError(
        f"{name} needs a real floating scalar, but the function returned {described(value)}; "
        f"{advice}"
    )
