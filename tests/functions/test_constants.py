"""constant_shape, constant_value, static_shape and shape, eagerly and in graphs."""

import numpy as np
import pytest

import crosstensor as xt
from graphs import (
    PROGRAM_INPUTS,
    READABLE,
    Native,
    count_ops,
    program_arguments,
    random_program,
    trace,
)
from natives import INTEGERS, ROOT, check, framework, held, in_fresh_process, make, on, run_python


def test_known_values_are_read_as_a_shape(backend):
    shape = xt.constant_shape(xt.asarray([16, -1, 48]))
    assert isinstance(shape, xt.Shape)
    assert shape == (16, None, 48)
    assert xt.constant_shape(xt.asarray([])) == ()
    assert xt.constant_shape(xt.asarray(-1)).rank is None
    assert xt.constant_shape([16, xt.asarray(37), None, np.int8(-1)]) == (16, 37, None, None)
    for dtype in held(backend, INTEGERS):
        assert xt.constant_shape(make(backend, [3, 0], dtype)) == (3, 0)


def test_python_data_is_read_as_a_shape():
    assert xt.constant_shape([16, -1, 48]) == (16, None, 48)
    assert xt.constant_shape([]) == ()
    assert xt.constant_shape(-1) == xt.Shape(None)
    assert xt.constant_shape(xt.Shape([2, None])) == (2, None)


@pytest.mark.parametrize("values", [[1.0, 2.0], [2, -2], [[1, 2]], 3, [True], [1] * 65], ids=str)
def test_what_is_no_shape_is_refused(backend, values):
    for argument in (values, xt.asarray(values)):
        with pytest.raises(xt.ShapeError, match="static_shape"):
            xt.constant_shape(argument)


def test_eager_shapes_and_values(backend):
    x = xt.multiply(make(backend, [[1, 2, 3]], "float32"), 0.5)
    assert xt.static_shape(x) == xt.shape(x) == (1, 3)
    assert [type(dim) for dim in xt.shape(x)] == [int, int]
    xt.constant_value(x)[:] = 0
    check(xt.constant_value(x), "numpy", [[0.5, 1, 1.5]], "float32")


def in_graph(backend, checks):
    """Run checks while a graph is traced: on x of shape (None, 2, 7), a scalar and a 2-vector."""
    ran = []

    def function(x, n, v):
        checks(Native(backend), x, n, v)
        ran.append(True)
        return [x + 1, n + 1, v + 1]

    trace(backend, function, *PROGRAM_INPUTS)
    assert ran


@on(*READABLE)
def test_the_known_part_of_a_graph_is_read_without_adding_to_it(backend):
    def checks(ops, x, n, v):
        c = ops.constant
        table = [
            (c([3, 4, 5]), (3, 4, 5)),
            (c([]), ()),
            (ops.shape(ops.m.ones((1, 2, 3))), (1, 2, 3)),
            (ops.stack([c(16), c(37), n]), (16, 37, None)),
            (ops.concat([c([16, 37]), v]), (16, 37, None, None)),
            (ops.concat([c([16, 37]), ops.stack([n]), c([48])]), (16, 37, None, 48)),
            (2 * ops.shape(x), (None, 4, 14)),
            (v * 0 + 3, (3, 3)),
            (ops.abs(v), (None, None)),
            (
                xt.concat([xt.asarray([16, -1], dtype="int64"), xt.take(ops.shape(x), [2, 0])]),
                (16, None, 7, None),
            ),
            (xt.asarray([16, 37, n]), (16, 37, None)),
            ([16, n, ops.shape(x)[-1]], (16, None, 7)),
        ]
        before = count_ops(backend, x)
        assert [xt.constant_shape(tensor) for tensor, _ in table] == [shape for _, shape in table]
        assert xt.static_shape(x) == (None, 2, 7)
        assert xt.constant_value(table[3][0]) is None
        assert xt.constant_value(x) is None
        check(xt.constant_value(table[7][0]), "numpy", [3, 3], "int64")
        assert xt.constant_shape(n).rank is None
        assert count_ops(backend, x) == before

    in_graph(backend, checks)


