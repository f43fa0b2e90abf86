"""The recurrent layers against torch's modules, and what they refuse."""

from functools import partial

import numpy as np
import pytest

import crosstensor as xt
from compilers import run_compiled
from crosstensor import nn
from natives import framework, gradients, make, on
from sampling import THOROUGH

close = partial(np.testing.assert_allclose, rtol=2e-5, atol=2e-5)

DEEP = {"num_layers": 2, "bidirectional": True}
# The kind, the module's options, the input's shape, and the lengths of its sequences.
NETWORKS = {
    "deep lstm": ("lstm", DEEP, (3, 2, 3), None),
    "projected lstm": ("lstm", {**DEEP, "proj_size": 2, "batch_first": True}, (2, 3, 3), None),
    "packed lstm": ("lstm", {"bidirectional": True, "bias": False}, (4, 3, 3), [2, 3, 1]),
    "lone lstm": ("lstm", {"batch_first": True}, (3, 3), None),
    "packed gru": ("gru", {**DEEP, "batch_first": True}, (2, 3, 3), [1, 3]),
    "lone gru": ("gru", {"bias": False, "bidirectional": True}, (3, 3), None),
    "packed rnn": ("rnn", {"nonlinearity": "relu", "num_layers": 2}, (3, 2, 3), [3, 2]),
    "rnn": ("rnn", {"bidirectional": True}, (3, 2, 3), None),
}


