"""What a traced function gets in place of a Python number or a NumPy array.

Neither has a dtype until it meets a tensor. As an input of a graph it would need one at once, and
so lose digits or range that the plain function keeps. A stand-in waits, and meanwhile behaves as
the number would:

- Arithmetic among numbers goes on the trace's worksheet, and gives another stand-in.
- A comparison goes there too, and gives a plain bool.
- Beside a tensor, the stand-in becomes a tensor that is an input of the graph.
- Whatever else needs the value, such as `str` or an axis, ends the trace. The function is traced
  again with that number itself.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from typing import Any, NoReturn

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.dtypes import INTEGRAL, DType
from crosstensor._base.typing import Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.stand_ins import StandIn, call_with_tensors
from crosstensor._runtime.wrappers import Wrapper
from crosstensor._transforms.compilation.worksheets import Reference, Worksheet
from crosstensor._transforms.sites import widest_float

_Operation = Callable[..., Any]

_LEAST_WHOLE_FLOAT32 = 2**23
"""From here on, every float32 is an integer."""


def _operator(operation: _Operation, *, reflected: bool = False) -> _Operation:
    """Make a stand-in's method. Among numbers it goes on the worksheet, and else into the graph."""

    def method(self: Any, *others: Any) -> Any:
        if others and isinstance(others[-1], Wrapper):
            return NotImplemented  # The Array's own operator wraps the result.
        operands = (self, *others)
        if reflected:
            operands = operands[::-1]
        if all(isinstance(x, (int, float, complex, np.generic)) for x in operands):
            return self._calculate(operation, *operands)
        self.check_native_operands(operands)
        return call_with_tensors(operation, operands)

    return method


def _operators(operation: _Operation) -> tuple[_Operation, _Operation]:
    return _operator(operation), _operator(operation, reflected=True)


class _WithOperators(StandIn):
    """A stand-in that takes part in Python's operators."""

    __array_ufunc__ = None
    __bool__ = StandIn.refuse

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        """A framework's operator tries this first, and on this error leaves the work to ours."""
        raise TypeError("a compiled function cannot make a NumPy array of an input")

    def check_native_operands(self, operands: Sequence[Any]) -> None:
        """Refuse to meet tensors in a framework's own operator, if that would change a result."""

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


