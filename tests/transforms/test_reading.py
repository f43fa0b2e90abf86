"""Reading values while a gradient is being taken: what would cut it raises, and the rest works."""

import math
import operator
import pickle

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import keras_backend as K  # noqa: N812
from crosstensor.shims.mxnet.ndarray import NDArray
from natives import DIFFERENTIABLE, check, framework, gradients, make, on

differentiable = on(*DIFFERENTIABLE)
WAYS_OUT = r"xt\.stop_gradient.*has_aux.*xt\.bridge"

READS = {
    "float": float,
    "complex": complex,
    "math": math.sqrt,
    "item": lambda a: a.item(),
    "tolist": lambda a: a.tolist(),
    "tobytes": lambda a: a.tobytes(),
    "hash": lambda a: hash(a.sum()),
    "pickle": pickle.dumps,
    "asarray": np.asarray,
    "float64": np.float64,
    "dlpack": np.from_dlpack,
    "to": lambda a: xt.to(a, "numpy"),
    "to of a nest": lambda a: xt.to({"a": [xt.unwrap(a)]}, "numpy"),
    "like": lambda a: xt.asarray(a, like=np.ones(1)),
    "from_dlpack": lambda a: xt.from_dlpack(a, like=np.ones(1)),
    "constant_value": xt.constant_value,
    "K.eval": K.eval,
    "K.get_value": K.get_value,
    "asnumpy": lambda a: NDArray(xt.reshape(xt.unwrap(a), (1,))).asnumpy(),
    "asscalar": lambda a: NDArray(xt.reshape(xt.unwrap(a), (1,))).asscalar(),
}


def two(backend):
    return make(backend, 2, "float32")


def refusing(read):
    """Make a function that returns its argument, after a read of its square has raised."""

    def function(x):
        with pytest.raises(xt.ConversionError, match=WAYS_OUT):
            read(xt.wrap(x) * x)
        return x

    return function


@differentiable
@pytest.mark.parametrize("name", READS)
def test_a_read_of_what_is_being_differentiated_raises(backend, name):
    check(xt.grad(refusing(READS[name]))(two(backend)), backend, 1)


@on("torch", "jax", "tensorflow", "mxnet", "paddle")
def test_a_read_inside_portable_raises_under_the_frameworks_own_autograd(backend):
    for read in READS.values():
        portable = xt.portable(lambda x, read=read: refusing(read)(x).sum() * 3)
        (slope,) = gradients(backend, portable, np.float32([2]))
        assert slope == 3


@on("torch", "tensorflow")
@pytest.mark.parametrize(
    "transformed",
    [
        lambda f, x: xt.value_and_grad(f)(x),
        lambda f, x: xt.vjp(f, x),
        lambda f, x: xt.jvp(f, (x,), (x,)),
        lambda f, x: xt.jacobian(f)(x),
        lambda f, x: xt.hessian(f)(x),
        lambda f, x: xt.grad(lambda y: xt.grad(lambda z: z * f(y))(x))(x),
    ],
)
def test_every_kin_of_grad_refuses_a_read(backend, transformed):
    with pytest.raises(xt.ConversionError, match=WAYS_OUT):
        transformed(lambda x: x * float(xt.wrap(x)), two(backend))


@differentiable
def test_what_is_not_being_differentiated_can_be_read(backend):
    def function(x, other):
        a = xt.wrap(x)
        product = a * other
        constants = [
            xt.wrap(other) * 1,
            xt.stop_gradient(a),
            (a > 0).astype("float32") * 2,
            xt.ones_like(a) * 2,
            a.astype("int32"),
        ]
        for constant in constants:
            for read in READS.values():
                read(constant)
            assert float(constant) == 2
        return product

    check(xt.grad(function)(two(backend), two(backend)), backend, 2)


@on("torch", "tensorflow", "paddle", "pytensor")
def test_a_weight_that_is_closed_over_can_be_read(backend):
    module = framework(backend)
    trainable = {
        "torch": lambda: two(backend).requires_grad_(),
        "tensorflow": lambda: module.Variable(2.0),
        "paddle": lambda: module.to_tensor(2.0, stop_gradient=False),
        "pytensor": lambda: module.shared(np.float32(2)),
    }
    weight = xt.wrap(trainable[backend]())
    check(xt.grad(lambda x: x * float(weight * 3))(two(backend)), backend, 6)


@differentiable
def test_a_truth_an_int_and_a_text_have_no_gradient_to_lose(backend):
    def function(a):
        assert a
        assert "2." in repr(a)
        assert f"{a} {a:.2f}" == "2.0 2.00"
        return a * int(a)

    check(xt.grad(xt.portable(function))(two(backend)), backend, 2)


@differentiable
def test_auxiliary_data_can_be_read_afterwards(backend):
    @xt.portable
    def step(x):
        gradient, square = xt.grad(lambda x: (x * x, x * x), has_aux=True)(x)
        return float(gradient), float(square)

    assert step(make(backend, 3, "float32")) == (6, 9)


@on("torch")
def test_portable_reads_a_weight_where_nothing_is_recorded(backend):
    with framework(backend).no_grad():
        assert xt.portable(float)(two(backend).requires_grad_()) == 2


