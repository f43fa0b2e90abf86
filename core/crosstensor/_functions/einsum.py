"""Einstein summation."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_letters

from crosstensor._base.dtypes import INEXACT, STANDARD
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.shape import Shape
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
    functions, dtype = call.functions, call.promote(STANDARD, *operands)
    shapes = [x.dims for x in operands]
    terms, result = _spelled_out(subscripts, [len(dims) for dims in shapes])
    lengths = _lengths(subscripts, terms, shapes)
    # An axis that broadcasts is as good as absent.
    gone = [
        tuple([axis for axis, c in enumerate(term) if dims[axis] == 1 and lengths[c] != 1])
        for term, dims in zip(terms, shapes, strict=True)
    ]
    empty = [x for x in operands if x.is_empty]
    if empty:
        sizes: dict[str, Dimension] = {}
        for term, x, axes in zip(terms, operands, gone, strict=True):
            sizes.update(
                {
                    c: n
                    for i, (c, n) in enumerate(zip(term, x.lengths, strict=True))
                    if i not in axes
                }
            )
        return call.blank(empty[0], [sizes[letter] for letter in result])
    terms = [
        "".join([c for axis, c in enumerate(term) if axis not in axes])
        for term, axes in zip(terms, gone, strict=True)
    ]
    kernel, equation = call.kernel("einsum", dtype), f"{','.join(terms)}->{result}"
    has_gone = any(gone)
    count = terms_in_each_sum(subscripts, shapes)
    if dtype.kind in INEXACT and (count or 0) > LONG:
        kernel = _for_long_sums(call, kernel, count or 0, len(operands))

    def plan(*tensors: Tensor) -> Tensor:
        if has_gone:
            pairs = zip(tensors, gone, strict=True)
            tensors = tuple(
                [as_tensor(functions.squeeze(x, axes)) if axes else x for x, axes in pairs]
            )
        return functions.cast(kernel(equation, tensors), dtype)

    contracted = call.finished(call.fused(plan), len(result))
    return call.unless_wrapped(contracted, lambda *_: count)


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
    """Return the length of each letter, having checked that it has only one."""
    lengths: dict[str, int | None] = {}
    for term, dims in zip(terms, shapes, strict=True):
        own: dict[str, int | None] = {}
        for letter, length in zip(term, dims, strict=True):
            met, here = lengths.get(letter, 1), own.setdefault(letter, length)
            if (met not in (None, 1) and length not in (None, 1, met)) or (
                None not in (here, length) and here != length
            ):
                raise ShapeError(
                    f"shapes {shapes} do not fit {subscripts!r}; give each letter one length"
                )
            lengths[letter] = length if met == 1 or (met is None and length != 1) else met
    return lengths


def _spelled_out(subscripts: str, ranks: list[int]) -> tuple[list[str], str]:
    """Return the letters of each operand and of the result, with new ones for `...`."""

    def refuse(reason: str) -> ValueError:
        return ValueError(f"cannot read subscripts {subscripts!r:.80}: {reason}")

    given, arrow, result = "".join(subscripts.split()).partition("->")
    terms = given.split(",")
    if len(terms) != len(ranks):
        raise refuse(f"they name {len(terms)} operands of {len(ranks)}; give letters for each")
    plain = [term.replace("...", "", 1) for term in [*terms, result]]
    named = "".join(plain[:-1])
    if not all([c in ascii_letters for c in named + plain[-1]]):
        raise refuse(
            "they hold other signs; use letters, commas, one arrow, and one ... per tensor"
        )
    hidden = [rank - len(letters) for rank, letters in zip(ranks, plain, strict=False)]
    for term, count, rank in zip(terms, hidden, ranks, strict=True):
        if count < 0 or (count and "..." not in term):
            raise ShapeError(
                f"{term!r:.80} does not fit a tensor of rank {rank}; give one letter per axis"
            )
    spare = "".join([c for c in ascii_letters if c not in named])[: max(hidden)]
    if len(spare) < max(hidden):
        raise refuse(f"they need more than {len(ascii_letters)} letters; merge some axes")
    if not arrow:
        result = "..." + "".join(sorted([c for c in named if named.count(c) == 1]))
    elif len(set(plain[-1])) != len(plain[-1]) or not all([c in named for c in plain[-1]]):
        raise refuse("the result has a letter twice, or one that no operand has; correct it")
    elif spare and "..." not in result:
        raise refuse("the result leaves out the axes under ...; add ... to it")
    terms = [
        term.replace("...", spare[len(spare) - n :]) for term, n in zip(terms, hidden, strict=True)
    ]
    return terms, result.replace("...", spare)
