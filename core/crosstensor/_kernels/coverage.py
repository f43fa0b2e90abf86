"""How a kernel comes to cover the dtypes that the framework's own function does not serve.

There are three detours. A wider dtype may stand in, with a cast before and after. A complex tensor
may go through as its real and its imaginary part. Failing those, the derivation runs.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Tensor
from crosstensor._kernels.declarations import HALVES, Declaration, Kernel


class Sources(NamedTuple):
    """What the core and an adapter have given for one kernel."""

    declaration: Declaration
    native: Kernel
    served: Collection[str]
    """The dtypes in which `native` is right. There are none if the adapter gave nothing."""
    derivation: Kernel

    @property
    def default(self) -> Kernel:
        """The function for a dtype that the kernel is not declared for."""
        return self.native if self.served else self.derivation


def covering(functions: Any, sources: Sources, dtype: DType) -> Kernel:
    """Return the kernel for one dtype: the framework's own if that serves it, or else a detour."""
    declared, native, served, derivation = sources
    if dtype.name in served:
        return native
    if dtype.kind not in declared.kinds:
        return sources.default
    if declared.widening == "exact" or dtype.kind in declared.derived_for:
        return derivation
    if dtype.kind == "complex" and declared.widening == "linear" and "float64" in served:
        return _by_parts(functions, declared, native)

    stand_ins = [wide for wide in _stand_ins(dtype, declared) if wide.kind in declared.kinds]
    for wide in stand_ins:
        if wide.name in served and (wide.bits == 32 or functions.adapter.inventory.holds(wide)):
            return _widened(functions, declared, native, dtype, wide)

    # A derivation in 16 bits would round after each of its steps, and bools have no arithmetic.
    is_too_narrow = dtype.name in HALVES or dtype.kind == "bool"
    if is_too_narrow and declared.widening != "linear" and stand_ins:
        return _widened(functions, declared, derivation, dtype, stand_ins[0])
    return derivation


def _stand_ins(dtype: DType, declared: Declaration) -> list[DType]:
    """List the dtypes that can take the place of one, the narrowest first."""
    if dtype.kind == "complex":
        return []
    if dtype.kind == "float":
        return [wide for wide in (dtypes.float32, dtypes.float64) if wide.bits > dtype.bits]
    if dtype is dtypes.uint64:
        return [] if declared.widening is None else [dtypes.int64]
    return [wide for wide in (dtypes.int32, dtypes.int64) if wide.bits > dtype.bits]


def _widened(
    functions: Any, declared: Declaration, kernel: Kernel, dtype: DType, wide: DType
) -> Kernel:
    """Run a kernel in a wider dtype."""
    flips_top_bit = dtype is dtypes.uint64 and declared.widening == "ordinal"

    def in_order(x: Tensor) -> Tensor:
        """Map the order of uint64 to that of int64, or back."""
        if not flips_top_bit:
            return x
        return functions.bitwise_xor(x, functions.scalar(-(2**63), wide, x))

    def widen(x: Tensor) -> Tensor:
        return in_order(functions.cast(x, wide))

    def narrow(x: Tensor) -> Tensor:
        return functions.cast(in_order(x), dtype)

    def widened(*args: Any) -> Any:
        result = kernel(*_converted(args, declared, widen))
        return _each(result, narrow) if declared.keeps_dtype else result

    return widened


def _by_parts(functions: Any, declared: Declaration, kernel: Kernel) -> Kernel:
    """Run a linear kernel on the real and on the imaginary parts."""

    def by_parts(*args: Any) -> Any:
        real = kernel(*_converted(args, declared, functions.real))
        imag = kernel(*_converted(args, declared, functions.imag))
        if isinstance(real, (list, tuple)):
            return [functions.complex(a, b) for a, b in zip(real, imag, strict=True)]
        return functions.complex(real, imag)

    return by_parts


def _converted(args: tuple[Any, ...], declared: Declaration, convert: Kernel) -> list[Any]:
    """Convert the arguments that share the kernel's dtype."""
    converted = list(args)
    for place, arg in enumerate(args):
        if place in declared.operands:
            converted[place] = _each(arg, convert)
    return converted


def _each(value: Any, convert: Kernel) -> Any:
    if isinstance(value, (list, tuple)):
        return [convert(x) for x in value]
    return None if value is None else convert(value)
