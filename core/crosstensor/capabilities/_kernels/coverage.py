"""How a kernel comes to cover the dtypes that the framework's own does not serve."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypeVar

from crosstensor import _dtypes
from crosstensor._dtypes import DTYPES, STANDARD, DType
from crosstensor._typing import Tensor

if TYPE_CHECKING:
    from crosstensor.capabilities._kernels.elementwise import Elementwise

Kernel: TypeAlias = Callable[..., Any]
_KernelT = TypeVar("_KernelT", bound=Kernel)

ALL = frozenset(DTYPES)
BOOL = frozenset({"bool"})
INTS = frozenset(name for name in DTYPES if "int" in name)
WIDE_INTS = frozenset({"int32", "int64"})
WIDE_UINTS = frozenset({"uint16", "uint32", "uint64"})
HALVES = frozenset({"float16", "bfloat16"})
WIDE_FLOATS = frozenset({"float32", "float64"})
FLOATS = HALVES | WIDE_FLOATS
COMPLEX = frozenset({"complex64", "complex128"})


class Rule(NamedTuple):
    """What a kernel computes in, and what may stand in for a dtype that it lacks."""

    kinds: Collection[str] = STANDARD
    nature: Literal["linear", "modular", "ordinal", "exact"] | None = None
    """A wider dtype may stand in for any kernel that is not exact. For a linear or modular one, so
    may the bits of a uint64 as an int64, and for an ordinal one its distance from the middle. A
    linear one takes the parts of a complex tensor one by one."""
    operands: tuple[int, ...] = (0,)
    """The arguments that share the dtype. Each is a tensor, a list of them, or None."""
    keeps_dtype: bool = True
    derived_for: Collection[str] = ()
    """The kinds for which the derivation is better than a wider dtype."""


def ruled(*args: Any, **options: Any) -> Callable[[_KernelT], _KernelT]:
    """Declare a kernel with its `Rule`. The body is its derivation from others."""

    def declare(derivation: _KernelT) -> _KernelT:
        vars(derivation)["rule"] = Rule(*args, **options)
        return derivation

    return declare


def native(function: Kernel, dtypes: Collection[str] = ALL) -> Any:
    """Make a framework's function a kernel, for the named dtypes, in which it is right.

    The core covers each other dtype with a wider one, or derives the result from other kernels.
    """
    kernel = staticmethod(function)
    vars(kernel)["dtypes"] = dtypes
    return kernel


def serves(dtypes: Collection[str]) -> Callable[[_KernelT], _KernelT]:
    """As `native`, for a kernel that is written as a method."""

    def declare(method: _KernelT) -> _KernelT:
        vars(method)["dtypes"] = dtypes
        return method

    return declare


def rules_of(cls: type) -> dict[str, Rule]:
    """Return the rule of each kernel that a capability declares."""
    members = [item for area in cls.__mro__ for item in vars(area).items()]
    return {name: member.rule for name, member in members if hasattr(member, "rule")}


def served_by(cls: type, name: str) -> Collection[str]:
    """Return the dtypes for which a backend gives a kernel of its own."""
    declared = next(vars(area)[name] for area in cls.__mro__ if name in vars(area))
    return () if hasattr(declared, "rule") else getattr(declared, "dtypes", ALL)


def cover(
    kernels: "Elementwise", rule: Rule, own: Kernel, served: Collection[str], derived: Kernel
) -> Kernel:
    """Return a kernel for all dtypes: the framework's `own` in those `served`, else a detour."""
    default = own if served else derived
    detours = {
        name: _detour(kernels, rule, dtype, own, served, derived)
        for name, dtype in DTYPES.items()
        if dtype.kind in rule.kinds and name not in served
    }
    if all(detour is default for detour in detours.values()):
        return default
    dtype_of, lead = kernels.adapter.dtype, rule.operands[0]

    def covered(*args: Any) -> Any:
        x = args[lead]
        name = dtype_of(x[0] if isinstance(x, (list, tuple)) else x).name
        return detours.get(name, default)(*args)

    return covered


def _detour(
    kernels: "Elementwise",
    rule: Rule,
    dtype: DType,
    own: Kernel,
    served: Collection[str],
    derived: Kernel,
) -> Kernel:
    if rule.nature == "exact" or dtype.kind in rule.derived_for:
        return derived
    if dtype.kind == "complex" and rule.nature == "linear" and "float64" in served:
        return _by_parts(kernels, rule, own)
    stand_ins = [wide for wide in _stand_ins(dtype, rule) if wide.kind in rule.kinds]
    for wide in stand_ins:
        if wide.name in served and (wide.bits == 32 or kernels.adapter.inventory.holds(wide)):
            return _widened(kernels, rule, own, dtype, wide)
    # A derivation would round after each of its steps, and bools have no arithmetic.
    if (dtype.name in HALVES or dtype.kind == "bool") and rule.nature != "linear" and stand_ins:
        return _widened(kernels, rule, derived, dtype, stand_ins[0])
    return derived


def _stand_ins(dtype: DType, rule: Rule) -> list[DType]:
    if dtype.kind == "complex":
        return []
    if dtype.kind == "float":
        return [wide for wide in (_dtypes.float32, _dtypes.float64) if wide.bits > dtype.bits]
    if dtype is _dtypes.uint64:
        return [] if rule.nature is None else [_dtypes.int64]
    return [wide for wide in (_dtypes.int32, _dtypes.int64) if wide.bits > dtype.bits]


def _widened(
    kernels: "Elementwise", rule: Rule, kernel: Kernel, dtype: DType, wide: DType
) -> Kernel:
    def recentred(x: Tensor) -> Tensor:
        if dtype is not _dtypes.uint64 or rule.nature != "ordinal":
            return x
        return kernels.bitwise_xor(x, kernels.scalar(-(2**63), wide, x))

    def widen(x: Tensor) -> Tensor:
        return recentred(kernels.cast(x, wide))

    def narrow(x: Tensor) -> Tensor:
        return kernels.cast(recentred(x), dtype)

    def widened(*args: Any) -> Any:
        result = kernel(*_converted(args, rule, widen))
        return _each(result, narrow) if rule.keeps_dtype else result

    return widened


def _by_parts(kernels: "Elementwise", rule: Rule, kernel: Kernel) -> Kernel:
    def by_parts(*args: Any) -> Any:
        real = kernel(*_converted(args, rule, kernels.real))
        imag = kernel(*_converted(args, rule, kernels.imag))
        if isinstance(real, (list, tuple)):
            return [kernels.complex(a, b) for a, b in zip(real, imag, strict=True)]
        return kernels.complex(real, imag)

    return by_parts


def _converted(args: tuple[Any, ...], rule: Rule, convert: Kernel) -> list[Any]:
    return [_each(arg, convert) if i in rule.operands else arg for i, arg in enumerate(args)]


def _each(value: Any, convert: Kernel) -> Any:
    if isinstance(value, (list, tuple)):
        return [convert(x) for x in value]
    return None if value is None else convert(value)