class NumberStandIn(_WithOperators):
    """Stands for the number on one line of a worksheet."""

    def __init__(self, adapter: Adapter, sheet: Worksheet, line: int) -> None:
        self._adapter = adapter
        self._sheet = sheet
        self.line = line

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` asks this, so the stand-in passes for a Python number."""
        return type(_python_number(self._sheet.values[self.line]))

    def _calculate(self, operation: _Operation, *operands: Any) -> Any:
        """Apply an operation to numbers, and return a stand-in, or a plain truth value."""
        recorded = [Reference(x.line) if type(x) is NumberStandIn else x for x in operands]
        result = self._sheet.calculate(operation, recorded)
        if type(result) is Reference:
            return NumberStandIn(self._adapter, self._sheet, result.line)
        return result

    def __bool__(self) -> bool:  # type: ignore[override]
        return self._calculate(bool, self)

    def refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        self._sheet.needed |= self._sheet.sources(self.line)  # The function may catch the error.
        super().refuse()

    __int__ = __float__ = __complex__ = __index__ = __hash__ = refuse
    __round__ = __trunc__ = __floor__ = __ceil__ = __divmod__ = __rdivmod__ = refuse
    __str__ = __repr__ = __format__ = __reduce_ex__ = refuse

    def __getattr__(self, name: str) -> NoReturn:
        getattr(self.__class__, name)  # What the number lacks, so does its stand-in.
        self.refuse()

    def check_native_operands(self, operands: Sequence[Any]) -> None:
        """Beside a half, such an operator keeps more of a number than the half can hold."""
        adapter = self._adapter
        if not adapter.transforms.weak_numbers:
            found = [adapter.dtype(x) for x in operands if find_adapter(x) is adapter]
            if any([dtype.kind == "float" and dtype.bits < 32 for dtype in found]):
                self.refuse()

    def tensor(self, beside: Sequence[DType]) -> Tensor:
        adapter = self._adapter
        integers = [dtype for dtype in beside if dtype.kind in INTEGRAL]
        floating = widest_float(beside)

        # A graph knows nothing of a number's range, so that is one more test on the worksheet. For
        # a number outside the range, the rules for Python numbers decide, and they need its value.
        if integers or floating is None:
            test = partial(_is_same_as_tensor, integers, adapter.inventory.default_int())
            if not self._calculate(test, self):
                self.refuse()
        elif self.__class__ is int:  # A large one is an input of another dtype.
            self._calculate(partial(_is_same_as_tensor, (), adapter.inventory.default_int()), self)
        self._sheet.used |= self._sheet.sources(self.line)

        x = self._input()
        if adapter.transforms.weak_numbers:
            return x
        if floating is None and self.__class__ is int:
            integers = [dtype for dtype in integers if dtype.kind != "bool"]
            dtype = reduce(dtypes.promote, integers or [adapter.inventory.default_int()])
            return adapter.functions.cast(x, dtype)
        return adapter.functions.cast(x, floating or adapter.inventory.default_float())

    def _input(self) -> Tensor:
        sheet = self._sheet
        if self.line not in sheet.inputs:
            # A constant serves to finish this trace, which is then done again with the input.
            sheet.missing_inputs.append(self.line)
            sheet.inputs[self.line] = as_input(self._adapter, sheet.values[self.line])
        return sheet.inputs[self.line]


class ArrayStandIn(_WithOperators):
    """Stands for a NumPy array beside halves, which is rounded only where it meets one."""

    def __init__(self, adapter: Adapter, unrounded: Tensor) -> None:
        self._adapter = adapter
        self._unrounded = unrounded

    def tensor(self, beside: Sequence[DType]) -> Tensor:
        dtype = widest_float(beside)
        if dtype is None:
            return self._unrounded
        return self._adapter.functions.cast(self._unrounded, dtype)


def as_input(adapter: Adapter, number: Any) -> Any:
    """Return a number as a compiled function takes it, with all its digits."""
    if type(number) is not float:
        number = _python_number(number)
    if type(number) is int:
        least, greatest = dtypes.integer_range(adapter.inventory.default_int())
        if not least <= number <= greatest:
            number = float(number)  # `NumberStandIn.tensor` lets it meet floats alone.
    if adapter.transforms.weak_numbers:
        return number
    dtype = dtypes.int64 if type(number) is int else dtypes.float64
    return adapter.functions.full((), number, dtype, None)


@cache
def introduce_stand_ins(adapter: Adapter) -> None:
    """Teach a framework's own functions to take a stand-in for a number, if it can be taught."""

    def as_tensor(number: NumberStandIn, dtype: DType | None) -> Tensor:
        if dtype is not None and dtype.kind == "float" and dtype.bits < 32:
            number.refuse()  # As in `check_native_operands`.
        # Where the other operand is not known, an int beyond the default dtype becomes a float.
        return number.tensor([dtype or adapter.inventory.default_float()])

    adapter.transforms.accept_numbers(NumberStandIn, as_tensor)


def _is_same_as_tensor(integers: Sequence[DType], default_int: DType, number: Any) -> bool:
    """Tell whether a number, once it is a tensor, acts as before beside some integer dtypes."""
    if isinstance(number, (int, np.integer)):
        ranges = map(dtypes.integer_range, [*integers, default_int])
        return all(least <= number <= greatest for least, greatest in ranges)
    if not integers or isinstance(number, complex) or not math.isfinite(number):
        return True
    # As a float32, it must lie between the same two integers as before.
    if abs(number) >= _LEAST_WHOLE_FLOAT32:
        return False
    rounded = float(np.float32(number))
    return rounded == number or not rounded.is_integer()


def _python_number(number: Any) -> Any:
    return number.item() if isinstance(number, np.generic) else number
