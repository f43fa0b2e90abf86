"""Tensors that are long or have many axes, arguments that are huge, and NaN among the values."""

from contextlib import suppress

import numpy as np
import pytest

import crosstensor as xt
from literals import floats
from natives import MUTABLE, check, held, in_fresh_process, make, on, overwrite, read


@pytest.mark.parametrize("reduce", [xt.max, xt.min])
@pytest.mark.parametrize("length", [4096, 70_000])
def test_one_nan_among_many_is_the_extreme(backend, reduce, length):
    values = np.ones(length, "float32")
    values[length // 3] = np.nan
    check(reduce(xt.asarray(values)), backend, np.nan)


def test_log_softmax_of_many_halves(backend):
    result = xt.nn.log_softmax(xt.zeros(70_000, dtype="float16"), 0)
    check(result, backend, np.full(70_000, -11.156, "float16"), "float16")


def test_a_nan_spreads_through_a_softmax(backend):
    check(xt.nn.softmax(floats(np.nan, 1), 0), backend, [np.nan, np.nan])


def test_where_and_a_search_for_nan_take_six_axes(backend):
    x = np.arange(64, dtype="float32").reshape((2,) * 6)
    x.flat[5] = np.nan
    tensor = xt.asarray(x)
    row = np.array([-1, -2], "float32")
    check(xt.where(xt.isnan(tensor), 0, tensor), backend, np.nan_to_num(x))
    check(xt.where(xt.isnan(tensor), xt.asarray(row), 7), backend, np.where(np.isnan(x), row, 7))
    check(xt.argmax(tensor, axis=3), backend, np.argmax(x, axis=3))


def test_nine_alternating_axes_work_or_are_refused(backend):
    x, y = (np.ones(shape, "float32") for shape in ((2, 1) * 4 + (2,), (1, 2) * 4 + (1,)))
    np.testing.assert_array_equal(
        read(xt.sum(xt.asarray(x + y), axis=(0, 2, 4, 6, 8))), np.full((2,) * 4, 64)
    )
    with suppress(*[xt.UnsupportedError] * (backend in ("tensorflow", "mxnet"))):
        check(xt.add(xt.asarray(x), xt.asarray(y)), backend, x + y)


@pytest.mark.parametrize("rank", [6, 7, 9])
def test_slices_of_many_axes(backend, rank):
    x = np.random.default_rng(0).normal(size=(2,) * (rank - 1) + (3,)).astype("float32")
    index = 1, slice(1, None), ..., slice(None, None, 2)
    check(xt.getitem(xt.asarray(x), index), backend, x[index])


def test_an_empty_mask_fits_any_length(backend):
    x, mask = np.ones((1, 4, 2), "float32"), np.ones((1, 0), bool)
    check(xt.getitem(xt.asarray(x), xt.asarray(mask)), backend, x[mask])
    check(xt.set_at(xt.asarray(x), xt.asarray(mask), 5), backend, x)


@pytest.mark.parametrize("name", ["argmax", "argmin"])
@pytest.mark.parametrize("axis", [1, -1])
def test_a_search_along_one_of_seven_axes(backend, name, axis):
    x = np.random.default_rng(0).normal(size=(2, 3, 1, 2, 2, 1, 4)).astype("float32")
    check(getattr(xt, name)(xt.asarray(x), axis=axis), backend, getattr(np, name)(x, axis))


@on("tensorflow", "torch", "mxnet", "paddle")
@pytest.mark.slow
def test_a_huge_stride_takes_the_first_window(backend):
    in_fresh_process(
        """
        import crosstensor as xt
        image = xt.asarray([[[[1.0, 2.0], [3.0, 4.0]]]])
        xt.testing.assert_close(xt.nn.max_pool2d(image, 1, 2**31), [[[[1.0]]]])
        """,
        CROSSTENSOR_BACKEND=backend,
    )


@pytest.mark.parametrize(
    ("name", "dtype", "edge"),
    [("sinh", "float32", 89.2), ("cosh", "float32", 89.2), ("sinh", "float64", 710.2)],
)
def test_a_result_near_the_end_of_the_range_is_finite(backend, name, dtype, edge):
    if dtype not in held(backend):
        dtype, edge = "float32", 89.0
    values = np.resize(np.array([edge, -edge, 0.5, np.inf], dtype), 64)
    result = getattr(xt, name)(make(backend, values))
    np.testing.assert_allclose(read(result), getattr(np, name)(values), 1e-5)


def test_gelu_keeps_the_greatest_floats(backend):
    values = np.resize(np.float32([3e38, np.inf, 0]), 64)
    np.testing.assert_allclose(read(xt.nn.gelu(make(backend, values))), values, 1e-6)


@on("torch")
def test_compiled_kernels_keep_their_range_and_their_small_digits(backend):
    def functions(edge, huge, tiny):
        return xt.sinh(edge), xt.cosh(edge), xt.acosh(huge), xt.nn.elu(tiny)

    edge, huge, tiny = [np.full(64, value, "float32") for value in (-89.2, 3e38, -1e-10)]
    results = xt.jit(functions)(*xt.to((edge, huge, tiny), backend))
    expected = np.sinh(edge), np.cosh(edge), np.arccosh(huge), tiny
    np.testing.assert_allclose([read(each) for each in results], expected, 1e-5)


@on(*MUTABLE)
def test_a_call_with_nothing_to_do_still_gives_new_memory(backend):
    x = floats(1, 2)
    results = xt.pad(x, 0), xt.diff(x, n=0)
    overwrite(x, 7)
    assert [read(each).tolist() for each in results] == [[1, 2], [1, 2]]


def test_a_number_is_set_at_more_indices_than_there_are_rows(backend):
    indices = xt.asarray([1, 1, 0])
    check(xt.set_at(xt.zeros((2, 3), dtype="int32"), indices, 7), backend, np.full((2, 3), 7))


def test_a_cumulative_sum_wraps_in_the_dtype_that_is_asked_for(backend):
    totals = xt.cumulative_sum(xt.asarray([100, 100], dtype="int8"), dtype="int8")
    check(totals, backend, [100, -56], "int8")


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_number_takes_the_signs_of_a_vector(backend):
    check(xt.copysign(np.inf, floats(1, -1)), backend, [np.inf, -np.inf])


def test_the_greatest_float_to_the_power_of_one_is_itself(backend):
    for dtype in held(backend, ("float32", "float64")):
        greatest = np.full(40, np.finfo(dtype).max)
        power = xt.pow(*xt.to((greatest, np.ones(40, dtype)), backend))
        np.testing.assert_array_equal(read(power), greatest)
