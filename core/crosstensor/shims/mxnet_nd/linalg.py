"""`mxnet.ndarray.linalg`: the operators `linalg_*`, under their short names."""

from typing import TYPE_CHECKING

from crosstensor.shims._missing import missing
from crosstensor.shims.mxnet_nd._products import linalg_gemm as gemm
from crosstensor.shims.mxnet_nd._products import linalg_gemm2 as gemm2
from crosstensor.shims.mxnet_nd._products import linalg_potrf as potrf

__all__ = ["gemm", "gemm2", "potrf"]

if not TYPE_CHECKING:

    def __getattr__(name):
        raise missing(__name__, name, __all__)
