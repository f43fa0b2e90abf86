"""`mxnet.gluon.trainer`. Training goes through `xt.grad`."""

from typing import Any

from crosstensor.shims.mxnet import autograd


class Trainer:
    """Making one raises an error that shows how to train."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        autograd.record()
