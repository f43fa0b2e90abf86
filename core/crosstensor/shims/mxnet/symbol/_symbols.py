"""Symbols, as a user builds and cuts them.

A symbol only points at its last nodes, and each node at its inputs. So symbols share their nodes,
and a new operator costs one node. To be run, a symbol is turned into a `Graph` by `_lowering`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from crosstensor._base.errors import suggestion


@dataclass(eq=False, repr=False)
class SymbolNode:
    """A call of an operator. Without an operator, it is a variable."""

    name: str
    operator: str | None = None
    inputs: Sequence[Output] = ()
    options: dict[str, Any] = field(default_factory=dict)
    keywords: Sequence[str] = ()
    """The names by which the inputs are passed. With none, they go by position."""


Output = tuple[SymbolNode, int]
"""A node, and the index of one of its outputs."""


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
        if isinstance(index, slice):
            return Symbol(self._outputs[index])
        return Symbol([self._outputs[index]])

    def __bool__(self) -> NoReturn:
        raise TypeError("a symbol has no value to branch on; use where, or give arrays")

    def __repr__(self) -> str:
        return f"<Symbol {self.name or f'of {len(self)} outputs'}>"

    def list_outputs(self) -> list[str]:
        """Name the outputs, each after its node."""
        have_several = {node for node, index in self._used() if index > 0}
        names = []
        for node, index in self._outputs:
            if node.operator is None:
                names.append(node.name)
            elif node in have_several:
                names.append(f"{node.name}_output{index}")
            else:
                names.append(f"{node.name}_output")
        return names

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
        # They follow the data, gamma and beta.
        names = [variable.name for norm in norms for variable, _ in norm.inputs[3:]]
        return list(dict.fromkeys(names))

    def list_arguments(self) -> list[str]:
        """Name the other variables."""
        statistics = set(self.list_auxiliary_states())
        return [name for name in self.list_inputs() if name not in statistics]

    def get_internals(self) -> Symbol:
        """Return every output in the graph, to pick from by name."""
        positions = {node: position for position, node in enumerate(self._nodes())}
        outputs = set(self._used())
        return Symbol(sorted(outputs, key=lambda output: (positions[output[0]], output[1])))

    def _used(self) -> list[Output]:
        """List the symbol's outputs, and every output that one of its nodes reads."""
        return [*self._outputs, *[output for node in self._nodes() for output in node.inputs]]

    def _nodes(self) -> list[SymbolNode]:
        """List the nodes, each after its inputs. A graph can be deeper than Python's stack."""
        done: dict[SymbolNode, None] = {}
        pending = [(node, False) for node, _ in self._outputs[::-1]]
        while pending:
            node, are_inputs_done = pending.pop()
            if are_inputs_done:
                done[node] = None
            elif node not in done:
                pending.append((node, True))
                pending += [(source, False) for source, _ in node.inputs[::-1]]
        return list(done)


def var(name: str, **attributes: Any) -> Symbol:
    """Name an input or a weight of a graph."""
    return Symbol([(SymbolNode(name, options={"shape": attributes.get("shape")}), 0)])


def Group(symbols: Iterable[Symbol]) -> Symbol:  # noqa: N802
    """Join the outputs of several symbols."""
    return Symbol([output for symbol in symbols for output in symbol._outputs])
