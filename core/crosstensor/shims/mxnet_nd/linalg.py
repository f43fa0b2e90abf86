"""`mxnet.ndarray.linalg`: the operators `linalg_*`, under their short names."""

from typing import TYPE_CHECKING

from crosstensor.shims._exports import public_names
from crosstensor.shims._missing import lookup
from crosstensor.shims.mxnet_nd import _matrices, _products

det = _matrices.linalg_det
extractdiag = _matrices.linalg_extractdiag
inverse = _matrices.linalg_inverse
makediag = _matrices.linalg_makediag
potri = _matrices.linalg_potri
slogdet = _matrices.linalg_slogdet
sumlogdiag = _matrices.linalg_sumlogdiag
syrk = _matrices.linalg_syrk
trmm = _matrices.linalg_trmm
trsm = _matrices.linalg_trsm
gemm = _products.linalg_gemm
gemm2 = _products.linalg_gemm2
potrf = _products.linalg_potrf

if not TYPE_CHECKING:
    __all__ = public_names(globals())
    __getattr__ = lookup(__name__, __all__)
