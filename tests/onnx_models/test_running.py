"""Calling a loaded model: its inputs, its errors, its memory, and transforms around it."""

import gc
import tracemalloc
import weakref

import numpy as np
import pytest

import crosstensor as xt
from natives import DIFFERENTIABLE, check, in_fresh_process, make, on, read
from onnx_text import assert_like_onnxruntime, loaded, parsed

pytestmark = pytest.mark.needs("onnx")

DENSE = """dense (float[N, 2] x, int64[N] shift) => (float[N] z, float[N, 1] y)
<float[2, 1] w = {2, 3}, float[1] b = {1}> {
    product = MatMul(x, w)
    y = Add(product, b)
    shape = Shape(shift)
    flat = Reshape(y, shape)
    moved = Cast<to = 1>(shift)
    z = Add(flat, moved)
}"""
X, SHIFT = np.array([[1, 0], [1, 1]], "float32"), np.array([0, 10])


def test_the_backend_comes_from_the_weights_or_the_inputs(backend):
    model = loaded(DENSE)
    for found in (
        model(xt.to(model.weights, backend), X, SHIFT),
        model(model.weights, shift=SHIFT, x=make(backend, X)),
    ):
        assert list(found) == ["z", "y"]
        check(found["z"], backend, [3, 16], "float32")
    assert isinstance(model(model.weights, xt.Array(make(backend, X)), SHIFT)["z"], xt.Array)


@on(*DIFFERENTIABLE)
def test_grad_jit_and_vmap_apply(backend):
    model = loaded(DENSE)
    weights, x = xt.to((model.weights, X), backend)
    slopes = xt.grad(lambda weights, x: xt.sum(model(weights, x, SHIFT)["z"]))
    for function in (slopes, xt.jit(slopes), slopes):
        check(function(weights, x)["w"], backend, [[2], [1]])
    mapped = xt.vmap(lambda x: model(weights, x, SHIFT)["z"])(xt.stack([x, xt.negative(x)]))
    check(mapped, backend, [[3, 16], [-1, 6]])


@on("torch")
def test_torch_compiles_a_model_as_one_graph_for_each_shape(backend):
    import torch

    model, graphs = loaded(DENSE), []
    count = lambda graph, inputs: graphs.append(graph) or graph
    compiled = torch.compile(lambda *a: model(*a), fullgraph=True, backend=count)
    for rows in (2, 3, 2, 3):
        inputs = xt.to((model.weights, np.ones((rows, 2), "float32"), np.arange(rows)), backend)
        check(compiled(*inputs)["z"], backend, 6 + np.arange(rows))
    assert len(graphs) <= 3


@pytest.mark.slow
@pytest.mark.needs("torch")
def test_torch_compiles_the_first_call_of_a_process():
    printed = in_fresh_process(f"""
        import onnx, torch, crosstensor as xt
        model = xt.onnx.load({parsed(DENSE).SerializeToString()!r})
        weights = {{name: torch.from_numpy(x) for name, x in model.weights.items()}}
        compiled = torch.compile(lambda *a: model(*a), fullgraph=True, backend="eager")
        print(compiled(weights, torch.ones(2, 2), torch.arange(2))["z"].tolist())
    """)
    assert printed == "[6.0, 7.0]"


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"x": X}, TypeError, "input 'shift' is missing"),
        ({"x": X, "shift": SHIFT, "shfit": SHIFT}, TypeError, "did you mean 'shift'"),
        ({"x": X[:, :1], "shift": SHIFT}, xt.ShapeError, r"input 'x' has the shape \(2, 1\)"),
        ({"x": X, "shift": X[0]}, TypeError, "input 'shift' is of float32"),
        ({"x": "text", "shift": SHIFT}, TypeError, "input 'x' is a str"),
        ({"x": X, "shift": SHIFT[:1]}, xt.ShapeError, r"node 'flat' \(Reshape\)"),
    ],
)
def test_an_error_names_the_input_or_the_node(arguments, error, message):
    model = loaded(DENSE)
    with pytest.raises(error, match=message):
        model(model.weights, **arguments)


def test_an_error_names_the_weight():
    model = loaded(DENSE)
    for weights, message in (
        (X, "not a dict of weights"),
        ({"w": model.weights["w"]}, "weight 'b' is missing"),
        (model.weights | {"w": X}, "weight 'w' has the shape"),
        (model.weights | {"v": X}, "no weight 'v'"),
    ):
        with pytest.raises((TypeError, ValueError), match=message):
            model(weights, X, SHIFT)


