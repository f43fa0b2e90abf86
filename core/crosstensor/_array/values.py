"""Reading an Array's values on the host, where that loses nothing silently."""

from __future__ import annotations

from typing import Any

import numpy as np

from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import ConversionError
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of
from crosstensor._runtime.reads import check_read, is_inside_portable
from crosstensor._runtime.scope import enclosing
from crosstensor._transfer.densify import to_dense

_USE_THE_SHIM = "import crosstensor.shims.numpy as np, which makes Arrays"


def read(x: Tensor) -> HostArray:
    """Return the values of a tensor, for a caller that has asked for them in so many words."""
    check_read(x, "reading its values")
    return adapter_of(x).to_numpy(to_dense(x))


def peek(x: Tensor) -> HostArray:
    """Return the values for a use that has no gradient to lose: a truth, an int or a text."""
    adapter = adapter_of(x)
    return adapter.to_numpy(_readable(adapter, to_dense(x)))


def known(x: Tensor) -> HostArray | None:
    """Return the values for printing, or None if they would have to be computed or densified."""
    adapter = adapter_of(x)
    return None if adapter.is_sparse(x) else adapter.tracing.value(_readable(adapter, x))


def _readable(adapter: Adapter, x: Tensor) -> Tensor:
    """Take a dense tensor out of the tracer in which a framework may follow its gradient."""
    tracing = adapter.tracing
    if tracing.is_traced(x) and tracing.is_recorded(x):
        return adapter.functions.detach(x)
    return x


def handed_to_numpy(x: Tensor) -> HostArray:
    """Return the values for NumPy, which asks whenever it does not know what else to do."""
    check_may_leave(x, "NumPy")
    return adapter_of(x).to_numpy(to_dense(x))


def check_may_leave(x: Tensor, taker: str) -> None:
    """Refuse to hand values to code that asks for them unbidden, if that would lose anything."""
    adapter = adapter_of(x)
    if adapter.exchange.is_host:
        return
    check_read(x, taker, _USE_THE_SHIM)
    advice = f'{_USE_THE_SHIM}, or move it on purpose with xt.to(x, "numpy")'
    if is_inside_portable():
        raise ConversionError(
            f"{taker} would take this Array off {adapter.name}, inside xt.portable; {advice}"
        )
    if not adapter.is_sparse(x) and _is_followed(adapter, x):
        raise ConversionError(
            f"{taker} would cut this {adapter.name} Array off from its gradient or its graph; "
            f"{advice}"
        )


def _is_followed(adapter: Adapter, x: Tensor) -> bool:
    """Tell whether a gradient or a graph follows what is computed from a tensor."""
    tracing = adapter.tracing
    if tracing.is_traced(x):  # A lazy tensor can be computed, and `to_numpy` refuses any other.
        return tracing.is_compiling() or any([name != "vjp" for name in enclosing()])
    return adapter.dtype(x).kind in INEXACT and tracing.is_recorded(x)


def number(x: Tensor, cls: type) -> Any:
    """Serve as `__float__` and its like, which NumPy also calls for `ndarray[i] = a`."""
    if type(x) is np.ndarray and not disguises_arrays():
        values = x
    elif cls in (bool, int):
        values = peek(x)
    else:
        check_read(x, f"{cls.__name__}(), math or a NumPy array", _USE_THE_SHIM)
        values = adapter_of(x).to_numpy(to_dense(x))
    if values.size != 1:
        problem = f"an Array of shape {values.shape} is no single {cls.__name__}"
        if cls is bool:
            raise ValueError(f"{problem}; use .any() or .all()")
        raise TypeError(f"{problem}; pick an element, or use .tolist()")
    return cls(values.item())


def pickled(x: Tensor) -> Tensor:
    """Return what a pickle holds of a tensor: its values, or itself if it is sparse or a graph."""
    check_read(x, "pickling")
    adapter = adapter_of(x)
    if adapter.is_sparse(x) or adapter.tracing.is_traced(x):
        return x
    return adapter.to_numpy(x)


def as_array(x: Tensor, dtype: Any, copy: bool | None, *, is_in_c_order: bool) -> HostArray:
    """Serve as `__array__`. Unless it is a copy, the array is read-only."""
    values = handed_to_numpy(x)
    is_cast = dtype is not None and values.dtype != dtype
    if copy is False and (is_cast or adapter_of(x).exchange.view(x) is None):
        raise ConversionError("this Array has no memory that NumPy can share; pass copy=None")
    if copy or is_cast:
        return np.array(values, dtype)
    if not is_in_c_order and copy is None and values.flags.c_contiguous:
        # So `np.ascontiguousarray(a.T)` makes a copy that can be written to, as of an ndarray.
        values = np.asfortranarray(values).reshape(values.shape)
    view = values.view()
    view.flags.writeable = False
    return view


def shown(name: str, x: Tensor) -> str:
    """Serve as `__repr__`. Nothing lazy is computed."""
    adapter = adapter_of(x)
    values = known(x)
    if values is None:
        body = "<sparse>" if adapter.is_sparse(x) else "<not computed>"
    else:
        body = np.array2string(values, separator=", ", prefix=f"{name}(")
    if values is None or values.size == 0 or "..." in body:
        body += f", shape={adapter.static_shape(x)}"
    details = f"backend={adapter.name!r}, dtype={adapter.dtype(x)}, device={adapter.device(x)!r}"
    return f"{name}({body}, {details})"
