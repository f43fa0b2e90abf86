"""Running the cases of one function on one backend."""

import warnings
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from crosstensor import _functions, fft, linalg, nn, random, sparse, special
from crosstensor._base import dtypes
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import a_type
from crosstensor._base.shape import Shape
from crosstensor._base.typing import HostArray
from crosstensor._functions.constants import constant_shape
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter
from crosstensor._runtime.registry import adapter_named
from crosstensor._transfer.densify import to_dense
from crosstensor._transfer.to import to
from crosstensor._trees.trees import flatten
from crosstensor.testing._closeness import TOLERANCES
from crosstensor.testing._suite.cases import GENERATORS, Case, Draw, dtype_of, wide
from crosstensor.testing._trials import REFUSALS, quietly_on, raised

_MODULES = {
    "": _functions,
    "fft": fft,
    "linalg": linalg,
    "nn": nn,
    "random": random,
    "sparse": sparse,
    "special": special,
}
_PROTOCOL = {"to": to, "to_dense": to_dense, "constant_shape": constant_shape}


# Zeros have a sign in all functions, and the standard leaves it open only in these.
_UNSIGNED_ZEROS = ("maximum", "minimum", "special.xlogy", "special.kl_div")
_CORRECTLY_ROUNDED = (
    *("add", "subtract", "multiply", "negative", "square", "reciprocal", "nextafter"),
    *("ceil", "floor", "round", "trunc", "copysign", "maximum", "minimum"),
)


def cases_of(function: str, backend: str, seed: int = 0) -> list[Case]:
    """Make a function's cases, for the dtypes that a backend has."""
    draw = Draw(adapter_named(backend), [seed, zlib.crc32(function.encode())])
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        cases = list(GENERATORS[function](function, draw))
    if draw.inventory.default_device() == "cpu":
        return cases
    # No error is looked for in the values on an accelerator, as that would stall it.
    return [case for case in cases if case.is_traceable or not isinstance(case.expected, type)]


def _function_named(name: str) -> Any:
    module, _, last = name.rpartition(".")
    return _PROTOCOL.get(name) or getattr(_MODULES[module], last)


def as_function_of_tensors(function: str, case: Case) -> tuple[Callable[..., Any], list[HostArray]]:
    """Return a case as a function of its tensors alone, and their values.

    A keyword that is given to that function replaces the case's option.
    """
    call: Any = case.through or _function_named(function)
    arrays: list[HostArray] = []

    def prepared(value: Any) -> Callable[[Any], Any]:
        if isinstance(value, np.ndarray):
            arrays.append(value)
            place = len(arrays) - 1
            return lambda tensors: tensors[place]
        if type(value) in (list, tuple):
            items = [prepared(item) for item in value]
            cls = type(value)
            return lambda tensors: cls([item(tensors) for item in items])
        if type(value) is dict:
            entries = {key: prepared(item) for key, item in value.items()}
            return lambda tensors: {key: item(tensors) for key, item in entries.items()}
        return lambda tensors: value

    args = prepared(case.args)
    options = {key: prepared(x) for key, x in case.options.items()}

    def apply(*tensors: Any, **replaced: Any) -> Any:
        named = {key: each(tensors) for key, each in options.items()}
        return call(*args(tensors), **{**named, **replaced})

    return apply, arrays


def fault_in(
    function: str,
    case: Case,
    backend: str,
    run: Callable[[Callable[..., Any], list[Any]], Any] = lambda apply, tensors: apply(*tensors),
) -> str | None:
    """Say what is wrong with the result of a case, if anything. `run` may compile it first."""
    adapter = adapter_named(backend)
    apply, arrays = as_function_of_tensors(function, case)
    is_refusal = isinstance(case.expected, type)
    with quietly_on(backend):
        try:
            tensors = [_functions.asarray(array, copy=True) for array in arrays]
            result = _on_host(adapter, run(apply, tensors), case)
            if is_refusal:
                return f"gives a result where {case.expected.__name__} is expected"
            if case.view is not None:
                result = case.view(result)
            faults = list(_differences(result, case.expected, function, case))
            for i, (x, array) in enumerate(zip(tensors, arrays, strict=True)):
                if adapter.to_numpy(x).tobytes() != array.tobytes():
                    faults.append(f"changes its argument {i}")
        except REFUSALS:
            raise
        except Exception as error:
            if is_refusal and isinstance(error, case.expected):
                return None
            return raised(error)
    return faults[0] if faults else None


