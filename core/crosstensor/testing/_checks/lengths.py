"""The cases again, on tensors long enough for other kernels to take over, and of many axes."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from crosstensor import _functions as xt
from crosstensor._base import dtypes
from crosstensor._base.dtypes import INTEGRAL
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.owners import adapter_of
from crosstensor._transforms.gradients import vjp
from crosstensor.testing._checks import long_sums
from crosstensor.testing._checks.reference import (
    as_tensors,
    exactly,
    first_difference,
    is_float,
    on_host,
    tolerance_of,
)
from crosstensor.testing._suite.cases import Case, dtype_of
from crosstensor.testing._suite.running import as_function_of_tensors, cases_of, describe
from crosstensor.testing._trials import Trial

LENGTHS = (15, 16, 17, 31, 33, 4095, 4097, 70_000)
_MOST_ELEMENTS = 300_000
_SPECIAL = (math.nan, math.inf, -math.inf, 0.0, 1e-8, -1e-4)
_HALVES = ("float16", "bfloat16")
# Their results depend on how well a matrix is conditioned, or on the dtype itself.
_LEFT_OUT = (
    *("cholesky", "det", "slogdet", "inv", "solve", "pinv", "matrix_rank", "matrix_power", "qr"),
    *("eig", "eigh", "eigvals", "eigvalsh", "svd", "svdvals", "matrix_norm"),
    *("lstsq", "solve_triangular", "expm", "sqrtm"),
    *("constant_shape", "nextafter", "interp", "nan_to_num"),
    *("lstm", "gru", "rnn"),
)
_GIVING_REAL_SIGNALS = ("fft.irfft", "fft.irfftn", "fft.hfft")
_MANY_AXES = (2, 1) * 4 + (2,)


class Variant(NamedTuple):
    """A case with other tensors."""

    description: str
    apply: Callable[..., Any]
    arrays: list[HostArray]
    expected: list[HostArray]
    is_pointwise: bool

    def difference(self, result: Any) -> str | None:
        # A sum of n terms may be off by about the root of n roundings.
        longest = 1 if self.is_pointwise else max(x.size for x in self.arrays)
        actual = on_host(result)
        rtol = tolerance_of([*self.arrays, *actual])
        rtol = max(rtol, min(rtol * math.sqrt(longest), 1e-3))
        return first_difference(actual, self.expected, rtol, is_pointwise=self.is_pointwise)


def trials(function: str, backend: str, random: np.random.Generator, seed: int) -> Iterator[Trial]:
    cases = cases_of(function, backend, seed)
    for variant in variants(function, cases, LENGTHS, random):
        yield Trial(variant.description, partial(_run, variant))
    for name in _HALVES:
        for variant in variants(function, cases, [4097], random, dtype=name, is_plain=True):
            yield Trial(
                f"the gradient of {variant.description}",
                partial(_half_gradient, variant),
                needs_gradients=True,
            )
    for variant in _with_many_axes(function, cases, random):
        yield Trial(variant.description, partial(_run, variant))
    yield from long_sums.trials(function, [c for c in cases if _can_vary(function, c)], random)


def _run(variant: Variant) -> str | None:
    return variant.difference(variant.apply(*as_tensors(variant.arrays)))


def variants(
    function: str,
    cases: Sequence[Case],
    lengths: Sequence[int],
    random: np.random.Generator,
    *,
    dtype: str | None = None,
    is_plain: bool = False,
) -> Iterator[Variant]:
    """Yield, for each length, a case in float32, one in a half and one of integers.

    Args:
        dtype: The one floating dtype to use instead, if any case has it.
        is_plain: Whether to leave out the special value.
    """
    usable = [case for case in cases if _can_vary(function, case)]
    held = {x.dtype.name: x.dtype for c in cases for x in as_function_of_tensors(function, c)[1]}
    halves = [name for name in _HALVES if name in held]
    for length in lengths:
        # None stands for a case without floats.
        names = [dtype] * 3 if dtype else ["float32", *random.permutation(halves)[:1], None]
        for name in names:
            if name is not None and name not in held:
                continue
            float_dtype = None if name is None else held[name]
            for index in random.permutation(len(usable))[:20]:
                variant = _variant(function, usable[index], length, float_dtype, random, is_plain)
                if variant is not None:
                    yield variant
                    break


def _variant(
    function: str,
    case: Case,
    length: int,
    float_dtype: np.dtype[Any] | None,
    random: np.random.Generator,
    is_plain: bool,
) -> Variant | None:
    """Stretch one of a case's lengths. Return None if that gives no sound call of a fair size."""
    apply, given = as_function_of_tensors(function, case)
    if any(map(is_float, given)) != (float_dtype is not None):
        return None
    old = int(random.choice([n for x in given for n in x.shape]))
    is_sorted = function == "searchsorted"
    stretch = partial(_stretched, given, old, dtype=float_dtype, random=random, is_sorted=is_sorted)
    is_quadratic = "conv_transpose" in function and _stretches_filter_and_input(given, old)
    if not _stays_small(function, apply, stretch, length, is_quadratic=is_quadratic):
        return None
    arrays = stretch(length)
    if arrays is None:
        return None
    note = "" if is_plain else _planted(arrays, random, function)
    expected = exactly(apply, arrays)
    if not expected:
        return None
    shapes = ", ".join(f"{x.dtype}{list(x.shape)}" for x in arrays)
    text = f"{describe(function, case)}, on {shapes}{note}"
    return Variant(text, apply, arrays, expected, case.is_pointwise)


