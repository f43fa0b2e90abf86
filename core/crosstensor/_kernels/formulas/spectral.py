"""Functions of matrices near a point where a framework's derivatives divide by zero.

Each is a Taylor expansion in the shift `x - detach(x)`. The shift's value is zero, so the expansion
adds nothing to a result, but its derivatives are those of the function. It stops at the second
order. In the formulas, `e` is the shift in the basis of the eigenvectors or singular vectors.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.declarations import Kernel
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions


class Near:
    """Matrices, as a constant and a shift from it. Elements that are not finite count as zeros."""

    def __init__(self, functions: Functions, x: Tensor) -> None:
        self.functions = functions
        self.last = functions.last_axis(x)
        given = Term(functions, x)
        finite = t.where(t.isfinite(given), given, 0)
        self.constant = functions.detach(finite.tensor)
        self.shift = finite - self.term(self.constant)
        self.dtype = given.dtype
        self.eps = dtypes.float_format(dtypes.real_part(self.dtype))[0]

    def term(self, x: Tensor) -> Term:
        return Term(self.functions, x)

    def unmended(self, name: str, dtype: DType | None = None) -> Kernel:
        """Return a kernel without its mend, for constants."""
        kernel = self.functions._unmended.get((name, (dtype or self.dtype).name))
        return kernel or getattr(self.functions, name)

    def product(self, *factors: Term) -> Term:
        first, *others = factors
        for other in others:
            first = self.term(self.functions.matmul(first.tensor, other.tensor))
        return first

    def adjoint(self, x: Term) -> Term:
        return self.term(self.functions.adjoint(x.tensor))

    def row(self, vectors: Term) -> Term:
        return self.term(self.functions.expand_dims(vectors.tensor, self.last - 1))

    def column(self, vectors: Term) -> Term:
        return self.term(self.functions.expand_dims(vectors.tensor, self.last))

    def diagonal(self, x: Term) -> Term:
        return self.column_sums(x * self.term(self.functions.identity_like(x.tensor)))

    def column_sums(self, x: Term) -> Term:
        return self.term(self.functions.sum(x.tensor, (self.last - 1,), False))

    def real(self, x: Term) -> Term:
        return t.call("real", x) if x.dtype.kind == "complex" else x

    def squares(self, x: Term) -> Term:
        return self.real(x * self.term(self.functions.conjugated(x.tensor)))

    def svd(self) -> tuple[Term, Term, Term]:
        u, values, vh = map(self.term, self.unmended("svd")(self.constant, False))
        return u, self.real(values), self.adjoint(vh)

    def is_negligible(self, x: Term, values: Term) -> Term:
        """Mark what rounding cannot tell from zero, beside the greatest of some values."""
        size = self.term(self.functions.max(abs(values).tensor, (self.last - 1,), True))
        is_matrix = len(self.functions.dims(x.tensor)) > self.last
        if is_matrix:
            size = self.column(size)
        return abs(x) <= size * (self.eps * 32)

    def inverse(self, x: Term, values: Term) -> Term:
        """Return the reciprocals, with 0 for those of what is negligible."""
        is_zero = self.is_negligible(x, values)
        return t.where(is_zero, 0, 1 / t.where(is_zero, 1, x))


def eigenvalues(functions: Functions, x: Tensor) -> Tensor:
    """Expand the eigenvalues of Hermitian matrices. Equal ones do not repel each other."""
    near = Near(functions, x)
    values, vectors = map(near.term, near.unmended("eigh")(near.constant))
    values = near.real(values)
    e = near.product(near.adjoint(vectors), near.shift, vectors)
    repulsion = near.squares(e) * near.inverse(near.row(values) - near.column(values), values)
    return (near.real(near.diagonal(e)) + near.column_sums(repulsion)).tensor


def singular_values(functions: Functions, x: Tensor) -> Tensor:
    """As `eigenvalues`, for the singular values of any matrices."""
    near = Near(functions, x)
    u, values, v = near.svd()
    right = near.product(near.shift, v)
    left = near.product(near.adjoint(near.shift), u)
    e = near.product(near.adjoint(u), right)
    across = near.row(values)
    down = near.column(values)
    pairs = near.squares(e + near.adjoint(e)) * near.inverse(across - down, values)
    pairs = pairs + near.squares(e - near.adjoint(e)) * near.inverse(across + down, values)
    # A shift may also lead out of the span of U, or that of V.
    beyond = near.column_sums(near.squares(right)) + near.column_sums(near.squares(left))
    beyond = beyond - near.column_sums(near.squares(e) + near.squares(near.adjoint(e)))
    second = near.column_sums(pairs) * 0.25 + beyond * near.inverse(values, values) * 0.5
    return (near.real(near.diagonal(e)) + second).tensor


def determinant(functions: Functions, x: Tensor) -> Sequence[Tensor]:
    """Expand determinants by cofactors, and also mark the matrices that are all but singular."""
    near = Near(functions, x)
    u, values, v = near.svd()
    last = near.last
    e = near.product(near.adjoint(u), near.shift, v)
    length = functions.dims(x)[-1]
    places = functions.positions(length, x)
    rows = functions.as_column(places)
    is_last_but_one = rows == functions.measure(length - 2, rows)

    def product_without(mask: Term) -> Term:
        factors = t.where(mask, 1, near.row(values))
        return near.term(near.unmended("prod", factors.dtype)(factors.tensor, (last,), False))

    # The products of all values but one, and of all but two. Only the last two may be 0 in those.
    but_one = product_without(rows == places)
    earlier = product_without(places >= rows)
    divisors = near.column(t.where(values == 0, 1, values))
    but_two = t.where(is_last_but_one, near.column(earlier), near.row(but_one) / divisors)
    but_two = t.where(rows < places, but_two, 0).cast(near.dtype)
    diagonal = near.diagonal(e)
    transposed = near.term(functions.moveaxis(e.tensor, -1, -2))
    minors = near.column(diagonal) * near.row(diagonal) - e * transposed
    terms = diagonal * but_one.cast(near.dtype) + near.column_sums(minors * but_two)
    det = near.unmended("det")
    phase = near.term(det(u.tensor)) * near.term(det(near.adjoint(v).tensor))
    least = near.term(functions.min(values.tensor, (last - 1,), False))
    greatest = near.term(functions.max(values.tensor, (last - 1,), False))
    total = near.term(functions.sum(terms.tensor, (last - 1,), False))
    is_singular = least <= greatest * near.eps**0.5
    return (phase * total).tensor, is_singular.tensor


def pseudo_inverse(
    functions: Functions, x: Tensor, factors: Sequence[Tensor], kept: Tensor
) -> Tensor:
    """Return the pseudo-inverse as it changes among matrices of one rank, to every order.

    It is Y (X* A Y)^-1 X*, for any X that spans the columns of A and any Y that spans its rows.
    `factors` are the constant results of `svd`, and `kept` marks the values that count.
    """
    near = Near(functions, x)
    u, values, vh = [Term(functions, each) for each in factors]
    v = near.adjoint(vh)
    is_kept = Term(functions, kept)
    inverses = near.row(t.where(is_kept, 1 / t.where(is_kept, values, 1), 0).cast(near.dtype))
    mask = near.row(is_kept.cast(near.dtype))
    sizes = near.row(t.where(is_kept, values, 0).cast(near.dtype))
    columns = u * mask + near.product(near.shift, v) * inverses
    rows = v * mask + near.product(near.adjoint(near.shift), u) * inverses
    core = near.product(near.product(near.adjoint(columns), u) * sizes, near.product(vh, rows))
    core = core + near.product(near.adjoint(columns), near.shift, rows)
    return _inverse_between(near, columns, core, rows, mask)


def truncated_inverse(
    functions: Functions, x: Tensor, factors: Sequence[Tensor], kept: Tensor
) -> Tensor:
    """Return the pseudo-inverse where the values that are dropped are no mere noise.

    The spans X and Y of `pseudo_inverse` then turn towards the dropped vectors as the matrix
    changes. Each of Newton's steps follows them to one more order. It divides only by the gaps
    between a kept value and a dropped one, so equal values on either side do no harm.
    """
    near = Near(functions, x)
    u, values, vh = [Term(functions, each) for each in factors]
    v = near.adjoint(vh)
    counts = Term(functions, kept)
    mask = near.row(counts.cast(near.dtype))
    inverses = near.row(t.where(counts, 1 / t.where(counts, values, 1), 0).cast(near.dtype))

    # Element (i, j) of these is for the dropped value i and the kept value j.
    is_pair = near.column(t.invert(counts)) & near.row(counts)
    large = near.row(t.where(counts, values, 1))
    ratios = t.where(is_pair, near.column(values) / large, 0)
    from_other_side = (ratios / (large * (1 - ratios * ratios))).cast(near.dtype)
    from_own_side = from_other_side * ratios.cast(near.dtype)

    matrix = near.term(near.constant) + near.shift
    columns = kept_u = u * mask
    rows = kept_v = v * mask
    for _ in range(2):
        image = near.product(matrix, rows)
        coimage = near.product(near.adjoint(matrix), columns)
        column_miss = image - near.product(columns, near.product(near.adjoint(kept_u), image))
        row_miss = coimage - near.product(rows, near.product(near.adjoint(kept_v), coimage))
        along_u = near.product(near.adjoint(u), column_miss)
        along_v = near.product(vh, row_miss)
        columns = columns + column_miss * inverses
        columns = columns + near.product(u, along_u * from_own_side + along_v * from_other_side)
        rows = rows + row_miss * inverses
        rows = rows + near.product(v, along_v * from_own_side + along_u * from_other_side)
    core = near.product(near.adjoint(columns), matrix, rows)
    return _inverse_between(near, columns, core, rows, mask)


def _inverse_between(near: Near, columns: Term, core: Term, rows: Term, mask: Term) -> Tensor:
    """Return Y core^-1 X*. The core gets a 1 on its diagonal for each dropped value."""
    functions = near.functions
    core = core + near.term(functions.identity_like(core.tensor)) * (1 - mask)
    solved = functions.solve(core.tensor, near.adjoint(columns).tensor)
    return near.product(rows, near.term(solved)).tensor
