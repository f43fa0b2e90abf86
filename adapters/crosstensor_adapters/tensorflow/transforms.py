"""TensorFlow's tapes, tf.function and tf.vectorized_map."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from crosstensor.capabilities import (
    Branch,
    Dimension,
    Flat,
    FlatWithAux,
    Pullback,
    ScanStep,
    Tensor,
    Tensors,
    Transforms,
    UntraceableError,
)
from crosstensor_adapters.tensorflow.exactness import as_written
from crosstensor_adapters.tensorflow.inventory import NEUTRAL


class _Vectorizing(threading.local):
    is_running = False


_vectorizing = _Vectorizing()


class TensorFlowTransforms(Transforms):
    conjugates = True
    traces = True
    compiles_inside = ("vjp",)
    tolerates_bad_indices = True
    opaque_classes = (tf.Graph, tf.Operation, tf.types.experimental.Callable)

    def vjp(
        self, function: FlatWithAux, primals: Tensors, once: bool
    ) -> tuple[Tensors, Tensors, Pullback]:
        inputs = [tf.identity(x) for x in primals]  # A tape tells tensors apart by identity.
        with tf.GradientTape(persistent=not once, watch_accessed_variables=False) as tape:
            tape.watch(inputs)
            outputs, extras = function(inputs)
            outputs = [tf.identity(y) for y in outputs]

        def pullback(cotangents: Tensors) -> Sequence[Tensor | None]:
            gradients = tape.gradient(outputs, inputs, [_plain(g) for g in cotangents])
            return [None if g is None else _plain(g) for g in gradients]

        return outputs, extras, pullback

    def with_backward(self, inputs: Tensors, values: Tensors, backward: Pullback) -> Tensors:
        if (
            _vectorizing.is_running
        ):  # The rule would get a whole batch, and residuals of one example.
            raise UntraceableError

        def gradient(*cotangents: Tensor | None) -> Sequence[Tensor | None]:
            pairs = zip(cotangents, values, strict=True)
            return backward([tf.zeros_like(y) if g is None else _plain(g) for g, y in pairs])

        op = tf.custom_gradient(lambda *tensors: (list(tensors[len(inputs) :]), gradient))
        return op(*[_plain(x) for x in (*inputs, *values)])

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        graphs: list[Callable[[Tensors], Any]] = []

        def compiled(inputs: Tensors) -> Any:
            inputs = [_plain(x) if isinstance(x, tf.Variable) else x for x in inputs]
            if not graphs:
                # Called as it is, tf.function takes all these for one function, and warns of it.
                traced = tf.function(as_written(function), autograph=False)
                graphs.append(traced.get_concrete_function(inputs))
            return graphs[0](inputs)

        return compiled

    def can_compile(self, inputs: Tensors) -> bool:
        return True

    def accept_numbers(self, cls: type, as_tensor: Callable[[Any, Any], Tensor]) -> None:
        def converted(number: Any, dtype: tf.DType | None = None, **_: Any) -> Tensor:
            if dtype is not None and not dtype.is_floating:
                raise TypeError(f"a float cannot be a tensor of {dtype.name}")
            return as_tensor(number, None if dtype is None else NEUTRAL[dtype])

        tf.register_tensor_conversion_function(cls, converted)

    def is_in_scope(self, x: Tensor) -> bool:
        return not tf.is_symbolic_tensor(x) or x.graph is tf.compat.v1.get_default_graph()

    def vectorize(self, function: FlatWithAux, batches: Tensors) -> tuple[Tensors, Tensors]:
        if batches[0].shape.rank and batches[0].shape[0] == 0:
            raise UntraceableError

        @tf.autograph.experimental.do_not_convert  # type: ignore[untyped-decorator]
        def body(example: Tensors) -> tuple[Tensors, Tensors]:
            before = _vectorizing.is_running
            _vectorizing.is_running = True
            try:
                outputs, extras = function(example)
            finally:
                _vectorizing.is_running = before
            if _depends(extras, example):
                raise ValueError("an extra depends on the example")
            return [_plain(y) for y in outputs], [_plain(y) for y in extras]

        def mapped(batches: Tensors) -> tuple[Tensors, Tensors]:
            return tf.vectorized_map(body, [_plain(x) for x in batches], warn=False)

        run = self.compile(mapped) if tf.executing_eagerly() else mapped
        try:
            outputs, extras = run(batches)
        except tf.errors.UnimplementedError as error:  # A rule needs a kernel for a rare dtype.
            raise UntraceableError from error
        return outputs, [y[0] for y in extras]  # Each extra has been repeated for every example.

    def branch(self, predicate: Tensor, then: Branch, otherwise: Branch) -> Tensors:
        def block(function: Branch) -> Branch:
            # With the predicate, no list is empty.
            return as_written(lambda: [predicate, *map(_plain, function())])

        return tf.cond(predicate, block(then), block(otherwise))[1:]

    def repeat_while(self, test: Callable[[Tensors], Any], body: Flat, carry: Tensors) -> Tensors:
        # The loop has one variable, which is the whole list.
        def step(carry: Tensors) -> list[Tensors]:
            return [[_plain(x) for x in body(carry)]]

        start = [_plain(x) for x in carry]
        return tf.while_loop(as_written(test), as_written(step), [start])[0]

    def scan(
        self, step: ScanStep, carry: Tensors, batches: Tensors, length: Dimension
    ) -> tuple[Tensors, Tensors]:
        count = tf.cast(length, tf.int32)
        carry = [_plain(x) for x in carry]
        sources = [_array(x.dtype, x.shape[1:], count).unstack(x) for x in batches]

        def first_outputs() -> Tensors:
            _, ys = step(carry, [source.read(0) for source in sources])
            return list(ys)

        # An array's dtype must be known before the loop, so a first trace is made and dropped.
        traced = tf.function(first_outputs, autograph=False).get_concrete_function()
        examples = traced.structured_outputs

        def body(i: Tensor, carry: Tensors, arrays: Sequence[tf.TensorArray]) -> list[Any]:
            carry, ys = step(carry, [source.read(i) for source in sources])
            written = [array.write(i, y) for array, y in zip(arrays, ys, strict=True)]
            return [i + 1, [_plain(x) for x in carry], written]

        state = [tf.constant(0), carry, [_array(y.dtype, y.shape, count) for y in examples]]
        _, carry, arrays = tf.while_loop(
            lambda i, *_: i < count, as_written(body), state, maximum_iterations=count
        )
        return carry, [array.stack() for array in arrays]


def _array(dtype: tf.DType, shape: tf.TensorShape, count: Tensor) -> tf.TensorArray:
    return tf.TensorArray(dtype, count, element_shape=shape)


def _plain(x: Tensor) -> tf.Tensor:
    """Read a variable, or densify the slices that are the gradient of a gather."""
    return tf.convert_to_tensor(x)


def _depends(results: Tensors, sources: Tensors) -> bool:
    """Tell whether any of some results is computed from any of some sources."""
    waiting = [y.op for y in results if tf.is_symbolic_tensor(y)]
    seen = set()
    while waiting:
        op = waiting.pop()
        if op not in seen:
            seen.add(op)
            waiting += [x.op for x in op.inputs]
    return any(x.op in seen for x in sources)