@pytest.mark.needs("torch", "jax")
def test_two_backends_do_not_meet():
    model = loaded(DENSE)
    with pytest.raises(xt.BackendError, match=r"move one with xt\.to"):
        model(xt.to(model.weights, "jax"), make("torch", X), SHIFT)


def test_the_ends_of_int64_serve_as_bounds(backend):
    text = """g (float[N] x, int64[N] n) => (float[M] y, int64[N] m)
    <int64[1] start = {1}, int64[1] end = {9223372036854775807}> {
        y = Slice(x, start, end)
        m = Min(n, end)
    }"""
    assert_like_onnxruntime(text, backend, {"x": X[0], "n": SHIFT})


def test_sequences_and_local_functions_run(backend):
    text = """g (float[2, 2] x) => (float[2, 3] y) <int64 one = {1}> {
        parts = SplitToSequence<axis = 1>(x)
        second = SequenceAt(parts, one)
        scaled = local.twice<slope = 0.5>(second)
        more = SequenceInsert(parts, scaled)
        y = ConcatFromSequence<axis = 1>(more)
    }
    <domain: "local", opset_import: ["": 21]> twice <slope> (a) => (c) {
        b = LeakyRelu<alpha: float = @slope>(a)
        c = Add(b, b)
    }"""
    assert_like_onnxruntime(text, backend, {"x": X - 0.5})


def test_the_node_tests_of_sequences_and_optionals_pass():
    from node_cases import all_cases, run_case

    words = ("_sequence_", "split_to_sequence", "optional_", "loop13", "if_seq")
    names = [name for name in all_cases() if any(word in name for word in words)]
    assert len(names) > 20
    for name in names:
        run_case(all_cases()[name], "numpy")


SPELLED_OUT = """g (float[2, 3] x) => (float[2, 3] y %s)
<float[3] scale = {1, 2, 3}, float[3] bias = {0, 1, 0}> {
    two = Constant<value = float {2}>()  half = Constant<value = float {0.5}>()
    one = Constant<value = float {1}>()  root = Constant<value = float {1.4142135}>()
    mean = ReduceMean<axes = [%d]>(x)  centred = Sub(x, mean)  square = Pow(centred, two)
    var = ReduceMean<axes = [-1]>(square)  safe = Add(var, half)  std = Sqrt(safe)
    normal = Div(centred, std)  scaled = Mul(scale, normal)  h = Add(scaled, bias)
    a = Div(h, root)  b = Erf(a)  c = Add(b, one)  d = Mul(h, c)  y = Mul(d, half)
}"""


@pytest.mark.parametrize("variant", [("", -1), ("", 0), (", float[2, 1] std", -1)])
def test_layers_that_are_spelled_out_keep_their_meaning(variant):
    x = np.random.default_rng(0).normal(size=(2, 3)).astype("float32")
    assert_like_onnxruntime(SPELLED_OUT % variant, "numpy", {"x": x}, opset=13)


def test_integer_products_are_exact_beyond_the_digits_of_float32(backend):
    a = np.random.default_rng(0).integers(200, 256, (2, 5000)).astype("uint8")
    model = loaded("g (uint8[2, K] a, uint8[K, 2] b) => (int32[2, 2] y) {y = MatMulInteger(a, b)}")
    check(model({}, make(backend, a), a.T)["y"], backend, a.astype(int) @ a.T.astype(int), "int32")


CONTROL = """g (float[2] x, float[3, 2] xs) => (float[2] a, float[2] b, float[3, 2] bs, float[2] c, float[2] d)
<int64 three = {3}, bool yes = {1}> {
    limit = Constant<value = float {20}>()
    total = ReduceSum<keepdims = 0>(x)
    is_small = Less(total, limit)
    a = If(is_small) <then_branch = t () => (float[2] r) {r = Neg(x)},
                      else_branch = e () => (float[2] r) {r = Add(x, total)}>
    b, bs = Loop(three, yes, x) <body = counted (int64 i, bool go, float[2] v) => (bool on, float[2] w, float[2] row) {
        on = Identity(go)  step = Cast<to = 1>(i)  w = Add(v, step)  row = Mul(w, x)
    }>
    c = Loop("", is_small, x) <body = until (int64 i, bool go, float[2] v) => (bool on, float[2] w) {
        w = Add(v, v)  now = ReduceSum<keepdims = 0>(w)  on = Less(now, limit)
    }>
    d = Scan<num_scan_inputs = 1, body = each (float[2] v, float[2] row) => (float[2] w) {w = Sub(row, v)}>(x, xs)
}"""  # noqa: E501


