"""Right derivatives, where a function is smooth and the framework's formula for them is not.

The determinant is smooth at a singular matrix, for example, but frameworks differentiate it through
the inverse. A mend stands in front of such a kernel. It takes the backend's functions, the kernel
and the kernel's arguments, and runs only where a gradient may be taken. If it can read the values
and finds them ordinary, it calls the kernel as it is. Otherwise it computes the same result by a
formula that the framework differentiates correctly.

Each mend's docstring says what is wrong with the frameworks' own formulas.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, DType
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.corrections import are_finite
from crosstensor._kernels.declarations import HALVES, Declaration, Kernel
from crosstensor._kernels.formulas import spectral
from crosstensor._kernels.formulas.saturating import SATURATING, Saturating
from crosstensor._kernels.statistical import Statistical
from crosstensor._kernels.terms import Term

if TYPE_CHECKING:
    from crosstensor.capabilities import Functions

_GATHERS = ("take", "take_along_axis", "take_points", "repeat", "repeat_each", "pad_from_edges")
_SPREADS = ("tile", "broadcast_to")
_BROADCASTS = (
    *("add", "subtract", "multiply", "divide", "maximum", "minimum", "where", "clip"),
    *("atan2", "hypot", "logaddexp"),
)
_SUMMING = (*_GATHERS, *_SPREADS, *_BROADCASTS)
"""The kernels that may use an element many times, so that its gradient is a long sum."""
_CENTRING = ("std", "var")
"""The kernels whose gradient subtracts a mean, which has too few digits in 16 bits."""


def needs_mending(functions: Functions, name: str, dtype: DType) -> bool:
    """Tell whether a backend's own kernel is not enough where a gradient may be taken."""
    orders = functions.smooth_orders
    if orders is None or dtype.kind not in INEXACT:
        return False
    if name in _MENDS:
        return orders.get(name, 0) < 2
    return name in (*_SUMMING, *_CENTRING) and dtype.name in HALVES and not orders.get(name)


def mended(functions: Functions, name: str, declared: Declaration, kernel: Kernel) -> Kernel:
    """Put a mend in front of a kernel."""
    mend = _MENDS.get(name) or partial(_summed_widely, name, declared.operands)
    # A graph cannot tell if it will be differentiated twice. So where the first derivative is
    # right, only eager tensors pay for the mend.
    is_first_wrong = not (functions.smooth_orders or {}).get(name)

    def run(*args: Any) -> Any:
        carries = functions.adapter.tracing.carries_gradient
        is_needed = any([args[i] is not None and carries(args[i]) for i in declared.operands])
        if is_needed and (is_first_wrong or _is_eager(functions, args[0])):
            return mend(functions, kernel, *args)
        return kernel(*args)

    def run_unary(x: Tensor) -> Tensor:
        """As `run`, in less time."""
        is_needed = functions.adapter.tracing.carries_gradient(x)
        if is_needed and (is_first_wrong or _is_eager(functions, x)):
            return mend(functions, kernel, x)
        return kernel(x)

    return run_unary if name in SATURATING else run


def _is_eager(functions: Functions, x: Tensor) -> bool:
    adapter = functions.adapter
    if functions.is_readable(x):
        return True
    return adapter.device(x) != "cpu" and not adapter.tracing.is_traced(x)


def _summed_widely(
    name: str, places: Sequence[int], functions: Functions, kernel: Kernel, *args: Any
) -> Tensor:
    """Go through float32, so that the gradient does too. In 16 bits, 2048 + 1 is 2048."""
    adapter = functions.adapter
    given = [i for i in places if args[i] is not None]
    if name in _BROADCASTS and not _may_broadcast(functions, args):
        return kernel(*args)
    wide = [functions.cast(x, dtypes.float32) if i in given else x for i, x in enumerate(args)]
    if name in _GATHERS:  # TensorFlow would cast a gradient's rows back before it adds them up.
        wide[0] = functions.reshape(wide[0], functions.dims(wide[0]))
    return functions.cast(getattr(functions, name)(*wide), adapter.dtype(args[given[0]]))


def _may_broadcast(functions: Functions, operands: Sequence[Tensor | None]) -> bool:
    first, *others = [functions.adapter.static_shape(x) for x in operands if x is not None]
    return None in (first or ()) or any([shape != first for shape in others])


def _has_no_zero(functions: Functions, x: Tensor) -> bool:
    values = functions.readable_values(x)
    return values is not None and bool(values.all())


def _power(functions: Functions, kernel: Kernel, x1: Tensor, x2: Tensor) -> Tensor:
    """At a base of 0, the formulas multiply 0 by an infinite power or logarithm."""
    if functions.adapter.dtype(x1).name in HALVES and _may_broadcast(functions, (x1, x2)):
        return _summed_widely("pow", (0, 1), functions, kernel, x1, x2)
    fixed = functions.host_values(x2) if functions.adapter.rank(x2) == 0 else None
    # An exponent that is known though it is not readable is a constant of a graph.
    is_harmless = fixed is not None and fixed != 0 and fixed != 1 and not functions.is_readable(x2)
    if is_harmless or _has_no_zero(functions, x1):
        return kernel(x1, x2)
    x, y = Term(functions, x1), Term(functions, x2)
    is_zero = x == 0
    is_linear = is_zero & (y == 1)
    base = t.where(is_linear | (is_zero & (y == 0)), 1, x)
    exponent = t.where(is_zero, t.call("detach", y), y)
    power = kernel(base.tensor, exponent.tensor)
    return t.where(is_linear, x, Term(functions, power)).tensor


