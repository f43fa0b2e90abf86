"""The cases of `xt.sparse`. Each makes sparse tensors of dense ones, and gives dense results."""

from collections.abc import Iterator

import numpy as np

from crosstensor import sparse
from crosstensor._base.dtypes import DType
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.owners import adapter_of
from crosstensor._transfer.densify import to_dense
from crosstensor.testing._suite.cases import Case, Draw, cases, wide


def _matrices(draw: Draw) -> Iterator[tuple[HostArray, DType]]:
    """Yield matrices of which some rows are empty, and one that has no entries at all."""
    for dtype in [d for d in draw.dtypes({"int", "float"}) if d.bits >= 32]:
        for share in [] if dtype.name in draw.not_sparse else [0.4, 0.8, 0]:
            shape = draw.integer(2, 5), draw.integer(2, 5)
            values = draw.random.integers(1, 9, shape) * (draw.random.random(shape) < share)
            yield values.astype(dtype.dtype), dtype


def _on_pattern(values: Tensor, indices: list[list[int]], shape: tuple[int, ...]) -> Tensor:
    return sparse.coo(indices, values, shape)


def _check_rank(x: Tensor, rank: int) -> None:
    storage = adapter_of(x).sparse
    if rank not in storage.ranks:
        raise storage.unsupported("this function, as its sparse tensors are matrices")


@cases("sparse.from_dense")
def _from_dense(name: str, draw: Draw) -> Iterator[Case]:
    for x, _ in _matrices(draw):
        yield Case((x,), x, through=lambda x: to_dense(sparse.from_dense(x)), is_traceable=False)


@cases("sparse.parts")
def _parts(name: str, draw: Draw) -> Iterator[Case]:
    def parts(values: Tensor, indices: list[list[int]], shape: tuple[int, ...]) -> Tensor:
        where, values, shape = sparse.parts(_on_pattern(values, indices, shape))
        return adapter_of(where).to_numpy(where).tolist(), values, list(shape)

    for x, _ in _matrices(draw):
        where = np.argwhere(x).tolist()
        expected = where, x[x != 0], list(x.shape)
        yield Case(
            (x[x != 0][::-1].copy(), where[::-1], x.shape),
            expected,
            through=parts,
            is_traceable=False,
        )


@cases("sparse.matmul")
def _matmul(name: str, draw: Draw) -> Iterator[Case]:
    def product(values: Tensor, other: Tensor, *pattern: Tensor, is_first: bool) -> Tensor:
        x = _on_pattern(values, *pattern)
        return sparse.matmul(x, other) if is_first else sparse.matmul(other, x)

    for x, dtype in _matrices(draw):
        is_first = draw.pick([True, False])
        columns = draw.pick([(), (3,)])
        shape = (x.shape[1], *columns) if is_first else (*columns, x.shape[0])
        y = draw.random.integers(-3, 4, shape).astype(dtype.dtype)
        expected = wide(x) @ wide(y) if is_first else wide(y) @ wide(x)
        arguments = x[x != 0], y, np.argwhere(x).tolist(), x.shape
        options = {"is_first": is_first}
        yield Case(
            arguments, expected.astype(dtype.dtype), options, through=product, is_traceable=False
        )


@cases("sparse.stack sparse.unstack")
def _stack(name: str, draw: Draw) -> Iterator[Case]:
    def stacked(values: Tensor, *pattern: Tensor, axis: int) -> Tensor:
        _check_rank(values, 3)
        return to_dense(sparse.stack([_on_pattern(values, *pattern)] * 2, axis=axis))

    def unstacked(values: Tensor, *pattern: Tensor, axis: int) -> Tensor:
        _check_rank(values, 1)
        return [to_dense(x) for x in sparse.unstack(_on_pattern(values, *pattern), axis=axis)]

    for x, _ in _matrices(draw):
        axis = draw.axis(x)
        is_stack = name == "sparse.stack"
        yield Case(
            (x[x != 0], np.argwhere(x).tolist(), x.shape),
            np.stack([x, x], axis) if is_stack else list(np.moveaxis(x, axis, 0)),
            {"axis": axis},
            through=stacked if is_stack else unstacked,
            is_traceable=False,
        )