def _on_host(adapter: Adapter, result: Any, case: Case) -> Any:
    """Read a result, having checked each tensor's backend, device and static shape."""
    leaves, tree = flatten(result)
    arguments = (*case.args, *case.options.values())
    is_sent_to_cpu = any(type(arg) is str and arg == "cpu" for arg in arguments)
    read = []
    for leaf in leaves:
        owner = find_adapter(leaf)
        if owner not in (None, adapter) or isinstance(leaf, np.generic):
            raise TypeError(f"the result is {a_type(leaf)}, and no tensor of this backend")
        if owner is None:
            read.append(leaf)
            continue
        if not is_sent_to_cpu and owner.device(leaf) != owner.inventory.default_device():
            raise TypeError(f"the result lies on {owner.device(leaf)}, and not with the arguments")
        if case.is_traceable and not Shape(owner.static_shape(leaf)).is_known:
            raise TypeError(f"the result has the static shape {owner.static_shape(leaf)}")
        read.append(np.array(adapter.to_numpy(leaf)))
    return tree.rebuild(read)


def _differences(actual: Any, expected: Any, function: str, case: Case) -> Iterator[str]:
    if isinstance(expected, (np.ndarray, np.generic)) and isinstance(actual, np.ndarray):
        yield from _array_differences(actual, np.asarray(expected), function, case)
    elif (
        isinstance(expected, (list, tuple))
        and isinstance(actual, (list, tuple))
        and len(actual) == len(expected)
    ):
        for i, pair in enumerate(zip(actual, expected, strict=True)):
            yield from (f"result {i} {line}" for line in _differences(*pair, function, case))
    elif isinstance(expected, np.ndarray) or isinstance(actual, np.ndarray) or actual != expected:
        yield f"is {actual!r:.80} where {expected!r:.80} is expected"


def _array_differences(
    actual: HostArray, expected: HostArray, function: str, case: Case
) -> Iterator[str]:
    if actual.shape != expected.shape:
        yield f"has shape {actual.shape} where {expected.shape} is expected"
        return
    if actual.dtype != expected.dtype:
        yield f"has dtype {actual.dtype} where {expected.dtype} is expected"
        return
    if dtype_of(expected).kind in INEXACT:
        wrong = np.argwhere(~_agree(actual, expected, function, case))
    else:
        wrong = np.argwhere(actual != expected)
    if len(wrong) == 0:
        return
    index = tuple(wrong[0].tolist())
    place = f"at {index}"
    if case.is_pointwise and case.args:
        inputs = [f"{np.broadcast_to(x, expected.shape)[index]}" for x in case.args]
        place += f" from {', '.join(inputs)}"
    yield (
        f"has {len(wrong)} wrong of {expected.size}; {place} it has {actual[index]} "
        f"where {expected[index]} is expected"
    )


def _agree(actual: HostArray, expected: HostArray, function: str, case: Case) -> HostArray:
    dtype = dtype_of(expected)
    coarsest = [dtype, *[dtype_of(x) for x in case.args if isinstance(x, np.ndarray)]]
    is_exact = dtype.kind == "float" and function in _CORRECTLY_ROUNDED
    rtol = 0 if is_exact else max(TOLERANCES.get(d.name, 0) for d in coarsest)
    eps, least_normal, _ = dtypes.float_format(dtypes.real_part(dtype))
    ours, theirs = wide(actual), wide(expected)
    sizes = np.fmax(
        *[np.abs(np.nan_to_num(part, posinf=0, neginf=0)) for part in (theirs.real, theirs.imag)]
    )
    if not case.is_pointwise:
        slack = rtol * sizes.max(initial=1)
    else:  # Subnormals may be flushed, and a complex logarithm has few digits near its root.
        slack = rtol * sizes + (4 * eps if dtype.kind == "complex" else least_normal)
    agree = np.ones(expected.shape, bool)
    for a, b in ((ours.real, theirs.real), (ours.imag, theirs.imag)):
        if dtype.kind == "complex":  # Beside a NaN, the standard leaves the sign open.
            a, b = (np.where(np.isnan(theirs), np.abs(part), part) for part in (a, b))
        agree &= (a == b) | (np.isnan(a) & np.isnan(b)) | (np.abs(a - b) <= slack)
    if case.is_pointwise and dtype.kind == "float" and function not in _UNSIGNED_ZEROS:
        agree &= (ours != 0) | (theirs != 0) | (np.signbit(ours) == np.signbit(theirs))
    return agree


def describe(function: str, case: Case) -> str:
    """Write a call, with the dtype and the shape of each tensor."""

    def brief(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return f"{value.dtype}{list(value.shape)}"
        if type(value) in (list, tuple):
            items = ", ".join(map(brief, value))
            return f"[{items}]" if isinstance(value, list) else f"({items})"
        if type(value) is dict:
            return f"a dict of {len(value)}"
        return repr(value) if isinstance(value, str) else str(value)

    options = [f"{key}={brief(value)}" for key, value in case.options.items()]
    return f"{function}({', '.join([*map(brief, case.args), *options]):.200})"
