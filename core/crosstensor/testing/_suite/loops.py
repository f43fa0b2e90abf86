"""The cases of branches and loops, whose functions close over tensors."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crosstensor import _functions as xt
from crosstensor._base.dtypes import float32
from crosstensor._base.typing import Tensor
from crosstensor._transforms.branches import cond
from crosstensor._transforms.loops import fori_loop, scan, while_loop
from crosstensor.testing._suite.cases import Case, Draw, cases, rounded, wide


def _root_or_product(x: Tensor, w: Tensor) -> Tensor:
    def of_roots(x: Tensor) -> Tensor:
        return xt.multiply(xt.sqrt(x), xt.sqrt(w))

    return cond(xt.greater(x, 0), of_roots, lambda x: xt.multiply(x, w), x)


@cases("cond")
def _cond(name: str, draw: Draw) -> Iterator[Case]:
    w = np.array([1, 4], "float32")
    for x, expected in ((4, [2, 4]), (-1, [-1, -4])):
        yield Case(
            (np.array(x, "float32"), w), np.array(expected, "float32"), through=_root_or_product
        )
    yield Case((w, xt.sqrt, xt.exp, w), TypeError, through=cond)


def _doubling(x: Tensor, w: Tensor) -> Tensor:
    return while_loop(
        lambda x: xt.less(xt.sum(xt.abs(x)), 10), lambda x: xt.add(xt.multiply(x, 2), w), x
    )


@cases("while_loop")
def _while_loop(name: str, draw: Draw) -> Iterator[Case]:
    w = np.array([0.5, 0.25], "float32")
    for x, expected in (([1, 0], [11.5, 1.75]), ([20, 1], [20, 1])):
        yield Case((np.array(x, "float32"), w), np.array(expected, "float32"), through=_doubling)
    yield Case((lambda x: True, xt.sum, w), TypeError, through=while_loop)


def _horner(x: Tensor, upper: Any) -> Tensor:
    return fori_loop(
        1, upper, lambda i, y: xt.add(xt.multiply(y, x), xt.astype(i, xt.result_type(x))), x
    )


@cases("fori_loop")
def _fori_loop(name: str, draw: Draw) -> Iterator[Case]:
    x = draw.tame((3,), float32)
    for upper in (4, np.array(4, "int32")):
        yield Case(
            (x, upper), rounded(np.polyval([1, 0, 1, 2, 3], wide(x)), float32), through=_horner
        )
    yield Case((x, 0), x, through=_horner)
    yield Case((x, 1.5), TypeError, through=_horner)


def _decaying(xs: Tensor, w: Tensor, first: Tensor, reverse: bool) -> Any:
    step = lambda total, x: (xt.add(xt.multiply(w, total), x), total)
    return scan(step, first, xs, reverse=reverse)


@cases("scan")
def _scan(name: str, draw: Draw) -> Iterator[Case]:
    for dtype in [*draw.dtypes({"float"}), float32, float32]:
        for length in (3, 0) if dtype is float32 else (2,):
            xs, w, first = [draw.tame(shape, dtype) for shape in ((length, 2), (), (2,))]
            reverse = draw.pick([False, True])
            total = wide(first)
            before = wide(xs)
            for i in range(length)[:: -1 if reverse else 1]:
                before[i] = total
                total = wide(w) * total + wide(xs)[i]
            expected = rounded(total, dtype), rounded(before, dtype)
            yield Case((xs, w, first, reverse), expected, through=_decaying)
    yield Case((xs, w, first[:1], False), TypeError, through=_decaying)
