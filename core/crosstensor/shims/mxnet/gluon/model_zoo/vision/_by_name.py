"""The networks, by the names of their files of weights."""

from collections.abc import Callable
from typing import Any

from crosstensor._calls.options import choice
from crosstensor.shims.mxnet.gluon.model_zoo.vision import (
    densenet,
    inception,
    mobilenet,
    resnet,
    squeezenet,
    vgg,
)
from crosstensor.shims.mxnet.gluon.model_zoo.vision.alexnet import alexnet

__all__ = ["get_model"]

_BY_FILE_NAME: dict[str, Callable[..., Any]] = {
    "alexnet": alexnet,
    "densenet121": densenet.densenet121,
    "densenet161": densenet.densenet161,
    "densenet169": densenet.densenet169,
    "densenet201": densenet.densenet201,
    "inceptionv3": inception.inception_v3,
    "mobilenet0.5": mobilenet.mobilenet0_5,
    "mobilenet0.25": mobilenet.mobilenet0_25,
    "mobilenet0.75": mobilenet.mobilenet0_75,
    "mobilenet1.0": mobilenet.mobilenet1_0,
    "mobilenetv2_0.5": mobilenet.mobilenet_v2_0_5,
    "mobilenetv2_0.25": mobilenet.mobilenet_v2_0_25,
    "mobilenetv2_0.75": mobilenet.mobilenet_v2_0_75,
    "mobilenetv2_1.0": mobilenet.mobilenet_v2_1_0,
    "resnet18_v1": resnet.resnet18_v1,
    "resnet18_v2": resnet.resnet18_v2,
    "resnet34_v1": resnet.resnet34_v1,
    "resnet34_v2": resnet.resnet34_v2,
    "resnet50_v1": resnet.resnet50_v1,
    "resnet50_v2": resnet.resnet50_v2,
    "resnet101_v1": resnet.resnet101_v1,
    "resnet101_v2": resnet.resnet101_v2,
    "resnet152_v1": resnet.resnet152_v1,
    "resnet152_v2": resnet.resnet152_v2,
    "squeezenet1.0": squeezenet.squeezenet1_0,
    "squeezenet1.1": squeezenet.squeezenet1_1,
    "vgg11": vgg.vgg11,
    "vgg11_bn": vgg.vgg11_bn,
    "vgg13": vgg.vgg13,
    "vgg13_bn": vgg.vgg13_bn,
    "vgg16": vgg.vgg16,
    "vgg16_bn": vgg.vgg16_bn,
    "vgg19": vgg.vgg19,
    "vgg19_bn": vgg.vgg19_bn,
}


def get_model(name: str, **kwargs: Any) -> Any:
    """Make a network by the name of its file of weights, such as "mobilenetv2_1.0"."""
    return _BY_FILE_NAME[choice("name", name.lower(), list(_BY_FILE_NAME))](**kwargs)
