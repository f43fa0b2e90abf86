"""A graph of operators, and its evaluation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

from crosstensor._base.errors import suggestion
from crosstensor.shims.mxnet.symbol._open_lengths import needs_equal_shapes, open_axes, stretched
from crosstensor.shims.mxnet.symbol._operators import OPERATORS


@dataclass(eq=False, repr=False)
class Node:
    """A call of an operator, or with none a variable."""

    name: str
    operator: str | None = None
    inputs: Sequence[Output] = ()
    options: dict[str, Any] = field(default_factory=dict)
    keywords: Sequence[str] = ()
    """The names by which the inputs are passed. With none, they go by position."""


Output = tuple[Node, int]


class Symbol:
    """Some outputs of a graph."""

    def __init__(self, outputs: Iterable[Output]) -> None:
        self._outputs = list(outputs)

    @property
    def name(self) -> str | None:
        return self._outputs[0][0].name if len(self) == 1 else None

    def __len__(self) -> int:
        return len(self._outputs)

    def __iter__(self) -> Iterator[Symbol]:
        return iter([Symbol([output]) for output in self._outputs])

    def __getitem__(self, index: int | str | slice) -> Symbol:
        if isinstance(index, str):
            names = self.list_outputs()
            if names.count(index) != 1:
                raise ValueError(
                    f"{names.count(index)} outputs are named {index!r}{suggestion(index, names)}; "
                    "pick one of list_outputs()"
                )
            index = names.index(index)
        return Symbol(self._outputs[index] if isinstance(index, slice) else [self._outputs[index]])

    def __bool__(self) -> NoReturn:
        raise TypeError("a symbol has no value to branch on; use where, or give arrays")

    def __repr__(self) -> str:
        return f"<Symbol {self.name or f'of {len(self)} outputs'}>"

    def list_outputs(self) -> list[str]:
        """Name the outputs, each after its node."""
        numbered = {node for node, place in self._used() if place}
        return [
            node.name + (f"_output{i if node in numbered else ''}" if node.operator else "")
            for node, i in self._outputs
        ]

    def _linear_weights(self) -> tuple[str, ...]:
        """Name the variables that are the weights of linear layers and of convolutions."""
        names = []
        for node in self._nodes():
            if node.operator in ("FullyConnected", "Convolution", "Deconvolution"):
                keywords = node.keywords or ("data", "weight")
                inputs = dict(zip(keywords, node.inputs, strict=False))
                if "weight" in inputs:
                    names.append(inputs["weight"][0].name)
        return tuple(names)

    def list_inputs(self) -> list[str]:
        """Name the variables."""
        return list(dict.fromkeys([node.name for node in self._nodes() if not node.operator]))

    def list_auxiliary_states(self) -> list[str]:
        """Name the variables that hold running statistics."""
        norms = [node for node in self._nodes() if "BatchNorm" in (node.operator or "")]
        return list(dict.fromkeys([x.name for node in norms for x, _ in node.inputs[3:]]))

    def list_arguments(self) -> list[str]:
        """Name the other variables."""
        statistics = set(self.list_auxiliary_states())
        return [name for name in self.list_inputs() if name not in statistics]

    def get_internals(self) -> Symbol:
        """Return every output in the graph, to pick from by name."""
        places = {node: place for place, node in enumerate(self._nodes())}
        return Symbol(sorted(set(self._used()), key=lambda output: (places[output[0]], output[1])))

    def _used(self) -> list[Output]:
        return [*self._outputs, *[output for node in self._nodes() for output in node.inputs]]

    def _nodes(self) -> list[Node]:
        """List the nodes, each after its inputs. A graph can be deeper than Python's stack."""
        done: dict[Node, None] = {}
        pending = [(node, False) for node, _ in self._outputs[::-1]]
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                done[node] = None
            elif node not in done:
                pending += [(node, True), *[(source, False) for source, _ in node.inputs[::-1]]]
        return list(done)


def var(name: str, **attributes: Any) -> Symbol:
    """Name an input or a weight of a graph."""
    return Symbol([(Node(name, options={"shape": attributes.get("shape")}), 0)])


def Group(symbols: Iterable[Symbol]) -> Symbol:  # noqa: N802
    """Join the outputs of several symbols."""
    return Symbol([output for symbol in symbols for output in symbol._outputs])


class _Step(NamedTuple):
    """A node, with numbered slots in the place of other nodes."""

    name: str
    operator: str | None
    inputs: list[tuple[int, int]]
    keywords: Sequence[str]
    options: dict[str, Any]
    open_inputs: dict[int, list[int]]
    spent: list[int]
    """The slots that no later step reads."""


class Program:
    """A symbol as a list of steps, each of which frees what no later one reads."""

    def __init__(self, symbol: Symbol) -> None:
        nodes = symbol._nodes()
        slots = {node: slot for slot, node in enumerate(nodes)}
        readers = Counter([slots[node] for node, _ in symbol._used()])
        self._outputs = [(slots[node], place) for node, place in symbol._outputs]
        self._steps: list[_Step] = []
        # The nodes that follow from a constant with an open length, each with its own open axes.
        opened: dict[Node, list[int]] = {}
        for node in nodes:
            inputs = [(slots[source], place) for source, place in node.inputs]
            readers.subtract([slot for slot, _ in inputs])
            spent = [slot for slot, _ in inputs if not readers[slot]]
            open_inputs = {i: opened[x] for i, (x, _) in enumerate(node.inputs) if x in opened}
            axes = open_axes(node.operator, node.options)
            if axes or open_inputs:
                opened[node] = axes
            if not needs_equal_shapes(node.operator):
                open_inputs = {}
            self._steps.append(
                _Step(
                    node.name,
                    node.operator,
                    inputs,
                    node.keywords,
                    node.options,
                    open_inputs,
                    spent,
                )
            )

    def run(self, variables: Mapping[str, Any]) -> list[Any]:
        results: list[Any] = []
        for name, operator, inputs, keywords, options, open_inputs, spent in self._steps:
            if operator is None:
                results.append([variables[name]])
                continue
            arrays = [results[slot][place] for slot, place in inputs]
            try:
                if open_inputs:
                    arrays = stretched(operator, options, arrays, open_inputs)
                named = dict(zip(keywords, arrays, strict=False))
                result = OPERATORS[operator](*arrays[len(named) :], **named, **options)
            except Exception as error:
                error.add_note(f"in the {operator} named {name!r}")
                raise
            results.append(result if isinstance(result, list) else [result])
            for slot in spent:
                results[slot] = None
        return [results[slot][place] for slot, place in self._outputs]
