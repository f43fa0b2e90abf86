"""First and second derivatives, at random points and at those where formulas break down."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from crosstensor import _functions as xt
from crosstensor._base.dtypes import INEXACT, float64
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._functions.constants import shape as shape_of
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.registry import adapter_named
from crosstensor._transforms.gradients import stop_gradient
from crosstensor._trees.trees import flatten
from crosstensor.testing._checks.reference import as_tensors, exactly, is_float
from crosstensor.testing._checks.slopes import Slopes, weighed
from crosstensor.testing._suite.cases import Case, dtype_of, wide
from crosstensor.testing._suite.running import as_function_of_tensors, cases_of, describe
from crosstensor.testing._trials import Trial

_RANDOM_POINT = "a random point"
_CASES = 4
_LARGEST = 100
# Differences do not show the slope of a rounding, and nothing flows through DLPack.
# The others change their pattern with the values, or fill in one that is too large to differ.
_LEFT_OUT = ("astype", "to", "nextafter", "from_dlpack", "sparse.from_dense", "full_like")
# Columns that only complete a basis are arbitrary, and a padding row is meant to get no gradient.
_LEFT_OUT_OPTIONS = ("'complete'", "full_matrices=True", "padding_idx", "dtype=f", "dtype=b")
# The vectors of these have no fixed sign. At special points, only their values are smooth.
_SIGNLESS = {"linalg.eigh": [slice(0, 1)], "linalg.qr": [], "linalg.svd": [slice(1, 2)]}


def trials(function: str, backend: str, random: np.random.Generator, seed: int) -> Iterator[Trial]:
    widths = ["float32"]
    if adapter_named(backend).inventory.holds(float64):
        widths.append("float64")
    for case in _chosen(function, cases_of(function, backend, seed), random):
        apply, given = as_function_of_tensors(function, case)
        for kind, points in _points(function, given, random):
            is_random = kind == _RANDOM_POINT
            width = widths[random.integers(len(widths))]
            arrays = [x.astype(width) if is_float(x) else x for x in points]
            places = [i for i, x in enumerate(arrays) if is_float(x)]
            picks = _picks(function, exactly(apply, arrays) or [], is_random=is_random)
            for place, pick in product(places[:3], picks):
                where = f"{describe(function, case)} in {width}, at {kind}, by argument {place}"
                if pick.start is not None:
                    where += f", of result {pick.start}"
                loss = partial(_loss, function, apply, pick)
                yield from _at(where, loss, arrays, place, random, is_random=is_random)


def _picks(function: str, results: Sequence[HostArray], *, is_random: bool) -> list[slice]:
    """Choose which floating results go into a loss: all, and then each of the first few alone.

    A result that is left out has no gradient, which a backward pass has to survive.
    """
    count = len([x for x in results if dtype_of(x).kind in INEXACT])
    if count == 0:
        return []
    if function in _SIGNLESS and not is_random:
        return _SIGNLESS[function]
    if count == 1:
        return [slice(None)]
    return [slice(None), *[slice(i, i + 1) for i in range(min(count, 3))]]


def _at(
    where: str,
    loss: Callable[..., Tensor],
    arrays: Sequence[HostArray],
    place: int,
    random: np.random.Generator,
    *,
    is_random: bool,
) -> Iterator[Trial]:
    """Yield the trials of each order. Some points are smooth only if all weights are equal."""

    def exact(x: HostArray, is_even: bool) -> Tensor:
        return loss([x if i == place else wide(a) for i, a in enumerate(arrays)], is_even)

    def actual(x: Tensor, is_even: bool) -> Tensor:
        return loss([x if i == place else a for i, a in enumerate(as_tensors(arrays))], is_even)

    for is_even in (False, True):
        first = Slopes(partial(exact, is_even=is_even), arrays[place], 1, random)
        if first.is_smooth:
            break
    else:
        return
    function = partial(actual, is_even=is_even)
    yield Trial(f"the gradient of {where}", partial(first.fault_of, function))
    second = Slopes(partial(exact, is_even=is_even), arrays[place], 2, random)
    if second.is_smooth:
        yield Trial(f"the second derivative of {where}", partial(second.fault_of, function))
    if is_random and arrays[place].size:
        frozen = exact(wide(arrays[place]), is_even)
        cut_off = Slopes(lambda x: np.sum(x) * frozen, arrays[place], 1, random)

        def scaled(x: Tensor) -> Tensor:
            return xt.multiply(xt.sum(x), stop_gradient(function(x)))

        yield Trial(f"the gradient past a constant {where}", partial(cut_off.fault_of, scaled))


def _chosen(function: str, cases: list[Case], random: np.random.Generator) -> list[Case]:
    """Pick a few small cases of real floats, an empty one among them if there is one."""
    order = random.permutation(len(cases))
    if function in _LEFT_OUT or function.startswith("unique_"):
        return []
    largest = 4 * _LARGEST if function.startswith("nn.") else _LARGEST
    full = []
    empty = []
    for case in [cases[index] for index in order]:
        _, arrays = as_function_of_tensors(function, case)
        sizes = [x.size for x in arrays if is_float(x)]
        is_left_out = any(word in describe(function, case) for word in _LEFT_OUT_OPTIONS)
        is_real = not any(dtype_of(x).kind == "complex" for x in arrays)
        if not sizes or not is_real or is_left_out or isinstance(case.expected, type):
            continue
        if 0 in sizes:
            empty.append(case)
        elif max(sizes) <= largest:
            full.append(case)
    return full[:_CASES] + empty[:1]


def _points(
    function: str, arrays: Sequence[HostArray], random: np.random.Generator
) -> Iterator[tuple[str, list[HostArray]]]:
    """Yield the arguments with other values for the floats."""

    def each(draw: Callable[[HostArray], Any]) -> list[HostArray]:
        return [np.asarray(draw(x), "float64") if is_float(x) else x for x in arrays]

    if function.startswith("linalg.") and arrays[0].ndim > 1 and is_float(arrays[0]):
        sound = each(lambda x: np.nan_to_num(wide(x), posinf=1, neginf=-1))
        yield _RANDOM_POINT, sound
        if function in ("linalg.eig", "linalg.eigvals"):  # Equal eigenvalues part with a kink.
            return
        for kind, matrix in _special_matrices(arrays[0].shape[-2], arrays[0].shape[-1], random):
            stack = sound[0].copy()
            if stack.size:  # One member of a batch is enough.
                stack[(0,) * (stack.ndim - 2)] = matrix
                yield kind, [stack, *sound[1:]]
        return
    if function == "interp":  # Its points must stay in order.
        yield _RANDOM_POINT, each(lambda x: wide(x) + random.uniform(-0.1, 0.1, x.shape))
        return
    shift = 1 if function == "acosh" else 0  # Its domain begins at 1.
    yield _RANDOM_POINT, each(lambda x: random.uniform(0.1, 0.9, x.shape) + shift)
    # In these, a tie can look smooth along each line.
    if all(x.size for x in arrays) and function not in ("clip", "median", "quantile"):
        yield "a point of both signs", each(lambda x: random.uniform(-2, 2, x.shape))
        yield "whole numbers", each(lambda x: random.integers(0, 3, x.shape))
        yield (
            "zeros",
            each(lambda x: random.uniform(0.5, 2, x.shape) * (random.random(x.shape) < 0.7)),
        )


def _special_matrices(
    rows: int, columns: int, random: np.random.Generator
) -> Iterator[tuple[str, HostArray]]:
    yield "the identity", np.eye(rows, columns)
    yield "an orthogonal matrix", np.eye(rows, columns)[::-1]
    whole = random.integers(1, 5, (rows, columns)) + 5.0 * np.eye(rows, columns)
    yield "a singular matrix", np.concatenate([whole[:-1], 2 * whole[:1]])
    yield "a matrix of rank 1", np.outer(np.arange(rows) + 1, 2 ** np.arange(columns))


def _loss(
    function: str, apply: Callable[..., Any], pick: slice, tensors: Sequence[Tensor], is_even: bool
) -> Tensor:
    leaves = [x for x in flatten(apply(*tensors))[0] if find_adapter(x) is not None]
    parts = [x for x in leaves if adapter_of(x).dtype(x).kind in INEXACT]
    rank = len(shape_of(tensors[0]))
    terms = []
    for part in parts[pick]:
        if function in ("linalg.eig", "linalg.eigvals"):  # Their order and phases are arbitrary.
            terms.append(xt.sum(xt.real(xt.multiply(parts[0], xt.conj(parts[0])))))
            continue
        if function in _SIGNLESS and len(shape_of(part)) == rank:
            part = xt.square(part)
        if adapter_of(part).dtype(part).kind == "complex":
            part = xt.add(xt.real(part), xt.imag(part))
        terms.append(weighed(part, is_even=is_even))
    return terms[0] if len(terms) == 1 else xt.sum(xt.stack(terms))
