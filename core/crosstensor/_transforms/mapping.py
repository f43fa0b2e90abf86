"""Mapping a function over an axis."""

from __future__ import annotations  # torch.compile fails on those of inner functions.

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, ParamSpec, TypeVar

import numpy as np

from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import AxisError, ShapeError, UnsupportedError
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Tensor
from crosstensor._calls.adoption import dense
from crosstensor._calls.numbers import number_kind
from crosstensor._functions import add, eye, moveaxis, stack
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.scope import inside
from crosstensor._runtime.stand_ins import refuse_stand_ins
from crosstensor._transforms import staging
from crosstensor._transforms.arguments import (
    Site,
    argument_name,
    check_callable,
    described,
    named_after,
    with_values,
)
from crosstensor._transforms.writes import (
    guarding_outer_arrays,
    refusing_lost_writes,
    shared_places,
)
from crosstensor._trees.templates import Template
from crosstensor._trees.trees import Tree, flatten
from crosstensor.capabilities._transforms import FlatWithAux, Tensors, UntraceableError

_P = ParamSpec("_P")
_ResultT = TypeVar("_ResultT")

_MADE_UP = (0.25, 3.0)
_VARIES = "vmap has a result whose out_axes is None, but which depends on the example; give an axis"


def vmap(
    fun: Callable[_P, _ResultT], /, in_axes: Any = 0, out_axes: Any = 0
) -> Callable[_P, _ResultT]:
    """Make the function that applies `fun` to each example of a batch, and stacks the results.

    An entry of `in_axes` or `out_axes` may be a nest that matches the top of what it stands for,
    and None marks what is the same for all examples. Where a framework cannot vectorise, this
    loops.

    Args:
        fun: A function of one example.
        in_axes: The batch axis of all positional arguments, or a tuple with an entry for each.
            Keyword arguments have the batch first.
        out_axes: The batch axis of the result.

    >>> xt.vmap(xt.vecdot, in_axes=(0, None))(np.array([[1, 2], [3, 4]]), np.array([10, 1]))
    array([12, 34])
    """
    check_callable("vmap", fun)
    for name, axes in (("in_axes", in_axes), ("out_axes", out_axes)):
        if any([axis is not None and type(axis) is not int for axis in flatten(axes)[0]]):
            raise TypeError(f"{name} cannot be {axes!r}; give ints and None, alone or in a nest")

    def mapped(*args: _P.args, **kwargs: _P.kwargs) -> _ResultT:
        return guarding_outer_arrays("vmap", lambda: run(args, kwargs), gives_arrays=True)

    def run(args: tuple[Any, ...], kwargs: dict[str, Any]) -> _ResultT:
        leaves, tree = flatten(with_values((args, kwargs)))
        site = Site("vmap", leaves)
        positional, keywords = tree.branches
        axes = positional.broadcast(in_axes, "in_axes") + keywords.broadcast(0, "in_axes")
        refuse_stand_ins([x for i, x in enumerate(leaves) if axes[i] is not None])
        places = [i for i, x in enumerate(leaves) if axes[i] is not None and _is_numeric(x)]
        batches = _batches(site, tree, leaves, axes, places)
        checked: Callable[..., Any] = fun
        if tree.has_wrappers():
            checked = refusing_lost_writes("vmap", fun, shared_places(args, kwargs))
        body = _Body(site, checked, Template(tree, leaves, places), out_axes)
        try:
            outputs, extras = staging.vectorize(site.adapter, body.run, batches)
        except UntraceableError:
            outputs, extras = _loop(site.adapter, body.run, batches)
        except ValueError as error:
            if body.has_extras:  # Known only once the function has returned.
                raise ValueError(_VARIES) from error
            raise
        return body.assemble(outputs, extras)

    return named_after(fun, mapped)


class _Body:
    """The function on one example, from tensors to tensors."""

    def __init__(self, site: Site, fun: Callable[..., Any], call: Template, out_axes: Any) -> None:
        self._site, self._fun, self._call, self._out_axes = site, fun, call, out_axes
        self._template: Template | None = None
        self._axes: list[int] = []
        self.has_extras = False

    def run(self, example: Tensors) -> tuple[Tensors, Tensors]:
        """Return the tensors that get a batch axis, and those that all examples share."""
        args, kwargs = self._call.fill(example)
        results, tree = flatten(inside("vmap", self._fun, *args, **kwargs))
        axes = tree.broadcast(self._out_axes, "out_axes")
        refuse_stand_ins(results)
        varying = [i for i, x in enumerate(results) if axes[i] is not None and _is_numeric(x)]
        shared = [i for i, x in enumerate(results) if axes[i] is None and self._site.owns(x)]
        earlier, template = self._template, Template(tree, results, varying + shared)
        if earlier is not None and (
            earlier.places != template.places or earlier.tree.signature() != tree.signature()
        ):
            raise ValueError("vmap got results of different structures; return one structure")
        self._template, self._axes, self.has_extras = (
            template,
            [axes[i] for i in varying],
            bool(shared),
        )
        return [self._output(results[i]) for i in varying], [results[i] for i in shared]

    def assemble(self, outputs: Tensors, extras: Tensors) -> Any:
        assert self._template is not None
        moved = [_moved(x, 0, axis) for x, axis in zip(outputs, self._axes, strict=True)]
        return self._template.fill([*moved, *extras])

    def _output(self, x: Any) -> Tensor:
        site, owner = self._site, find_adapter(x)
        if owner is None or owner.exchange.is_host:
            x = site.adopt(x)
        elif (
            not site.adapter.exchange.is_host
        ):  # NumPy examples may meet weights that are closed over.
            site.check_results(x)
        return dense("vmap", x)[1]


