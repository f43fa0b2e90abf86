"""What all draws share: reading the key, the shape and the dtype, and choosing where to work."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import numpy as np

from crosstensor import shapes
from crosstensor._base import dtypes
from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import DType, float32, int32
from crosstensor._base.errors import ShapeError, a_type
from crosstensor._base.memory import aligned_empty
from crosstensor._base.shape import Shape, differ
from crosstensor._base.typing import Dimension, DTypeLike, HostArray, Tensor
from crosstensor._calls.adoption import colocate
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.dimensions import read_shape, static_part
from crosstensor._calls.dispatcher import planned
from crosstensor._calls.numbers import number_kind
from crosstensor._calls.operands import TENSOR, Operand
from crosstensor._calls.results import known_dims
from crosstensor._calls.signatures import SHAPES
from crosstensor._functions.creation import asarray, zeros
from crosstensor._functions.data_types import astype
from crosstensor._functions.random import stream
from crosstensor._functions.shaping import common_dims
from crosstensor._kernels.terms import Term
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.queries import dtype as dtype_of
from crosstensor._transfer.targets import read_dtype

ShapeLike: TypeAlias = Dimension | Sequence[Dimension]

_MOST = 2**31 - 1
_AT_ONCE = 2**17
"""NumPy makes so many numbers at a time, which keeps the steps' results in the cache."""


class Drawing:
    """One call of a function of `xt.random`.

    Where the key's value is known, the bits come from NumPy, and they join the backend when they
    meet a tensor or are returned.
    """

    def __init__(self, name: str, key: Tensor, *operands: Any) -> None:
        self.name = name
        tensors = [x for x in map(unwrapped, operands) if is_operand(x)]
        self.adapter, (self._key, *self._tensors) = colocate(name, [_words(name, key), *tensors])
        functions = self.adapter.functions
        known = functions.host_values(self._key) if functions.draws_on_host else None
        self.key = self._key if known is None else known

    def shape(self, given: ShapeLike | None, *operands: Tensor) -> tuple[Dimension, ...]:
        """Read the shape of the result, to which some tensors must broadcast."""
        theirs = [adapter_of(x).functions.dims(x) for x in operands]
        if given is None:
            return tuple(common_dims(self.adapter, theirs))
        read = read_shape(given, self.adapter)
        known = shapes.fill(read.known)
        if (known.size or 0) > _MOST:
            raise ShapeError(
                f"{self.name} cannot draw {known.size:,} numbers with one key; "
                f"split the key, and draw at most {_MOST:,} with each"
            )
        for dims in [static_part(each) for each in theirs]:
            pairs = zip(tuple(dims)[::-1], read.known[::-1], strict=False)
            if len(dims) > len(read.known) or any([a != 1 and differ(a, b) for a, b in pairs]):
                raise ShapeError(
                    f"{self.name} got a parameter of shape {tuple(dims)}, which does not broadcast "
                    f"to {tuple(read.known)}; give a shape that it fits"
                )
        return tuple(read.given)

    def dtype(self, given: DTypeLike, kinds: Collection[str]) -> DType:
        """Read the dtype of the result, which by default is float32 or int32."""
        default = float32 if "float" in kinds else int32
        dtype = default if given is None or given is float or given is int else read_dtype(given)
        if dtype is None or dtype.kind not in kinds:
            raise TypeError(f"{self.name} cannot draw {dtype}; ask for a dtype such as {default}")
        return self.adapter.inventory.require(dtype)

    def parameter(self, x: Any, dtype: DType) -> Tensor:
        """Return a number, a list or a tensor in a dtype."""
        x = unwrapped(x)
        if is_operand(x):
            return astype(x, dtype, copy=False)
        return asarray(x, dtype=dtype, like=self.key)

    def standard(
        self, formula: str, shape: Sequence[Dimension], dtype: DType, key: Tensor = None
    ) -> Tensor:
        """Make one of the draws of `stream.STANDARD`, with the call's key or one made from it."""
        key = self.key if key is None else key
        if not static_part(shape).is_known:
            key = asarray(key, like=self._key)
        return _standard(formula, key, tuple(shape), dtype)

    def split(self, key: Tensor = None) -> Sequence[Tensor]:
        both = self.standard("keys", (2,), int32, key)
        return adapter_of(both).functions.unstack(both, 0)

    def result(self, x: Tensor) -> Any:
        """Bring a result to the backend of the call."""
        return x if find_adapter(x) is self.adapter else asarray(x, like=self._key)


@planned(TENSOR, reads=SHAPES)
def _standard(call: Call, key: Operand, shape: tuple[Dimension, ...], dtype: DType) -> Plan:
    functions = call.functions
    formula = stream.STANDARD[call.name]
    size = math.prod(shape)
    trailing = [2] if call.name == "keys" else []
    whole = [*shape, *trailing]
    known = static_part([*shape, *trailing])
    if known.size == 0 and known.is_known:
        return lambda key: zeros(tuple(known), dtype=dtype, like=key)

    def drawn(key: Tensor, counters: Tensor) -> Tensor:
        return formula(Term(functions, key), Term(functions, counters), dtype).tensor

    def at_once(key: Tensor) -> Tensor:
        counters = functions.arange(size, int32, call.adapter.inventory.device_beside(key))
        return functions.reshape(drawn(key, functions.conform(counters, key)), whole)

    def in_blocks(key: HostArray) -> HostArray:
        result = aligned_empty((size, *trailing), dtype.dtype)
        for start in range(0, size, _AT_ONCE):
            counters = np.arange(start, min(start + _AT_ONCE, size), dtype="int32")
            result[start : start + _AT_ONCE] = drawn(key, counters)
        return result.reshape(whole)

    if call.adapter.exchange.is_host and not disguises_arrays() and size > _AT_ONCE:
        return in_blocks
    return call.annotated(call.fused(at_once), known)


def is_operand(x: object) -> bool:
    """Tell whether a parameter is a tensor, and no plain number."""
    return find_adapter(unwrapped(x)) is not None and number_kind(x) is None


def noise_dtype(x: Tensor) -> DType:
    """Return the dtype of the numbers that decide between chances: float32 at the widest.

    A NumPy array of doubles then gives what its copy in JAX does.
    """
    dtype = dtype_of(x)
    return dtype if dtype.kind == "float" and dtype.bits < 32 else float32


def _words(name: str, key: Any) -> Tensor:
    key = unwrapped(key)
    owner = find_adapter(key)
    if owner is None or number_kind(key) is not None:
        raise TypeError(f"{name} takes a key, not {a_type(key)}; make one with xt.random.key(seed)")
    if owner.dtype(key).kind == "other":
        key = owner.functions.key_words(key)
    dtype = owner.dtype(key)
    dims = known_dims(owner, key)
    if dtype is not int32 and dtype is not dtypes.uint32:
        raise TypeError(f"a key is of int32, not {dtype}; make one with xt.random.key(seed)")
    if len(dims) != 1 or differ(dims[0], 2):
        raise ShapeError(
            f"{name} takes one key, of shape (2,), not {dims}; map over several with xt.vmap"
        )
    if dims[0] is None:
        key = owner.tracing.annotate(owner.functions.reshape(key, [2]), Shape([2]))
    return key if dtype is int32 else owner.functions.cast(key, int32)
