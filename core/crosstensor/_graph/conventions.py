"""How a call's arguments become a graph's inputs, and its outputs the result."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import crosstensor as xt
from crosstensor._base.errors import a_type, suggestion
from crosstensor._base.typing import Tensor
from crosstensor._graph.graph import Graph, Port
from crosstensor._graph.layouts import Layout


class FileConvention:
    """A tensor for each input, and a dict of the outputs."""

    advice = "pass that shape, or export the model with a free length there"

    def __init__(self, graph: Graph) -> None:
        self.inputs, self.outputs = tuple(graph.inputs), tuple(graph.outputs)
        self._names = [port.name for port in self.inputs]
        self._needed = [port.name for port in self.inputs if port.kind != "optional"]

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        given = _bound(self._names, self._names, self._needed, args, kwargs)
        return [given.get(name) for name in self._names]

    def rebuild(self, outputs: Sequence[Any]) -> Any:
        return {port.name: x for port, x in zip(self.outputs, outputs, strict=True)}


class ModuleConvention:
    """The arguments of a module's `forward`, as the example had them, and its kind of result."""

    advice = "pass that shape, or free the axis with dynamic_shapes in xt.onnx.from_torch"

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    def __init__(self, module: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        parameters = inspect.signature(getattr(module, "forward", module)).parameters.values()
        names = [
            p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
        ]
        self._order = names + [f"args{i}" for i in range(len(names), len(args))]
        self._count, self._tensors = len(args), list[Tensor]()
        given = _bound(self._order, [*self._order, *kwargs], (), args, kwargs)
        self._layouts = {name: Layout(x, self._tensors) for name, x in given.items()}
        self._needed = [name for name, layout in self._layouts.items() if layout.count]

    def example(self, dynamic_shapes: Any) -> tuple[Callable[..., Any], list[Tensor], list[Any]]:
        """Return what `Models.export` takes: a flat call, its tensors, and their free lengths."""
        if not isinstance(dynamic_shapes, Mapping):
            dynamic_shapes = dict(zip(self._layouts, dynamic_shapes or (), strict=False))
        _bound((), list(self._layouts), (), (), dynamic_shapes)
        free = [
            entry
            for name, layout in self._layouts.items()
            for entry in _entries(name, dynamic_shapes.get(name), layout.count)
        ]
        tensors, self._tensors = self._tensors, []
        return self._call, tensors, free

    def _call(self, module: Any, tensors: Sequence[Tensor]) -> list[Tensor]:
        waiting, outputs = iter(tensors), list[Tensor]()
        given = {name: layout.fill(waiting) for name, layout in self._layouts.items()}
        args = [given.pop(name) for name in self._order[: self._count]]
        self._result = Layout(module(*args, **given), outputs)
        return outputs

    def name_ports(self, graph: Graph) -> None:
        """Name the exported graph's inputs and outputs as the module's user knows them."""
        inputs = [each for name, layout in self._layouts.items() for each in layout.names(name)]
        outputs = [name or "output" for name in self._result.names("")]
        self.inputs, self.outputs = [
            tuple([port._replace(name=name) for port, name in zip(ports, names, strict=True)])
            for ports, names in ((graph.inputs, inputs), (graph.outputs, outputs))
        ]

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        given = _bound(self._order, list(self._layouts), self._needed, args, kwargs)
        tensors: list[Tensor] = []
        for name, wanted in self._layouts.items():
            if name not in given:
                continue
            if wanted.count == len(wanted.leaves) == 1 and xt.is_tensor(given[name]):
                tensors.append(given[name])
                continue
            found = Layout(given[name], tensors)
            if found.names(name) != wanted.names(name) or found.options() != wanted.options():
                raise TypeError(
                    f"input {name!r} is {a_type(given[name])} that differs from the example in "
                    "more than its tensors' values; pass it as in the example, or export it again"
                )
        return tensors

    def rebuild(self, outputs: Sequence[Any]) -> Any:
        return self._result.fill(iter(outputs))


def _bound(
    order: Sequence[str],
    known: Sequence[str],
    needed: Sequence[str],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
) -> dict[str, Any]:
    """Return the arguments by name."""
    given, problem = dict(zip(order, args, strict=False)), None
    if len(args) > len(order):
        problem = f"{len(args)} inputs are too many"
    for name, value in kwargs.items():
        problem = f"input {name!r} is given twice" if name in given else problem
        given[name] = value
    for name in needed:
        problem = problem or (None if name in given else f"input {name!r} is missing")
    for name, value in given.items():
        if name not in known and value is not None:
            problem = f"there is no input {name!r}{suggestion(str(name), known)}"
    if problem:
        raise TypeError(f"{problem}; after the weights, pass {', '.join(known) or 'nothing'}")
    return given


def _entries(name: str, entry: Any, count: int) -> list[dict[int, Any]]:
    """Return the free lengths of each of an argument's tensors, by axis."""

    def is_for_one(x: Any) -> bool:
        if isinstance(x, dict):
            return all(isinstance(key, int) for key in x)
        if isinstance(x, list | tuple):
            return not any(isinstance(each, dict | list | tuple) for each in x)
        return x is None

    found = xt.tree.leaves(entry, is_leaf=is_for_one) if not is_for_one(entry) else [entry] * count
    if len(found) != count or not all(map(is_for_one, found)):
        raise ValueError(
            f"dynamic_shapes does not fit {name!r}; give a dict such as {{0: 'batch'}} for all of "
            f"its {count} tensors, or one for each"
        )
    return [each if isinstance(each, dict) else dict(enumerate(each or ())) for each in found]
