"""MXNet's files are read without MXNet, and a bad one is refused with nothing changed."""

import errno
import json
import signal
import struct

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import mxnet as shim
from crosstensor.shims.mxnet import gluon, nd
from natives import check, framework, held, in_fresh_process, np_dtype, on, run_python
from shim_blocks import assert_same_arrays, randomise

VALUES = np.array([[0, 1.5, 0], [0, 0, 0], [2, 0, -3]], "float32")
TAIL = struct.pack("<3i", 2, 0, 0) + VALUES.tobytes()  # Float32, saved from a GPU.
VERSIONS = {
    "0": struct.pack("<3I", 2, 3, 3) + TAIL,
    "1": struct.pack("<Ii2q", 0xF993FAC8, 2, 3, 3) + TAIL,
    "2": struct.pack("<Iii2q", 0xF993FAC9, 0, 2, 3, 3) + TAIL,
    "3": struct.pack("<Iii2q", 0xF993FACA, 0, 2, 3, 3) + TAIL,
}


def file_of(array, count=1):
    return struct.pack("<3Q", 0x112, 0, count) + array + struct.pack("<2Q", 1, 1) + b"w"


def rows_of(shape, row):
    """A row-sparse array that stores one row of one element."""
    header = struct.pack("<Iii2qi2q4iiq", 0xF993FAC9, 1, 2, 1, 1, 2, *shape, 1, 0, 0, 6, 1, 1)
    return file_of(header + struct.pack("<fq", 5, row))


@pytest.mark.parametrize("array", VERSIONS.values(), ids=VERSIONS)
def test_each_version_of_the_format_is_read(backend, array):
    check(xt.unwrap(nd.load_frombuffer(file_of(array))["w"]), backend, VALUES, "float32")


@pytest.mark.needs("mxnet")
def test_files_pass_to_and_from_mxnet(backend, tmp_path):
    mx, path = framework("mxnet"), str(tmp_path / "arrays")
    dtypes = held(backend, ["float16", "float32", "float64", "uint8", "int8", "int32", "int64"])
    theirs = {dtype: mx.nd.array(abs(VALUES), dtype=dtype) for dtype in dtypes}
    for stype in ("csr", "row_sparse"):
        theirs |= {
            stype: mx.nd.array(VALUES).tostype(stype),
            f"é {stype}": mx.nd.zeros((2, 3), stype=stype),
        }
    mx.nd.waitall()  # MXNet writes a sparse array's header before it waits for the values.
    mx.nd.save(path, theirs)
    ours = nd.load(path)
    assert [(name, x.stype) for name, x in ours.items()] == [
        (n, x.stype) for n, x in theirs.items()
    ]
    assert_same_arrays([x.tostype("default") for x in ours.values()], list(theirs.values()))
    assert ours["csr"].indptr.tolist() == [0, 1, 1, 3]
    assert ours["row_sparse"].indices.tolist() == [0, 2]
    nd.save(path, list(ours.values()))
    assert_same_arrays(nd.load(path), list(theirs.values()))
    assert_same_arrays(nd.load(path), mx.nd.load(path))


SAVE_ON_A_FULL_DISK = """
import resource, signal, sys
from crosstensor.shims.mxnet import gluon, nd

net = gluon.nn.Dense(100, in_units=100)
net.initialize()
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
"""


def test_a_save_on_a_full_disk_leaves_the_old_file(tmp_path):
    path = tmp_path / "net.params"
    path.write_bytes(b"old")
    printed = in_fresh_process(f"""{SAVE_ON_A_FULL_DISK}
for save in (net.save_parameters, net.save_params, lambda path: nd.save(path, nd.ones(300))):
    try:
        save({str(path)!r})
    except OSError as error:
        print(error.errno)
""")
    assert printed.split() == [str(errno.EFBIG)] * 3
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_save_that_dies_half_way_leaves_the_old_file(tmp_path):
    path = tmp_path / "net.params"
    path.write_bytes(b"old")
    dying = "signal.signal(signal.SIGXFSZ, signal.SIG_DFL); net.save_parameters(sys.argv[1])"
    assert run_python("-c", SAVE_ON_A_FULL_DISK + dying, path).returncode == -signal.SIGXFSZ
    assert path.read_bytes() == b"old"
    nd.save(path, nd.ones(1))
    assert list(tmp_path.iterdir()) == [path]


