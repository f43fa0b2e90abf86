"""Results that are new share no memory with an argument, or with each other."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from crosstensor import _functions as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.registry import adapter_named
from crosstensor._transforms.gradients import grad
from crosstensor._trees.trees import flatten
from crosstensor.testing._checks.reference import as_tensors
from crosstensor.testing._suite.cases import Case
from crosstensor.testing._suite.running import as_function_of_tensors, cases_of, describe
from crosstensor.testing._trials import Trial

VIEWS = (
    *("reshape", "swapaxes", "permute_dims", "moveaxis", "matrix_transpose", "expand_dims"),
    *("squeeze", "broadcast_to", "broadcast_arrays", "split", "unstack", "getitem", "flip"),
    *("diagonal", "real", "imag", "conj", "einsum", "asarray", "from_dlpack", "to", "to_dense"),
    *("cond", "while_loop", "fori_loop", "scan", "dropout"),
)
"""The functions that may only rearrange, slice or hand over their argument."""


def trials(function: str, backend: str, random: np.random.Generator, seed: int) -> Iterator[Trial]:
    adapter = adapter_named(backend)
    if adapter.exchange.sharing == "immutable" or function.rpartition(".")[2] in VIEWS:
        return
    cases = [case for case in cases_of(function, backend, seed) if _is_new(case)]
    for case in cases:
        yield Trial(
            f"the memory of {describe(function, case)}", partial(_of_results, function, case)
        )
    for case in [case for case in cases if _is_differentiable(function, case)][:2]:
        text = f"the memory of the gradients of {describe(function, case)}"
        yield Trial(text, partial(_of_gradients, function, case), needs_gradients=True)


def _is_new(case: Case) -> bool:
    return not isinstance(case.expected, type) and case.options.get("copy") is not False


def _is_differentiable(function: str, case: Case) -> bool:
    given = [*as_function_of_tensors(function, case)[1], case.expected]
    return len(given) > 1 and all(isinstance(x, np.ndarray) and x.dtype == "float32" for x in given)


def _of_results(function: str, case: Case) -> str | None:
    apply, arrays = as_function_of_tensors(function, case)
    tensors = as_tensors(arrays)
    return overlap(tensors, [apply(*tensors), apply(*tensors)])


def _of_gradients(function: str, case: Case) -> str | None:
    apply, arrays = as_function_of_tensors(function, case)
    tensors = as_tensors(arrays)
    return overlap(tensors, grad(lambda given: xt.sum(apply(*given)))(tensors))


def overlap(arguments: Sequence[Tensor], results: Any) -> str | None:
    """Say how some results share memory, if they do."""
    given, new = _views(arguments), _views(results)
    if any(np.shares_memory(x, y) for x in given for y in new):
        return "shares memory with an argument"
    if any(np.shares_memory(x, y) for x, y in combinations(new, 2)):
        return "shares memory with another result"
    if any(n > 1 and not step for x in new for n, step in zip(x.shape, x.strides, strict=True)):
        return "has elements that share their memory"
    return None


def _views(nest: Any) -> list[HostArray]:
    tensors = [x for x in flatten(nest)[0] if find_adapter(x) is not None]
    views = [adapter_of(x).exchange.view(x) for x in tensors if not adapter_of(x).is_sparse(x)]
    return [view for view in views if view is not None and view.size]
