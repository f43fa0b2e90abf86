"""Functions that make tensors from positions: ranges, grids and triangles."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from crosstensor import shapes
from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, INTEGRAL, STANDARD, DType
from crosstensor._base.errors import UnsupportedError, a_type
from crosstensor._base.shape import Shape, as_int
from crosstensor._base.typing import DeviceLike, Dimension, DTypeLike, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import Dimensions, are_lengths, static_part
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import check_range, fitted, is_given_as_tensor, number_kind
from crosstensor._calls.operands import LIKE, TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions import literals
from crosstensor._functions.creation import asarray, creator, making, sized_on
from crosstensor._functions.elementwise.arithmetic import add, floor, multiply, subtract
from crosstensor._functions.elementwise.logic import equal
from crosstensor._functions.matrices import matrices
from crosstensor._functions.searching import where
from crosstensor._functions.shaping import broadcast_to, reshape
from crosstensor._kernels.terms import Term
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.reads import check_read
from crosstensor._transfer.targets import read_dtype


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    like: Tensor = None,
) -> Tensor:
    """Count from `start` up to `stop`, which is left out, or from 0 up to a lone `start`.

    Integer bounds may be run-time scalars from `xt.shape`. `like` is as in `zeros`.

    >>> xt.arange(3)
    array([0, 1, 2])
    >>> xt.arange(1, 0, -0.25)
    array([1.  , 0.75, 0.5 , 0.25])
    """
    return _arange("arange", like, creator(like), start, stop, step, dtype, device)


@planned(LIKE)
def _arange(
    call: Call,
    like: Operand,
    adapter: Adapter,
    start: Any,
    stop: Any,
    step: Any,
    dtype: DTypeLike,
    device: DeviceLike,
) -> Plan:
    if dtype is None:
        call.default_float()
    if stop is None:
        start, stop = 0, start
    start, stop, step = [_plain(x) for x in (start, stop, step)]
    if "float" not in [number_kind(x) for x in (start, stop, step)]:
        adapter, bounds = sized_on([start, stop, step], like.owner, adapter)
        return _integer_range(adapter, bounds, read_dtype(dtype), device)
    length = _float_steps(start, stop, step)
    dtype = literals.dtype_for([], "float", read_dtype(dtype), adapter)
    return making(adapter, _line(adapter, length, start, step, dtype), Shape([length]), device)


def _integer_range(
    adapter: Adapter, bounds: Dimensions, asked: DType | None, device: DeviceLike
) -> Plan:
    """Plan `arange` between integers. The start and the stop may be known only at run time."""
    functions = adapter.functions
    start, stop, step = bounds.given
    known_start, _, known_step = bounds.known
    if known_step in (0, None):
        raise ValueError("a step is a constant, and not zero; give another")
    is_static = None not in bounds.known
    steps = -((start - stop) // step)  # This rounds up.
    if is_static:
        length = max(0, steps)
        ends = [start, start + (length - 1) * step] if length else [0]
        adapter.inventory.check_room([length], itemsize=4)
    else:
        length = adapter.tracing.at_least_zero(steps)
        ends = [0]
    dtype = literals.dtype_for(ends, "int", asked, adapter)
    shape = static_part([length])
    if dtype.kind in INTEGRAL:
        check_range(min(ends), max(ends), dtype)

    counting = dtype if dtype is dtypes.int32 else functions.index_dtype()
    if dtype.kind in INEXACT:
        least, greatest = dtypes.integer_range(counting)
        if min(ends) < least or max(ends) > greatest:
            return making(adapter, _line(adapter, length, start, step, dtype), shape, device)
        if is_static and max([abs(n) for n in ends]) < 2**30:
            counting = dtypes.int32
    offset = start if known_start is None else dtypes.wrapped_around(start, counting)

    def count(device: str | None) -> Tensor:
        counted = Term(functions, functions.arange(length, counting, device))
        if step != 1:  # This may wrap around, and back in the cast to an unsigned dtype.
            counted = counted * dtypes.wrapped_around(step, counting)
        if known_start != 0:
            counted = counted + functions.measure(offset, counted)
        return counted.tensor if dtype is counting else counted.cast(dtype).tensor

    return making(adapter, count, shape, device)


def _plain(x: Any) -> Any:
    """Return the number in a 0-d floating tensor. Integer ones are read as dimensions."""
    owner = None if isinstance(x, np.generic) else find_adapter(x)
    if owner is not None and owner.dtype(x).kind in INEXACT and owner.rank(x) == 0:
        check_read(x, "a bound of arange", "use xt.linspace")
        if owner.functions.is_readable(x) and owner.tracing.is_recorded(x):
            raise UnsupportedError(
                "a bound of arange has no gradient; use xt.linspace, or give a number"
            )
        return owner.to_numpy(x).item()
    return x.item() if isinstance(x, np.generic) else x


def _float_steps(start: float, stop: float, step: float) -> int:
    if step == 0 or not math.isfinite((stop - start) / step):
        raise ValueError(
            f"steps of {step} do not lead from {start} to {stop}; "
            "give finite numbers, and a step that is not zero"
        )
    return max(0, math.ceil((stop - start) / step))


def _line(
    adapter: Adapter, length: int, start: float, step: float, dtype: DType
) -> Callable[[str | None], Tensor]:
    """Return the maker of equally spaced numbers, which are computed in the widest float."""
    adapter.inventory.check_room([length], itemsize=4)
    functions = adapter.functions
    widest = adapter.inventory.nearest(dtypes.float64)
    real = dtype if dtype.kind == "float" else widest
    ramp = functions.kernel_for("ramp", real)
    start = fitted(start, widest)
    step = fitted(step, widest)
    return lambda device: functions.cast(ramp(length, start, step, real, device), dtype)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    endpoint: bool = True,
    like: Tensor = None,
) -> Tensor:
    """Make `num` equally spaced numbers, from `start` to `stop` or, without `endpoint`, towards it.

    >>> xt.linspace(0, 1, 5)
    array([0.  , 0.25, 0.5 , 0.75, 1.  ])
    """
    if _is_tensor(start) or _is_tensor(stop):
        return _between_tensors(start, stop, num, endpoint, dtype, device, like)
    return _linspace("linspace", like, creator(like), start, stop, num, endpoint, dtype, device)


def _is_tensor(end: object) -> bool:
    owner = find_adapter(unwrapped(end))
    return owner is not None and not owner.exchange.is_host


def _between_tensors(
    start: Any,
    stop: Any,
    num: int,
    endpoint: bool,
    dtype: DTypeLike,
    device: DeviceLike,
    like: Tensor,
) -> Tensor:
    """Space points between 0-d tensors, on their backend and with their gradients."""
    floating_stop = multiply(stop, 1.0) if is_given_as_tensor(stop) else stop * 1.0
    gap = subtract(floating_stop, start)
    native = unwrapped(gap)
    owner = adapter_of(native)
    if owner.rank(native) != 0:
        raise TypeError("linspace runs between numbers or 0-d tensors; give two")
    real = dtypes.real_part(owner.dtype(native))
    shares = linspace(0.0, 1.0, num, dtype=real, endpoint=endpoint, like=gap)
    points = where(equal(shares, 1), stop, add(multiply(shares, gap), start))
    is_whole = dtype is not None and read_dtype(dtype).kind in INTEGRAL  # type: ignore[union-attr]
    return asarray(floor(points) if is_whole else points, dtype=dtype, device=device, like=like)


@planned(LIKE)
def _linspace(
    call: Call,
    like: Operand,
    adapter: Adapter,
    start: Any,
    stop: Any,
    num: int,
    endpoint: bool,
    dtype: DTypeLike,
    device: DeviceLike,
) -> Plan:
    if dtype is None:
        call.default_float()
    functions = adapter.functions
    num = as_int(num, "a number of points")
    shape = shapes.fill([num])
    start, stop = _plain(start), _plain(stop)
    for end in (start, stop):
        if number_kind(end) is None:
            raise TypeError(f"linspace runs between numbers, not {a_type(end)}; give two")
    is_complex = "complex" in (number_kind(start), number_kind(stop))
    dtype = literals.dtype_for([], "complex" if is_complex else "float", read_dtype(dtype), adapter)
    real = dtype if dtype.kind == "float" else adapter.inventory.nearest(dtypes.float64)

    real_parts = _spaced(adapter, start.real, stop.real, num, endpoint, real)
    if is_complex:
        imaginary_parts = _spaced(adapter, start.imag, stop.imag, num, endpoint, real)

    def make(device: str | None) -> Tensor:
        points = real_parts(device)
        if is_complex:
            points = functions.complex(points, imaginary_parts(device))
        if dtype.kind in INTEGRAL:
            points = functions.floor(points)
        return functions.cast(points, dtype)

    return making(adapter, make, shape, device)


def _spaced(
    adapter: Adapter, first: float, last: float, num: int, endpoint: bool, dtype: DType
) -> Callable[[str | None], Tensor]:
    """Return the maker of `num` real points from `first` towards `last`."""
    functions = adapter.functions
    kernel = functions.kernel_for("linspace", dtype)
    steps = max(1, num - 1 if endpoint else num)
    step = (last - first) / steps
    if not math.isfinite(step):
        step = last / steps - first / steps
    may_overflow = not math.isfinite(fitted(abs(first) + abs(last), dtype))
    if num < 2 or (may_overflow and not endpoint):
        return _line(adapter, num, first, step, dtype)

    def without_the_end(device: str | None) -> Tensor:
        # Cutting it off leaves the same points as with it, to the last digit.
        points = kernel(float(first), float(last), num + 1, dtype, device)
        return functions.slice(points, 0, 0, num)

    if not endpoint:
        return without_the_end
    line = _line(adapter, num - 1, first, step, dtype)
    if not may_overflow:
        return lambda device: kernel(float(first), float(last), num, dtype, device)
    end = fitted(last, dtype)
    return lambda device: functions.concat(
        [line(device), functions.full([1], end, dtype, device)], 0
    )


def eye(
    n_rows: Dimension,
    n_cols: Dimension | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    like: Tensor = None,
) -> Tensor:
    """Make a matrix with ones on the diagonal that lies `k` above the main one, and else zeros.

    >>> xt.eye(2, 3, k=1, dtype="int8")
    array([[0, 1, 0],
           [0, 0, 1]], dtype=int8)
    """
    return _eye("eye", like, creator(like), n_rows, n_cols, k, dtype, device)


@planned(LIKE)
def _eye(
    call: Call,
    like: Operand,
    adapter: Adapter,
    rows: Dimension,
    columns: Dimension,
    k: int,
    dtype: DTypeLike,
    device: DeviceLike,
) -> Plan:
    if dtype is None:
        call.default_float()
    adapter, read = sized_on([rows, rows if columns is None else columns], like.owner, adapter)
    functions = adapter.functions
    known = shapes.fill(read.known)
    shape = read.given
    k = _offset(k)
    dtype = adapter.inventory.require(read_dtype(dtype) or adapter.inventory.default_float())
    if known.size == 0:
        return making(adapter, lambda device: functions.zeros(shape, dtype, device), known, device)
    kernel = functions.kernel_for("eye", dtype)
    return making(adapter, lambda device: kernel(shape, k, dtype, device), known, device)


def meshgrid(*arrays: TensorT, indexing: str = "xy") -> tuple[TensorT, ...]:
    """Make a grid of coordinates from one vector per axis. "xy" swaps the first two; "ij" does not.

    >>> [grid.shape for grid in xt.meshgrid(xt.arange(2), xt.arange(3))]
    [(3, 2), (3, 2)]
    """
    is_swapped = choice("indexing", indexing, ("xy", "ij")) == "xy" and len(arrays) > 1
    return _meshgrid("meshgrid", arrays, is_swapped) if arrays else ()


@planned(TENSOR, reads=SHAPES, variadic=True)
def _meshgrid(call: Call, arrays: list[Operand], is_swapped: bool) -> Plan:
    axes = [1, 0, *range(2, len(arrays))] if is_swapped else list(range(len(arrays)))
    shape = [math.prod(arrays[axis].lengths) for axis in axes]
    functions = call.functions

    def spreading(x: Operand) -> Plan:
        line = [n if i == axes[x.place] else 1 for i, n in enumerate(shape)]
        if not are_lengths(shape, least=1):
            return lambda x: functions.copy(broadcast_to(reshape(x, line), shape))
        kernel = call.kernel("broadcast_to", x.dtype)
        return lambda x: functions.copy(kernel(functions.reshape(x, line), shape))

    plans = [spreading(x) for x in arrays]
    return call.fused(lambda *arrays: tuple([plans[i](x) for i, x in enumerate(arrays)]))


def tril(x: TensorT, /, *, k: int = 0) -> TensorT:
    """Keep what lies on and below a diagonal of each matrix, `k` above the main one.

    >>> xt.tril(xt.asarray([[1, 2], [3, 4]]))
    array([[1, 0],
           [3, 4]])
    """
    return _triangle("tril", x, k)


def triu(x: TensorT, /, *, k: int = 0) -> TensorT:
    """Keep what lies on and above a diagonal of each matrix, `k` above the main one.

    >>> xt.triu(xt.asarray([[1, 2], [3, 4]]), k=1)
    array([[0, 2],
           [0, 0]])
    """
    return _triangle("triu", x, k)


@planned(TENSOR, reads=SHAPES)
def _triangle(call: Call, x: Operand, k: int) -> Plan:
    kernel = call.kernel(call.name, matrices(call, x, STANDARD))
    k = _offset(k)
    if x.is_empty:
        return call.functions.copy
    # Some frameworks refuse a diagonal that lies far outside the matrix.
    rows, columns = x.dims[-2:]
    if columns is not None:
        k = min(k, columns)
    if rows is not None:
        k = max(k, -rows)
    return call.fused(lambda x: kernel(x, k))


def _offset(k: int) -> int:
    """Read the number of a diagonal. One past the size of any matrix is as good as the next."""
    return max(-(2**30), min(as_int(k, "the number of a diagonal"), 2**30))