@on("tensorflow")
def test_tensorflow_1_graphs_and_sparse_shapes(backend):
    tf = framework(backend)
    assert xt.constant_shape(tf.TensorShape(None)).rank is None
    with tf.Graph().as_default():
        n = tf.compat.v1.placeholder(tf.int64, ())
        assert xt.constant_shape(tf.stack([16, 37, n])) == (16, 37, None)
        sparse = tf.SparseTensor([[0, 0]], [1.0], [n, 5])
        assert xt.constant_shape(sparse.dense_shape) == xt.static_shape(sparse) == (None, 5)
        assert xt.constant_shape(tf.compat.v1.placeholder_with_default([1, 2], (2,))) == (
            None,
            None,
        )
        assert xt.constant_shape(tf.compat.v1.placeholder(tf.int32, (None,))).rank is None
        assert xt.constant_shape(tf.compat.v1.Variable([1, 2])) == (None, None)
        with pytest.raises(xt.ShapeError, match="at most 64"):
            xt.constant_shape(tf.compat.v1.placeholder(tf.int32, (10**9,)))


@on("tensorflow")
def test_every_op_that_tensorflow_folds_is_folded(backend):
    tf, captured = framework(backend), make(backend, [8, 9], "int32")

    def checks(ops, x, n, v):
        s = tf.shape(x)
        table = [
            (tf.identity(captured), (8, 9)),
            (tf.stack([tf.rank(x), tf.size(x[0])]), (3, 14)),
            (tf.range(2, s[2], 2), (2, 4, 6)),
            (tf.fill([2], s[1]), (2, 2)),
            (tf.stack(tf.unstack(s)[::-1]), (7, 2, None)),
            (tf.split(s, 3)[2], (7,)),
            (tf.split(s, [1, -1])[1], (2, 7)),
            (tf.slice(s, [1], [-1]), (2, 7)),
            (tf.squeeze(s[None, ..., 1:]), (2, 7)),
            (tf.tile(tf.reverse(s, [0]), [2]), (7, 2, None) * 2),
            (tf.cast(tf.equal(s, 2), tf.int32) + tf.cast(s >= 3, tf.int32), (None, 1, 1)),
            (tf.stop_gradient(-tf.shape_n([x, x])[1] + 9), (None, 7, 2)),
            (tf.cast(tf.constant([2.9]), tf.int32), (2,)),
        ]
        assert [xt.constant_shape(tensor) for tensor, _ in table] == [shape for _, shape in table]

    in_graph(backend, checks)


@on(*READABLE)
def test_what_can_change_later_is_unknown(backend):
    module = framework(backend)
    mutable = {"tensorflow": "Variable", "pytensor": "shared", "paddle": "to_tensor"}[backend]
    variable = getattr(module, mutable)(np.array([3, 4]))

    def checks(ops, x, n, v):
        assert xt.constant_shape(variable) == (None, None) or backend == "pytensor"
        assert xt.constant_value(variable) is None
        assert xt.constant_value(xt.add(variable, 1)) is None
        if backend == "paddle":
            written = ops.constant([3, 4])
            module.assign(v, written)
            assert xt.constant_shape(written) == (None, None)

    in_graph(backend, checks)


@on(*READABLE)
@pytest.mark.parametrize("seeds", [range(15), range(15, 30)], ids=str)
def test_no_known_dimension_is_wrong(backend, seeds):
    claims = []

    def function(*inputs):
        vectors = [y for seed in seeds for y in random_program(Native(backend), seed, *inputs)]
        claims[:] = map(xt.constant_shape, vectors)
        return vectors

    run = trace(backend, function, *PROGRAM_INPUTS)
    for seed in range(4):
        for claim, actual in zip(claims, run(*program_arguments(seed)), strict=True):
            assert claim.merge(actual.tolist()).is_known
    dims = [dim for claim in claims for dim in claim]
    assert dims.count(None) < 0.7 * len(dims)


@on("tensorflow")
def test_more_is_known_than_tensorflow_knows(backend):
    from sharpness import compare_with_tensorflow

    counts = compare_with_tensorflow(programs=60)
    assert counts["only TensorFlow"] == 0
    assert counts["crosstensor"] > 1.5 * counts["TensorFlow"]


@on(*READABLE)
def test_long_and_heavily_shared_graphs_are_read(backend):
    def checks(ops, x, n, v):
        one = ops.constant([1, 1, 1])
        chain = shared = ops.shape(x)
        for _ in range(10_000 if backend == "pytensor" else 2_000):
            chain = chain + one
        for _ in range(60):
            shared = ops.maximum(shared, shared)
        length = 10_000 if backend == "pytensor" else 2_000
        assert xt.constant_shape(chain) == (None, length + 2, length + 7)
        assert xt.constant_shape(shared) == (None, 2, 7)
        doubled = one
        for _ in range(25):
            doubled = (
                ops.concat([doubled, doubled])
                if backend != "pytensor"
                else ops.concat([doubled, doubled, v])
            )
        assert xt.constant_shape(doubled[:2]) == (None, None)

    in_graph(backend, checks)


