"""The array API namespace, bound to one backend."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from crosstensor import _dtypes, _functions
from crosstensor._compilers import exempt_from_rewriting, under_dynamo
from crosstensor._dispatch import adapter_of, find_adapter
from crosstensor._protocol import Adapter
from crosstensor._registry import adapter_named
from crosstensor._selection import use
from crosstensor._transfer.to import to
from crosstensor._typing import Tensor

_CREATION = ("full", "zeros")


class Namespace:
    """crosstensor's array functions, creating tensors on one backend, and that backend's dtypes."""

    def __init__(self, adapter: Adapter) -> None:
        self._backend = adapter.name
        self.__name__ = f"crosstensor[{adapter.name}]"
        for name in _functions.__all__:
            function = getattr(_functions, name)
            if name != "asarray":
                setattr(
                    self, name, _bound(function, adapter.name) if name in _CREATION else function
                )
        for name, dtype in _dtypes.DTYPES.items():
            if adapter.inventory.holds(dtype):
                setattr(self, name, adapter.inventory.native_dtype(dtype))

    def asarray(self, obj: object, /, **options: Any) -> Tensor:
        """As `xt.asarray`, except that another framework's tensor is moved here too."""
        owner = find_adapter(obj)
        if owner is not None and owner.name != "numpy" and "like" not in options:
            return to(obj, self._backend, **options)
        with use(self._backend):
            return to(_functions.asarray(obj, **options), self._backend)

    def __repr__(self) -> str:
        return f"crosstensor.namespace({self._backend!r})"


def _bound(function: Callable[..., Tensor], backend: str) -> Callable[..., Tensor]:
    def create(*args: Any, **options: Any) -> Tensor:
        with use(backend):
            return function(*args, **options)

    if not under_dynamo():
        update_wrapper(create, function)
    return create


exempt_from_rewriting([Namespace.asarray])

_cache: dict[tuple[Adapter, frozenset[str]], Namespace] = {}


def namespace(tensor_or_name: Tensor | str, /) -> Any:
    """Return the array API namespace of a backend, importing its framework.

    Its functions create tensors on that backend, and its dtypes are the framework's own.

    >>> xp = xt.namespace("numpy")
    >>> xp.zeros(2, dtype=xp.int8)
    array([0, 0], dtype=int8)
    """
    is_name = isinstance(tensor_or_name, str)
    adapter = adapter_named(tensor_or_name) if is_name else adapter_of(tensor_or_name)
    if under_dynamo():
        return Namespace(adapter)
    key = adapter, frozenset(adapter.inventory.missing_dtypes())  # JAX's depend on a setting.
    if key not in _cache:
        _cache[key] = Namespace(adapter)
    return _cache[key]
