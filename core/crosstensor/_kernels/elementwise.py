"""The elementwise kernels. Their operands broadcast."""

import builtins
import math
from collections.abc import Callable, Collection, Sequence
from inspect import Parameter, Signature
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import INEXACT, INTEGRAL, NUMERIC, ORDERED, REAL, STANDARD, DType
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import Dimension, HostArray, Tensor
from crosstensor._kernels import terms as t
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.corrections import are_finite
from crosstensor._kernels.declarations import Kernel, kernel, required
from crosstensor._kernels.formulas import complex as complex_
from crosstensor._kernels.formulas import integer, real
from crosstensor._kernels.formulas.complex import by_parts, each_part
from crosstensor._kernels.terms import Term, call

_BOOL = frozenset({"bool"})
_FLOAT = frozenset({"float"})
_COMPLEX = frozenset({"complex"})
_BITS = INTEGRAL | _BOOL
_SCALARS_KEPT = 256


def _unary(
    kinds: Collection[str],
    widening: str | None = None,
    *,
    keeps_dtype: bool = True,
    operands: tuple[int, ...] = (0,),
    **formulas: Callable[..., Term],
) -> Kernel:
    """Declare a kernel, with a formula for each kind of dtype that can be derived.

    The formulas are named `bool`, `integer`, `float` and `complex`, or `any` for all the others.
    For a kind that has none, an adapter must give the kernel.
    """

    def formula_for(kind: str) -> Callable[..., Term] | None:
        name = "integer" if kind in INTEGRAL else kind
        return formulas.get(name, formulas.get("any"))

    def derivation(self: "Elementwise", *tensors: Tensor) -> Tensor:
        dtype = self.adapter.dtype(tensors[0])
        formula = formula_for(dtype.kind)
        if formula is None:
            raise self.unsupported(f"{derivation.__name__} of {dtype}")
        return formula(*[Term(self, x) for x in tensors]).tensor

    # `help(Functions)` shows these names, in place of `*tensors`.
    names = ["self", "x"] if len(operands) == 1 else ["self", "x1", "x2"]
    parameters = [Parameter(name, Parameter.POSITIONAL_ONLY) for name in names]
    vars(derivation)["__signature__"] = Signature(parameters)

    underived = [kind for kind in kinds if formula_for(kind) is None]
    if underived:
        required(*underived)(derivation)
    derived_for = _BOOL if "bool" in formulas else ()
    return kernel(kinds, widening, operands, keeps_dtype, derived_for)(derivation)


def _binary(kinds: Collection[str], widening: str | None = None, **options: Any) -> Kernel:
    return _unary(kinds, widening, operands=(0, 1), **options)


def _test(kinds: Collection[str], widening: str | None = None, **formulas: Any) -> Kernel:
    """Declare a kernel of one operand whose result has another dtype."""
    return _unary(kinds, widening, keeps_dtype=False, **formulas)


def _relation(kinds: Collection[str], widening: str, **formulas: Any) -> Kernel:
    """Declare a comparison."""
    return _binary(kinds, widening, keeps_dtype=False, **formulas)


def _copy(x: Term) -> Term:
    return Term(x.kernels, x.kernels.copy(x.tensor))


def _never(x: Term) -> Term:
    """False everywhere, but for NaN."""
    return x != x


def _always(x: Term) -> Term:
    return x == x


def _logical(name: str) -> Callable[..., Term]:
    return lambda *operands: call(f"logical_{name}", *operands)


def _pairwise(name: str) -> Callable[..., Term]:
    """Return the formula that combines the real parts, and the imaginary parts, by one kernel."""
    return by_parts(lambda x, y, u, v: (call(name, x, u), call(name, y, v)))


