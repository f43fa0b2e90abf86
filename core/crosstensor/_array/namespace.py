"""The array API namespace of one backend.

It is an object that has `xt`'s array functions as attributes. Most are the functions themselves.
Those that make a tensor from nothing select the backend first. The namespace of an Array also wraps
what these make; the others give Arrays when they are given Arrays.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import update_wrapper
from typing import Any

import crosstensor
from crosstensor import _functions, fft, linalg
from crosstensor._array.base import ArrayBase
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


class _OnBackend:
    """The functions of a module. Those that ask for the selected backend get this one."""

    def __init__(self, adapter: Adapter, array_class: type[ArrayBase] | None) -> None:
        self._adapter = adapter
        self._backend = adapter.name
        self._array_class = array_class

    def _namespace(self) -> Any:
        """Return the namespace to which this object belongs."""
        return _cached(self._adapter, self._array_class)

    def _finished(self, tensor: Tensor) -> Tensor:
        """Return a new tensor as this namespace gives it."""
        if self._array_class is None or isinstance(tensor, ArrayBase):
            return tensor
        return self._array_class(tensor)


def _with_functions(
    module: Any, names: Iterable[str]
) -> Callable[[type[_OnBackend]], type[_OnBackend]]:
    """Give a class each of a module's names that it does not define itself."""

    def bind(cls: type[_OnBackend]) -> type[_OnBackend]:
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
    def method(self: _OnBackend, /, *args: Any, **options: Any) -> Any:
        with use(self._backend):
            return self._finished(function(*args, **options))

    update_wrapper(method, function)
    own = inspect.signature(function)
    first = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    vars(method)["__signature__"] = own.replace(parameters=[first, *own.parameters.values()])
    return method


def _array_names() -> Iterator[str]:
    """Yield the package's constants, and those of its functions that the chapters define."""
    yield from ("__array_api_version__", "e", "inf", "nan", "newaxis", "pi")
    for name in crosstensor.__all__:
        member = inspect.unwrap(vars(_functions).get(name, object))
        home = member.__globals__["__name__"] if inspect.isfunction(member) else ""
        if home.startswith(_functions.__name__):
            yield name


@_with_functions(fft, fft.__all__)
class _Fourier(_OnBackend):
    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._namespace(), "fft")


@_with_functions(crosstensor, _array_names())
class Namespace(_OnBackend):
    """crosstensor's array functions, creating tensors on one backend, and that backend's dtypes."""

    def __init__(self, adapter: Adapter, array_class: type[ArrayBase] | None = None) -> None:
        super().__init__(adapter, array_class)
        self.__name__ = f"crosstensor[{adapter.name}]"
        self.linalg = linalg
        self.fft = _Fourier(adapter, array_class)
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
            return self._finished(to(obj, self._backend, dtype=dtype, device=device, copy=copy))
        with use(self._backend):
            made = _functions.asarray(obj, dtype=dtype, device=device, copy=copy)
            return self._finished(to(made, self._backend))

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
        return crosstensor.namespace, (self._backend,)

    def __repr__(self) -> str:
        return f"crosstensor.namespace({self._backend!r})"


class _ArrayInfo(Info):
    def __init__(self, adapter: Adapter) -> None:
        super().__init__(adapter)
        self._dtype = lambda dtype: dtype.dtype
        self._device = str


class ArrayNamespace(Namespace):
    """The same functions, making Arrays. Its dtypes are NumPy's, and its devices are names."""

    def __init__(self, adapter: Adapter, array_class: type[ArrayBase]) -> None:
        super().__init__(adapter, array_class)
        self.__name__ = f"crosstensor.Array[{adapter.name}]"

    def _dtype(self, dtype: DType) -> Any:
        return dtype.dtype

    def __array_namespace_info__(self) -> Info:
        return _ArrayInfo(self._adapter)

    def __reduce__(self) -> tuple[Any, ...]:
        return crosstensor.namespace, (self.asarray(0),)

    def __repr__(self) -> str:
        return f"<the namespace of crosstensor's Arrays on {self._backend}>"


_REVISIONS = ("2021.12", "2022.12", "2023.12", "2024.12", _functions.__array_api_version__)
_cache: dict[tuple[Adapter, type[ArrayBase] | None, frozenset[str]], Namespace] = {}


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
        return _cached(adapter_named(tensor_or_name), None)
    if isinstance(tensor_or_name, ArrayBase):
        return tensor_or_name.__array_namespace__()  # type: ignore[attr-defined]
    return _cached(adapter_of(unwrapped(tensor_or_name)), None)


def namespace_for_arrays(
    array_class: type[ArrayBase], adapter: Adapter, revision: str | None
) -> Namespace:
    """Serve as `Array.__array_namespace__`."""
    if revision not in (None, *_REVISIONS):
        raise ValueError(f"there is no revision {revision!r}; use one of: {', '.join(_REVISIONS)}")
    return _cached(adapter, array_class)


def _cached(adapter: Adapter, array_class: type[ArrayBase] | None) -> Namespace:
    if forbids_caches():
        return _new(adapter, array_class)
    missing_dtypes = frozenset(adapter.inventory.missing_dtypes())  # JAX's depend on a setting.
    key = adapter, array_class, missing_dtypes
    if key not in _cache:
        _cache[key] = _new(adapter, array_class)
    return _cache[key]


def _new(adapter: Adapter, array_class: type[ArrayBase] | None) -> Namespace:
    return Namespace(adapter) if array_class is None else ArrayNamespace(adapter, array_class)
