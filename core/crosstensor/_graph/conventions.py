"""How a call's arguments become a graph's inputs, and its outputs the result."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, Protocol

import crosstensor as xt
from crosstensor._base.errors import a_type, suggestion
from crosstensor._base.typing import Tensor
from crosstensor._graph.graph import Graph, Port
from crosstensor._graph.skeletons import Skeleton


class CallingConvention(Protocol):
    """The way in which a model is called."""

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    advice: str
    """What to do about an input of the wrong shape."""

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """Return a value for each input."""

    def rebuild(self, outputs: Sequence[Any]) -> Any:
        """Return the call's result."""


class FileConvention:
    """A tensor for each input, and a dict of the outputs."""

    advice = "pass that shape, or export the model with a free length there"

    def __init__(self, graph: Graph) -> None:
        self.inputs = tuple(graph.inputs)
        self.outputs = tuple(graph.outputs)
        self._names = [port.name for port in self.inputs]
        self._required = [port.name for port in self.inputs if port.kind != "optional"]

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        given = _by_name(args, kwargs, self._names, self._names, self._required)
        return [given.get(name) for name in self._names]

    def rebuild(self, outputs: Sequence[Any]) -> Any:
        return {port.name: x for port, x in zip(self.outputs, outputs, strict=True)}


class FunctionConvention:
    """The arguments of a traced function, as its example had them, and its kind of result.

    It is complete after three steps. `example` gives what the source's tracer needs, the trace
    shows the kind of result, and `name_ports` takes in the graph that came of it.
    """

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    def __init__(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        advice: str,
    ) -> None:
        self.advice = advice
        self._positional = _positional_names(function, len(args))
        self._positional_in_example = self._positional[: len(args)]
        given = _by_name(args, kwargs, self._positional, known=[*self._positional, *kwargs])
        self._example_tensors: list[Tensor] = []
        self._skeletons = {name: Skeleton(x, self._example_tensors) for name, x in given.items()}
        self._required = [name for name, skeleton in self._skeletons.items() if skeleton.count]

    def example(self, dynamic_shapes: Any) -> tuple[Callable[..., Any], list[Tensor], list[Any]]:
        """Return what `Models.export` takes: a flat call, its tensors, and their free lengths."""
        if not isinstance(dynamic_shapes, Mapping):
            dynamic_shapes = dict(zip(self._skeletons, dynamic_shapes or (), strict=False))
        _refuse_unknown(dynamic_shapes, list(self._skeletons))
        free_lengths = []
        for name, skeleton in self._skeletons.items():
            free_lengths += _free_lengths(name, dynamic_shapes.get(name), skeleton.count)

        tensors = self._example_tensors
        self._example_tensors = []  # The model must not keep them alive.
        return self._call_flat, tensors, free_lengths

    def _call_flat(self, function: Callable[..., Any], tensors: Sequence[Tensor]) -> list[Tensor]:
        """Call a function as the example does, from a list of tensors and to a list of them."""
        remaining = iter(tensors)
        kwargs = {name: skeleton.fill(remaining) for name, skeleton in self._skeletons.items()}
        args = [kwargs.pop(name) for name in self._positional_in_example]
        outputs: list[Tensor] = []
        self._result = Skeleton(function(*args, **kwargs), outputs)
        return outputs

    def name_ports(self, graph: Graph) -> None:
        """Name the traced graph's inputs and outputs as the function's user knows them."""
        input_names = []
        for name, skeleton in self._skeletons.items():
            input_names += skeleton.names(name)
        output_names = [name or "output" for name in self._result.names("")]
        self.inputs = _renamed(graph.inputs, input_names)
        self.outputs = _renamed(graph.outputs, output_names)

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        given = _by_name(args, kwargs, self._positional, list(self._skeletons), self._required)
        tensors: list[Tensor] = []
        for name, wanted in self._skeletons.items():
            if name not in given:
                continue
            if wanted.is_tensor and xt.is_tensor(given[name]):
                tensors.append(given[name])
                continue
            found = Skeleton(given[name], tensors)
            if found.names(name) != wanted.names(name) or found.options() != wanted.options():
                raise TypeError(
                    f"input {name!r} is {a_type(given[name])} that differs from the example in "
                    "more than its tensors' values; pass it as in the example, or export it again"
                )
        return tensors

    def rebuild(self, outputs: Sequence[Any]) -> Any:
        return self._result.fill(iter(outputs))


def _positional_names(function: Callable[..., Any], count: int) -> list[str]:
    """Name a function's positional parameters. If `count` arguments need more, make them up."""
    kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = inspect.signature(function).parameters
    names = [name for name, parameter in parameters.items() if parameter.kind in kinds]
    return names + [f"args{i}" for i in range(len(names), count)]


def _renamed(ports: Sequence[Port], names: Sequence[str]) -> tuple[Port, ...]:
    return tuple([port._replace(name=name) for port, name in zip(ports, names, strict=True)])


def _by_name(
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    positional: Sequence[str],
    known: Sequence[str],
    required: Sequence[str] = (),
) -> dict[str, Any]:
    """Return a call's arguments by name, once they are checked."""
    by_position = dict(zip(positional, args, strict=False))
    given = {**by_position, **kwargs}
    _refuse_unknown(given, known)
    for name in kwargs:
        if name in by_position:
            _refuse(f"input {name!r} is given twice", known)
    if len(args) > len(positional):
        _refuse(f"{len(args)} inputs are too many", known)
    for name in required:
        if name not in given:
            _refuse(f"input {name!r} is missing", known)
    return given


def _refuse_unknown(given: Mapping[str, Any], known: Sequence[str]) -> None:
    for name, value in given.items():
        if name not in known and value is not None:
            _refuse(f"there is no input {name!r}{suggestion(str(name), known)}", known)


def _refuse(problem: str, known: Sequence[str]) -> NoReturn:
    raise TypeError(f"{problem}; after the weights, pass {', '.join(known) or 'nothing'}")


def _free_lengths(name: str, entry: Any, count: int) -> list[dict[int, Any]]:
    """Read an argument's entry in `dynamic_shapes`, as a dict by axis for each of its tensors."""
    if _is_for_one_tensor(entry):
        entries = [entry] * count
    else:
        entries = xt.tree.leaves(entry, is_leaf=_is_for_one_tensor)
    if len(entries) != count or not all(map(_is_for_one_tensor, entries)):
        raise ValueError(
            f"dynamic_shapes does not fit {name!r}; give a dict such as {{0: 'batch'}} for all of "
            f"its {count} tensors, or one for each"
        )
    return [each if isinstance(each, dict) else dict(enumerate(each or ())) for each in entries]


def _is_for_one_tensor(entry: Any) -> bool:
    """Tell whether an entry has the form `{0: "batch"}`, `("batch", None)` or None."""
    if isinstance(entry, dict):
        return all(isinstance(axis, int) for axis in entry)
    if isinstance(entry, list | tuple):
        return not any(isinstance(length, dict | list | tuple) for length in entry)
    return entry is None
