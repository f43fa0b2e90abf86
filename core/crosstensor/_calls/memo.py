"""The plans that have been made, stored under the signatures of their calls.

Each rule has a tree of nested dicts, and a signature is a path down that tree. The path starts at
the function's name. An operand adds its class, and then its key: the dtype and as much of the shape
as the rule reads. An option adds its class, and then its value, so 1, 1.0 and True stay apart. For
`xt.exp(x)` on a torch tensor the tree is:

    {"exp": {torch.Tensor: (read_key, {(torch.float32, torch.strided): plan})}}

The dispatcher reads the trees itself, and takes no lock. This module writes them, and keeps them
from growing without bound.
"""

import os
import threading
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

from crosstensor._calls.signatures import KeyReader, branches_for
from crosstensor._runtime import owners

Tree: TypeAlias = dict[Hashable, Any]

CAPACITY = 2**14
"""The most arguments that all stored signatures have together, which bounds their memory."""

_lock = threading.RLock()
_trees: dict[int, Tree] = {}
"""Each tree that holds a plan, by its id."""
_sizes: dict[tuple[int, Hashable], int] = {}
"""The arguments stored for each function, by the id of its tree and its name."""
_total = 0


def store(
    tree: Tree,
    name: Hashable,
    operands: Sequence[tuple[Any, KeyReader]],
    options: Sequence[Any],
    plan: Any,
    *,
    is_counted: bool,
) -> None:
    """Keep a plan. With `is_counted`, its path holds the number of operands, after the name.

    A thread that finds the path unfinished takes it for a miss, and makes the plan again.
    """
    global _total
    size = 1 + len(operands) + len(options)
    if size > CAPACITY // 4:
        return
    keyed = [(type(x), read_key, read_key(x)) for x, read_key in operands]
    with _lock:
        while _total + size > CAPACITY:
            _evict(*max(_sizes, key=_sizes.__getitem__))

        # `node[key]` is where the rest of the path hangs, and in the end the plan.
        node: Any = tree
        key: Any = name
        if is_counted:
            node = tree.setdefault(name, {})
            key = len(operands)
        for cls, read_key, operand_key in keyed:
            by_class = node.setdefault(key, {})
            _, node = by_class.setdefault(cls, (read_key, {}))
            key = operand_key
        for option in options:
            by_class = node.setdefault(key, {})
            node = by_class.setdefault(type(option), branches_for(option))
            key = option
        node[key] = plan

        _trees[id(tree)] = tree
        _sizes[id(tree), name] = _sizes.get((id(tree), name), 0) + size
        _total += size


def _evict(tree_id: int, name: Hashable) -> None:
    """Drop the plans of one function, so that one whose shapes keep changing spares the others."""
    global _total
    _total -= _sizes.pop((tree_id, name))
    branch = _trees[tree_id][name]
    if isinstance(branch, dict):  # A dispatcher may hold it.
        branch.clear()
    else:
        del _trees[tree_id][name]


def forget() -> None:
    """Drop every plan."""
    with _lock:
        for tree_id, name in list(_sizes):
            _evict(tree_id, name)


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


owners.ON_REGISTER.append(forget)
if hasattr(os, "register_at_fork"):  # Another thread may hold the lock when this one forks.
    os.register_at_fork(after_in_child=_renew_lock)
