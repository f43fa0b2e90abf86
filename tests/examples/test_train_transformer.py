"""From one seed, the transformer learns the same on every backend."""

from functools import cache
from itertools import islice

import numpy as np
import pytest

import crosstensor as xt
import train_transformer as example
from natives import DIFFERENTIABLE, ROOT, on, run_python
from sampling import THOROUGH

TEXT = (ROOT / "examples/karate_club.py").read_bytes()
STEPS = 50 if THOROUGH else 8


@cache
def learnt(backend):
    with xt.use(backend):
        *_, (weights, _) = steps = list(islice(example.train(TEXT, xt.random.key(0)), STEPS))
        sample = example.sample(weights, TEXT[: example.CONTEXT], xt.random.key(1), 5)
    return [loss for _, loss in steps], sample


@pytest.fixture(autouse=True)
def uncompiled_where_that_takes_minutes(backend, monkeypatch):
    if backend == "torch" and not THOROUGH:
        monkeypatch.setattr(example, "step", example.step.__wrapped__)


@on(*[name for name in DIFFERENTIABLE if name != "jax" and (name != "pytensor" or STEPS == 50)])
@pytest.mark.needs("jax")
@pytest.mark.slow
def test_the_losses_and_the_sample_are_those_of_jax(backend):
    (losses, sample), (expected, text) = learnt(backend), learnt("jax")
    assert expected[-1] < expected[0] - 0.5
    np.testing.assert_allclose(losses, expected, rtol=0, atol=1e-3)
    assert sample == text


@on("paddle")
@pytest.mark.slow
def test_the_command_draws_the_curve_and_prints_a_sample(backend, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSTENSOR_BACKEND", backend)
    result = run_python(example.__file__, "--steps", "3", "--output", tmp_path / "loss.png")
    assert result.returncode == 0, result.stderr
    assert "The loss fell from 5.5" in result.stdout
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")
