"""Loading files, good and bad."""

import sys

import numpy as np
import pytest

import crosstensor as xt
from natives import check, in_fresh_process
from onnx_text import loaded, parsed

needs_onnx = pytest.mark.needs("onnx")

AFFINE = """affine (float[N, 2] x) => (float[N, 2] y)
<float[2] w = {2, 3}, float[2] b = {1, 1}> {m = Mul(x, w) y = Add(m, b)}"""


def test_the_onnx_package_is_needed_only_once_a_model_is_loaded():
    printed = in_fresh_process("""
        import sys, crosstensor as xt
        xt.add
        assert "crosstensor.onnx" not in sys.modules
        sys.modules["onnx"] = None
        try:
            xt.onnx.load(b"")
        except xt.BackendError as error:
            print(error)
    """)
    assert "crosstensor[onnx]" in printed


@pytest.fixture
def with_data(tmp_path):
    """Return a function that saves a model whose weight `w` is said to be in some data file."""

    def save(location="w.bin", dims=(2,), data=np.array([2, 3], "float32").tobytes(), **entries):  # noqa: B008
        proto, folder = parsed(AFFINE), tmp_path / "model"
        tensor = proto.graph.initializer[0]
        tensor.ClearField("float_data")
        tensor.dims[:], tensor.data_location = dims, tensor.EXTERNAL
        for key, value in {"location": location, **entries}.items():
            tensor.external_data.add(key=key, value=str(value))
        folder.mkdir()
        (folder / "w.bin").write_bytes(data)
        (tmp_path / "outside.bin").write_bytes(data)
        (folder / "link.bin").symlink_to(tmp_path / "outside.bin")
        (folder / "m.onnx").write_bytes(proto.SerializeToString())
        return folder / "m.onnx"

    return save


@needs_onnx
def test_a_path_bytes_a_message_and_a_data_file_give_the_same_model(with_data):
    path = with_data(data=np.array([9, 2, 3], "float32").tobytes(), offset=4, length=8)
    for source in (path, str(path), parsed(AFFINE), parsed(AFFINE).SerializeToString()):
        model = xt.onnx.load(source)
        check(model(model.weights, np.ones((1, 2)))["y"], "numpy", [[3, 4]], "float32")
        assert model.inputs == (xt.onnx.Port("x", xt.float32, ("N", 2)),)


@needs_onnx
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"location": "other.bin"}, "'other.bin'.* is missing"),
        ({"data": b"1234"}, "is short: it has 4 bytes of 8"),
        ({"offset": 4}, "is short"),
        ({"offset": -4}, "wrong offset or length"),
        ({"data": b"version https://git-lfs.github.com/spec/v1"}, "Git LFS pointer"),
        ({"location": "../outside.bin"}, "leaves the model's folder"),
        ({"location": "link.bin"}, "leaves the model's folder"),
        ({"dims": (2**25, 2**25)}, "beyond this machine's memory"),
        ({"dims": (-2,)}, "impossible shape"),
    ],
)
def test_a_bad_data_file_is_named_with_its_fault(with_data, options, cause):
    with pytest.raises(xt.ConversionError, match=rf"m\.onnx: .*{cause}"):
        xt.onnx.load(with_data(**options))


@needs_onnx
def test_a_data_file_is_not_read_by_an_absolute_path_or_without_a_folder(with_data, tmp_path):
    path = with_data(tmp_path / "outside.bin")
    with pytest.raises(xt.ConversionError, match="leaves the model's folder"):
        xt.onnx.load(path)
    with pytest.raises(xt.ConversionError, match="load it by its path"):
        xt.onnx.load(path.read_bytes())


@needs_onnx
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Some notes on a model.\n", "not ONNX"),
        (b"PK\x03\x04archive", "zip archive"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
    ],
)
def test_a_file_of_another_kind_is_named_with_what_it_is(tmp_path, content, cause):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(xt.ConversionError, match=rf"m\.onnx: .*{cause}"):
        xt.onnx.load(tmp_path / "m.onnx")