@on("torch", "tensorflow")
@pytest.mark.parametrize("way", ["statement", "function", "method"])
def test_every_way_to_put_an_element_into_numpy_has_one_outcome(backend, way):
    def stored(a):
        host = np.zeros(1)
        if way == "statement":
            host[0] = a
        elif way == "function":
            operator.setitem(host, 0, a)
        else:
            host.fill(a)
        return a * host[0]

    check(xt.portable(stored)(two(backend)), backend, 4)
    # NumPy puts an error of its own in front of any that `float` raises.
    with pytest.raises(ValueError, match=r"sequence|gradient") as caught:
        xt.grad(xt.portable(stored))(two(backend))
    assert isinstance(caught.value.__cause__ or caught.value, xt.ConversionError)


@differentiable
def test_a_sparse_tensor_does_not_leave_with_values_that_are_differentiated(backend):
    def function(values):
        matrix = xt.sparse.coo([[0, 1]], values, (2, 2))
        for read in (READS["to"], xt.constant_value):
            with pytest.raises(xt.ConversionError, match=WAYS_OUT):
                read(matrix)
        assert xt.constant_value(xt.stop_gradient(matrix))[0, 1] == 2
        return xt.sum(values)

    check(xt.grad(function)(make(backend, [2], "float32")), backend, [1])


@xt.custom_vjp
def sine_on_the_host(x):
    return xt.asarray(np.sin(xt.to(x, "numpy")), like=x)


sine_on_the_host.defvjp(
    lambda x: (sine_on_the_host(x), x),
    lambda x, g: (xt.asarray(np.cos(xt.to(x, "numpy")) * xt.to(g, "numpy"), like=x),),
)


@differentiable
def test_the_rules_of_a_custom_vjp_can_read(backend):
    for function in (sine_on_the_host, xt.portable(sine_on_the_host)):
        check(xt.grad(function)(two(backend)), backend, np.cos(2), rtol=1e-6)


@on("torch", "jax", "tensorflow", "paddle", "pytensor")
def test_a_rule_that_reads_has_no_second_derivative(backend):
    with pytest.raises(xt.ConversionError):
        xt.grad(xt.grad(sine_on_the_host))(two(backend))


@differentiable
def test_a_rule_that_reads_its_argument_has_a_forward_derivative(backend):
    def forward(x):
        host = xt.to(x, "numpy")
        return xt.asarray(np.sin(host), like=x), xt.asarray(np.cos(host), like=x)

    sine = xt.custom_vjp(lambda x: forward(x)[0])
    sine.defvjp(forward, lambda slope, g: (xt.multiply(slope, g),))
    x = two(backend)
    check(xt.jvp(sine, (x,), (x,))[1], backend, 2 * np.cos(2), rtol=1e-6)


ODD = np.float32([np.nan, 1, np.inf, -np.inf, np.nan])

WITH_A_GRADIENT = {
    "pad": (lambda x, t: xt.pad(x, (1, 2), constant_values=t), np.float32([1, 1]), 8, 3),
    "nan": (lambda x, t: xt.nan_to_num(x, nan=t, posinf=5, neginf=0), ODD, 10, 2),
    "infinities": (lambda x, t: xt.nan_to_num(x, posinf=t, neginf=t), ODD, 5, 2),
    "full": (lambda x, t: xt.full(3, t), ODD, 6, 3),
    "full_like": (xt.full_like, ODD, 10, 5),
    "linspace": (lambda x, t: xt.linspace(0, t, 3), ODD, 3, 1.5),
    "linspace from it": (lambda x, t: xt.linspace(t, 4, 3), ODD, 9, 1.5),
    "rfftfreq": (lambda x, t: xt.fft.rfftfreq(2, d=t, dtype="float32", like=x), ODD, 0.25, -0.125),
}


@differentiable
@pytest.mark.parametrize("name", WITH_A_GRADIENT)
def test_a_tensor_in_the_place_of_a_number_gets_its_gradient(backend, name):
    function, x, total, slope = WITH_A_GRADIENT[name]
    summed = lambda t: xt.sum(function(make(backend, x), t))
    for each in (summed, xt.portable(summed)):
        value, gradient = xt.value_and_grad(each)(two(backend))
        check(value, backend, total)
        check(gradient, backend, slope)


@on("numpy", "torch")
def test_a_tensor_replaces_nan_in_both_parts_of_a_complex_number(backend):
    x = make(backend, [complex(np.nan, 1), complex(3, np.nan)], "complex64")
    check(xt.nan_to_num(x, nan=two(backend)), backend, [2 + 1j, 3 + 2j], "complex64")


NEEDING_A_NUMBER = {
    "arange": lambda x, t: xt.arange(t),
    "slope": lambda x, t: xt.nn.leaky_relu(x, t),
    "epsilon": lambda x, t: xt.nn.layer_norm(x, (2,), eps=t),
    "order": lambda x, t: xt.linalg.vector_norm(x, ord=t),
}


@differentiable
@pytest.mark.parametrize("name", NEEDING_A_NUMBER)
def test_a_function_that_needs_a_number_refuses_one_that_is_differentiated(backend, name):
    x = make(backend, [1, -1], "float32")
    with pytest.raises(xt.ConversionError, match=WAYS_OUT):
        xt.grad(lambda t: xt.sum(NEEDING_A_NUMBER[name](x, t)))(two(backend))
