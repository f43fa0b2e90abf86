"""PyTorch's autograd, torch.func and torch.compile.

A gradient is taken by plain autograd, unless a compiler or another of torch's transforms is at
work. Those follow only torch.func.
"""

import sys
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor

from crosstensor.capabilities import (
    Branch,
    Dimension,
    Flat,
    FlatWithAux,
    Pullback,
    ScanStep,
    Tensors,
    Transforms,
    UntraceableError,
)
from crosstensor_adapters.torch.assignments import keeping_assignments
from crosstensor_adapters.torch.interruption import interrupt_if
from crosstensor_adapters.torch.modes import is_transformed, recording
from crosstensor_adapters.torch.scalars import accept_numbers
from crosstensor_adapters.torch.tracing import graph_nodes
from crosstensor_adapters.torch.versions import IS_RECENT

_SPENT = "_crosstensor_spent"
"""Marks a leaf whose function has returned, so that no later gradient is wanted for it."""


def _uncompiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Keep Dynamo out of a function, without importing it where it is not in use."""
    is_in_use = "torch._dynamo" in sys.modules
    return torch.compiler.disable(function) if is_in_use else function  # type: ignore[no-untyped-call]


def _is_recorded() -> bool:
    """Tell whether `xt.jit` is recording the caller, outside any of torch's own transforms."""
    if torch.compiler.is_dynamo_compiling():
        return False
    return recording.recorder is not None and not is_transformed()


def _control() -> Any:
    from crosstensor_adapters.torch import control

    return control


