"""Drawing the next line of a program, for the arrays that it has so far."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.typing import HostArray
from crosstensor.capabilities import Inventory
from crosstensor.testing._arrays.forms import (
    ALGEBRA,
    FILLS,
    UPDATES,
    VIEWS,
    WRITES,
    Precision,
    Table,
)
from crosstensor.testing._arrays.gaps import (
    COMMON_SHAPES,
    DTYPES,
    INPUT_SHAPES,
    SHAPES,
    Gaps,
    Stock,
)
from crosstensor.testing._arrays.releases import IS_NUMPY_1, has_changed
from crosstensor.testing._arrays.script import Line, Variables, variables_in
from crosstensor.testing._trials import MISTAKES

_CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")
_GAP = re.compile(r"\{(\w+)\}")
_OPTION = re.compile(r', (\w+)\?=("?\{[^{}]*\}"?|\([^()]*\)|\[[^\]]*\]|[^,()]+)')
_OUT = ", out={out}"
_MOST_ELEMENTS = 100
_LARGEST = 1e12
_TRIES = 6


@cache
def forms_of(table: Table) -> list[str]:
    """List a table's forms. One that stands for several functions is listed once for each."""
    forms = []
    for form in table.text.strip().splitlines():
        choice = _CHOICE.search(form.partition("(")[0])
        forms += [form.strip()] * (len(choice[1].split("|")) if choice else 1)
    return forms


class Drawer:
    """A source of lines that NumPy mostly runs and at times refuses."""

    def __init__(self, random: np.random.Generator, inventory: Inventory) -> None:
        self._inventory = inventory
        held = [name for name in DTYPES if inventory.holds(dtypes.DTYPES[name])]
        self._stock = Stock(random, held)

    def line(
        self, tables: Sequence[Table], variables: Variables
    ) -> tuple[Line, dict[str, HostArray]]:
        """Return a line about NumPy's arrays, and the new inputs that it needs."""
        stock = self._stock
        stock.old = {name: x for name, x in variables.items() if _is_usable(x)}
        while True:
            table = stock.pick(*tables)
            form = stock.pick(*forms_of(table))
            for attempt in range(_TRIES):
                stock.new = {}
                subject = self._subject(table, form, is_new=attempt >= _TRIES // 2)
                line = self._filled(table, form, subject)
                if line is not None:
                    return line, {k: x for k, x in stock.new.items() if k in line.operands}

    def _subject(self, table: Table, form: str, *, is_new: bool) -> str:
        stock = self._stock
        names = [name for name, x in stock.old.items() if x.dtype.kind in table.kinds]
        if table.writes and not form.startswith("{x} "):  # A scalar only takes `+=` and its kin.
            names = [name for name in names if _is_array(stock[name])]
        if table.writes and not form.startswith("{x}"):  # Not every function heeds this flag.
            names = [name for name in names if stock[name].flags.writeable]
        if table not in (VIEWS, WRITES, UPDATES, FILLS):  # The others take long to compile.
            names = [name for name in names if stock[name].shape in COMMON_SHAPES]
        if names and not is_new:
            return stock.pick(names[-1], stock.pick(*names))
        dtype = stock.pick(*[name for name in stock.dtypes if np.dtype(name).kind in table.kinds])
        return stock.add(stock.values(stock.pick(*INPUT_SHAPES), np.dtype(dtype)))

    def _filled(self, table: Table, form: str, subject: str) -> Line | None:
        """Fill a form and try it on NumPy. Return None if the line would show nothing."""
        stock = self._stock
        gaps = Gaps(stock, subject)
        code = _OPTION.sub(lambda found: f", {found[1]}={found[2]}" * stock.happens(0.4), form)
        code = _CHOICE.sub(lambda found: stock.pick(*found[1].split("|")), code)
        has_out = _OUT in code and _is_array(stock[subject])
        code = _GAP.sub(lambda found: getattr(gaps, found[1])(), code.replace(_OUT, ""))
        operands = {name: stock[name].copy() for name in variables_in(code)}
        if not _is_fair(table, code, list(operands.values())):
            return None
        name = subject if table.writes else stock.next_name()
        line = Line(name, code, table.precision, table.writes)
        try:
            line.run(operands)
        except AttributeError:  # This NumPy is older than the function.
            return None
        except (RuntimeError, ZeroDivisionError):  # A few functions raise these for bad weights.
            return None
        except MISTAKES as error:
            if isinstance(error, TypeError) and not all(map(_is_array, operands.values())):
                return None  # An Array without axes can do more than a scalar.
            # What an older NumPy refuses, the library may rightly take.
            return line if stock.happens(0.1) and not IS_NUMPY_1 else None
        return self._completed(table, line, operands[name], has_out=has_out)

    def _completed(self, table: Table, line: Line, result: Any, *, has_out: bool) -> Line | None:
        """Pick one of several results, or give the call an array for its result."""
        stock = self._stock
        code = line.code
        if isinstance(result, (tuple, list)) and any(map(_is_array, result)):
            part = int(stock.random.integers(len(result)))
            code = f"{code}[{part}]"
            result = result[part]
            if table is not VIEWS and _is_array(result) and result.base is not None:
                code += ".copy()"  # That the parts lie in one buffer is an accident.
        elif has_out and result.dtype.name in stock.dtypes:
            out = stock.array(result.shape, result.dtype)
            if _is_array(stock[out]):
                code = f"{code.removesuffix(')')}, out={out})"
        elif table.precision is Precision.OVERALL and _is_array(result) and not result.ndim:
            code = f"({code})[()]"  # Whether such a total is a scalar is an accident too.
        if isinstance(result, (np.ndarray, np.generic)):
            is_held = result.dtype.kind != "c" or "complex64" in stock.dtypes
            if result.size > _MOST_ELEMENTS or not is_held:
                return None
        return line._replace(code=code)


def _is_array(x: Any) -> bool:
    return isinstance(x, np.ndarray)


def _is_usable(x: Any) -> bool:
    """Tell whether a variable can serve later lines.

    A backend may flush a subnormal to zero, and whether a huge float overflows on the way to a
    result depends on the order of the steps.
    """
    if not isinstance(x, (np.ndarray, np.generic)) or x.shape not in SHAPES:
        return False
    if x.dtype.kind not in "fc":
        return True
    sizes: HostArray = np.abs(np.extract(np.isfinite(x) & (x != 0), x))
    return bool(np.all((sizes >= np.finfo(sizes.dtype).tiny) & (sizes.astype(float) < _LARGEST)))


def _is_fair(table: Table, code: str, operands: Sequence[HostArray]) -> bool:
    """Tell whether this NumPy gives the one right result for a line on these operands."""
    if has_changed(code):
        return False
    # NumPy rounds integers by way of doubles.
    if "round(" in code and any(x.dtype.kind in "iu" and np.any(x > 2**53) for x in operands):
        return False
    if IS_NUMPY_1 and any(x.ndim == 0 for x in operands):
        is_one_array = len(operands) == 1 and _is_array(operands[0])
        return is_one_array and table in (VIEWS, FILLS)
    # NumPy's linear algebra and transforms are not made for these.
    if table is ALGEBRA and any(x.size < 2 or x.dtype == "float16" for x in operands):
        return False
    return not table.needs_finite or all(np.isfinite(x).all() for x in operands)
