"""The one way from a public function to its kernel.

A public function hands its name, its operands and its options to a dispatcher, which `planned` has
made from the function's rule. The dispatcher walks down a tree of dicts with the call's signature:
the class and the dtype of each operand, and the class and the value of each option. At the end of
that path lies a plan, a function of the operands alone, and the dispatcher runs it.

The first such call finds no path. The planner then runs the rule, which checks the arguments and
returns the plan, and the memo stores it. So the checks are paid for once.

A plan may leave it to the kernel to refuse shapes that do not fit. When a plan raises, the planner
therefore runs the rule again with every length, to raise the same error on every backend.

There are three dispatchers, which differ only in how many operands they spell out. To loop over one
or two operands would cost a fifth of a small call.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from sys import modules
from typing import Any, TypeVar

from crosstensor._base.compilers import DYNAMO, forbids_caches
from crosstensor._calls import memo
from crosstensor._calls.call import Plan
from crosstensor._calls.operands import Role
from crosstensor._calls.planner import Planner
from crosstensor._calls.signatures import NO_SHAPE, is_constant

_ResultT = TypeVar("_ResultT")

# The walk down the tree fails if the signature is new, or holds a tracer's unhashable length.
_MISSES = KeyError, TypeError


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
            planner.dispatch = _of_many(planner)
        elif len(roles) == 2:
            planner.dispatch = _of_two(planner)
        else:
            planner.dispatch = _of_one(planner)
        return planner.dispatch

    return decorate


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
        except _MISSES:
            node = None
        if node is None:
            node = rule(*options)
            if all(map(is_constant, options)):
                memo.store(tree, len(options), (), options, node, is_counted=False)
        return node

    return answer


def _of_one(planner: Planner) -> Callable[..., Any]:
    tree = planner.tree

    def dispatch(name: str, x: Any, *options: Any) -> Any:
        # torch.compile may not see the memo. The first test spares other programs a call.
        if modules.get(DYNAMO) is not None and forbids_caches():
            return planner.fresh(name, (x,), options)(x)
        try:
            # Each class has its own function that reads the dtype, and perhaps the shape.
            read, node = tree[name][type(x)]
            node = node[read(x)]
            if options:
                for option in options:
                    node = node[type(option)][option]
        except _MISSES:
            node = None
        plan = node or planner.learn(name, (x,), options)
        try:
            return plan(x)
        except Exception:
            planner.explain(name, (x,), options)
            raise

    return dispatch


def _of_two(planner: Planner) -> Callable[..., Any]:
    tree = planner.tree

    def dispatch(name: str, x1: Any, x2: Any, *options: Any) -> Any:
        if modules.get(DYNAMO) is not None and forbids_caches():
            return planner.fresh(name, (x1, x2), options)(x1, x2)
        try:
            read, node = tree[name][type(x1)]
            read, node = node[read(x1)][type(x2)]
            node = node[read(x2)]
            if options:
                for option in options:
                    node = node[type(option)][option]
        except _MISSES:
            node = None
        plan = node or planner.learn(name, (x1, x2), options)
        try:
            return plan(x1, x2)
        except Exception:
            planner.explain(name, (x1, x2), options)
            raise

    return dispatch


def _of_many(planner: Planner) -> Callable[..., Any]:
    tree = planner.tree

    def dispatch(name: str, operands: Sequence[Any], *options: Any) -> Any:
        if modules.get(DYNAMO) is not None and forbids_caches():
            return planner.fresh(name, operands, options)(*operands)
        try:
            node = tree[name][len(operands)]
            for x in operands:
                read, node = node[type(x)]
                node = node[read(x)]
            if options:
                for option in options:
                    node = node[type(option)][option]
        except _MISSES:
            node = None
        plan = node or planner.learn(name, operands, options)
        try:
            return plan(*operands)
        except Exception:
            planner.explain(name, operands, options)
            raise

    return dispatch
