"""The Fourier transforms."""

from __future__ import annotations

from collections.abc import Sequence

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import ShapeError
from crosstensor._base.shape import Shape, as_int, normalize_axes, normalize_axis
from crosstensor._base.typing import DeviceLike, Dimension, DTypeLike, Tensor, TensorT
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import read_shape, static_part
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import is_given_as_tensor
from crosstensor._calls.operands import LIKE, TENSOR, Operand
from crosstensor._calls.options import choice
from crosstensor._calls.results import known_dims
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.creation import creator, making
from crosstensor._functions.decompositions import complex_dtype
from crosstensor._functions.elementwise.arithmetic import divide
from crosstensor._functions.repeating import pad, rolling
from crosstensor._kernels.fft import REVERSED_NORMS
from crosstensor._runtime.adapter import Adapter
from crosstensor._transfer.targets import read_dtype

_KERNELS = {"fft": "fftn", "ifft": "ifftn", "rfft": "rfftn", "irfft": "irfftn"}


def fft(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
    """Transform an axis, after cutting it or padding it with zeros to length `n`.

    >>> xt.fft.fft(xt.asarray([1, 0, 0, 0]))
    array([1.+0.j, 1.+0.j, 1.+0.j, 1.+0.j])
    """
    return _along("fft", x, n, axis, norm)


def ifft(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
    """Undo `fft`.

    >>> xt.fft.ifft(xt.asarray([4, 0, 0, 0]))
    array([1.+0.j, 1.+0.j, 1.+0.j, 1.+0.j])
    """
    return _along("ifft", x, n, axis, norm)


def rfft(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
    """As `fft`, of a real tensor, for the frequencies from 0 up.

    >>> xt.fft.rfft(xt.asarray([1, 1, 1, 1]))
    array([4.+0.j, 0.+0.j, 0.+0.j])
    """
    return _along("rfft", x, n, axis, norm)


def irfft(
    x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward"
) -> TensorT:
    """Undo `rfft`. `n` is the length of the result, which is by default even.

    >>> xt.fft.irfft(xt.asarray([4, 0, 0]))
    array([1., 1., 1., 1.])
    """
    return _along("irfft", x, n, axis, norm)


def hfft(x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward") -> TensorT:
    """Return the real spectrum of a Hermitian signal, from its first half. `n` is as in `irfft`.

    >>> xt.fft.hfft(xt.asarray([1, 0, 0]))
    array([1., 1., 1., 1.])
    """
    return _along("hfft", x, n, axis, norm)


def ihfft(
    x: TensorT, /, *, n: int | None = None, axis: int = -1, norm: str = "backward"
) -> TensorT:
    """Undo `hfft`.

    >>> xt.real(xt.fft.ihfft(xt.asarray([1, 1, 1, 1])))
    array([1., 0., 0.])
    """
    return _along("ihfft", x, n, axis, norm)


def fftn(
    x: TensorT,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str = "backward",
) -> TensorT:
    """As `fft`, over several axes with the lengths `s`: by default all, or the last `len(s)`.

    >>> xt.fft.fftn(xt.ones((2, 2)))
    array([[4.+0.j, 0.+0.j],
           [0.+0.j, 0.+0.j]])
    """
    return _over("fftn", x, s, axes, norm)


def ifftn(
    x: TensorT,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str = "backward",
) -> TensorT:
    """Undo `fftn`.

    >>> xt.fft.ifftn(xt.ones((2, 2)))
    array([[1.+0.j, 0.+0.j],
           [0.+0.j, 0.+0.j]])
    """
    return _over("ifftn", x, s, axes, norm)


def rfftn(
    x: TensorT,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str = "backward",
) -> TensorT:
    """As `fftn`, of a real tensor, for the frequencies from 0 up along the last of the axes.

    >>> xt.fft.rfftn(xt.ones((4, 6))).shape
    (4, 4)
    """
    return _over("rfftn", x, s, axes, norm)


def irfftn(
    x: TensorT,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: str = "backward",
) -> TensorT:
    """Undo `rfftn`. `s` holds the lengths of the result, of which the last is by default even.

    >>> xt.fft.irfftn(xt.ones((4, 4))).shape
    (4, 6)
    """
    return _over("irfftn", x, s, axes, norm)


def fftfreq(
    n: int,
    /,
    *,
    d: float = 1.0,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    like: Tensor = None,
) -> Tensor:
    """Return the frequency of each term that `fft` gives for `n` samples, taken `d` apart.

    >>> xt.fft.fftfreq(4)
    array([ 0.  ,  0.25, -0.5 , -0.25])
    """
    return _sampled("fftfreq", n, d, dtype, device, like)


def rfftfreq(
    n: int,
    /,
    *,
    d: float = 1.0,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    like: Tensor = None,
) -> Tensor:
    """As `fftfreq`, for `rfft`.

    >>> xt.fft.rfftfreq(4, d=0.5)
    array([0. , 0.5, 1. ])
    """
    return _sampled("rfftfreq", n, d, dtype, device, like)


def fftshift(x: TensorT, /, *, axes: int | Sequence[int] | None = None) -> TensorT:
    """Move frequency 0 to the middle of some axes, by default all.

    >>> xt.fft.fftshift(xt.asarray([0, 1, 2, -2, -1]))
    array([-2, -1,  0,  1,  2])
    """
    return _shifted("fftshift", x, axes)


def ifftshift(x: TensorT, /, *, axes: int | Sequence[int] | None = None) -> TensorT:
    """Undo `fftshift`.

    >>> xt.fft.ifftshift(xt.asarray([-2, -1, 0, 1, 2]))
    array([ 0,  1,  2, -2, -1])
    """
    return _shifted("ifftshift", x, axes)


def _read_norm(norm: str | None) -> str:
    return choice("norm", "backward" if norm is None else norm, list(REVERSED_NORMS))


@planned(TENSOR, reads=SHAPES)
def _along(call: Call, x: Operand, n: int | None, axis: int, norm: str) -> Plan:
    """Plan a transform along one axis, as one over a list of axes."""
    sizes = None if n is None else [n]
    # The Hermitian transforms are the real ones the other way round, on conjugates.
    if call.name == "hfft":
        norm = REVERSED_NORMS[_read_norm(norm)]
        return call.fused(_transforming(call, "irfftn", x, sizes, [axis], norm, conjugates=True))
    if call.name == "ihfft":
        half = _transforming(call, "rfftn", x, sizes, [axis], REVERSED_NORMS[_read_norm(norm)])
        conjugate = call.functions.conj
        return call.fused(lambda x: conjugate(half(x)))
    return call.fused(_transforming(call, _KERNELS[call.name], x, sizes, [axis], norm))


@planned(TENSOR, reads=SHAPES)
def _over(
    call: Call, x: Operand, s: Sequence[int] | None, axes: Sequence[int] | None, norm: str
) -> Plan:
    return call.fused(_transforming(call, call.name, x, s, axes, norm))


def _transforming(
    call: Call,
    name: str,
    x: Operand,
    given: Sequence[Dimension] | None,
    axes: Sequence[int] | None,
    norm: str,
    *,
    conjugates: bool = False,
) -> Plan:
    """Plan one of the four kernels. With `conjugates`, it gets the conjugate of `x`."""
    adapter = call.adapter
    functions = call.functions
    takes_reals = name == "rfftn"
    gives_reals = name == "irfftn"
    own_dtype = call.promote({"float"} if takes_reals else INEXACT, x)
    rank = len(x.dims)
    norm = _read_norm(norm)
    dtype = complex_dtype(f"fft.{call.name}", adapter, own_dtype)
    input_dtype = dtypes.real_part(dtype) if takes_reals else dtype
    result_dtype = dtypes.real_part(dtype) if gives_reals else dtype
    call.cast(input_dtype, x)

    if axes is None:
        count = rank if given is None else len(given)
        axes = range(-count, 0)
    axes = normalize_axes(axes, rank)
    if not axes:
        if takes_reals or gives_reals:
            raise ShapeError(f"{call.name} has no axis to transform; give at least one")
        return functions.copy

    # The spectrum of a real signal is symmetric, so half of its last axis is stored.
    shape = x.lengths
    sizes = _sizes(adapter, given, [shape[axis] for axis in axes], gives_reals)
    halved = [*sizes[:-1], sizes[-1] // 2 + 1]
    input_sizes = halved if gives_reals else sizes
    result_sizes = halved if takes_reals else sizes
    if x.is_empty:
        for axis, size in zip(axes, result_sizes, strict=True):
            shape[axis] = size
        return call.blank(x, shape, result_dtype)

    kernel = call.kernel(name, input_dtype)
    conjugates = conjugates and own_dtype.kind == "complex"
    resized_axes = [] if given is None else list(zip(axes, input_sizes, strict=True))

    def plan(x: Tensor) -> Tensor:
        if conjugates:
            x = functions.conj(x)
        for axis, size in resized_axes:
            x = _resized(adapter, x, axis, size)
        return functions.cast(kernel(x, sizes, axes, norm), result_dtype)

    return plan


def _sizes(
    adapter: Adapter, given: Sequence[Dimension] | None, lengths: list[Dimension], is_half: bool
) -> list[Dimension]:
    """Return the length of the whole signal along each axis. A given -1 means the input's."""
    sizes = list(lengths)
    if given is not None:
        read = read_shape(given, adapter)
        if len(read.given) != len(lengths):
            raise ShapeError(f"lengths {given} do not fit {len(lengths)} axes; give one for each")
        for i, size in enumerate(read.given):
            if read.known[i] != -1:
                sizes[i] = size
    elif is_half:
        sizes[-1] = 2 * (lengths[-1] - 1)
    if any([type(size) is int and size < 1 for size in sizes]):
        raise ShapeError(f"there is no transform of lengths {sizes}; give lengths from 1 up")
    return sizes


def _resized(adapter: Adapter, x: Tensor, axis: int, size: Dimension) -> Tensor:
    """Cut an axis to a length, or pad it with zeros."""
    dims = known_dims(adapter, x)
    if type(size) is int and dims[axis] == size:
        return x
    x = adapter.functions.slice(x, axis, 0, size)
    missing = size - adapter.tracing.length(x, axis)
    if type(missing) is int and missing == 0:
        return x
    x = pad(x, [(0, missing if i == axis else 0) for i in range(len(dims))])
    proved = static_part([size if i == axis else None for i in range(len(dims))])
    return adapter.tracing.annotate(x, proved)


def _sampled(
    name: str, n: int, d: float, dtype: DTypeLike, device: DeviceLike, like: Tensor
) -> Tensor:
    """Make the frequencies. A gap that is a tensor gets its gradient."""
    if type(d) is not float and is_given_as_tensor(d):
        return divide(_frequencies(name, like, creator(like), n, 1.0, dtype, device), d)
    return _frequencies(name, like, creator(like), n, d, dtype, device)


@planned(LIKE)
def _frequencies(
    call: Call,
    like: Operand,
    adapter: Adapter,
    n: int,
    d: float,
    asked: DTypeLike,
    device: DeviceLike,
) -> Plan:
    n = as_int(n, "a number of samples")
    dtype = read_dtype(asked) or call.default_float()
    if n < 1 or d == 0:
        raise ValueError(f"{n} samples {d} apart have no frequencies; give at least one, and a gap")
    if dtype.kind != "float":
        raise TypeError(f"frequencies cannot be of dtype {dtype}; ask for a real floating one")
    adapter.inventory.check_room([n], itemsize=4)
    kernel = adapter.functions.kernel_for("frequencies", adapter.inventory.require(dtype))
    is_half = call.name == "rfftfreq"
    gap = float(d)
    shape = Shape([n // 2 + 1 if is_half else n])
    return making(adapter, lambda device: kernel(n, gap, is_half, dtype, device), shape, device)


@planned(TENSOR, reads=SHAPES)
def _shifted(call: Call, x: Operand, axes: int | Sequence[int] | None) -> Plan:
    rank = len(x.dims)
    if axes is None:
        axes = range(rank)
    elif not isinstance(axes, Sequence):
        axes = [axes]
    chosen = [normalize_axis(axis, rank) for axis in axes]
    if not chosen or x.is_empty:
        return call.functions.copy
    direction = 1 if call.name == "fftshift" else -1
    return rolling(call, x, [direction * (x.lengths[axis] // 2) for axis in chosen], chosen)
