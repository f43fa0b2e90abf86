"""The node tests of the installed onnx package, and running one on a backend."""

import warnings
from functools import cache

import numpy as np

import crosstensor as xt
from natives import owner, read

_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16}


@cache
def all_cases():
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings(action="ignore"):
        return {case.name: case for case in collect_testcases(None)}


def is_counted(case):
    """Leave out strings, sequences, optionals, maps, narrow types, training and ai.onnx.ml."""
    graph, domains = case.model.graph, {each.domain for each in case.model.opset_import}
    types = {port.type.tensor_type.elem_type for port in (*graph.input, *graph.output)}
    if any(node.op_type.startswith("Optional") for node in graph.node):
        return False
    types |= {tensor.data_type for tensor in graph.initializer}
    return types <= _TYPES and not any("training" in d or d == "ai.onnx.ml" for d in domains)


def counted_cases():
    return {name: case for name, case in all_cases().items() if is_counted(case)}


def dtypes_of(case):
    """Name the dtypes of a case's inputs and outputs."""
    inputs, outputs = case.data_sets[0]
    return {x.dtype.name for x in as_arrays([*inputs, *outputs])}


def output_dtypes_of(case):
    _, outputs = case.data_sets[0]
    return {x.dtype.name for x in as_arrays(list(outputs))}


def as_arrays(x):
    import onnx

    if isinstance(x, list):
        return [as_arrays(each) for each in x]
    if isinstance(x, onnx.TensorProto):
        return onnx.numpy_helper.to_array(x)
    return None if x is None else np.asarray(x)


def run_case(case, backend, wrap=lambda model: model, substitutes=None):
    """Assert that a case gives the expected dtypes, shapes and values, within its own tolerance.

    `substitutes` has the dtype that a result must have in the place of each that the backend lacks.
    """
    model = xt.onnx.load(case.model)
    is_taken = any(port.name == "key" for port in model.inputs)
    options = {} if is_taken else {"key": xt.random.key(0)}
    for inputs, outputs in case.data_sets:
        weights, given = xt.to((model.weights, as_arrays(list(inputs))), backend)
        with xt.use(backend), np.errstate(all="ignore"):
            found = wrap(model)(weights, *given, **options)
        for actual, expected in zip(found.values(), as_arrays(list(outputs)), strict=True):
            _compare(actual, expected, backend, case, substitutes or {})


def _compare(actual, expected, backend, case, substitutes):
    if isinstance(expected, list):
        for pair in zip(actual, expected, strict=True):
            _compare(*pair, backend, case, substitutes)
        return
    assert owner(actual) == backend
    # PyTensor's Python mode, which `read` uses, raises where its compiled casts wrap around.
    actual = xt.to(actual, "numpy") if backend == "pytensor" else read(actual)
    assert actual.dtype.name == substitutes.get(expected.dtype.name, expected.dtype.name)
    assert actual.shape == expected.shape
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
        assert actual.tolist() == expected.tolist()  # NumPy compares int64 and uint64 as floats.
        return
    # ONNX's own runner allows bfloat16 two units in the last place.
    rtol = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol
    wide = [x if x.dtype.kind == "c" else x.astype(float) for x in (actual, expected)]
    np.testing.assert_allclose(*wide, rtol=rtol, atol=case.atol)
