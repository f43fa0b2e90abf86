"""How the core declares a kernel, and how an adapter gives one."""

from collections.abc import Callable, Collection
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from crosstensor._base.dtypes import DTYPES, STANDARD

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


class Declaration(NamedTuple):
    """What a kernel computes in, and what may stand in for a dtype that it lacks."""

    kinds: Collection[str] = STANDARD
    """The kinds of dtype in which it computes."""
    widening: Literal["linear", "modular", "ordinal", "exact"] | None = None
    """What may stand in for a dtype that the framework's function does not serve.

    - None: any wider dtype of the same kind.
    - "modular": also int64 for uint64, as the result's low bits depend only on the operands' own.
    - "linear": the same, and a complex tensor may go through as its two parts.
    - "ordinal": as None, and int64 for uint64 with the top bit flipped, which keeps the order.
    - "exact": nothing. The derivation runs.
    """
    operands: tuple[int, ...] = (0,)
    """The arguments that share the dtype. Each is a tensor, a list of them, or None."""
    keeps_dtype: bool = True
    """Whether the result has the operands' dtype, as a comparison's has not."""
    derived_for: Collection[str] = ()
    """The kinds for which the derivation is better than a wider dtype."""


def kernel(*args: Any, **options: Any) -> Callable[[_KernelT], _KernelT]:
    """Declare a kernel, by the fields of `Declaration`. The body is its derivation from others."""

    def declare(derivation: _KernelT) -> _KernelT:
        vars(derivation)["declaration"] = Declaration(*args, **options)
        return derivation

    return declare


def required(*kinds: str) -> Callable[[_KernelT], _KernelT]:
    """Mark a kernel that has no derivation, for some kinds of dtype or by default for any."""

    def mark(method: _KernelT) -> _KernelT:
        vars(method)["required_for"] = frozenset(kinds) or STANDARD
        return method

    return mark


def native(function: Kernel, dtypes: Collection[str] = ALL) -> Any:
    """Make a framework's function a kernel, for the named dtypes, in which it is right.

    The core covers each other dtype with a wider one, or derives the result from other kernels.
    """
    given = staticmethod(function)
    vars(given)["dtypes"] = dtypes
    return given


def serves(dtypes: Collection[str]) -> Callable[[_KernelT], _KernelT]:
    """As `native`, for a kernel that is written as a method."""

    def declare(method: _KernelT) -> _KernelT:
        vars(method)["dtypes"] = dtypes
        return method

    return declare


def declarations_of(cls: type) -> dict[str, Declaration]:
    """Return the declaration of each kernel of a capability."""
    declarations = {}
    for chapter in cls.__mro__:
        for name, member in vars(chapter).items():
            if hasattr(member, "declaration"):
                declarations[name] = member.declaration
    return declarations


def member_of(cls: type, name: str) -> Any:
    """Return what a class or its nearest base holds under a name, with the marks still on it."""
    return next(vars(base)[name] for base in cls.__mro__ if name in vars(base))


def served_by(member: object) -> Collection[str]:
    """Return the dtypes that a member serves: none for a derivation, and all if none are named."""
    if isinstance(getattr(member, "declaration", None), Declaration):
        return ()
    return getattr(member, "dtypes", ALL)
