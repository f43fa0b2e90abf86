"""What a traced function gets in place of a Python number or a NumPy array.

Neither has a dtype until it meets a tensor. As an input of a graph it would need one at once, and
so lose digits or range that the plain function keeps. A stand-in waits, and meanwhile behaves as
the number would:

- What Python would compute from numbers alone is noted on a tape, which is replayed before each
  run of the graph.
- A comparison gives a plain bool. The graph then serves only numbers that give the same one.
- Whatever else needs the value, such as `str` or an axis, ends the trace. The function is traced
  again with that number itself.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from typing import Any, NamedTuple, NoReturn

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT, INTEGRAL, DType
from crosstensor._base.typing import Tensor
from crosstensor._calls.numbers import kind_of_class
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.stand_ins import StandIn, call_with_tensors
from crosstensor._runtime.wrappers import Wrapper

_Operation = Callable[..., Any]


class Earlier(NamedTuple):
    """An operand that is itself on the tape."""

    place: int


class Calculation(NamedTuple):
    """One operation on numbers."""

    operation: _Operation
    operands: Sequence[Any]
    outcome: object
    """What the trace saw of the result, and so depends on."""

    @property
    def is_test(self) -> bool:
        """Whether the result is a truth value, which takes no place on the tape."""
        return type(self.outcome) is bool


def _outcome(result: object) -> object:
    """Return a truth value as it is, and of a number its kind."""
    if isinstance(result, (bool, np.bool_)):
        return bool(result)
    return kind_of_class(type(result)) or type(result)


def _looked_up(operands: Sequence[Any], values: Sequence[Any]) -> list[Any]:
    return [values[x.place] if type(x) is Earlier else x for x in operands]


def replayed(calculations: Sequence[Calculation], numbers: Sequence[Any]) -> list[Any] | None:
    """Return some numbers and then each result, or None if they would have led another way."""
    values = list(numbers)
    for calculation in calculations:
        try:
            result = calculation.operation(*_looked_up(calculation.operands, values))
        except (ArithmeticError, ValueError):  # A new trace raises it in the function itself.
            return None
        if _outcome(result) != calculation.outcome:
            return None
        if not calculation.is_test:
            values.append(result)
    return values


class Tape:
    """The numbers of one trace: first the arguments, and then each result of their arithmetic."""

    def __init__(self, adapter: Adapter, numbers: Sequence[Any], inputs: dict[int, Tensor]) -> None:
        self.adapter = adapter
        self.values = list(numbers)
        self.inputs = inputs
        """By place, the tensor that the graph takes for a number."""
        self.calculations: list[Calculation] = []
        self.missing: list[int] = []
        """The results that have met a tensor, and are no inputs yet."""
        self.sources = [{place} for place in range(len(numbers))]
        """For each number, the arguments from which it comes."""
        self.used: set[int] = set()
        self.needed: set[int] = set()
        """The arguments whose values the function has asked for."""

    def note(self, operation: _Operation, *operands: Any) -> Any:
        """Apply an operation to numbers, and return a stand-in, or a plain truth value."""
        given = [Earlier(x.place) if type(x) is Number else x for x in operands]
        sources = set().union(*[self.sources[x.place] for x in given if type(x) is Earlier])
        self.used |= sources
        try:
            result = operation(*_looked_up(given, self.values))
        except (ArithmeticError, ValueError):
            self.needed |= sources  # The function may catch the error, which other values spare.
            raise
        calculation = Calculation(operation, given, _outcome(result))
        self.calculations.append(calculation)
        if calculation.is_test:
            return result
        self.values.append(result)
        self.sources.append(sources)
        return Number(self, len(self.values) - 1)


def _operator(operation: _Operation, *, reflected: bool = False) -> _Operation:
    """Make a stand-in's method. Among numbers it goes on the tape, and else into the graph."""

    def apply(*operands: Any) -> Any:
        if isinstance(operands[-1], Wrapper):
            return NotImplemented
        stand_in = operands[0]
        operands = operands[::-1] if reflected else operands
        if all(isinstance(x, (int, float, complex, np.generic)) for x in operands):
            return stand_in.tape.note(operation, *operands)
        return call_with_tensors(operation, operands)

    return apply


def _operators(operation: _Operation) -> tuple[_Operation, _Operation]:
    return _operator(operation), _operator(operation, reflected=True)