@needs_onnx
def test_a_file_cut_anywhere_is_called_truncated():
    proto = parsed(AFFINE)
    del proto.opset_import[1:]
    data = proto.SerializeToString()
    for length in range(1, len(data)):
        with pytest.raises(xt.ConversionError, match="truncated"):
            xt.onnx.load(data[:length])


@needs_onnx
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{a = Add(x, y) y = Relu(a)}", "cycle through node"),
        ("{y = Add(x, nowhere)}", "nothing defines its value 'nowhere'"),
        ("{y = Relu(x) y = Abs(x)}", "defines 'y' again"),
        ("{y = Add(x)}", r"\(Add\) cannot have 1 inputs"),
        ("{y = Concat(x, x)}", "lacks its attribute axis"),
        ("<float[3] w = {1}> {y = Add(x, w)}", "do not fill its shape"),
        (
            '{y = local.f(x)} <domain: "local", opset_import: ["local": 1]> f (a) => (b) '
            "{b = local.f(a)}",
            "function 'f' is in a cycle",
        ),
    ],
)
def test_a_graph_that_cannot_run_is_refused_as_it_is_loaded(body, cause):
    with pytest.raises(xt.ConversionError, match=cause):
        loaded("g (float x) => (float y) " + body)


@needs_onnx
def test_functions_that_would_expand_without_bound_are_refused():
    header = '<domain: "local", opset_import: ["": 21, "local": 1]>'
    levels = [
        f"{header} f{i} (a) => (c) {{b = local.f{i + 1}(a) c = local.f{i + 1}(b)}}"
        for i in range(25)
    ]
    last = f"{header} f25 (a) => (b) {{b = Neg(a)}}"
    with pytest.raises(xt.ConversionError, match="expand to over"):
        loaded("g (float x) => (float y) {y = local.f0(x)}" + "".join(levels) + last)


@needs_onnx
def test_one_error_names_every_missing_operator():
    text = """g (float x, bool c) => (float y) {
        a = local.Unheard(x)
        b = Add(a, a)
        y = If(c) <then_branch = t () => (float r) {r = Invented(b)},
                   else_branch = e () => (float r) {r = Neg<sharply = 1>(b)}>
    }"""
    names = r"Add of opset 6, Invented, Neg with sharply, local\.Unheard"
    with pytest.raises(xt.UnsupportedError, match=names):
        loaded(text, opset=6)
    with pytest.raises(xt.UnsupportedError, match="opset 99 is newer"):
        loaded(AFFINE, opset=99)


@needs_onnx
def test_nodes_in_any_order_run():
    model = loaded("g (float x) => (float y) {y = Neg(b) b = Add(a, a) a = Abs(x)}")
    check(model({}, -2.0)["y"], "numpy", -4)


@needs_onnx
def test_statistics_and_settings_are_no_weights():
    model = loaded("""g (float[1, 1, 2] x) => (float[1, 1, 4] y)
        <float[1] scale = {2}, float[1] bias = {0}, float[1] mean = {1}, float[1] var = {1},
         float[3] factors = {1, 1, 2}, int64[1] unused = {1}> {
            normal = BatchNormalization(x, scale, bias, mean, var)
            y = Resize(normal, , factors)
        }""")
    assert list(model.weights) == ["scale", "bias"]


@needs_onnx
def test_the_work_of_loading_grows_with_the_number_of_nodes():
    def lines_run(count):
        nodes = [f"v{i + 1} = {'Add' if i % 2 else 'Mul'}(v{i}, v0)" for i in range(count)]
        proto = parsed(f"g (float v0) => (float v{count}) {{{' '.join(nodes[::-1])}}}")
        lines, before = [0], sys.gettrace()

        def tally(*_):
            lines[0] += 1
            return tally

        sys.settrace(tally)
        try:
            xt.onnx.load(proto)
        finally:
            sys.settrace(before)
        return lines[0]

    assert lines_run(2000) < 10.5 * lines_run(200)
