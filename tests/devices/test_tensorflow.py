"""TensorFlow's device scopes, on two logical CPUs."""

import pytest

from natives import in_fresh_process


@pytest.mark.slow
@pytest.mark.needs("tensorflow")
def test_a_scope_is_followed_and_a_device_is_kept():
    in_fresh_process("""
        import numpy as np, crosstensor as xt
        from placements import two_cpus

        tf, host = two_cpus(), np.ones(3, "float32")
        xt.set_backend("tensorflow")
        outside = xt.ones(3)
        with tf.device("CPU:1"):
            made = [xt.ones(3), xt.asarray([1.0]), xt.to(host, "tf"), xt.arange(3), xt.eye(2)]
            made += [xt.add(outside, host), xt.ones_like(outside), xt.pad(outside, 1)]
            assert xt.device(xt.to(made[0], "cpu")) == "cpu"
        assert {x.device[-5:] for x in made} == {"CPU:1"}
        assert (xt.device(outside), xt.device(made[0])) == ("cpu", "cpu:1")
        assert xt.to(host, made[0]).device == xt.zeros(2, like=made[0]).device == made[0].device
        second = made[0]
        kept = [xt.to(second, "float64"), xt.to(second, copy=True), xt.astype(second, "int8")]
        kept += [xt.wrap(second).copy(), xt.linspace(0, 1, 3, like=second), xt.eye(2, like=second)]
        sparse = xt.to(xt.sparse.from_dense(outside), "cpu:1")
        kept += [sparse, xt.to(sparse, "float64"), xt.to_dense(sparse)]
        kept += [xt.zeros_like(second), xt.full_like(second, 2)]
        assert [xt.device(x) for x in kept] == ["cpu:1"] * len(kept)
        with tf.device("CPU:1"):
            assert xt.device(xt.to(outside, "cpu", "float64")) == "cpu"
        assert xt.exp(made[0]).device == tf.exp(made[0]).device
        assert xt.testing.conformance("tf", "linspace", device="cpu:1")[0].status == "passed"
    """)