def test_masked_elements_are_not_saved(backend, tmp_path):
    with pytest.raises(xt.ConversionError, match="masked elements"):
        nd.save(tmp_path / "arrays", [VALUES, np.ma.masked_equal(VALUES, 0)])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("dtype", ["float64", "int64", "uint16", "bfloat16"])
def test_a_file_is_saved_as_it_was_loaded_even_if_the_backend_lacks_its_dtype(
    backend, dtype, tmp_path
):
    first, second = tmp_path / "first", tmp_path / "second"
    nd.save(first, {"w\udcff": np.array([0.1, 7.3]).astype(np_dtype(dtype))})
    nd.save(second, nd.load(first))
    assert second.read_bytes() == first.read_bytes()


@on("jax")
def test_an_array_that_was_narrowed_and_written_to_is_not_saved(backend, tmp_path):
    path = tmp_path / "arrays"
    nd.save(path, np.array([0.1, 0.2]))
    (x,) = nd.load(path)
    x[0] = 1
    with pytest.raises(xt.ConversionError, match="x64"):
        nd.save(path, x)
    nd.save(path, x.astype("float32"))
    check(xt.unwrap(nd.load(path)[0]), backend, np.float32([1, 0.2]))


def test_every_truncation_is_refused():
    for whole in (file_of(VERSIONS["2"]), rows_of((3, 1), 1)):
        for length in range(len(whole)):
            with pytest.raises(
                xt.ConversionError, match=r"truncated or damaged|not one of MXNet's"
            ):
                nd.load_frombuffer(whole[:length])


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"PK\x03\x04" + bytes(40), "not one of MXNet's files"),
        (file_of(VERSIONS["2"], 2**60), "more bytes where only"),
        (file_of(struct.pack("<Iii2q", 0xF993FAC9, 0, 2, 2**40, 2**40) + TAIL), "more bytes"),
        (file_of(struct.pack("<Iii2q", 0xF993FAC9, 0, 2, -3, -3) + TAIL), "declares the shape"),
        (file_of(struct.pack("<Iii", 0xF993FAC9, 0, 2**30)), "axes"),
        (file_of(struct.pack("<Iiiq3i", 0xF993FAC9, 0, 1, 1, 1, 0, 99)), "unknown dtype 99"),
        (rows_of((3, 1), 3), "out of range"),
        (rows_of((3, 2), 0), "do not fit its indices"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_bad_file_is_refused(content, reason):
    with pytest.raises(xt.ConversionError, match=reason):
        nd.load_frombuffer(content)


def test_a_huge_sparse_array_is_read_but_not_made_dense():
    huge = nd.load_frombuffer(rows_of((2**40, 1), 7))["w"]
    assert (huge.shape, huge.data.tolist(), huge.indices.tolist()) == ((2**40, 1), [[5]], [7])
    with pytest.raises(xt.UnsupportedError, match=r"xt\.sparse\.coo$"):
        huge.asnumpy()


def network(mx=shim):
    net = mx.gluon.nn.HybridSequential(prefix="net_")
    with net.name_scope():
        net.add(mx.gluon.nn.Dense(3), mx.gluon.nn.BatchNorm(), mx.gluon.nn.Dense(2))
    return net


@pytest.mark.needs("mxnet")
@pytest.mark.filterwarnings("ignore:save_params")
def test_a_block_loads_each_kind_of_checkpoint(tmp_path):
    mx, path = framework("mxnet"), str(tmp_path / "net-0000.params")
    original, x = network(mx), mx.nd.array(VALUES)
    randomise(original, x)
    original.hybridize()
    wanted = original(x)
    savers = original.save_parameters, original.save_params, original.collect_params().save
    for save in (*savers, lambda _: original.export(str(tmp_path / "net"))):
        save(path)
        net = network()
        net.load_parameters(path)
        assert_same_arrays(net(nd.array(VALUES)), wanted)
    net.save_parameters(path)
    back = network(mx)
    back.load_parameters(path)
    assert_same_arrays(net(nd.array(VALUES)), back(x))


def dense_pair(dtype="float32"):
    net = gluon.nn.HybridSequential()
    net.add(*[gluon.nn.Dense(1, in_units=1, use_bias=False, dtype=dtype) for _ in range(2)])
    net.initialize("ones")
    return net


def test_a_block_takes_no_value_that_its_dtype_lacks(backend):
    net = dense_pair("float16")
    named = {"0.weight": np.float32([[2]]), "1.weight": np.float32([[1e6]])}
    for load in (
        lambda: xt.load_parameters(net, named),
        lambda: net.load_parameters(named, cast_dtype=True),
        lambda: net[1].weight.set_data(named["1.weight"]),
    ):
        with pytest.raises(xt.ConversionError, match="float16 cannot hold"):
            load()
        assert [x.data().asscalar() for x in net.collect_params().values()] == [1, 1]


def test_a_block_is_not_cast_if_a_weight_would_overflow(backend):
    net = dense_pair()
    net[1].weight.set_data([[1e6]])
    for cast in (net.cast, net[1].weight.cast, lambda dtype: xt.to(net, dtype)):
        with pytest.raises(xt.ConversionError, match="float16 cannot hold"):
            cast("float16")
        assert [x.dtype for x in net.collect_params().values()] == [np.float32] * 2


def test_a_block_saves_the_dtypes_that_it_took_from_a_file(backend, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    nd.save(first, {"0.weight": np.array([[0.1]]), "1.weight": np.array([[0.2]])})
    net = dense_pair()
    net.load_parameters(first, cast_dtype=True, dtype_source="saved")
    net.save_parameters(second)
    assert second.read_bytes() == first.read_bytes()
    net[0].weight.set_data([[2]])
    net.save_parameters(second)


def test_a_mismatch_names_each_parameter_and_loads_nothing():
    net = network()
    net.initialize(shim.init.One())
    net(VALUES)
    saved = {name: x * 2 for name, x in xt.parameters(net).items() if name != "1.beta"}
    saved |= {"0.bias": np.ones(4, "float32"), "2.bias": np.ones(2, "float16"), "3.bias": VALUES}
    with pytest.raises(xt.ConversionError) as caught:
        net.load_parameters(saved)
    assert str(caught.value).splitlines()[1:-1] == [
        "  '1.beta' is missing",
        "  '3.bias' is not in the block",
        "  '0.bias' has shape (4,), and the block's has (3,)",
        "  '2.bias' is of float16, and the block's is of float32",
    ]
    check(xt.parameters(net)["0.weight"], "numpy", np.ones((3, 3)))
    del saved["0.bias"]
    net.load_parameters(saved, allow_missing=True, ignore_extra=True, cast_dtype=True)
    check(xt.parameters(net)["2.bias"], "numpy", [1, 1], "float32")


@pytest.mark.needs("mxnet")
@on("numpy", "torch")
def test_a_checkpoint_of_the_module_api_runs_whole_or_cut(backend, tmp_path):
    mx, stem = framework("mxnet"), str(tmp_path / "old")
    x = mx.sym.Convolution(
        mx.sym.var("data", lr_mult=2) / 2, kernel=(2, 2), num_filter=4, name="conv"
    )
    x = mx.sym.LeakyReLU(mx.sym.BatchNorm(x, name="norm"), act_type="prelu", name="act")
    left, right = mx.sym.split(x, 2)
    x = mx.sym.maximum(1 - left, right**2) + (left > 0) + mx.sym.split_v2(x, (2,), 1)[1]
    graph = mx.sym.SoftmaxOutput(mx.sym.FullyConnected(x, num_hidden=3, name="fc"), name="softmax")
    executor, rng = graph.simple_bind(mx.cpu(), data=(2, 1, 3, 3)), np.random.default_rng(0)
    for array in (*executor.arg_arrays, *executor.aux_arrays):
        array[:] = rng.uniform(0.1, 0.5, array.shape)
    weights = {n: a for n, a in executor.arg_dict.items() if n not in ("data", "softmax_label")}
    mx.model.save_checkpoint(stem, 7, graph, weights, executor.aux_dict)
    images, (wanted,) = nd.array(executor.arg_dict["data"].asnumpy()), executor.forward()

    whole = gluon.SymbolBlock.imports(f"{stem}-symbol.json", "data", f"{stem}-0007.params")
    assert_same_arrays(whole(images), wanted)
    symbol, arg, aux = shim.model.load_checkpoint(stem, 7)
    assert symbol.list_auxiliary_states() == graph.list_auxiliary_states()
    cut = gluon.SymbolBlock(symbol.get_internals()["fc_output"], shim.sym.var("data"))
    cut.collect_params().load_dict(arg | aux)
    assert_same_arrays(cut(images).softmax(), wanted)
    if backend == "torch":
        with pytest.raises(xt.UnsupportedError, match=r"gluon\.loss$"):
            xt.grad(lambda x: xt.sum(whole(x)))(xt.unwrap(images))


@pytest.mark.needs("mxnet")
def test_an_exported_model_keeps_float16(tmp_path):
    mx = framework("mxnet")
    original = network(mx)
    randomise(original, mx.nd.array(VALUES))
    original.hybridize()
    wanted = original(mx.nd.array(VALUES)).astype("float16")
    original.export(str(tmp_path / "net"))
    original.cast("float16")
    original.collect_params().save(str(tmp_path / "half"))
    net = gluon.SymbolBlock.imports(tmp_path / "net-symbol.json", "data", tmp_path / "half")
    assert_same_arrays(net(nd.array(VALUES, dtype="float16")), wanted, 2e-3)


def graph_of(*nodes, heads=None):
    listed = [{"op": "null", "name": "data", "inputs": []}, *nodes]
    return json.dumps({"nodes": listed, "heads": heads or [[len(nodes), 0]]})


def node(op, key="attrs", inputs=((0, 0),), **options):
    return {"op": op, "name": "step", key: options, "inputs": inputs}


@pytest.mark.parametrize("key", ["attrs", "attr", "param"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_symbol_is_read_however_it_was_saved(key, encoding, tmp_path):
    text = graph_of(node("Reshape", key, shape="(1L, -1L)", reverse="false", lr_mult="2"))
    (tmp_path / "graph").write_text(text, encoding)
    check(
        gluon.SymbolBlock.imports(tmp_path / "graph", "data")(VALUES), "numpy", VALUES.reshape(1, 9)
    )


@pytest.mark.parametrize(
    ("text", "error", "reason"),
    [
        (graph_of(node("relu"))[:-9], xt.ConversionError, "no whole JSON"),
        ("[" * 100_000, xt.ConversionError, "no whole JSON"),
        ('{"class_name": "Sequential"}', xt.ConversionError, 'no list of "nodes"'),
        (graph_of(node("relu", inputs=[[1, 0]])), xt.ConversionError, "no earlier node"),
        (graph_of(heads=[[0, 1]]), xt.ConversionError, "has no output 1"),
        (graph_of(node("Custom"), node("save")), xt.UnsupportedError, "lacks: Custom, save;"),
        (graph_of(node("softmax", slope="2")), xt.UnsupportedError, "'slope'"),
    ],
    ids=range(7),
)
def test_a_bad_symbol_is_refused_when_it_is_read(text, error, reason):
    with pytest.raises(error, match=reason):
        shim.sym.load_json(text)


def test_an_operator_without_options_passes_over_any():
    graph = shim.sym.load_json(graph_of(node("ones_like", dtype="int32")))
    check(
        gluon.SymbolBlock(graph, shim.sym.var("data"))(VALUES), "numpy", np.ones((3, 3)), "float32"
    )
    assert nd.zeros_like(nd.ones(2), dtype="int32").dtype == np.float32


def test_an_attribute_is_never_run(tmp_path):
    code = f"open({str(tmp_path / 'mark')!r}, 'w')"
    block = gluon.SymbolBlock(
        shim.sym.load_json(graph_of(node("Activation", act_type=code))), shim.sym.var("data")
    )
    with pytest.raises(ValueError, match="act_type cannot be"):
        block(VALUES)
    assert not list(tmp_path.iterdir())


def test_a_graph_may_be_deeper_than_the_stack():
    steps = [node("_plus_scalar", inputs=[[i, 0]], scalar="1") for i in range(3000)]
    block = gluon.SymbolBlock(shim.sym.load_json(graph_of(*steps)), shim.sym.var("data"))
    check(block(VALUES), "numpy", VALUES + 3000, "float32")
