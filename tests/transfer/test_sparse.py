"""Sparse tensors: densifying, moving, building, and differentiating."""

from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import crosstensor as xt
from natives import (
    BACKENDS,
    DIFFERENTIABLE,
    check,
    framework,
    gradients,
    held,
    in_fresh_process,
    make,
    np_dtype,
    on,
    overwrite,
    owner,
    read,
    run_graph,
)
from sparse_natives import ENTRIES, FORMATS, MAKERS, SHAPE, dense_of, opened

pytestmark = [pytest.mark.needs("scipy"), pytest.mark.filterwarnings("ignore:Sparse .* beta")]

every_format = pytest.mark.parametrize("maker", MAKERS, ids=lambda maker: maker.name)
ANY_RANK = [name for name in BACKENDS if "coo" in FORMATS[name]]
BY_NAME = {maker.name: maker for maker in MAKERS}


@every_format
def test_duplicates_are_summed_and_order_does_not_matter(maker):
    for entries in ENTRIES.values():
        x, expected = maker(*entries), dense_of(*entries)
        assert xt.is_sparse(x)
        assert xt.static_shape(x) == xt.shape(x) == SHAPE
        assert (xt.dtype(x), xt.device(x)) == (xt.float32, "cpu")
        check(xt.to_dense(x), maker.backend, expected, "float32")
        np.testing.assert_array_equal(xt.constant_value(x), expected)
        assert maker.backend != "numpy" or type(xt.to_dense(x)) is np.ndarray


@every_format
def test_every_format_crosses_to_every_backend(maker, target):
    for entries in ENTRIES.values():
        x = maker(*entries)
        y = xt.to(x, target)
        if target == maker.backend:
            assert y is x
            continue
        format, values = opened(y)
        assert owner(y) == target
        assert format == (maker.format if maker.format in FORMATS[target] else FORMATS[target][0])
        assert values.dtype == np.float32
        np.testing.assert_array_equal(values, dense_of(*entries))


@pytest.mark.parametrize("source", BACKENDS)
@pytest.mark.needs(*BACKENDS)
def test_an_index_out_of_range_is_caught_before_any_kernel(source):
    in_fresh_process(f"""
        import numpy as np, pytest, crosstensor as xt
        from sparse_natives import MAKERS, OUT_OF_RANGE

        other = "torch" if "{source}" == "numpy" else "numpy"
        calls = [
            xt.to_dense,
            xt.sparse.parts,
            lambda x: xt.to(x, other),
            lambda x: xt.to(x, "int32"),
            lambda x: xt.swapaxes(x, 0, 1),
            lambda x: xt.sparse.matmul(x, np.ones((4, 2), "float32")),
        ]
        for maker in MAKERS:
            for entries in OUT_OF_RANGE.values() if maker.backend == "{source}" else ():
                for call in calls:
                    with pytest.raises(IndexError, match="out of range"):
                        print(maker.name, call(maker(*entries)))
    """)


def test_broken_offsets_are_caught():
    x = BY_NAME["scipy csr_array"](*ENTRIES["ordered"])
    x.indptr = np.array([0, 9, 3])
    with pytest.raises(IndexError, match="index pointers"):
        xt.to_dense(x)


@every_format
def test_swapaxes_and_casts_keep_a_tensor_sparse(maker):
    for entries in ENTRIES.values():
        x, expected = maker(*entries), dense_of(*entries)
        swapped, cast, copied = xt.swapaxes(x, 0, -1), xt.to(x, "int32"), xt.to(x, copy=True)
        assert all(xt.is_sparse(y) and y is not x for y in (swapped, cast, copied))
        check(xt.to_dense(swapped), maker.backend, expected.T, "float32")
        check(xt.to_dense(cast), maker.backend, expected, "int32")
        check(xt.to_dense(copied), maker.backend, expected, "float32")
        assert maker.format is None or type(swapped) is type(cast) is type(x)


@every_format
def test_duplicates_are_summed_before_a_cast(maker):
    x = maker([0, 0], [1, 1], [0.5, 0.5])
    check(xt.to_dense(xt.to(x, "int32")), maker.backend, dense_of([0], [1], [1]))


