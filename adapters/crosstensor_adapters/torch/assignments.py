"""Keeping the assignments that follow a compiled branch or loop.

Dynamo notes each assignment to an attribute in a table. `torch.cond` and `torch.while_loop` replace
that table by a copy, while an object that has been assigned to before goes on writing to the old
one, where nobody reads. So the copy's contents are moved into the old table, and that is put back.
"""

from collections.abc import Callable
from typing import Any


def keeping_assignments(staged: Callable[[], Any]) -> Any:
    """Call a function that stages a branch or a loop."""
    from torch._dynamo.comptime import comptime  # Only compiled code gets here.

    comptime(_note_table)
    result = staged()
    comptime(_put_table_back)
    return result


def _graph(context: Any) -> Any:
    return context._i_will_not_complain_if_bc_breaks_InstructionTranslator().output


def _open_tables(graph: Any) -> list[Any]:
    """Return the table from before each branch or loop that is being traced."""
    return vars(graph).setdefault("crosstensor_tables", [])


def _note_table(context: Any) -> None:
    graph = _graph(context)
    _open_tables(graph).append(graph.side_effects)


def _put_table_back(context: Any) -> None:
    graph = _graph(context)
    table = _open_tables(graph).pop()
    vars(table).update(vars(graph.side_effects))
    graph.side_effects = table
