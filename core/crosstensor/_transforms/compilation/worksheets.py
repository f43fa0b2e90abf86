"""The record of what a traced function computes from Python numbers alone.

Take a function that does `x * (1 - rate) if rate > 0 else x`. Python must compute `1 - rate`, as
the graph would round it, and only Python can follow the `if`. So the trace keeps a worksheet:

    line 0    rate           an argument
              line 0 > 0     a test, which gave True
    line 1    1 - line 0     a result. It meets a tensor, and so is an input of the graph.

Before each run the calculations are replayed with that call's numbers. If a test comes out another
way, the graph does not serve the call. Otherwise the lines give the values of its inputs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.typing import Tensor
from crosstensor._calls.numbers import kind_of_class


class Reference(NamedTuple):
    """An operand that is itself on the worksheet."""

    line: int


class Calculation(NamedTuple):
    """One operation, on constants and on earlier lines."""

    operation: Callable[..., Any]
    operands: Sequence[Any]
    outcome: object
    """What the trace saw of the result, and so depends on: a truth value, or a kind of number."""

    @property
    def is_test(self) -> bool:
        """Whether the result is a truth value, which takes no line."""
        return type(self.outcome) is bool


class Worksheet:
    """The numbers of a function that is being traced.

    Attributes:
        values: The number on each line: first the arguments, and then each result.
        calculations: All that has been computed or tested, in order.
        inputs: By line, the tensor that the graph takes for a number.
        missing_inputs: The lines that have met a tensor, and are no inputs of this graph.
        used: The arguments that have been part of a calculation, or of the function's result.
        needed: The arguments whose values the function has asked for.
    """

    def __init__(self, arguments: Sequence[Any], inputs: dict[int, Tensor]) -> None:
        self.values = list(arguments)
        self.calculations: list[Calculation] = []
        self.inputs = inputs
        self.missing_inputs: list[int] = []
        self.used: set[int] = set()
        self.needed: set[int] = set()
        self._sources = [{line} for line in range(len(arguments))]

    def sources(self, line: int) -> set[int]:
        """Return the arguments from which the number on a line comes."""
        return self._sources[line]

    def calculate(self, operation: Callable[..., Any], operands: Sequence[Any]) -> Any:
        """Apply and record an operation. Return a reference to its result, or a truth value."""
        sources = set().union(*[self._sources[x.line] for x in operands if type(x) is Reference])
        self.used |= sources
        try:
            result = _evaluate(operation, operands, self.values)
        except (ArithmeticError, ValueError):
            self.needed |= sources  # The function may catch the error, which other values spare.
            raise
        calculation = Calculation(operation, operands, _outcome(result))
        self.calculations.append(calculation)
        if calculation.is_test:
            return result
        self.values.append(result)
        self._sources.append(sources)
        return Reference(len(self.values) - 1)


def replay(calculations: Sequence[Calculation], arguments: Sequence[Any]) -> list[Any] | None:
    """Return the number on each line for other arguments, or None if they lead another way."""
    values = list(arguments)
    for calculation in calculations:
        try:
            result = _evaluate(calculation.operation, calculation.operands, values)
        except (ArithmeticError, ValueError):  # A new trace raises it in the function itself.
            return None
        if _outcome(result) != calculation.outcome:
            return None
        if not calculation.is_test:
            values.append(result)
    return values


def have_same_lines(these: Sequence[Calculation], those: Sequence[Calculation]) -> bool:
    """Tell whether two records compute the same numbers, whatever they test."""
    return [x for x in these if not x.is_test] == [x for x in those if not x.is_test]


def _evaluate(operation: Callable[..., Any], operands: Sequence[Any], values: Sequence[Any]) -> Any:
    return operation(*[values[x.line] if type(x) is Reference else x for x in operands])


def _outcome(result: object) -> object:
    if isinstance(result, (bool, np.bool_)):
        return bool(result)
    return kind_of_class(type(result)) or type(result)
