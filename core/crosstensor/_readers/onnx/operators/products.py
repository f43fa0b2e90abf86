"""Products and dense layers."""

import crosstensor as xt
from crosstensor import nn
from crosstensor._base.typing import Tensor
from crosstensor._graph.tensors import cast_like, dims
from crosstensor._readers.onnx.operators.table import Apply, arithmetic, operator, plain, unchecked

arithmetic(MatMul=xt.matmul)
plain(Det=xt.linalg.det)


@operator("Gemm")
def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor = None,
    *,
    alpha: float,
    beta: float,
    transA: int,  # noqa: N803
    transB: int,  # noqa: N803
    apply: Apply = unchecked,
) -> Tensor:
    if transA:
        a = xt.matrix_transpose(a)
    is_float = xt.dtype(a).kind == "float"
    columns = dims(b)[0 if transB else 1]
    is_bias = c is None or (beta == 1 and dims(c) == (columns,))
    if is_float and alpha == 1 and is_bias:
        return nn.linear(a, b if transB else xt.matrix_transpose(b), c)

    if transB:
        b = xt.matrix_transpose(b)
    if not is_float:  # Whole factors keep integers from being rounded to floats.
        alpha = int(alpha) if alpha.is_integer() else alpha
        beta = int(beta) if beta.is_integer() else beta
    y = apply(xt.matmul, a, b)
    if alpha != 1:
        y = apply(xt.multiply, y, alpha)
    if c is not None and beta != 0:
        addend = c if beta == 1 else apply(xt.multiply, c, beta)
        y = apply(xt.add, y, addend)
    return cast_like(y, a)


@operator("Einsum")
def einsum(*xs: Tensor, equation: str, apply: Apply = unchecked) -> Tensor:
    return cast_like(apply(xt.einsum, equation.replace(" ", ""), *xs), xs[0])
