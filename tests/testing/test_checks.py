"""The suite's further checks: they pass on each backend, and each can fail.

CI runs a sample. To run all of them: ./nox -s sweep
"""

import json
import textwrap

import pytest

import crosstensor as xt
from crosstensor.testing import _trials
from crosstensor.testing._suite import FUNCTIONS
from natives import HELPERS, framework, run_python
from sampling import THOROUGH, sampled

# How many functions each check takes, where a backend compiles all that it runs and where not.
SAMPLES = {
    "gradients": (1, 6),
    "jit": (1, 2),
    "vmap": (1, 6),
    "lengths": (1, 4),
    "memory": (1, 10),
}
COMPILING_ALL = ("jax", "pytensor")


def failures(outcomes):
    return [line for outcome in outcomes for line in outcome.failures]


@pytest.mark.slow
@pytest.mark.needs("scipy")
@pytest.mark.parametrize("check", SAMPLES)
def test_a_check_passes(backend, check):
    is_slow = backend in COMPILING_ALL or (backend, check) == ("torch", "jit")
    functions = sampled(FUNCTIONS, SAMPLES[check][not is_slow], backend, check)
    assert failures(xt.testing.conformance(backend, functions, checks=check)) == []


@pytest.mark.slow
def test_random_programs_give_numpys_results(backend):
    count = 1000 if THOROUGH else 10 if backend in COMPILING_ALL else 40
    (outcome,) = xt.testing.conformance(backend, checks="programs", programs=count)
    assert outcome.failures == []
    assert outcome.passed >= count


@pytest.mark.needs("jax")
def test_a_long_run_frees_jaxs_programs(monkeypatch):
    traces = []
    function = framework("jax").jit(lambda x: traces.append(x))
    function(1.0)
    monkeypatch.setattr(_trials, "_TRIALS_TO_FORGET", 5)
    xt.testing.conformance("jax", "eye")
    function(1.0)
    assert len(traces) == 2


@pytest.mark.slow
@pytest.mark.needs("torch")
def test_each_check_finds_the_flaw_that_the_values_do_not_show():
    result = run_python(HELPERS / "flawed.py")
    assert result.returncode == 0, result.stderr
    found = json.loads(result.stdout)
    assert found.pop("values") == []
    assert {check: bool(lines) for check, lines in found.items()} == dict.fromkeys(
        [*SAMPLES, "programs"], True
    )
    script = textwrap.dedent(found["programs"][0].partition("\n")[2])
    assert script.count(" = xt.") < 8
    assert run_python("-c", script.replace("'flawed'", "'torch'")).returncode == 0
