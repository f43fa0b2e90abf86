"""Einstein summation."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_letters
from typing import Any

from crosstensor._base.dtypes import INEXACT, STANDARD
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.shape import Shape, differ
from crosstensor._base.typing import Dimension, Dims, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.results import as_tensor
from crosstensor._calls.signatures import SHAPES
from crosstensor._kernels.formulas.einsum import contract
from crosstensor._kernels.summation import LONG, is_long_product

MAX_OPERANDS = 64


def einsum(subscripts: str, /, *operands: TensorT) -> TensorT:
    """Multiply tensors whose axes are named by letters, and sum over those not in the result.

    The notation is NumPy's, with `...` for axes that broadcast. Without an arrow, the result has
    the letters that occur once, in alphabetical order.

    >>> xt.einsum("ij,j->i", xt.asarray([[1, 2], [3, 4]]), xt.asarray([1, 10]))
    array([21, 43])
    """
    if not isinstance(subscripts, str):
        raise TypeError(
            f"subscripts cannot be {a_type(subscripts)}; give a string such as 'ij,j->i'"
        )
    if not 0 < len(operands) <= MAX_OPERANDS:
        raise ValueError(f"einsum got {len(operands)} operands; give 1 to {MAX_OPERANDS}")
    return _einsum("einsum", operands, subscripts)


@planned(TENSOR, reads=SHAPES, variadic=True)
def _einsum(call: Call, operands: list[Operand], subscripts: str) -> Plan:
    functions = call.functions
    dtype = call.promote(STANDARD, *operands)
    shapes = [x.dims for x in operands]
    terms, result = _spelled_out(subscripts, [len(dims) for dims in shapes])
    lengths = _lengths(subscripts, terms, shapes)

    # An axis of length 1 that broadcasts is as good as absent, and no kernel sees it.
    squeezed = [
        _broadcasting_axes(term, dims, lengths) for term, dims in zip(terms, shapes, strict=True)
    ]
    empty = [x for x in operands if x.is_empty]
    if empty:
        sizes: dict[str, Dimension] = {}
        for term, x, axes in zip(terms, operands, squeezed, strict=True):
            sizes.update(dict(_without(list(zip(term, x.lengths, strict=True)), axes)))
        return call.blank(empty[0], [sizes[letter] for letter in result])
    terms = ["".join(_without(term, axes)) for term, axes in zip(terms, squeezed, strict=True)]
    equation = f"{','.join(terms)}->{result}"
    has_squeezed = any(squeezed)

    kernel = call.kernel("einsum", dtype)
    count = terms_in_each_sum(subscripts, shapes)
    if dtype.kind in INEXACT and count is not None and count > LONG:
        kernel = _for_long_sums(call, kernel, count, len(operands))

    def squeeze(x: Tensor, axes: tuple[int, ...]) -> Tensor:
        return as_tensor(functions.squeeze(x, axes)) if axes else x

    def plan(*tensors: Tensor) -> Tensor:
        if has_squeezed:
            tensors = tuple([squeeze(x, axes) for x, axes in zip(tensors, squeezed, strict=True)])
        return functions.cast(kernel(equation, tensors), dtype)

    contracted = call.never_scalar(call.fused(plan), len(result))
    return call.unless_wrapped(contracted, lambda *_: count)


def _broadcasting_axes(term: str, dims: Dims, lengths: dict[str, int | None]) -> tuple[int, ...]:
    return tuple([i for i, letter in enumerate(term) if dims[i] == 1 and lengths[letter] != 1])


def _without(entries: Sequence[Any], axes: tuple[int, ...]) -> list[Any]:
    return [entry for axis, entry in enumerate(entries) if axis not in axes]


def _for_long_sums(call: Call, kernel: Plan, count: int, arity: int) -> Plan:
    """Where digits are at stake, go by `sum` and `matmul`, which cut a long sum into blocks."""
    functions = call.functions

    def careful(equation: str, tensors: Sequence[Tensor]) -> Tensor:
        if arity > 1 and not is_long_product(functions, tensors[0], count):
            return kernel(equation, tensors)
        return contract(functions, equation, tensors)

    return careful


def terms_in_each_sum(subscripts: str, shapes: list[Dims]) -> int | None:
    """Count the products that make one element of the result, if all their lengths are known."""
    terms, result = _spelled_out(subscripts, [len(dims) for dims in shapes])
    lengths = _lengths(subscripts, terms, shapes)
    return Shape([length for letter, length in lengths.items() if letter not in result]).size


def _lengths(subscripts: str, terms: list[str], shapes: list[Dims]) -> dict[str, int | None]:
    """Return the length of each letter, having checked that it has only one.

    Between operands a length of 1 broadcasts. Within one, as in "ii", it does not.
    """
    lengths: dict[str, int | None] = {}
    for term, dims in zip(terms, shapes, strict=True):
        in_this_term: dict[str, int | None] = {}
        for letter, length in zip(term, dims, strict=True):
            earlier = lengths.get(letter, 1)
            misfits_others = earlier != 1 and length != 1 and differ(earlier, length)
            if misfits_others or differ(in_this_term.setdefault(letter, length), length):
                raise ShapeError(
                    f"shapes {shapes} do not fit {subscripts!r}; give each letter one length"
                )
            if earlier == 1 or (earlier is None and length != 1):
                lengths[letter] = length
    return lengths


def _spelled_out(subscripts: str, ranks: list[int]) -> tuple[list[str], str]:
    """Return the letters of each operand and of the result, with new ones for `...`.

    For "...ij,j" and the ranks 3 and 1, that is (["aij", "j"], "ai").
    """

    def refuse(reason: str) -> ValueError:
        return ValueError(f"cannot read subscripts {subscripts!r:.80}: {reason}")

    given, arrow, result = "".join(subscripts.split()).partition("->")
    terms = given.split(",")
    if len(terms) != len(ranks):
        raise refuse(f"they name {len(terms)} operands of {len(ranks)}; give letters for each")
    letters_by_term = [term.replace("...", "", 1) for term in terms]
    used = "".join(letters_by_term)
    kept = result.replace("...", "", 1)
    if not all([letter in ascii_letters for letter in used + kept]):
        raise refuse(
            "they hold other signs; use letters, commas, one arrow, and one ... per tensor"
        )

    under_dots = [rank - len(own) for rank, own in zip(ranks, letters_by_term, strict=True)]
    for term, count, rank in zip(terms, under_dots, ranks, strict=True):
        if count < 0 or (count and "..." not in term):
            raise ShapeError(
                f"{term!r:.80} does not fit a tensor of rank {rank}; give one letter per axis"
            )
    new = "".join([letter for letter in ascii_letters if letter not in used])[: max(under_dots)]
    if len(new) < max(under_dots):
        raise refuse(f"they need more than {len(ascii_letters)} letters; merge some axes")

    if not arrow:  # The result then has each letter that stands once, in alphabetical order.
        result = "..." + "".join(sorted([letter for letter in used if used.count(letter) == 1]))
    elif len(set(kept)) != len(kept) or not all([letter in used for letter in kept]):
        raise refuse("the result has a letter twice, or one that no operand has; correct it")
    elif new and "..." not in result:
        raise refuse("the result leaves out the axes under ...; add ... to it")

    # The axes under the dots line up from the last, as in broadcasting.
    terms = [
        term.replace("...", new[len(new) - count :])
        for term, count in zip(terms, under_dots, strict=True)
    ]
    return terms, result.replace("...", new)
