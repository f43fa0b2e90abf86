"""The array API namespace, bound to one backend."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import update_wrapper
from typing import Any

from crosstensor import _functions, fft, linalg
from crosstensor._array.array import Array
from crosstensor._base import dtypes
from crosstensor._base.compilers import exempt_from_rewriting, forbids_caches
from crosstensor._base.dtypes import DType
from crosstensor._base.typing import DeviceLike, DTypeLike, Tensor
from crosstensor._functions.data_types import FloatInfo, IntegerInfo
from crosstensor._functions.inspection import Info
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.registry import adapter_named
from crosstensor._runtime.selection import use
from crosstensor._transfer.to import to

# What these give depends on the selected backend, and not on a tensor.
_SELECTING = {
    *("arange", "empty", "eye", "from_dlpack", "full", "linspace", "ones", "zeros"),
    *("fftfreq", "rfftfreq"),
}


class _Bound:
    """The functions of a module. Those that ask for the selected backend get this one."""

    def __init__(self, adapter: Adapter) -> None:
        self._adapter, self._backend = adapter, adapter.name

    def _made(self, tensor: Tensor) -> Tensor:
        return tensor


def _binding(module: Any, names: Iterable[str]) -> Callable[[type[_Bound]], type[_Bound]]:
    def bind(cls: type[_Bound]) -> type[_Bound]:
        for name in set(names) - set(vars(cls)):
            member = getattr(module, name)
            exempt_from_rewriting([member])
            if name in _SELECTING:
                setattr(cls, name, _selecting(member))
            else:
                setattr(cls, name, staticmethod(member) if callable(member) else member)
        exempt_from_rewriting(vars(cls).values())
        return cls

    return bind


def _selecting(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: _Bound, /, *args: Any, **options: Any) -> Any:
        with use(self._backend):
            return self._made(function(*args, **options))

    update_wrapper(method, function)
    own = inspect.signature(function)
    first = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    vars(method)["__signature__"] = own.replace(parameters=[first, *own.parameters.values()])
    return method


def _array_names() -> Iterator[str]:
    """Yield the package's constants, and those of its functions that the chapters define."""
    yield from ("__array_api_version__", "e", "inf", "nan", "newaxis", "pi")
    for name in sys.modules["crosstensor"].__all__:
        member = inspect.unwrap(vars(_functions).get(name, object))
        home = member.__globals__["__name__"] if inspect.isfunction(member) else ""
        if home.startswith(_functions.__name__):
            yield name


@_binding(fft, fft.__all__)
class _Fourier(_Bound):
    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (namespace(self._backend), "fft")


@_binding(_functions, _array_names())
class Namespace(_Bound):
    """crosstensor's array functions, creating tensors on one backend, and that backend's dtypes."""

    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter)
        self.__name__ = f"crosstensor[{adapter.name}]"
        self.linalg, self.fft = linalg, _Fourier(adapter)
        for name, dtype in dtypes.DTYPES.items():
            setattr(self, name, self._dtype(dtype) if adapter.inventory.holds(dtype) else dtype)

    def _dtype(self, dtype: DType) -> Any:
        return self._adapter.inventory.native_dtype(dtype)

    def __array_namespace_info__(self) -> Info:
        """As `xt.__array_namespace_info__`, for this backend."""
        return Info(self._adapter)

    def asarray(
        self,
        obj: object,
        /,
        *,
        dtype: DTypeLike = None,
        device: DeviceLike = None,
        copy: bool | None = None,
    ) -> Tensor:
        """As `xt.asarray`, except that another framework's tensor is moved here too."""
        owner = find_adapter(unwrapped(obj))
        if owner is not None and not owner.exchange.is_host:
            return self._made(to(obj, self._backend, dtype=dtype, device=device, copy=copy))
        with use(self._backend):
            made = _functions.asarray(obj, dtype=dtype, device=device, copy=copy)
            return self._made(to(made, self._backend))

    def result_type(self, *arrays_and_dtypes: Any) -> Any:
        """As `xt.result_type`, giving the framework's own dtype."""
        with use(self._backend):
            return self._dtype(_functions.result_type(*arrays_and_dtypes))

    def finfo(self, type: DTypeLike | Tensor, /) -> FloatInfo:
        """As `xt.finfo`, giving the framework's own dtype."""
        info = _functions.finfo(type)
        return FloatInfo(*info[:-1], self._dtype(info.dtype))

    def iinfo(self, type: DTypeLike | Tensor, /) -> IntegerInfo:
        """As `xt.iinfo`, giving the framework's own dtype."""
        info = _functions.iinfo(type)
        return IntegerInfo(*info[:-1], self._dtype(info.dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        return namespace, (self._backend,)

    def __repr__(self) -> str:
        return f"crosstensor.namespace({self._backend!r})"


class _MakingArrays(_Bound):
    def _made(self, tensor: Tensor) -> Array:
        return tensor if isinstance(tensor, Array) else Array(tensor)


class _ArrayFourier(_MakingArrays, _Fourier):
    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (namespace_for_arrays(self._adapter), "fft")


class _ArrayInfo(Info):
    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter)
        self._dtype, self._device = lambda dtype: dtype.dtype, str


class ArrayNamespace(_MakingArrays, Namespace):
    """The same functions, making Arrays. Its dtypes are NumPy's, and its devices are names."""

    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter)
        self.__name__, self.fft = f"crosstensor.Array[{adapter.name}]", _ArrayFourier(adapter)

    def _dtype(self, dtype: DType) -> Any:
        return dtype.dtype

    def __array_namespace_info__(self) -> Info:
        return _ArrayInfo(self._adapter)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._backend,)

    def __repr__(self) -> str:
        return f"<the namespace of crosstensor's Arrays on {self._backend}>"


_REVISIONS = ("2021.12", "2022.12", "2023.12", "2024.12", _functions.__array_api_version__)
_cache: dict[tuple[type[Namespace], Adapter, frozenset[str]], Namespace] = {}


def namespace(tensor_or_name: Tensor | str, /) -> Any:
    """Return the array API namespace of a backend, importing its framework.

    Its functions create tensors on that backend, and its dtypes are the framework's own. One that
    the backend lacks is the neutral dtype, in which no tensor can be made there. The namespace of
    an `xt.Array` makes Arrays.

    >>> xp = xt.namespace("numpy")
    >>> xp.zeros(2, dtype=xp.int8)
    array([0, 0], dtype=int8)
    """
    if isinstance(tensor_or_name, str):
        return _bound(Namespace, adapter_named(tensor_or_name))
    cls = ArrayNamespace if isinstance(tensor_or_name, Array) else Namespace
    return _bound(cls, adapter_of(unwrapped(tensor_or_name)))


def namespace_for_arrays(adapter: Adapter, revision: str | None = None) -> Namespace:
    """Serve as `Array.__array_namespace__`."""
    if revision not in (None, *_REVISIONS):
        raise ValueError(f"there is no revision {revision!r}; use one of: {', '.join(_REVISIONS)}")
    return _bound(ArrayNamespace, adapter)


def _unpickled(backend: str) -> Namespace:
    return namespace_for_arrays(adapter_named(backend))


def _bound(cls: type[Namespace], adapter: Adapter) -> Namespace:
    if forbids_caches():
        return cls(adapter)
    key = cls, adapter, frozenset(adapter.inventory.missing_dtypes())  # JAX's depend on a setting.
    if key not in _cache:
        _cache[key] = cls(adapter)
    return _cache[key]
