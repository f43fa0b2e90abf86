"""`mxnet.image`: resizing and cropping images of (height, width, channels). Sizes are (w, h)."""

from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.image import image
from crosstensor.shims.mxnet.image.image import *
from crosstensor.shims.mxnet.image.image import imdecode as imdecode
from crosstensor.shims.mxnet.image.image import imread as imread

__all__ = image.__all__
__getattr__ = lookup(__name__, __all__)
