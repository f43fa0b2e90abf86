"""What the shims promise by themselves. None of these tests needs an original."""

import doctest
import os
import re

import numpy as np
import pytest

import crosstensor as xt
import legacy_code
from crosstensor.shims import keras_backend as K  # noqa: N812
from crosstensor.shims import mxnet as mx
from crosstensor.shims import mxnet_nd as F  # noqa: N812
from crosstensor.shims import tensor_util, theano_sparse
from crosstensor.shims import tensorflow as tf
from natives import ROOT, check, in_fresh_process, make, on, read
from shim_calls import SHIMS, for_each, public_functions, run
from shim_cases import KERAS, MXNET, TENSORFLOW

PAGES = {
    F: "mxnet",
    K: "keras",
    tf: "keras",
    theano_sparse: "migrating",
    tensor_util: "migrating",
}
MODULES = list(PAGES)
MEANS = np.array([123.680, 116.779, 103.939], "float32").reshape(3, 1, 1)
PHOTOS = np.arange(36, dtype="float32").reshape(2, 3, 2, 3) * 7


def test_photographs_are_prepared_in_the_old_style(backend):
    photos = make(backend, PHOTOS)
    centred = legacy_code.subtract_mean(photos)
    assert xt.backend_of(centred) == backend
    np.testing.assert_allclose(read(centred), PHOTOS - MEANS, atol=1e-4)
    np.testing.assert_allclose(read(legacy_code.add_mean(centred)), PHOTOS, atol=1e-4)
    check(legacy_code.to_bgr(photos), backend, PHOTOS[:, ::-1], "float32")


@pytest.mark.needs("scipy")
def test_sparse_labels_are_densified_in_the_old_style(backend):
    labels = xt.sparse.coo([[0, 1], [1, 0]], np.ones(2, "float32"), (2, 2))
    for given in (labels, K.to_dense(labels)):
        check(legacy_code.smoothed(given), backend, [[0.05, 0.95], [0.95, 0.05]], rtol=1e-6)


def test_the_shims_run_without_importing_a_framework():
    printed = in_fresh_process("""
        import sys, legacy_code
        import crosstensor as xt
        from crosstensor.shims import tensor_util, theano_sparse
        legacy_code.main()
        print(tensor_util.constant_value_as_shape(xt.asarray([2, -1])))
        frameworks = {"mxnet", "tensorflow", "keras", "tf_keras", "pytensor", "torch", "jax"}
        print(frameworks & set(sys.modules))
    """)
    assert printed.splitlines() == [
        "centred, as BGR on numpy: -103.939 48.221 131.320",
        "restored on numpy: 255.000 165.000 0.000",
        "smoothed label on numpy: 0.025 0.925 0.025 0.025",
        "(2, ?)",
        "set()",
    ]


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_every_call_runs_on_numpy_alone():
    calls = [
        call
        for chapter in (*MXNET.values(), *KERAS.values(), *TENSORFLOW.values())
        for call in chapter
    ]
    for_each(calls, lambda call: run(call, "numpy"))


