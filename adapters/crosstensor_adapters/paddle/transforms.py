"""Paddle's autograd and `to_static`."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import paddle

from crosstensor import UnsupportedError
from crosstensor._compilers import exempt_from_rewriting
from crosstensor._typing import Tensor
from crosstensor.capabilities import Transforms
from crosstensor.capabilities._transforms import (
    Pullback,
    Relays,
    Tensors,
    Twofold,
    UntraceableError,
)


class _State(threading.local):
    is_in_backward = False


_state = _State()
_relays = Relays()


class PaddleTransforms(Transforms):
    conjugates = True
    traces = True

    def vjp(
        self, function: Twofold, primals: Tensors, once: bool
    ) -> tuple[Tensors, Tensors, Pullback]:
        was_recording = paddle.is_grad_enabled()
        with paddle.enable_grad(), _relays.opened() as relay:
            inputs = [
                x.clone() if self.is_recording([x]) and was_recording else _leaf(x) for x in primals
            ]
            outputs, extras = function(inputs)
            heads = [y.clone() for y in outputs]  # paddle.grad refuses to get one tensor twice.
        is_static = not paddle.in_dynamic_mode()
        is_open = is_static or _reaches_beyond([*heads, *extras], inputs)
        is_followed = was_recording and is_open

        def pullback(cotangents: Tensors) -> Sequence[Tensor | None]:
            pairs = [(y, g) for y, g in zip(heads, cotangents, strict=True) if not y.stop_gradient]
            if not pairs:
                return [None] * len(inputs)
            ends, seeds = map(list, zip(*pairs, strict=True))
            if is_static:
                return paddle.static.gradients(ends, inputs, seeds)
            records = paddle.is_grad_enabled() and (is_followed or self.is_recording(seeds))
            with relay.listening():
                if records:
                    return self._recorded_gradients(ends, inputs, seeds)
                if is_open:
                    return _gradients(ends, inputs, seeds, records=False)
                return _accumulated(ends, inputs, seeds, keeps=not once)

        if is_followed:
            return outputs, extras, pullback
        return [y.detach() for y in outputs], [y.detach() for y in extras], pullback

    def _recorded_gradients(self, ends: Tensors, inputs: Tensors, seeds: Tensors) -> Tensors:
        try:
            return _gradients(ends, inputs, seeds, records=True)
        except RuntimeError as error:
            if "create_graph" not in str(error):
                raise
            reason = str(error).partition(". If")[0].removeprefix("(Unavailable) ")

        # An op has no second derivative, which is an error only if one is taken after all.
        def refuse(_: Tensors) -> Tensors:
            raise UnsupportedError(
                f"paddle has no second derivative here ({reason}); use another backend"
            )

        gradients = _gradients(ends, inputs, seeds, records=False)
        return [g if g is None else self.graft([*ends, *seeds], [g], refuse)[0] for g in gradients]

    def is_recording(self, inputs: Tensors) -> bool:
        return paddle.is_grad_enabled() and super().is_recording(inputs)

    def graft(self, inputs: Tensors, values: Tensors, backward: Pullback) -> Tensors:
        if not paddle.in_dynamic_mode():
            raise UntraceableError(
                "a static Paddle program cannot hold a custom_vjp rule; use xt.jit, or run eagerly"
            )
        guarded = _relays.current().guard(backward, len(inputs) + len(values))
        return _Graft.apply(guarded, len(inputs), *inputs, *values)

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def entry(*inputs: Tensor) -> Tensors:
            return function(inputs)

        exempt_from_rewriting([entry])
        static = paddle.jit.to_static(entry, full_graph=True, backend=None)
        return lambda inputs: static(*inputs)

    def can_compile(self, inputs: Tensors) -> bool:
        return paddle.in_dynamic_mode() and not any(map(self.adapter.is_sparse, inputs))


def _leaf(x: Tensor) -> Tensor:
    leaf = x.detach()
    leaf.stop_gradient = False
    return leaf


def _gradients(ends: Tensors, inputs: Tensors, seeds: Tensors, *, records: bool) -> Tensors:
    if _state.is_in_backward:  # All calls of paddle.grad share one state, and a nested one crashes.
        raise UnsupportedError(
            "inside a backward pass, paddle can differentiate only once, and only a function that "
            "closes over no trainable tensor; pass such tensors as arguments"
        )
    return paddle.grad(ends, inputs, seeds, True, records, allow_unused=True)


def _accumulated(ends: Tensors, leaves: Tensors, seeds: Tensors, *, keeps: bool) -> Tensors:
    """Differentiate a graph that has no other leaves. Unlike paddle.grad, this can be nested."""
    try:
        paddle.autograd.backward(ends, seeds, retain_graph=keeps)
        return [None if x.grad is None else x.grad.detach().clone() for x in leaves]
    finally:
        for x in leaves:
            x.clear_gradient(set_to_zero=False)


def _reaches_beyond(results: Tensors, inputs: Tensors) -> bool:
    """Tell whether results depend on a trainable tensor, other than new leaves."""
    seen = {x.grad_fn.node_ptr() for x in inputs if x.is_leaf}
    waiting = [y.grad_fn for y in results if not y.stop_gradient]
    while waiting:
        node = waiting.pop()
        if node is not None and node.node_ptr() not in seen:
            if node.name() == "GradNodeAccumulation":
                return True
            seen.add(node.node_ptr())
            waiting += node.next_functions
    return not all(x.is_leaf for x in inputs)


class _Graft(paddle.autograd.PyLayer):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, backward: Pullback, count: int, *tensors: Tensor) -> Tensors:
        ctx.pull, ctx.tensors = backward, [None if x.stop_gradient else x.detach() for x in tensors]
        return [x.clone() for x in tensors[count:]]

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor) -> tuple[Tensor | None, ...]:
        before, _state.is_in_backward = _state.is_in_backward, True
        try:
            gradients = ctx.pull(cotangents)
        finally:
            _state.is_in_backward = before
        # Paddle wants a tensor for each trainable input, and None for each other.
        return tuple(
            x if x is None else paddle.zeros_like(x) if g is None else g
            for x, g in zip(ctx.tensors, gradients, strict=True)
        )
