"""Layers under each framework's compiler, also where lengths are known only at run time."""

import os

import numpy as np
import pytest

import crosstensor as xt
from compilers import run_compiled
from crosstensor import nn
from layer_cases import CASES, calls
from natives import framework, make, on, read
from sampling import one_in

RANDOM = np.random.default_rng(0)
FILTERS = np.asarray(RANDOM.normal(size=(2, 2, 3, 2)), "float32")
IMAGES = np.asarray(RANDOM.normal(size=(3, 2, 7, 5)), "float32")


def agree(results, expected):
    assert len(results) == len(expected)
    for ours, theirs in zip(results, expected, strict=True):
        values = xt.to(ours, "numpy")
        assert values.shape == theirs.shape
        np.testing.assert_allclose(values, theirs, rtol=2e-5, atol=2e-5)


def run(backend, function, arrays, *, knows_lengths=True):
    tensors = [make(backend, array) for array in arrays]
    if backend == "torch":  # Only Dynamo reads the library. The later stages take twice as long.
        torch = framework("torch")
        torch.compiler.reset()
        options = {"fullgraph": True, "backend": "eager", "dynamic": not knows_lengths}
        return torch.compile(function, **options)(*tensors)
    return run_compiled(backend, function, tensors, knows_lengths=knows_lengths)


def all_at_once(seed):
    """Return one function that makes a call of each case, its arguments, and NumPy's results."""
    chosen = [list(calls(case, seed + 1))[-1] for case in CASES]
    chosen = [c._replace(options={"num_classes": 7}) if c.name == "one_hot" else c for c in chosen]
    plans = [(getattr(nn, c.name), [*c.arrays, *c.fixed], c.options) for c in chosen]

    def function(*tensors):
        results, used = [], 0
        for layer, names, options in plans:
            given = dict(zip(names, tensors[used : used + len(names)], strict=True))
            results.append(layer(**given, **options))
            used += len(names)
        return results

    arrays = [array for call in chosen for array in (call.arrays | call.fixed).values()]
    return function, arrays, function(*arrays)


@on("torch", "tensorflow", "paddle")
@pytest.mark.slow
def test_every_layer_compiles_into_one_graph(backend):
    # The comparisons with torch run under jax.jit as they are.
    for seed in range(int(os.environ.get("EXAMPLES", "1"))):
        function, arrays, expected = all_at_once(seed)
        agree(run(backend, function, arrays), expected)


def rows(x):
    return xt.reshape(x, (xt.shape(x)[0], -1))


# The layers in which a length decides the padding, the places or a divisor.
DEPENDING_ON_LENGTHS = [
    lambda x, filters: nn.conv2d(x, filters, stride=2, padding="same"),
    lambda x, filters: nn.conv2d(x, filters, padding=1, dilation=2),
    lambda x, filters: nn.conv_transpose2d(x, filters, stride=(2, 3), padding="same"),
    lambda x, _: nn.max_pool2d(x, 3, 2, "same"),
    lambda x, _: nn.avg_pool2d(x, 2, ceil_mode=True),
    lambda x, _: nn.adaptive_avg_pool2d(x, (3, None)),
    lambda x, _: nn.adaptive_max_pool2d(x, (2, 3), return_indices=True),
    lambda x, _: nn.avg_pool3d(x, 2, padding="same"),
    lambda x, _: nn.conv_transpose3d(x, xt.reshape(x, (-1, 1, *xt.shape(x)[1:])), padding=1),
    lambda x, _: nn.interpolate(x, scale_factor=1.5),
    lambda x, _: nn.interpolate(x, xt.shape(x)[:1:-1], mode="bilinear", align_corners=True),
    lambda x, _: nn.pixel_shuffle(nn.pixel_unshuffle(xt.tile(x, (1, 1, 2, 2)), 2), 2),
    lambda x, _: nn.interpolate(x, (3, 4), mode="bicubic", antialias=True),
    lambda x, _: nn.grid_sample(x, xt.moveaxis(x, 1, 3), padding_mode="reflection"),
    lambda x, _: nn.group_norm(x, 2),
    lambda x, _: nn.layer_norm(x, xt.shape(x)[2:]),
    lambda x, _: nn.linear(x, xt.getitem(x, (0, 0))),
    lambda x, _: nn.scaled_dot_product_attention(x, x, x, is_causal=True),
    lambda x, _: nn.cross_entropy(rows(x), xt.argmin(rows(x), axis=1), label_smoothing=0.1),
]


@on("torch", "tensorflow", "paddle", "pytensor")
@pytest.mark.slow
def test_no_length_need_be_known(backend):
    layers = one_in(4 if backend in ("torch", "pytensor") else 1, DEPENDING_ON_LENGTHS)

    def function(x, filters):
        return xt.tree.leaves([layer(x, filters) for layer in layers])

    results = run(backend, function, [IMAGES, FILTERS], knows_lengths=False)
    agree(results, function(IMAGES, FILTERS))


@pytest.mark.needs("tensorflow")
@pytest.mark.parametrize("jit_compile", [False, True])
def test_tensorflow_takes_any_batch_size_and_knows_the_other_lengths(jit_compile):
    tf = framework("tensorflow")

    def network(x):
        x = nn.max_pool2d(nn.conv2d(x, FILTERS, padding="same"), 3, 2, 1)
        return nn.interpolate(nn.conv_transpose2d(x, FILTERS, stride=2), scale_factor=0.5)

    def with_gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = network(x)
        return y, tape.gradient(y, x)

    signature = [tf.TensorSpec([None, *IMAGES.shape[1:]])]
    graph = tf.function(with_gradient, input_signature=signature, jit_compile=jit_compile)
    assert graph.get_concrete_function().structured_outputs[0].shape.as_list() == [None, 2, 4, 3]
    for images in (IMAGES, IMAGES[:1]):
        agree(graph(images), [network(images), read(with_gradient(tf.constant(images))[1])])
