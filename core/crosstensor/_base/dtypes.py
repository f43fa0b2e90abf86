"""The neutral dtypes, their names, and how two of them combine."""

from typing import Any, Literal, TypeAlias

import numpy as np

from crosstensor._base.compilers import disguises_arrays

Kind: TypeAlias = Literal["bool", "int", "uint", "float", "complex", "other"]

INTEGRAL = frozenset({"int", "uint"})
INEXACT = frozenset({"float", "complex"})
NUMERIC = INTEGRAL | INEXACT
STANDARD = NUMERIC | {"bool"}
REAL = NUMERIC - {"complex"}
ORDERED = STANDARD - {"complex"}


class DType:
    """A dtype that belongs to no framework, and equals each framework's own.

    `kind` is "bool", "int", "uint", "float" or "complex"; it is "other" for what only some
    frameworks have, such as strings and 8-bit floats.

    >>> xt.float32 == np.float32 and xt.float32 == "float32"
    True
    >>> xt.uint8.kind, xt.uint8.bits
    ('uint', 8)
    """

    __module__ = "crosstensor"
    __slots__ = ("bits", "kind", "name")

    def __init__(self, name: str, kind: Kind = "other", bits: int = 0) -> None:
        self.name = name
        self.kind = kind
        self.bits = bits

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy dtype. NumPy, JAX and TensorFlow read this attribute."""
        if self is bfloat16:
            import ml_dtypes

            return np.dtype(ml_dtypes.bfloat16)
        return np.dtype(self.name)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DType):
            return self.name == other.name
        return name_of(other) == self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> str | tuple[Any, ...]:
        if DTYPES.get(self.name) is self:
            return self.name  # The pickle then names the constant, as in `crosstensor.float32`.
        return DType, (self.name, self.kind, self.bits)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"crosstensor.{self.name}" if self.name in DTYPES else f"DType({self.name!r})"


bool_ = DType("bool", "bool", 8)
int8 = DType("int8", "int", 8)
int16 = DType("int16", "int", 16)
int32 = DType("int32", "int", 32)
int64 = DType("int64", "int", 64)
uint8 = DType("uint8", "uint", 8)
uint16 = DType("uint16", "uint", 16)
uint32 = DType("uint32", "uint", 32)
uint64 = DType("uint64", "uint", 64)
float16 = DType("float16", "float", 16)
bfloat16 = DType("bfloat16", "float", 16)
float32 = DType("float32", "float", 32)
float64 = DType("float64", "float", 64)
complex64 = DType("complex64", "complex", 64)
complex128 = DType("complex128", "complex", 128)

DTYPES = {
    dtype.name: dtype
    for dtype in (
        *(bool_, int8, int16, int32, int64, uint8, uint16, uint32, uint64),
        *(float16, bfloat16, float32, float64, complex64, complex128),
    )
}

ALIASES = {
    "half": "float16",
    "fp16": "float16",
    "bf16": "bfloat16",
    "single": "float32",
    "fp32": "float32",
    "double": "float64",
    "fp64": "float64",
    "long": "int64",
    "bool_": "bool",
}

# The bits of the fraction and of the exponent.
_FLOAT_BITS = {"float16": (10, 5), "bfloat16": (7, 8), "float32": (23, 8), "float64": (52, 11)}

# Reading `name` from a NumPy dtype takes microseconds; a lookup does not.
BY_NUMPY_DTYPE = {dtype.dtype: dtype for dtype in DTYPES.values() if dtype is not bfloat16}


def named(name: str) -> DType:
    """Return the dtype with this exact name, of kind "other" if it is no standard one.

    The pickles of version 0.1 name this function.
    """
    dtype = DTYPES.get(name)
    return DType(name) if dtype is None else dtype


def of_numpy(dtype: np.dtype[Any]) -> DType:
    """Return the neutral form of a NumPy dtype, in either byte order."""
    known = BY_NUMPY_DTYPE.get(dtype)
    if known is not None:
        return known
    return bfloat16 if dtype.type.__name__ == "bfloat16" else named(dtype.name)


def name_of(dtype: object) -> str | None:
    """Return the name that a string or any framework's dtype stands for, and else None."""
    if isinstance(dtype, str):
        name = dtype.strip().lower().rpartition(".")[2]
        return ALIASES.get(name, name)
    if isinstance(dtype, DType):
        return dtype.name
    if isinstance(dtype, type):
        if dtype.__module__ == "numpy" and dtype.__name__ in DTYPES:  # torch.compile can read this.
            return dtype.__name__
        is_scalar_type = dtype in (bool, int, float, complex) or hasattr(dtype, "dtype")
        try:
            return np.dtype(dtype).name if is_scalar_type else None
        except (TypeError, ValueError):  # An abstract scalar type, or an array class.
            return None
    if isinstance(dtype, np.dtype):
        return dtype.name if disguises_arrays() else of_numpy(dtype).name
    if type(dtype).__name__.lower() in ("dtype", "datatype"):
        # These print as "torch.float32", "paddle.float32" and "<dtype: 'float32'>".
        return str(dtype).removeprefix("<dtype: '").removesuffix("'>").rpartition(".")[2]
    return None


def sized(kind: str, bits: int) -> DType:
    """Return the standard dtype of a kind and width."""
    return DTYPES[f"{kind}{bits}"]


def integer_range(dtype: DType) -> tuple[int, int]:
    """Return the least and the greatest value of an integer dtype."""
    if dtype.kind == "uint":
        return 0, (1 << dtype.bits) - 1
    return -(1 << (dtype.bits - 1)), (1 << (dtype.bits - 1)) - 1


def promote(a: DType, b: DType) -> DType:
    """Return the dtype in which two tensors are combined.

    This is NumPy 2's rule, except that an integer never widens a floating dtype.
    """
    if a is b or b is bool_:
        return a
    if a is bool_:
        return b
    if (a.kind in INEXACT) != (b.kind in INEXACT):  # An integer meets a float.
        return a if a.kind in INEXACT else b
    if a.kind == b.kind:
        if a.bits == b.bits:  # float16 and bfloat16: neither holds the other.
            return float32
        return a if a.bits > b.bits else b
    if a.kind in INEXACT:
        real, complex_ = (a, b) if a.kind == "float" else (b, a)
        return sized("complex", max(complex_.bits, 2 * real.bits))
    signed, unsigned = (a, b) if a.kind == "int" else (b, a)
    return float64 if unsigned is uint64 else sized("int", max(signed.bits, 2 * unsigned.bits))


def float_format(dtype: DType) -> tuple[float, float, float]:
    """Return the gap after 1, the least normal and the greatest value of a real floating dtype."""
    fraction, exponent = _FLOAT_BITS[dtype.name]
    top = 2 ** (exponent - 1) - 1
    return 2.0**-fraction, 2.0 ** (1 - top), 2.0**top * (2 - 2.0**-fraction)


def real_part(dtype: DType) -> DType:
    """Return the dtype of the real part."""
    return sized("float", dtype.bits // 2) if dtype.kind == "complex" else dtype


def working_dtype(dtype: DType) -> DType:
    """Return the dtype in which a formula takes its steps: float32 in place of a 16-bit float."""
    return float32 if dtype.kind == "float" and dtype.bits == 16 else dtype


def wrapped_around(number: int, dtype: DType) -> int:
    """Return the integer of a signed dtype that has the same low bits as a number."""
    half = 2 ** (dtype.bits - 1)
    return (number + half) % (2 * half) - half