LITERALS = [
    ("F.concat(*F.split(ties, 3)[::-1])", [[3, 1, 3], [2, 2, 0]], "float32"),
    ("F.shape_array(F.reshape(t, (0, -4, 1, -1, -2)))", [2, 1, 3, 4], "int64"),
    ("F.shape_array(F.reshape(t, (-1, 0), reverse=True))", [6, 4], "int64"),
    ("F.sum(ties)", [11], "float32"),
    ("F.sum(ties, axis=0, exclude=True)", [7, 4], "float32"),
    ("F.argmax(ties, axis=1)", [0, 1], "float32"),
    ("F.greater(ties, 2)", [[1, 0, 1], [0, 0, 0]], "float32"),
    ("F.pick(ties, wild)", [3, 2], "float32"),
    ("F.topk(ties, k=2)", [[0, 2], [1, 2]], "float32"),
    ("F.round(halves)", [[1, 2, 3], [-1, -3, 0]], "float32"),
    ("F.divide(i, j)", [[3, -3, 0], [1, 0, 1]], "int32"),
    ("F.mean(ties > 2, axis=0)", [0.5, 0, 0.5], "float32"),
    ("F.broadcast_add(ties > 2, ties > 0)", [[2, 1, 2], [0, 1, 1]], "float32"),
    (
        "F.shape_array(F.Deconvolution(small, filters, stride=2, target_shape=(3, 5)))",
        [2, 4, 3, 5],
        "int64",
    ),
    ("K.mean(ids)", 1, "int32"),
    ("K.sqrt([-1.0, 4.0])", [0, 2], "float32"),
    ("K.batch_dot(ties, ties)", [[19], [8]], "float32"),
    ("K.dot(ties, np.ones((3, 1)))", [[7], [4]], "float32"),
    ("K.softmax(K.zeros((2,)))", [0.5, 0.5], "float32"),
    ("K.categorical_crossentropy(hot, sure)", [1.1920929e-7, 16.118096], "float32"),
    ("K.binary_crossentropy([0.0], K.constant([1.0]))", [15.333239], "float32"),
    ("K.binary_crossentropy([0.0], [50.0], from_logits=True)", [50], "float32"),
]


@on("numpy", "torch")
def test_the_quirks_are_kept(backend):
    for call, values, dtype in LITERALS:
        check(run(call, backend), backend, values, dtype, rtol=1e-6)


REFUSALS = [
    ("F.exp(m, out=m)", xt.UnsupportedError, "assign its result instead"),
    ("F.NDArray(m)", TypeError, "make a tensor with array"),
    ("F.zeros(2, stype='csr')", xt.UnsupportedError, "use xt.sparse.coo"),
    ("F.zeros(2, ctx='gpu:0')", xt.DeviceError, "use one of: cpu"),
    ("F.arange(3, infer_range=True)", xt.UnsupportedError, "give arange a stop"),
    ("F.arange(0, 3, 0)", ValueError, "give another"),
    ("F.arange(3, repeat=0)", ValueError, "give 1 or more"),
    ("F.dot(v, v, forward_stype='csr')", xt.UnsupportedError, "xt.sparse.from_dense"),
    ("F.batch_dot(t, F.ones((1, 4, 2)))", xt.ShapeError, "make them agree"),
    ("F.elemwise_add(m, row)", xt.ShapeError, "make them agree"),
    ("F.where(v, m, n)", xt.ShapeError, "make them agree"),
    ("F.reshape(m, (0, 0, 0))", xt.ShapeError, "put two lengths after -4"),
    ("F.reshape(t, (-4, 3, -1, -2))", xt.ShapeError, "put two lengths after -4"),
    ("F.slice_like(m, w)", xt.ShapeError, "give a shape_like no larger"),
    ("F.slice(m, (0, 0), (1,))", xt.ShapeError, "one entry per axis"),
    ("F.pad(m, 'constant', (1, 1))", xt.ShapeError, "give two per axis"),
    ("F.broadcast_like(row, m, lhs_axes=0)", TypeError, "give both or neither"),
    ("F.take(w, wild, mode='raise')", IndexError, "give indices from 0 to 3"),
    ("F.topk(m, k=4)", xt.ShapeError, "give a smaller k"),
    ("F.topk(m, ret_typ='values')", ValueError, "indices, value, both, mask"),
    ("F.norm(m, ord=3)", ValueError, "give 1 or 2"),
    ("F.norm(i)", TypeError, "cast them to a float first"),
    ("F.softmax(m, ids)", TypeError, "give both or neither"),
    ("F.SoftmaxActivation(t)", xt.ShapeError, "use softmax with an axis"),
    ("F.SequenceMask(t, lengths)", TypeError, "give both or neither"),
    ("F.LeakyReLU(m, v)", TypeError, "give both or neither"),
    ("F.FullyConnected(m, w, bias, 4, no_bias=True)", TypeError, "give one of them"),
    ("F.FullyConnected(m, w, bias, 5)", xt.ShapeError, "make them agree"),
    ("F.LRN(image, nsize=2)", ValueError, "give an odd nsize"),
    ("F.Crop(small, image)", xt.ShapeError, "give one that lies inside"),
    ("F.random.gamma(m, m)", xt.UnsupportedError, "with numbers for its parameters"),
    ("F.contrib.box_nms(F.ones((40000, 6)))", xt.UnsupportedError, "give a lower topk"),
    ("K.dropout(m, 1)", ValueError, "give a chance from 0 up to 1"),
    ("F.Embedding(ids, w, 4, 3, 'float16')", TypeError, "cast it with xt.to"),
    ("F.Pooling(m, (2,))", xt.UnsupportedError, "rank 3, 4 or 5"),
    ("F.contrib.BilinearResize2D(small, scale_width=2)", TypeError, "and scale_width"),
    ("K.variable(m, constraint=K.abs)", xt.UnsupportedError, "after each step"),
    ("K.in_train_phase(m, n)", xt.UnsupportedError, "pass training=True or False"),
    ("K.gather(w, [-1])", IndexError, "give indices from 0 to 3"),
    ("K.sparse_categorical_crossentropy([-1, 0], p)", IndexError, "give indices from 0 to 2"),
    ("K.batch_dot(m, row)", xt.ShapeError, "the batches one size"),
    ("K.batch_dot(m, n, 0)", xt.ShapeError, "or use dot"),
    ("K.bias_add(image, m)", xt.ShapeError, "give rank 1 or 3"),
    ("tf.split(m, 2, 1)", xt.ShapeError, "give sizes that fill it"),
    ("tf.unstack(m, 3)", xt.ShapeError, "leave num out"),
    ("tf.slice(m, [1, 0], [2, 1])", xt.ShapeError, "give a block that lies inside"),
    ("tf.where(m, n)", ValueError, "give both or neither"),
    ("K.concatenate([])", ValueError, "give at least one tensor"),
    ("K.set_floatx('int32')", ValueError, "float16, float32, float64"),
    ("K.pool2d(image, (2, 2), data_format='NCHW')", ValueError, "channels_last, channels_first"),
    ("K.resize_images(small, 2, 2, first, 'bicubic')", ValueError, "nearest, bilinear"),
]