@every_format
def test_parts_are_in_row_major_order(maker):
    indices, values, shape = xt.sparse.parts(maker(*ENTRIES["duplicate"]))
    stored = read(values) != 0  # A format of dense rows stores zeros too.
    assert owner(indices) == owner(values) == maker.backend
    assert (read(indices)[stored].tolist(), read(values)[stored].tolist(), shape) == (
        [[0, 1], [1, 0]],
        [7, 7],
        SHAPE,
    )


@every_format
def test_matmul_equals_the_dense_product(maker):
    right, left = np.arange(12, dtype="float32").reshape(4, 3), np.arange(6.0).reshape(3, 2)
    for entries in ENTRIES.values():
        x, dense = maker(*entries), dense_of(*entries)
        check(
            xt.sparse.matmul(x, make(maker.backend, right)), maker.backend, dense @ right, "float32"
        )
        check(xt.sparse.matmul(x, right[:, 0]), maker.backend, dense @ right[:, 0], "float32")
        check(xt.sparse.matmul(left, x), maker.backend, left @ dense)
        check(xt.sparse.matmul(left[0], x), maker.backend, left[0] @ dense)


@every_format
def test_dense_functions_refuse_a_sparse_tensor(maker):
    x = maker(*ENTRIES["ordered"])
    for call in (
        xt.exp,
        xt.sum,
        lambda x: xt.add(x, x),
        lambda x: xt.multiply(x, 2.0),
        lambda x: xt.reshape(x, (8,)),
        lambda x: xt.concat([x, x]),
        lambda x: xt.concat([xt.to_dense(x), x]),
        lambda x: xt.stack([x, xt.to_dense(x)]),
        lambda x: xt.stack([x, x]),
        lambda x: xt.where(xt.greater(xt.to_dense(x), 0), x, x),
        lambda x: xt.where(xt.greater(xt.to_dense(x), 0), xt.to_dense(x), x),
        lambda x: xt.clip(x, 0, 1),
        lambda x: xt.split(x, 2),
    ):
        with pytest.raises(xt.UnsupportedError, match="to_dense"):
            call(x)


NO_SPARSE = {
    "paddle": ("bfloat16",),
    "numpy": ("float16", "bfloat16"),
    "pytensor": ("bool", "float16"),
}


def test_every_dtype_can_be_sparse_or_is_refused(backend):
    for dtype in held(backend):
        print(dtype)
        values = np.array([1, 1, 1]).astype(np_dtype(dtype))
        if dtype in NO_SPARSE.get(backend, ()):
            with pytest.raises(xt.ConversionError, match="no sparse tensor of"):
                xt.sparse.coo([[0, 1], [1, 0], [0, 1]], values, (2, 2))
            continue
        x = xt.sparse.coo([[0, 1], [1, 0], [0, 1]], values, (2, 2))
        expected = np.array([[0, 2], [1, 0]]).astype(np_dtype(dtype))
        check(xt.to_dense(x), backend, expected, dtype)
        check(xt.sparse.matmul(x, make(backend, np.eye(2), dtype)), backend, expected, dtype)
        for format in FORMATS[backend]:
            check(
                xt.to_dense(xt.sparse.from_dense(make(backend, expected), format)),
                backend,
                expected,
                dtype,
            )


@pytest.mark.needs("torch")
def test_a_dtype_that_the_target_cannot_store_sparsely_is_widened(target):
    for dtype in ("bool", "float16", "bfloat16", "int16"):
        x = xt.sparse.coo([[0, 1]], make("torch", [1], dtype), (1, 2))
        check(xt.to_dense(xt.to(x, target)), target, [[0, 1]])


@on("jax")
def test_jax_padding_is_dropped(backend):
    jax, sparse = framework("jax"), import_module("jax.experimental.sparse")
    dense = np.array([[0, 2], [7, 0]], "float32")
    junk = sparse.BCOO(
        (make("jax", [2, 7, 9], "float32"), make("jax", [[0, 1], [1, 0], [2, 2]])), shape=(2, 2)
    )
    for x in (
        junk,
        sparse.BCSR.fromdense(dense, nse=4),
        sparse.CSR.fromdense(dense),
        sparse.COO.fromdense(dense),
        sparse.CSC.fromdense(dense),
    ):
        assert xt.to(x, "numpy").nnz == 2
        check(xt.to_dense(x), "jax", dense)
        check(jax.jit(lambda x: xt.to_dense(xt.swapaxes(x, 0, 1)))(x), "jax", dense.T)
        check(jax.jit(xt.sparse.matmul)(x, np.eye(2, dtype="float32")), "jax", dense)


