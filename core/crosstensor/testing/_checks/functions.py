"""The checks on a function of the user's, at the arguments that it is given."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from crosstensor import _functions as xt
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.selection import selected_adapter
from crosstensor._transforms.arguments import is_floating
from crosstensor._transforms.compilation import jit
from crosstensor._transforms.mapping import vmap
from crosstensor._trees.trees import flatten
from crosstensor.capabilities import Transforms
from crosstensor.testing._checks.memory import overlap
from crosstensor.testing._checks.reference import as_tensors, is_float
from crosstensor.testing._checks.slopes import Slopes, weighed
from crosstensor.testing._closeness import Tolerance, differences
from crosstensor.testing._suite.cases import wide


class Subject:
    """A function of tensors alone, with the arrays at which it is checked and their names."""

    def __init__(
        self,
        function: Callable[..., Any],
        arrays: Sequence[HostArray],
        names: Sequence[str],
        tolerance: Tolerance,
    ) -> None:
        self._function = function
        self._arrays = arrays
        self._names = names
        self._tolerance = tolerance

    def faults(self, check: str, result: Any) -> list[str]:
        """Run a check on the selected backend, where the plain function has given `result`."""
        return [f"{check}: {line}" for line in CHECKS[check](self, result)]

    def _tensors(self) -> list[Tensor]:
        return as_tensors(self._arrays)

    def _compiled(self, result: Any) -> list[str]:
        return differences(jit(self._function)(*self._tensors()), result, self._tolerance)

    def _mapped(self, result: Any) -> list[str]:
        batches = as_tensors([np.stack([x, x]) for x in self._arrays])
        leaves, tree = flatten(vmap(self._function)(*batches))
        second = [xt.unstack(x)[1] if find_adapter(x) else x for x in leaves]
        return differences(tree.rebuild(second), result, self._tolerance)

    def _shared(self, result: Any) -> list[str]:
        tensors = self._tensors()
        is_mutable = selected_adapter().exchange.sharing == "mutable"
        fault = overlap(tensors, self._function(*tensors)) if is_mutable else None
        return [f"a result {fault}"] if fault else []

    def _gradients(self, result: Any) -> Iterator[str]:
        if type(selected_adapter().transforms).vjp is not Transforms.vjp:
            for place in [i for i, x in enumerate(self._arrays) if is_float(x)]:
                yield from self._derivatives(place)

    def _derivatives(self, place: int) -> Iterator[str]:
        name = self._names[place]
        random = np.random.default_rng(place)
        tensors = self._tensors()
        held = adapter_of(tensors[place]).dtype(tensors[place])
        point = self._arrays[place].astype("float64" if held.bits == 64 else "float32")

        def loss(others: Sequence[Any], x: Tensor) -> Tensor:
            results = flatten(self._function(*others[:place], x, *others[place + 1 :]))[0]
            parts = [xt.add(xt.real(y), xt.imag(y)) for y in results if is_floating(y)]
            return xt.sum(xt.stack([xt.multiply(xt.sum(x), 0), *map(weighed, parts)]))

        exact = [wide(x) if is_float(x) else x for x in self._arrays]
        first, second = (Slopes(lambda x: loss(exact, x), point, n, random) for n in (1, 2))
        if not first.is_smooth:
            yield f"differences on NumPy show no slope by {name} here; try other values"
        elif fault := first.fault_of(lambda x: loss(tensors, x)):
            yield f"the gradient by {name} {fault}"
        elif second.is_smooth:
            with suppress(UnsupportedError):  # Some backends say that they have only the first.
                if fault := second.fault_of(lambda x: loss(tensors, x)):
                    yield f"the second derivative by {name} {fault}"


CHECKS: dict[str, Callable[[Subject, Any], Any]] = {
    "gradients": Subject._gradients,
    "jit": Subject._compiled,
    "vmap": Subject._mapped,
    "memory": Subject._shared,
}
