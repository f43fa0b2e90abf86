"""The kernels of dense layers, embeddings and attention."""

import math

from crosstensor._base.dtypes import INTEGRAL, STANDARD
from crosstensor._base.typing import Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.declarations import kernel
from crosstensor._kernels.nn.activations import Activations
from crosstensor._kernels.nn.base import floating


class Products(Activations):
    """Leading axes are those of a batch."""

    @floating(0, 1)
    def project(self, rows: Tensor, weight: Tensor) -> Tensor:
        """Multiply a matrix by the transpose of another."""
        return self.functions.matmul(rows, self.functions.permute_dims(weight, (1, 0)))

    def linear(self, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        functions = self.functions
        *batch, width = functions.dims(x)
        if len(batch) == 1:
            return self.biased(self.project(x, weight), bias)
        rows = functions.reshape(x, [math.prod(batch), width])
        y = self.biased(self.project(rows, weight), bias)
        return functions.reshape(y, [*batch, functions.dims(weight)[0]])

    @kernel(STANDARD, "exact", (1,))
    def embedding(self, indices: Tensor, weight: Tensor, frozen: int | None) -> Tensor:
        """Look up rows. No gradient reaches the one numbered `frozen`."""
        functions = self.functions
        flat = functions.flatten(indices)
        rows = functions.take(weight, flat, 0)
        if frozen is not None:
            is_frozen = self.along(flat, 0, 2) == frozen
            rows = functions.where(is_frozen.tensor, functions.detach(rows), rows)
        if flat is indices:
            return rows
        return functions.reshape(rows, [*functions.dims(indices), functions.dims(weight)[1]])

    @kernel(INTEGRAL, "exact")
    def one_hot(self, indices: Tensor, classes: int) -> Tensor:
        """The indices and the result are of the index dtype."""
        functions = self.functions
        column = functions.expand_dims(indices, self.rank(indices))
        hits = functions.equal(column, functions.positions(classes, indices).tensor)
        return functions.cast(hits, functions.index_dtype())

    @floating(0, 1, 2, 3)
    def attention(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        mask: Tensor | None,
        is_causal: bool,
        scale: float | None,
    ) -> Tensor:
        """The mask is added to the scores. It is None where the attention is causal."""
        functions = self.functions
        queries = self.term(query)
        if scale is None:
            width = functions.measure(functions.dims(query)[-1], queries)
            queries = queries * (1 / t.sqrt(width))
        else:
            queries = queries * scale
        scores = functions.matmul(queries.tensor, functions.moveaxis(key, -1, -2))
        last = self.rank(scores) - 1
        if mask is None:
            if is_causal:
                scores = self.causal(scores, query, key)
            return functions.matmul(self.softmax(scores, last), value)

        # A query that sees no key gives zeros. Its softmax would be NaN, in the gradient too.
        masked = self.term(scores) + self.term(mask)
        sees_nothing = self.peak(masked.tensor, last) == -math.inf
        weights = self.softmax(t.where(sees_nothing, 0, masked).tensor, last)
        return t.where(sees_nothing, 0, self.term(functions.matmul(weights, value))).tensor

    def causal(self, scores: Tensor, query: Tensor, key: Tensor) -> Tensor:
        """Put -inf wherever a key comes later than its query."""
        functions = self.functions
        queries = functions.positions(functions.dims(query)[-2], query)
        keys = functions.positions(functions.dims(key)[-2], key)
        is_later = keys > self.along(queries.tensor, 0, 2)
        return t.where(is_later, -math.inf, self.term(scores)).tensor
