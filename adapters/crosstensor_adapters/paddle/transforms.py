"""Paddle's autograd and `to_static`.

`vjp` records the function from new leaves. If the graph reaches no other leaf it is closed, and
the results are constants. If it does, as through a weight that the function closes over, it is
open: the results and the gradients stay on the graph, for whoever differentiates them next.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import paddle

from crosstensor import UnsupportedError
from crosstensor.capabilities import (
    Branch,
    Differentiations,
    Flat,
    FlatWithAux,
    Pullback,
    Tensor,
    Tensors,
    Transforms,
    UntraceableError,
    exempt_from_rewriting,
)
from crosstensor_adapters.paddle.graphs import graph_nodes

_backward_passes: list[None] = []
"""An entry for each custom rule that is running, in any thread."""

_differentiations = Differentiations()

_GAPS = {
    "GradSlotMeta": "an empty or constant part of this join",
    "depthwise_conv2d_double_grad": "a depthwise convolution",
    "only supports avgpool": "a max pool",
}
"""For a part of each message that means a missing second derivative, what it is that lacks one."""

_once_only: dict[str, str] = {}
"""The ops found to have no second derivative, by node name. Paddle logs each attempt at one."""


@contextmanager
def _keeping_equal_subgraphs() -> Iterator[None]:
    """Build programs without the pass that merges equal subgraphs.

    It compares two of them along every path, so its time can double with each further step.
    """
    flag = "FLAGS_enable_cse_in_dy2st"
    before = paddle.get_flags(flag)
    paddle.set_flags({flag: False})
    try:
        yield
    finally:
        paddle.set_flags(before)


class PaddleTransforms(Transforms):
    conjugates = True
    traces = True

    def vjp(
        self, function: FlatWithAux, primals: Tensors, once: bool
    ) -> tuple[Tensors, Tensors, Pullback]:
        was_recording = paddle.is_grad_enabled()
        is_live = [self.is_recording([x]) for x in primals]
        with paddle.enable_grad(), _differentiations.opened() as shared:
            pairs = zip(primals, is_live, strict=True)
            inputs = [x.clone() if live else _leaf(x) for x, live in pairs]
            outputs, extras = function(inputs)
            heads = [y.clone() for y in outputs]  # paddle.grad refuses to get one tensor twice.
        shared.spent += [x for x, live in zip(inputs, is_live, strict=True) if not live]
        is_open = any(is_live) or _reaches_other_leaves([*heads, *extras], shared.spent)
        is_followed = was_recording and is_open

        def pullback(cotangents: Tensors) -> Sequence[Tensor | None]:
            pairs = [(y, g) for y, g in zip(heads, cotangents, strict=True) if not y.stop_gradient]
            if not pairs:
                return [None] * len(inputs)
            ends = [y for y, _ in pairs]
            seeds = [g for _, g in pairs]
            if not paddle.in_dynamic_mode():
                if is_open or self.is_recording(seeds):  # Some would come out wrong.
                    raise _not_static("a gradient that is itself differentiable")
                found = paddle.static.gradients(ends, inputs, seeds)
                return [g if g is None else _constant(g) for g in found]
            with shared.listening(), _refusing_gaps():
                if self.is_recording(seeds) or (is_followed and paddle.is_grad_enabled()):
                    return self._recorded_gradients(ends, inputs, seeds)
                # A caller's own PyLayer survives a second pass under paddle.grad alone.
                if is_open or not (once or _backward_passes):
                    return _gradients(ends, inputs, seeds, records=False)
                return _accumulated(ends, inputs, seeds, keeps=not once)

        if is_followed:
            return outputs, extras, pullback
        return [_constant(y) for y in outputs], [_constant(y) for y in extras], pullback

    def _recorded_gradients(self, ends: Tensors, inputs: Tensors, seeds: Tensors) -> Tensors:
        """Return gradients that can be differentiated again, or that raise if they are."""
        op = _known_once_only_op(ends, inputs)
        if op is None:
            try:
                # Paddle would make leaves of its own, which nobody could tell from weights.
                return _gradients(ends, inputs, _trainable(seeds), records=True)
            except RuntimeError as error:
                match = re.search(r"The Op (\w+) doesn't have any grad op", str(error))
                if match is None:
                    raise
                op = match[1]
                node_name = op.replace("_", "") + "node"
                _once_only[node_name] = op

        def refuse(_: Tensors) -> Tensors:
            raise UnsupportedError(
                f"paddle has no second derivative of its op {op}; use another backend"
            )

        # That is an error only if a second derivative is taken after all.
        gradients = _gradients(ends, inputs, seeds, records=False)
        return [
            g if g is None else self.with_backward([*ends, *seeds], [g], refuse)[0]
            for g in gradients
        ]

    def is_recording(self, inputs: Tensors) -> bool:
        # A program that is built without gradients may later run with them.
        may_record = paddle.is_grad_enabled() or not paddle.in_dynamic_mode()
        return may_record and not all(x.stop_gradient for x in inputs)

    def with_backward(self, inputs: Tensors, values: Tensors, backward: Pullback) -> Tensors:
        if not paddle.in_dynamic_mode():
            raise _not_static("a custom_vjp rule")
        # A PyLayer crashes in a second backward pass, and fails if only some of its inputs are
        # wanted. So the values pass through one vector with the inputs, whose gradient a hook sets.
        tensors = _trainable([*inputs, *values])  # Else concat has no second derivative.
        guarded = _differentiations.current().guard(backward, len(tensors))
        likes = [x.detach() for x in tensors]

        def unpack_values(packed: Tensor) -> Tensors:
            parts = paddle.split(packed, [math.prod(x.shape) for x in likes])
            pairs = list(zip(parts, likes, strict=True))[len(inputs) :]
            return [_like(part, like) for part, like in pairs]

        def hook(gradient: Tensor) -> Tensor:
            _backward_passes.append(None)
            try:
                with paddle.set_grad_enabled(not gradient.is_leaf):  # As create_graph says.
                    return self.packed(guarded(unpack_values(gradient)), likes)
            finally:
                _backward_passes.pop()

        packed = self.packed(tensors, likes)
        packed.register_hook(hook)
        return unpack_values(packed)

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def entry(inputs: Tensors) -> dict[str, Tensors]:
            # From a list, Paddle drops a result equal to its mark for none, as a half's inf is.
            return {"outputs": function(inputs)}

        exempt_from_rewriting([entry])
        static = paddle.jit.to_static(entry, full_graph=True, backend=None)
        is_built = False

        def run(inputs: Tensors) -> Tensors:
            try:
                return static(inputs)["outputs"]
            except Exception as error:
                # Much works only eagerly, down to `x * w` for a tensor `w` that is closed over.
                # If the error is the function's own, an eager run raises it again.
                raise UntraceableError from error

        def compiled(inputs: Tensors) -> Tensors:
            nonlocal is_built
            if is_built:
                return run(inputs)
            # A program takes a weight of one element that is closed over for a plain number.
            with paddle.enable_grad():
                if self.is_recording(function([x.detach() for x in inputs])):
                    raise UntraceableError
            with _keeping_equal_subgraphs():
                outputs = run(inputs)
            is_built = True
            return outputs

        return compiled

    def can_compile(self, inputs: Tensors) -> bool:
        return paddle.in_dynamic_mode() and not any(map(self.adapter.is_sparse, inputs))

    def branch(self, predicate: Tensor, then: Branch, otherwise: Branch) -> Tensors:
        def block(function: Branch) -> Branch:
            # With the predicate, no list is empty.
            return lambda: self._constants([predicate, *function()])

        self._constants([*then(), *otherwise()])  # This refuses a gradient before a block is open.
        return paddle.static.nn.cond(predicate, block(then), block(otherwise))[1:]

    def repeat_while(self, test: Callable[[Tensors], Any], body: Flat, carry: Tensors) -> Tensors:
        def step(*carry: Tensor) -> Tensors:
            return self._constants(body(carry))

        self._constants(body(carry))  # As in `branch`.
        return paddle.static.nn.while_loop(lambda *carry: test(carry), step, self._constants(carry))

    def _constants(self, tensors: Tensors) -> Tensors:
        """Copy what enters or leaves a block, whose gradient would miss tensors it closes over."""
        if self.is_recording(self.floating(tensors)):
            raise _not_static("the gradient of a branch or a loop")
        return [_constant(x) for x in tensors]


@contextmanager
def _refusing_gaps() -> Iterator[None]:
    """Say so where an op claims a second derivative, and fails when it is asked for."""
    try:
        yield
    except (SystemError, RuntimeError, ValueError) as error:
        what = next((what for sign, what in _GAPS.items() if sign in str(error)), None)
        if what is None:
            raise
        raise UnsupportedError(
            f"paddle has no second derivative through {what}; use another backend"
        ) from None


def _reaches_other_leaves(results: Tensors, own: Tensors) -> bool:
    return any(is_leaf for _, is_leaf in graph_nodes(results, own))


def _known_once_only_op(ends: Tensors, inputs: Tensors) -> str | None:
    """Name an op in a graph that is known to have no second derivative, if there is one."""
    if not _once_only:
        return None
    for node, _ in graph_nodes(ends, inputs):
        op = _once_only.get(node.name().lower())
        if op is not None:
            return op
    return None


def _not_static(what: str) -> UntraceableError:
    return UntraceableError(
        f"a static Paddle program cannot hold {what}; use xt.jit, or run eagerly"
    )


def _like(part: Tensor, like: Tensor) -> Tensor:
    """Give a part of a packed vector the shape and the dtype of its tensor."""
    if part.is_complex() and not like.is_complex():
        part = part.real()
    return part.reshape(like.shape).astype(like.dtype).clone()


def _constant(x: Tensor) -> Tensor:
    # In a static program, the gradient for what `detach` gives is only one term of its sum.
    constant = x.detach() if paddle.in_dynamic_mode() else paddle.assign(x)
    constant.stop_gradient = True
    return constant


def _leaf(x: Tensor) -> Tensor:
    leaf = _constant(x)
    leaf.stop_gradient = False
    return leaf


def _trainable(tensors: Tensors) -> list[Tensor]:
    """Replace each constant with a leaf whose gradient nobody wants."""
    leaves = {i: _leaf(x) for i, x in enumerate(tensors) if x.stop_gradient}
    _differentiations.current().spent += leaves.values()
    return [leaves.get(i, x) for i, x in enumerate(tensors)]


def alike(tensors: Tensors) -> Tensors:
    """Inside a transform, give all of some tensors a gradient if any has one.

    Otherwise the join of them has no second derivative.
    """
    are_constant = [x.stop_gradient for x in tensors]
    if all(are_constant) or not any(are_constant) or not paddle.in_dynamic_mode():
        return tensors
    return _trainable(tensors) if _differentiations.is_open() else tensors


def _gradients(ends: Tensors, inputs: Tensors, seeds: Tensors, *, records: bool) -> Tensors:
    if _backward_passes:  # All calls of paddle.grad share one state, and a nested one crashes.
        raise UnsupportedError(
            "inside a backward pass, paddle can differentiate only once, and only a function that "
            "closes over no trainable tensor; pass such tensors as arguments"
        )
    return paddle.grad(
        ends, inputs, seeds, retain_graph=True, create_graph=records, allow_unused=True
    )


def _accumulated(ends: Tensors, leaves: Tensors, seeds: Tensors, *, keeps: bool) -> Tensors:
    """Differentiate a graph that has no other leaves. Unlike paddle.grad, this can be nested."""
    try:
        paddle.autograd.backward(ends, seeds, retain_graph=keeps)
        return [None if x.grad is None else x.grad.detach().clone() for x in leaves]
    finally:
        for x in leaves:
            x.clear_gradient(set_to_zero=False)
