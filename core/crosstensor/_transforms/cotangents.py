"""Checking the cotangents and gradients that pass between a user's code and a framework."""

from collections.abc import Sequence
from typing import Any

from crosstensor._base.errors import BackendError, ShapeError
from crosstensor._base.shape import Shape
from crosstensor._base.typing import Tensor
from crosstensor._calls.adoption import dense
from crosstensor._calls.numbers import number_kind
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter, unwrapped
from crosstensor._transfer.dense import move_within
from crosstensor._transforms.arguments import described
from crosstensor._transforms.sites import Site
from crosstensor._trees.templates import Template
from crosstensor._trees.trees import Tree, flatten


def as_gradient_of(adapter: Adapter, gradient: Tensor | None, x: Tensor) -> Tensor:
    """Give a gradient the dtype and the class of its tensor. None stands for zeros.

    Users see complex gradients in JAX's convention. Where the framework's are the conjugates of
    those, this turns either into the other.
    """
    functions = adapter.functions
    if gradient is None:
        return functions.zeros_like(x)
    dtype = adapter.dtype(x)
    gradient = move_within(adapter, gradient, None, dtype)
    if dtype.kind == "complex" and adapter.transforms.conjugates:
        gradient = functions.conj(gradient)
    return functions.conform(gradient, x)


def read_cotangents(
    name: str, given: Any, adapter: Adapter, template: Template, likes: Sequence[Tensor]
) -> list[Tensor]:
    """Pick, from a nest, a cotangent for the floating tensor at each place of a template.

    None stands for zeros. What is given for any other leaf has no effect, as such a leaf is
    constant.
    """
    tree = template.tree
    values = tree.broadcast(given, name)
    _check_no_value_is_shared(name, given, tree, values)
    cotangents = []
    for place, like in zip(template.places, likes, strict=True):
        x = unwrapped(values[place])
        if x is not None:
            misfit = _misfit(adapter, x, like)
            if misfit is not None:
                error_class, advice = misfit
                raise error_class(
                    f"{tree.names(name)[place]} is {described(x)}, but stands for "
                    f"{described(like)}; {advice}"
                )
            x = dense(name, Site(name, [like]).adopt(x))[1]
        cotangents.append(as_gradient_of(adapter, x, like))
    return cotangents


def _check_no_value_is_shared(name: str, given: Any, tree: Tree, values: list[Any]) -> None:
    """Only None may stand for all the leaves of a container."""
    if _count_values(flatten(given)[0]) != _count_values(values):
        raise ValueError(
            f"{name} has a single value where a container belongs; give one for each of "
            f"{', '.join(tree.names(name)[:8])}"
        )


def _count_values(leaves: Sequence[Any]) -> int:
    return len([x for x in leaves if x is not None])


def _misfit(adapter: Adapter, x: Any, like: Tensor) -> tuple[type[Exception], str] | None:
    """If `x` cannot be the cotangent of `like`, return the class of the error and what to do."""
    owner = find_adapter(x)
    if owner is None and number_kind(x) is None:
        return TypeError, "give a tensor, or None for zeros"
    if owner is not None and owner is not adapter and not owner.exchange.is_host:
        return BackendError, f'move it with xt.to(x, "{adapter.name}")'
    shape = () if owner is None else owner.static_shape(x)
    try:
        Shape(adapter.static_shape(like)).merge(shape)
    except ShapeError:
        return ShapeError, "give it that shape"
    return None
