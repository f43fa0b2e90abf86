"""The table of operators.

An operator is a function that takes a node's inputs by position and its attributes by name, so an
attribute that a later opset made an input needs no code. It returns a tensor, a list for a
sequence, or a tuple of several results. If it has a parameter `opset` or `outputs`, that gets the
node's opset, or its number of outputs. `follows_torch` tells whether the graph stands for a torch
module, whose meaning counts where ONNX's differs.

An operator whose integers can overflow has a parameter `apply`, and calls the functions in which
that can happen through it. Where int32 may stand for int64, `apply` is one that checks results.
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
    name: str, *, static: str = "", described: str = "", **traits: bool
) -> Callable[[_FunctionT], _FunctionT]:
    """Enter a function in the table. `static` and `described` name parameters, as in `Operator`."""

    def enter(function: _FunctionT) -> _FunctionT:
        parameters = tuple(inspect.signature(function).parameters)
        positions = [frozenset(map(parameters.index, x.split())) for x in (static, described)]
        exact = partial(function, apply=exactly) if "apply" in parameters else None
        OPERATORS[name] = Operator(
            function, parameters, positions[0], positions[1], exact=exact, **traits
        )
        return function

    return enter


def plain(**functions: Callable[..., Any]) -> None:
    """Enter functions that need no more than their names."""
    for name, function in functions.items():
        operator(name)(function)


def arithmetic(**functions: Callable[..., Any]) -> None:
    """As `plain`, for functions of `xt` whose integer results can overflow."""
    for name, function in functions.items():
        OPERATORS[name] = Operator(function, exact=partial(exactly, function))
