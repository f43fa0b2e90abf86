"""TensorFlow's private `tensor_util`: what is known of a tensor's values before run time.

>>> from crosstensor.shims import tensor_util
>>> shape = tensor_util.constant_value_as_shape(xt.asarray([16, -1, 48]))
>>> shape[1:].as_list(), shape.dims[0] * 2, shape.dims[1] * 2
([None, 48], Dimension(32), Dimension(None))
"""

from typing import TYPE_CHECKING

from crosstensor._base.compilers import exempt_from_rewriting
from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.tensor_util._dimension import Dimension as Dimension
from crosstensor.shims.tensor_util._shape import TensorShape as TensorShape
from crosstensor.shims.tensor_util._values import constant_value as constant_value
from crosstensor.shims.tensor_util._values import constant_value_as_shape as constant_value_as_shape

if not TYPE_CHECKING:
    __all__ = public_names(globals())
    __getattr__ = lookup(__name__, __all__)


exempt_from_rewriting([*globals().values(), *vars(Dimension).values(), *vars(TensorShape).values()])