@pytest.mark.parametrize(("call", "error", "advice"), REFUSALS, ids=[row[0] for row in REFUSALS])
def test_what_cannot_be_honoured_raises_with_advice(call, error, advice):
    with pytest.raises(error, match=f"{re.escape(advice)}$"):
        run(call, "numpy")


@pytest.mark.parametrize(
    "module",
    [*MODULES, F.contrib, F.linalg, mx, mx.nd, mx.sym, mx.gluon.nn],
    ids=lambda m: m.__name__,
)
def test_a_missing_name_points_to_the_table(module):
    with pytest.raises(AttributeError, match=f"{module.__name__} has no 'absent'") as caught:
        _ = module.absent
    assert module.__name__.split(".")[2] in (ROOT / str(caught.value).split()[-1]).read_text()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("K.learning_phase", "has no learning phase"),
        ("K.update_add", "writes to no tensor"),
        ("K.epislon", "did you mean 'epsilon'"),
    ],
)
def test_a_missing_name_says_why(name, reason):
    with pytest.raises(AttributeError, match=reason):
        eval(name, dict(SHIMS))


@on("numpy", "torch")
def test_a_new_array_shares_no_memory_with_its_source(backend):
    source = make(backend, [1.0, 2.0], "float32")
    copies = [f(source) for f in (F.array, F.identity, K.constant, K.variable, K.identity, K.eval)]
    copies += [F.cast(source, "float32"), F.full(2, source)]
    source[:] = 0
    assert [read(copy).tolist() for copy in copies] == [[1, 2]] * len(copies)


def test_ndarray_stands_for_the_tensors_of_the_backend(backend):
    assert isinstance(make(backend, [1.0], "float32"), F.NDArray)
    assert isinstance(np.ones(1), F.NDArray) == (backend == "numpy")
    assert not isinstance([1.0], F.NDArray)
    assert F.ndarray.NDArray is F.NDArray


