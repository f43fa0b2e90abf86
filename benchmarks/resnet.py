"""ResNet-18 at batch 8: the example's model, against the same in each framework's own functions.

python benchmarks/resnet.py [torch] [jax] [tensorflow]

All take channels-first images and the same weights, as arguments. The peers are keras.ops, and
TensorFlow with images and filters in its own layout.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import crosstensor as xt
from timing import finished, in_own_process, interleaved, print_table

sys.path.insert(0, str(Path(__file__).parent.parent / "examples"))

from classify_photo import resnet18

BACKENDS = ("torch", "jax", "tensorflow")
STATISTICS = ("running_mean", "running_var", "weight", "bias")
ROUNDS = 41


class Ops(NamedTuple):
    """The steps of the network, in one library's words."""

    conv: Callable
    norm: Callable
    relu: Callable
    pool: Callable
    head: Callable


def network(ops, weights, x):
    def conv_norm(conv, norm, x, stride, padding):
        x = ops.conv(x, weights[f"{conv}.weight"], stride, padding)
        return ops.norm(x, *[weights[f"{norm}.{part}"] for part in STATISTICS])

    x = ops.pool(ops.relu(conv_norm("conv1", "bn1", x, 2, 3)))
    for name, _, _, stride in blocks():
        y = ops.relu(conv_norm(f"{name}.conv1", f"{name}.bn1", x, stride, 1))
        y = conv_norm(f"{name}.conv2", f"{name}.bn2", y, 1, 1)
        if stride > 1:
            x = conv_norm(f"{name}.downsample.0", f"{name}.downsample.1", x, stride, 0)
        x = ops.relu(x + y)
    return ops.head(x, weights["fc.weight"], weights["fc.bias"])


