"""PyTensor's kernels beyond the array standard."""

import pytensor.tensor as pt
from pytensor.tensor import TensorVariable

from crosstensor.capabilities import native, serves
from crosstensor.capabilities.dtypes import WIDE_FLOATS
from crosstensor_adapters.pytensor.elementwise import PyTensorElementwise


class PyTensorScientific(PyTensorElementwise):
    erfc = native(pt.erfc, WIDE_FLOATS)
    erfinv = native(pt.erfinv, WIDE_FLOATS)

    @serves(WIDE_FLOATS)
    def solve_triangular(
        self, x1: TensorVariable, x2: TensorVariable, lower: bool
    ) -> TensorVariable:
        return pt.linalg.solve_triangular(x1, x2, lower=lower, check_finite=False, b_ndim=2)