@pytest.mark.parametrize("wrap", [lambda f: f, xt.jit], ids=["eager", "compiled"])
def test_branches_and_loops_of_fixed_shapes_compile(backend, wrap):
    inputs = {"x": np.array([1, 2], "float32"), "xs": np.arange(6, dtype="float32").reshape(3, 2)}
    assert_like_onnxruntime(CONTROL, backend, inputs, wrap=wrap)


@on("jax", "tensorflow")
def test_a_loop_whose_shapes_change_runs_eagerly_and_names_itself_under_a_compiler(backend):
    text = """g (float[N] x, int64 n) => (float[M] y) {
        y = Loop(n, "", x) <body = b (int64 i, bool go, float[K] v) => (bool on, float[L] w) {
            on = Identity(go)  w = Concat<axis = 0>(v, v)
        }>
    }"""
    model, inputs = loaded(text), xt.to((X[0], np.array(2)), backend)
    check(model({}, *inputs)["y"], backend, [1, 0] * 4)
    with pytest.raises(xt.UnsupportedError, match=r"node 'y' \(Loop\).*without jit"):
        xt.jit(model)({}, *inputs)


@on("numpy", "torch", "jax", "tensorflow")
@pytest.mark.parametrize("untaken", ["Concat<axis = 0>(x, x)", "Reshape(x, shape)"])
def test_a_branch_that_is_not_taken_may_have_other_shapes_or_not_fit(backend, untaken):
    text = f"""g (float[N] x, bool c) => (float[M] y) <int64[1] shape = {{5}}> {{
        y = If(c) <then_branch = t () => (float[M] r) {{r = Neg(x)}},
                   else_branch = e () => (float[K] r) {{r = {untaken}}}>
    }}"""
    assert_like_onnxruntime(text, backend, {"x": X[1], "c": np.array(True)}, wrap=xt.jit)


def test_a_name_in_a_body_hides_a_parameter_of_the_function_around_it(backend):
    text = """g (float[2] x) => (float[2] y) {y = local.f(x)}
    <domain: "local", opset_import: ["": 21]> f (a) => (c) {
        n = Constant<value = int64 {2}>()
        start = Neg(a)
        c = Loop(n, "", start) <body = b (int64 i, bool go, float[2] a) => (bool on, float[2] w) {
            on = Identity(go)  w = Add(a, a)
        }>
    }"""
    check(loaded(text)({}, make(backend, X[1]))["y"], backend, [-4, -4])


def test_a_name_in_a_body_does_not_capture_an_argument_of_the_function_around_it(backend):
    text = """g (float[2] v) => (float[2] y) {y = local.f(v)}
    <domain: "local", opset_import: ["": 21]> f (a) => (c) {
        n = Constant<value = int64 {2}>()
        c = Loop(n, "", a) <body = b (int64 i, bool go, float[2] v) => (bool on, float[2] w) {
            on = Identity(go)  w = Add(v, a)
        }>
    }"""
    assert_like_onnxruntime(text, backend, {"v": X[1]})


def test_the_body_of_a_map_reads_values_from_outside(backend):
    text = """g (float[2, 2] x) => (float[4, 2] y) {
        rows = SplitToSequence(x)
        sums = SequenceMap(rows) <body = b (float[1, 2] row) => (float[2, 2] r) {r = Add(row, x)}>
        y = ConcatFromSequence<axis = 0>(sums)
    }"""
    assert_like_onnxruntime(text, backend, {"x": X})


DEFAULTED = """g (float[2] x, float[2] w, float power) => (float[2] y)
<float[2] w = {2, 3}, float power = {2}> {m = Mul(x, w) y = Pow(m, power)}"""


def test_an_initialiser_that_is_also_an_input_can_be_replaced_by_name(backend):
    model = loaded(DEFAULTED)
    x = make(backend, X[1])
    assert [port.name for port in model.inputs] == ["x"]
    check(model(model.weights, x, w=make(backend, X[0]))["y"], backend, [1, 0])
    check(model(model.weights, x, power=3.0)["y"], backend, [8, 27])
    check(model(model.weights, x)["y"], backend, [4, 9])
    with pytest.raises(xt.ShapeError, match="input 'w' has the shape"):
        model(model.weights, x, w=X)


@on("torch")
def test_torch_compiles_a_call_that_replaces_an_initialiser_and_casts_an_input(backend):
    import torch

    model = loaded(DEFAULTED)
    call = lambda weights, x, power: model(weights, x, power=power)
    inputs = xt.to((model.weights, np.ones(2), np.array(3, "float32")), backend)
    check(torch.compile(call, fullgraph=True, backend="eager")(*inputs)["y"], backend, [8, 27])


