"""The conformance suite on every backend: as it is, under compilers, and differentiated.

Compiling is slow, so by default only a sample of each function's cases runs under a compiler or on
JAX. To run all of them: ./nox -s sweep
"""

from functools import partial

import pytest

import crosstensor as xt
from compilers import run_compiled, traceable_cases
from crosstensor._cli.reports import cell
from crosstensor.testing._suite import FUNCTIONS
from crosstensor.testing._suite.running import cases_of, describe, fault_in
from natives import BACKENDS, DIFFERENTIABLE, framework, on
from sampling import one_in, sampled
from slopes import assert_right_gradients, smooth_cases
from support import SUPPORT

THROUGH_COMPLEX = [name for name, row in SUPPORT.items() if row["mxnet"] != "yes"]

each_function = pytest.mark.parametrize(
    "function",
    [
        pytest.param(f, marks=pytest.mark.needs(*["scipy"] * f.startswith("sparse.")))
        for f in FUNCTIONS
    ],
)


def test_the_suite_and_the_table_have_every_function():
    names = [name for name in dir(xt.namespace("numpy")) if name[0] != "_"]
    offered = {name for name in names if callable(getattr(xt, name))}
    modules = "fft", "linalg", "nn", "random", "sparse", "special"
    offered |= {f"{part}.{name}" for part in modules for name in getattr(xt, part).__all__}
    beyond = {"to", "to_dense", "constant_shape", "__array_namespace_info__"}
    beyond |= {"cond", "fori_loop", "scan", "while_loop"}
    assert set(FUNCTIONS) == (offered | beyond) - {"random.Generator", "random.default_rng"}
    assert list(SUPPORT) == FUNCTIONS


@on("jax")
@each_function
def test_results_on_jax_are_numpys(backend, function):
    """JAX compiles each op anew for each shape and dtype."""
    cases = sampled(cases_of(function, backend), 2, function)
    faults = [
        f"{describe(function, case)}: {fault}"
        for case in cases
        if (fault := fault_in(function, case, backend))
    ]
    assert cases
    assert faults == []
    assert SUPPORT[function][backend] == "yes"


@on(*[name for name in BACKENDS if name != "jax"])
@each_function
def test_results_are_numpys_or_the_table_says_why_not(backend, function):
    (outcome,) = xt.testing.conformance(backend, function)
    assert outcome.failures == []
    assert cell(outcome) == SUPPORT[function][backend]


def compiled_faults(backend, count, *, knows_lengths, functions, step=1):
    run, faults, ran = partial(run_compiled, backend, knows_lengths=knows_lengths), [], 0
    for function in one_in(step, functions):
        cases = traceable_cases(function, backend, knows_lengths)
        for case in sampled(cases, count, function, knows_lengths, step=step):
            ran += 1
            if fault := fault_in(function, case, backend, run):
                faults.append(f"{describe(function, case)}: {fault}")
    assert ran
    return faults


# The layers and the sparse functions are compiled and differentiated in tests of their own.
DENSE = [name for name in FUNCTIONS if not name.startswith(("nn.", "sparse."))]
PARTS = pytest.mark.parametrize("functions", [DENSE[i::16] for i in range(16)], ids=range(16))


@on("jax", "tensorflow", "torch")
@PARTS
@pytest.mark.slow
def test_compiled_results_are_numpys(backend, functions):
    count = 2 if backend == "tensorflow" else 1
    step = 4 if backend == "torch" else 1
    assert compiled_faults(backend, count, knows_lengths=True, functions=functions, step=step) == []


@on("tensorflow")
@PARTS
def test_results_are_numpys_when_lengths_come_at_run_time(backend, functions):
    assert compiled_faults(backend, 2, knows_lengths=False, functions=functions) == []


def has_gradient(function, backend):
    if backend in ("mxnet", "pytensor") and function in THROUGH_COMPLEX:
        return False
    if (backend, function) == ("pytensor", "while_loop"):
        return False  # The graph has none, and xt.grad takes it step by step.
    if (backend, function) == ("jax", "linalg.eig"):
        # Older releases have no derivative of eigenvectors.
        return framework("jax").__version_info__ >= (0, 7)
    return True


@on(*DIFFERENTIABLE)
@PARTS
def test_gradients_are_those_of_central_differences(backend, functions):
    count, step = (1, 3) if backend in ("jax", "pytensor") else (None, 1)
    cases = {f: list(smooth_cases(f, backend)) for f in functions if has_gradient(f, backend)}
    smooth = [function for function in cases if cases[function]]
    assert smooth
    for function in one_in(step, smooth):
        for case in sampled(cases[function], count, function, step=step):
            assert_right_gradients(backend, *case)


@on("pytensor")
def test_pytensor_refuses_a_gradient_through_complex_values(backend):
    with pytest.raises(TypeError, match="complex64"):
        assert_right_gradients(backend, *next(smooth_cases("fft.rfft", backend)))
