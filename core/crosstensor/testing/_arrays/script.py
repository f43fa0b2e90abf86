"""A program as lines of Python. What is printed for a failure is the very text that has run."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.typing import HostArray
from crosstensor.testing._arrays.forms import Precision
from crosstensor.testing._programs.program import literal, preamble

Variables = dict[str, Any]
_VARIABLE = re.compile(r"\bv\d+\b")
_OUT = re.compile(r"\bout=(v\d+)")
_GLOBALS = {"np": np, "operator": operator}


def variables_in(text: str) -> list[str]:
    return list(dict.fromkeys(_VARIABLE.findall(text)))


class Line(NamedTuple):
    """An expression whose result gets a new name, or a statement that writes to an old one."""

    name: str
    code: str
    precision: Precision
    writes: bool

    @property
    def operands(self) -> list[str]:
        return variables_in(self.code)

    @property
    def out(self) -> str | None:
        """The variable that is given as `out=`."""
        found = _OUT.search(self.code)
        return None if found is None else found[1]

    def source(self) -> str:
        return self.code if self.writes else f"{self.name} = {self.code}"

    def run(self, variables: Variables) -> None:
        exec(self.source(), _GLOBALS, variables)


class Script(NamedTuple):
    """The arrays that a program starts from, and its lines."""

    inputs: dict[str, HostArray]
    lines: list[Line]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.inputs, *[line.name for line in self.lines]]))

    def definition(self, returned: Sequence[str]) -> list[str]:
        """Write the program as a function `f` that returns some of its variables in a dict."""
        entries = ", ".join(f"{name!r}: {name}" for name in returned)
        return [
            f"def f({', '.join(self.inputs)}):",
            *[f"    {line.source()}" for line in self.lines],
            f"    return {{{entries}}}",
        ]

    def function(self, returned: Sequence[str]) -> Callable[..., Variables]:
        namespace: Variables = dict(_GLOBALS)
        exec("\n".join(self.definition(returned)), namespace)
        return namespace["f"]

    def text(self, backend: str, returned: Sequence[str], call: str) -> str:
        """Write a file that prints what NumPy gives, and then what a call on `tensors` does."""
        arrays = ", ".join(literal(x) for x in self.inputs.values())
        lines = [
            *preamble(backend),
            *self.definition(returned),
            f"arrays = [{arrays}]",
            "tensors = [xt.asarray(x, copy=True) for x in arrays]",
            "print(f(*arrays))",
            f"print({call})",
        ]
        return "\n".join(lines)

    def without(self, dropped: Line) -> "Script":
        """Leave out a line, those that need its result, and the inputs that are then unused."""
        known = set(self.inputs)
        lines = []
        for line in self.lines:
            if line is not dropped and known.issuperset(line.operands):
                lines.append(line)
                known.add(line.name)
        used = {name for line in lines for name in line.operands}
        return Script({name: x for name, x in self.inputs.items() if name in used}, lines)

    def given(self, line: Line, value: HostArray) -> "Script":
        """Turn the result of a line into an input."""
        return Script(self.inputs | {line.name: value}, self.lines).without(line)