class Elementwise(Capability):
    """Kernels with the standard's names have its results, and NumPy's where it leaves them open."""

    casts_saturate = False
    """Whether a cast from a float to an 8- or 16-bit integer may clip, where NumPy's wraps."""

    broadcast_axes: int | None = None
    """The most axes that a kernel broadcasts, once neighbours that broadcast alike are merged."""

    _scalars: dict[tuple[str, object], Tensor]

    @required()
    def full(
        self,
        shape: Sequence[Dimension],
        value: builtins.complex,
        dtype: DType,
        device: str | None,
    ) -> Tensor:
        """Make a tensor filled with a Python number, on the default device if `device` is None."""
        raise self.unsupported("creating tensors")

    def scalar(self, value: builtins.complex, dtype: DType, beside: Tensor) -> Tensor:
        """Turn a Python number into an operand for an elementwise kernel."""
        if dtype.kind == "complex" or not self.reuses_scalars(beside):
            return self.new_scalar(value, dtype, beside)
        key = dtype.name, value or repr(value)  # 0.0 == -0.0, but their reprs differ.
        scalar = self._scalars.get(key)
        if scalar is None:
            if len(self._scalars) >= _SCALARS_KEPT:
                self._scalars.clear()
            scalar = self._scalars[key] = self.new_scalar(value, dtype, beside)
        return scalar

    def new_scalar(self, value: builtins.complex, dtype: DType, beside: Tensor) -> Tensor:
        """As `scalar`, but never one that has been used before."""
        return self.full((), value, dtype, self.adapter.inventory.device_beside(beside))

    def reuses_scalars(self, beside: Tensor) -> bool:
        """Tell whether `scalar` may now give one that it has kept from an earlier call.

        It may only for tensors of one device, and while nothing records what is done to them.
        """
        return False

    def cast(self, x: Tensor, dtype: DType) -> Tensor:
        """Cast as NumPy does. A tensor that has the dtype is returned as it is."""
        adapter = self.adapter
        present = adapter.dtype(x)
        if present is dtype:
            return x
        is_narrow = dtype.kind in INTEGRAL and dtype.bits < 32
        if self.casts_saturate and is_narrow and present.kind == "float":
            x = adapter.to(x, None, dtypes.int32)  # A cast between integers wraps around.
        return adapter.to(x, None, dtype)

    def copy(self, x: Tensor) -> Tensor:
        """Return the values of `x` in a tensor that no write to `x` can change."""
        exchange = self.adapter.exchange
        return x if exchange.sharing == "immutable" else exchange.copy(x)

    def detach(self, x: Tensor) -> Tensor:
        """Return the values of `x` as a constant, through which no gradient flows."""
        adapter = self.adapter
        if adapter.has_gradients() and adapter.tracing.carries_gradient(x):
            raise UnsupportedError(
                f"the {adapter.name} adapter has a vjp, but cannot stop a gradient; "
                "give its Functions a detach method"
            )
        return x

    def host_values(self, x: Tensor) -> HostArray | None:
        """Return the values of `x` if they are known, and can be read with no stall of a device."""
        if disguises_arrays():
            return None
        if type(x) is np.ndarray:
            return x
        return self.adapter.tracing.value(x) if self.adapter.device(x) == "cpu" else None

    def is_readable(self, x: Tensor) -> bool:
        """Tell whether `x` holds its values now, in the host's memory, and no graph is being built.

        A correction for rare input looks at the values only where this is true.
        """
        return not self.adapter.tracing.is_traced(x) and self.adapter.device(x) == "cpu"

    def readable_values(self, x: Tensor) -> HostArray | None:
        """Return the values of `x` if it is readable. The caller must not keep or change them."""
        if not self.is_readable(x):
            return None
        view = self.adapter.exchange.view(x)
        return self.host_values(x) if view is None else view

    def is_known_finite(self, x: Tensor) -> bool:
        """Tell whether one quick pass shows that a floating tensor has no NaN and no infinity.

        The answer may be False for finite values too, such as those that are not readable.
        """
        values = self.readable_values(x)
        return values is not None and are_finite(values)

    @required()
    @kernel(STANDARD, "linear", (1, 2))
    def where(self, condition: Tensor, x1: Tensor, x2: Tensor) -> Tensor:
        raise self.unsupported("where")

    @kernel(ORDERED, "ordinal", (0, 1, 2))
    def clip(self, x: Tensor, low: Tensor | None, high: Tensor | None) -> Tensor:
        """At least one bound is given."""
        if low is not None:
            x = self.maximum(x, low)
        if high is not None:
            x = self.minimum(x, high)
        return x

    @kernel(_FLOAT, "exact")
    def clip_between(self, x: Tensor, low: float, high: float) -> Tensor:
        """As `clip`, between Python numbers that the dtype holds, of which `low` is no greater."""
        dtype = self.adapter.dtype(x)
        return self.clip(x, self.scalar(low, dtype, x), self.scalar(high, dtype, x))

    @kernel(_FLOAT, "exact")
    def nan_to_num(self, x: Tensor, nan: float, posinf: float, neginf: float) -> Tensor:
        """The three are Python numbers that the dtype holds."""
        if self.is_known_finite(x):
            return self.copy(x)
        z = Term(self, x)
        finite = t.where(z == math.inf, posinf, t.where(z == -math.inf, neginf, z))
        return t.where(t.isnan(z), nan, finite).tensor

    # Arithmetic.

    add = _binary(STANDARD, "modular", bool=_logical("or"), complex=_pairwise("add"))
    subtract = _binary(NUMERIC, "modular", complex=_pairwise("subtract"))
    multiply = _binary(
        STANDARD, "modular", bool=_logical("and"), complex=by_parts(complex_.multiply)
    )
    divide = _binary(INEXACT, complex=by_parts(complex_.divide))
    floor_divide = _binary(REAL, integer=integer.floor_divide, float=real.floor_divide)
    remainder = _binary(REAL, integer=integer.remainder, float=real.remainder)
    pow = _binary(NUMERIC, integer=integer.power, complex=by_parts(complex_.power))
    positive = _unary(NUMERIC, "exact", any=_copy)
    negative = _unary(
        NUMERIC,
        "modular",
        integer=lambda x: 0 - x,
        float=lambda x: x * -1,
        complex=each_part("negative"),
    )
    square = _unary(NUMERIC, "modular", any=lambda x: x * x)
    reciprocal = _unary(INEXACT, any=lambda x: 1 / x)
    abs = _unary(
        STANDARD,
        bool=_copy,
        integer=integer.absolute,
        float=real.absolute,
        complex=by_parts(t.hypot),
    )
    sign = _unary(NUMERIC, integer=integer.sign, float=real.sign, complex=by_parts(complex_.sign))
    copysign = _binary(_FLOAT, float=real.copysign)
    nextafter = _binary(_FLOAT, "exact", float=real.nextafter)
    maximum = _binary(ORDERED, "ordinal", bool=_logical("or"), any=real.maximum)
    minimum = _binary(ORDERED, "ordinal", bool=_logical("and"), any=real.minimum)

    floor = _unary(ORDERED, bool=_copy, integer=_copy)
    ceil = _unary(ORDERED, float=lambda x: -t.floor(-x), bool=_copy, integer=_copy)
    trunc = _unary(ORDERED, float=real.trunc, bool=_copy, integer=_copy)
    round = _unary(NUMERIC, float=real.round_half_even, complex=each_part("round"), integer=_copy)

    # Powers, logarithms and angles.

    sqrt = _unary(INEXACT, complex=by_parts(complex_.sqrt))
    hypot = _binary(_FLOAT, float=real.hypot)
    exp = _unary(INEXACT, complex=by_parts(complex_.exp))
    expm1 = _unary(INEXACT, complex=by_parts(complex_.expm1))
    log = _unary(INEXACT, complex=by_parts(complex_.log))
    log1p = _unary(INEXACT, complex=by_parts(complex_.log1p))
    log2 = _unary(INEXACT, float=real.log2, complex=by_parts(complex_.log2))
    log10 = _unary(INEXACT, float=real.log10, complex=by_parts(complex_.log10))
    logaddexp = _binary(_FLOAT, float=real.logaddexp)
    erf = _unary(_FLOAT)
    sin = _unary(INEXACT, complex=by_parts(complex_.sin))
    cos = _unary(INEXACT, complex=by_parts(complex_.cos))
    tan = _unary(INEXACT, float=lambda x: t.sin(x) / t.cos(x), complex=by_parts(complex_.tan))
    asin = _unary(INEXACT, complex=by_parts(complex_.asin))
    acos = _unary(INEXACT, complex=by_parts(complex_.acos))
    atan = _unary(INEXACT, complex=by_parts(complex_.atan))
    atan2 = _binary(_FLOAT, float=real.atan2)
    sinh = _unary(INEXACT, complex=by_parts(complex_.sinh))
    cosh = _unary(INEXACT, complex=by_parts(complex_.cosh))
    tanh = _unary(INEXACT, complex=by_parts(complex_.tanh))
    asinh = _unary(INEXACT, complex=by_parts(complex_.asinh))
    acosh = _unary(INEXACT, complex=by_parts(complex_.acosh))
    atanh = _unary(INEXACT, complex=by_parts(complex_.atanh))

    # Tests and comparisons.

    isnan = _test(
        STANDARD, "modular", any=_never, complex=by_parts(lambda x, y: t.isnan(x) | t.isnan(y))
    )
    isinf = _test(
        STANDARD,
        "modular",
        any=_never,
        float=lambda x: builtins.abs(x) == math.inf,
        complex=by_parts(lambda x, y: t.isinf(x) | t.isinf(y)),
    )
    isfinite = _test(
        STANDARD,
        "modular",
        any=_always,
        float=lambda x: builtins.abs(x) < math.inf,
        complex=by_parts(lambda x, y: t.isfinite(x) & t.isfinite(y)),
    )
    signbit = _test(_FLOAT, float=real.signbit)
    equal = _relation(
        STANDARD,
        "modular",
        float=lambda x, y: (x <= y) & (x >= y),
        complex=by_parts(lambda x, y, u, v: (x == u) & (y == v)),
    )
    not_equal = _relation(STANDARD, "modular", any=lambda x, y: t.invert(x == y))
    less = _relation(ORDERED, "ordinal")
    less_equal = _relation(ORDERED, "ordinal", any=lambda x, y: (x < y) | (x == y))
    greater = _relation(ORDERED, "ordinal", any=lambda x, y: y < x)
    greater_equal = _relation(ORDERED, "ordinal", any=lambda x, y: y <= x)

    # Truth values and bits.

    logical_and = _binary(_BOOL, bool=lambda x, y: t.where(x, y, x))
    logical_or = _binary(_BOOL, bool=lambda x, y: t.where(x, x, y))
    logical_xor = _binary(_BOOL, bool=lambda x, y: x != y)
    logical_not = _unary(_BOOL, bool=lambda x: call("equal", x, False))
    bitwise_and = _binary(_BITS, "modular", bool=_logical("and"))
    bitwise_or = _binary(_BITS, "modular", bool=_logical("or"))
    bitwise_xor = _binary(_BITS, "modular", bool=_logical("xor"))
    bitwise_invert = _unary(_BITS, "modular", bool=_logical("not"), integer=lambda x: 0 - x - 1)
    bitwise_left_shift = _binary(INTEGRAL, integer=integer.left_shift)
    bitwise_right_shift = _binary(INTEGRAL, integer=integer.right_shift)

    # What the formulas stand on, beyond the standard's functions.

    quotient = required(*INTEGRAL)(_binary(INTEGRAL, integer=integer.quotient))
    """Divide integers and round down, so that -7 by 2 is -4. No divisor is 0 or -1."""
    modulo = _binary(INTEGRAL, integer=lambda x, y: x - call("quotient", x, y) * y)
    """The remainder that goes with `quotient`."""
    fmod = _binary(_FLOAT)
    """The exact remainder with the sign of the dividend, as in C."""
    shift_left = _binary(INTEGRAL, "modular", integer=integer.shift_left)
    """Shift by a count that is at least 0 and below the dtype's width."""
    shift_right = _binary(INTEGRAL, integer=integer.shift_right)

    # These stand last, as their names hide a module and a class.

    conj = _unary(_COMPLEX, complex=by_parts(lambda x, y: (x, -y)))
    real = _test(_COMPLEX)
    imag = _test(_COMPLEX)
    complex = required("complex")(_binary(_FLOAT, "exact", keeps_dtype=False))
    """Join a real and an imaginary part."""


# An error names the kernel that is missing.
for _name, _member in vars(Elementwise).items():
    if hasattr(_member, "declaration"):
        _member.__name__ = _name
