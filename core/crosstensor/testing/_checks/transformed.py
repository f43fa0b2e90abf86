"""The cases under `xt.jit` and `xt.vmap`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from crosstensor._base.typing import Tensor
from crosstensor._functions import unstack
from crosstensor._transforms.compilation import jit
from crosstensor._transforms.mapping import vmap
from crosstensor._trees.trees import flatten
from crosstensor.testing._checks import compiled_calls, lengths
from crosstensor.testing._checks.reference import as_tensors, on_host
from crosstensor.testing._suite.cases import Case
from crosstensor.testing._suite.running import as_function_of_tensors, cases_of, describe, fault_in
from crosstensor.testing._trials import Trial


def _traceable(function: str, cases: Sequence[Case]) -> list[Case]:
    def has_tensors(case: Case) -> bool:
        results = flatten(case.expected)[0]
        are_tensors = all(isinstance(part, (np.ndarray, np.generic)) for part in results)
        return are_tensors and bool(results and as_function_of_tensors(function, case)[1])

    return [case for case in cases if case.is_traceable and has_tensors(case)]


def together(
    applies: Sequence[Callable[..., Any]], arguments: Sequence[Callable[[], Sequence[Any]]]
) -> list[Callable[[], Any]]:
    """Return a way to each of several compiled results.

    A compiler takes far longer to start than to go on, so one program computes them all. Only if
    that fails is each compiled on its own, to find the one at fault.
    """
    results: list[Any] = []

    def result(i: int) -> Any:
        if not results:
            results.extend([None] * len(applies))
            joint = jit(lambda given: [apply(*given[i]) for i, apply in enumerate(applies)])
            with suppress(Exception):
                results[:] = joint([list(each()) for each in arguments])
        return jit(applies[i])(*arguments[i]()) if results[i] is None else results[i]

    return [partial(result, i) for i in range(len(applies))]


def compiled(
    function: str, backend: str, random: np.random.Generator, seed: int
) -> Iterator[Trial]:
    cases = _traceable(function, cases_of(function, backend, seed))
    longer = list(lengths.variants(function, cases, [33], random))
    calls = [as_function_of_tensors(function, case) for case in cases]
    calls += [(variant.apply, variant.arrays) for variant in longer]
    results = together([apply for apply, _ in calls], [partial(as_tensors, x) for _, x in calls])
    for case, result in zip(cases, results, strict=False):
        run = partial(fault_in, function, case, backend, partial(_instead, result))
        yield Trial(f"{describe(function, case)} under jit", run)
    for variant, result in zip(longer, results[len(cases) :], strict=True):
        yield Trial(f"{variant.description} under jit", partial(_difference, variant, result))
    sound = [case for case in cases if case.through is None]
    yield from compiled_calls.trials(function, backend, sound, random)


def _instead(result: Callable[[], Any], *call: Any) -> Any:
    return result()


def _difference(variant: lengths.Variant, result: Callable[[], Any]) -> str | None:
    return variant.difference(result())


def mapped(function: str, backend: str, random: np.random.Generator, seed: int) -> Iterator[Trial]:
    cases = _traceable(function, cases_of(function, backend, seed))
    for case in cases:
        yield Trial(
            f"{describe(function, case)} under vmap",
            partial(fault_in, function, case, backend, _second_of_two),
        )
    for case in cases[-3:] + cases[:1]:
        yield Trial(
            f"{describe(function, case)} under vmap of no examples",
            partial(_of_nothing, function, case),
        )


def _second_of_two(apply: Callable[..., Any], tensors: Sequence[Tensor]) -> Any:
    batches = as_tensors([np.stack([x, x]) for x in on_host(tensors)])
    leaves, tree = flatten(vmap(apply)(*batches))
    return tree.rebuild([unstack(x)[1] for x in leaves])


def _of_nothing(function: str, case: Case) -> str | None:
    apply, arrays = as_function_of_tensors(function, case)
    wanted = [((0, *x.shape), x.dtype) for x in on_host(apply(*as_tensors(arrays)))]
    results = on_host(vmap(apply)(*as_tensors([x[None][:0] for x in arrays])))
    found = [(x.shape, x.dtype) for x in results]
    return None if found == wanted else f"gives {found} where {wanted} is expected"
