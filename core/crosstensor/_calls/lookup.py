"""The source of the function that finds a call's plan and runs it, written once as a template.

The function walks down the memo's tree with the call's signature: the class and the key of each
operand, and the class and the value of each option. A loop over the arguments would cost a fifth
of a small call, and so would a second Python function on the way. So the walk is spelled out for
each list of arguments, as `dataclasses` spells out an `__init__`. For `xt.sum` it reads:

    node = tree["sum"]
    read, node = node[type(x)]
    node = node[read(x)]
    node = node[type(axis)][axis]
    ...
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import cache
from sys import modules
from types import CodeType
from typing import Any, NamedTuple

from crosstensor._base.compilers import DYNAMO, forbids_caches
from crosstensor._calls.planner import Planner

MISSES = KeyError, TypeError
"""The walk fails with these if the signature is new, or holds a tracer's unhashable length."""

# The names begin with an underscore, so that no parameter of a public function hides one.
_TEMPLATE = """
def make(_planner, _tree, _name):
    def dispatch({parameters}):
        # torch.compile may not see the memo. The first test spares other programs a call.
        if {dynamo!r} in _modules and _forbids_caches():
            return _planner.fresh({call})({operands})
        try:
            _node = _tree[{name}]
            {walk}
        except _MISSES:
            _node = None
        if _node is None:
            _node = _planner.learn({call})
        try:
            return _node({operands})
        except Exception:
            _planner.explain({call})
            raise

    return dispatch
"""
_OPERAND_STEP = "_read, _node = _node[type({0})]; _node = _node[_read({0})]"
_OPTION_STEP = "_node = _node[type({0})][{0}]"
_GLOBALS = {"_modules": modules, "_forbids_caches": forbids_caches, "_MISSES": MISSES}


class Form(NamedTuple):
    """The source text of a dispatcher's arguments. A name after `*` stands for any number."""

    parameters: str
    operands: tuple[str, ...]
    options: tuple[str, ...]
    name: str = "_name"
    """What gives the name of the public function. By default it is fixed."""


def dispatcher(planner: Planner, form: Form, at: CodeType, name: str = "") -> Any:
    """Make a function that runs a planner's plans. A traceback shows the last line of `at`."""
    dispatch = _maker(form, planner.takes_sequence)(planner, planner.tree, name)
    last_line = max([line for _, _, line in at.co_lines() if line is not None])
    dispatch.__code__ = dispatch.__code__.replace(
        co_filename=at.co_filename, co_firstlineno=last_line, co_name=at.co_name
    )
    return dispatch


@cache
def _maker(form: Form, is_counted: bool) -> Callable[..., Any]:
    operands = _as_sequence(form.operands)
    steps = [f"_node = _node[len({operands})]"] if is_counted else []
    steps += [_step(_OPERAND_STEP, x) for x in form.operands]
    steps += [_step(_OPTION_STEP, option) for option in form.options]
    source = _TEMPLATE.format(
        dynamo=DYNAMO,
        parameters=form.parameters,
        name=form.name,
        operands=", ".join(form.operands),
        call=f"{form.name}, {operands}, {_as_sequence(form.options)}",
        walk="\n            ".join(steps),
    )

    # All of it is put on one line, which `dispatcher` then moves to the function it stands for.
    tree = ast.parse(source)
    for node in ast.walk(tree):
        vars(node).update(lineno=1, end_lineno=1, col_offset=-1, end_col_offset=-1)
    scope: dict[str, Any] = dict(_GLOBALS)
    exec(compile(tree, __file__, "exec"), scope)
    return scope["make"]


def _step(step: str, argument: str) -> str:
    if argument.startswith("*"):
        return f"for _each in {argument[1:]}: {step.format('_each')}"
    return step.format(argument)


def _as_sequence(arguments: Sequence[str]) -> str:
    if len(arguments) == 1 and arguments[0].startswith("*"):
        return arguments[0][1:]
    return f"({''.join([f'{each}, ' for each in arguments])})"
