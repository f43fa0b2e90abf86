"""What the functions of `xt.linalg` share: reading matrices, and failing alike on bad ones."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import numpy as np

from crosstensor._base.compilers import disguises_arrays, is_interpreted
from crosstensor._base.dtypes import INEXACT, DType
from crosstensor._base.errors import Error, ShapeError
from crosstensor._base.typing import Tensor
from crosstensor._calls.call import Call
from crosstensor._calls.operands import Operand
from crosstensor._kernels import terms as t
from crosstensor._kernels.corrections import are_finite
from crosstensor._kernels.terms import Term
from crosstensor._runtime.adapter import Adapter
from crosstensor.capabilities._transforms import UntraceableError


def matrices(
    call: Call, x: Operand, kinds: Collection[str] = INEXACT, *, square: bool = False
) -> DType:
    """Check a stack of matrices, and return the dtype in which the plan gets it."""
    dtype = call.promote(kinds, x)
    dims = x.dims
    if len(dims) < 2:
        raise ShapeError(f"{call.name} takes matrices, not shape {dims}; give two axes or more")
    if square and None not in dims[-2:] and dims[-2] != dims[-1]:
        raise ShapeError(
            f"{call.name} takes square matrices, not shape {dims}; make the last two axes equal"
        )
    return dtype


def is_finite(adapter: Adapter, x: Tensor) -> bool:
    """Tell whether the host can see that a tensor is free of NaN and infinity."""
    values = adapter.functions.host_values(x)
    return values is not None and are_finite(values)


def _has_nonfinite(adapter: Adapter, x: Tensor) -> Tensor:
    """Return a 0-d tensor that tells whether `x` has NaN or an infinity."""
    functions = adapter.functions
    is_wrong = t.invert(t.isfinite(Term(functions, functions.detach(x))))
    return functions.any(is_wrong.tensor, None, False)


def needs_check(adapter: Adapter, x: Tensor) -> bool:
    """Tell whether a check of a matrix would be honoured, and is not left to its kernel."""
    return not adapter.functions.is_lazy and adapter.functions.can_check(x)


def matrix_error(message: str) -> Exception:
    """Return NumPy's error for a bad matrix."""
    # A compiler that disguises NumPy cannot make its errors, and does not use them.
    return ValueError(message) if disguises_arrays() else np.linalg.LinAlgError(message)


def check_finite(name: str, adapter: Adapter, x: Tensor) -> None:
    """Refuse a matrix that each LAPACK has its own way to fail on."""
    if not is_finite(adapter, x) and needs_check(adapter, x):
        message = f"{name} got a matrix with NaN or infinity; give finite ones"
        adapter.functions.refuse_if(_has_nonfinite(adapter, x), matrix_error(message))


def checked(
    adapter: Adapter,
    compute: Callable[[], Tensor],
    is_at_fault: Callable[[], Tensor] | None,
    message: str,
) -> Any:
    """Run a kernel that reports a bad matrix by an error on some backends, and by NaN on others.

    `is_at_fault` gives a 0-d tensor, which tells whether the matrix is the cause of such a NaN.
    """
    functions = adapter.functions
    failures: tuple[type[Exception], ...] = np.linalg.LinAlgError, *functions.failures
    try:
        result = compute()
        is_fine = is_finite(adapter, result)  # A lazy kernel fails only as its result is read.
    except failures as error:
        if isinstance(error, Error):
            raise
        raise np.linalg.LinAlgError(message) from error
    # torch's kernels raise by themselves, in compiled code too.
    if not (is_fine or is_interpreted()) and needs_check(adapter, result):
        is_wrong = _has_nonfinite(adapter, result)
        if is_at_fault is not None:
            is_wrong = _and_then(adapter, is_wrong, is_at_fault)
        functions.refuse_if(is_wrong, matrix_error(message))
    return result


def _and_then(adapter: Adapter, first: Tensor, second: Callable[[], Tensor]) -> Tensor:
    """Combine two 0-d conditions. If it can, a graph works out the second only where needed."""
    if adapter.tracing.is_compiling():
        with suppress(UntraceableError):
            return adapter.transforms.branch(first, lambda: [second()], lambda: [first])[0]
    return adapter.functions.bitwise_and(first, second())
