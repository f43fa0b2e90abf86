"""Old MXNet and Keras code with new imports, on the backend that CROSSTENSOR_BACKEND names.

CROSSTENSOR_BACKEND=torch python examples/legacy_code.py
"""

# ruff: noqa: N812

import numpy as np

import crosstensor as xt
from crosstensor.shims import keras_backend as K  # was: from keras import backend as K
from crosstensor.shims import mxnet_nd as F  # was: from mxnet import ndarray as F


def subtract_mean(batch):
    """Centre (N, 3, H, W) RGB photographs on the ImageNet means."""
    r, g, b = F.split(batch, num_outputs=3)
    return F.concat(r - 123.680, g - 116.779, b - 103.939)


def add_mean(batch):
    """Undo `subtract_mean`."""
    r, g, b = F.split(batch, num_outputs=3)
    return F.concat(r + 123.680, g + 116.779, b + 103.939)


def to_bgr(batch):
    r, g, b = F.split(F.swapaxes(batch, 0, 1), num_outputs=3, axis=0)
    return F.swapaxes(F.concat(b, g, r, dim=0), 0, 1)


def smoothed(labels):
    """Spread a tenth of each label over all classes. The labels may be sparse."""
    if K.is_sparse(labels):
        labels = K.to_dense(labels)
    return 0.9 * labels + 0.1 / K.int_shape(labels)[-1]


def main():
    orange = F.array(np.reshape([255, 165, 0], (1, 3, 1, 1)))
    results = {
        "centred, as BGR": to_bgr(subtract_mean(orange)),
        "restored": add_mean(subtract_mean(orange)),
        "smoothed label": smoothed(K.one_hot([1], 4)),
    }
    for name, x in results.items():
        values = " ".join(f"{value:.3f}" for value in K.eval(K.flatten(x)))
        print(f"{name} on {xt.backend_of(x)}: {values}")


if __name__ == "__main__":
    main()
