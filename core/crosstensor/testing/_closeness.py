"""Where two tensors, or two nests of them, part."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base import dtypes as _dtypes
from crosstensor._base.dtypes import INEXACT, INTEGRAL, DType
from crosstensor._base.errors import a_type
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._functions import asarray
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.selection import use
from crosstensor._transfer.densify import to_dense
from crosstensor._transforms.gradients import stop_gradient
from crosstensor._trees.containers import children
from crosstensor._trees.trees import flatten

# About ten units in the last place for the halves, and room for a long sum in the others.
TOLERANCES = {
    "float16": 1e-2,
    "bfloat16": 8e-2,
    "float32": 1e-5,
    "complex64": 1e-5,
    "float64": 1e-10,
    "complex128": 1e-10,
}


class Tolerance(NamedTuple):
    """How far values may lie apart. None takes the tolerance of the coarser dtype."""

    rtol: float | None
    atol: float | None


def assert_close(
    actual: object, expected: object, /, *, rtol: float | None = None, atol: float | None = None
) -> None:
    """Raise AssertionError unless two tensors of any backends, or two nests of them, agree.

    Shapes must be equal. So must dtypes, unless the backends explain the difference: one lacks the
    other's dtype, or each is its backend's default. Integers and bools must be equal, and floats
    within `atol + rtol * abs(expected)`; both default by dtype, to 1e-5 for float32. NaN equals
    NaN. Python numbers and lists may stand for a tensor, and have no dtype to compare.

    >>> xt.testing.assert_close({"x": xt.asarray([1 / 3], dtype="float32")}, {"x": [1 / 3]})
    >>> xt.testing.assert_close(xt.asarray([1, 2]), [1, 3])
    Traceback (most recent call last):
    AssertionError: 1 of 2 values differ, the first at (1,): 2 where 3 is expected
    """
    __tracebackhide__ = True
    found = differences(actual, expected, Tolerance(rtol, atol))
    if found:
        raise AssertionError("\n".join(found))


def differences(actual: object, expected: object, tolerance: Tolerance) -> list[str]:
    """Describe each place at which two tensors or nests part."""
    if not all(bound is None or bound >= 0 for bound in tolerance):
        raise ValueError(f"{tolerance} is no tolerance; give numbers from 0 up")
    for nest in (actual, expected):
        flatten(nest, keep_ties=True)  # This refuses one that contains itself or is too deep.
    return list(_walk(actual, expected, "", tolerance, {}))


def _walk(
    actual: Any, expected: Any, path: str, tolerance: Tolerance, seen: dict[tuple[int, int], Any]
) -> Iterator[str]:
    if (id(actual), id(expected)) in seen:
        return
    seen[id(actual), id(expected)] = actual, expected
    actual = unwrapped(actual)
    expected = unwrapped(expected)
    at = f"at {path}: " if path else ""
    if _is_tensor_like(actual, expected):
        yield from (at + line for line in _tensor_differences(actual, expected, tolerance))
        return
    ours = children(actual)
    theirs = children(expected)
    if ours is None or theirs is None:
        if ours is not theirs or actual != expected:
            yield f"{at}{actual!r:.80} where {expected!r:.80} is expected"
    elif ours.keys() != theirs.keys():
        missing = [k for k in theirs if k not in ours]
        extra = [k for k in ours if k not in theirs]
        yield f"{at}keys {missing[:5]} are missing, and {extra[:5]} are not expected"
    else:
        for key, child in ours.items():
            yield from _walk(child, theirs[key], f"{path}[{key!r}]", tolerance, seen)


def _is_tensor_like(actual: object, expected: object) -> bool:
    pair = actual, expected
    are_numbers = all(isinstance(x, (int, float, complex)) for x in pair)
    return are_numbers or any(find_adapter(x) is not None for x in pair)


def _tensor_differences(actual: Any, expected: Any, tolerance: Tolerance) -> Iterator[str]:
    try:
        ours = _host_values(actual)
        theirs = _host_values(expected)
    except TypeError:
        yield f"{a_type(actual)} where {a_type(expected)} is expected"
        return
    if ours.shape != theirs.shape:
        yield f"shape {ours.shape} where {theirs.shape} is expected"
        return
    dtypes = _dtypes.of_numpy(ours.dtype), _dtypes.of_numpy(theirs.dtype)
    if find_adapter(actual) and find_adapter(expected) and not _dtypes_agree(actual, expected):
        yield f"dtype {dtypes[0]} where {dtypes[1]} is expected"
    wrong = np.argwhere(~_close(ours, theirs, dtypes, tolerance))
    if len(wrong):
        first = tuple(wrong[0].tolist())
        yield (
            f"{len(wrong):,} of {ours.size:,} values differ, the first at {first}: "
            f"{ours[first]} where {theirs[first]} is expected"
        )


def _host_values(x: Any) -> HostArray:
    owner = find_adapter(x)
    if owner is not None and not owner.is_sparse(x) and owner.tracing.carries_gradient(x):
        x = stop_gradient(x)  # A comparison has no gradient to lose.
    with use("numpy"):
        dense = to_dense(asarray(x))
    return adapter_of(dense).to_numpy(dense)


def _dtypes_agree(a: Tensor, b: Tensor) -> bool:
    (one, first), (other, second) = (
        (adapter_of(x).inventory, adapter_of(x).dtype(x)) for x in (a, b)
    )
    if first == second:
        return True
    kinds = {first.kind, second.kind}
    if "other" in kinds or not (len(kinds) == 1 or kinds == INTEGRAL):
        return False
    if not (one.holds(second) and other.holds(first)):
        return True
    # A sum of unsigned integers has the width of the default signed one.
    kind = "int" if first.kind in INTEGRAL else first.kind
    widths = one.default(kind).bits, other.default(kind).bits
    return len(kinds) == 1 and (first.bits, second.bits) == widths


def _close(
    ours: HostArray, theirs: HostArray, dtypes: tuple[DType, DType], tolerance: Tolerance
) -> HostArray:
    if tolerance == (None, None) and not any(dtype.kind in INEXACT for dtype in dtypes):
        # As Python ints, int64 and uint64 compare exactly.
        is_mixed = ours.dtype != theirs.dtype
        return np.asarray(
            ours.astype(object) == theirs.astype(object) if is_mixed else ours == theirs
        )
    default = max(TOLERANCES.get(dtype.name, 0.0) for dtype in dtypes)
    rtol, atol = (default if bound is None else bound for bound in tolerance)
    wide = "complex128" if any(dtype.kind == "complex" for dtype in dtypes) else "float64"
    with np.errstate(all="ignore"):
        return np.asarray(
            np.isclose(ours.astype(wide), theirs.astype(wide), rtol, atol, equal_nan=True)
        )
