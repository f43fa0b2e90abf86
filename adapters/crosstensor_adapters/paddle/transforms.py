"""Paddle's autograd and `to_static`."""

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import paddle

from crosstensor import ConversionError, UnsupportedError
from crosstensor._compilers import exempt_from_rewriting
from crosstensor._typing import Tensor
from crosstensor.capabilities import Transforms
from crosstensor.capabilities._transforms import (
    Pullback,
    Runs,
    Tensors,
    Twofold,
    UntraceableError,
)


class _State(threading.local):
    is_in_backward = False


_state = _State()
_runs = Runs()


class PaddleTransforms(Transforms):
    conjugates = True
    traces = True

    def vjp(
        self, function: Twofold, primals: Tensors, once: bool
    ) -> tuple[Tensors, Tensors, Pullback]:
        was_recording = paddle.is_grad_enabled()
        is_live = [self.is_recording([x]) for x in primals]
        with paddle.enable_grad(), _runs.opened() as run:
            inputs = [
                x.clone() if live else _leaf(x) for x, live in zip(primals, is_live, strict=True)
            ]
            outputs, extras = function(inputs)
            heads = [y.clone() for y in outputs]  # paddle.grad refuses to get one tensor twice.
        run.spent += [x for x, live in zip(inputs, is_live, strict=True) if not live]
        is_open = any(is_live) or _reaches_beyond([*heads, *extras], run.spent)
        is_followed = was_recording and is_open

        def pullback(cotangents: Tensors) -> Sequence[Tensor | None]:
            pairs = [(y, g) for y, g in zip(heads, cotangents, strict=True) if not y.stop_gradient]
            if not pairs:
                return [None] * len(inputs)
            ends, seeds = map(list, zip(*pairs, strict=True))
            records = self.is_recording(seeds) or (is_followed and paddle.is_grad_enabled())
            if not paddle.in_dynamic_mode():
                found = paddle.static.gradients(ends, inputs, seeds)
                return [g if g is None or records else _constant(g) for g in found]
            with run.listening():
                if records:
                    return self._recorded_gradients(ends, inputs, seeds)
                if is_open:
                    return _gradients(ends, inputs, seeds, records=False)
                return _accumulated(ends, inputs, seeds, keeps=not once)

        if is_followed:
            return outputs, extras, pullback
        return [_constant(y) for y in outputs], [_constant(y) for y in extras], pullback

    def _recorded_gradients(self, ends: Tensors, inputs: Tensors, seeds: Tensors) -> Tensors:
        # Paddle would make leaves of its own for these, which nobody could tell from weights.
        leaves = {i: _leaf(g) for i, g in enumerate(seeds) if g.stop_gradient}
        _runs.current().spent += leaves.values()
        try:
            return _gradients(
                ends, inputs, [leaves.get(i, g) for i, g in enumerate(seeds)], records=True
            )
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
        return paddle.is_grad_enabled() and not all(x.stop_gradient for x in inputs)

    def graft(self, inputs: Tensors, values: Tensors, backward: Pullback) -> Tensors:
        if not paddle.in_dynamic_mode():
            raise UntraceableError(
                "a static Paddle program cannot hold a custom_vjp rule; use xt.jit, or run eagerly"
            )
        # A PyLayer fails under paddle.grad if only some of its inputs are wanted. So it gets one.
        tensors = [*inputs, *values]
        guarded = _runs.current().guard(backward, len(tensors))
        live = {i: x.detach() for i, x in enumerate(tensors) if not x.stop_gradient}

        def pull(cotangents: Tensors) -> Tensor:
            gradients = guarded(cotangents)
            return self.packed([gradients[i] for i in live], list(live.values()))

        wanted = [tensors[i] for i in live]
        return _Graft.apply(pull, lambda: [y.clone() for y in values], self.packed(wanted, wanted))

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        errors: list[Exception] = []

        def entry(inputs: Tensors) -> Tensors:
            try:
                return function(inputs)
            except (ConversionError, UnsupportedError) as error:  # Such as a sparse tensor.
                errors.append(UntraceableError(*error.args))
            except Exception as error:  # to_static would raise another in its place.
                errors.append(error)
            raise errors[-1]

        exempt_from_rewriting([entry])
        static = paddle.jit.to_static(entry, full_graph=True, backend=None)

        def compiled(inputs: Tensors) -> Tensors:
            try:
                return static(inputs)
            except Exception:
                if not errors:
                    raise
            raise errors.pop()

        return compiled

    def can_compile(self, inputs: Tensors) -> bool:
        return paddle.in_dynamic_mode() and not any(map(self.adapter.is_sparse, inputs))


def _constant(x: Tensor) -> Tensor:
    # In a static program, the gradient for what `detach` gives is only one term of its sum.
    constant = x.detach() if paddle.in_dynamic_mode() else paddle.assign(x)
    constant.stop_gradient = True
    return constant


def _leaf(x: Tensor) -> Tensor:
    leaf = _constant(x)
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


def _reaches_beyond(results: Tensors, leaves: Tensors) -> bool:
    """Tell whether results depend on a trainable tensor other than these leaves."""
    is_eager = paddle.in_dynamic_mode()

    def identity(node: Any) -> Hashable:
        return node.node_ptr() if is_eager else node.id

    def sources(node: Any) -> list[Any]:
        if is_eager:
            return [earlier for earlier in node.next_functions if earlier is not None]
        op = node.get_defining_op()
        return [x for x in op.operands_source() if not x.stop_gradient] if op else []

    def nodes(tensors: Tensors) -> list[Any]:
        return [x.grad_fn if is_eager else x for x in tensors if not x.stop_gradient]

    seen, waiting = set(map(identity, nodes(leaves))), nodes(results)
    while waiting:
        node = waiting.pop()
        if node is not None and identity(node) not in seen:
            earlier = sources(node)
            if not earlier:
                return True
            seen.add(identity(node))
            waiting += earlier
    return False


class _Graft(paddle.autograd.PyLayer):  # type: ignore[misc]
    @staticmethod
    def forward(
        ctx: Any, pull: Callable[[Tensors], Tensor], values: Callable[[], Tensors], packed: Tensor
    ) -> Tensors:
        ctx.pull = pull
        return values()

    @staticmethod
    def backward(ctx: Any, *cotangents: Tensor) -> Tensor:
        before, _state.is_in_backward = _state.is_in_backward, True
        try:
            return ctx.pull(cotangents)
        finally:
            _state.is_in_backward = before
