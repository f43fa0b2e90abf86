"""The check named "arrays": it passes on each backend, and it finds each kind of fault.

CI runs a sample. To run more: ./nox -s sweep
"""

import textwrap

import numpy as np
import pytest

import crosstensor as xt
from box_kernels import BoxFunctions
from boxes import box_backend
from crosstensor._runtime.registry import adapter_named
from crosstensor.testing._arrays import forms
from crosstensor.testing._arrays.calling import COMPILED, Caller, check_call
from crosstensor.testing._arrays.script import Line
from crosstensor.testing._arrays.twins import MismatchError, Twins
from natives import run_python
from sampling import THOROUGH

# How many programs CI and the sweep run. The backends that compile all they run take fewer.
COUNTS = {"jax": (12, 2000), "pytensor": (12, 500), "dask": (20, 1000), "numpy": (1000, 20_000)}


def arrays_check(backend, count):
    return xt.testing.conformance(backend, checks="arrays", programs=count)[0]


@pytest.mark.slow
def test_programs_on_arrays_give_numpys_results(backend):
    sample, whole = COUNTS.get(backend, (16, 5000))
    count = whole if THOROUGH else sample
    outcome = arrays_check(backend, count)
    assert outcome.failures == []
    assert outcome.passed >= count


def test_a_stranger_that_lacks_kernels_is_refused_programs_and_fails_none():
    with box_backend(functions=BoxFunctions):
        outcome = arrays_check("box", 100)
    assert outcome.failures == []
    assert outcome.status == "unsupported"
    assert outcome.passed > 10


def test_a_stale_view_is_found_and_shrunk_to_a_script(monkeypatch):
    monkeypatch.setattr(xt.Array, "T", property(lambda self: self.transpose().copy()))
    failure = next(text for text in arrays_check("numpy", 300).failures if ".T\n" in text)
    script = textwrap.dedent(failure.partition("\n")[2])
    function = script.partition("def f(")[2].partition("    return")[0]
    assert function.count("\n    ") <= 3
    assert run_python("-c", script).returncode == 0


def test_a_wrong_dtype_is_found(monkeypatch):
    monkeypatch.setattr(xt.Array, "astype", lambda self, dtype, **options: self.copy())
    assert any("has dtype" in text for text in arrays_check("numpy", 300).failures)


def test_no_backend_passes_by_refusing(monkeypatch):
    def refuse(self, index, value):
        raise xt.UnsupportedError("no writes")

    monkeypatch.setattr(xt.Array, "__setitem__", refuse)
    outcome = arrays_check("numpy", 50)
    assert "no writes" in outcome.unsupported
    assert outcome.failures[-1].startswith("the refusals of Array programs: ")


def twins_after(code, x, *, writes=False, precision=forms.Precision.EXACT):
    with xt.use("numpy"):
        twins = Twins(adapter_named("numpy"), reads_all=True)
        twins.give({"v0": x})
        twins.run(Line("v0" if writes else "v1", code, precision, writes))
    return twins


def test_an_error_of_numpys_must_be_raised(monkeypatch):
    assert isinstance(twins_after("v0[3]", np.ones(3)).error, IndexError)
    monkeypatch.setattr(xt.Array, "__getitem__", lambda self, index: self)
    with pytest.raises(MismatchError, match="goes through, where NumPy raises IndexError"):
        twins_after("v0[3]", np.ones(3))


def test_rounding_is_allowed_and_no_more(monkeypatch):
    def negated(error):
        monkeypatch.setattr(xt.Array, "__neg__", lambda self: self * -(1 + error))
        twins = twins_after("-v0", np.float32([1]), precision=forms.Precision.POINTWISE)
        return twins.expected["v1"].item()

    assert negated(2**-23) == -(1 + 2**-23)
    with pytest.raises(MismatchError, match="1 wrong of 1"):
        negated(1e-4)


def test_a_write_that_a_compiled_function_drops_is_found():
    def on_copies(function):
        return lambda *arrays: function(*[x.copy() for x in arrays])

    twins = twins_after("v0[0] = 5", np.zeros(2), writes=True)
    dropping = Caller("", on_copies, gives_arrays=True, compiles=True)
    with xt.use("numpy"):
        check_call(COMPILED[0], twins, [])
        check_call(dropping, twins, ["v0"])
        with pytest.raises(MismatchError, match="a write to the argument v0 is lost"):
            check_call(dropping, twins, [])
