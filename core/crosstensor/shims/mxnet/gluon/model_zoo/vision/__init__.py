"""`mxnet.gluon.model_zoo.vision`: the networks, with the names that their checkpoints have."""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims.mxnet.gluon.model_zoo.vision._by_name import *
from crosstensor.shims.mxnet.gluon.model_zoo.vision.alexnet import *
from crosstensor.shims.mxnet.gluon.model_zoo.vision.densenet import *
from crosstensor.shims.mxnet.gluon.model_zoo.vision.inception import *
from crosstensor.shims.mxnet.gluon.model_zoo.vision.mobilenet import *
from crosstensor.shims.mxnet.gluon.model_zoo.vision.resnet import *
from crosstensor.shims.mxnet.gluon.model_zoo.vision.squeezenet import *
from crosstensor.shims.mxnet.gluon.model_zoo.vision.vgg import *

if not TYPE_CHECKING:
    __all__ = public_names(globals())
