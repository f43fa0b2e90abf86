"""Functions that make a tensor."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from crosstensor import shapes
from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_lengths
from crosstensor._base.dtypes import STANDARD, DType
from crosstensor._base.errors import ConversionError, a_type
from crosstensor._base.shape import Shape
from crosstensor._base.typing import DeviceLike, Dimension, DTypeLike, HostArray, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import Dimensions, are_lengths, owner_of_dimension, read_shape
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import fitted, kind_of_class, number_kind, quick_fitter
from crosstensor._calls.operands import LIKE, NUMBER, TENSOR, VALUE, Operand
from crosstensor._functions import literals
from crosstensor._functions.joining import stack
from crosstensor._functions.shaping import broadcast_to
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import (
    adapter_of,
    described,
    find_adapter,
    unwrapped,
    unwrapped_leaves,
)
from crosstensor._runtime.selection import selected_adapter
from crosstensor._runtime.wrappers import Wrapper, rewrapping
from crosstensor._transfer.targets import Target, read_device, read_dtype
from crosstensor._transfer.to import move


def asarray(
    obj: object,
    /,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    copy: bool | None = None,
    like: Tensor = None,
) -> Tensor:
    """Put Python data or a NumPy array on the backend of `like`, or on the selected one.

    Python numbers take the backend's default dtypes. Another framework's tensor, or a list that
    holds such tensors, stays on its own backend unless `like` is given. `copy` is as in `to`.

    >>> xt.asarray([[1, 2], [3, 4]], dtype="float32")
    array([[1., 2.],
           [3., 4.]], dtype=float32)
    """
    dtype = read_dtype(dtype)
    device = read_device(device)
    native = unwrapped(obj)
    native_like = None if like is None else described(like)
    result = _as_tensor(native, dtype, device, copy, native_like)
    if isinstance(obj, Wrapper):
        is_unchanged = result is native and not copy
        return obj if is_unchanged else obj._converted(result, dtype)
    if isinstance(like, Wrapper):
        return like._made_beside(result, native if dtype is None else None)
    return result


def _as_tensor(
    obj: Any, dtype: DType | None, device: str | None, copy: bool | None, like: Tensor
) -> Tensor:
    """Do the work of `asarray`, on arguments that have been read and unwrapped."""
    source = find_adapter(obj)
    if source is None:
        if isinstance(obj, (list, tuple, range)) or number_kind(obj) is not None:
            if copy is False:
                raise ConversionError("Python data cannot be shared; pass copy=None to copy it")
            obj = _from_python(obj, dtype, like)
            copy = None  # It is new already.
            if isinstance(obj, Wrapper):
                return asarray(obj, dtype=dtype, device=device, like=like)
        else:
            obj = _from_array_like(obj)
        source = adapter_of(obj)

    if like is not None:
        adapter = adapter_of(like)
        target = Target(adapter, device or adapter.device(like), dtype)
        return adapter.functions.conform(move(source, obj, target, copy), like)
    if not source.exchange.is_host:  # A framework's tensor stays on its backend.
        return move(source, obj, Target(source, device, dtype), copy)
    adapter = selected_adapter()
    if isinstance(obj, np.generic):
        obj = np.asarray(obj)
    target = Target(adapter, device or adapter.inventory.default_device(), dtype)
    return move(source, obj, target, copy)


def zeros(
    shape: Dimension | Sequence[Dimension],
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    like: Tensor = None,
) -> Tensor:
    """Make a tensor of zeros, by default of the backend's default float.

    `like` gives the backend and the device, and a run-time scalar in the shape gives the backend.
    Without either, the selected backend is used.

    >>> xt.zeros((2, 3), dtype="int8")
    array([[0, 0, 0],
           [0, 0, 0]], dtype=int8)
    """
    return _filled("zeros", (like, shape, 0.0), creator(like), dtype, device)


def full(
    shape: Dimension | Sequence[Dimension],
    fill_value: complex,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    like: Tensor = None,
) -> Tensor:
    """Make a tensor filled with a number or a 0-d tensor, by default in the dtype for that value.

    `like` is as in `zeros`.

    >>> xt.full((2, 2), 7)
    array([[7, 7],
           [7, 7]])
    """
    return _filled("full", (like, shape, fill_value), creator(like), dtype, device)


@planned(LIKE, VALUE, VALUE)
def _filled(
    call: Call,
    like: Operand,
    shape: Operand,
    value: Operand,
    adapter: Adapter,
    asked: DTypeLike,
    device: DeviceLike,
) -> Plan:
    """Plan for a shape of ints and a plain number. All else goes to `_fill_carefully`."""
    functions = adapter.functions
    is_zeros = call.name == "zeros"
    asked = read_dtype(asked)

    def careful(like: Tensor, shape: Any, value: Any) -> Tensor:
        return _fill_carefully(shape, value, asked, device, like, is_zeros)

    kind = kind_of_class(value.cls) if value.cls in (bool, int, float) else None
    if kind is None or (kind == "int" and asked is None):  # An int's size may decide the dtype.
        return careful
    if asked is None:
        call.default_float()
    dtype = literals.dtype_for([], kind, asked, adapter)
    fit = quick_fitter(value.cls, dtype) or (lambda value: fitted(value, dtype))
    device_for = _device_chooser(adapter, device)

    def plan(like: Tensor, shape: Any, value: Any) -> Tensor:
        if not are_lengths(shape):
            return careful(like, shape, value)
        if is_zeros:
            new = functions.zeros(shape, dtype, device_for(like))
        else:
            new = functions.full(shape, fit(value), dtype, device_for(like))
        return new if like is None else functions.conform(new, like)

    return plan


def _fill_carefully(
    shape: Any,
    fill_value: Any,
    dtype: DType | None,
    device: DeviceLike,
    like: Tensor,
    is_zeros: bool,
) -> Tensor:
    adapter, read = sized_on(shape, like, creator(like))
    dims = read.given
    known = shapes.fill(read.known)
    if is_zeros:
        dtype = adapter.inventory.require(dtype or adapter.inventory.default_float())
        result = adapter.functions.zeros(dims, dtype, _device_of_new(adapter, device, like))
        return _conformed(adapter, result, known, like)

    owner = find_adapter(fill_value)
    if owner is not None and not isinstance(fill_value, np.generic) and owner.rank(fill_value) == 0:
        if like is None and not owner.exchange.is_host:
            like = fill_value
        value = asarray(fill_value, dtype=dtype, device=device, like=like)
        return adapter_of(value).functions.copy(broadcast_to(value, dims))

    if isinstance(fill_value, np.generic) and number_kind(fill_value) is None:
        dtype = dtype or adapter.inventory.nearest(dtypes.of_numpy(fill_value.dtype))
        fill_value = fill_value.item()
    kind = number_kind(fill_value)
    if kind is None:
        raise TypeError(
            f"a fill value is a number or a 0-d tensor, not {a_type(fill_value)}; use xt.tile"
        )
    dtype = literals.dtype_for([fill_value], kind, dtype, adapter)
    number = fitted(fill_value, dtype)
    result = adapter.functions.full(dims, number, dtype, _device_of_new(adapter, device, like))
    return _conformed(adapter, result, known, like)


def ones(
    shape: Dimension | Sequence[Dimension],
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    like: Tensor = None,
) -> Tensor:
    """Make a tensor of ones. The arguments are those of `zeros`.

    >>> xt.ones(2)
    array([1., 1.])
    """
    return _filled("ones", (like, shape, 1.0), creator(like), dtype, device)


def empty(
    shape: Dimension | Sequence[Dimension],
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    like: Tensor = None,
) -> Tensor:
    """Make a tensor whose values do not matter. The arguments are those of `zeros`.

    >>> xt.empty((2, 3)).shape
    (2, 3)
    """
    return _filled("zeros", (like, shape, 0.0), creator(like), dtype, device)


def zeros_like(x: TensorT, /, *, dtype: DTypeLike = None, device: DeviceLike = None) -> TensorT:
    """Make a tensor of zeros with the shape of another, and by default its dtype and device.

    >>> xt.zeros_like(xt.asarray([1, 2]))
    array([0, 0])
    """
    return _zeros_like("zeros_like", x, dtype, device)


@planned(TENSOR)
def _zeros_like(call: Call, x: Operand, dtype: DTypeLike, device: DeviceLike) -> Plan:
    shape_of = call.adapter.tracing.shape
    dtype = read_dtype(x.dtype if dtype is None else dtype)
    if dtype is x.dtype and device is None:
        return call.kernel("zeros_like", dtype)
    return lambda x: zeros(shape_of(x), dtype=dtype, device=device, like=x)


def full_like(
    x: TensorT, /, fill_value: complex, *, dtype: DTypeLike = None, device: DeviceLike = None
) -> TensorT:
    """As `zeros_like`, filled with a number or a 0-d tensor.

    >>> xt.full_like(xt.asarray([1.5, 2.5]), 7)
    array([7., 7.])
    """
    return _full_like("full_like", x, fill_value, dtype, device)


@planned(TENSOR, VALUE)
def _full_like(
    call: Call, x: Operand, value: Operand, dtype: DTypeLike, device: DeviceLike
) -> Plan:
    shape_of = call.adapter.tracing.shape
    dtype = read_dtype(x.dtype if dtype is None else dtype)
    if dtype is x.dtype and device is None and value.cls in (bool, int, float) and call.path:
        kernel = call.kernel("full_like", dtype)
        fit = call.fitter(dtype, value)
        return lambda x, value: kernel(x, fit(value))
    return lambda x, value: full(shape_of(x), value, dtype=dtype, device=device, like=x)


def ones_like(x: TensorT, /, *, dtype: DTypeLike = None, device: DeviceLike = None) -> TensorT:
    """As `zeros_like`, filled with ones.

    >>> xt.ones_like(xt.asarray([1, 2]), dtype="float32")
    array([1., 1.], dtype=float32)
    """
    return _full_like("full_like", x, 1, dtype, device)


def empty_like(x: TensorT, /, *, dtype: DTypeLike = None, device: DeviceLike = None) -> TensorT:
    """As `zeros_like`, where the values do not matter.

    >>> xt.empty_like(xt.asarray([[1, 2]])).shape
    (1, 2)
    """
    return _zeros_like("zeros_like", x, dtype, device)


@rewrapping
def from_dlpack(
    x: object, /, *, device: DeviceLike = None, copy: bool | None = None, like: Tensor = None
) -> Tensor:
    """Put any object that has `__dlpack__` on the backend of `like`, or on the selected one.

    Memory is shared as in `to`. A tensor of an unknown framework must lie on the CPU.

    >>> xt.from_dlpack(np.arange(3))
    array([0, 1, 2])
    """
    x = unwrapped(x)
    if find_adapter(x) is None:
        if not hasattr(x, "__dlpack__"):
            raise TypeError(f"{a_type(x)} does not offer DLPack; use xt.asarray")
        x = np.from_dlpack(x)
    adapter = creator(like)
    moved = move(adapter_of(x), x, Target(adapter, _device_of_new(adapter, device, like)), copy)
    return moved if like is None else adapter.functions.conform(moved, like)


def number_beside(name: str, value: Tensor, x: Tensor) -> Tensor:
    """Give a 0-d tensor that stands for a number the dtype of `x`. It keeps its gradient."""
    native = unwrapped(value)
    owner = adapter_of(native)
    if owner.rank(native) != 0:
        raise TypeError(
            f"{name} cannot have shape {owner.static_shape(native)}; give a number or a 0-d tensor"
        )
    target = unwrapped(x)
    like = target if owner.exchange.is_host else native
    return asarray(value, dtype=adapter_of(target).dtype(target), like=like)


def sized_on(shape: Any, like: Tensor, adapter: Adapter) -> tuple[Adapter, Dimensions]:
    """Read the shape of a new tensor. Without `like`, a run-time scalar in it names the backend."""
    if like is not None:
        return adapter, read_shape(shape, adapter)
    dims = read_shape(shape)
    return dims.owner or adapter, dims


def making(
    adapter: Adapter, make: Callable[[str | None], Tensor], known: Shape, device: DeviceLike
) -> Plan:
    """Plan a creation, as a function of `like`.

    `make` takes the device. It may compute in float64, so for a device without that dtype it runs
    on the CPU, and its result is moved.
    """
    inventory = adapter.inventory
    device_for = _device_chooser(adapter, device)
    may_lack_doubles = bool(inventory.devices_without_doubles())

    def plan(like: Tensor) -> Tensor:
        device = device_for(like)
        if may_lack_doubles and inventory.lacks_doubles(device):
            new = adapter.to(make("cpu"), device or inventory.default_device(), None)
        else:
            new = make(device)
        # A framework may run the later steps on its current device, wherever their operands lie.
        is_astray = device is not None and adapter.device(new) != device
        if is_astray and not adapter.tracing.is_traced(new):
            new = adapter.to(new, device, None)
        return _conformed(adapter, new, known, like)

    return plan


def _device_chooser(adapter: Adapter, device: DeviceLike) -> Callable[[Tensor], str | None]:
    """Return `_device_of_new` as a function of `like` alone."""
    if device is not None:
        return lambda like: _device_of_new(adapter, device, like)
    device_of = adapter.device
    return lambda like: None if like is None else device_of(like)


def _conformed(adapter: Adapter, new: Tensor, known: Shape, like: Tensor) -> Tensor:
    """Give a new tensor what is known of its shape, and the class of `like`."""
    new = adapter.tracing.annotate(new, known)
    return new if like is None else adapter.functions.conform(new, like)


def creator(like: Tensor) -> Adapter:
    """Return the backend that makes a tensor when no argument but `like` can say."""
    return selected_adapter() if like is None else adapter_of(described(like))


def _device_of_new(adapter: Adapter, device: DeviceLike, like: Tensor) -> str | None:
    """Return the device of a new tensor, or None for the default."""
    wanted = read_device(device)
    if wanted is not None:
        return adapter.inventory.find_device(wanted)
    return None if like is None else adapter.device(like)


def _from_python(data: Any, dtype: DType | None, like: Tensor) -> Tensor:
    """Turn a number or nested sequences into a tensor that `asarray` has only to place."""
    shape, leaves = literals.flatten(data)
    leaves = unwrapped_leaves(leaves)
    if disguises_lengths():  # There the class of a dynamic length is int.
        leaves = [_dimension_as_tensor(leaf) for leaf in leaves]
    classes = set(map(type, leaves))
    if classes and all([issubclass(cls, np.generic) for cls in classes]):
        return _from_array_like(leaves).reshape(shape)
    kinds = [kind_of_class(cls) for cls in classes]
    if None not in kinds:
        return literals.to_array(leaves, kinds, dtype, creator(like)).reshape(shape)
    # Tensors are joined by their own framework, which keeps gradients and tracing.
    parts = _unified("stack", [_dimension_as_tensor(leaf) for leaf in leaves])
    for length in reversed(shape):
        parts = [stack(parts[i : i + length]) for i in range(0, len(parts), length)]
    return parts[0]


@planned(NUMBER, variadic=True)
def _unified(call: Call, leaves: list[Operand]) -> Plan:
    call.promote(STANDARD, *leaves)
    return lambda *leaves: list(leaves)


def _dimension_as_tensor(leaf: Any) -> Any:
    owner = owner_of_dimension(leaf)
    if owner is None:
        return leaf
    return owner.functions.full((), leaf, owner.inventory.default_int(), None)


def _from_array_like(obj: object) -> HostArray:
    """Read an object that offers its data to NumPy, such as an image, a table or a buffer."""
    array = np.asarray(obj)
    if dtypes.of_numpy(array.dtype).kind == "other":
        raise TypeError(f"cannot make a tensor from {a_type(obj)}; give numbers, lists or an array")
    return array
