"""Refusing to read a tensor's values where that would cut its gradient unseen.

Values that reach Python, NumPy or another backend are constants there. That is a fault in two
places. Inside `xt.grad` and its kin, it is one for a tensor that depends on those being
differentiated. Inside `xt.portable`, it is one for any tensor that an autograd follows.

Whatever hands values to the user, or computes a result from them on the host, calls `check_read`
first. The library's own looks at values, which only choose a path or an error, do not.

The state is in ContextVars, so that an adapter can carry it into the thread of a backward pass.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from crosstensor._base.compilers import forbids_caches
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import ConversionError
from crosstensor._base.typing import Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter, unwrapped


class _Primal(NamedTuple):
    """A tensor with respect to which a gradient is being taken."""

    adapter: Adapter
    tensor: Tensor


_PRIMALS: ContextVar[tuple[_Primal, ...]] = ContextVar("crosstensor.primals", default=())
_IN_PORTABLE: ContextVar[bool] = ContextVar("crosstensor.portable", default=False)


@contextmanager
def differentiating(adapter: Adapter, tensors: Sequence[Tensor]) -> Iterator[None]:
    """Run a `with` block as a function whose gradient is taken with respect to some tensors."""
    if forbids_caches():  # No tensor has values there.
        yield
        return
    primals = [_Primal(adapter, x) for x in tensors]
    token = _PRIMALS.set((*_PRIMALS.get(), *primals))
    try:
        yield
    finally:
        _PRIMALS.reset(token)


def call_as_portable(
    function: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> Any:
    """Call the function of `xt.portable`."""
    if forbids_caches():
        return function(*args, **kwargs)
    token = _IN_PORTABLE.set(True)
    try:
        return function(*args, **kwargs)
    finally:
        _IN_PORTABLE.reset(token)


def is_inside_portable() -> bool:
    return not forbids_caches() and _IN_PORTABLE.get()


def is_differentiated(adapter: Adapter, x: Tensor) -> bool:
    """Tell whether a dense or sparse tensor has a gradient that a read of it must not cut."""
    if adapter.exchange.is_host or forbids_caches():
        return False
    primals = [primal.tensor for primal in _PRIMALS.get() if primal.adapter is adapter]
    is_portable = _IN_PORTABLE.get()
    if not (primals or is_portable) or adapter.dtype(x).kind not in INEXACT:
        return False
    if adapter.is_sparse(x):
        x = adapter.sparse.linked_values(x)
    if is_portable and adapter.tracing.is_recorded(x):
        return True
    return bool(primals) and adapter.tracing.depends_on(x, primals)


def check_read(value: Any, reading: str, instead: str = "compute with the tensor itself") -> None:
    """Raise ConversionError if `value` is a tensor or an Array that is being differentiated.

    Args:
        value: Anything. A list or a tuple is searched, and what is no tensor passes.
        reading: What is about to be done, as the subject of a sentence: "float()".
        instead: The way that keeps the gradient, which the message names first.
    """
    if forbids_caches() or not (_PRIMALS.get() or _IN_PORTABLE.get()):
        return
    if type(value) in (tuple, list):
        for entry in value:
            check_read(entry, reading, instead)
        return
    x = unwrapped(value)
    adapter = find_adapter(x)
    if adapter is not None and is_differentiated(adapter, x):
        raise ConversionError(
            f"{reading} would cut the gradient of this {adapter.name} tensor, which is being "
            f"differentiated; {instead}, make it a constant with "
            "xt.stop_gradient, hand it out of xt.grad with has_aux=True, or call another "
            "framework through xt.bridge"
        )
