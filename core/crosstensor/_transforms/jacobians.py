"""Forward derivatives and whole matrices of them, from pullbacks alone."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from crosstensor._base.errors import ConversionError, UnsupportedError
from crosstensor._base.typing import Tensor
from crosstensor._functions import add, astype, eye, multiply, real, reshape, zeros_like
from crosstensor._functions import sum as total
from crosstensor._functions.constants import shape
from crosstensor._runtime.owners import adapter_of, unwrapped
from crosstensor._transforms.arguments import (
    check_callable,
    is_floating,
    named_after,
    read_argnums,
    read_variables,
    resolve_argnums,
)
from crosstensor._transforms.gradients import is_differentiable, vjp
from crosstensor._transforms.mapping import vmap
from crosstensor._transforms.sites import Site
from crosstensor._trees.templates import partition, replaced
from crosstensor._trees.trees import flatten


def jvp(
    fun: Callable[..., Any],
    /,
    primals: Sequence[Any],
    tangents: Sequence[Any],
    *,
    has_aux: bool = False,
) -> tuple[Any, ...]:
    """Return `fun(*primals)`, and its derivative in the direction of `tangents`.

    Args:
        fun: A function of tensors, or of nests of them.
        primals: A tuple of its arguments.
        tangents: A tuple of the same structure, in which None stands for zeros.
        has_aux: Whether `fun` returns `(output, aux)`. Then `aux` is a third result.

    >>> with xt.use("torch"):
    ...     xt.jvp(lambda x, y: x * y, (2.0, 3.0), (1.0, 10.0))
    (tensor(6.), tensor(23.))
    """
    check_callable("jvp", fun)
    if not all([isinstance(each, (tuple, list)) for each in (primals, tangents)]):
        raise TypeError("jvp takes a tuple of primals and a tuple of tangents; write (x,), (t,)")
    output, pullback, *aux = vjp(fun, *primals, has_aux=has_aux)
    outputs, template = partition(output, is_floating)
    template = template.for_gradients()

    def pull(*cotangents: Tensor | None) -> Any:
        return pullback(template.fill(cotangents))

    try:
        # A pullback is linear, and its own pullback is the map that is wanted.
        _, push = vjp(pull, *[zeros_like(y) for y in outputs])
        found = push(tuple(tangents))
    except (UnsupportedError, ConversionError):
        # The backend cannot differentiate this backward pass, or a custom rule in it reads values.
        found = [_by_rows(pull, outputs, index, tuple(tangents)) for index in range(len(outputs))]
    return output, template.fill(found), *aux


def _by_rows(
    pull: Callable[..., Any], outputs: Sequence[Tensor], index: int, tangents: Any
) -> Tensor:
    """Find the tangent of one output, with a backward pass for each of its elements."""

    def slope(cotangent: Tensor) -> Tensor:
        """Return the inner product of one element's gradient with the tangents."""
        gradients, template = partition(pull(*_alone(cotangent, index, outputs)), is_floating)
        directions = template.tree.broadcast(tangents, "tangents")
        result = zeros_like(total(cotangent))
        dtype = adapter_of(result).dtype(result)
        for place, gradient in zip(template.places, gradients, strict=True):
            if directions[place] is not None:
                product = multiply(gradient, unwrapped(directions[place]))
                term = astype(real(total(product)), dtype)
                result = add(result, term)
        return result

    output = outputs[index]
    slopes = vmap(slope)(_basis("jvp", output))
    return reshape(slopes, shape(output))


def jacobian(
    fun: Callable[..., Any], /, argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., Any]:
    """Make the function that gives the derivative of each result's elements by each argument's.

    `argnums` and `has_aux` are as in `grad`. Each real tensor of the result is replaced by the
    structure of the argument, whose tensors have the result's axes in front of their own.

    >>> xt.jacobian(xt.cumulative_sum)(xt.to(np.ones(2), "torch", "float32"))
    tensor([[1., 0.],
            [1., 1.]])
    """
    check_callable("jacobian", fun)
    numbers = read_argnums("argnums", argnums)

    def derivatives(*args: Any, **kwargs: Any) -> Any:
        chosen = resolve_argnums("argnums", numbers, len(args))

        def of_chosen(*new: Any) -> Any:
            return fun(*replaced(args, chosen, new), **kwargs)

        # The other arguments have a say in the backend, though `vjp` does not see them.
        site = Site("jacobian", flatten(read_variables((args, kwargs)))[0])
        leaves, rest = partition([args[i] for i in chosen], is_differentiable)
        primals = rest.fill([site.adopt(x) for x in read_variables(leaves)])
        output, pullback, *aux = vjp(of_chosen, *primals, has_aux=has_aux)
        outputs, template = partition(output, is_floating)
        template = template.for_gradients()

        def derivatives_of(index: int) -> Any:
            def row(cotangent: Tensor) -> Any:
                gradients = pullback(template.fill(_alone(cotangent, index, outputs)))
                return gradients[0] if isinstance(argnums, int) else gradients

            y = outputs[index]
            rows, nest = partition(vmap(row)(_basis("jacobian", y)), is_floating)
            return nest.fill([reshape(x, (*shape(y), *shape(x)[1:])) for x in rows])

        result = template.fill([derivatives_of(index) for index in range(len(outputs))])
        return (result, *aux) if has_aux else result

    return named_after(fun, derivatives)


def hessian(
    fun: Callable[..., Any], /, argnums: int | Sequence[int] = 0, *, has_aux: bool = False
) -> Callable[..., Any]:
    """Make the function that gives the second derivatives: the `jacobian` of the `jacobian`.

    >>> xt.hessian(xt.prod)(xt.to(np.array([2.0, 3.0]), "torch", "float32"))
    tensor([[0., 1.],
            [1., 0.]])
    """
    check_callable("hessian", fun)
    return jacobian(jacobian(fun, argnums, has_aux=has_aux), argnums, has_aux=has_aux)


def _alone(cotangent: Tensor, index: int, outputs: Sequence[Tensor]) -> list[Tensor | None]:
    """Return a cotangent for one of the outputs, with None for each other."""
    return [cotangent if i == index else None for i in range(len(outputs))]


def _basis(name: str, y: Tensor) -> Tensor:
    """Return, for each element of an output, the cotangent that picks it."""
    dims = shape(y)
    dtype = adapter_of(y).dtype(y)
    if dtype.kind == "complex":
        raise TypeError(f"{name} needs real results here; return the real and the imaginary part")
    size = math.prod(dims)
    return reshape(eye(size, dtype=dtype, like=y), (size, *dims))
