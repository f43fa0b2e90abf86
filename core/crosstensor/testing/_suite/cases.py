"""What a case is, and the seeded inputs from which cases are made."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from crosstensor._base import dtypes as _dtypes
from crosstensor._base.dtypes import DTYPES, INEXACT, INTEGRAL, STANDARD, DType
from crosstensor._base.typing import HostArray
from crosstensor._runtime.adapter import Adapter

Dims: TypeAlias = tuple[int, ...]


class Case(NamedTuple):
    """One call. Each NumPy array among the arguments becomes a tensor of the backend."""

    args: tuple[Any, ...]
    expected: Any
    """An array of the right dtype and shape, a sequence of such, a plain value or an error."""
    options: dict[str, Any] = {}
    view: Callable[[Any], Any] | None = None
    """What to compare of a result that is not unique, such as the product of its factors."""
    is_pointwise: bool = False
    """Whether each element must be right in itself, or else to the precision of the greatest."""
    through: Callable[..., Any] | None = None
    """What to call in place of the function, where that needs more than dense tensors."""
    is_traceable: bool = True
    """False where the result's shape, or an error, depends on the data."""


Generator: TypeAlias = Callable[[str, "Draw"], Iterator[Case]]
GENERATORS: dict[str, Generator] = {}


def cases(names: str) -> Callable[[Generator], Generator]:
    """Register the generator of the cases of some functions."""

    def register(generator: Generator) -> Generator:
        GENERATORS.update(dict.fromkeys(names.split(), generator))
        return generator

    return register


def wide(x: HostArray) -> HostArray:
    """Return a floating array in double precision, in which the right results are computed."""
    kind = _dtypes.of_numpy(x.dtype).kind
    return x.astype({"float": "float64", "complex": "complex128"}.get(kind, x.dtype))


def rounded(values: Any, dtype: DType) -> HostArray:
    """Return results in a dtype. Those that are real take the dtype of its real part."""
    values = np.asarray(values)
    return values.astype((dtype if values.dtype.kind == "c" else _dtypes.real_part(dtype)).dtype)


def unless_wrapped(case: Case, *estimates: Any) -> Case:
    """Expect an error where 32 bits stand for 64, and the same function of floats needs more."""
    dtype = _dtypes.of_numpy(case.expected.dtype)
    if dtype.kind not in INTEGRAL or dtype.bits != 32:
        return case
    least, greatest = _dtypes.integer_range(dtype)
    if any(np.any((x < least) | (x > greatest)) for x in map(np.asarray, estimates)):
        return case._replace(expected=OverflowError, is_traceable=False)
    return case


class Draw:
    """Random inputs in the dtypes that a backend has."""

    def __init__(self, adapter: Adapter, seed: Sequence[int]) -> None:
        self.random = np.random.default_rng(seed)
        self.inventory = adapter.inventory
        self.not_sparse = adapter.sparse.missing_dtypes
        self.index = self.inventory.nearest(_dtypes.int64)
        self.small_int = self.inventory.nearest(_dtypes.int8)

    def dtypes(self, kinds: Collection[str] = STANDARD) -> list[DType]:
        return [d for d in DTYPES.values() if d.kind in kinds and self.inventory.holds(d)]

    def floating(self, dtype: DType) -> DType:
        """Return the dtype of a result that has to be floating."""
        return dtype if dtype.kind in INEXACT else self.inventory.default_float()

    def pick(self, options: Sequence[Any] | HostArray) -> Any:
        return options[self.integer(0, len(options) - 1)]

    def integer(self, least: int, greatest: int) -> int:
        return int(self.random.integers(least, greatest, endpoint=True))

    def shape(self, least_rank: int = 1) -> Dims:
        return tuple(
            self.integer(1, 4) for _ in range(self.integer(least_rank, max(least_rank, 3)))
        )

    def axis(self, x: HostArray) -> int:
        return self.integer(-x.ndim, x.ndim - 1)

    def axes(self, x: HostArray) -> Dims:
        chosen = self.random.permutation(x.ndim)[: self.integer(0, x.ndim)]
        return tuple(int(axis) - self.pick([0, x.ndim]) for axis in chosen)

    def edges(self, dtype: DType) -> HostArray:
        """List the values at which kernels go wrong."""
        if dtype.kind == "bool":
            return np.array([False, True])
        if dtype.kind in INTEGRAL:
            least, greatest = _dtypes.integer_range(dtype)
            small = [-7, -2, -1, 0, 1, 2, 3, 7, dtype.bits - 1, dtype.bits, 65, 100]
            large = [least, least + 1, greatest // 2, greatest // 2 + 2, greatest - 1, greatest]
            return np.array([n for n in small + large if n >= least], dtype.dtype)
        eps, tiny, top = _dtypes.float_format(_dtypes.real_part(dtype))
        if dtype.kind == "float":
            sizes = [0.0, tiny * 8, eps / 4, 0.1, 0.5, 1, 1 + eps, 1.5, 2, 2.5, 3, 8, 30, 1000]
            sizes += [np.log(top) - 0.5, 1 / eps + 1, top**0.75, top, np.inf]
            return np.array([*sizes, *[-size for size in sizes], np.nan]).astype(dtype.dtype)
        sizes = [0.0, 1e-4, 0.5, 1, 2, 30, top**0.75, np.inf]
        parts = [*sizes, *[-size for size in sizes], np.nan]
        return np.array([complex(x, y) for x in parts for y in parts], dtype.dtype)

    def tame(self, shape: Dims, dtype: DType) -> HostArray:
        """Draw finite values near 1, or integers that overflow when they are combined."""
        if dtype.kind not in INEXACT:
            values = self.random.choice(self.edges(dtype), shape)
        else:
            real, imag = self.random.uniform(-2, 2, (2, *shape))
            values = real + 1j * imag if dtype.kind == "complex" else real
        return np.asarray(values).astype(dtype.dtype)

    def wild(self, shape: Dims, dtype: DType) -> HostArray:
        """As `tame`, with repeats, zeros, infinities and NaN among the floats."""
        x = self.tame(shape, dtype)
        if dtype.kind in INEXACT:
            odd = self.random.choice([0, -0.0, 1, 1, np.inf, -np.inf, np.nan], shape)
            x = np.where(self.random.random(shape) < 0.4, np.asarray(odd).astype(x.dtype), x)
        return x

    def tensors(
        self, kinds: Collection[str] = STANDARD, least_rank: int = 0, *, is_tame: bool = False
    ) -> Iterator[HostArray]:
        """Yield a tensor of each dtype, two more of floats, and then empty ones and a 0-d one."""
        dtypes = self.dtypes(kinds)
        values = self.tame if is_tame else self.wild
        for dtype in dtypes:
            yield values(self.shape(max(least_rank, 1)), dtype)
        if "float" in kinds:
            yield self.tame((2, 3, 4), _dtypes.float32)
            yield values((4, 40), _dtypes.float32)
        for shape in [(0,), (2, 0), (0, 2, 3), ()]:
            if len(shape) >= least_rank:
                yield values(shape, self.pick(dtypes))


def dtype_of(x: HostArray) -> DType:
    return _dtypes.of_numpy(x.dtype)