def batched_and_blocked(source, dense):
    if source == "numpy":
        sparse, scipy = import_module("sparse"), import_module("scipy.sparse")
        yield from (
            sparse.GCXS(dense),
            sparse.DOK(dense),
            scipy.coo_array(dense),
            scipy.csr_array(dense[0, 0]),
        )
        yield from (
            scipy.bsr_array(dense[0], blocksize=(2, 2)),
            scipy.dia_array(dense[0]),
            scipy.lil_matrix(dense[0]),
            scipy.dok_array(dense[0]),
        )
    x = make(source, dense)
    if source == "torch":
        yield from (
            x.to_sparse_csr(),
            x.to_sparse_csc(),
            x.to_sparse_bsr((2, 2)),
            x.to_sparse_bsc((1, 2)),
            x.to_sparse(2),
            x.to_sparse_csr(dense_dim=1),
            x.to_sparse_csc(dense_dim=1),
        )
    if source == "jax":
        sparse = import_module("jax.experimental.sparse")
        yield from (
            sparse.BCOO.fromdense(x, n_batch=1, nse=5),
            sparse.BCOO.fromdense(x, n_dense=1),
            sparse.BCSR.fromdense(x, n_batch=1),
        )
    if source == "paddle":
        yield from (x.to_sparse_csr(), x.to_sparse_coo(2))


@pytest.mark.needs("torch", "sparse")
@pytest.mark.parametrize("source", ["numpy", "torch", "jax", "paddle"])
def test_batched_blocked_and_hybrid_formats(source):
    dense = np.array([[[0, 1, 0, 0], [2, 0, 0, 3]], [[0, 0, 4, 0], [5, 0, 0, 6]]], "float32")
    for x in batched_and_blocked(source, dense):
        print(x)
        expected = dense[(0,) * (3 - len(x.shape))]
        check(xt.to_dense(x), source, expected)
        check(xt.to_dense(xt.swapaxes(x, 0, -1)), source, expected.swapaxes(0, -1))
        np.testing.assert_array_equal(
            opened(xt.to(x, "torch" if source == "numpy" else "numpy"))[1], expected
        )


@pytest.mark.needs("torch", "sparse")
def test_a_fill_value_is_kept_or_refused():
    x = import_module("sparse").COO.from_numpy(np.array([1.0, 5.0]), fill_value=1.0)
    check(xt.to_dense(x), "numpy", [1, 5])
    with pytest.raises(xt.ConversionError, match="absent entries"):
        xt.to(x, "torch")


@st.composite
def sparse_entries(draw, ranks):
    shape = draw(st.lists(st.integers(1, 3), min_size=min(ranks), max_size=max(ranks)))
    position = st.tuples(*[st.integers(0, n - 1) for n in shape])
    indices = np.array(draw(st.lists(position, max_size=5)), int).reshape(-1, len(shape))
    values = np.arange(1, len(indices) + 1, dtype="float32")
    dense = np.zeros(shape, "float32")
    np.add.at(dense, tuple(indices.T), values)
    return indices, values, dense


@settings(max_examples=8)
@given(data=st.data())
def test_a_round_trip_keeps_the_values_and_shares_no_memory(source, target, data):
    ranks = (1, 3) if {source, target} <= set(ANY_RANK) else (2,)
    indices, values, dense = data.draw(sparse_entries(ranks))
    with xt.use(source):
        x = xt.sparse.coo(indices, values, dense.shape)
    indices[:], values[:] = 0, 9
    y = xt.to(x, target, copy=True)
    back = xt.to(y, source, copy=True)
    if target in ("numpy", "torch", "paddle") and len(values):
        overwrite(y.data if target == "numpy" else y.values(), 9)
    check(xt.to_dense(x), source, dense)
    check(xt.to_dense(back), source, dense)


@on(*ANY_RANK)
@settings(max_examples=15)
@given(data=st.data())
def test_stack_and_unstack_undo_each_other(backend, data):
    indices, values, dense = data.draw(sparse_entries((2, 3)))
    axis = data.draw(st.integers(-dense.ndim, dense.ndim - 1))
    pieces = xt.sparse.unstack(xt.sparse.coo(indices, values, dense.shape), axis=axis)
    for piece, expected in zip(pieces, np.moveaxis(dense, axis, 0), strict=True):
        check(xt.to_dense(piece), backend, expected)
    check(xt.to_dense(xt.sparse.stack(pieces, axis=axis)), backend, dense)