def blocks():
    """List the name, the channels in and out, and the stride of each residual block."""
    listed = []
    for stage, width in enumerate((64, 128, 256, 512), 1):
        stride = 1 if stage == 1 else 2
        listed.append((f"layer{stage}.0", width // stride, width, stride))
        listed.append((f"layer{stage}.1", width, width, 1))
    return listed


def random_weights():
    random = np.random.default_rng(0)
    layers = {("conv1", "bn1"): (64, 3, 7, 7)}
    for name, inputs, outputs, stride in blocks():
        layers[f"{name}.conv1", f"{name}.bn1"] = outputs, inputs, 3, 3
        layers[f"{name}.conv2", f"{name}.bn2"] = outputs, outputs, 3, 3
        if stride > 1:
            layers[f"{name}.downsample.0", f"{name}.downsample.1"] = outputs, inputs, 1, 1
    weights = {"fc.weight": random.normal(0, 0.02, (1000, 512)), "fc.bias": np.ones(1000)}
    for (conv, norm), shape in layers.items():
        weights[f"{conv}.weight"] = random.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        weights |= {f"{norm}.{part}": random.uniform(0.5, 1, shape[0]) for part in STATISTICS}
    return xt.to(weights, "float32")


def in_torch():
    import torch
    from torch.nn import functional

    ops = Ops(
        lambda x, w, stride, padding: functional.conv2d(x, w, None, stride, padding),
        functional.batch_norm,
        functional.relu,
        lambda x: functional.max_pool2d(x, 3, 2, 1),
        lambda x, w, b: functional.linear(functional.adaptive_avg_pool2d(x, 1).flatten(1), w, b),
    )
    return ops, {"torch.compile": partial(torch.compile, fullgraph=True)}


def in_jax():
    import jax
    from jax import lax

    def norm(x, mean, variance, weight, bias):
        scale = weight * lax.rsqrt(variance + 1e-5)
        return x * scale[:, None, None] + (bias - mean * scale)[:, None, None]

    margins = [(0, 0), (0, 0), (1, 1), (1, 1)]
    ops = Ops(
        lambda x, w, stride, p: lax.conv_general_dilated(x, w, [stride] * 2, [(p, p)] * 2),
        norm,
        jax.nn.relu,
        lambda x: lax.reduce_window(x, -np.inf, lax.max, (1, 1, 3, 3), (1, 1, 2, 2), margins),
        lambda x, w, b: x.mean((2, 3)) @ w.T + b,
    )
    return ops, {"jax.jit": jax.jit}


def in_tensorflow():
    import tensorflow as tf

    def conv(x, w, stride, p):  # On a CPU this layout needs oneDNN.
        margins = [[0, 0], [0, 0], [p, p], [p, p]]
        return tf.nn.conv2d(x, tf.transpose(w, (2, 3, 1, 0)), stride, margins, "NCHW")

    def norm(x, *vectors):
        mean, variance, weight, bias = [tf.reshape(v, (-1, 1, 1)) for v in vectors]
        return tf.nn.batch_normalization(x, mean, variance, bias, weight, 1e-5)

    def pool(x):  # XLA pools take no explicit padding. After a relu, zeros will do.
        return tf.nn.max_pool2d(tf.pad(x, [[0, 0], [0, 0], [1, 1], [1, 1]]), 3, 2, "VALID", "NCHW")

    def head(x, w, b):
        return tf.matmul(tf.reduce_mean(x, (2, 3)), w, transpose_b=True) + b

    compilers = {"tf.function": tf.function, "XLA": partial(tf.function, jit_compile=True)}
    return Ops(conv, norm, tf.nn.relu, pool, head), compilers


def channels_last():
    import tensorflow as tf

    def margins(p):
        return [[0, 0], [p, p], [p, p], [0, 0]]

    return Ops(
        lambda x, w, stride, p: tf.nn.conv2d(x, w, stride, margins(p)),
        lambda x, mean, var, w, b: tf.nn.batch_normalization(x, mean, var, b, w, 1e-5),
        tf.nn.relu,
        lambda x: tf.nn.max_pool2d(tf.pad(x, margins(1)), 3, 2, "VALID"),
        lambda x, w, b: tf.matmul(tf.reduce_mean(x, (1, 2)), w, transpose_b=True) + b,
    )


def laid_out_last(weights, images):
    turned = {k: w.transpose(2, 3, 1, 0) if w.ndim == 4 else w for k, w in weights.items()}
    return turned, images.transpose(0, 2, 3, 1)


def in_keras(backend):
    os.environ["KERAS_BACKEND"] = backend
    from keras import ops

    def padded(x, p):
        if backend == "torch":  # With ops.pad, torch.compile starts again on every call.
            return sys.modules["torch"].nn.functional.pad(x, [p] * 4)
        return ops.pad(x, [[0, 0], [0, 0], [p, p], [p, p]]) if p else x

    def conv(x, w, stride, p):
        x, padding = (x, "same") if stride == 1 else (padded(x, p), "valid")
        return ops.conv(x, ops.transpose(w, (2, 3, 1, 0)), stride, padding, "channels_first")

    return Ops(
        conv,
        lambda x, mean, var, w, b: ops.batch_normalization(x, mean, var, 1, b, w, 1e-5),
        ops.relu,
        lambda x: ops.max_pool(padded(x, 1), 3, 2, "valid", "channels_first"),
        lambda x, w, b: ops.matmul(ops.mean(x, (2, 3)), ops.transpose(w)) + b,
    )


def model_of(ops):
    return lambda weights, x: network(ops, weights, x)


def measure(backend):
    """Print a row for eager calls, and one for each compiler."""
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"  # TensorFlow leaves it off on some processors.
    weights = random_weights()
    images = np.random.default_rng(1).normal(size=(8, 3, 224, 224)).astype("float32")
    given = xt.to((weights, images), backend)
    own, compilers = {"torch": in_torch, "jax": in_jax, "tensorflow": in_tensorflow}[backend]()
    models = {
        "own": (model_of(own), given),
        "crosstensor": (resnet18, given),
        "keras": (model_of(in_keras(backend)), given),
    }
    if backend == "tensorflow":
        last = xt.to(laid_out_last(weights, images), backend)
        models["last"] = model_of(channels_last()), last

    for mode, compile in {"eager": lambda model: model, **compilers}.items():
        calls = {name: partial(compile(model), *args) for name, (model, args) in models.items()}
        logits = [xt.to(call(), "numpy") for call in calls.values()]
        np.testing.assert_allclose(logits[1:], [logits[0]] * (len(logits) - 1), atol=1e-3)
        waiting = {name: lambda call=call: finished(call()) for name, call in calls.items()}
        ours = waiting.pop("crosstensor")
        times = interleaved({"own": waiting["own"], "ours": ours}, ROUNDS, warm_up=0)
        peers = interleaved(waiting, 1 if mode == "eager" else 5, warm_up=0)
        ratios = [f"{times['ours'] / times['own']:.2f}"]
        ratios += [f"{peers[name] / peers['own']:.2f}" for name in list(peers)[1:]]
        print(backend, mode, f"{times['own'] * 1e3:.0f} ms", *[*ratios, ""][:3], sep="\t")


def main():
    if sys.argv[1:2] == ["--measure"]:
        return measure(sys.argv[2])
    header = ["backend", "mode", "own functions", "crosstensor", "keras.ops", "channels last"]
    reports = (in_own_process("--measure", backend) for backend in sys.argv[1:] or BACKENDS)
    return print_table(header, (row.split("\t") for text in reports for row in text.splitlines()))


if __name__ == "__main__":
    main()
