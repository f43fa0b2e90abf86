"""A chain of calls, which can be run on any backend and written out as a script."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from sys import modules
from typing import Any, NamedTuple

import numpy as np

from crosstensor import _functions
from crosstensor._base.typing import HostArray


def preamble(backend: str) -> list[str]:
    """Return the first lines of a script."""
    return [
        "import operator",
        "import numpy as np",
        "from numpy import inf, nan",
        "import crosstensor as xt",
        f"xt.set_backend({backend!r})",
    ]


def literal(x: HostArray) -> str:
    """Write an expression that gives an array."""
    array = f'np.array({x.tolist()}, "{x.dtype}")'
    return array if x.size else f"{array}.reshape({x.shape})"


class Ref(NamedTuple):
    """An input, or the result of an earlier step, by its number."""

    number: int

    def __repr__(self) -> str:
        return f"v{self.number}"


class Input(NamedTuple):
    value: Any
    """An array, or a Python number."""
    stays_on_host: bool = False
    """Whether an array is given as NumPy's, to be adopted."""

    @property
    def is_tensor(self) -> bool:
        return isinstance(self.value, np.ndarray) and not self.stays_on_host

    def source(self) -> str:
        if not isinstance(self.value, np.ndarray):
            return repr(self.value)
        array = literal(self.value)
        return f"xt.asarray({array})" if self.is_tensor else array


class Link(NamedTuple):
    """One step of a chain: a call on inputs and earlier results."""

    function: str
    """Its name after `xt.`, or "operator." and the name of an operator."""
    args: tuple[Any, ...]
    options: dict[str, Any] = {}
    part: int | None = None
    """Which of several results is kept."""

    @property
    def operands(self) -> list[int]:
        given = [x for arg in self.args for x in (arg if type(arg) is list else [arg])]
        return [x.number for x in given if isinstance(x, Ref)]

    def bound(self) -> Callable[[Any], Any]:
        """Return the step as a function of the values, by number."""
        root, *path = self.function.split(".")
        start = operator if root == "operator" else getattr(modules["crosstensor"], root)
        function: Any = reduce(getattr, path, start)

        def read(arg: Any, values: Any) -> Any:
            if type(arg) is list:
                return [read(x, values) for x in arg]
            return values[arg.number] if isinstance(arg, Ref) else arg

        def run(values: Any) -> Any:
            result = function(*[read(arg, values) for arg in self.args], **self.options)
            return result if self.part is None else result[self.part]

        return run

    def source(self) -> str:
        given = [*map(repr, self.args), *[f"{k}={v!r}" for k, v in self.options.items()]]
        name = self.function if self.function.startswith("operator.") else f"xt.{self.function}"
        return f"{name}({', '.join(given)}){'' if self.part is None else f'[{self.part}]'}"


class Chain(NamedTuple):
    """Inputs and steps share one series of numbers. The last step gives the result."""

    inputs: dict[int, Input]
    steps: dict[int, Link]

    def function(self) -> Callable[..., Any]:
        numbers = list(self.inputs)
        steps = [(i, step.bound()) for i, step in self.steps.items()]

        def run(*arguments: Any) -> Any:
            values = dict(zip(numbers, arguments, strict=True))
            for i, step in steps:
                values[i] = step(values)
            return values[steps[-1][0]]

        return run

    def arguments(self) -> list[Any]:
        """Return the inputs, as tensors of the selected backend where they are meant to be."""
        inputs = self.inputs.values()
        return [_functions.asarray(x.value, copy=True) if x.is_tensor else x.value for x in inputs]

    def until(self, last: int) -> "Chain":
        """Keep what one step needs."""
        needed = {last}
        for i in reversed(self.steps):
            if i in needed:
                needed.update(self.steps[i].operands)
        return Chain(
            {i: x for i, x in self.inputs.items() if i in needed},
            {i: step for i, step in self.steps.items() if i in needed},
        )

    def given(self, step: int, value: HostArray) -> "Chain":
        """Turn a step into an input."""
        steps = {i: each for i, each in self.steps.items() if i != step}
        return Chain(self.inputs | {step: Input(value)}, steps).until(max(steps))

    def script(self, backend: str, ending: Sequence[str]) -> str:
        """Write the program as a function `f`, its arguments, and some last lines."""
        names = ", ".join(repr(Ref(i)) for i in self.inputs)
        lines = [
            *preamble(backend),
            f"def f({names}):",
            *[f"    {Ref(i)} = {step.source()}" for i, step in self.steps.items()],
            f"    return {Ref(max(self.steps))}",
            *[f"{Ref(i)} = {x.source()}" for i, x in self.inputs.items()],
            *[line.replace("(...)", f"({names})") for line in ending],
        ]
        return "\n".join(lines)
