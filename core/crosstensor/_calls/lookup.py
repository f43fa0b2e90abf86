"""The source of the function that finds a call's plan and runs it, written once as a template.

The function walks down the memo's tree with the call's signature: the class and the key of each
operand, and the class and the value of each option. A loop over the arguments would cost a fifth
of a small call, and so would a second Python function on the way. So the walk is spelled out for
each list of arguments, as `dataclasses` spells out an `__init__`. For `xt.sum` it reads:

    read, node = tree["sum"][type(x)]
    node = node[read(x)]
    node = node[type(axis)][axis]
    ...
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Sequence
from functools import cache
from sys import modules
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from crosstensor._base.compilers import DYNAMO, forbids_caches
from crosstensor._calls.planner import Planner

MISSES = KeyError, TypeError
"""The walk fails with these if the signature is new, or holds a tracer's unhashable length."""

# The names begin with an underscore, so that no parameter of a public function hides one.
_TEMPLATE = """
def dispatch({parameters}):
    # torch.compile may not see the memo. The first test spares other programs a call.
    if {dynamo!r} in _modules and _forbids_caches():
        return _planner.fresh({call})({operands})
    try:
        _node = {branch}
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
"""
_FIXED = "_name"
_OPERAND_STEP = "_read, _node = _node[type({0})]; _node = _node[_read({0})]"
_OPTION_STEP = "_node = _node[type({0})][{0}]"
_GLOBALS = {
    "__builtins__": builtins,
    "_modules": modules,
    "_forbids_caches": forbids_caches,
    "_MISSES": MISSES,
}


class Form(NamedTuple):
    """The source text of a dispatcher's arguments. A name after `*` stands for any number."""

    parameters: str
    operands: tuple[str, ...]
    options: tuple[str, ...]
    name: str = _FIXED
    """What gives the name of the public function. By default it is fixed."""


def dispatcher(planner: Planner, form: Form, at: CodeType, name: str = "") -> Any:
    """Make a function that runs a planner's plans. A traceback shows the last line of `at`."""
    last_line = max([line for _, _, line in at.co_lines() if line is not None])
    code = _compiled(form, planner.takes_sequence).replace(
        co_filename=at.co_filename, co_firstlineno=last_line, co_name=at.co_name
    )
    # These are globals, as torch.compile cannot always tell where a closure's objects come from.
    scope = {**_GLOBALS, "_planner": planner, "_tree": planner.tree}
    if form.name == _FIXED:
        scope |= {_FIXED: name, "_branch": planner.tree.setdefault(name, {})}
    return FunctionType(code, scope)


@cache
def _compiled(form: Form, is_counted: bool) -> CodeType:
    operands = _as_sequence(form.operands)
    count = f"len({operands})" if operands.isidentifier() else len(form.operands)
    steps = [f"_node = _node[{count}]"] if is_counted else []
    steps += [_step(_OPERAND_STEP, x) for x in form.operands]
    steps += [_step(_OPTION_STEP, option) for option in form.options]
    source = _TEMPLATE.format(
        dynamo=DYNAMO,
        parameters=form.parameters,
        branch="_branch" if form.name == _FIXED else f"_tree[{form.name}]",
        operands=", ".join(form.operands),
        call=f"{form.name}, {operands}, {_as_sequence(form.options)}",
        walk="\n        ".join(steps),
    )

    # All of it is put on one line, which `dispatcher` then moves to the function it stands for.
    tree = ast.parse(source)
    for node in ast.walk(tree):
        vars(node).update(lineno=1, end_lineno=1, col_offset=-1, end_col_offset=-1)
    scope: dict[str, Any] = {}
    exec(compile(tree, __file__, "exec"), scope)
    return scope["dispatch"].__code__


def _step(step: str, argument: str) -> str:
    if argument.startswith("*"):
        return f"for _each in {argument[1:]}: {step.format('_each')}"
    return step.format(argument)


def _as_sequence(arguments: Sequence[str]) -> str:
    if len(arguments) == 1 and arguments[0].startswith("*"):
        return arguments[0][1:]
    return f"({''.join([f'{each}, ' for each in arguments])})"
