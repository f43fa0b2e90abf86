"""What is said of an adapter that misspells a kernel or a dtype, or lacks a required kernel."""

import warnings

import numpy as np
import pytest

import crosstensor as xt
from box_kernels import BoxFunctions
from boxes import box_backend
from crosstensor.capabilities import Functions, Layers, native, serves

MISTAKES = [
    ("functions", Functions, {"exponential": native(np.exp)}, "exponential.*mean 'exp'"),
    ("functions", Functions, {"log": native(np.log, {"flaot32"})}, "flaot32.*mean 'float32'"),
    (
        "functions",
        Functions,
        {"adds_in_sequence": {"prod"}, "prod": native(np.prod)},
        "'prod'.*sum",
    ),
    ("layers", Layers, {"softmx": serves({"float32"})(lambda *_: None)}, "softmx.*mean 'softmax'"),
]


@pytest.mark.parametrize(("capability", "base", "members", "message"), MISTAKES)
def test_a_misspelling_warns_and_fails_conformance(capability, base, members, message):
    with pytest.warns(UserWarning, match=message) as caught:
        misspelt = type("Misspelt", (base,), members)
    with box_backend(**{capability: misspelt}):
        to_dense, kernels = xt.testing.conformance("box", "to_dense")
    assert (to_dense.status, kernels.function, kernels.status) == ("passed", "kernels", "failed")
    assert kernels.failures == [str(warning.message) for warning in caught]


def test_right_declarations_and_helpers_get_no_warning():
    with warnings.catch_warnings(action="error"):

        class Right(Functions):
            exp = native(np.exp, {"float32"})
            _own = native(np.log)

            def helper(self):
                pass


def test_conformance_names_the_missing_kernels_without_failing():
    with box_backend(functions=BoxFunctions):
        kernels = xt.testing.conformance("box")[-1]
        assert len(xt.testing.conformance("box", "exp")) == 1
    assert (kernels.function, kernels.status) == ("kernels", "unsupported")
    named = set(kernels.unsupported[0].replace(",", "").split())
    assert {"log", "sin", "svd", "segment_sum"} <= named
    assert not {"add", "reshape", "square"} & named


def test_the_protocol_alone_fails_nothing():
    with box_backend():
        outcomes = xt.testing.conformance("box")
    assert [line for outcome in outcomes for line in outcome.failures] == []
    assert "reshape" in outcomes[-1].unsupported[0]


def test_no_built_in_adapter_has_a_misspelling(backend):
    assert [each.status for each in xt.testing.conformance(backend, "to_dense")] == ["passed"]
