"""Operators over a backend's kernels, so that a formula reads as one.

`(Term(kernels, x) * 2 + 1).tensor` runs the kernels `multiply` and `add`. Nothing is promoted or
checked, so the terms of one operation must have one dtype.

torch.compile may hold a float that is no literal as a symbol, which it cannot compare with a term.
Make such a bound a term, with `number`.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Tensor

Operand: TypeAlias = "Term | complex"


def _kernel(name: str, *, reflected: bool = False) -> Callable[..., "Term"]:
    def apply(*operands: Operand) -> "Term":
        if reflected:
            operands = operands[::-1]
        return call(name, *operands)

    return apply


class Term:
    """A tensor with its backend's kernels. A Python number takes the dtype of the term it meets."""

    def __init__(self, kernels: Any, tensor: Tensor) -> None:
        self.kernels = kernels
        self.tensor = tensor

    @property
    def dtype(self) -> DType:
        return self.kernels.adapter.dtype(self.tensor)

    def cast(self, dtype: DType) -> "Term":
        return Term(self.kernels, self.kernels.cast(self.tensor, dtype))

    def operand(self, other: Operand) -> Tensor:
        """Return another term's tensor, or a number as an operand beside this one."""
        if isinstance(other, Term):
            return other.tensor
        return self.kernels.scalar(other, self.dtype, self.tensor)

    __add__ = _kernel("add")
    __radd__ = _kernel("add", reflected=True)
    __sub__ = _kernel("subtract")
    __rsub__ = _kernel("subtract", reflected=True)
    __mul__ = _kernel("multiply")
    __rmul__ = _kernel("multiply", reflected=True)
    __truediv__ = _kernel("divide")
    __rtruediv__ = _kernel("divide", reflected=True)
    __neg__ = _kernel("negative")
    __abs__ = _kernel("abs")
    __lt__ = _kernel("less")
    __le__ = _kernel("less_equal")
    __gt__ = _kernel("greater")
    __ge__ = _kernel("greater_equal")
    __eq__, __ne__ = _kernel("equal"), _kernel("not_equal")  # type: ignore[assignment]
    __and__ = _kernel("bitwise_and")
    __or__ = _kernel("bitwise_or")
    __xor__ = _kernel("bitwise_xor")


def call(name: str, *operands: Operand) -> Term:
    """Run a kernel on terms of one dtype, and numbers."""
    lead = _lead(operands)
    return Term(lead.kernels, getattr(lead.kernels, name)(*[lead.operand(x) for x in operands]))


def where(condition: Term, x1: Operand, x2: Operand) -> Term:
    """Choose between two terms, or a term and a number."""
    lead = _lead((x1, x2))
    chosen = lead.kernels.where(condition.tensor, lead.operand(x1), lead.operand(x2))
    return Term(lead.kernels, chosen)


def number(value: complex, beside: Term) -> Term:
    """Make a number a term, of the dtype of another."""
    return Term(beside.kernels, beside.operand(value))


def _lead(operands: tuple[Operand, ...]) -> Term:
    """Return the first operand that is no number."""
    first = operands[0]
    return first if isinstance(first, Term) else _lead(operands[1:])


asinh = _kernel("asinh")
atan = _kernel("atan")
atan2 = _kernel("atan2")
ceil, floor = _kernel("ceil"), _kernel("floor")
copysign = _kernel("copysign")
signbit = _kernel("signbit")
cos = _kernel("cos")
sin = _kernel("sin")
tan = _kernel("tan")
cosh, sinh = _kernel("cosh"), _kernel("sinh")
exp = _kernel("exp")
expm1 = _kernel("expm1")
log = _kernel("log")
log1p = _kernel("log1p")
hypot, sqrt = _kernel("hypot"), _kernel("sqrt")
invert = _kernel("bitwise_invert")  # torch.compile cannot follow a class's own ~.
isfinite = _kernel("isfinite")
isinf = _kernel("isinf")
isnan = _kernel("isnan")
maximum = _kernel("maximum")
minimum = _kernel("minimum")
