"""The table of operators.

An operator is a function that takes a node's inputs by position and its attributes by name, so an
attribute that a later opset made an input needs no code. It returns a tensor, a list for a
sequence, or a tuple of several results. Parameters of these names are no attributes:

- `opset` gets the node's opset, and `outputs` its number of outputs.
- `follows_torch` tells whether the graph stands for a torch module, whose meaning counts where
  ONNX's differs.
- `stream` gets a number of the node's own, if the operator is random.
- `apply` is for an operator whose integers can overflow. It calls through `apply` the functions in
  which that can happen. Where int32 may stand for int64, `apply` is one that checks results.

What only the passes over a graph need to know of an operator stands in `traits`.
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from crosstensor._functions.narrowed import exactly
from crosstensor._graph.graph import Operator

_FunctionT = TypeVar("_FunctionT", bound=Callable[..., Any])

OPERATORS: dict[str, Operator] = {}

OWN_DOMAIN = "crosstensor"
"""The domain of what ONNX cannot say, such as where a gradient stops."""

Apply = Callable[..., Any]


def unchecked(function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    """Call a function. This is an operator's `apply` wherever no dtype stands in for another."""
    return function(*args, **options)


def operator(
    name: str,
    *,
    static: str = "",
    described: str = "",
    dynamic: bool = False,
    random: bool = False,
    nested: bool = False,
    keeps_tensors: bool = False,
) -> Callable[[_FunctionT], _FunctionT]:
    """Enter a function in the table, with the traits of `Operator`.

    `static` and `described` name parameters, with spaces between them.
    """

    def enter(function: _FunctionT) -> _FunctionT:
        parameters = tuple(inspect.signature(function).parameters)
        OPERATORS[name] = Operator(
            function,
            parameters,
            static=frozenset(map(parameters.index, static.split())),
            described=frozenset(map(parameters.index, described.split())),
            dynamic=dynamic,
            random=random,
            nested=nested,
            keeps_tensors=keeps_tensors,
            exact=partial(function, apply=exactly) if "apply" in parameters else None,
        )
        return function

    return enter


def plain(**functions: Callable[..., Any]) -> None:
    """Enter functions that need no more than their names."""
    for name, function in functions.items():
        operator(name)(function)


def arithmetic(**functions: Callable[..., Any]) -> None:
    """Enter functions of `xt` that take no attributes, and whose integer results can overflow."""
    for name, function in functions.items():
        OPERATORS[name] = Operator(function, exact=partial(exactly, function))