def _stretches_filter_and_input(arrays: Sequence[HostArray], old: int) -> bool:
    """Tell whether a length occurs among the spatial axes of both operands of a convolution."""
    x, weight, *_ = arrays
    rank = weight.ndim - 2
    return old in x.shape[-rank:] and old in weight.shape[-rank:]


def _stays_small(
    function: str,
    apply: Callable[..., Any],
    stretch: Callable[[int], Any],
    length: int,
    *,
    is_quadratic: bool,
) -> bool:
    """Tell from two short lengths whether a call's work grows no faster than a long one."""
    tries = [exactly(apply, stretch(n) or []) for n in (8, 16)]
    if not all(tries):
        return False
    short, long = [sum(x.size for x in results or ()) + 1 for results in tries]
    degree = max(math.log2(long / short), 0)
    if is_quadratic or function.endswith(("attention", "einsum", "conv1d")):
        degree = max(degree, 2)  # These work more than they return.
    return bool((length / 16) ** degree * long <= 10 * _MOST_ELEMENTS)


def _can_vary(function: str, case: Case) -> bool:
    """Tell whether a case still makes sense with longer tensors."""
    if function.rpartition(".")[2] in _LEFT_OUT or function.startswith("random."):
        return False
    if case.through is not None or case.options.get("sorter") is not None:
        return False
    is_cast = function in ("astype", "to", "asarray") or case.options.get("dtype") is not None
    if is_cast or isinstance(case.expected, type):
        return False
    _, arrays = as_function_of_tensors(function, case)
    has_axes = any(x.ndim for x in arrays) and all(x.size for x in arrays)
    is_real = not any(dtype_of(x).kind == "complex" for x in arrays)
    mixes_integers = (
        case.is_pointwise and len({x.dtype for x in arrays if x.dtype.kind in "iu"}) > 1
    )
    return has_axes and is_real and not mixes_integers


