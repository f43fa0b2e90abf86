"""Dask arrays: right in any chunks, lazy until they are moved, and larger than memory."""

from functools import partial

import numpy as np
import pytest

import crosstensor as xt
from compilers import run_compiled, traceable_cases
from crosstensor._cli.reports import cell
from crosstensor.testing._suite import FUNCTIONS
from crosstensor.testing._suite.running import describe, fault_in
from natives import check, framework, in_fresh_process
from sampling import one_in, sampled
from support import SUPPORT

pytestmark = pytest.mark.needs("dask")

PARTS = pytest.mark.parametrize("functions", [FUNCTIONS[i::8] for i in range(8)], ids=range(8))


@pytest.fixture
def da():
    """Dask's module, in a block in which nothing may be computed but by `computed`."""
    import dask.array

    def refuse(*args, **options):
        raise AssertionError("this is not lazy")

    with dask.config.set(scheduler=refuse):
        yield dask.array


@pytest.fixture
def in_one_thread():
    import dask

    with dask.config.set(scheduler="sync"):
        yield


def computed(x):
    import dask

    with dask.config.set(scheduler="sync"):
        return xt.to(x, "numpy")


@pytest.mark.usefixtures("in_one_thread")
@PARTS
def test_the_suite_passes_as_the_table_says(functions):
    for outcome in xt.testing.conformance("dask", one_in(3, functions)):
        assert outcome.failures == []
        assert cell(outcome) == SUPPORT[outcome.function]["dask"]


@pytest.mark.usefixtures("in_one_thread")
@pytest.mark.parametrize("knows_lengths", [True, False], ids=["known", "unknown"])
@PARTS
def test_functions_are_lazy_and_right_in_many_chunks(functions, knows_lengths):
    run = partial(run_compiled, "dask", knows_lengths=knows_lengths)
    faults = [
        f"{describe(function, case)}: {fault}"
        for function in functions
        for case in sampled(traceable_cases(function, "dask", knows_lengths), 1, function)
        if (fault := fault_in(function, case, "dask", run))
    ]
    assert faults == []


def test_the_four_operations_are_lazy(da):
    x = xt.to(xt.swapaxes(xt.to_dense(da.ones((4, 6), chunks=2)), 0, 1), "int8", "cpu")
    assert (x.chunksize, x.dtype, x.shape) == ((2, 2), np.int8, (6, 4))
    assert xt.constant_shape(xt.getitem(x, np.s_[0, :2])) == (None, None)
    assert xt.constant_shape(xt.to([np.array([3, -1])], "dask")[0]) == (3, None)
    check(computed(x), "numpy", np.ones((6, 4)), "int8")


@pytest.mark.parametrize("shape", [(0, 4), (4, 0, 3), (0,)])
def test_an_empty_array_of_many_chunks_takes_any_empty_shape(da, shape):
    x = xt.reshape(da.ones((0, 2, 2, 2), chunks=1), shape)
    check(computed(x), "numpy", np.ones(shape), "float64")


def test_unknown_chunk_sizes_are_none(da):
    x = da.arange(12, chunks=4).reshape(6, 2)
    rows = x[x[:, 0] > 2]
    assert xt.static_shape(rows) == (None, 2)
    assert xt.add(rows, rows).numblocks == rows.numblocks
    check(computed(xt.shape(rows)[0]), "numpy", 4)
    check(computed(xt.mean(rows, axis=0)), "numpy", [7, 8])


def test_unknown_chunks_that_do_not_line_up_never_broadcast(da):
    x = da.arange(4, chunks=2)
    with pytest.raises(xt.ShapeError, match="compute_chunk_sizes"):
        computed(xt.add(x[x != 0], x[x != 3]))


@pytest.mark.parametrize("name", ["max", "min", "argmax", "cumulative_sum", "sum", "sort", "flip"])
@pytest.mark.parametrize("knows_lengths", [True, False], ids=["known", "unknown"])
def test_chunks_that_a_mask_has_emptied_change_nothing(da, name, knows_lengths):
    values, function = np.arange(12.0).reshape(6, 2), getattr(xt, name)
    x = da.from_array(values, chunks=2)
    rows = x[x[:, 0] > 6]
    with framework("dask").config.set(scheduler="sync"):
        rows = rows.compute_chunk_sizes() if knows_lengths else rows
    check(computed(function(rows, axis=0)), "numpy", function(values[4:], axis=0))