def test_a_shape_with_a_zero_is_sparse_too(backend):
    check(xt.to_dense(xt.sparse.coo([], [], (0, 3))), backend, np.zeros((0, 3)))


@on("mxnet", "pytensor")
def test_a_rank_that_the_target_cannot_store_is_an_error(backend):
    with xt.use("numpy"):
        cube = xt.sparse.coo([[0, 0, 0]], [1.0], (2, 2, 2))
    matrix = xt.sparse.coo([[0, 0]], [1.0], (2, 2))
    for call in (
        lambda: xt.to(cube, backend),
        lambda: xt.sparse.stack([matrix]),
        lambda: xt.sparse.unstack(matrix),
    ):
        with pytest.raises(xt.ConversionError, match="no sparse tensor of rank"):
            call()


def test_a_huge_tensor_is_never_densified_on_the_way(target):
    side = 40_000 if target == "mxnet" else 10**6
    x = xt.to(xt.sparse.coo([[side - 1, 5]], [1.0], (side, side)), target)
    back = xt.to(xt.to(xt.swapaxes(x, 0, 1), "int32"), "numpy")
    assert xt.sparse.parts(back)[0].tolist() == [[5, side - 1]]
    product = xt.sparse.matmul(x, np.ones(side, "float32"))
    assert read(product).nonzero()[0].tolist() == [side - 1]
    if target != "mxnet":
        with pytest.raises(MemoryError, match=r"takes [\d,]+ GiB"):
            xt.to_dense(x)


def test_indices_beyond_32_bits_cross_or_are_refused(target):
    x = xt.sparse.coo([[2**33 - 1, 2**33 - 2], [0, 1]], [1.0, 2.0], (2**33, 2**33))
    if target in ("jax", "mxnet", "pytensor"):
        with pytest.raises(xt.ConversionError):
            xt.to(x, target)
    else:
        y = xt.to(xt.sparse.coo([[2**33 - 1, 3]], [1.0], (2**33, 4)), target)
        assert read(xt.sparse.parts(y)[0]).tolist() == [[2**33 - 1, 3]]
    assert xt.sparse.parts(x)[0].tolist() == [[0, 1], [2**33 - 1, 2**33 - 2]]


BAD_CALLS = {
    "an index past the end": (IndexError, lambda: xt.sparse.coo([[0, 2]], [1.0], (2, 2))),
    "a negative index": (IndexError, lambda: xt.sparse.coo([[0, -1]], [1.0], (2, 2))),
    "float indices": (TypeError, lambda: xt.sparse.coo([[0.0, 1.0]], [1.0], (2, 2))),
    "indices by axis": (xt.ShapeError, lambda: xt.sparse.coo([[0], [1]], [1.0], (2, 2))),
    "too few values": (xt.ShapeError, lambda: xt.sparse.coo([[0, 1]], [], (2, 2))),
    "rank zero": (xt.ConversionError, lambda: xt.sparse.from_dense(xt.zeros(()))),
    "an unknown format": (
        xt.ConversionError,
        lambda: xt.sparse.from_dense(xt.zeros((2, 2)), "csv"),
    ),
    "parts of a dense tensor": (TypeError, lambda: xt.sparse.parts(xt.zeros(2))),
    "two dense factors": (
        xt.UnsupportedError,
        lambda: xt.sparse.matmul(xt.zeros((2, 2)), xt.zeros(2)),
    ),
    "factors that do not fit": (
        xt.ShapeError,
        lambda: xt.sparse.matmul(xt.sparse.coo([], [], (2, 2)), xt.zeros(3)),
    ),
}


@pytest.mark.parametrize("case", BAD_CALLS)
def test_bad_input_is_refused(backend, case):
    error, call = BAD_CALLS[case]
    with pytest.raises(error, match="; "):
        call()


WEIGHTS = np.arange(1.0, 9.0).reshape(SHAPE)
FACTOR = np.arange(12.0).reshape(4, 3) / 10


def finite_differences(function, array):
    steps = np.eye(array.size).reshape(-1, *array.shape) * 1e-5
    slopes = [(function(array + h) - function(array - h)) / 2e-5 for h in steps]
    return np.reshape(slopes, array.shape)


