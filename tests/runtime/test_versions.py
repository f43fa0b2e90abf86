"""The releases that are supported, and the private names that a release may lose."""

import re
import tomllib

import numpy as np
import pytest

import crosstensor as xt
from crosstensor._base.versions import TESTED, is_too_old, release
from crosstensor.testing._suite import FUNCTIONS
from natives import ROOT, in_fresh_process, run_python
from sampling import THOROUGH, one_in


def test_the_extras_and_the_manual_state_the_tested_releases():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    manual = (ROOT / "docs/backends.md").read_text()
    for name, (floor, newest) in TESTED.items():
        assert (*release(extras[name][0].partition(">=")[2]), 0) == release(floor)
        assert re.search(rf"\| {floor} \| [\d.]+ \| {newest} \|", manual), name


@pytest.mark.parametrize(
    ("version", "expected"),
    [("2.4.1+cu121", True), ("2.5.0a0+git1", False), ("2.10.0", False), ("0.0.0", False)],
)
def test_a_release_is_compared_by_its_numbers(version, expected):
    assert is_too_old("torch", version) is expected


def test_cupy_has_a_floor_though_no_release_is_tested():
    assert [is_too_old("cupy", version) for version in ("14.0.1", "14.1.0")] == [True, False]


@pytest.mark.slow
@pytest.mark.needs("torch")
def test_a_release_below_the_floor_gives_one_clear_error():
    in_fresh_process("""
        import pytest, torch, crosstensor as xt
        torch.__version__ = "2.4.1"
        for use in (lambda: xt.exp(torch.ones(1)), lambda: xt.use("torch")):
            with pytest.raises(xt.BackendError, match="^torch 2.4.1 is too old.*2.5.0 or later"):
                use()
    """)


PRIVATE = {
    "tensorflow": [
        "tensorflow.__internal__:EagerTensor",
        "tensorflow.__internal__:get_enclosing_xla_context",
        "tensorflow.python.eager.record:could_possibly_record",
        "tensorflow.python.util._pywrap_util_port:IsMklEnabled",
    ],
    "torch": [
        "torch._C:_are_functorch_transforms_active",
        "torch.autograd.forward_ad:_current_level",
    ],
}
WITHOUT = """
import pkgutil, sys
import crosstensor as xt

backend, *names = sys.argv[1:]
import {backend}
found = [(pkgutil.resolve_name(name.partition(":")[0]), name.partition(":")[2]) for name in names]
kept = [getattr(*each) for each in found]
for each in found:
    delattr(*each)
xt.namespace(backend)
for each, value in zip(found, kept):  # The framework itself needs them.
    setattr(*each, value)
functions = {functions}
print([line for each in xt.testing.conformance(backend, functions) for line in each.failures])
print(xt.to(xt.grad(xt.square)(xt.to(xt.asarray(3.0), backend)), "numpy"))
"""


@pytest.mark.slow
@pytest.mark.parametrize("backend", PRIVATE)
def test_a_backend_works_without_its_private_names(backend):
    each_alone = [[name] for name in PRIVATE[backend]] if THOROUGH else []
    for names in [PRIVATE[backend], *each_alone]:
        script = WITHOUT.format(backend=backend, functions=[*one_in(9, FUNCTIONS), "nn.conv2d"])
        result = run_python("-c", script, backend, *names)
        assert result.stdout.split() == ["[]", "6.0"], result.stderr[-3000:]


@pytest.mark.needs("torch")
def test_any_supported_compiler_of_torch_gives_the_right_result():
    torch = pytest.importorskip("torch")
    x = xt.to(np.array([1.0, 4.0, 9.0]), "torch")
    compiled = torch.compile(lambda x: xt.broadcast_to(xt.diff(x * 2), (1, 2)), backend="eager")
    assert compiled(x).tolist() == [[6, 10]]
