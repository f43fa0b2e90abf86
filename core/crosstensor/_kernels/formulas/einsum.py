"""Einstein summation from matrix products."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

from crosstensor._base.typing import Tensor

_GUESSED_LENGTH = 64
"""Stands for a length that is not known, in choosing the order of the products."""


class _Factor(NamedTuple):
    """A tensor, with a letter for each of its axes."""

    letters: str
    tensor: Tensor


def contract(kernels: Any, equation: str, operands: Sequence[Tensor]) -> Tensor:
    """Multiply the operands two at a time, always those with the smallest product first."""
    given, _, result = equation.partition("->")
    factors = [_diagonals(kernels, *pair) for pair in zip(given.split(","), operands, strict=True)]
    lengths = {
        letter: _GUESSED_LENGTH if length is None else length
        for letters, x in factors
        for letter, length in zip(letters, kernels.adapter.static_shape(x), strict=True)
    }
    while len(factors) > 1:
        choices = []
        for i, j in combinations(range(len(factors)), 2):
            others = [factor for k, factor in enumerate(factors) if k not in (i, j)]
            needed = result + "".join([factor.letters for factor in others])
            both = factors[i].letters + factors[j].letters
            size = math.prod([n for c, n in lengths.items() if c in both and c in needed])
            choices.append((size, i, j, needed))
        _, i, j, needed = sorted(choices)[0]
        others = [factor for k, factor in enumerate(factors) if k not in (i, j)]
        factors = [*others, _product(kernels, factors[i], factors[j], needed)]
    return _arranged(kernels, _summed(kernels, factors[0], result), result)


def _diagonals(kernels: Any, letters: str, x: Tensor) -> _Factor:
    """Take the diagonal of each two axes that have one letter."""
    for letter in letters:
        while letters.count(letter) > 1:
            pair = [letters.index(letter), letters.rindex(letter)]
            others = [axis for axis in range(len(letters)) if axis not in pair]
            x = kernels.diagonal(kernels.permute_dims(x, [*others, *pair]), 0)
            letters = "".join([letters[axis] for axis in others]) + letter
    return _Factor(letters, x)


def _summed(kernels: Any, factor: _Factor, needed: str) -> _Factor:
    """Sum over the axes whose letters are not needed."""
    axes = tuple([axis for axis, letter in enumerate(factor.letters) if letter not in needed])
    if not axes:
        return factor
    kept = "".join([letter for letter in factor.letters if letter in needed])
    return _Factor(kept, kernels.summed(factor.tensor, axes))


def _arranged(kernels: Any, factor: _Factor, letters: str) -> Tensor:
    if letters == factor.letters:
        return factor.tensor
    return kernels.permute_dims(factor.tensor, [factor.letters.index(c) for c in letters])


def _product(kernels: Any, one: _Factor, other: _Factor, needed: str) -> _Factor:
    """Multiply two factors as stacks of matrices, and keep the axes of the letters needed."""
    one = _summed(kernels, one, needed + other.letters)
    other = _summed(kernels, other, needed + one.letters)

    dims = dict(zip(one.letters, kernels.dims(one.tensor), strict=True))
    dims.update(zip(other.letters, kernels.dims(other.tensor), strict=True))
    batch = "".join([c for c in one.letters if c in other.letters and c in needed])
    inner = "".join([c for c in one.letters if c in other.letters and c not in needed])
    rows = "".join([c for c in one.letters if c not in other.letters])
    columns = "".join([c for c in other.letters if c not in one.letters])

    def grouped(factor: _Factor, *groups: str) -> Tensor:
        x = _arranged(kernels, factor, "".join(groups))
        return kernels.reshape(x, [math.prod([dims[c] for c in group]) for group in groups])

    multiply = kernels.matmul if inner else kernels.multiply
    product = multiply(grouped(one, batch, rows, inner), grouped(other, batch, inner, columns))
    letters = batch + rows + columns
    return _Factor(letters, kernels.reshape(product, [dims[c] for c in letters]))
