"""`vmap`, which maps a function over an axis.

The mapped arguments get their batch axes in front. The framework then vectorises the function of
one example, and where it cannot, a loop calls that function for each.
"""

from __future__ import annotations  # torch.compile cannot evaluate nested annotations.

from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from crosstensor._base.errors import AxisError, ShapeError, UnsupportedError
from crosstensor._base.shape import normalize_axis
from crosstensor._base.typing import Tensor
from crosstensor._calls.adoption import dense
from crosstensor._functions import moveaxis, stack
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.scope import inside
from crosstensor._runtime.stand_ins import refuse_stand_ins
from crosstensor._transforms import staging
from crosstensor._transforms.arguments import (
    argument_name,
    check_callable,
    described,
    is_numeric,
    named_after,
    read_variables,
)
from crosstensor._transforms.empty_batches import outputs_of_empty_batch
from crosstensor._transforms.sites import Site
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
        leaves, tree = flatten(read_variables((args, kwargs)))
        site = Site("vmap", leaves)
        positional, keywords = tree.branches
        axes = positional.broadcast(in_axes, "in_axes") + keywords.broadcast(0, "in_axes")
        refuse_stand_ins([x for i, x in enumerate(leaves) if axes[i] is not None])
        places = [i for i, x in enumerate(leaves) if axes[i] is not None and is_numeric(x)]
        batches = _batches(site, tree, leaves, axes, places)

        guarded: Callable[..., Any] = fun
        if tree.has_wrappers():
            guarded = refusing_lost_writes("vmap", fun, shared_places(args, kwargs))
        body = _PerExample(site, guarded, Template(tree, leaves, places), out_axes)
        try:
            outputs, extras = staging.vectorize(site.adapter, body.run, batches)
        except UntraceableError:
            outputs, extras = _loop(site.adapter, body.run, batches)
        except ValueError as error:
            # Once the function has returned, it is the framework that refuses one of the extras.
            if body.has_extras:
                raise ValueError(_VARIES) from error
            raise
        return body.assemble(outputs, extras)

    return named_after(fun, mapped)


class _PerExample:
    """The user's function as one from the tensors of an example to flat tensors.

    Attributes:
        has_extras: Whether it has returned a tensor whose `out_axes` is None.
    """

    def __init__(self, site: Site, fun: Callable[..., Any], call: Template, out_axes: Any) -> None:
        self._site = site
        self._fun = fun
        self._call = call
        self._out_axes = out_axes
        # The first example tells the rest.
        self._result: Template | None = None
        self._output_axes: list[int] = []
        self.has_extras = False

    def run(self, example: Tensors) -> tuple[Tensors, Tensors]:
        """Return the outputs, which get a batch axis, and the extras, which all examples share."""
        args, kwargs = self._call.fill(example)
        leaves, tree = flatten(inside("vmap", self._fun, *args, **kwargs))
        axes = tree.broadcast(self._out_axes, "out_axes")
        refuse_stand_ins(leaves)
        outputs = [i for i, x in enumerate(leaves) if axes[i] is not None and is_numeric(x)]
        extras = [i for i, x in enumerate(leaves) if axes[i] is None and self._site.owns(x)]

        result = Template(tree, leaves, outputs + extras)
        if self._result is not None and not _have_same_structure(self._result, result):
            raise ValueError("vmap got results of different structures; return one structure")
        self._result = result
        self._output_axes = [axes[i] for i in outputs]
        self.has_extras = bool(extras)
        return [self._as_output(leaves[i]) for i in outputs], [leaves[i] for i in extras]

    def assemble(self, outputs: Tensors, extras: Tensors) -> Any:
        """Return the result for the whole batch, from outputs that have the batch first."""
        assert self._result is not None
        moved = [_moved(x, 0, axis) for x, axis in zip(outputs, self._output_axes, strict=True)]
        return self._result.fill([*moved, *extras])

    def _as_output(self, x: Any) -> Tensor:
        site = self._site
        owner = find_adapter(x)
        # NumPy's examples may meet weights that the function closes over, and so leave NumPy.
        may_leave = site.adapter.exchange.is_host
        if owner is None or owner.exchange.is_host:
            x = site.adopt(x)
        elif not may_leave:
            site.check_results(x)
        return dense("vmap", x)[1]


def _have_same_structure(one: Template, other: Template) -> bool:
    return one.places == other.places and one.tree.signature() == other.tree.signature()


def _moved(x: Tensor, source: int, destination: int) -> Tensor:
    return x if source == destination else moveaxis(x, source, destination)


def _batches(
    site: Site, tree: Tree, leaves: Sequence[Any], axes: Sequence[Any], places: Sequence[int]
) -> list[Tensor]:
    """Return the mapped arguments with their batch axes first, all of one length."""
    if not places:
        raise ValueError("vmap has no tensor to map over; pass one, and give its axis in in_axes")
    batches = []
    size = None
    sized_by = places[0]
    for place in places:
        adapter, x = dense("vmap", site.adopt(leaves[place]))
        rank = adapter.rank(x)
        if rank is not None and not -rank <= axes[place] < rank:
            raise AxisError(
                f"vmap cannot map axis {axes[place]} of {argument_name(tree, place)}, which is "
                f"{described(leaves[place])}; give another axis, or None, in in_axes"
            )
        x = _moved(x, normalize_axis(axes[place], rank), 0)
        length = _batch_size(adapter, x)
        if size is None:
            size = length
            sized_by = place
        elif length is not None and length != size:
            raise ShapeError(
                f"vmap got {size} examples in {argument_name(tree, sized_by)} and {length} in "
                f"{argument_name(tree, place)}; "
                "map axes of one length, and give None in in_axes for what is shared"
            )
        batches.append(x)
    return batches


def _loop(adapter: Adapter, function: FlatWithAux, batches: Tensors) -> tuple[Tensors, Tensors]:
    """Do what `Transforms.vectorize` does, with one call for each example."""
    sizes = [_batch_size(adapter, x) for x in batches]
    if None in sizes:
        raise UnsupportedError(
            f"vmap has to loop here on {adapter.name}, but the number of examples is not known "
            "until run time; declare it"
        )
    if sizes[0] == 0:
        return outputs_of_empty_batch(adapter, function, batches)

    examples = zip(*[adapter.functions.unstack(x, 0) for x in batches], strict=True)
    results = [function([dense("vmap", x)[1] for x in example]) for example in examples]
    outputs, extras = zip(*results, strict=True)
    for column in zip(*extras, strict=True):
        if not all([_are_equal(adapter, x, column[0]) for x in column]):
            raise ValueError(_VARIES)
    return [stack(column) for column in zip(*outputs, strict=True)], extras[0]


def _batch_size(adapter: Adapter, batch: Tensor) -> int | None:
    dims = adapter.static_shape(batch)
    return dims[0] if dims else None


def _are_equal(adapter: Adapter, x: Tensor, y: Tensor) -> bool:
    """Tell whether two tensors are known to have the same values."""
    if x is y:
        return True
    of_x = adapter.tracing.value(x)
    of_y = adapter.tracing.value(y)
    return of_x is not None and of_y is not None and np.array_equal(of_x, of_y, equal_nan=True)