class TorchTransforms(Transforms):
    conjugates = True
    traces = True
    takes_any_number = True
    follows_closures = True
    is_lenient = True
    accept_numbers = staticmethod(accept_numbers)

    def vjp(
        self, function: FlatWithAux, primals: Tensors, once: bool
    ) -> tuple[Tensors, Tensors, Pullback]:
        result = None
        is_compiled = torch.compiler.is_compiling() and recording.recorder is None
        # This loop is an `if`. After a graph break inside an `if`, Dynamo would go on eagerly in
        # the branch that it had chosen. After one in a loop it runs the frame from its start.
        for _ in range(is_compiled or is_transformed()):
            result = _by_torch_func(function, primals)
        # Elsewhere plain autograd is faster, and takes sparse tensors, checkpoints and buffers
        # that are updated in place, all of which torch.func refuses.
        return result or _uncompiled(_by_autograd)(function, primals, once)

    def is_recording(self, inputs: Tensors) -> bool:
        # Under vmap, a tensor does not show that it requires a gradient.
        is_recorded = torch.is_grad_enabled() and any([x.requires_grad for x in inputs])
        return is_recorded or is_transformed()

    def with_backward(self, inputs: Tensors, values: Tensors, backward: Pullback) -> Tensors:
        return _uncompiled(_CustomBackward.apply)(backward, len(inputs), *inputs, *values)

    # The modules that record and compile import Dynamo, which takes a second, so they wait.

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        from crosstensor_adapters.torch.programs import compile_traced

        return compile_traced(function)

    def compile_python(self, function: Callable[..., Any]) -> Callable[..., Any]:
        from crosstensor_adapters.torch.programs import compile_python

        return compile_python(function)

    def signer(self) -> Callable[[Tensor], object]:
        return attrgetter("shape", "dtype", "layout")

    def mode(self, inputs: Tensors) -> object:
        return is_transformed(), torch.compiler.is_compiling(), torch.jit.is_tracing()  # type: ignore[attr-defined,no-untyped-call]

    def can_compile(self, inputs: Tensors) -> bool:
        return IS_RECENT and not is_transformed() and not self.adapter.tracing.is_compiling()

    def interrupt_if(self, is_wrong: Tensor) -> None:
        interrupt_if(is_wrong.any())

    def vectorize(self, function: FlatWithAux, batches: Tensors) -> tuple[Tensors, Tensors]:
        if batches[0].shape[0] == 0:  # Many batching rules fail then, or give other shapes.
            raise UntraceableError
        out_dims: Any = (0, None)
        mapped = torch.vmap(function, 0, out_dims, randomness="different")
        try:
            return mapped(batches)
        except RuntimeError as error:  # A loop will raise it again, unless vmap was its cause.
            raise UntraceableError from error

    def branch(self, predicate: Tensor, then: Branch, otherwise: Branch) -> Tensors:
        if _is_recorded():
            return _control().branch(recording.recorder, predicate, then, otherwise)
        if not torch.compiler.is_compiling() or recording.recorder is not None:
            raise UntraceableError
        # The core takes notes on a first run of each, which torch.cond forbids.
        then()
        otherwise()

        def block(function: Branch) -> Any:
            # With the predicate, no list is empty.
            return lambda flag: _copies([flag, *function()])

        def staged() -> Any:
            return torch.cond(predicate, block(then), block(otherwise), (predicate,))

        return keeping_assignments(staged)[1:]

    def repeat_while(self, test: Callable[[Tensors], Any], body: Flat, carry: Tensors) -> Tensors:
        if _is_recorded():
            return _control().repeat_while(recording.recorder, test, body, carry)
        is_compiled = torch.compiler.is_compiling() and recording.recorder is None
        if not is_compiled or not hasattr(torch, "while_loop"):
            raise UntraceableError
        tensors = [*carry, *body(carry)]  # As in `branch`, the first run is outside.
        if torch.is_grad_enabled() and any([x.requires_grad for x in tensors]):
            raise UntraceableError  # The loop's own gradient is wrong where it takes no step.

        def goes_on(*state: Tensor) -> Any:
            return test(state).clone()

        def step(*state: Tensor) -> Tensors:
            return _copies(body(state))

        loop: Any = torch.while_loop
        return keeping_assignments(lambda: loop(goes_on, step, _copies(carry)))

    def scan(
        self, step: ScanStep, carry: Tensors, batches: Tensors, length: Dimension
    ) -> tuple[Tensors, Tensors]:
        if not _is_recorded():
            raise UntraceableError
        return _control().scan(recording.recorder, step, carry, batches, length)

    def uncompiled(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return _uncompiled(function)


def _copies(tensors: Tensors) -> tuple[Tensor, ...]:
    """Copy tensors, as torch's branches and loops refuse shared memory and a change of strides."""
    return tuple([x.clone(memory_format=torch.contiguous_format) for x in tensors])


def _by_torch_func(function: FlatWithAux, primals: Tensors) -> tuple[Tensors, Tensors, Pullback]:
    # An op unwraps a tensor of a finished transform, on which torch.func.vjp would fail.
    views = [x.view_as(x) for x in primals]
    outputs, pullback, extras = torch.func.vjp(lambda *x: function(x), *views, has_aux=True)  # type: ignore[misc]
    return outputs, extras, lambda cotangents: pullback(type(outputs)(cotangents))


def _by_autograd(
    function: FlatWithAux, primals: Tensors, once: bool
) -> tuple[Tensors, Tensors, Pullback]:
    was_recording = torch.is_grad_enabled()
    with torch.inference_mode(False), torch.enable_grad():
        inputs = [x.view_as(x) if was_recording and x.requires_grad else _leaf(x) for x in primals]
        outputs, extras = function(inputs)
    for x in inputs:
        setattr(x, _SPENT, True)
    # Results that also depend on a caller's own tensors stay on the graph, for its gradient.
    is_followed = was_recording and _reaches_beyond([*outputs, *extras])

    def pullback(cotangents: Tensors) -> Sequence[Tensor | None]:
        pairs = [(y, g) for y, g in zip(outputs, cotangents, strict=True) if y.requires_grad]
        if not pairs:
            return [None] * len(inputs)
        heads, seeds = zip(*pairs, strict=True)
        records = torch.is_grad_enabled() and (is_followed or any(g.requires_grad for g in seeds))
        keeps = records or is_followed or not once
        found = torch.autograd.grad(
            heads, inputs, seeds, retain_graph=keeps, create_graph=records, allow_unused=True
        )
        return _independent(found, seeds)

    if is_followed:
        return outputs, extras, pullback
    return [y.detach() for y in outputs], [y.detach() for y in extras], pullback


def _independent(gradients: Sequence[Tensor | None], seeds: Tensors) -> list[Tensor | None]:
    """Copy each gradient that shares its memory: with a seed, with another, or within itself."""
    taken = {None, *map(_memory, seeds)}
    results = list(gradients)
    for i, g in enumerate(gradients):
        if g is not None and g.layout is torch.strided:
            if _memory(g) in taken or 0 in g.stride():
                results[i] = g.clone()
            taken.add(_memory(g))
    return results


def _memory(x: Tensor) -> int | None:
    try:
        return x.untyped_storage().data_ptr()
    except RuntimeError:  # Autograd's own tensors of zeros have none.
        return None


def _leaf(x: Tensor) -> Tensor:
    constant = x.clone() if x.is_inference() else x.detach()
    return constant.requires_grad_()


def _reaches_beyond(results: Tensors) -> bool:
    """Tell whether results depend on a leaf that requires a gradient, and is not spent."""
    leaves = (node for node in graph_nodes(results) if not node.next_functions)
    return any(not hasattr(getattr(leaf, "variable", None), _SPENT) for leaf in leaves)


class _CustomBackward(torch.autograd.Function):
    @staticmethod
    def forward(backward: Pullback, count: int, *tensors: Tensor) -> tuple[Tensor, ...]:
        # An input that came out as it went in could not be changed in place by the next layer.
        return tuple([x.clone() for x in tensors[count:]])

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.pull = inputs[0]

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *ctx.pull(cotangents)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], _: Pullback, count: int, *tensors: Tensor) -> Any:
        # A gradient taken inside the vmap has met the rule by now. One taken outside would run it
        # when the examples that it has saved are gone.
        if torch.is_grad_enabled() and (is_transformed() or any(x.requires_grad for x in tensors)):
            raise UntraceableError(
                "torch.vmap cannot carry a custom_vjp rule to a gradient outside it; use xt.vmap"
            )
        return tuple([x.clone() for x in tensors[count:]]), in_dims[2 + count :]
