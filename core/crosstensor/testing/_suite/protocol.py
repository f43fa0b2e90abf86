"""The cases of the protocol. Those of `swapaxes` on dense tensors are an array function's."""

from collections.abc import Iterator

import numpy as np

from crosstensor import sparse
from crosstensor._base.dtypes import INTEGRAL, REAL
from crosstensor._base.typing import Tensor
from crosstensor._functions import swapaxes
from crosstensor._runtime.queries import is_sparse
from crosstensor._transfer.densify import to_dense
from crosstensor.testing._suite.cases import Case, Draw, cases, wide

OPERATIONS = ("to", "to_dense", "swapaxes", "constant_shape", "sparse.coo")


@cases("to")
def _to(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        yield Case((x,), x, {"copy": True})
        yield Case((x, draw.inventory.home()), x)
    for dtype in draw.dtypes():
        x = np.array([[0, 1, 100]], draw.pick(draw.dtypes(REAL)).dtype)
        yield Case((x, dtype), wide(x).astype(dtype.dtype))
    yield Case((np.ones(1, "float32"), "flaot32"), ValueError)


@cases("constant_shape")
def _constant_shape(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in draw.dtypes(INTEGRAL):
        yield Case((np.array([2, 0, 100], dtype.dtype),), (2, 0, 100), is_traceable=False)
    yield Case((np.array([3, -1], "int32"),), (3, None), is_traceable=False)
    yield Case((np.ones(2, "float32"),), ValueError)


@cases("to_dense")
def _to_dense(name: str, draw: Draw) -> Iterator[Case]:
    for x in draw.tensors():
        yield Case((x,), x)


@cases("sparse.coo")
def _sparse(name: str, draw: Draw) -> Iterator[Case]:
    """Make a sparse tensor with entries that repeat and are out of order, and densify it."""

    def densified(values: Tensor, indices: list[list[int]], *, swapped: bool = False) -> Tensor:
        x = sparse.coo(indices, values, (2, 3))
        x = swapaxes(x, 0, 1) if swapped else x
        return is_sparse(x), to_dense(x)

    indices = [[1, 0], [0, 2], [0, 2]]
    for dtype in [
        dtype
        for dtype in draw.dtypes({"int", "float"})
        if dtype.bits >= 32 and dtype.name not in draw.not_sparse
    ]:
        values = np.array([7, 2, 5], dtype.dtype)
        dense = np.array([[0, 0, 7], [7, 0, 0]], dtype.dtype)
        for swapped in (False, True):
            expected = True, dense.T if swapped else dense
            yield Case(
                (values, indices),
                expected,
                {"swapped": swapped},
                through=densified,
                is_traceable=False,
            )
    yield Case((np.ones(1, "float32"), [[0, 3]]), IndexError, through=densified, is_traceable=False)
