"""Moving one sparse tensor to another backend: it crosses as indices, values and a shape."""

from typing import Any

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.reads import check_read
from crosstensor._transfer.dense import cannot_leave, destination, move_dense, needs_copy
from crosstensor._transfer.narrowing import holding_dtype
from crosstensor._transfer.targets import Target


def move_sparse(
    source: Adapter,
    x: Tensor,
    target: Adapter,
    device: str | None,
    dtype: DType | None,
    copy: bool | None,
) -> Tensor:
    """Return `x` as a sparse tensor of `target`, in its own format if the target has that."""
    if copy is False:
        raise needs_copy("a sparse tensor is rebuilt when it changes backend")
    if source.dtype(x).kind == "other":
        raise cannot_leave(source, source.dtype(x))
    check_read(x, f"a move to {target.name}")
    x = source.sparse.settled(x)
    entries = source.sparse.entries(x)
    if entries is None:
        raise source.tracing.no_value()
    shape: Any = source.static_shape(x)
    format = target.sparse.choose_format(shape, source.sparse.format(x))
    # Duplicates are summed first, so that what has to fit the target's dtype is their sum.
    columns, values = source.sparse.ordered(*entries, shape)
    dtype = dtype or holding_dtype(source, values, target, target.sparse.missing_dtypes)
    device = destination(target, source.device(x), device)
    values = move_dense(source, values, Target(target, device, dtype))
    return target.sparse.build(columns, values, shape, format)