class _Operand(StandIn):
    """It takes part in operators and in crosstensor's functions. Any other use raises TypeError."""

    __array_ufunc__ = None

    __bool__ = StandIn.refuse

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        """A framework's operator tries this first, and on this error leaves the work to ours."""
        raise TypeError("a compiled function cannot make a NumPy array of an input")

    __add__, __radd__ = _operators(operator.add)
    __sub__, __rsub__ = _operators(operator.sub)
    __mul__, __rmul__ = _operators(operator.mul)
    __truediv__, __rtruediv__ = _operators(operator.truediv)
    __floordiv__, __rfloordiv__ = _operators(operator.floordiv)
    __mod__, __rmod__ = _operators(operator.mod)
    __pow__, __rpow__ = _operators(operator.pow)
    __matmul__, __rmatmul__ = _operators(operator.matmul)
    __lt__, __gt__ = _operators(operator.lt)
    __le__, __ge__ = _operators(operator.le)
    __eq__ = _operator(operator.eq)
    __ne__ = _operator(operator.ne)
    __neg__ = _operator(operator.neg)
    __pos__ = _operator(operator.pos)
    __abs__ = _operator(operator.abs)


class Number(_Operand):
    """The number at one place of a tape."""

    def __init__(self, tape: Tape, place: int) -> None:
        self.tape = tape
        self.place = place

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks this, so the stand-in passes for a Python number."""
        return type(_plain(self.tape.values[self.place]))

    def __bool__(self) -> bool:  # type: ignore[override]
        return self.tape.note(bool, self)

    def refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        self.tape.needed |= self.tape.sources[self.place]  # The function may catch the error.
        super().refuse()

    __int__ = __float__ = __complex__ = __index__ = __hash__ = refuse
    __round__ = __trunc__ = __floor__ = __ceil__ = __divmod__ = __rdivmod__ = refuse
    __str__ = __repr__ = __format__ = __reduce_ex__ = refuse

    def __getattr__(self, name: str) -> NoReturn:
        getattr(self.__class__, name)  # What the number lacks, so does its stand-in.
        self.refuse()

    def tensor(self, beside: Sequence[DType]) -> Tensor:
        tape = self.tape
        adapter = tape.adapter
        integers = [dtype for dtype in beside if dtype.kind in INTEGRAL]
        # The graph knows nothing of a range. Outside it, the rules for Python numbers decide.
        is_held = tape.note(partial(_is_held_by, integers, adapter.inventory.default_int()), self)
        if not is_held and (integers or _floating(beside) is None):
            self.refuse()
        if self.place not in tape.inputs:  # This trace will be done again, with the input.
            tape.missing.append(self.place)
            tape.inputs[self.place] = as_input(adapter, tape.values[self.place])
        x = tape.inputs[self.place]
        if adapter.transforms.weak_numbers or adapter.dtype(x).kind != "float":
            return x
        return adapter.functions.cast(x, _floating(beside) or adapter.inventory.default_float())


def _is_held_by(integers: Sequence[DType], default_int: DType, number: Any) -> bool:
    """Tell whether a number is the same to tensors of some integer dtypes when it is a tensor."""
    if isinstance(number, (int, np.integer)):
        ranges = map(dtypes.integer_range, [*integers, default_int])
        return all(least <= number <= greatest for least, greatest in ranges)
    if not integers or isinstance(number, complex) or not math.isfinite(number):
        return True
    # As a float32, it must lie between the same two integers as before.
    if abs(number) >= 2**23:  # From here on, every float32 is an integer.
        return False
    rounded = float(np.float32(number))
    return rounded == number or not rounded.is_integer()


def _plain(number: Any) -> Any:
    return number.item() if isinstance(number, np.generic) else number


def as_input(adapter: Adapter, number: Any) -> Any:
    """Return a number as a compiled function takes it, with all its digits."""
    number = _plain(number)
    if not adapter.transforms.weak_numbers:
        return adapter.functions.full((), float(number), dtypes.float64, None)
    least, greatest = dtypes.integer_range(adapter.inventory.default_int())
    if type(number) is int and not least <= number <= greatest:
        return float(number)  # `Number.tensor` lets it meet floats alone.
    return number


class WideArray(_Operand):
    """A NumPy array beside halves, which is cut to 16 bits only where it meets one."""

    def __init__(self, adapter: Adapter, whole: Tensor) -> None:
        self._adapter = adapter
        self._whole = whole

    def tensor(self, beside: Sequence[DType]) -> Tensor:
        dtype = _floating(beside)
        return self._whole if dtype is None else self._adapter.functions.cast(self._whole, dtype)


def _floating(beside: Sequence[DType]) -> DType | None:
    """Return the real floating dtype to which some dtypes lead, if any of them is floating."""
    floats = [dtype for dtype in beside if dtype.kind in INEXACT]
    return dtypes.real_part(reduce(dtypes.promote, floats)) if floats else None


@cache
def introduce_numbers(adapter: Adapter) -> None:
    """Teach a framework's own functions to take a stand-in for a number, if it can be taught."""

    def as_tensor(number: Number, dtype: DType | None) -> Tensor:
        # Where the other operand is not known, an int beyond the default dtype becomes a float.
        return number.tensor([dtype or adapter.inventory.default_float()])

    adapter.transforms.accept_numbers(Number, as_tensor)