def shaped(x, n):
    """Tensors whose shapes depend on run-time scalars, for x of shape (None, 2, 7)."""
    batch = xt.shape(x)[0]
    return [
        xt.reshape(x, (batch, -1)),
        xt.reshape(x, (batch, 1, -1, 7)),
        xt.reshape(x, (batch * 2, 7)),
        xt.tile(xt.reshape(x, (-1, 7)), (n, 2)),
        xt.zeros((batch, 3), dtype="float32"),
        xt.full((2, n), 1.5, dtype="float32"),
        xt.split(xt.concat([x, x]), 2)[1],
        xt.split(x, [1])[1],
        xt.multiply(xt.sum(xt.swapaxes(x, 0, 2), axis=1), batch),
        xt.asarray([16, batch], like=x),
    ]


STATIC = [
    (None, 14),
    (None, 1, 2, 7),
    (None, 7),
    (None, 14),
    (None, 3),
    (2, None),
    (None, 2, 7),
    (None, 2, 7),
    (7, None),
    (2,),
]


def assert_runs(run, sizes=(2, 3, 5)):
    for size in sizes:
        x = np.arange(size * 14, dtype="float32").reshape(size, 2, 7)
        with xt.use("numpy"):
            expected = shaped(x, size)
        for actual, wanted in zip(run(x), expected, strict=True):
            np.testing.assert_array_equal(np.asarray(actual), wanted)


def checked(x):
    assert xt.static_shape(x) == (None, 2, 7)
    assert xt.constant_shape([16, xt.shape(x)[0], xt.shape(x)[2]]) == (16, None, 7)
    assert xt.constant_shape(xt.to(x[0, :, 0], "int32")) == (None, None)
    assert xt.constant_value(x) is None
    results = shaped(x, xt.shape(x)[0])
    assert [xt.static_shape(result) for result in results] == STATIC
    return results


@pytest.mark.parametrize("target", READABLE)
def test_one_graph_serves_every_batch_size(target):
    assert_runs(trace(target, checked, ((None, 2, 7), "float32")))


@pytest.mark.needs("paddle")
def test_paddle_may_rewrite_the_callers_source():
    paddle = framework("paddle")
    signature = [paddle.static.InputSpec([None, 2, 7])]
    seen = []

    def function(x):
        before = count_ops("paddle", x)
        seen.append((xt.static_shape(x), count_ops("paddle", x) - before))
        return shaped(x, xt.shape(x)[0])

    static = paddle.jit.to_static(function, signature, full_graph=True, backend=None)
    assert_runs(lambda x: static(make("paddle", x)))
    assert seen == [((None, 2, 7), 0)]


@pytest.mark.needs("jax")
def test_one_jax_export_serves_every_batch_size():
    jax = framework("jax")
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 2, 7"), "float32")
    assert_runs(jax.export.export(jax.jit(checked))(spec).call)


@pytest.mark.needs("torch")
def test_one_torch_compilation_serves_every_batch_size():
    torch, graphs = framework("torch"), []
    torch.compiler.reset()
    xt.exp(torch.ones(1))
    function = torch.compile(
        checked, fullgraph=True, backend=lambda graph, _: graphs.append(graph) or graph
    )

    def run(array):
        x = torch.tensor(array)
        torch._dynamo.mark_dynamic(x, 0)
        return function(x)

    assert_runs(run, sizes=(3, 4, 9))
    assert len(graphs) == 1


@pytest.mark.needs("torch")
def test_with_dynamic_true_every_dimension_but_1_is_unknown():
    torch = framework("torch")
    torch.compiler.reset()
    function = torch.compile(
        lambda x: (x + 1, tuple(xt.static_shape(x))), fullgraph=True, dynamic=True, backend="eager"
    )
    assert function(torch.ones(3, 1, 7))[1] == (None, 1, None)


@pytest.mark.needs("torch")
def test_with_dynamic_true_a_number_may_be_an_option():
    def layers(x, count, bound):
        return [
            xt.nn.avg_pool1d(x, count, stride=count),
            xt.nn.softplus(x, threshold=bound),
            xt.nn.normalize(x, eps=bound),
            xt.linalg.matrix_power(x, count),
            xt.pow(xt.astype(x, "complex64"), 3),
            xt.zeros(count, like=x),
            xt.random.fold_in(xt.zeros(2, dtype="int32", like=x), count),
        ]

    torch = framework("torch")
    torch.compiler.reset()
    compiled = torch.compile(layers, fullgraph=True, dynamic=True, backend="eager")
    x = torch.arange(16.0).reshape(4, 4)
    torch.testing.assert_close(compiled(x, 2, 1.5), layers(x, 2, 1.5))