def drawn(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype("float32")


def small_weights(gates):
    return {"weight_ih_l0": drawn(2 * gates, 3), "weight_hh_l0": drawn(2 * gates, 2, seed=1)}


def by_module(module, x, states, lengths):
    """Return the results of torch's module, in a flat list."""
    rnn = framework("torch").nn.utils.rnn
    steps = x.shape[1 if module.batch_first else 0]
    if lengths:
        x = rnn.pack_padded_sequence(x, lengths, module.batch_first, enforce_sorted=False)
    output, last = module(x, (states[0] if len(states) == 1 else states) if states else None)
    if lengths:
        output, _ = rnn.pad_packed_sequence(output, module.batch_first, total_length=steps)
    return xt.tree.leaves((output, last))


@pytest.mark.needs("torch")
@pytest.mark.filterwarnings("ignore:LSTM with projections")  # torch's own module warns.
@pytest.mark.parametrize("network", NETWORKS)
def test_values_and_gradients_equal_those_of_the_module(backend, network):
    if backend in ("jax", "pytensor") and network != "rnn" and not THOROUGH:
        pytest.skip("the larger networks take long to compile; set THOROUGH")
    torch = framework("torch")
    kind, options, shape, lengths = NETWORKS[network]
    torch.manual_seed(0)
    module = getattr(torch.nn, kind.upper())(3, 4, **options)
    names = [name for name, _ in module.named_parameters()]
    x = torch.tensor(drawn(*shape), requires_grad=True)
    _, *like = by_module(module, x, (), lengths)
    states = tuple(torch.randn_like(each, requires_grad=True) for each in like)
    sources = [x, *states, *module.parameters()]
    expected = by_module(module, x, states, lengths)
    cotangents = [drawn(*y.shape, seed=1) for y in expected]

    def results(x, *rest):
        hx = rest[:2] if kind == "lstm" else rest[0]
        weights = dict(zip(names, rest[len(states) :], strict=True))
        given = {key: options[key] for key in ("batch_first", "nonlinearity") if key in options}
        return xt.tree.leaves(getattr(nn, kind)(x, hx, weights, lengths=lengths, **given))

    def weighed(*tensors):
        pairs = zip(results(*tensors), cotangents, strict=True)
        return xt.sum(xt.stack([xt.sum(xt.multiply(y, g)) for y, g in pairs]))

    arrays = [each.detach().numpy() for each in sources]
    actual = results(*[make(backend, array) for array in arrays])
    for ours, theirs in zip(actual, expected, strict=True):
        assert xt.shape(ours) == theirs.shape
        close(xt.to(ours, "numpy"), theirs.detach())
    if backend != "numpy":
        slopes = torch.autograd.grad(expected, sources, [torch.tensor(g) for g in cotangents])
        for ours, theirs in zip(gradients(backend, weighed, *arrays), slopes, strict=True):
            close(ours, theirs)


@on("torch", "tensorflow")
def test_padding_reaches_no_result_and_no_gradient(backend):
    # With a sequence of no steps, torch cannot pack the batch either.
    clean = drawn(3, 2, 3)
    spoilt = clean.copy()
    spoilt[2:, 0] = spoilt[:, 1] = np.nan
    first = drawn(1, 2, 2)

    def total(weights, x):
        output, last = nn.gru(x, first, weights, lengths=[2, 0])
        return xt.sum(output), last

    run = xt.value_and_grad(total, has_aux=True)
    weights = xt.to(small_weights(3), backend)
    expected, actual = [xt.to(run(weights, make(backend, x)), "numpy") for x in (clean, spoilt)]
    xt.tree.map(partial(close, equal_nan=False), actual, expected)
    close(actual[0][1][:, 1], first[:, 1])


def test_a_batch_may_be_empty(backend):
    x, weights = xt.to((drawn(0, 3, 3), small_weights(4)), backend)
    results = xt.tree.leaves(nn.lstm(x, None, weights, batch_first=True))
    assert [xt.to(y, "numpy").shape for y in results] == [(0, 3, 2), (1, 0, 2), (1, 0, 2)]


@on("jax", "tensorflow")
def test_a_graph_holds_one_step_however_long_the_sequence(backend):
    def size(steps):
        run = lambda x: nn.lstm(x, None, small_weights(4))[0]
        x = make(backend, drawn(steps, 2, 3))
        if backend == "jax":
            return len(str(framework("jax").make_jaxpr(run)(x)).split(" = "))
        graph = framework("tensorflow").function(run).get_concrete_function(x).graph
        return len(graph.get_operations())

    assert size(500) == size(5)


@on("numpy", "torch", "jax", "paddle")
def test_jit_takes_a_long_sequence(backend):
    run = lambda x, weights: nn.gru(x, None, weights)[1]
    arrays = drawn(300, 2, 3), small_weights(3)
    close(xt.to(xt.jit(run)(*xt.to(arrays, backend)), "numpy"), run(*arrays))


@on("torch", "tensorflow")
@pytest.mark.slow
def test_no_length_need_be_known(backend):
    def run(x, lengths, w_ih, w_hh):
        weights = {"weight_ih_l0": w_ih, "weight_hh_l0": w_hh}
        weights |= {f"{name}_reverse": weight for name, weight in weights.items()}
        output, (h, c) = nn.lstm(x, None, weights, lengths=lengths)
        return [output, h, c]

    arrays = [drawn(3, 2, 3), np.array([3, 1]), *small_weights(4).values()]
    tensors = [make(backend, array) for array in arrays]
    if backend == "torch":
        options = {"fullgraph": True, "backend": "eager", "dynamic": True}
        results = framework("torch").compile(run, **options)(*tensors)
    else:
        results = run_compiled(backend, run, tensors, knows_lengths=False)
    for ours, theirs in zip(results, run(*arrays), strict=True):
        close(xt.to(ours, "numpy"), theirs)


X = drawn(3, 2, 3)
WEIGHTS = small_weights(4)
STATE = drawn(1, 2, 2)


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"weights": [*WEIGHTS.values()]}, TypeError, "give a dict"),
        ({"weights": {}}, ValueError, "lack weight_ih_l0, weight_hh_l0"),
        ({"weights": WEIGHTS | {"bias_ih_l0": drawn(8)}}, ValueError, "lack bias_hh_l0"),
        (
            {"weights": WEIGHTS | {"weight_ih_l2": drawn(8, 2)}},
            ValueError,
            "place for 'weight_ih_l2'",
        ),
        ({"weights": small_weights(3)}, xt.ShapeError, r"weight_hh_l0 .* \(4 \* size, size\)"),
        ({"input": X[..., :2]}, xt.ShapeError, r"weight_ih_l0 .* give one of shape \(8, 2\)"),
        ({"input": X[None]}, xt.ShapeError, "input cannot have shape"),
        ({"hx": STATE}, TypeError, "give a pair"),
        ({"hx": (STATE, STATE[:, :1])}, xt.ShapeError, r"hx\[1\] .* \(1, 2, 2\)"),
        ({"lengths": [1, 2, 3]}, xt.ShapeError, "lengths cannot have shape"),
        ({"lengths": [1.0, 2.0]}, TypeError, "lengths are integers"),
        ({"lengths": [-1, 2]}, IndexError, "out of range"),
        ({"input": X[0], "lengths": [1]}, xt.ShapeError, "lone sequence"),
    ],
)
def test_a_mistake_is_named(change, error, words):
    with pytest.raises(error, match=words):
        nn.lstm(**{"input": X, "hx": None, "weights": WEIGHTS} | change)
