"""Small ONNX models, written as text, and onnxruntime's results for them."""

import numpy as np

import crosstensor as xt
from natives import read


def parsed(text, opset=21):
    import onnx.parser

    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]>'
    return onnx.parser.parse_model(header + text)


def loaded(text, opset=21):
    return xt.onnx.load(parsed(text, opset))


def in_onnxruntime(source, inputs):
    import onnxruntime

    source = source.SerializeToString() if hasattr(source, "graph") else str(source)
    session = onnxruntime.InferenceSession(source)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def assert_like_onnxruntime(text, backend, inputs, opset=21, wrap=lambda f: f):
    expected = in_onnxruntime(parsed(text, opset), inputs)
    model = loaded(text, opset)
    found = wrap(model)(*xt.to((model.weights, *inputs.values()), backend))
    assert list(found) == list(expected)
    for name, x in expected.items():
        assert read(found[name]).shape == x.shape, name
        np.testing.assert_allclose(read(found[name]), x, rtol=1e-5, atol=1e-6, err_msg=name)


def one_node(node, *arrays, outputs="y"):
    """Return the text of a model with one node, and its inputs, which are named from `a` on."""
    types = {"float32": "float", "float64": "double"}
    inputs = dict(zip("abcdefg", arrays, strict=False))
    ports = [
        f"{types.get(x.dtype.name, x.dtype.name)}{list(x.shape) or ''} {name}"
        for name, x in inputs.items()
    ]
    return f"g ({', '.join(ports)}) => ({outputs}) {{{outputs} = {node}}}", inputs