def assert_gradients(backend, build, rows, columns, values):
    """Check to_dense and matmul, after a swap and a cast, in the values and the dense factor."""

    def loss(values, factor):
        x = build(values)
        turned = xt.to(
            xt.to(xt.swapaxes(x, 0, 1), copy=True), "float64" if backend != "jax" else "float16"
        )
        product = xt.sparse.matmul(x, factor)
        terms = (
            xt.multiply(xt.to_dense(x), WEIGHTS),
            xt.multiply(product, product),
            xt.multiply(xt.to_dense(turned), WEIGHTS.T),
        )
        return xt.sum(xt.concat(terms, axis=None))

    def reference(values, factor):
        dense = dense_of(rows, columns, values)
        return 2 * (dense * WEIGHTS).sum() + ((dense @ factor) ** 2).sum()

    values = np.array(values, float)
    of_values, of_factor = gradients(
        backend, loss, values.astype("float32"), FACTOR.astype("float32")
    )
    np.testing.assert_allclose(
        of_values, finite_differences(lambda v: reference(v, FACTOR), values), 1e-4
    )
    np.testing.assert_allclose(
        of_factor, finite_differences(lambda f: reference(values, f), FACTOR), 1e-4, 1e-6
    )


@on(*DIFFERENTIABLE)
@pytest.mark.parametrize("case", ["ordered", "unordered", "duplicate"])
def test_gradients_match_finite_differences(backend, case):
    rows, columns, values = ENTRIES[case]
    assert_gradients(
        backend,
        lambda v: xt.sparse.coo(np.transpose([rows, columns]), v, SHAPE),
        rows,
        columns,
        values,
    )


@pytest.mark.parametrize(
    "maker",
    [
        BY_NAME[name]
        for name in (
            "torch coo",
            "torch csr",
            "jax BCOO",
            "jax BCSR",
            "tensorflow SparseTensor",
            "paddle coo",
            "pytensor CSR",
        )
    ],
    ids=lambda maker: maker.name,
)
@pytest.mark.parametrize("columns", [[3, 1, 0], [1, 1, 0]], ids=["unordered", "duplicate"])
def test_gradients_reach_the_values_of_a_native_tensor(maker, columns):
    assert_gradients(
        maker.backend, lambda v: maker([0, 0, 1], columns, v), [0, 0, 1], columns, [2, 3, 7]
    )


@on(*DIFFERENTIABLE)
def test_gradients_flow_through_from_dense_in_every_format(backend):
    dense = dense_of(*ENTRIES["ordered"]).astype("float32")
    for format in FORMATS[backend]:
        (gradient,) = gradients(
            backend,
            lambda x, f=format: xt.sum(
                xt.multiply(xt.to_dense(xt.sparse.from_dense(x, f)), WEIGHTS)
            ),
            dense,
        )
        np.testing.assert_array_equal(gradient, WEIGHTS * (dense != 0))


@on("mxnet")
def test_gradients_reach_an_mxnet_sparse_leaf(backend):
    mx = framework("mxnet")
    x = BY_NAME["mxnet csr"](*ENTRIES["ordered"])
    x.attach_grad(stype="default")
    with mx.autograd.record():
        product = xt.sparse.matmul(x, FACTOR)
    product.backward()
    np.testing.assert_allclose(
        x.grad.asnumpy(), (dense_of(*ENTRIES["ordered"]) != 0) * FACTOR.sum(1), 1e-6
    )


@on("mxnet")
def test_a_write_to_a_tensor_outdates_the_values_behind_it(backend):
    with framework("mxnet").autograd.record():
        x = xt.sparse.coo([[0, 1]], [2.0], (1, 2))
    x *= 3
    check(xt.to_dense(x), backend, [[0, 6]])


@on("paddle")
def test_building_leaves_the_callers_values_as_they_were(backend):
    for frozen in (False, True):
        values = make(backend, [1], "float32")
        values.stop_gradient = frozen
        xt.sparse.coo([[0, 1]], values, (2, 2))
        assert values.stop_gradient is frozen


