"""The results of `vmap` or `scan` over no examples.

They have no elements, but still a shape and a dtype, which only a call of the function can tell.
So it is called once, on an example that is made up.
"""

from contextlib import nullcontext

import numpy as np

from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import Tensor
from crosstensor._functions import add, eye, stack
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of
from crosstensor.capabilities._transforms import FlatWithAux, Tensors

_FILL_VALUES = (0.25, 3.0)
"""The values to try. If linear algebra refuses an example made of one, the next is taken."""


def outputs_of_empty_batch(
    adapter: Adapter, function: FlatWithAux, batches: Tensors
) -> tuple[Tensors, Tensors]:
    """Return the outputs of a function of one example, stacked no times, and its extras."""
    outputs, extras = _on_made_up_example(adapter, function, batches)
    return [adapter_of(y).functions.slice(stack([y]), 0, 0, 0) for y in outputs], extras


def _on_made_up_example(
    adapter: Adapter, function: FlatWithAux, batches: Tensors
) -> tuple[Tensors, Tensors]:
    for value in _FILL_VALUES:
        try:
            with nullcontext() if disguises_arrays() else np.errstate(all="ignore"):
                return function([_example(adapter, x, value) for x in batches])
        except np.linalg.LinAlgError as error:
            failure = error
    raise UnsupportedError(
        f"with no examples, {adapter.name} has to try made-up ones, and this function takes none "
        "of them; leave out the call for an empty batch"
    ) from failure


def _example(adapter: Adapter, batch: Tensor, value: float) -> Tensor:
    functions = adapter.functions
    dims = functions.dims(batch)[1:]
    dtype = adapter.dtype(batch)
    if dtype.kind not in INEXACT:  # It may be an index.
        return functions.filled(dims, 0, batch)
    filled = functions.filled(dims, value, batch)
    if len(dims) < 2:
        return filled
    return add(filled, eye(*dims[-2:], dtype=dtype, like=batch))  # So it has an inverse.
