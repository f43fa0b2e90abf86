"""torch's autocast, transforms, tracers and distributed tensors, and devices that are not here."""

import warnings

import numpy as np
import pytest

import crosstensor as xt
from crosstensor._calls import memo
from crosstensor._runtime.registry import adapter_named
from natives import check, framework, in_fresh_process

pytestmark = pytest.mark.needs("torch")


@pytest.fixture
def torch():
    return framework("torch")


def recorded(call):
    """Return a call's result, and the name and the result of each kernel that it launches."""
    from torch.utils._python_dispatch import TorchDispatchMode

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            launched.append((str(function), function(*args, **kwargs or {})))
            return launched[-1][1]

    launched = []
    with Recorder():
        return call(), launched


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("layer_norm", lambda ones: ((3,), ones(3), ones(3))),
        ("linear", lambda ones: (ones(2, 3), ones(2))),
        ("batch_norm", lambda ones: (ones(3), ones(3))),
    ],
)
def test_under_autocast_a_layer_launches_what_torchs_own_does(torch, name, rest):
    x, others = torch.arange(6.0).reshape(2, 3).bfloat16(), rest(torch.ones)
    assert getattr(xt.nn, name)(x, *others).dtype == torch.float32
    with torch.autocast("cpu", cache_enabled=False):
        ours, our_kernels = recorded(lambda: getattr(xt.nn, name)(x, *others))
        theirs, kernels = recorded(lambda: getattr(torch.nn.functional, name)(x, *others))
    torch.testing.assert_close(ours, theirs)
    assert [name for name, _ in our_kernels] == [name for name, _ in kernels]


def test_indices_that_functionalize_has_yet_to_write_are_not_read(torch):
    def pick(x, indices):
        indices = indices.clone()
        indices[:1].sub_(100)
        return xt.take(x, indices)

    picked = torch.func.functionalize(pick)(torch.arange(5.0), torch.tensor([103, 1]))
    check(picked, "torch", [3, 1])


@pytest.mark.slow
def test_a_cast_reaches_the_shards_of_a_distributed_model():
    in_fresh_process("""
        import torch, crosstensor as xt
        from torch.distributed.tensor import Shard, distribute_tensor, init_device_mesh
        from torch.testing._internal.distributed.fake_pg import FakeStore

        torch.distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=2)
        model, mesh = torch.nn.Linear(4, 4, bias=False), init_device_mesh("cpu", (2,))
        weight = torch.nn.Parameter(distribute_tensor(model.weight, mesh, [Shard(0)]))
        model.weight = weight
        xt.to(model, "bfloat16")
        assert model.weight is weight and weight.requires_grad
        assert weight.dtype == weight.to_local().dtype == torch.bfloat16
        for result in (weight, xt.multiply(xt.exp(weight), 2), xt.ones_like(weight)):
            assert result.placements == (Shard(0),)
    """)


def normalised(x):
    return xt.nn.layer_norm(x, 3)


def test_a_traced_layer_norm_has_a_constant_shape_as_onnx_needs(torch):
    with warnings.catch_warnings(action="ignore"):
        traced = torch.jit.trace(normalised, torch.ones(2, 3))
    (node,) = traced.graph.findAllNodes("aten::layer_norm")
    lengths = list(node.inputs())[1].node().inputs()
    assert [length.node().kind() for length in lengths] == ["prim::Constant"]


def test_a_tracer_that_cannot_be_served_is_named(torch):
    with pytest.raises(xt.UnsupportedError, match=r"symbolic_trace.*torch\.export"):
        torch.fx.symbolic_trace(normalised)
    with pytest.raises(xt.UnsupportedError, match=r"jit\.script.*torch\.export"):
        torch.jit.script(normalised)


def test_gpu_means_the_current_one(torch, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 2)
    find = adapter_named("torch").inventory.find_device
    assert (find("gpu"), find("gpu:0")) == ("gpu:2", "gpu:0")


def test_no_double_reaches_a_device_that_has_none(torch, monkeypatch):
    """The meta device stands in for Apple's."""
    monkeypatch.setattr("crosstensor_adapters.torch.inventory._WITHOUT_DOUBLES", ("meta",))
    x = torch.empty(3, device="meta")
    memo.forget()
    results, kernels = recorded(
        lambda: [
            xt.linspace(0, 1, 5, like=x),
            xt.arange(0, 1, 0.25, like=x),
            xt.fft.fftfreq(2**24 + 1, like=x),
            xt.add(x, np.ones(3)),
        ]
    )
    memo.forget()
    assert all(each.is_meta and each.dtype == torch.float32 for each in results)
    tensors = [each for _, each in kernels if isinstance(each, torch.Tensor)]
    assert not any(each.is_meta and each.dtype == torch.float64 for each in tensors)


def test_integers_are_multiplied_without_the_kernel_that_accelerators_lack(torch):
    x = torch.empty((2, 2), dtype=torch.int64, device="meta")
    product, kernels = recorded(lambda: xt.matmul(x, x))
    assert product.shape == (2, 2)
    assert not any(".mm" in name for name, _ in kernels)


@pytest.mark.parametrize("is_transposed", [False, True])
def test_the_convolution_for_gpus_has_torchs_values_and_two_derivatives(torch, is_transposed):
    from crosstensor_adapters.torch import convolution

    window = xt.capabilities.Window(
        size=(2, 3), stride=(2, 1), dilation=(1, 2), padding=[(0, 0)] * 2
    )
    random = np.random.default_rng(0)
    x = torch.tensor(random.normal(size=(1, 4, 3, 5)), requires_grad=True)
    weight = torch.tensor(random.normal(size=(4, 2, 2, 3)), requires_grad=True)
    if is_transposed:
        convolve = lambda x, weight: convolution.convolve_transposed(x, weight, window, 2)
        expected = torch.conv_transpose2d(x, weight, None, (2, 1), 0, 0, 2, (1, 2))
    else:
        convolve = lambda x, weight: convolution.convolve(x, weight, window, [1, 0], 2)
        expected = torch.conv2d(x, weight, None, (2, 1), (1, 0), (1, 2), 2)
    torch.testing.assert_close(convolve(x, weight), expected)
    assert torch.autograd.gradcheck(convolve, (x, weight), fast_mode=True)
    assert torch.autograd.gradgradcheck(convolve, (x, weight), fast_mode=True)
    assert torch.backends.cudnn.allow_tf32
