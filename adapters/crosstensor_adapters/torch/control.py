"""Branches and loops in a recorded graph.

Each body is recorded as a block, and compiled by itself. The graph then calls a Python function
that chooses among the blocks, or repeats them. Autograd follows those calls as it does any other,
so every branch and loop has a gradient. A `scan` takes several steps in each call of its block, as
a call costs as much as many small steps.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from crosstensor.capabilities import Branch, Flat, ScanStep, Tensors, UntraceableError
from crosstensor_adapters.torch.compiling import compiled_block
from crosstensor_adapters.torch.programs import check_rules
from crosstensor_adapters.torch.recording import Block, Recorder

_MOST_STEPS = 20
_MOST_NODES = 250
"""How many steps a scan's block takes at most, and how many operators they may add up to."""

_Run = Callable[..., Tensors]


def branch(recorder: Recorder, predicate: Tensor, then: Branch, otherwise: Branch) -> Tensors:
    first, results = _block(recorder, lambda _: then(), [])
    second, _ = _block(recorder, lambda _: otherwise(), [])
    run_first = compiled_block(first)
    run_second = compiled_block(second)
    count = len(first.captured)

    def run(is_true: Tensor, *captured: Tensor) -> Tensors:
        return run_first(*captured[:count]) if is_true else run_second(*captured[count:])

    inputs = [predicate, *first.captured, *second.captured]
    return _stage(recorder, run, inputs, [recorder.blank(y) for y in results], [first, second])


def repeat_while(
    recorder: Recorder, test: Callable[[Tensors], Tensor], body: Flat, carry: Tensors
) -> Tensors:
    def step(carry: Tensors) -> Tensors:
        following = body(carry)
        return [*following, test(following)]

    count = len(carry)
    block, _ = _loop_block(recorder, step, carry, [])
    run_step = compiled_block(block)

    def run(goes_on: Tensor, *inputs: Tensor) -> Tensors:
        carry = [x.clone(memory_format=torch.contiguous_format) for x in inputs[:count]]
        while goes_on:
            *carry, goes_on = run_step(*carry, *inputs[count:])
        return carry

    inputs = [test(carry), *carry, *block.captured]
    return _stage(recorder, run, inputs, [recorder.blank(x) for x in carry], [block])


def scan(
    recorder: Recorder, step: ScanStep, carry: Tensors, batches: Tensors, length: int
) -> tuple[Tensors, Tensors]:
    """Take most steps in a loop over blocks of them, and the few that are left in the graph."""
    one_step, _ = _scan_block(recorder, step, carry, batches, 1)
    size = _steps_per_block(length, _count_operators(one_step))
    looped = length - length % size
    if looped == size:
        return _unrolled(step, carry, batches, length)
    carry, ys = _scan_blocks(recorder, step, carry, [x[:looped] for x in batches], looped, size)
    if looped == length:
        return carry, ys
    carry, last_ys = _unrolled(step, carry, [x[looped:] for x in batches], length - looped)
    return carry, [torch.cat(parts) for parts in zip(ys, last_ys, strict=True)]


def _count_operators(block: Block) -> int:
    """Count those that take a tensor and do some work, and at least one."""
    nodes = [node for node in block.graph.nodes if node.all_input_nodes]
    return len([node for node in nodes if node.target is not torch.ops.aten.detach.default]) or 1


