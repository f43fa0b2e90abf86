"""What fills the gaps of a form: indices, axes and operands that fit one array, or nearly do.

There are few shapes, as a backend such as JAX compiles each operation anew for each shape.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from crosstensor._base.typing import HostArray
from crosstensor.testing._arrays.releases import IS_NUMPY_1
from crosstensor.testing._arrays.script import Variables

Dims = tuple[int, ...]

INPUT_SHAPES = [(), (3,), (3,), (2, 3), (2, 3), (3, 3), (3, 3), (2, 3, 3)]
COMMON_SHAPES = {*INPUT_SHAPES, (0,), (3, 2)}
SHAPES = {*COMMON_SHAPES, (1,), (2,), (6,), (9,), (1, 3), (3, 3, 2)}
"""Results of other shapes are checked, but serve no later line."""
DTYPES = [
    *["float32"] * 7,
    *["int32"] * 4,
    *["uint8"] * 2,
    *["int8", "bool", "float64", "int64", "uint32", "float16", "complex64"],
]
BEYOND_INT32 = "2**31"
_SPECIAL = [np.nan, np.nan, np.nan, np.inf, -np.inf, 0.0]


class Stock:
    """The arrays that a line can use: those that the program has, and new inputs."""

    def __init__(self, random: np.random.Generator, dtypes: Sequence[str]) -> None:
        self.random = random
        self.dtypes = dtypes
        self.old: Variables = {}
        self.new: dict[str, HostArray] = {}
        self._count = 0

    def __getitem__(self, name: str) -> Any:
        return self.new[name] if name in self.new else self.old[name]

    def pick(self, *options: Any) -> Any:
        return options[self.random.integers(len(options))]

    def happens(self, chance: float) -> bool:
        return bool(self.random.random() < chance)

    def next_name(self) -> str:
        self._count += 1
        return f"v{self._count - 1}"

    def add(self, value: HostArray) -> str:
        name = self.next_name()
        self.new[name] = value
        return name

    def array(self, shape: Dims, dtype: Any) -> str:
        """Name an array of a shape and a dtype, old or new."""
        old = [name for name, x in self.old.items() if x.shape == shape and x.dtype == dtype]
        if old and self.happens(0.6):
            return self.pick(*old)
        return self.add(self.values(shape, np.dtype(dtype)))

    def values(self, shape: Dims, dtype: np.dtype[Any]) -> HostArray:
        if dtype.kind == "b":
            return np.asarray(self.random.random(shape) < 0.5)
        if dtype.kind in "iu":
            return self._integers(shape, dtype)
        # Quarters give ties, and their sums and products are exact.
        values = np.asarray(self.random.integers(-8, 17, shape) / self.pick(1, 4, 4))
        if dtype.kind == "c":
            return np.asarray(values + 1j * self.random.integers(-3, 4, shape), dtype)
        while values.size and self.happens(0.3):
            values.flat[self.random.integers(values.size)] = self.pick(*_SPECIAL)
        return values.astype(dtype)

    def _integers(self, shape: Dims, dtype: np.dtype[Any]) -> HostArray:
        """Draw small integers, or large ones that lie close together."""
        top = int(np.iinfo(dtype).max)
        least = self.pick(0, 0, 0 if dtype.kind == "u" else -4, top * 3 // 4)
        span = self.pick(3, 9, 30)
        return np.asarray(self.random.integers(least, least + span, shape, dtype))


class Gaps:
    """Each public method gives the text for the gap of its name, in a line about one array."""

    def __init__(self, stock: Stock, name: str) -> None:
        self._stock = stock
        self._pick = stock.pick
        self._name = name
        self._x = np.asarray(stock[name])
        self._real_dtypes = [name for name in stock.dtypes if name != "complex64"]
        self._indexed = self._x.shape
        """The shape of the part that the line's index has picked."""

    # Arrays.

    def x(self) -> str:
        return self._name

    def same(self) -> str:
        return self._stock.array(self._x.shape, self._x.dtype)

    def like(self) -> str:
        return self._stock.array(self._x.shape, self._dtype_beside())

    def array(self) -> str:
        """One that broadcasts to the shape."""
        shape = self._x.shape
        return self._stock.array(self._pick(shape, shape, shape[1:], ()), self._dtype_beside())

    def vector(self) -> str:
        return self._stock.array((self._pick(3, 3, 2),), self._dtype_beside())

    def mask(self) -> str:
        return self._stock.array(self._x.shape, "bool")

    def weights(self) -> str:
        values = self._stock.random.integers(1, 100, self._x.shape)
        return self._stock.add(np.asarray(values, self._pick("float32", "uint8")))

    def coordinates(self) -> str:
        """Points along the last axis, which rise or fall by uneven steps."""
        length = self._x.shape[-1] if self._x.ndim else 1
        steps = self._stock.random.integers(1, 25, length)
        dtype, start = self._pick(("float32", 0), ("uint8", 0), ("int32", 0), ("int32", 3000))
        points = start + np.cumsum(steps)[:: self._pick(1, 1, -1)]
        return self._stock.add(points.astype(dtype))

    def matrix(self) -> str:
        """One that is far from singular, and not symmetric."""
        values = self._stock.random.integers(0, 3, (3, 3)) + 7 * np.eye(3)
        return self._stock.add(values.astype(self._pick("float32", "float32", "int32")))

    def operand(self) -> str:
        if self._stock.happens(0.35):
            return self.number()
        if self._x.shape[-1:] == (3,) and self._stock.happens(0.1):
            return self._pick("[1, 0, 2]", "[0.5, 2.0, 1.0]")
        return self.array()

    def fitting(self) -> str:
        """A value to write into the indexed part."""
        if self._stock.happens(0.35):
            return self.number()
        shape = self._pick(self._indexed, self._indexed, self._indexed[1:])
        dtype = np.dtype(self._dtype_beside())
        name = self._stock.array(shape, dtype)
        if IS_NUMPY_1 and np.may_share_memory(self._stock[name], self._x):
            return self.count()
        return name if _casts_safely(self._stock[name], self._x.dtype) else self.count()

    def _dtype_beside(self) -> Any:
        if self._x.dtype.kind == "c" or self._stock.happens(0.75):
            return self._x.dtype
        return self._pick(*self._real_dtypes)

    # Numbers and options.

    def number(self) -> str:
        if self._stock.happens(0.1) and not IS_NUMPY_1:
            return "(-3)"
        return self._pick("0", "1", "2", "3", "100", "0.5", "2.0", "2.5", "True")

    def extreme(self) -> str:
        """A number that some dtypes cannot hold."""
        if IS_NUMPY_1:
            return "100"
        return self._pick("-1", "128", "256", "70000", BEYOND_INT32, "np.nan", "np.inf")

    def count(self) -> str:
        return self._pick("0", "1", "2", "3")

    def offset(self) -> str:
        return self._pick("-1", "0", "1")

    def dtype(self) -> str:
        if self._x.dtype.kind == "c":
            return repr("complex64")
        names = [*self._real_dtypes, "int64", "float64"]
        return repr(self._pick(*[name for name in names if _casts_safely(self._x, name)]))

    def total_dtype(self) -> str:
        return self.dtype().replace("bool", "float32")

    def float_dtype(self) -> str:
        return repr(self._pick("float32", "float64"))

    def order(self) -> str:
        return repr(self._pick("C", "F"))

    def method(self) -> str:
        return repr(self._pick("lower", "higher", "nearest", "midpoint"))

    def sections(self) -> str:
        return self._pick("1", "2", "3", "[1]", "[1, 2]")

    # Axes and shapes.

    def axis(self) -> str:
        rank = self._x.ndim
        if self._stock.happens(0.03) or not rank:
            return str(rank + 1)
        return str(self._stock.random.integers(-rank, rank))

    def axis_or_none(self) -> str:
        return self._pick(self.axis(), "None")

    def axes(self) -> str:
        several = "(0, -1)" if self._x.ndim > 1 else "None"
        return self._pick(self.axis(), self.axis(), self.axis(), several)

    def permutation(self) -> str:
        return str(tuple(self._stock.random.permutation(self._x.ndim).tolist()))

    def shape(self) -> str:
        shapes = sorted(shape for shape in SHAPES if math.prod(shape) == self._x.size)
        return str(self._pick(*shapes, *shapes, -1, (-1, 3)))

    # Indices.

    def basic(self) -> str:
        """An index that gives a view, or one element."""
        rank = self._x.ndim
        count = self._stock.random.integers(1, rank + 1) if rank else 0
        entries = [self._entry() for _ in range(count)]
        if not entries or self._stock.happens(0.2):
            place = self._stock.random.integers(len(entries) + 1)
            entries.insert(place, self._pick("...", "...", "None"))
        return self._noted(", ".join(entries))

    def advanced(self) -> str:
        """An index that gives a copy."""
        entries = [self._pick(self.indices(), self.indices(), "[True, False, True]")]
        if self._x.ndim > 1 and self._stock.happens(0.5):
            entries.insert(self._pick(0, 1), self._pick(self._entry(), self.indices()))
        return self._noted(", ".join(entries))

    def indices(self) -> str:
        values = self._pick([1, 0], [0, 0], [-1, 0], [1, 1, 0], [0, 2, 1], [1, 0], [0, 5])
        if self._stock.happens(0.5):
            return str(values)
        return self._stock.add(np.array(values, "int32"))

    def positions(self) -> str:
        return self._pick("0", "[0]", "-1", "[2, 0]", "[1, 11]")

    def flat_index(self) -> str:
        return self._pick(self._entry(), self._entry(), "[2, 0]")

    def places(self) -> str:
        """What `np.insert` and `np.delete` take."""
        slices = ["slice(0, 2)", "slice(None, None, -1)", "slice(2, 0, -1)"]
        return self._pick("1", "-1", "[1]", "[2, 0]", "[1, 1]", "[True, False, True]", *slices)

    def _entry(self) -> str:
        if self._stock.happens(0.02):
            return self._pick("4", "2:1")
        return self._pick("0", "1", "-1", ":", ":", "1:", ":2", "::-1", "::2")

    def _noted(self, index: str) -> str:
        try:
            part = eval(f"x[{index}]", {"x": self._x, **self._stock.new})
        except IndexError:
            return index
        self._indexed = part.shape
        return index


def _casts_safely(x: HostArray, dtype: Any) -> bool:
    """Tell whether NumPy defines a cast. A float must fit the integer, and have no other part."""
    kind = np.dtype(dtype).kind
    if x.dtype.kind == "c":
        return kind == "c"
    return x.dtype.kind != "f" or kind not in "iu" or bool(np.all((x >= 0) & (x < 128)))