@pytest.mark.needs("torch")
@pytest.mark.parametrize("reduce", [xt.argmax, xt.max])
def test_an_axis_that_changes_between_compiled_calls_is_reduced(reduce):
    torch = framework("torch")
    torch.compiler.reset()
    function = torch.compile(lambda x, axis: reduce(x, axis=axis), fullgraph=True, backend="eager")
    shapes = [function(torch.ones(2, 0, 3), axis).shape for axis in (2, 0, -1)]
    assert shapes == [(2, 0), (0, 3), (2, 0)]


@pytest.mark.needs("torch")
@pytest.mark.parametrize("strict", [False, True])
def test_one_torch_export_serves_every_batch_size(strict):
    torch = framework("torch")

    class Module(torch.nn.Module):
        def forward(self, x):
            return checked(x)

    exported = torch.export.export(
        Module(),
        (torch.ones(4, 2, 7),),
        dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
        strict=strict,
    )
    assert_runs(lambda x: exported.module()(torch.tensor(x)), sizes=(3, 5, 9))


@on("tensorflow")
def test_a_tensor_of_unknown_rank(backend):
    def function(x):
        assert xt.static_shape(x).rank is None
        with pytest.raises(xt.ShapeError, match="rank"):
            xt.shape(x)
        turned = xt.swapaxes(xt.add(x, 1), 0, -1)
        return [xt.sum(xt.concat(xt.split(turned, 3)[::-1], axis=-1), axis=0)]

    (result,) = trace(backend, function, (None, "float32"))(
        np.arange(6, dtype="float32").reshape(2, 3)
    )
    assert result.tolist() == [3, 6, 2, 5, 1, 4]


@pytest.mark.needs("jax", "torch")
def test_a_run_time_scalar_sizes_only_its_own_frameworks_tensors():
    jax, like = framework("jax"), make("torch", [1])
    with pytest.raises(xt.BackendError, match="run-time scalar of jax"):
        jax.jit(lambda n: xt.zeros((n,), like=like))(2)


@pytest.mark.needs("tensorflow", "jax", "torch", "paddle", "pytensor")
def test_the_example_prints_what_each_framework_knows():
    result = run_python(ROOT / "examples" / "split_heads.py")
    assert result.returncode == 0, result.stderr
    lines = result.stdout.splitlines()
    assert len(lines) == 6
    assert all(line.endswith("(None, 10, 64) -> (None, 8, 10, 8)") for line in lines)


@on(*READABLE)
def test_a_wrong_run_time_dimension_still_fails(backend):
    def function(x, n):
        y = xt.reshape(x, (n, 4))
        assert xt.static_shape(y) == (3, 4)
        return [y]

    run = trace(backend, function, ((2, 6), "float32"), ((), "int64"))
    assert run(np.ones((2, 6), "float32"), np.array(3))[0].shape == (3, 4)
    with pytest.raises(Exception, match=r"(?i)shape"):
        run(np.ones((2, 6), "float32"), np.array(5))


@on(*READABLE)
def test_negative_and_large_numbers_are_folded_as_they_run(backend):
    claims = []

    def function(x, n, v):
        s = Native(backend).shape(x)[1:]
        results = [-s // 3, -s % 3, s // -3, s % -3, s * 16777217, s + 16777217, 5 - s, s * 2**62]
        claims[:] = map(xt.constant_value, results)
        return results

    results = trace(backend, function, *PROGRAM_INPUTS)(*program_arguments(0))
    assert sum(claim is None for claim in claims) <= 1
    for claim, result in zip(claims, results, strict=True):
        assert claim is None or claim.tolist() == result.tolist()


@pytest.mark.needs("paddle")
def test_a_paddle_graph_may_take_by_captured_indices():
    in_fresh_process("""
        import numpy as np, crosstensor as xt
        from graphs import trace
        from natives import make

        indices = make("paddle", [-1, 0])
        run = trace("paddle", lambda x: [xt.take(x, indices)], ((3,), "int64"))
        assert run(np.array([10, 20, 30]))[0].tolist() == [30, 10]
    """)
