"""Reading a tensor's values before run time."""

from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor._base.shape import MAX_RANK
from crosstensor._base.typing import HostArray, Tensor
from crosstensor.shims.tensor_util._shape import TensorShape


def constant_value(tensor: Tensor, partial: bool = False) -> Any:
    """Return a tensor's values as NumPy data, or None if any is not known until run time.

    With `partial`, a vector of up to 64 elements, some of them known, has None for the others.
    Anything that is no tensor comes back as it is.
    """
    if not xt.is_tensor(tensor):
        return tensor
    value = xt.constant_value(tensor)
    if value is None:
        return _known_elements(tensor) if partial else None
    return value if value.ndim else value[()]


def constant_value_as_shape(tensor: Tensor) -> TensorShape:
    """Read a 1-D integer tensor as a shape, in which -1 and what is not known yet are unknown.

    The scalar -1 is a shape of unknown rank.
    """
    return TensorShape(xt.constant_shape(tensor))


def _known_elements(vector: Tensor) -> HostArray | None:
    shape = xt.static_shape(vector)
    if shape.rank != 1 or shape.size is None or shape.size > MAX_RANK:
        return None
    values = [constant_value(element) for element in xt.unstack(vector)]
    if all([value is None for value in values]):
        return None
    return np.array(values, object)
