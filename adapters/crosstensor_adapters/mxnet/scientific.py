"""MXNet's kernels beyond the array standard."""

from mxnet.ndarray import NDArray

from crosstensor.capabilities import Functions, serves, without_gradient
from crosstensor.capabilities.dtypes import WIDE_FLOATS, WIDE_INTS
from crosstensor_adapters.mxnet.elementwise import MXNetElementwise
from crosstensor_adapters.mxnet.operators import operator


def _diag(x: NDArray, k: int) -> NDArray:
    return operator("_np_diag", k=k)(x)


def _solve_triangular(x1: NDArray, x2: NDArray, lower: bool) -> NDArray:
    return operator("_linalg_trsm", lower=lower)(x1, x2)


class MXNetScientific(MXNetElementwise):
    # In float64, the kernel lacks digits next to 1.
    erfinv = without_gradient(operator("erfinv"), Functions.erfinv, {"float32"})
    # In float32, the kernel misses the factorials.
    gamma = without_gradient(operator("gamma"), Functions.gamma, {"float64"})
    gammaln = without_gradient(operator("gammaln"), Functions.gammaln, WIDE_FLOATS)
    diag = without_gradient(_diag, Functions.diag, WIDE_FLOATS | WIDE_INTS)
    solve_triangular = without_gradient(_solve_triangular, Functions.solve_triangular, WIDE_FLOATS)

    @serves(WIDE_FLOATS | WIDE_INTS)
    def largest_places(self, x: NDArray, k: int) -> NDArray:
        return operator("topk", axis=-1, k=k, dtype="int64")(x)