def _is_numeric(x: object) -> bool:
    return find_adapter(x) is not None or number_kind(x) is not None


def _moved(x: Tensor, source: int, destination: int) -> Tensor:
    return x if source == destination else moveaxis(x, source, destination)


def _batches(
    site: Site, tree: Tree, leaves: Sequence[Any], axes: Sequence[Any], places: Sequence[int]
) -> list[Tensor]:
    """Return the mapped arguments with their batch axes first, all of one length."""
    if not places:
        raise ValueError("vmap has no tensor to map over; pass one, and give its axis in in_axes")
    batches, first, size = [], places[0], None
    for place in places:
        adapter, x = dense("vmap", site.adopt(leaves[place]))
        rank = adapter.rank(x)
        if rank is not None and not -rank <= axes[place] < rank:
            raise AxisError(
                f"vmap cannot map axis {axes[place]} of {argument_name(tree, place)}, which is "
                f"{described(leaves[place])}; give another axis, or None, in in_axes"
            )
        x = _moved(x, normalize_axis(axes[place], rank), 0)
        length = (adapter.static_shape(x) or (None,))[0]
        if size is None:
            first, size = place, length
        elif length is not None and length != size:
            raise ShapeError(
                f"vmap got {size} examples in {argument_name(tree, first)} and {length} in "
                f"{argument_name(tree, place)}; "
                "map axes of one length, and give None in in_axes for what is shared"
            )
        batches.append(x)
    return batches


def _loop(adapter: Adapter, function: FlatWithAux, batches: Tensors) -> tuple[Tensors, Tensors]:
    functions = adapter.functions
    sizes = [(adapter.static_shape(x) or (None,))[0] for x in batches]
    if None in sizes:
        raise UnsupportedError(
            f"vmap has to loop here on {adapter.name}, but the number of examples is not known "
            "until run time; declare it"
        )
    if sizes[0] == 0:
        outputs, extras = on_made_up_example(adapter, function, batches)
        return [adapter_of(x).functions.slice(stack([x]), 0, 0, 0) for x in outputs], extras
    examples = zip(*[functions.unstack(x, 0) for x in batches], strict=True)
    rows, shared = zip(*[function([dense("vmap", x)[1] for x in e]) for e in examples], strict=True)
    for column in zip(*shared, strict=True):
        if not all([_are_same(adapter, x, column[0]) for x in column]):
            raise ValueError(_VARIES)
    return [stack(column) for column in zip(*rows, strict=True)], shared[0]


def on_made_up_example(
    adapter: Adapter, function: FlatWithAux, batches: Tensors
) -> tuple[Tensors, Tensors]:
    """Learn the shapes and dtypes of the results, from the first values that the function takes."""
    functions = adapter.functions

    def example(x: Tensor, value: float) -> Tensor:
        dims, dtype = functions.dims(x)[1:], adapter.dtype(x)
        if dtype.kind not in INEXACT:  # It may be an index.
            return functions.filled(dims, 0, x)
        flat = functions.filled(dims, value, x)
        return add(flat, eye(*dims[-2:], dtype=dtype, like=x)) if len(dims) > 1 else flat

    for value in _MADE_UP:
        try:
            with nullcontext() if disguises_arrays() else np.errstate(all="ignore"):
                return function([example(x, value) for x in batches])
        except np.linalg.LinAlgError as error:
            failure = error
    raise UnsupportedError(
        f"with no examples, {adapter.name} has to try made-up ones, and this function takes none "
        "of them; leave out the call for an empty batch"
    ) from failure


def _are_same(adapter: Adapter, x: Tensor, y: Tensor) -> bool:
    if x is y:
        return True
    a, b = adapter.tracing.value(x), adapter.tracing.value(y)
    return a is not None and b is not None and np.array_equal(a, b, equal_nan=True)
