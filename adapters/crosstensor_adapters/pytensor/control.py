"""Branches and loops, whose functions may close over variables of the graph around them.

Each function is first called on placeholders. Of the graph that it builds, the variables that are
older than that call are those that it has captured. The graph is cut there, so that a branch can
gate them, and a loop can take them as inputs.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.compile import Mode
from pytensor.compile.builders import OpFromGraph
from pytensor.gradient import disconnected_grad
from pytensor.graph.basic import Apply, Constant, Variable
from pytensor.graph.traversal import toposort
from pytensor.ifelse import IfElse, ifelse
from pytensor.scan.op import Scan
from pytensor.scan.utils import until

from crosstensor.capabilities import Branch, Dimension, Flat, ScanStep, Tensors, UntraceableError
from crosstensor_adapters.pytensor.compiling import exact_mode
from crosstensor_adapters.pytensor.evaluation import run

_ENDLESS = 2**61
_TAKEN: ContextVar[tuple[Variable, ...]] = ContextVar("taken", default=())
"""For each branch that is being built, whether it is taken."""


def if_taken(x: Variable) -> Variable:
    """Give zeros in a branch that is not taken. A compiled graph computes that one too."""
    for is_taken in _TAKEN.get():
        x = pt.switch(is_taken, x, np.zeros((), x.dtype))
    return x


class _Subgraph:
    """The graph that a function builds, over placeholders.

    Attributes:
        captured: The variables from before the call that the function has used.
        inputs: The placeholders: the function's arguments, and then one for each captured variable.
        outputs: Its results, computed from those.
    """

    def __init__(self, function: Callable[..., Tensors], likes: Tensors = ()) -> None:
        start = _age(pt.scalar())
        arguments = [x.type() for x in likes]
        outputs = list(function(arguments))
        self.captured: list[Variable] = []
        seen, waiting = set(arguments), list(outputs)
        while waiting:
            x = waiting.pop()
            if x in seen or isinstance(x, Constant):
                continue
            seen.add(x)
            if x.owner is None or _age(x) < start:
                self.captured.append(x)
            else:
                waiting += x.owner.inputs
        placeholders = {x: x.type() for x in self.captured}
        self.inputs = [*arguments, *placeholders.values()]
        self.outputs = _replaced(outputs, placeholders)

    def on(self, variables: Sequence[Variable]) -> list[Variable]:
        """Build the graph again, with variables in the place of all the placeholders."""
        return _replaced(self.outputs, dict(zip(self.inputs, variables, strict=True)))


def _replaced(outputs: Tensors, pairs: dict[Variable, Variable]) -> list[Variable]:
    """Copy the nodes that lie after some variables. What replaces those is not copied."""
    new = dict(pairs)
    for node in toposort(outputs, blockers=pairs):
        if any(x in new for x in node.inputs):
            copy = node.clone_with_new_inputs([new.get(x, x) for x in node.inputs])
            for old, copied in zip(node.outputs, copy.outputs, strict=True):
                if old not in pairs:
                    new[old] = copied
    return [new.get(x, x) for x in outputs]


def _age(x: Variable) -> int:
    """Return a number that grows with each variable that is made."""
    return int(x.auto_name.rpartition("_")[2])


def _is_float(x: Variable) -> bool:
    return isinstance(x, pt.TensorVariable) and x.dtype.startswith("float")


def _gated(x: Variable, is_taken: Variable) -> Variable:
    """Let a gradient reach `x` only from a branch that is taken. The other's may be NaN."""
    switched = pt.switch(is_taken, x, disconnected_grad(x))
    return pt.specify_shape(switched, x.type.shape)


def branch(predicate: Variable, then: Branch, otherwise: Branch) -> Tensors:
    def guarded(function: Branch, is_taken: Variable) -> list[Variable]:
        token = _TAKEN.set((*_TAKEN.get(), is_taken))
        try:
            block = _Subgraph(lambda _: function())
        finally:
            _TAKEN.reset(token)
        return block.on([_gated(x, is_taken) if _is_float(x) else x for x in block.captured])

    one = guarded(then, predicate)
    other = guarded(otherwise, ~predicate)
    return [ifelse(predicate, a, b) for a, b in zip(one, other, strict=True)]


