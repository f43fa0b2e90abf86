"""What NumPy tells of an array."""

from __future__ import annotations

from typing import Any

import numpy as np

import crosstensor as xt
from crosstensor import Array
from crosstensor._array.numpy.arguments import ArrayLike, array
from crosstensor._array.numpy.table import OWN, offered
from crosstensor._base.typing import DTypeLike


@offered(order=OWN)
def shape(a: ArrayLike) -> tuple[Any, ...]:
    return array(a).shape


@offered(order=OWN)
def ndim(a: ArrayLike) -> int:
    return array(a).ndim


@offered(order=OWN)
def size(a: ArrayLike, axis: int | None = None) -> int:
    return array(a).size if axis is None else array(a).shape[axis]


@offered(order=OWN)
def isscalar(element: Any) -> bool:
    return isinstance(element, Array) and element._is_scalar()


@offered(order=OWN)
def iscomplexobj(x: ArrayLike) -> bool:
    return xt.dtype(array(x)).kind == "complex"


@offered(order=OWN)
def isrealobj(x: ArrayLike) -> bool:
    return not iscomplexobj(x)


@offered(order=OWN)
def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    return xt.result_type(*arrays_and_dtypes).dtype


@offered(order=OWN)
def can_cast(from_: Any, to: DTypeLike, casting: Any = "safe") -> bool:
    return bool(np.can_cast(array(from_).dtype, to, casting))


@offered(order=OWN)
def may_share_memory(a: ArrayLike, b: ArrayLike) -> bool:
    return array(a)._root is array(b)._root