def test_a_shape_that_depends_on_values_is_read_in_each_call(backend):
    model = loaded("""g (float[3] x) => (float[1, N] y) {
        at = NonZero(x)  shape = Shape(at)  y = ConstantOfShape(shape)
    }""")
    for values, count in (([1, 0, 1], 2), ([0, 0, 1], 1)):
        check(model({}, make(backend, values, "float32"))["y"], backend, np.zeros((1, count)))


def test_random_operators_need_a_key_and_draw_alike_everywhere(backend):
    model = loaded("""g (float[N] p) => (float[N] a, float[N] b, float[N] c, float[N] d)
    <float ratio = {0.75}, bool yes = {1}> {
        a = RandomNormalLike<mean = 3.0>(p)  b = RandomNormalLike<mean = 3.0>(p)
        c = Bernoulli(p)  d = Dropout(p, ratio, yes)
    }""")
    p = np.full(2000, 0.25, "float32")
    with pytest.raises(TypeError, match=r"RandomNormalLike.*key="):
        model({}, p)
    with xt.use("numpy"):
        expected = model({}, p, key=xt.random.key(1))
    assert abs(np.corrcoef(expected["a"], expected["b"])[0, 1]) < 0.1
    np.testing.assert_allclose([x.mean() for x in expected.values()], [3, 3, 0.25, 0.25], atol=0.06)
    assert set(expected["d"]) == {0, 1}
    for name, x in model({}, make(backend, p), key=xt.random.key(1)).items():
        np.testing.assert_allclose(read(x), expected[name], atol=1e-4)


def test_writing_to_a_result_does_not_change_the_model():
    model = loaded("g (float x) => (float[1] y) {y = Constant<value = float[1] {1}>()}")
    model({}, 0.0)["y"][0] = 5
    check(model({}, 0.0)["y"], "numpy", [1])


@on("numpy", "torch")
@pytest.mark.parametrize(
    "nodes", ["y = Concat<axis = 0>(x, c)", "s = SequenceConstruct(x, c)  y = SequenceAt(s, one)"]
)
def test_writing_to_a_constant_that_was_only_handed_on_does_not_change_the_model(backend, nodes):
    stored = "<int32[1] c = {1}, int64 one = {1}>"
    model = loaded(f"g (int32[N] x) => (int32[1] y) {stored} {{{nodes}}}")
    nothing = make(backend, [], "int32")
    model({}, nothing)["y"][0] = 5
    check(model({}, nothing)["y"], backend, [1])


def test_intermediate_values_are_freed_after_their_last_use():
    nodes = " ".join(f"v{i + 1} = Neg(v{i})" for i in range(40))
    model, x = loaded(f"g (float[N] v0) => (float[N] v40) {{{nodes}}}"), np.ones(10**6, "float32")
    tracemalloc.start()
    for _ in range(2):
        model({}, x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * x.nbytes


def test_the_model_holds_its_weights_only_in_the_dict():
    model = loaded(DENSE)
    model(model.weights, X, SHIFT)
    watched = [weakref.ref(x) for x in model.weights.values()]
    assert all(x.flags.owndata for x in model.weights.values())
    copies = {name: x.copy() for name, x in model.weights.items()}
    model.weights.clear()
    gc.collect()
    assert [each() for each in watched] == [None, None]
    check(model(copies, X, SHIFT)["z"], "numpy", [3, 16])


@pytest.mark.slow
@pytest.mark.needs("tensorflow", "torch")
def test_a_keras_export_runs(tmp_path):
    from natives import in_fresh_process

    in_fresh_process(
        f"""
        import keras, numpy as np
        from keras import layers

        keras.utils.set_random_seed(0)
        model = keras.Sequential([
            keras.Input((8, 8, 3)), layers.Conv2D(4, 3, 2, "same", activation="relu"),
            layers.BatchNormalization(), layers.MaxPooling2D(), layers.Flatten(),
            layers.Dense(5, activation="softmax"),
        ])
        x = np.random.default_rng(0).normal(size=(2, 8, 8, 3)).astype("float32")
        np.savez({str(tmp_path / "seen")!r}, x=x, y=model.predict(x, verbose=0))
        model.export({str(tmp_path / "m.onnx")!r}, format="onnx",
                     input_signature=[keras.InputSpec(shape=(2, 8, 8, 3), dtype="float32")])
        """,
        KERAS_BACKEND="torch",
    )
    model, seen = xt.onnx.load(tmp_path / "m.onnx"), np.load(tmp_path / "seen.npz")
    for backend in ("numpy", "tensorflow"):
        (y,) = model(xt.to(model.weights, backend), seen["x"]).values()
        check(y, backend, seen["y"], rtol=1e-4)