def scan(
    step: ScanStep, carry: Tensors, batches: Tensors, length: Dimension
) -> tuple[Tensors, Tensors]:
    count = len(batches)

    def body(inputs: Tensors) -> Tensors:
        new, outputs = step(inputs[count:], inputs[:count])
        return [*new, *outputs]

    block = _Subgraph(body, [*[x[0] for x in batches], *carry])
    if not block.outputs:
        return [], []
    # Given the variables themselves, scan would copy their history, and so cut off their gradient.
    real = [*batches, *carry, *block.captured]
    given = [x.type() for x in real]
    carry_end = count + len(carry)
    sequences = given[:count]
    # An output that is no part of the carry has None for its start.
    starts = [*given[count:carry_end], *[None] * (len(block.outputs) - len(carry))]
    fixed = given[carry_end:]
    stacks = _exact_scan(lambda *x: block.on(x), block, sequences, starts, fixed, length)
    stacks = _replaced(stacks, dict(zip(given, real, strict=True)))
    stacks = [
        pt.specify_shape(x, (None, *y.type.shape))
        for x, y in zip(stacks, block.outputs, strict=True)
    ]
    return [x[-1] for x in stacks[: len(carry)]], stacks[len(carry) :]


def repeat_while(test: Callable[[Tensors], Variable], body: Flat, carry: Tensors) -> Tensors:
    block = _Subgraph(lambda inputs: [if_taken(test(inputs)), *body(inputs)], carry)
    return _WhileLoop(block)(*carry, *block.captured, return_list=True)


class _WhileLoop(OpFromGraph):  # type: ignore[misc]
    """A scan with no end, which can run only once a compiler has dropped its past steps.

    So it is not inlined, and where no compiler takes it, `perform` runs the loop.
    """

    def __init__(self, block: _Subgraph) -> None:
        given = block.inputs
        count = len(block.outputs) - 1  # The first output is the test, and the rest are the carry.

        def step(*variables: Variable) -> Any:
            new = block.on(variables)[1:]
            goes_on = block.on([*new, *variables[count:]])[0]
            return new, until(~goes_on)

        # PyTensor tests after each step, so the first test sets the number of steps.
        length = pt.switch(block.outputs[0], _ENDLESS, 0)
        stacks = _exact_scan(step, block, [], given[:count], given[count:], length)
        ends = [  # A stack is a slice of one that begins with the start.
            pt.specify_shape(x.owner.inputs[0][-1], old.type.shape)
            for x, old in zip(stacks, given[:count], strict=True)
        ]
        super().__init__(given, ends, on_unused_input="ignore")
        self._given = given
        self._test, *self._next = block.outputs

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def perform(self, node: Apply, inputs: list[Any], outputs: list[list[Any]]) -> None:
        values = dict(zip(self._given, inputs, strict=True))
        while run([self._test], values)[0]:
            values.update(zip(self._given, run(self._next, values), strict=False))
        for cell, x in zip(outputs, self._given, strict=False):
            cell[0] = np.array(values[x])

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[True] * len(node.outputs) for _ in node.inputs]

    def pullback(self, inputs: Tensors, outputs: Tensors, cotangents: Tensors) -> Tensors:
        raise UntraceableError(
            "pytensor has no gradient of a while_loop whose values are not known; use xt.scan"
        )


def _exact_scan(
    step: Callable[..., Any],
    block: _Subgraph,
    batches: Tensors,
    starts: Tensors,
    fixed: Tensors,
    length: Dimension,
) -> list[Variable]:
    mode = exact_mode(Mode("vm", "fast_run"), block.outputs)  # A compiler takes only the rewrites.
    options = {"mode": mode, "return_list": True, "return_updates": False}
    return list(pytensor.scan(step, list(batches), list(starts), list(fixed), length, **options))


OPS = (IfElse, Scan, _WhileLoop)