def test_keras_finds_the_extremes_of_an_empty_axis(backend):
    empty = make(backend, np.zeros((2, 0), "float32"))
    check(K.max(empty, axis=1), backend, [-np.inf, -np.inf], "float32")
    check(K.min(empty), backend, np.inf, "float32")
    check(K.max(K.cast(empty, "int32"), 1, True), backend, [[-(2**31)], [-(2**31)]], "int32")


def test_keras_code_leaves_the_callers_tensor_under_portable(backend):
    @K.portable
    def centred(x):
        x -= K.mean(x)
        scale = alias = K.constant([1, 2, 3])
        scale *= 2  # This makes a new tensor in Keras.
        flat = K.reshape(x, (-1,))
        flat += K.ones((2, 3))
        return np.array([1, 0, 1], "float32") * (scale - alias) * x[::-1] + K.int_shape(flat)[0]

    given = make(backend, [1, 2, 6], "float32")
    check(centred(given), backend, [5, 2, -4], "float32")
    check(given, backend, [1, 2, 6])


def test_portable_gives_keras_code_arguments_that_no_operator_changes(backend):
    def halved(x):
        x /= 2
        return x

    @K.portable
    def residual(x):
        assert x.get_shape().as_list() == [2]
        return K.abs(halved(x) - x)

    check(residual(make(backend, [2, 4], "float32")), backend, [1, 2], "float32")


def test_in_keras_code_a_list_indexes_as_a_tuple_does(backend):
    picked = K.portable(lambda x: K.abs(x)[[1, 0]] + x[[None, 0, slice(1, None)]])
    x = make(backend, [[1, 2], [3, 4]], "float32")
    check(picked(x), backend, [[5]], "float32")
    check(xt.unwrap(K.portable(lambda x: x[[1, 0]])(xt.wrap(x))), backend, 3, "float32")


@pytest.mark.parametrize("portable", [xt.portable, K.portable], ids=["xt", "K"])
def test_a_list_picks_rows_of_an_argument_that_came_as_a_numpy_array(backend, portable):
    @portable
    def scaled(x, anchors):
        return K.abs(x) * anchors[[2, 1]] + (anchors / 2)[[0, 0]]

    anchors = np.array([[2, 4], [3, 4], [5, 6]], "float32")
    for fun in (scaled, xt.jit(scaled)):
        check(fun(make(backend, [1, -1], "float32"), anchors), backend, [[6, 8], [4, 6]])


@on("torch")
def test_a_numpy_argument_beside_a_tensor_gives_a_tensor_of_keras(backend):
    picked = K.portable(lambda x, anchors: (anchors * x)[[1, 0]])
    check(picked(make(backend, [1, 2], "float32"), np.array([[1, 2], [3, 4]])), backend, 3)


def centred_in_place(x):
    x -= K.mean(x)
    return x


def shifted_in_place(x):
    x += tf.ones((3,))
    return x


def doubled_and_joined(x):
    x *= 2
    return x, K.concatenate([x[1:], x[:1]])


@pytest.mark.parametrize("fun", [centred_in_place, shifted_in_place, doubled_and_joined])
def test_plain_portable_refuses_a_written_argument_that_meets_keras(backend, fun):
    x = make(backend, [1, 2, 6], "float32")
    with pytest.raises(xt.UnsupportedError, match=r"argument, x, .*@K\.portable"):
        xt.portable(fun)(x)
    given = xt.wrap(x)
    K.portable(fun)(given)
    assert given.tolist() == [1, 2, 6]


def test_plain_portable_takes_a_write_to_an_argument_that_keras_does_not_meet(backend):
    @xt.portable
    def step(w, g):
        w -= g
        return w, K.sum(g)

    w = make(backend, [1, 2], "float32")
    check(step(w, make(backend, [1, 1], "float32"))[0], backend, [0, 1])


