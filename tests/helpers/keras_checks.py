"""Keras picks its backend at import, so these checks run in a process of their own for each."""

import keras
import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims.mxnet import gluon
from natives import check, read

INPUT = np.linspace(-1, 1, 12, dtype="float32").reshape(4, 3)


class Scale(keras.layers.Layer):
    def build(self, shape):
        self.factor = self.add_weight(shape=shape[-1:], initializer="uniform", name="factor")
        self.steps = self.add_weight(
            shape=(), initializer="ones", dtype="int32", trainable=False, name="steps"
        )

    def call(self, x):
        return x * self.factor


def functional():
    inputs = keras.Input((3,))
    shared, frozen = (
        keras.layers.Dense(3, name="shared"),
        keras.layers.Dense(3, name="frozen", trainable=False),
    )
    return keras.Model(inputs, Scale(name="scale")(frozen(shared(shared(inputs)))))


def sequential():
    return keras.Sequential(
        [keras.Input((3,)), keras.layers.Dense(2), keras.layers.BatchNormalization()]
    )


class Subclassed(keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.dense = keras.layers.Dense(2)

    def build(self, shape):
        self.dense.build(shape)

    def call(self, x):
        return self.dense(x)


def run(backend):
    keras.utils.set_random_seed(0)
    for model in (functional(), sequential(), Subclassed()):
        expected = read(model(INPUT))
        assert xt.to(model, "float32", "cpu") is model
        halved = xt.to(model, "float16")
        assert {v.dtype for v in model.weights} <= {"float32", "int32"}
        assert halved.weights[0].dtype == "float16"
        assert [v.trainable for v in halved.weights] == [v.trainable for v in model.weights]
        assert read(halved(INPUT)).dtype == np.float16
        np.testing.assert_allclose(read(halved(INPUT)), expected, atol=1e-2)

    model, donor = functional(), functional()
    named = xt.parameters(donor)
    assert list(named) == [
        "shared.kernel",
        "shared.bias",
        "frozen.kernel",
        "frozen.bias",
        "scale.factor",
        "scale.steps",
    ]
    check(xt.parameters(xt.to(donor, "float16"))["scale.steps"], backend, 1, "int32")
    xt.load_parameters(model, xt.to(named, "numpy"))
    check(model(INPUT), backend, read(donor(INPUT)))
    named = xt.to(named, "numpy") | {"frozen.bias": np.float32([0, 1e6, 0])}
    xt.load_parameters(model, named)
    with pytest.raises(xt.ConversionError, match="float16 cannot hold"):
        xt.to(model, "float16")
    carry_weights_to_and_from_gluon(backend)
    train_a_layer_that_is_written_with_xt(backend)


def carry_weights_to_and_from_gluon(backend):
    """Every length is 3, so that no wrong order of axes shows in a shape."""
    layers = [keras.layers.Conv1D(3, 3, name="0"), keras.layers.Flatten()]
    model = keras.Sequential([keras.Input((3, 3)), *layers, keras.layers.Dense(3, name="1")])
    block = gluon.nn.HybridSequential()
    block.add(gluon.nn.Conv1D(3, 3), gluon.nn.Dense(3))
    x = np.linspace(-1, 1, 18, dtype="float32").reshape(2, 3, 3)
    xt.load_parameters(block, model)
    np.testing.assert_allclose(block(x.swapaxes(1, 2)), read(model(x)), atol=1e-5)
    block.initialize(force_reinit=True)
    xt.load_parameters(model, block)
    np.testing.assert_allclose(read(model(x)), block(x.swapaxes(1, 2)), atol=1e-5)
    with pytest.raises(xt.ConversionError, match="layout='keras'"):
        xt.load_parameters(block, xt.parameters(block) | {"1.weight": model.layers[2].kernel})


class Portable(keras.layers.Layer):
    def build(self, shape):
        self.weight = self.add_weight(shape=(1, shape[-1]), initializer="zeros")
        self.bias = self.add_weight(shape=(1,), initializer="zeros")

    def call(self, x):
        return xt.nn.linear(x, xt.asarray(self.weight), self.bias)

    def compute_output_shape(self, shape):
        return (*shape[:-1], 1)


def train_a_layer_that_is_written_with_xt(backend):
    inputs, layer = keras.Input((3,)), Portable()
    assert xt.static_shape(inputs) == (None, 3)
    model = keras.Model(inputs, layer(inputs))
    model.compile(keras.optimizers.SGD(0.3), "mse")
    points = np.random.default_rng(0).normal(size=(256, 3)).astype("float32")
    model.fit(points, points @ [[1.0], [-2.0], [3.0]] + 4, epochs=4, verbose=0)
    check(xt.round(layer.weight), backend, [[1, -2, 3]])
    check(xt.grad(lambda bias: xt.sum(xt.square(bias)))(layer.bias), backend, [8], rtol=0.01)
    assert (xt.backend_of(layer.bias), xt.dtype(layer.bias)) == (backend, xt.float32)
