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
from crosstensor._calls.dimensions import are_lengths, static_part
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
from crosstensor._kernels.table import kernel_for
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
    given = [_plain(x) for x in ([0, start, step] if stop is None else [start, stop, step])]
    if "float" in [number_kind(x) for x in given]:
        length, dtype = (
            _float_steps(*given),
            literals.dtype_for([], "float", read_dtype(dtype), adapter),
        )
        return making(
            adapter, _line(adapter, length, given[0], given[2], dtype), Shape([length]), device
        )
    adapter, bounds = sized_on(given, like.owner, adapter)
    (start, stop, step), functions = bounds.given, adapter.functions
    if bounds.known[2] in (0, None):
        raise ValueError("a step is a constant, and not zero; give another")
    if None in bounds.known:
        length, ends = adapter.tracing.at_least_zero(-((start - stop) // step)), [0]
    else:
        length = max(0, -((start - stop) // step))
        ends = [start, start + (length - 1) * step] if length else [0]
        adapter.inventory.check_room([length], itemsize=4)
    dtype, known = (
        literals.dtype_for(ends, "int", read_dtype(dtype), adapter),
        static_part([length]),
    )
    if dtype.kind in INTEGRAL:
        check_range(min(ends), max(ends), dtype)
    wide = dtype if dtype is dtypes.int32 else functions.index_dtype()
    least, greatest = dtypes.integer_range(wide)
    if dtype.kind in INEXACT and not least <= min(ends) <= max(ends) <= greatest:
        return making(adapter, _line(adapter, length, start, step, dtype), known, device)
    if dtype.kind in INEXACT and None not in bounds.known and max([abs(n) for n in ends]) < 2**30:
        wide = dtypes.int32
    is_from_zero = bounds.known[0] == 0
    offset = start if bounds.known[0] is None else _wrapped(start, wide)

    def count(where_to: str | None) -> Tensor:
        counted = Term(functions, functions.arange(length, wide, where_to))
        if step != 1:  # This may wrap around, and back in the cast to an unsigned dtype.
            counted = counted * _wrapped(step, wide)
        if not is_from_zero:
            counted = counted + functions.measure(offset, counted)
        return counted.tensor if dtype is wide else counted.cast(dtype).tensor

    return making(adapter, count, known, device)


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


def _wrapped(number: int, dtype: DType) -> int:
    half = 1 << dtype.bits - 1
    return (number + half) % (2 * half) - half


def _line(
    adapter: Adapter, length: int, start: float, step: float, dtype: DType
) -> Callable[[str | None], Tensor]:
    """Return the maker of equally spaced numbers, which are computed in the widest float."""
    adapter.inventory.check_room([length], itemsize=4)
    functions, widest = adapter.functions, adapter.inventory.nearest(dtypes.float64)
    real = dtype if dtype.kind == "float" else widest
    ramp, start, step = (
        kernel_for(functions, "ramp", real),
        fitted(start, widest),
        fitted(step, widest),
    )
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
    functions, num = adapter.functions, as_int(num, "a number of points")
    known, ends = shapes.fill([num]), [_plain(start), _plain(stop)]
    kinds = [number_kind(end) for end in ends]
    if None in kinds:
        raise TypeError(
            f"linspace runs between numbers, not {a_type(ends[kinds.index(None)])}; give two"
        )
    kind, steps = "complex" if "complex" in kinds else "float", max(1, num - bool(endpoint))
    dtype = literals.dtype_for([], kind, read_dtype(dtype), adapter)
    real = dtype if dtype.kind == "float" else adapter.inventory.nearest(dtypes.float64)

    def spaced(first: float, last: float) -> Callable[[str | None], Tensor]:
        step = (last - first) / steps
        step = step if math.isfinite(step) else last / steps - first / steps
        is_ordinary = math.isfinite(fitted(abs(first) + abs(last), real))
        kernel = kernel_for(functions, "linspace", real)
        if is_ordinary and not endpoint and num > 1:  # The same points, to the last digit.
            return lambda device: functions.slice(
                kernel(float(first), float(last), num + 1, real, device), 0, 0, num
            )
        if not endpoint or num < 2:
            return _line(adapter, num, first, step, real)
        line, end = _line(adapter, num - 1, first, step, real), fitted(last, real)
        if is_ordinary:
            return lambda device: kernel(float(first), float(last), num, real, device)
        return lambda device: functions.concat(
            [line(device), functions.full([1], end, real, device)], 0
        )

    parts = [spaced(ends[0].real, ends[1].real)]
    parts += [spaced(ends[0].imag, ends[1].imag)] if kind == "complex" else []

    def make(device: str | None) -> Tensor:
        points = (
            functions.complex(*[part(device) for part in parts])
            if kind == "complex"
            else parts[0](device)
        )
        return functions.cast(functions.floor(points) if dtype.kind in INTEGRAL else points, dtype)

    return making(adapter, make, known, device)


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
    functions, known, shape, k = adapter.functions, shapes.fill(read.known), read.given, _offset(k)
    dtype = adapter.inventory.require(read_dtype(dtype) or adapter.inventory.default_float())
    if known.size == 0:
        return making(adapter, lambda device: functions.zeros(shape, dtype, device), known, device)
    kernel = kernel_for(functions, "eye", dtype)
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
    shape, functions = [math.prod(arrays[axis].lengths) for axis in axes], call.functions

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
    kernel, k = call.kernel(call.name, matrices(call, x, STANDARD)), _offset(k)
    if x.is_empty:
        return call.functions.copy
    rows, columns = x.dims[-2:]
    k = min(k, columns or k) if k > 0 else max(k, -(rows or -k))
    return call.fused(lambda x: kernel(x, k))


def _offset(k: int) -> int:
    """Read the number of a diagonal. One past the size of any matrix is as good as the next."""
    return max(-(2**30), min(as_int(k, "the number of a diagonal"), 2**30))