def test_tf_calls_stand_among_keras_calls_under_portable(backend):
    @K.portable
    def folded(x):
        x *= tf.cast(x > 1, x.dtype)
        _, x = tf.while_loop(lambda i, x: i < 2, lambda i, x: (i + 1, x[::-1] + 1), (0, x))
        rows = tf.map_fn(lambda item: item + tf.keras.backend.ones((2,)), x)
        return tf.cond(K.max(x) > 0, lambda: rows[:, 0], lambda: -x)

    given = make(backend, [1, 2, 6], "float32")
    check(folded(given), backend, [3, 5, 9], "float32")
    check(given, backend, [1, 2, 6])


def test_portable_gives_numpys_methods_whatever_the_function_names(backend):
    rounded = xt.portable(lambda x: (x.round(), mx.nd.NDArray(x).round()))
    ours, mxnets = rounded(make(backend, [0.5, 2.5], "float32"))
    check(ours, backend, [0, 2], "float32")
    check(mxnets, backend, [1, 3], "float32")


def test_a_name_scope_changes_no_value():
    with K.name_scope("loss"):
        check(K.ones((1,)), "numpy", [1], "float32")


@on("jax")
def test_a_shape_computes_under_jit_as_a_tensor_would(backend):
    import jax

    @jax.jit
    def function(x):
        shape = K.shape(x)
        sizes = [shape + 1, 2 * shape, shape * [1, 2], 7 - shape, shape // 2, shape - shape]
        assert [list(size) for size in sizes] == [[3, 4], [4, 6], [2, 6], [5, 4], [1, 1], [0, 0]]
        return shape[::-1] * x[0, :2]

    check(function(make(backend, np.ones((2, 3), "float32"))), backend, [3, 2], "float32")


@on("tensorflow")
def test_autograph_leaves_the_shims_as_they_are(backend):
    import tensorflow

    @tensorflow.function(input_signature=[tensorflow.TensorSpec([None, 3, 2, 3])])
    def function(photos):
        return K.batch_flatten(F.reshape(legacy_code.to_bgr(photos), (0, -3, 0)))

    assert function.get_concrete_function().structured_outputs.shape.as_list() == [None, 18]
    check(function(PHOTOS), backend, PHOTOS[:, ::-1].reshape(2, 18))


@pytest.mark.needs("scipy")
@pytest.mark.parametrize("module", [*MODULES, mx], ids=lambda module: module.__name__)
def test_each_shim_has_an_example_that_runs(module):
    test = doctest.DocTestParser().get_doctest(module.__doc__, {"xt": xt}, "", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed


def table_of(shim):
    """List a shim's names by the file that defines them, each with its other names in brackets."""
    names_of = {}
    for name, function in public_functions(shim).items():
        names_of.setdefault(function, []).append(name)
    chapters = {}
    for function, names in names_of.items():
        first, *others = sorted(names, key=lambda name: name != function.__name__)
        entry = f"`{first}`" + (f" ({', '.join(f'`{n}`' for n in others)})" if others else "")
        chapter = function.__module__.rpartition(".")[2].strip("_")
        chapters.setdefault(chapter, []).append(entry)
    rows = [["chapter", "names"], ["---", "---"]]
    rows += [
        [chapter, ", ".join(sorted(entries, key=str.lower))]
        for chapter, entries in sorted(chapters.items())
    ]
    if len(names_of) < 10:
        rows = [["name", "does"], ["---", "---"]]
        rows += [[f"`{f.__name__}`", f.__doc__.splitlines()[0]] for f in names_of]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


@pytest.mark.parametrize("shim", MODULES, ids=lambda module: module.__name__)
def test_a_generated_table_is_up_to_date(shim):
    """To write them anew: UPDATE_DOCS=1 ./nox -s tests -- tests/shims/test_shims.py"""
    name = shim.__name__.rpartition(".")[2]
    path = ROOT / "docs" / f"{PAGES[shim]}.md"
    before, start, rest = path.read_text().partition(f"<!-- generated: {name} -->\n")
    present, end, after = rest.partition("<!-- end -->")
    if os.environ.get("UPDATE_DOCS"):
        path.write_text(before + start + table_of(shim) + end + after)
    else:
        assert present == table_of(shim)
