"""What an adapter gets by default, if it has a `vjp` and says nothing else of gradients."""

import numpy as np
import pytest

import crosstensor as xt
from boxes import Box, BoxAdapter, box_backend
from crosstensor.capabilities import Functions, Transforms, native
from natives import framework

pytestmark = pytest.mark.needs("torch")


class TorchInABox(BoxAdapter):
    def dtype(self, x):
        return xt.dtype(x.data)

    def to_numpy(self, x):
        return x.data.detach().numpy()

    def from_numpy(self, array):
        return Box(framework("torch").from_numpy(array))


def boxed(name):
    return native(lambda *boxes: Box(getattr(framework("torch"), name)(*[x.data for x in boxes])))


class FewFunctions(Functions):
    multiply = boxed("multiply")
    where = boxed("where")

    def full(self, shape, value, dtype, device):
        return self.adapter.from_numpy(np.full(shape, value, dtype.dtype))


class OnlyVjp(Transforms):
    def vjp(self, function, primals, once):
        leaves = [x.data.detach().requires_grad_() for x in primals]
        outputs, extras = function([Box(x) for x in leaves])

        def pullback(cotangents):
            ends, seeds = ([x.data for x in each] for each in (outputs, cotangents))
            return [Box(g) for g in framework("torch").autograd.grad(ends, leaves, seeds)]

        return outputs, extras, pullback


@pytest.fixture
def three():
    with box_backend(TorchInABox, functions=FewFunctions, transforms=OnlyVjp):
        yield xt.to(np.array(3, "float32"), "box")


def test_a_copy_keeps_the_gradient(three):
    copied = xt.to(three, copy=True)
    assert copied.data.data_ptr() != three.data.data_ptr()
    assert xt.grad(lambda x: xt.multiply(x, xt.to(x, copy=True)))(three).data == 6


def test_stop_gradient_raises(three):
    with pytest.raises(xt.UnsupportedError, match="detach"):
        xt.grad(lambda x: xt.multiply(x, xt.stop_gradient(x)))(three)


def test_a_custom_rule_is_not_passed_over(three):
    square = xt.custom_vjp(lambda x: xt.multiply(x, x))
    square.defvjp(lambda x: (square(x), None), lambda _, g: (g,))
    with pytest.raises(xt.UnsupportedError):
        xt.grad(square)(three)


def test_a_read_raises(three):
    with pytest.raises(xt.ConversionError, match="stop_gradient"):
        xt.grad(lambda x: xt.multiply(x, float(xt.wrap(x))))(three)