def test_a_new_axis_broadcasts_against_many_chunks(da):
    column, row = da.arange(3, chunks=2), da.arange(4, chunks=1)
    table = np.arange(3)[:, None] + np.arange(4)
    check(computed(xt.add(xt.expand_dims(column, axis=1), row)), "numpy", table)
    check(computed(xt.add(xt.sort(column[:, None], axis=1), row)), "numpy", table)


def test_indices_that_are_not_known_yet_are_checked_when_they_are(da):
    x = da.arange(4, chunks=2)
    for result in (xt.take(x, x - 5), xt.take_along_axis(x, x - 5), xt.segment_sum(x, x - 1, 4)):
        with pytest.raises(IndexError, match="out of range"):
            computed(result)


@pytest.mark.parametrize("library", ["scipy", "sparse"])
def test_sparse_chunks_are_densified_one_by_one(da, library):
    import scipy.sparse
    import sparse

    values = np.array([[0, 2, 0, 0], [7, 0, 0, 1], [0, 0, 3, 0]], "float32")
    make = scipy.sparse.csr_array if library == "scipy" else sparse.COO.from_numpy
    x = da.from_array(values, chunks=2).map_blocks(make, meta=make(values[:0, :0]))
    turned = xt.to(xt.swapaxes(x, 0, 1), "float64")
    dense = xt.to_dense(turned)
    assert (xt.is_sparse(turned), xt.is_sparse(dense), dense.numblocks) == (True, False, (2, 2))
    check(computed(dense), "numpy", values.T, "float64")
    check(xt.to_dense(computed(x)), "numpy", values, "float32")
    with pytest.raises(xt.UnsupportedError, match="to_dense"):
        xt.exp(x)


def test_an_array_need_not_fit_in_memory(da):
    import sparse

    huge = da.zeros((2**20, 2**20), chunks=2**16).map_blocks(sparse.COO, meta=sparse.zeros((0, 0)))
    assert xt.to_dense(huge).nbytes == 2**43


def test_a_mask_is_never_dropped(da):
    with pytest.raises(xt.ConversionError, match="mask"):
        xt.exp(da.ma.masked_less(da.arange(3), 1))


def test_no_write_on_the_host_changes_an_array(da):
    array = np.ones(3)
    x = xt.to(array, "dask")
    array[0], computed(x)[1] = 7, 7
    check(computed(x), "numpy", [1, 1, 1])


def test_photos_of_twice_the_memory_of_a_cluster_are_preprocessed():
    in_fresh_process("""
        import dask.array as da, numpy as np, crosstensor as xt
        from distributed import Client, LocalCluster
        from preprocess_photo import preprocess

        limit = 400 * 2**20
        with LocalCluster(
            n_workers=2, threads_per_worker=1, memory_limit=limit, host="127.0.0.1",
            dashboard_address=None,
        ) as cluster, Client(cluster):
            levels = da.arange(2816, chunks=16, dtype="float32").reshape(-1, 1, 1, 1)
            photos = da.ones((2816, 3, 224, 224), dtype="float32", chunks=(16, -1, -1, -1)) * levels
            assert photos.nbytes >= 2 * (2 * limit)
            means = xt.to(xt.mean(preprocess(photos), axis=(2, 3)), "numpy")
        expected = np.arange(2816)[:, None] - np.array([103.939, 116.779, 123.680])
        np.testing.assert_allclose(means, expected, rtol=1e-4, atol=1e-3)
    """)


@pytest.mark.parametrize(
    ("function", "bad", "error"),
    [
        (lambda i: xt.nn.one_hot(i, 3), [0, 5], IndexError),
        (lambda i: xt.bincount(i, length=3), [0, -1], ValueError),
        (lambda q: xt.quantile(xt.ones_like(q), q), [0.5, 2], ValueError),
        (lambda p: xt.random.choice(xt.random.key(0), 2, (), p=p), [-1.0, 2], ValueError),
        (xt.linalg.sqrtm, -np.eye(2), np.linalg.LinAlgError),
    ],
)
def test_a_bad_value_raises_when_the_result_is_computed(da, function, bad, error):
    result = function(da.from_array(np.asarray(bad), chunks=1) + 0)
    with pytest.raises(error):
        computed(result)


@pytest.mark.parametrize("second_column", [0, 1])
def test_numpys_lstsq_has_residuals_only_for_a_full_rank(da, second_column):
    a, b = np.array([[1.0, 0], [2, second_column], [3, 0]]), np.array([1.0, 0, 2])
    residuals = np.linalg.lstsq(xt.Array(da.from_array(a)), b, rcond=None)[1]
    expected = np.linalg.lstsq(a, b, rcond=None)[1]
    check(computed(xt.unwrap(residuals)), "numpy", expected, rtol=1e-12)