def _unsaturated(function: Saturating, functions: Functions, kernel: Kernel, x: Tensor) -> Tensor:
    """The formulas take the derivative from the result, which may have rounded to its limit."""
    dtype = functions.adapter.dtype(x)
    if dtype.kind != "float" or functions.adapter.device(x) != "cpu":
        return kernel(x)
    values = functions.readable_values(x) if dtype.bits > 16 else None
    if values is not None and function.is_steep_at(values):
        return kernel(x)

    def on_term(z: Term) -> Term:
        return Term(functions, kernel(z.tensor))

    def formula(x: Tensor) -> Tensor:
        return function.formula(on_term, Term(functions, x)).tensor

    return functions.differentiated_as(kernel, formula)(x)


def _without_dividing(derived: Kernel) -> Kernel:
    def mend(functions: Functions, kernel: Kernel, x: Tensor, *options: Any) -> Tensor:
        """The formulas divide by each factor, and the derivation only multiplies."""
        dims = functions.adapter.static_shape(x)
        if dims is None or None in dims or _has_no_zero(functions, x):
            return kernel(x, *options)
        return derived(functions, x, *options)

    return mend


def _determinant(functions: Functions, kernel: Kernel, x: Tensor) -> Tensor:
    """The formula multiplies by the inverse."""
    values = functions.readable_values(x)
    dtype = functions.adapter.dtype(x)
    if values is not None and dtype.bits > 16:
        with np.errstate(all="ignore"):
            if not are_finite(values) or np.linalg.cond(values, 1).max() < _eps(values) ** -0.5:
                return kernel(x)
    if dtype.bits == 16:
        return functions.cast(functions.det(functions.cast(x, dtypes.float32)), dtype)

    return functions.differentiated_as(kernel, partial(_expanded_determinant, functions, kernel))(x)


def _expanded_determinant(functions: Functions, kernel: Kernel, x: Tensor) -> Tensor:
    """Expand about the singular matrices. For the others, the kernel's derivatives serve."""
    change, is_singular = spectral.determinant(functions, x)
    last = functions.last_axis(x)
    mask = functions.expand_dims(functions.expand_dims(is_singular, last - 1), last)
    regular = kernel(functions.where(mask, functions.identity_like(x), x))
    singular = functions.add(kernel(functions.detach(x)), change)
    return functions.where(is_singular, singular, regular)


def _eps(values: HostArray) -> float:
    return float(np.finfo(values.dtype).eps)


def _spectrum(expand: Callable[[Functions, Tensor], Tensor], place: int | None) -> Kernel:
    """Mend a kernel that gives a matrix's values: alone, or at a place among its results."""

    def values_among(results: Any) -> Tensor:
        return results if place is None else results[place]

    def mend(functions: Functions, kernel: Kernel, x: Tensor, *options: Any) -> Any:
        """The formulas divide by the gaps between the values, even if no vector is used."""
        results = kernel(x, *options)
        if functions.adapter.dtype(x).bits == 16:
            return results
        known = functions.readable_values(values_among(results))
        if known is not None and _are_apart(known):
            return results

        def values_of(x: Tensor) -> Tensor:
            values = values_among(kernel(x, *options))
            is_complex = functions.adapter.dtype(values).kind == "complex"
            return functions.real(values) if is_complex else values

        def smooth(x: Tensor) -> Tensor:
            return functions.add(values_of(functions.detach(x)), expand(functions, x))

        values = functions.differentiated_as(values_of, smooth)(x)
        if place is None:
            return values
        return [*results[:place], values, *results[place + 1 :]]

    return mend


def _are_apart(values: HostArray) -> bool:
    """Tell whether each matrix's sorted values are clear of each other, and none is zero."""
    gaps = np.abs(np.diff(values))
    sizes = np.abs(values).max(-1, keepdims=True)
    are_close = gaps <= sizes * _eps(values) ** 0.5
    return bool(not are_close.any() and values.all())


_MENDS: dict[str, Kernel] = {
    **{name: partial(_unsaturated, function) for name, function in SATURATING.items()},
    "pow": _power,
    "prod": _without_dividing(Statistical.prod),
    "cumulative_prod": _without_dividing(Statistical.cumulative_prod),
    "det": _determinant,
    "eigvalsh": _spectrum(spectral.eigenvalues, None),
    "eigh": _spectrum(spectral.eigenvalues, 0),
    "svdvals": _spectrum(spectral.singular_values, None),
    "svd": _spectrum(spectral.singular_values, 1),
}
