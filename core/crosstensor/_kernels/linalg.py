"""The kernels of linear algebra."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from crosstensor._base.dtypes import INEXACT, NUMERIC, STANDARD, float64, int64
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.declarations import kernel, required
from crosstensor._kernels.formulas.einsum import contract
from crosstensor._kernels.formulas.exponential import matrix_exponential
from crosstensor._kernels.manipulation import WHOLE, is_one
from crosstensor._kernels.statistical import Axes
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions

_TERMS_AT_ONCE = 16
_WHOLE_IN_DOUBLES = 2**53
"""float64 holds every integer up to this one."""

_decomposes = kernel(INEXACT)
_product = kernel(STANDARD, "modular", (0, 1))


class LinearAlgebra(Capability):
    """The last two axes hold the matrices, and none is known to be empty."""

    failures: tuple[type[Exception], ...] = ()
    """What the kernels raise on a matrix that is singular, or not positive definite."""

    reads_lower_triangle = False
    """Whether `cholesky`, `eigh` and `eigvalsh` read no more of a real matrix. If so, the core
    mirrors that triangle only where a gradient may be taken."""

    def conjugated(self: Functions, x: Tensor) -> Tensor:
        return self.conj(x) if self.adapter.dtype(x).kind == "complex" else x

    def adjoint(self: Functions, x: Tensor) -> Tensor:
        return self.conjugated(self.moveaxis(x, -1, -2))

    def identity_like(self: Functions, x: Tensor) -> Tensor:
        """Return an identity matrix with as many rows as those of `x`."""
        places = self.positions(self.dims(x)[-2], x).tensor
        return self.cast(self.equal(self.expand_dims(places, 1), places), self.adapter.dtype(x))

    def summed(self: Functions, x: Tensor, axes: Axes, keepdims: bool = False) -> Tensor:
        """Sum in the dtype of `x`."""
        return self.cast(self.sum(x, axes, keepdims), self.adapter.dtype(x))

    def stacked_alike(self: Functions, x1: Tensor, x2: Tensor) -> Sequence[Tensor]:
        """Broadcast the leading axes of two stacks, for a `matmul` whose gradient cannot."""
        one, other = self.dims(x1), self.dims(x2)
        batch: list[Dimension] = []
        for pair in zip_longest(one[-3::-1], other[-3::-1], fillvalue=1):
            # A length other than 1 decides, and a known one before a run-time scalar.
            lengths = [n for n in pair if not is_one(n)] or [1]
            known = [n for n in lengths if type(n) is int]
            batch.insert(0, known[0] if known else self.adapter.tracing.broadcast(lengths))
        x1 = self.broadcast_to(x1, [*batch, *one[-2:]])
        x2 = self.broadcast_to(x2, [*batch, *other[-2:]])
        return [x1, x2]

    @_product
    def matmul(self: Functions, x1: Tensor, x2: Tensor) -> Tensor:
        """Both have two axes or more, and the leading ones broadcast."""
        if self._is_exact_in_doubles(x1, x2):
            product = self.matmul(self.cast(x1, float64), self.cast(x2, float64))
            # From int64, a narrower integer wraps around as its own product would.
            return self.cast(self.cast(product, int64), self.adapter.dtype(x1))

        # As (..., rows, inner, 1) and (..., 1, inner, columns), they broadcast to all the products.
        left_inner = self.last_axis(x1)
        right_inner = self.last_axis(x2)
        x1 = self.expand_dims(x1, left_inner + 1)
        x2 = self.expand_dims(x2, right_inner - 1)
        inner = (max(left_inner, right_inner),)
        length = self.dims(x1)[left_inner]
        if type(length) is not int:
            return self.summed(self.multiply(x1, x2), inner)
        total = None
        for start in range(0, length, _TERMS_AT_ONCE):  # All at once could fill the memory.
            rows = self.slice(x1, left_inner, start, start + _TERMS_AT_ONCE)
            columns = self.slice(x2, right_inner, start, start + _TERMS_AT_ONCE)
            part = self.summed(self.multiply(rows, columns), inner)
            total = part if total is None else self.add(total, part)
        return total

    def _is_exact_in_doubles(self: Functions, x1: Tensor, x2: Tensor) -> bool:
        """Tell whether the kernel for float64 can multiply integers, with no sum rounded."""
        if self.adapter.dtype(x1).kind in INEXACT or not self.is_native("matmul", float64):
            return False
        if not self.adapter.inventory.holds(float64):
            return False
        bound = self.dims(x1)[-1]
        for x in (x1, x2):
            values = self.readable_values(x)
            if values is None:
                return False
            bound = bound * max(-int(values.min(initial=0)), int(values.max(initial=0)))
        return bool(bound <= _WHOLE_IN_DOUBLES)

    @kernel(STANDARD, "exact", (0, 1))
    def dot(self: Functions, x1: Tensor, x2: Tensor) -> Tensor:
        """As `matmul`, of two vectors, or of a vector and a matrix in either order."""
        added = []
        if self.adapter.rank(x1) == 1:
            x1 = self.expand_dims(x1, 0)
            added.append(0)
        if self.adapter.rank(x2) == 1:
            x2 = self.expand_dims(x2, 1)
            added.append(1)
        return self.squeeze(self.matmul(x1, x2), tuple(added))

    @_product
    def vecdot(self: Functions, x1: Tensor, x2: Tensor) -> Tensor:
        """Contract the last axes."""
        products = self.multiply(self.conjugated(x1), x2)
        return self.summed(products, (self.last_axis(products),))

    @kernel(NUMERIC, "modular", (0, 1))
    def cross(self: Functions, x1: Tensor, x2: Tensor) -> Tensor:
        """The vectors lie along the last axes, and the other axes broadcast."""

        def components(x: Tensor) -> list[Term]:
            return [Term(self, part) for part in self.split(x, [1, 1, 1], self.last_axis(x))]

        a0, a1, a2 = components(x1)
        b0, b1, b2 = components(x2)
        parts = [(a1 * b2 - a2 * b1).tensor, (a2 * b0 - a0 * b2).tensor, (a0 * b1 - a1 * b0).tensor]
        return self.concat(parts, self.last_axis(parts[0]))

    @kernel(STANDARD, "modular", (1,))
    def einsum(self: Functions, equation: str, operands: Sequence[Tensor]) -> Tensor:
        """The equation has an arrow, and no spaces or dots. A letter has one length throughout."""
        return contract(self, equation, operands)

    @kernel({"float"})
    def vector_norm(self: Functions, x: Tensor, axes: Axes, keepdims: bool, order: float) -> Tensor:
        if order == 2:
            return self.root(Term(self, self.sum(self.square(x), axes, keepdims))).tensor
        sizes = abs(Term(self, x))
        if order == math.inf:
            return self.max(sizes.tensor, axes, keepdims)
        if order == -math.inf:
            return self.min(sizes.tensor, axes, keepdims)
        if order == 0:
            return self.sum((sizes != 0).cast(sizes.dtype).tensor, axes, keepdims)
        if order == 1:
            return self.sum(sizes.tensor, axes, keepdims)
        total = Term(self, self.sum(t.call("pow", sizes, order).tensor, axes, keepdims))
        return t.call("pow", total, 1 / order).tensor

    @required("float")
    @_decomposes
    def cholesky(self: Functions, x: Tensor) -> Tensor:
        """Return the lower factor of a matrix that is Hermitian in both triangles."""
        return self._by_real_matrices("cholesky", x)

    @required("float")
    @kernel(INEXACT, None, (0, 1))
    def solve(self: Functions, x1: Tensor, x2: Tensor) -> Tensor:
        """Both are matrices, with the same leading axes."""
        return self._by_real_matrices("solve", x1, x2)

    @kernel(INEXACT, None, (0, 1))
    def solve_triangular(self: Functions, x1: Tensor, x2: Tensor, lower: bool) -> Tensor:
        """As `solve`, for a matrix with zeros in its other triangle and none on its diagonal."""
        if not lower:  # With nothing below the diagonal, elimination has nothing to do.
            return self.solve(x1, x2)
        rows = len(self.dims(x1)) - 2
        turned = self.solve(self.flip(x1, (rows, rows + 1)), self.flip(x2, (rows,)))
        return self.flip(turned, (rows,))

    @kernel(INEXACT)
    def expm(self: Functions, x: Tensor) -> Tensor:
        return matrix_exponential(Term(self, x)).tensor

    def _by_real_matrices(self: Functions, name: str, *operands: Tensor) -> Tensor:
        """Run a real kernel on complex matrices, with [[a, -b], [b, a]] for each element a + bi."""
        if self.adapter.dtype(operands[0]).kind != "complex":
            raise self.unsupported(f"linalg.{name}")
        result = getattr(self, name)(*[self._as_real_matrices(x) for x in operands])
        batch = [WHOLE] * (len(self.dims(result)) - 2)
        even = slice(0, None, 2)
        odd = slice(1, None, 2)
        real = self.strided(result, [*batch, even, even])
        imag = self.strided(result, [*batch, odd, even])
        return self.complex(real, imag)

    def _as_real_matrices(self: Functions, x: Tensor) -> Tensor:
        *batch, rows, columns = self.dims(x)
        a = self.real(x)
        b = self.imag(x)
        new_axis = len(batch) + 2
        upper = self.stack([a, self.negative(b)], new_axis)
        lower = self.stack([b, a], new_axis)
        blocks = self.stack([upper, lower], new_axis - 1)
        return self.reshape(blocks, [*batch, 2 * rows, 2 * columns])

    @_decomposes
    def inv(self: Functions, x: Tensor) -> Tensor:
        return self.solve(x, self.broadcast_to(self.identity_like(x), self.dims(x)))

    @_decomposes
    def slogdet(self: Functions, x: Tensor) -> Sequence[Tensor]:
        """Eliminate column by column, each time with the largest pivot that is left."""
        *batch, _, _ = self.dims(x)
        rows = len(batch)
        columns = len(batch) + 1
        sign = Term(self, self.filled(batch, 1, x))
        pivots = []
        for length in range(self.known_length(x, rows), 0, -1):
            # Swap the row whose first element is largest to the top.
            sizes = self.abs(self.detach(self.slice(x, columns, 0, 1)))
            best = self.cast(self.argmax(sizes, rows), self.index_dtype())
            chosen = Term(self, self.expand_dims(best, columns))
            places = self.as_column(self.positions(length, x))
            swapped = t.where(places == 0, chosen, t.where(places == chosen, 0, places))
            x = self.take_along_axis(x, self.broadcast_to(swapped.tensor, self.dims(x)), rows)

            top = self.slice(x, rows, 0, 1)
            pivot = Term(self, self.slice(top, columns, 0, 1))
            pivots.append(self.reshape(pivot.tensor, batch))
            is_swapped = Term(self, self.reshape(best, batch)) != 0
            sign = t.where(is_swapped, -sign, sign) * Term(self, self.sign(pivots[-1]))

            # Clear the first column with the top row, and go on without the two.
            if length > 1:
                factors = Term(self, self.slice(x, columns, 0, 1)) / t.where(pivot == 0, 1, pivot)
                x = (Term(self, x) - factors * Term(self, top)).tensor
                x = self.slice(self.slice(x, rows, 1, None), columns, 1, None)
        log_sizes = self.log(self.abs(self.stack(pivots, 0)))
        return sign.tensor, self.sum(log_sizes, (0,), False)

    @_decomposes
    def det(self: Functions, x: Tensor) -> Tensor:
        sign, log_size = self.slogdet(x)
        return self.multiply(sign, self.cast(self.exp(log_size), self.adapter.dtype(x)))

    @_decomposes
    def qr(self: Functions, x: Tensor, complete: bool) -> Sequence[Tensor]:
        """Reflect each column onto its axis, as Householder did."""
        *batch, _, _ = self.dims(x)
        rows = len(batch)
        columns = len(batch) + 1
        height = self.known_length(x, rows)
        width = self.known_length(x, columns)
        places = self.as_column(self.positions(height, x))
        mirrors = []
        for j in range(min(height - 1, width)):
            column = t.where(places >= j, Term(self, self.slice(x, columns, j, j + 1)), 0)
            size = Term(self, self.vector_norm(self.abs(column.tensor), (rows,), True, 2))
            phase = t.where(column == 0, 1, t.call("sign", column))
            normal = t.where(places == j, column + phase * size.cast(column.dtype), column)
            size = Term(self, self.vector_norm(self.abs(normal.tensor), (rows,), True, 2))
            mirrors.append((normal / t.where(size == 0, 1, size).cast(column.dtype)).tensor)
            x = self._reflected(x, mirrors[-1])

        # Q is the identity under the same reflections, in the reverse order.
        kept = height if complete else min(height, width)
        q = (places == self.positions(kept, x)).cast(self.adapter.dtype(x)).tensor
        q = self.copy(self.broadcast_to(q, [*batch, height, kept]))
        for mirror in reversed(mirrors):
            q = self._reflected(q, mirror)
        return q, self.triu(self.slice(x, rows, 0, kept), 0)

    def _reflected(self: Functions, x: Tensor, normal: Tensor) -> Tensor:
        along = Term(self, self.matmul(self.adjoint(normal), x))
        return (Term(self, x) - Term(self, normal) * (along * 2)).tensor

    @required()
    @_decomposes
    def svd(self: Functions, x: Tensor, full: bool) -> Sequence[Tensor]:
        """Return U, the singular values from the greatest down, and the adjoint of V."""
        raise self.unsupported("linalg.svd")

    @_decomposes
    def svdvals(self: Functions, x: Tensor) -> Tensor:
        return self.svd(x, False)[1]

    @_decomposes
    def eigh(self: Functions, x: Tensor) -> Sequence[Tensor]:
        """The matrix is Hermitian in both triangles. Eigenvalues rise."""
        # Once the eigenvalues have been shifted above zero, they are the singular values.
        columns = self.last_axis(x)
        dtype = self.adapter.dtype(x)
        size = self.vector_norm(self.abs(self.detach(x)), (columns - 1, columns), True, 2)
        shift = Term(self, size) * 2
        shifted = Term(self, x) + shift.cast(dtype) * Term(self, self.identity_like(x))
        vectors, values, _ = self.svd(shifted.tensor, False)
        values = self.subtract(values, self.squeeze(shift.tensor, (columns,)))
        return self.flip(values, (columns - 1,)), self.flip(vectors, (columns,))

    @_decomposes
    def eigvalsh(self: Functions, x: Tensor) -> Tensor:
        return self.eigh(x)[0]

    @required("complex")
    @kernel(INEXACT, keeps_dtype=False)
    def eig(self: Functions, x: Tensor) -> Sequence[Tensor]:
        """The results may be real where no eigenvalue is complex."""
        raise self.unsupported("linalg.eig")

    @kernel(INEXACT, keeps_dtype=False)
    def eigvals(self: Functions, x: Tensor) -> Tensor:
        return self.eig(x)[0]
