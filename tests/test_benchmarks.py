"""The table of calls that the benchmark times is complete, and its contenders do the same job."""

import inspect
import pkgutil
import re
from fnmatch import fnmatchcase

import numpy as np
import pytest

import crosstensor as xt
from call_table import NATIVE, interfaces, members, numpy_functions
from call_table.agreement import assert_same_job
from call_table.operands import SMALL, Operands
from call_table.rows import CALLS, COUNTED, LOPSIDED, UNTIMED, function_of
from call_table.spelling import CROSSTENSOR
from interfaces import forms_on_arrays, own_words, prepared
from natives import on, owner, read
from sampling import one_in, sampled

ROWS = [*CALLS, *LOPSIDED]


def public_functions():
    names = [name for name in dir(xt.namespace("numpy")) if not name.startswith("_")]
    found = {name for name in names if inspect.isroutine(getattr(xt, name))}
    for module in ("linalg", "fft", "nn", "special"):
        found |= {f"{module}.{name}" for name in getattr(xt, module).__all__}
    return found


def test_every_public_function_has_a_row_or_a_reason():
    timed = {function_of(call) for call in CALLS}
    assert timed | {name for name, reason in UNTIMED.items() if reason} == public_functions()


def test_every_member_of_an_array_has_a_row_or_a_reason():
    timed = set(re.findall(r"\.(\w+)", " ".join(members.CALLS)))
    public = {name for name in dir(xt.Array) if not name.startswith("_")}
    assert public - timed == set(members.UNTIMED)


def test_every_function_of_numpy_has_a_row_or_a_reason():
    from crosstensor._array.numpy import FUNCTIONS, UFUNCS

    timed = set(re.findall(r"np\.([\w.]+)\(", " ".join(numpy_functions.CALLS)))
    assert {*FUNCTIONS, *UFUNCS} - timed == set(numpy_functions.UNTIMED)


def test_every_other_interface_has_a_row_or_a_reason():
    names = [name for name in xt.__all__ if not name.startswith("_")]
    public = {name for name in names if callable(getattr(xt, name))} - public_functions()
    for module in ("tree", "random", "sparse", "onnx"):
        public |= {f"{module}.{name}" for name in getattr(xt, module).__all__}
    shims = pkgutil.iter_modules(pkgutil.resolve_name("crosstensor.shims").__path__)
    public |= {f"shims.{shim.name}" for shim in shims if not shim.name.startswith("_")}
    classes = {name for name in public if name.rpartition(".")[2][0].isupper()}
    rows = [row for group in interfaces.GROUPS.values() for row in group]
    timed = {name for row in rows for name in row.names.split()}
    assert public - classes - timed == set(interfaces.UNTIMED)


def test_no_row_is_listed_twice():
    assert len(set(ROWS)) == len(ROWS)
    assert set(COUNTED) <= set(ROWS)


@pytest.mark.parametrize("framework", NATIVE)
def test_a_framework_spells_only_what_the_table_has(framework):
    spelling, functions = NATIVE[framework], public_functions()
    assert set(spelling.spelled) <= set(ROWS)
    for pattern in [*spelling.renamed, *spelling.lacks]:
        assert pattern in ROWS or any(fnmatchcase(name, pattern) for name in functions), pattern


@pytest.mark.parametrize("theirs", [np.ones(2, "float32"), np.zeros(3, "float32"), np.zeros(2)])
def test_other_values_shapes_or_dtypes_are_another_job(theirs):
    with pytest.raises(AssertionError):
        assert_same_job("exp(x)", np.zeros(2, "float32"), theirs)


def evaluated(result):
    """Run the graphs that PyTensor returns."""
    if isinstance(result, tuple | list):
        return [evaluated(part) for part in result]
    return read(result) if owner(result) == "pytensor" else result


def test_each_native_form_does_the_same_job(backend, subtests):
    if backend == "numpy":
        pytest.importorskip("numpy", "2.1", "the rows use its newer names")
    native, operands = NATIVE[backend], Operands(backend, SMALL)
    calls = [call for call in ROWS if not native.why_not(call)]
    count = 20 if backend in ("jax", "pytensor") else None  # These compile each call.
    for call in sampled(calls, count):
        with subtests.test(call):
            ours, theirs = (evaluated(s.form(call, operands)()) for s in (CROSSTENSOR, native))
            # mx.nd gives floats for truth values and positions, and has no scalars.
            assert_same_job(call, ours, theirs, strict=backend != "mxnet")


@on("numpy", "torch")
def test_each_form_on_arrays_does_the_same_job(backend, subtests):
    pytest.importorskip("numpy", "2.1", "the rows use its newer names")
    for call in one_in(4, own_words(backend)):
        with subtests.test(call):
            theirs, ours = (form() for form in forms_on_arrays(backend, call, SMALL).values())
            if not isinstance(ours, bytes | np.dtype):
                name = call.removeprefix("np.")
                assert_same_job(name, xt.unwrap(ours), theirs, strict=False)


@pytest.mark.needs("scipy")
@on("numpy", "torch")
def test_each_other_form_does_the_same_job(backend, subtests):
    rows = [row for group in interfaces.GROUPS.values() for row in group if backend in row.theirs]
    for row in one_in(4, [row for row in rows if row.compares]):
        with subtests.test(row.ours):
            sources = row.ours, row.theirs[backend]
            ours, theirs = (xt.tree.leaves(prepared(source, backend)()) for source in sources)
            assert_same_job(row.names, xt.unwrap(ours), theirs, strict=False)
