"""The one way from a public function to its kernel.

A public function hands its name, its operands and its options to a dispatcher, which `planned` has
made from the function's rule. The dispatcher walks down a tree of dicts with the call's signature.
At the end of that path lies a plan, a function of the operands alone, and the dispatcher runs it.

The first such call finds no path. The planner then runs the rule, which checks the arguments and
returns the plan, and the memo stores it. So the checks are paid for once.

A plan may leave it to the kernel to refuse shapes that do not fit. When a plan raises, the planner
therefore runs the rule again with every length, to raise the same error on every backend.

A function that only hands its arguments on is published as a dispatcher with its signature, which
`in_one_step` makes. A user's call then runs no other Python before its plan.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from sys import modules
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

from crosstensor._base.compilers import DYNAMO, forbids_caches
from crosstensor._calls import memo
from crosstensor._calls.call import Plan
from crosstensor._calls.lookup import MISSES, Form, dispatcher
from crosstensor._calls.operands import Role
from crosstensor._calls.planner import Planner
from crosstensor._calls.signatures import NO_SHAPE, is_constant

_ResultT = TypeVar("_ResultT")

_OF_ONE = Form("name, x, *options", ("x",), ("*options",), "name")
_OF_TWO = Form("name, x1, x2, *options", ("x1", "x2"), ("*options",), "name")
_OF_MANY = Form("name, operands, *options", ("*operands",), ("*options",), "name")


def planned(
    *roles: Role, reads: int = NO_SHAPE, variadic: bool = False
) -> Callable[[Callable[..., Plan]], Callable[..., Any]]:
    """Turn a rule into the function that runs its plans.

    The rule takes a `Call`, an `Operand` for each role, and the options. It runs once for each
    signature. The function returned takes the public function's name, the operands and the options.
    If there may be more than two operands, they come as one sequence.

    Args:
        roles: What each operand may be.
        reads: How much of the operands' shapes the rule needs, from `NO_SHAPE` to `SHAPES`. It
            takes the other lengths for unknown, and sees them only if its plan fails.
        variadic: Whether the last role is that of any number of operands, which the rule gets as
            a list.
    """

    def decorate(rule: Callable[..., Plan]) -> Callable[..., Any]:
        planner = Planner(rule, roles, reads, variadic)
        if planner.takes_sequence:
            form = _OF_MANY
        elif len(roles) == 2:
            form = _OF_TWO
        else:
            form = _OF_ONE
        planner.dispatch = dispatcher(planner, form, rule.__code__)
        vars(planner.dispatch)["in_one_step"] = functools.partial(in_one_step, planner)
        return planner.dispatch

    return decorate


class _Handed(NamedTuple):
    """What a function has handed to its dispatcher."""

    name: str
    arguments: tuple[Any, ...]


class _Parameter:
    """Stands for an argument, and is written as the name of its parameter."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name


def in_one_step(planner: Planner, function: FunctionType) -> FunctionType:
    """Return a dispatcher in the likeness of a function that names only the planner's dispatcher.

    The function is run once, on stand-ins for its arguments, to see in which order it hands them
    on. So it must not branch on them. One that takes `*args`, or goes on with the result, stays.
    """
    code = function.__code__
    if code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        return function
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    stand_ins = list(map(_Parameter, names))
    scope = {code.co_names[0]: lambda name, *arguments: _Handed(name, arguments)}
    named = dict(zip(names[code.co_argcount :], stand_ins[code.co_argcount :], strict=True))
    handed = FunctionType(code, scope)(*stand_ins[: code.co_argcount], **named)
    if not isinstance(handed, _Handed):
        return function

    if planner.takes_sequence:
        operands, *options = handed.arguments
    else:
        operands = handed.arguments[: len(planner.roles)]
        options = list(handed.arguments[len(planner.roles) :])
    form = Form(_parameter_list(code), tuple(map(repr, operands)), tuple(map(repr, options)))
    quick = dispatcher(planner, form, code, handed.name)
    quick.__defaults__ = function.__defaults__
    quick.__kwdefaults__ = function.__kwdefaults__
    functools.update_wrapper(quick, function)
    vars(quick)["typed_def"] = function
    return quick


def as_defined(function: Any) -> Any:
    """Undo `in_one_step`, so that a public function can be told by its identity."""
    return getattr(function, "typed_def", function)


def _parameter_list(code: Any) -> str:
    """Write the parameters of a function, without their defaults and annotations."""
    names = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    if code.co_kwonlyargcount:
        names.insert(code.co_argcount, "*")
    if code.co_posonlyargcount:
        names.insert(code.co_posonlyargcount, "/")
    return ", ".join(names)


def remembered(rule: Callable[..., _ResultT]) -> Callable[..., _ResultT]:
    """As `planned`, for a rule that reads options alone and returns an immutable answer."""
    tree: memo.Tree = {}

    def answer(*options: Any) -> _ResultT:
        if modules.get(DYNAMO) is not None and forbids_caches():
            return rule(*options)
        try:
            node: Any = tree[len(options)]
            for option in options:
                node = node[type(option)][option]
        except MISSES:
            node = None
        if node is None:
            node = rule(*options)
            if all(map(is_constant, options)):
                memo.store(tree, len(options), (), options, node, is_counted=False)
        return node

    return answer
