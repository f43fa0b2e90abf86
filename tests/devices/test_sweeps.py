"""The conformance cases on sharded arrays, on other devices, and in the frameworks' modes.

CI runs a sample. To run all of them: ./nox -s sweep
"""

import json

import pytest

from natives import HELPERS, run_python

pytestmark = pytest.mark.slow

# The backend, how many cases of a function are taken, and how many functions lie between two.
SWEEPS = {
    "sharded": ("jax", 1, 5),
    "rank_promotion": ("jax", 1, 7),
    "second_device": ("tensorflow", 1, 1),
    "autocast": ("torch", 99, 1),
    "meta": ("torch", 4, 1),
    "keras": ("torch", 2, 1),
}


def swept(sweep, count, step):
    result = run_python(
        HELPERS / "placements.py", sweep, count, step, env={"KERAS_BACKEND": "torch"}
    )
    assert result.returncode == 0, result.stderr[-3000:]
    faults, ran = json.loads(result.stdout)
    assert ran > 20
    return faults


@pytest.mark.parametrize(
    "sweep",
    [
        pytest.param(name, marks=pytest.mark.needs(row[0], *["tensorflow"] * (name == "keras")))
        for name, row in SWEEPS.items()
    ],
)
def test_results_are_right_and_lie_where_the_frameworks_own_would(sweep):
    faults = swept(sweep, *SWEEPS[sweep][1:])
    assert not faults, "\n".join(faults.values())


@pytest.mark.needs("torch")
def test_a_distributed_tensor_stays_one_wherever_torch_has_a_rule():
    torchs_own = ("sharding strategy", "Sharding propagation", "unhashable type: 'complex'")
    faults = swept("distributed", 1, 2)
    faults.pop("nn.scaled_dot_product_attention", None)  # Its causal mask is a plain tensor.
    assert [line for line in faults.values() if not any(s in line for s in torchs_own)] == []
