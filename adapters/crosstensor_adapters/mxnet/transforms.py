"""MXNet's autograd. Its compiler takes symbols and not arrays, and it has no vectoriser."""

import contextvars
from collections.abc import Sequence

import mxnet as mx
from mxnet import autograd
from mxnet.ndarray import NDArray

from crosstensor import UnsupportedError
from crosstensor.capabilities import Differentiations, FlatWithAux, Pullback, Tensors, Transforms

_differentiations = Differentiations()


class MXNetTransforms(Transforms):
    def vjp(
        self, function: FlatWithAux, primals: Tensors, once: bool
    ) -> tuple[Tensors, Tensors, Pullback]:
        functions = self.adapter.functions
        was_recording = autograd.is_recording()
        is_training = autograd.is_training()
        # To mark an array as a variable cuts it off from its history. So a variable is added to it.
        offsets = [self._variable(x) for x in primals]
        with autograd.record(is_training), _differentiations.opened() as shared:
            starts = primals if was_recording else [_detached(x) for x in primals]
            outputs, extras = function(list(map(self._add, starts, offsets)))
            # A head that depends on no variable is an error, and so is a variable under no head.
            heads = [self._add(y, self._variable(y)) for y in outputs] + offsets

        def pullback(cotangents: Tensors) -> Sequence[NDArray | None]:
            seeds = [*cotangents, *map(functions.zeros_like, offsets)]
            with mx.util.np_shape(True), shared.listening():
                gradients = _gradients(heads, offsets, seeds, is_training)
                if shared.has_rules:  # A custom rule runs later, in a thread of MXNet's.
                    for gradient in gradients:
                        gradient.wait_to_read()
            return gradients

        if was_recording:
            return outputs, extras, pullback
        return [_detached(y) for y in outputs], [_detached(y) for y in extras], pullback

    def _variable(self, like: NDArray) -> NDArray:
        with autograd.pause(autograd.is_training()), mx.util.np_shape(True):
            zeros = mx.nd.zeros_like(like.as_nd_ndarray())
            variable = mx.nd.negative(zeros)  # Adding this leaves even -0.0 as it is.
            autograd.mark_variables([variable], [zeros])
        return variable

    def _add(self, x: NDArray, variable: NDArray) -> NDArray:
        with mx.util.np_shape(True):
            if not x.size:
                return self.adapter.functions.add(x, variable)
            # This addition fails on no elements, but it alone has a second derivative.
            total = mx.nd.elemwise_add(x.as_nd_ndarray(), variable)
            return self.adapter.functions.conform(total, x)

    def with_backward(self, inputs: Tensors, values: Tensors, backward: Pullback) -> Tensors:
        # A Function drops the gradients of all inputs after one that needs none. So it gets one.
        functions = self.adapter.functions
        tensors = [*inputs, *values]
        guarded = _differentiations.current().guard(backward, len(tensors))
        context = contextvars.copy_context()

        def pull(cotangents: Tensors) -> NDArray:
            # The arrays are the engine's own, and lent for this call alone.
            pairs = zip(cotangents, values, strict=True)
            given = [functions.conform(g.copy(), y) for g, y in pairs]
            gradients = context.copy().run(guarded, given)  # This is another thread.
            return self.packed(gradients, tensors).as_nd_ndarray()

        with mx.util.np_shape(True):
            packed = self.packed(tensors, tensors).as_nd_ndarray()
            outputs = _CustomFunction(values, pull)(packed)
        return [functions.conform(new, old) for new, old in zip(outputs, values, strict=True)]


def _detached(x: NDArray) -> NDArray:
    with mx.util.np_shape(True):
        return x.detach()


def _gradients(heads: Tensors, variables: Tensors, seeds: Tensors, is_training: bool) -> Tensors:
    try:
        # The graph is kept, as it may be part of the caller's.
        return autograd.grad(
            heads,
            variables,
            seeds,
            retain_graph=True,
            create_graph=autograd.is_recording(),
            train_mode=is_training,
        )
    except mx.MXNetError as error:
        _, found, rest = str(error).partition("Operator ")
        if not found or "non-differentiable" not in rest:
            raise
        raise UnsupportedError(
            f"mxnet has no derivative of its operator {rest.split()[0]}, and few second "
            "derivatives at all; use another backend"
        ) from None


class _CustomFunction(autograd.Function):  # type: ignore[misc]
    def __init__(self, values: Tensors, pull: Pullback) -> None:
        super().__init__()
        self._values = values
        self._pull = pull

    def forward(self, packed: NDArray) -> Tensors:
        return [y.as_nd_ndarray().copy() for y in self._values]

    def backward(self, *cotangents: NDArray) -> NDArray:
        with mx.util.np_shape(True):
            return self._pull(cotangents)
