"""Train a small Gluon model, and carry its weights into a torch model in the same process.

MXNet's requirements clash with a current NumPy, so install it without them:

    pip install torch graphviz requests setuptools && pip install --no-deps mxnet
"""

import numpy as np
import torch

import crosstensor as xt

xt.namespace("mxnet")  # This imports MXNet in a way that works on any NumPy.

import mxnet as mx  # noqa: E402


def train_in_gluon(points: np.ndarray, labels: np.ndarray) -> mx.gluon.Block:
    nn = mx.gluon.nn
    model = nn.Sequential()
    model.add(nn.Dense(16), nn.BatchNorm(), nn.Activation("relu"), nn.Dense(2))
    model.initialize(mx.init.Xavier())
    trainer = mx.gluon.Trainer(model.collect_params(), "adam", {"learning_rate": 0.02})
    cross_entropy = mx.gluon.loss.SoftmaxCrossEntropyLoss()
    x, y = xt.to((points, labels.astype("float32")), "mxnet")
    for _ in range(200):
        with mx.autograd.record():
            loss = cross_entropy(model(x), y)
        loss.backward()
        trainer.step(len(points))
    return model


def carry_to_torch(old: mx.gluon.Block) -> torch.nn.Module:
    nn = torch.nn
    model = nn.Sequential(nn.Linear(2, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Linear(16, 2))
    return xt.load_parameters(model, old).eval()


def main() -> None:
    mx.random.seed(0)
    points = np.random.default_rng(0).normal(size=(512, 2)).astype("float32")
    labels = np.linalg.norm(points, axis=1) > 1.2  # Inside a circle, or outside it.

    old = train_in_gluon(points, labels)
    new = carry_to_torch(old)

    before = xt.to(old(xt.to(points, "mxnet")), "numpy")
    after = xt.to(new(xt.to(points, "torch")), "numpy")
    print(f"accuracy in MXNet:  {np.mean(before.argmax(1) == labels):.3f}")
    print(f"accuracy in torch:  {np.mean(after.argmax(1) == labels):.3f}")
    print(f"largest difference: {np.abs(after - before).max():.1e}")


if __name__ == "__main__":
    main()
