"""The TensorFlow shim at the edges of its functions. The expected values are TensorFlow's."""

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import keras_backend as K  # noqa: N812
from crosstensor.shims import tensorflow as tf
from natives import LACKS, check, make, on, read

ROW = [1.0, 2.0, 3.0, 4.0]
TABLE = [[1.0, 5.0, 3.0], [4.0, 2.0, 6.0]]

CASES = [
    ("tf.slice(ROW, [1], tf.constant([-1]))", [2, 3, 4], "float32"),
    ("tf.slice(ROW, tf.constant([1]), [np.int64(-1)])", [2, 3, 4], "float32"),
    ("tf.split(ROW, [tf.constant(1), tf.constant(-1)])[1]", [2, 3, 4], "float32"),
    ("tf.range(1, 1.3, 0.1)", [1, 1.1, 1.2], "float32"),
    ("tf.range(1, 1.3, 0.1, tf.float64)", [1, 1.1, 1.2, 1.3], "float64"),
    ("tf.range(2**31, 2**31 + 2)", [2**31, 2**31 + 1], "int64"),
    ("tf.linspace(0, 1, 3)", [0, 0.5, 1], "float64"),
    ("tf.linspace([0.0, 1.0], [1.0, 3.0], 3)", [[0, 1], [0.5, 2], [1, 3]], "float32"),
    ("tf.cast(2**33, tf.float32)", 2**33, "float32"),
    ("tf.add(2**33, 2)", 2**33 + 2, "int64"),
    ("tf.floordiv(1.0, 0.1)", 10, "float32"),
    ("tf.divide(np.uint8(3), 2)", 1.5, "float32"),
    ("tf.argmax([1, np.nan, 3], output_type=tf.int32)", 2, "int32"),
    ("tf.argmin([np.nan, 1, 0], output_type=tf.int32)", 2, "int32"),
    ("tf.sequence_mask([1.5], 3)", [[True, False, False]], "bool"),
    ("tf.squared_difference(np.complex64(1j), 0)", 1, "complex64"),
    ("tf.squared_difference(1j, 0)", 1, "complex128"),
    ("tf.gather(TABLE, [1, 0], batch_dims=-1)", [[5, 1], [2, 4]], "float32"),
    ("tf.reduce_sum(TABLE, tf.constant(1))", [9, 12], "float32"),
    ("tf.pad([1.0], [[1, 0]], constant_values=tf.constant(2.0))", [2, 1], "float32"),
    ("tf.concat([tf.constant([1]), []], 0)", [1], "int32"),
    ("tf.nn.moments(tf.constant([0, 1, 4]), [0])[1]", 3, "int32"),
    ("K.arange(1, 1.3, 0.1)", [1, 1.1, 1.2], "float32"),
    ("K.relu([2.0], max_value=-1.0)", [0], "float32"),
]


@pytest.mark.parametrize(("call", "expected", "dtype"), CASES, ids=[case[0] for case in CASES])
def test_a_function_gives_the_values_of_tensorflow(backend, call, expected, dtype):
    lacks = dtype in LACKS.get(backend, ())
    if lacks and (dtype == "int64" or backend == "mxnet"):
        with pytest.raises(xt.ConversionError, match="x64" if backend == "jax" else "complex"):
            eval(call)
    elif lacks:
        np.testing.assert_allclose(read(eval(call)), expected, rtol=1e-6)
    else:
        check(eval(call), backend, expected, dtype, rtol=1e-12 if dtype == "float64" else 1e-6)


@on("tensorflow")
def test_tensorflow_itself_gives_those_values(backend):
    import tensorflow

    for call, expected, dtype in CASES:
        if call.startswith("tf."):
            call = call.replace("tf.floordiv", "tf.math.floordiv")
            call = call.replace("tf.squared", "tf.math.squared")
            check(eval(call, globals() | {"tf": tensorflow}), backend, expected, dtype, rtol=1e-6)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("tf.slice(ROW, tf.constant([-1]), [1])", xt.ShapeError),
        ("tf.slice(ROW, [1], tf.constant([9]))", xt.ShapeError),
        ("tf.gather(TABLE, [[1]], batch_dims=1)", xt.ShapeError),
        ("tf.gather_nd(TABLE, [[0, 0, 0]])", xt.ShapeError),
        ("tf.pad(TABLE, [[1, 1]])", xt.ShapeError),
        ("tf.range(0, 2, 0.5, tf.int32)", TypeError),
        ("tf.floordiv([7], 0)", ZeroDivisionError),
    ],
)
def test_what_tensorflow_refuses_is_refused(backend, call, error):
    with pytest.raises(error):
        eval(call)


@on("jax", "tensorflow")
def test_a_compiled_slice_takes_its_start_at_run_time_and_checks_it(backend):
    block = xt.jit(lambda x, begin: tf.slice(x, begin, [2]))
    x = make(backend, ROW, "float32")
    check(block(x, make(backend, [1], "int32")), backend, [2, 3])
    with pytest.raises(xt.ShapeError, match="lies inside"):
        block(x, make(backend, [3], "int32"))


@on("torch")
def test_a_range_cuts_no_gradient(backend):
    with pytest.raises(xt.ConversionError, match="a bound of range"):
        xt.grad(lambda t: xt.sum(tf.range(t, 5.0)))(make(backend, 2.0, "float32"))


@on("torch")
def test_torch_compiles_a_floating_range_into_one_graph(backend):
    import torch

    shifted = torch.compile(lambda x: x + tf.range(1, 1.3, 0.1), fullgraph=True, backend="eager")
    check(shifted(make(backend, 1, "float32")), backend, [2, 2.1, 2.2], rtol=1e-6)


@on("jax")
def test_int32_in_the_place_of_int64_does_not_wrap_around(backend):
    with pytest.raises(xt.ConversionError, match="x64"):
        tf.square(tf.cast([100_000], tf.int64))
    with pytest.raises(xt.ConversionError, match="x64"):
        tf.cast([3e9], tf.int64)


def test_an_import_from_a_part_of_keras_that_is_left_out_says_what_the_shim_has():
    with pytest.raises(ImportError, match=r"has no 'mse'.* the shim has only `backend`"):
        from crosstensor.shims.tensorflow.keras.losses import mse  # noqa: F401


def test_names_can_be_imported_from_the_backend_of_keras(monkeypatch):
    monkeypatch.setattr(tf.keras, "backend", K)  # The import rebinds this name.
    from crosstensor.shims.tensorflow.keras.backend import epsilon

    assert epsilon is K.epsilon
