"""A pickle names only public paths, so that it still loads after a private module has moved."""

import pickle
import pickletools
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import keras_backend, tensor_util
from crosstensor.shims.mxnet import nd
from natives import check, in_fresh_process, make

VALUES = np.arange(6, dtype="float32").reshape(2, 3)
SQUARE = np.array([[2.0, 1.0], [1.0, 3.0]])
SAVED = Path(__file__).with_name("public_paths.pickle")


def batches(items):
    paddings = {"padded_shapes": [None], "padding_values": 9}
    return xt.map_and_batch(np.arange, items, 2, to=("numpy", "int16"), **paddings)


OBJECTS = {
    "dtypes": lambda: [xt.bool, xt.float32, xt.bfloat16, xt.dtype(np.array(["a"]))],
    "shapes": lambda: [xt.Shape([2, None]), xt.Shape(None), tensor_util.TensorShape([2, None])],
    "Arrays": lambda: [xt.wrap(VALUES), xt.wrap(VALUES).T, xt.wrap(VALUES).flat],
    "subclasses": lambda: [nd.array(VALUES), keras_backend.sum(xt.wrap(VALUES))],
    "errors": lambda: [cls("text") for cls in errors()],
    "decompositions": lambda: [xt.linalg.svd(SQUARE), xt.linalg.qr(SQUARE), xt.linalg.eigh(SQUARE)],
    "solutions": lambda: [xt.linalg.slogdet(SQUARE), xt.linalg.lstsq(SQUARE, SQUARE)],
    "sets": lambda: [xt.unique_all(VALUES), xt.unique_counts(VALUES), xt.unique_inverse(VALUES)],
    "limits": lambda: [xt.finfo("float32"), xt.iinfo("int8"), xt.top_k(VALUES, 2)],
    "generators": lambda: [xt.random.default_rng(0)],
    "structures": lambda: [xt.tree.flatten({"w": 1, "b": [2, None]})[1]],
    "namespaces": lambda: [xt.namespace("numpy").fft, xt.namespace(xt.wrap(VALUES))],
    "batches": lambda: [batches([1, 2]), batches(iter([1, 2])), batches([1]).element_spec],
    "functions": lambda: [xt.sum, xt.nn.relu, xt.linalg.inv, xt.grad, xt.sparse.coo],
}


def errors():
    members = [getattr(module, name) for module in (xt, xt.types) for name in module.__all__]
    return [cls for cls in members if isinstance(cls, type) and issubclass(cls, xt.Error)]


def paths_in(data):
    """List the modules and names of ours that a pickle of protocol 2 spells out."""
    named = [text for opcode, text, _ in pickletools.genops(data) if opcode.name == "GLOBAL"]
    return [text.split() for text in named if text.startswith("crosstensor")]


@pytest.mark.parametrize("kind", OBJECTS)
def test_a_pickle_names_only_public_paths(kind):
    for x in OBJECTS[kind]():
        data = pickle.dumps(x, protocol=2)
        assert paths_in(data)
        for module, name in paths_in(data):
            assert "._" not in module
            assert name in import_module(module).__all__
        expected = xt.Array if type(x).__name__ == "Flat" else type(x)
        assert type(pickle.loads(data)) is expected


def test_each_class_in_types_calls_that_module_its_own():
    for name in xt.types.__all__:
        cls = getattr(xt.types, name)
        assert (cls.__module__, cls.__qualname__) == ("crosstensor.types", name)


def test_a_saved_pickle_loads_in_a_process_that_has_imported_nothing():
    in_fresh_process(f"""
        import pathlib, pickle
        saved = pickle.loads(pathlib.Path({str(SAVED)!r}).read_bytes())

        import crosstensor as xt
        assert [x.tolist() for x in saved["batches"]] == [[[0, 9, 9], [0, 1, 2]], [[0, 1]]]
        assert saved["view"].tolist() == [[0, 3], [1, 4], [2, 5]]
        assert saved["view"].ravel("K").tolist() == [0, 1, 2, 3, 4, 5]
        assert saved["dtype"] is xt.bfloat16 and saved["function"] is xt.nn.relu
        assert saved["shape"] == (2, None) and saved["top"].values.tolist() == [5, 4]
        assert isinstance(saved["error"], IndexError) and str(saved["error"]) == "no axis"
        assert saved["generator"].random() == xt.random.default_rng(7).random()
        assert xt.tree.unflatten(saved["structure"], "xy") == {{"w": "x", "b": ["y", None]}}
    """)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_an_array_comes_back_by_every_protocol(protocol):
    array = xt.wrap(make("numpy", VALUES, "float32"))
    check(xt.unwrap(pickle.loads(pickle.dumps(array, protocol))), "numpy", VALUES, "float32")


@pytest.mark.parametrize(
    "padded_shapes", [-1, {"a": [4]}, {"a": [None], "b": None}, ([None], None)], ids=str
)
def test_batches_keep_their_padding(padded_shapes):
    items = [{"a": np.arange(2), "b": np.ones(1)}, {"a": np.arange(3), "b": np.ones(1)}]
    given = xt.map_and_batch(dict, items, 2, padded_shapes=padded_shapes, padding_values={"a": 7})
    (batch,) = pickle.loads(pickle.dumps(given))
    assert batch["a"][0, :3].tolist() == [0, 1, 7]
    assert batch["a"].shape == (2, 4 if padded_shapes == {"a": [4]} else 3)