def _stretched(
    arrays: Sequence[HostArray],
    old: int,
    length: int,
    dtype: np.dtype[Any] | None,
    random: np.random.Generator,
    *,
    is_sorted: bool,
) -> list[HostArray] | None:
    """Give one length that occurs among the shapes a new value, wherever it occurs."""
    sources = np.sort(random.integers(0, old, length))
    results = []
    for x in arrays:
        shape = [length if n == old else n for n in x.shape]
        if math.prod(shape) > _MOST_ELEMENTS:
            return None
        if is_float(x):  # Terms of one sign and size show when a sum stops growing.
            values = random.uniform(0.5, 1, shape)
            results.append((np.sort(values) if is_sorted and shape else values).astype(dtype))
        elif dtype is None and len(arrays) == 1 and dtype_of(x).kind in INTEGRAL:
            results.append(random.integers(1, 80, shape).astype(x.dtype))
        else:  # These may be indices, which have to stay in range.
            for axis in [axis for axis, n in enumerate(x.shape) if n == old]:
                x = x.take(sources, axis)
            results.append(x)
    return results


def _planted(arrays: Sequence[HostArray], random: np.random.Generator, function: str) -> str:
    """Put one special value at a random place."""
    if function.endswith("prod") and not is_float(arrays[0]):
        # A long product of other integers would overflow, which a narrow backend refuses.
        at = int(random.integers(arrays[0].size))
        arrays[0].fill(1)
        arrays[0].flat[at] = 77
        return f", with ones and 77 at {at}"
    floats = [x for x in arrays if is_float(x)]
    if not floats:
        return ""
    x = floats[-1] if function == "searchsorted" else floats[0]
    # What becomes of an infinity in these depends on the order of their steps.
    is_open = function.startswith(("nn.", "fft.")) or function.endswith("prod")
    options = [n for n in _SPECIAL if not (is_open and math.isinf(n))]
    # A kernel may skip a term whose weight is zero, and with it a NaN.
    if function == "nn.interpolate":
        options = [n for n in options if not math.isnan(n)]
    value = random.choice(options)
    at = int(random.integers(x.size))
    if function in _GIVING_REAL_SIGNALS and math.isnan(value):
        at = 0  # The constant term has a weight in every result.
    x.flat[at] = value
    return f", with {value} at {at}"


def _half_gradient(variant: Variant) -> str | None:
    """Compare the gradients in a half with those in float32, which a sum in 16 bits misses."""

    def gradients(arrays: Sequence[HostArray]) -> list[HostArray]:
        tensors = as_tensors(arrays)
        places = [i for i, x in enumerate(arrays) if is_float(x)]

        def total(*floats: Tensor) -> Tensor:
            arguments = list(tensors)
            for place, x in zip(places, floats, strict=True):
                arguments[place] = x
            result = variant.apply(*arguments)
            first = result[0] if isinstance(result, (list, tuple)) else result
            if adapter_of(first).dtype(first).kind != "float":
                first = floats[0]
            return xt.sum(xt.astype(first, dtypes.float32))

        _, pullback = vjp(total, *[tensors[i] for i in places])
        return on_host(pullback(1.0))

    actual = gradients(variant.arrays)
    expected = gradients([x.astype("float32") if is_float(x) else x for x in variant.arrays])
    return first_difference(actual, expected, 3 * tolerance_of(variant.arrays))


def _with_many_axes(
    function: str, cases: Sequence[Case], random: np.random.Generator
) -> Iterator[Variant]:
    """Yield a call that broadcasts or reduces every other one of nine axes."""
    for case in [case for case in cases if _can_vary(function, case)]:
        options = {"axis": (0, 2, 4, 6, 8)} if {"axis", "keepdims"} <= set(case.options) else {}
        shapes = [(2,) * 9] if options else [_MANY_AXES, (1, *_MANY_AXES[:-1])]
        if not (options or (case.is_pointwise and len(case.args) == 2)):
            continue
        arrays = [random.uniform(0.5, 1, shape).astype("float32") for shape in shapes]
        apply = as_function_of_tensors(function, Case(tuple(arrays), None, options))[0]
        expected = exactly(apply, arrays)
        if expected:
            text = describe(function, Case(tuple(arrays), None, options))
            yield Variant(text, apply, arrays, expected, is_pointwise=False)
        return
