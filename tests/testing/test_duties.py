"""An adapter whose copy or `stop_gradient` does not do its job fails every run of the suite."""

import pytest

import crosstensor as xt
from boxes import Box, BoxAdapter, box_backend
from crosstensor.capabilities import Exchange, Functions, Transforms
from natives import framework


class Aliasing(Exchange):
    def copy(self, x):
        return Box(x.data)


class Taped(BoxAdapter):
    """Boxes around torch's tensors, whose autograd gives them gradients."""

    def dtype(self, x):
        return xt.dtype(x.data)

    def static_shape(self, x):
        return tuple(x.shape)

    def to(self, x, device, dtype):
        return Box(xt.astype(x.data, dtype))

    def to_numpy(self, x):
        return x.data.detach().numpy()

    def from_numpy(self, array):
        return Box(framework("torch").tensor(array))


class CastingConstants(Taped):
    def to(self, x, device, dtype):
        return Box(xt.astype(x.data.detach(), dtype))


class TransposingConstants(Taped):
    def swapaxes(self, x, axis1, axis2):
        return Box(x.data.detach().swapaxes(axis1, axis2))


class Autograd(Transforms):
    def vjp(self, function, primals, once):
        leaf = primals[0].data.detach().requires_grad_()
        outputs, extras = function([Box(leaf)])

        def pullback(cotangents):
            output = outputs[0].data
            if not output.requires_grad:
                return [None]
            return [Box(framework("torch").autograd.grad(output, leaf, cotangents[0].data)[0])]

        return outputs, extras, pullback


class WithoutDetach(Functions):
    def full(self, shape, value, dtype, device):
        return Box(xt.full(shape, value, dtype=dtype, like=framework("torch").ones(1)))


class Detaching(WithoutDetach):
    def detach(self, x):
        return Box(x.data.detach())


class Leaking(WithoutDetach):
    def detach(self, x):
        return Box(x.data.clone())


class Cloning(Exchange):
    def copy(self, x):
        return Box(x.data.clone())


class ThroughTheHost(Exchange):
    def copy(self, x):
        return self.load(self.adapter.to_numpy(x))


def failures(backend):
    outcomes = xt.testing.conformance(backend, "constant_shape")
    return [line for each in outcomes if each.function == "kernels" for line in each.failures]


def failures_of_taped(functions, exchange, adapter=Taped):
    with box_backend(adapter, functions=functions, exchange=exchange, transforms=Autograd):
        return failures("box")


def test_each_backend_does_its_duties(backend):
    assert failures(backend) == []


def test_a_copy_that_shares_memory_fails():
    with box_backend(exchange=Aliasing):
        assert "the copy that to(x, copy=True) makes: shares memory with x" in failures("box")


@pytest.mark.needs("torch")
def test_a_stranger_with_gradients_can_pass():
    assert failures_of_taped(Detaching, Cloning) == []


@pytest.mark.needs("torch")
@pytest.mark.parametrize("functions", [WithoutDetach, Leaking])
def test_a_gradient_that_is_not_stopped_fails(functions):
    (line,) = failures_of_taped(functions, Cloning)
    assert line.startswith("the gradient through stop_gradient(x): ")


@pytest.mark.needs("torch")
def test_a_copy_that_cuts_the_gradient_fails():
    found = failures_of_taped(Detaching, ThroughTheHost)
    assert found[0].startswith("the gradient through asarray(x, copy=True): ")
    assert found[0].endswith("it has 0.0 where 3.0 is expected")


@pytest.mark.needs("torch")
@pytest.mark.parametrize(
    ("adapter", "call"), [(CastingConstants, "to(x, "), (TransposingConstants, "swapaxes(")]
)
def test_a_protocol_that_cuts_the_gradient_fails(adapter, call):
    found = failures_of_taped(Detaching, Cloning, adapter)
    assert found[0].startswith(f"the gradient through {call}")
