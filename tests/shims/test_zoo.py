"""Gluon's model zoo gives MXNet's outputs without MXNet. THOROUGH=1 takes every family."""

from pathlib import Path

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims.mxnet import gluon
from natives import HELPERS, framework, on, run_python
from sampling import THOROUGH, one_in
from shim_blocks import randomise
from shim_zoo import FAMILIES

NAMES = list(FAMILIES) if THOROUGH else ["mobilenet_v2_0_25", "resnet18_v1", "squeezenet1_1"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    mx, folder = framework("mxnet"), tmp_path_factory.mktemp("zoo")
    for name in NAMES:
        net, side = getattr(mx.gluon.model_zoo.vision, name)(), FAMILIES[name][1]
        images = np.random.default_rng(0).normal(size=(1, 3, side, side)).astype("float32")
        randomise(net, mx.nd.array(images))
        net.hybridize()
        logits = net(mx.nd.array(images)).asnumpy()
        assert logits.std() > 0.05
        net.export(str(folder / name))
        net.save_parameters(str(folder / f"{name}.params"))
        np.save(folder / f"{name}-images.npy", images)
        np.save(folder / f"{name}-logits.npy", logits)
    return folder


@pytest.mark.slow
@pytest.mark.needs("mxnet")
@on(*("numpy", "torch", "jax", "tensorflow", "paddle")[: 5 if THOROUGH else 2])
def test_a_network_runs_from_its_symbol_and_from_its_source(backend, folder):
    sources = Path(framework("mxnet").gluon.model_zoo.vision.__file__).parent
    result = run_python(HELPERS / "shim_zoo.py", folder, sources, backend, *NAMES)
    assert result.returncode == 0, result.stderr[-3000:]
    print(result.stdout)
    rows = [line.split() for line in result.stdout.splitlines()]
    assert [name for name, *_ in rows] == NAMES
    assert all(float(error) < 1e-4 for _, *errors in rows for error in errors), rows


@pytest.mark.needs("mxnet")
def test_the_shims_networks_have_the_parameters_of_mxnets():
    def described(gluon, name):
        with gluon.Block(prefix="net_").name_scope():
            net = gluon.model_zoo.vision.get_model(name, classes=7)
        return {
            path: (p.name, p.shape, p.grad_req)
            for path, p in net._collect_params_with_prefix().items()
        }

    theirs = framework("mxnet").gluon
    names = sorted(theirs.model_zoo.model_store._model_sha1)
    assert names == sorted(gluon.model_zoo.vision._by_name._BY_FILE_NAME)
    for name in one_in(3, names):
        assert described(gluon, name) == described(theirs, name), name


def test_pretrained_weights_are_read_from_disk(tmp_path):
    vision = gluon.model_zoo.vision
    net = vision.mobilenet0_25(classes=2)
    net.initialize()
    net(np.ones((1, 3, 32, 32), "float32"))
    net.save_parameters(tmp_path / "mobilenet0.25-0123abcd.params")
    twin = vision.get_model("MobileNet0.25", pretrained=True, root=tmp_path, classes=2)
    np.testing.assert_equal(xt.parameters(twin), xt.parameters(net))
