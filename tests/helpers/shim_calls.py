"""Running the text of a call on a shim and on its original, and comparing the two."""

import ast
import inspect
import re
from functools import cache
from importlib import import_module
from types import SimpleNamespace

import numpy as np

import crosstensor as xt
from crosstensor.shims import keras_backend, mxnet_nd, tensorflow
from crosstensor.shims.keras_backend._dimensions import ShapeVector
from natives import LACKS, framework, make, owner, read
from shim_cases import ARRAYS

SHIMS = {"F": mxnet_nd, "K": keras_backend, "tf": tensorflow, "cpu": "cpu"}
HOMES = {"F": "mxnet", "K": "tensorflow", "tf": "tensorflow"}


def home(call):
    """Name the framework in which a call's original runs."""
    return HOMES[re.search(r"\b(F|K|tf)\.", call)[1]]


@cache
def originals(backend):
    if backend == "mxnet":
        return {"F": framework("mxnet").nd, "cpu": framework("mxnet").cpu()}
    tf = framework("tensorflow")
    # TensorFlow 1 had most of `tf.math` at the top, and so has the shim.
    both = SimpleNamespace(**vars(tf.math) | {name: getattr(tf, name) for name in dir(tf)})
    return {"K": import_module("tf_keras.src.backend"), "tf": both}


@cache
def arrays_in(call):
    """List the arrays that a call reads."""
    names = {node.id for node in ast.walk(ast.parse(call)) if isinstance(node, ast.Name)}
    return [name for name in ARRAYS if name in names]


def as_function(call, modules):
    """Turn a call into a function of the arrays that it reads."""
    scope = {"np": np, "first": "channels_first", **modules}
    return eval(f"lambda {', '.join(arrays_in(call))}: {call}", scope)


def run(call, backend, modules=SHIMS):
    return as_function(call, modules)(*[make(backend, ARRAYS[name]) for name in arrays_in(call)])


class Values:
    """What a tensor holds, as opposed to a NumPy array that a call returns as such."""

    def __init__(self, array):
        self.array = array


def opened(result, backend):
    if isinstance(result, list):
        return [opened(item, backend) for item in result]
    if owner(result) == backend:
        return Values(read(result))
    return result


@cache
def expected(call):
    """Return what the original gives."""
    backend = home(call)
    return opened(run(call, backend, originals(backend)), backend)


def assert_same(actual, wanted, backend):
    """Assert that a shim's result has the original's structure, shape, dtype and values."""
    if isinstance(wanted, list):
        assert isinstance(actual, list)
        for both in zip(actual, wanted, strict=True):
            assert_same(*both, backend)
    elif isinstance(wanted, Values) and isinstance(actual, (ShapeVector, int)):
        assert backend == "mxnet"  # What follows from K.shape is made of ints there.
        assert_close(np.array(actual, "int32"), wanted.array)
    elif isinstance(wanted, Values):
        assert owner(actual) == backend
        assert not isinstance(actual, np.generic)
        # Compiling each PyTensor graph would take most of these tests' time.
        values = xt.to(actual, "numpy") if backend == "pytensor" else read(actual)
        is_narrowed = wanted.array.dtype == "int64" and "int64" in LACKS.get(backend, ())
        assert_close(values, wanted.array.astype("int32") if is_narrowed else wanted.array)
    elif isinstance(wanted, (np.ndarray, np.floating)) or type(wanted) is np.int32:
        assert type(actual) is type(wanted)
        assert_close(actual, wanted)
    else:
        assert type(actual).__module__ == "builtins"
        assert actual == wanted


def assert_close(actual, wanted):
    assert (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype)
    if wanted.dtype.kind == "f":
        np.testing.assert_allclose(actual, wanted, rtol=1e-5, atol=2e-6)
    else:
        np.testing.assert_array_equal(actual, wanted)


def for_each(calls, check):
    """Check every call, and report all that fail. A test for each would cost more than the call."""
    failures = []
    for call in calls:
        try:
            check(call)
        except Exception as error:
            error.add_note(f"in {call}")
            failures.append(error)
    if failures:
        raise ExceptionGroup(f"{len(failures)} of {len(calls)} calls fail", failures)


def check_call(call, backend):
    with xt.use(backend):
        assert_same(run(call, backend), expected(call), backend)


def public_functions(shim):
    """Return a shim's functions by the name that its user writes, those of submodules included."""
    found = {}
    for name in shim.__all__:
        member = getattr(shim, name)
        if name == "keras" or not (callable(member) or inspect.ismodule(member)):
            continue  # `tf.keras` leads to another shim, and a dtype is no function.
        if inspect.ismodule(member):
            found |= {f"{name}.{inner}": f for inner, f in public_functions(member).items()}
        else:
            found[name] = member
    return found
