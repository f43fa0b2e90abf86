"""Computing a PyTensor graph once, op by op. For one run, compiling takes longer than it saves."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pytensor
from pytensor.compile import Mode, SharedVariable
from pytensor.compile.ops import deep_copy_op
from pytensor.graph.basic import Apply, Constant, Variable
from pytensor.graph.traversal import graph_inputs, toposort
from pytensor.ifelse import IfElse
from pytensor.link.vm import VMLinker
from pytensor.scalar import Cast
from pytensor.scan.op import Scan


def evaluate(x: Variable, *, roots: tuple[type, ...] = (Constant, SharedVariable)) -> Any:
    """Compute a variable whose graph starts from `roots` alone, or return None if it does not."""
    starts = list(graph_inputs([x]))
    if not all(isinstance(start, roots) for start in starts):
        return None
    try:
        return run([x], {})[0]
    except NotImplementedError:  # Some ops run only inside a function.
        return pytensor.function([], x, mode=Mode(linker="vm", optimizer=None))()


def is_constant(variables: Iterable[Variable], given: Collection[Variable] = ()) -> bool:
    """Tell whether a graph starts from nothing but constants, and the variables given."""
    return all(isinstance(x, Constant) or x in given for x in graph_inputs(variables))


def run(outputs: Sequence[Variable], given: Mapping[Variable, Any]) -> list[Any]:
    """Compute variables from constants, shared variables, and the values of some free ones."""
    starts = [v for v in graph_inputs(outputs) if v not in given]
    values = {v: v.data if isinstance(v, Constant) else v.get_value(borrow=True) for v in starts}
    values.update(given)
    nodes = list(toposort(outputs))
    # A value is dropped after its last use, so that a long graph needs little memory.
    uses = Counter([*outputs, *(v for node in nodes for v in node.inputs)])
    with np.errstate(all="ignore"):
        for node in nodes:
            results = _perform(node, [values[v] for v in node.inputs])
            values.update(zip(node.outputs, results, strict=True))
            for v in node.inputs:
                uses[v] -= 1
                if not uses[v]:
                    del values[v]
    return [values[x] for x in outputs]


def _perform(node: Apply, operands: list[Any]) -> list[Any]:
    if isinstance(getattr(node.op, "scalar_op", None), Cast):
        # In Python, this op loops over the elements and raises where a compiled one wraps around.
        return [np.asarray(operands[0]).astype(node.outputs[0].dtype)]
    if isinstance(node.op, IfElse):
        count = len(node.outputs)
        return operands[1 : 1 + count] if operands[0] else operands[1 + count :]
    if isinstance(node.op, Scan):
        return _scanned(node, operands)
    cells: list[list[Any]] = [[None] for _ in node.outputs]
    node.op.prepare_node(node, None, None, "py")
    node.op.perform(node, operands, cells)
    return [cell[0] for cell in cells]


def _scanned(node: Apply, operands: list[Any]) -> list[Any]:
    """Run a loop without compiling its step."""
    step = node.op.fgraph.clone(clone_inner_graphs=True)
    # Each step begins by clearing its outputs, which would clear an input that is one of them.
    outputs = [deep_copy_op(y) if y in step.inputs else y for y in step.outputs]
    mode = Mode(VMLinker(use_cloop=False, c_thunks=False), optimizer=None)
    op = Scan(step.inputs, outputs, node.op.info, mode=mode)
    symbols = [x.type() for x in node.inputs]
    return pytensor.function(symbols, op(*symbols, return_list=True), mode=mode)(*operands)
