"""A cross-entropy of the result of `K.sigmoid` or `K.softmax` uses the logits, as Keras's does."""

import gc
import weakref

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import keras_backend as K  # noqa: N812
from natives import DIFFERENTIABLE, check, make, on

LOGITS = np.array([[-40, 60]], "float32")
TARGET = np.array([[1, 0]], "float32")


def losses(x, target):
    return [
        K.binary_crossentropy(target, K.sigmoid(x)),
        K.categorical_crossentropy(target, K.softmax(x)),
        K.sparse_categorical_crossentropy(K.argmax(target), K.softmax(x)),
    ]


WAYS = {
    "native": losses,
    "portable": K.portable(losses),
    "jit": xt.jit(losses),
    "jit of portable": xt.jit(K.portable(losses)),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_loss_of_a_saturated_probability_is_that_of_its_logit(backend, way):
    if backend == "mxnet" and "portable" not in way:
        pytest.skip("an NDArray takes no attribute and no weak reference")
    found = WAYS[way](make(backend, LOGITS), make(backend, TARGET))
    for loss, expected in zip(found, [[[40, 60]], [100], [100]], strict=True):
        check(loss, backend, np.array(expected, "float32"))


@on(*DIFFERENTIABLE)
def test_a_saturated_probability_passes_a_gradient_to_its_logit(backend):
    target = make(backend, TARGET)
    total = lambda p: xt.sum(K.binary_crossentropy(target, p))
    slope = xt.grad(K.portable(lambda x: total(K.sigmoid(x))))(make(backend, LOGITS))
    check(slope, backend, np.array([[-1, 1]], "float32"))
    halves = K.sigmoid(make(backend, LOGITS * 0))
    check(xt.grad(total)(halves), backend, [[-2, 2]], rtol=1e-5)


def test_an_array_that_was_written_to_has_no_logits(backend):
    p = K.sigmoid(xt.wrap(make(backend, LOGITS)))
    p[...] = 0.5
    loss = K.binary_crossentropy(make(backend, TARGET), p)
    check(xt.unwrap(loss), backend, np.log([[2, 2]]), rtol=1e-5)


def loss_after_writes(x, target):
    x = x * 1
    kept = K.sigmoid(x)
    changed = K.sigmoid(x)
    x[...] = 0
    changed[...] = 0.5
    return K.binary_crossentropy(target, kept), K.binary_crossentropy(target, changed)


@on("numpy", "torch", "paddle")
def test_a_native_write_leaves_no_stale_logits(backend):
    for function in (loss_after_writes, xt.jit(loss_after_writes)):
        kept, changed = function(make(backend, LOGITS), make(backend, TARGET))
        check(kept, backend, np.abs(LOGITS))
        check(changed, backend, np.log([[2, 2]]), rtol=1e-5)


@on("numpy", "torch", "jax", "tensorflow")
def test_a_result_is_not_kept_alive_for_its_logits(backend):
    results = []

    def swish(x):
        p = K.sigmoid(x * 2)
        results.append(weakref.ref(p))
        return x * p

    x = make(backend, LOGITS)
    swish(x)
    if backend == "jax":
        xt.jit(swish)(x)
        xt.grad(lambda x: xt.sum(swish(x)))(x)
    gc.collect()
    assert [result() is None for result in results] == [True] * len(results)
