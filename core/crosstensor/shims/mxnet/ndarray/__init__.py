"""`mxnet.ndarray`: the operators of `mxnet_nd` on `NDArray`s, and MXNet's files of arrays."""

from typing import Any

import crosstensor as xt
from crosstensor._base.typing import HostArray
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet.ndarray import (
    _internal,
    contrib,
    image,
    linalg,
    ndarray,
    op,
    random,
    sparse,
)
from crosstensor.shims.mxnet.ndarray._files import load, load_frombuffer, save
from crosstensor.shims.mxnet.ndarray.ndarray import NDArray
from crosstensor.shims.mxnet.ndarray.op import *

_METHODS = """
    abs arccos arccosh arcsin arcsinh arctan arctanh argmax argmax_channel argmin argsort
    broadcast_axes broadcast_like broadcast_to cbrt ceil clip cos cosh degrees depth_to_space diag
    exp expand_dims expm1 fix flatten flip floor log log10 log1p log2 log_softmax max mean min
    nanprod nansum norm one_hot ones_like pad pick prod radians rcbrt reciprocal relu repeat
    reshape_like rint round rsqrt shape_array sigmoid sign sin sinh size_array slice slice_axis
    slice_like softmax softmin sort space_to_depth split split_v2 sqrt square squeeze sum swapaxes
    take tan tanh tile topk trunc zeros_like
""".split()  # noqa: SIM905

# The class cannot name these in its body, as lifting an operator needs the class.
for _name in _METHODS:
    setattr(NDArray, _name, getattr(op, _name))


def amp_multicast(*data: Any, num_outputs: int, cast_narrow: bool = False) -> list[Any]:
    """Give arrays the widest of their dtypes, or the narrowest."""
    dtypes = sorted([xt.dtype(x) for x in data], key=lambda dtype: dtype.bits)
    chosen = dtypes[0] if cast_narrow else dtypes[-1]
    return [x.astype(chosen) for x in data]


def from_numpy(ndarray: HostArray, zero_copy: bool = True) -> Any:
    """Copy a NumPy array in its own dtype, where `array` would give float32."""
    return op.array(ndarray, dtype=ndarray.dtype)


__all__ = [
    "NDArray", "amp_multicast", "contrib", "from_numpy", "image", "linalg", "load",
    "load_frombuffer", "ndarray", "random", "save", "sparse",
]  # fmt: skip
__all__ += op.__all__  # type: ignore[attr-defined]
__getattr__ = lookup(__name__, __all__)
