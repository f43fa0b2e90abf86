"""Compiling a graph so that it gives what its ops would, one by one."""

import threading
from functools import cache
from typing import Any

import numpy as np
import pytensor
import pytensor.tensor as pt
from pytensor.basic import as_symbolic
from pytensor.compile import get_default_mode
from pytensor.graph.rewriting.basic import NodeRewriter
from pytensor.graph.traversal import ancestors
from pytensor.tensor.rewriting import math as algebra

from crosstensor.capabilities import Flat, Tensors, UntraceableError
from crosstensor.capabilities.dtypes import INTS
from crosstensor_adapters.pytensor.evaluation import evaluate, is_constant
from crosstensor_adapters.pytensor.exactness import with_hidden_zeros

_INEXACT = (
    "add_mul_fusion",
    "local_logsoftmax",
    "local_upcast_elemwise_constant_inputs",
    "local_useless_elemwise",
    "useless_Arccosh_of_Cosh",
    "useless_Arcsinh_of_Sinh",
    "useless_Arctanh_of_Tanh",
    "useless_Cosh_of_Arccosh",
    "useless_Tanh_of_Arctanh",
)
"""The rewrites that change values, and are not among those of PyTensor's module of algebra."""


@cache
def _algebraic_rewrites() -> list[str]:
    """Name the rewrites that hold for real numbers, and not for NaN, infinities or overflow."""
    names = set()
    for attribute, rewrite in vars(algebra).items():
        if isinstance(rewrite, NodeRewriter):  # It may be registered under either name.
            names |= {attribute, getattr(rewrite, "__name__", attribute)}
    # The rewrites of matrix products stay, but for the one that takes a product with zeros for 0.
    products = {name for name in names if "matmul" in name or "dot" in name} - {"local_0_dot_x"}
    return [*names - products, *_INEXACT]


def _dtypes(variables: Tensors) -> set[str]:
    return {getattr(x.type, "dtype", "") for x in ancestors(variables)}


def exact_mode(mode: Any, variables: Tensors) -> Any:
    """Return a mode, less the rewrites that could change the values of a graph."""
    mode = mode.excluding(*_algebraic_rewrites())
    if _dtypes(variables) & (INTS - {"int64", "uint64"}):  # These do not wrap in a fused loop.
        return mode.excluding("fusion")
    return mode


class _Scalar(pt.TensorVariable):  # type: ignore[misc]
    """An input that may stand for a Python number, to which a plain variable is never equal."""

    def __eq__(self, other: object) -> bool:
        if isinstance(other, (int, float)):
            raise TypeError("== cannot tell the value of a traced scalar; use xt.equal")
        return self is other

    __hash__ = object.__hash__


class Compiled:
    """A function that is compiled on its first call, and turns constants into constants."""

    def __init__(self, function: Flat) -> None:
        self._function = function
        self._native: Any = None
        self._lock = threading.Lock()  # A compiled function keeps its arguments in itself.

    def __call__(self, inputs: Tensors) -> Tensors:
        with self._lock, np.errstate(all="ignore"):
            if self._native is None:
                self._native = self._compile(inputs)
            values = self._native(*[evaluate(x) for x in inputs])
        return [as_symbolic(value) for value in values]

    def _compile(self, inputs: Tensors) -> Any:
        symbols = [x.type() if x.ndim else _Scalar(x.type, None) for x in inputs]
        outputs = self._function(symbols)
        if not is_constant(outputs, set(symbols)):
            raise UntraceableError  # It closes over a free or a shared variable.
        if "float16" in _dtypes([*symbols, *outputs]):
            raise UntraceableError  # No compiler has kernels for it.
        outputs = with_hidden_zeros(outputs)
        mode = exact_mode(get_default_mode(), [*symbols, *outputs])
        with pytensor.config.change_flags(numba__fastmath=False):
            return pytensor.function(symbols, outputs, mode=mode, on_unused_input="ignore")