@on("jax", "tensorflow", "pytensor")
def test_indices_may_be_known_only_at_run_time(backend):
    rows, columns, values = ENTRIES["duplicate"]
    arguments = np.transpose([rows, columns]).astype("int32"), np.array(values, "float32")

    def function(indices, values):
        x = xt.sparse.coo(indices, values, SHAPE)
        again = xt.sparse.coo(*xt.sparse.parts(xt.swapaxes(x, 0, 1)))
        return xt.to_dense(again), xt.sparse.matmul(xt.to(x, "int32"), FACTOR.astype("float32"))

    module = framework(backend)
    if backend == "pytensor":
        symbols = module.tensor.imatrix(), module.tensor.fvector()
        results = run_graph(symbols, function(*symbols))(*arguments)
    else:
        traced = module.jit(function) if backend == "jax" else module.function(function)
        results = traced(*[make(backend, argument) for argument in arguments])
    dense = dense_of(rows, columns, values)
    np.testing.assert_array_equal(results[0], dense.T)
    np.testing.assert_allclose(results[1], dense @ FACTOR, 1e-6)


@on("tensorflow")
def test_sparse_tensors_of_unknown_shape_in_a_graph(backend):
    tf = framework(backend)

    @tf.function(input_signature=[tf.SparseTensorSpec([None, 4])])
    def function(x):
        assert xt.static_shape(xt.to_dense(x)) == (None, 4)
        return xt.to_dense(xt.sparse.stack(xt.sparse.unstack(x, axis=1)))

    check(
        function(BY_NAME["tensorflow SparseTensor"](*ENTRIES["duplicate"])),
        backend,
        dense_of(*ENTRIES["duplicate"]).T,
    )


@on("pytensor")
def test_a_free_pytensor_matrix(backend):
    x = import_module("pytensor.sparse").csr_matrix(dtype="float32")
    outputs = [xt.to_dense(xt.swapaxes(x, 0, 1)), xt.sparse.matmul(x, FACTOR)]
    # Compiled by Numba, PyTensor's own kernel keeps the last of several duplicates.
    function = framework(backend).function([x], outputs)
    turned, product = function(BY_NAME["scipy csr_matrix"](*ENTRIES["duplicate"]))
    np.testing.assert_array_equal(turned, dense_of(*ENTRIES["duplicate"]).T)
    np.testing.assert_allclose(product, dense_of(*ENTRIES["duplicate"]) @ FACTOR, 1e-6)
    with pytest.raises(xt.ConversionError, match="no values yet"):
        xt.to(x, "numpy")


@on("torch")
def test_a_tensor_stays_readable_after_its_values_have_been_trained(backend):
    values = make(backend, [2, 3, 7], "float32").requires_grad_()
    x = BY_NAME["torch csr"](*ENTRIES["ordered"][:2], values)
    x.to_dense().sum().backward()
    check(xt.to_dense(x), backend, dense_of(*ENTRIES["ordered"]))


@on("torch")
def test_a_matrix_may_be_closed_over_under_torch_func(backend):
    torch = framework(backend)
    matrix = xt.sparse.coo([[0, 1], [1, 1]], [2.0, 7.0], (2, 2))
    gradient = torch.func.grad(lambda v: xt.sparse.matmul(matrix, v).sum())
    check(gradient(torch.ones(2)), backend, [0, 9])


@on("jax", "tensorflow", "pytensor")
@pytest.mark.parametrize("column", [2, -1])
def test_an_index_out_of_range_raises_under_jit_too(backend, column):
    dense = xt.jit(lambda indices, values: xt.to_dense(xt.sparse.coo(indices, values, (2, 2))))
    values = make(backend, [5], "float32")
    check(dense(make(backend, [[0, 1]], "int32"), values), backend, [[0, 5], [0, 0]])
    with pytest.raises(IndexError, match="axis 1"):
        dense(make(backend, [[0, column]], "int32"), values)


@on("jax", "tensorflow", "pytensor")
def test_parts_are_in_order_under_jit_too_or_refused(backend):
    ordered = xt.jit(lambda at, values: xt.sparse.parts(xt.sparse.coo(at, values, (2, 2)))[:2])
    values = make(backend, [1, 2, 3], "float32")
    indices, found = ordered(make(backend, [[1, 0], [0, 1], [0, 0]], "int32"), values)
    check(indices, backend, [[0, 0], [0, 1], [1, 0]])
    check(found, backend, [3, 2, 1])
    with pytest.raises(xt.UnsupportedError, match="duplicate"):
        ordered(make(backend, [[1, 0], [0, 1], [1, 0]], "int32"), values)
