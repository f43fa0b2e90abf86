"""Whether an Array's result is NumPy's, but for a default dtype or for rounding."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from crosstensor._base import dtypes
from crosstensor._base.typing import HostArray
from crosstensor.capabilities import Inventory
from crosstensor.testing._arrays.forms import Precision
from crosstensor.testing._arrays.releases import IS_NUMPY_1
from crosstensor.testing._arrays.script import Line, Variables
from crosstensor.testing._checks.reference import first_difference, tolerance_of
from crosstensor.testing._suite.cases import wide
from crosstensor.testing._trials import MISTAKES

_BLURS = 12


def is_allowed_dtype(
    actual: np.dtype[Any],
    expected: np.dtype[Any],
    line: Line,
    operands: Variables,
    inventory: Inventory,
) -> bool:
    """Tell whether a result has NumPy's dtype, or a default where NumPy has used its own."""
    if actual == expected:
        return True
    wanted = dtypes.of_numpy(expected)
    if actual == inventory.nearest(wanted).dtype:
        return True
    if repr(expected.name) in line.code:
        return False
    if IS_NUMPY_1:
        return (actual.kind == "b") == (expected.kind == "b")
    given = [x.dtype for x in operands.values()]
    if expected in given and inventory.holds(wanted):
        return False
    if expected.kind in "iu":
        is_default = actual.kind in "iu" and actual.itemsize * 8 == inventory.default_int().bits
        is_from_bools = all(dtype.kind == "b" for dtype in given)
        return is_default and (expected.itemsize == 8 or is_from_bools)
    # An integer never widens a float, and integers alone give the default one.
    floats = [dtype for dtype in given if dtype.kind in "fc"]
    allowed = [inventory.default_float().dtype, *floats]
    if expected.kind == "c":
        allowed = [np.promote_types(dtype, "complex64") for dtype in allowed]
    return expected.kind in "fc" and actual in allowed


def fits(x: HostArray, dtype: np.dtype[Any]) -> bool:
    """Tell whether a dtype holds some integers. Other values are only rounded, and always fit."""
    if x.dtype.kind not in "iu" or dtype.kind not in "iu" or not x.size:
        return True
    return np.iinfo(dtype).min <= int(x.min()) and int(x.max()) <= np.iinfo(dtype).max


def exact_difference(actual: HostArray, expected: HostArray) -> str | None:
    if actual.shape == expected.shape and not fits(expected, actual.dtype):
        return f"is {actual.tolist()} in {actual.dtype} where {expected.tolist()} is expected"
    return first_difference([actual], [expected], 0, exactly=True)


def difference(
    actual: HostArray, expected: HostArray, line: Line, operands: Variables, inventory: Inventory
) -> str | None:
    """Say how a line's result differs from NumPy's by more than rounding, if it does."""
    sources = [x.dtype for name, x in operands.items() if name != line.out]
    if line.out is not None and actual.dtype == "float64" and actual.dtype not in sources:
        # The result had a default dtype before it was stored.
        is_single = "float32" in sources or inventory.default_float().bits == 32
        actual = actual.astype("float32") if is_single else actual
    fault = exact_difference(actual, expected)
    if fault is None or line.precision is Precision.EXACT or actual.shape != expected.shape:
        return fault
    if not fits(expected, actual.dtype):
        return fault
    rtol = tolerance_of([actual, *map(np.asarray, operands.values())])
    is_pointwise = line.precision is Precision.POINTWISE
    fault = first_difference([actual], [expected], rtol, is_pointwise=is_pointwise)
    if fault is None:
        return None
    results = [x for x in _other_results(line, operands, actual.dtype) if x.shape == actual.shape]
    for result in results:
        if first_difference([actual], [result], rtol, is_pointwise=is_pointwise) is None:
            return None
    return None if _lies_among(actual, [expected, *results], rtol) else fault


def _other_results(line: Line, operands: Variables, dtype: np.dtype[Any]) -> Iterator[HostArray]:
    """Yield what NumPy gives if it rounds in other ways, which are no worse than its own."""
    precise = {name: wide(x) for name, x in operands.items()}
    choices = [precise]
    if dtype.kind in "fc":
        real = np.finfo(dtype).dtype
        # NumPy computes with short integers in a short float, and the library in the default one.
        choices.append({name: _as_floats(x, "float64") for name, x in precise.items()})
        if line.precision is Precision.POINTWISE:
            # An integer takes the dtype of the float that it meets.
            for each in {real, *[x.dtype for x in operands.values() if x.dtype.kind == "f"]}:
                choices.append({name: _as_floats(x, each) for name, x in operands.items()})
    random = np.random.default_rng(0)
    for _ in range(_BLURS):
        choices.append({name: _blurred(x, dtype, random) for name, x in operands.items()})
    for variables in choices:
        try:
            line.run(variables)
        except MISTAKES:
            continue
        yield np.asarray(variables[line.name])


def _as_floats(x: HostArray, dtype: Any) -> HostArray:
    return x.astype(dtype) if x.dtype.kind in "biu" else x.copy()


def _blurred(x: HostArray, result: np.dtype[Any], random: np.random.Generator) -> HostArray:
    """Move each float by a few roundings. Integers move only as far as NumPy's doubles do."""
    if x.dtype.kind in "iu" and result.kind in "fc":
        return _blurred(x.astype("float64"), np.dtype("float64"), random)
    if x.dtype.kind not in "fc":
        return x.copy()
    eps = max(np.finfo(dtype).eps for dtype in (x.dtype, result) if dtype.kind in "fc")
    return wide(x) * (1 + 2 * float(eps) * random.uniform(-1, 1, x.shape))


def _lies_among(actual: HostArray, results: Sequence[HostArray], rtol: float) -> bool:
    """Tell whether each element is as near to one of some results as those are to each other."""
    stack = np.stack([x.astype("complex128") for x in results])
    ours = actual.astype("complex128")
    is_one_of_them = ((stack == ours) | (np.isnan(stack) & np.isnan(ours))).any(axis=0)
    if actual.dtype.kind not in "fc":
        return bool(np.any([x == actual for x in results], axis=0).all())
    finite = np.where(np.isfinite(stack), stack, np.nan)
    spread = np.fmax.reduce(np.abs(finite[:, None] - finite), axis=(0, 1))
    is_near = (np.abs(finite - ours) <= 4 * spread + rtol * np.abs(finite)).any(axis=0)
    return bool((is_one_of_them | is_near).all())