def _steps_per_block(length: int, nodes: int) -> int:
    """Choose a size that leaves few steps over, as each of those is compiled by itself."""
    most = max(1, min(_MOST_STEPS, _MOST_NODES // nodes, length))
    return min(range(most, most // 2, -1), key=lambda size: length % size)


def _unrolled(
    step: ScanStep, carry: Tensors, batches: Tensors, length: int
) -> tuple[Tensors, Tensors]:
    columns = [x.unbind() for x in batches]
    rows = []
    for i in range(length):
        carry, ys = step(carry, [column[i] for column in columns])
        rows.append(ys)
    return carry, [torch.stack(column) for column in zip(*rows, strict=True)]


def _scan_block(
    recorder: Recorder, step: ScanStep, carry: Tensors, batches: Tensors, size: int
) -> tuple[Block, Tensors]:
    def steps(inputs: Tensors) -> Tensors:
        last, ys = _unrolled(step, inputs[: len(carry)], inputs[len(carry) :], size)
        return [*last, *ys]

    parts = [
        recorder.blank(x, (size, *x.shape[1:])).requires_grad_(x.requires_grad) for x in batches
    ]
    return _loop_block(recorder, steps, carry, parts)


def _scan_blocks(
    recorder: Recorder, step: ScanStep, carry: Tensors, batches: Tensors, length: int, size: int
) -> tuple[Tensors, Tensors]:
    block, results = _scan_block(recorder, step, carry, batches, size)
    run_steps = compiled_block(block)
    count = len(carry)
    own_count = count + len(batches)

    def run(*inputs: Tensor) -> Tensors:
        carry: Tensors = [x.contiguous() for x in inputs[:count]]
        columns = [torch.split(x.contiguous(), size) for x in inputs[count:own_count]]
        rows = []
        for i in range(length // size):
            outputs = run_steps(*carry, *[column[i] for column in columns], *inputs[own_count:])
            carry = outputs[:count]
            rows.append(outputs[count:])
        return [*carry, *[torch.cat(column) for column in zip(*rows, strict=True)]]

    blanks = [recorder.blank(x) for x in carry]
    blanks += [recorder.blank(y, (length, *y.shape[1:])) for y in results[count:]]
    outputs = _stage(recorder, run, [*carry, *batches, *block.captured], blanks, [block])
    return outputs[:count], outputs[count:]


def _block(recorder: Recorder, function: Flat, inputs: Tensors) -> tuple[Block, Tensors]:
    """Record a block, whose results have the same strides whichever way the run goes."""
    block, results = recorder.block(lambda x: [y.contiguous() for y in function(x)], inputs)
    check_rules(results, block.inputs)
    return block, results


def _loop_block(
    recorder: Recorder, function: Flat, carry: Tensors, others: Tensors
) -> tuple[Block, Tensors]:
    """Record a body. A carry that comes to require a gradient must do so from the start."""
    flags = [x.requires_grad for x in carry]
    while True:
        pairs = zip(carry, flags, strict=True)
        inputs = [recorder.blank(x).requires_grad_(flag) for x, flag in pairs]
        block, results = _block(recorder, function, [*inputs, *others])
        found = [flag or y.requires_grad for flag, y in zip(flags, results, strict=False)]
        if found == flags:
            return block, results
        flags = found


def _stage(
    recorder: Recorder, run: _Run, inputs: Tensors, outputs: Tensors, blocks: list[Block]
) -> Tensors:
    """Add a call of `run` to the graph, as one operation that autograd can follow."""
    inputs = [recorder.fake(x) for x in inputs]
    if not torch.is_grad_enabled():
        inputs = [x.detach() for x in inputs]
    is_pure = all([block.is_pure and not block.writes_to_inputs() for block in blocks])
    call = _StagedCall(recorder, run, outputs, is_pure)
    return _Staged.apply(call, *inputs) if outputs else []  # type: ignore[no-untyped-call]


class _StagedCall:
    """A Python function of tensors in a graph, with fakes of what it will give."""

    def __init__(self, recorder: Recorder, run: _Run, outputs: Tensors, is_pure: bool) -> None:
        self.recorder = recorder
        self.run = run
        self.outputs = outputs
        self.is_pure = is_pure

    def add(self, inputs: Tensors) -> None:
        run = self.run

        def staged(*tensors: Tensor) -> Tensors:
            return run(*tensors)

        self.recorder.add_call(staged, inputs, self.outputs)


class _Staged(torch.autograd.Function):
    """Serves a gradient that is taken inside the function, by running the loop again for it."""

    @staticmethod
    def forward(ctx: Any, call: _StagedCall, *inputs: Tensor) -> tuple[Tensor, ...]:
        ctx.staged = call
        ctx.inputs = inputs
        call.add(inputs)
        return tuple(call.outputs)

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor) -> tuple[Tensor | None, ...]:
        call = ctx.staged
        if torch.is_grad_enabled() or not call.is_pure:
            raise UntraceableError(
                "the gradient of a branch or a loop in it draws from torch's generator, or is "
                "itself recorded; use a key of xt.random, or call it under torch.no_grad()"
            )
        places = [i for i, is_wanted in enumerate(ctx.needs_input_grad[1:]) if is_wanted]
        blanks = [call.recorder.blank(ctx.inputs[i]) for i in places]
        pulled = partial(_pulled_back, call.run, len(ctx.inputs), places)
        _StagedCall(call.recorder, pulled, blanks, True).add([*ctx.inputs, *cotangents])
        gradients = dict(zip(places, blanks, strict=True))
        return None, *[gradients.get(i) for i in range(len(ctx.inputs))]


def _pulled_back(run: _Run, count: int, places: list[int], *given: Tensor) -> Tensors:
    """From `count` inputs and a cotangent for each output, compute the gradients at some places."""
    with torch.inference_mode(False), torch.enable_grad():
        inputs = [x.clone() if x.is_inference() else x.detach() for x in given[:count]]
        primals = [inputs[i].requires_grad_() for i in places]
        pairs = [
            (y, g) for y, g in zip(run(*inputs), given[count:], strict=True) if y.requires_grad
        ]
    if not pairs:
        return [x.new_zeros(x.shape) for x in primals]
    heads, seeds = zip(*pairs, strict=True)
    gradients = torch.autograd.grad(heads, primals, seeds, materialize_grads=True)
    return [g.detach().contiguous() for g in gradients]
