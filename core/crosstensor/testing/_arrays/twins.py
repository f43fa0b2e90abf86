"""Running a program line by line, on Arrays and on their twins, which are NumPy's arrays.

After each line the twin takes over the result's dtype and rounding, if those are allowed. So the
next line starts from the same bits on both sides, and no rounding grows or breaks a tie.
"""

from typing import Any

import numpy as np

from crosstensor._array.array import Array
from crosstensor._base.dtypes import float64, int64
from crosstensor._base.errors import ConversionError, Error, ShapeError, UnsupportedError
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._functions import asarray
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, unwrapped
from crosstensor.testing._arrays import agreement
from crosstensor.testing._arrays.gaps import BEYOND_INT32
from crosstensor.testing._arrays.script import Line, Script, Variables
from crosstensor.testing._trials import MISTAKES, REFUSALS, raised


class MismatchError(Exception):
    """The Arrays have done something that NumPy's arrays do not."""

    def __init__(self, text: str, *names: str) -> None:
        super().__init__(text)
        self.names = names
        """The variables that show it."""


def values_of(x: Any) -> HostArray:
    """Copy the values of an Array or a tensor to the host."""
    tensor = unwrapped(x)
    return np.array(adapter_of(tensor).to_numpy(tensor))


class Twins:
    """The variables of a program that is under way, twice."""

    def __init__(self, adapter: Adapter, *, reads_all: bool) -> None:
        """With `reads_all`, each line is followed by a read of every Array.

        That finds a fault at once, but also brings each view up to date, which may hide one.
        """
        self.script = Script({}, [])
        """What has run so far."""
        self.expected: Variables = {}
        self.results: dict[str, HostArray] = {}
        """What each variable held when it was made."""
        self.error: Exception | None = None
        """What the Arrays have rightly raised, which ends the program."""
        self.written: list[HostArray] = []
        """The twins that have been written to."""
        self._adapter = adapter
        self._reads_all = reads_all
        self._actual: Variables = {}
        self._tensors: dict[str, Tensor] = {}
        self._bytes: dict[str, bytes] = {}

    def give(self, inputs: dict[str, HostArray]) -> None:
        for name, x in inputs.items():
            self.script.inputs[name] = x
            self.expected[name] = x.copy()
            self._tensors[name] = asarray(x, copy=True)
            self._bytes[name] = values_of(self._tensors[name]).tobytes()
            self._actual[name] = Array(self._tensors[name])

    def run(self, line: Line) -> None:
        """Run a line on both sides, and raise MismatchError if they part."""
        self.script.lines.append(line)
        operands = {name: self.expected[name].copy() for name in line.operands}
        own_error = _error_of(line, self._actual)
        numpys_error = _error_of(line, self.expected)
        if own_error is not None or numpys_error is not None:
            self._judge(line, operands, own_error, numpys_error)
            self.error = own_error
            return
        if line.writes or line.out is not None:
            self.written.append(self.expected[line.name])
        self._compare(line, operands)
        if self._reads_all:
            self._compare_all()

    def finish(self) -> None:
        if self.error is None:
            self._compare_all()
        for name, tensor in self._tensors.items():
            if values_of(tensor).tobytes() != self._bytes[name]:
                raise MismatchError(f"the tensor that {name} was made from has changed", name)

    def _judge(
        self, line: Line, operands: Variables, own: Exception | None, numpys: Exception | None
    ) -> None:
        if own is None:
            assert numpys is not None
            raise MismatchError(f"`{line.code}` goes through, where NumPy {raised(numpys)}")
        if numpys is not None and isinstance(own, (*MISTAKES, Error)):
            return
        is_about_range = numpys is None and isinstance(own, (Error, OverflowError))
        if is_about_range and self._overflows(line, operands):
            return
        if isinstance(own, REFUSALS):
            raise own
        if _is_beyond_the_manual(own, operands) or self._lacks_digits(own, operands):
            raise UnsupportedError(str(own))
        if isinstance(own, OverflowError) and self._stands_for_uint64(operands):
            raise UnsupportedError(str(own))
        raise MismatchError(f"`{line.code}` {raised(own)}")

    def _overflows(self, line: Line, operands: Variables) -> bool:
        """Tell whether NumPy has needed a wider integer than the backend's default."""
        inventory = self._adapter.inventory
        default = inventory.default_int()
        if default.bits == 64:
            return False
        result = np.asarray(self.expected[line.name])
        if result.itemsize == 8 and BEYOND_INT32 in line.code:
            return True
        needed = [result] if result.itemsize == 8 else []
        if not inventory.holds(int64):
            needed += operands.values()
        return not all(agreement.fits(x, default.dtype) for x in needed)

    def _stands_for_uint64(self, operands: Variables) -> bool:
        """Tell whether an operand holds uint32 for uint64, which below zero needs all 64 bits.

        Its twin has taken over the narrow dtype, and so does not show that.
        """
        arrays = [self._actual[name] for name in operands]
        return any(x._is_wide and x.dtype.kind == "u" for x in arrays)

    def _lacks_digits(self, error: Exception, operands: Variables) -> bool:
        """Tell whether an error is for integers that none of the backend's floats can hold."""
        if not isinstance(error, ConversionError) or self._adapter.inventory.holds(float64):
            return False
        integers = [x for x in operands.values() if x.dtype.kind in "iu"]
        return any(np.any(x.astype("float32") != x.astype("float64")) for x in integers)

    def _compare(self, line: Line, operands: Variables) -> None:
        name = line.name
        result = self._actual[name]
        twin = self.expected[name]
        is_array = isinstance(result, Array)
        if isinstance(twin, np.ndarray) and not is_array:
            raise MismatchError(f"`{line.code}` gives no Array", name)
        if is_array and adapter_of(unwrapped(result)) is not self._adapter:
            raise MismatchError(f"`{line.code}` has left the backend", name)
        actual = values_of(result) if is_array else np.asarray(result)
        expected = np.asarray(twin)
        is_kept = is_array and isinstance(twin, (np.ndarray, np.generic))
        inventory = self._adapter.inventory
        if is_kept and not agreement.is_allowed_dtype(
            actual.dtype, expected.dtype, line, operands, inventory
        ):
            raise MismatchError(
                f"`{line.code}` has dtype {actual.dtype} where {expected.dtype} is expected", name
            )
        if not _is_identical(actual, expected):
            fault = agreement.difference(actual, expected, line, operands, inventory)
            if fault is not None:
                raise MismatchError(f"after `{line.code}`, {name} {fault}", name)
            if is_kept:
                self._follow(line, actual)
        if is_kept:
            self.results.setdefault(name, actual)
        else:
            del self._actual[name], self.expected[name]

    def _follow(self, line: Line, actual: HostArray) -> None:
        """Give a twin the Array's dtype and bits, and keep its layout and its ties to others."""
        twin = self.expected[line.name]
        # An integer dtype that was asked for keeps its range, even where the backend lacks it.
        is_named = twin.dtype.kind in "iu" and repr(twin.dtype.name) in line.code
        others = [x for name, x in self.expected.items() if name != line.name]
        is_tied = any(is_view_of(twin, x) for x in others)
        if isinstance(twin, np.generic):
            twin = twin if is_named else actual[()]
        elif twin.dtype != actual.dtype and not (is_named or is_tied):
            twin = twin.astype(actual.dtype)
        if isinstance(twin, np.ndarray) and twin.flags.writeable:
            twin[...] = actual
        self.expected[line.name] = twin

    def _compare_all(self) -> None:
        for name, x in self._actual.items():
            actual = values_of(x)
            expected = np.asarray(self.expected[name])
            if not _is_identical(actual, expected):
                fault = agreement.exact_difference(actual, expected)
                if fault is not None:
                    last = self.script.lines[-1].code
                    raise MismatchError(f"after `{last}`, {name} {fault}", name)


def is_view_of(x: Any, y: Any) -> bool:
    """Tell whether two of NumPy's arrays are parts of one, though perhaps empty or apart."""
    return _owner(x) is _owner(y)


def _owner(x: Any) -> Any:
    while getattr(x, "base", None) is not None:
        x = x.base
    return x


def _is_beyond_the_manual(error: Exception, operands: Variables) -> bool:
    """Tell whether an error is for a call that NumPy takes, and the library does not offer.

    Such are some arithmetic on bools, and an axis of an array that has none.
    """
    if isinstance(error, ShapeError):
        return any(x.ndim == 0 for x in operands.values())
    has_bools = any(x.dtype.kind == "b" for x in operands.values())
    if isinstance(error, OverflowError):  # A bool meets a number in the default integer.
        return has_bools
    return isinstance(error, TypeError) and has_bools and "bool" in str(error)


def _is_identical(x: HostArray, y: HostArray) -> bool:
    return x.dtype == y.dtype and x.shape == y.shape and x.tobytes() == y.tobytes()


def _error_of(line: Line, variables: Variables) -> Exception | None:
    try:
        line.run(variables)
    except Exception as error:
        return error
    return None
