"""xt.testing, and the pytest plugin."""

import textwrap

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.testing import assert_close, compare
from natives import BACKENDS, make, run_python


def test_equal_tensors_of_any_two_backends_are_close(source, target):
    values = [1 / 3, np.nan, np.inf]
    assert_close(make(source, values, "float32"), make(target, values, "float32"))
    with xt.use(source):
        defaults = [xt.asarray(values), xt.sum(xt.asarray([200, 100], dtype="uint8"))]
    with xt.use(target):
        assert_close(defaults, (xt.asarray(values), xt.sum(xt.asarray([200, 100], dtype="uint8"))))


DIFFERENCES = {
    "a value": (
        lambda x: ({"a": [x]}, {"a": [[1, 2.001]]}),
        r"at \['a'\]\[0\]: 1 of 2 .* at \(1,\)",
    ),
    "a scalar": (lambda x: (xt.sum(x), 4), "3.0 where 4 is expected"),
    "NaN": (lambda x: (x, [1, np.nan]), "where nan is expected"),
    "a shape that would broadcast": (lambda x: (x, [[1, 2]]), r"shape \(2,\) where \(1, 2\)"),
    "a width": (
        lambda x: (xt.to(x, "float16"), np.array([1, 2], "float32")),
        "dtype float16 where",
    ),
    "a kind": (lambda x: (x, np.array([1, 2], "int32")), "dtype float32 where int32"),
    "keys": (lambda x: ({"a": x}, {"b": x}), r"\['b'\] are missing, and \['a'\] are not"),
    "a length": (lambda x: ([x], [x, x]), r"\[1\] are missing"),
    "a tensor and a dict": (lambda x: (x, {"a": x}), "where a dict is expected"),
    "other leaves": (lambda x: ([x, "cat"], [x, "dog"]), "'cat' where 'dog'"),
}


@pytest.mark.parametrize("case", DIFFERENCES)
def test_each_difference_is_located(backend, case):
    pair, message = DIFFERENCES[case]
    with pytest.raises(AssertionError, match=message):
        assert_close(*pair(make(backend, [1, 2], "float32")))


def test_tolerances_follow_the_dtype_unless_given():
    assert_close(np.array([1.001], "float16"), [1.0])
    assert_close(np.array([1.001]), [1.0], rtol=0.01)
    assert_close(np.array([10]), [11], atol=1)
    for pair in [(np.array([1 + 1e-8]), [1.0]), (np.array([2**62], "uint64"), [2**62 + 1])]:
        with pytest.raises(AssertionError):
            assert_close(*pair)
    with pytest.raises(ValueError, match="no tolerance"):
        assert_close(1, 1, rtol=-1)


@pytest.mark.needs("scipy")
def test_a_sparse_tensor_is_compared_by_its_values(backend):
    assert_close(xt.sparse.coo([[0, 1]], [2.0], (1, 2)), [[0, 2]])


def test_heavily_shared_nests_are_compared_quickly():
    nest = np.ones(1)
    for _ in range(60):
        nest = [nest, nest]
    with pytest.raises(AssertionError, match="dtype float32"):
        assert_close(xt.to(nest, "float32"), nest)


@pytest.mark.needs(*BACKENDS)
def test_compare_finds_where_native_operators_part():
    x = np.array([[1, 2]], "int32")
    portable = compare(lambda x, axis: xt.sum(xt.multiply(x, 0.5), axis=axis), x, 1)
    assert portable
    assert [xt.backend_of(result) for result in portable.results.values()] == [*BACKENDS, "dask"]

    native = compare(lambda x: x * 0.5, x)
    assert not native
    assert native.reference == "numpy"
    assert list(native.errors) == ["tensorflow"]
    assert "mxnet       dtype int32 where float64 is expected" in str(native)
    assert "jax         agrees" in str(native)


@pytest.mark.needs("torch")
def test_compare_gives_each_backend_its_own_copy():
    def doubled(x):
        x *= 2
        return x

    x = np.ones(2)
    assert compare(doubled, x, backends=["np", " PyTorch"])
    assert x.tolist() == [1, 1]
    with pytest.raises(xt.BackendError, match="did you mean"):
        compare(doubled, x, backends=["troch"])


def run_project(folder, source, *options):
    (folder / "test_project.py").write_text(textwrap.dedent(source))
    return run_python("-m", "pytest", "-v", *options, cwd=folder).stdout


@pytest.mark.needs("jax")
def test_the_fixture_runs_a_test_on_each_chosen_backend(tmp_path):
    source = """
        import pytest, crosstensor as xt

        def test_selected(backend):
            assert xt.backend_of(xt.zeros(1)) == backend

        @pytest.mark.xt_gap("JAX", "mx", reason="32 bits")
        def test_wide(backend):
            assert xt.dtype(xt.zeros(1)) == xt.float64

        @pytest.mark.xt_gap("numpy", reason="closed since")
        def test_stale(backend):
            assert xt.get_backend() == backend
    """
    report = run_project(tmp_path, source, "--xt-backends=np, jax")
    for line in ["test_selected[jax] PASSED", "test_wide[jax] XFAIL", "test_stale[numpy] FAILED"]:
        assert line in report
    assert "1 failed, 4 passed, 1 xfailed" in report
    assert "did you mean 'torch'" in run_project(tmp_path, source, "--xt-backends=troch")
    collected = run_project(tmp_path, source, "--collect-only")
    assert all(f"test_selected[{name}]" in collected for name in xt.available_backends())


def test_the_plugin_changes_nothing_in_another_project(tmp_path):
    source = """
        import sys, pytest

        class TestOwnFixture:
            @pytest.fixture
            def backend(self):
                return "sqlite"

            def test_it(self, backend):
                assert backend == "sqlite"

        @pytest.mark.parametrize("backend", ["redis"])
        def test_own_parameter(backend):
            assert backend == "redis"

        def test_nothing_is_imported():
            assert "crosstensor_pytest" in sys.modules
            assert not {"crosstensor", "numpy"} & set(sys.modules)
    """
    assert " 3 passed" in run_project(tmp_path, source, "-p", "no:hypothesispytest")


def test_compare_passes_a_sound_function_through_every_check(backend):
    def sound(weights, ids):
        return xt.tanh(xt.take(weights["w"], ids)), "name"

    weights, ids = {"w": np.float32([0.3, -0.7])}, np.int32([1, 1, 0])
    checks = "gradients, VMAP,memory" if backend in ("torch", "pytensor") else "all"
    report = compare(sound, weights, ids, backends=backend, checks=checks)
    assert report, report


@pytest.mark.needs("torch")
def test_compare_finds_a_wrong_rule_a_kink_and_shared_memory():
    wrong = xt.custom_vjp(xt.sin)
    wrong.defvjp(lambda x: (xt.sin(x), None), lambda _, g: (g,))
    x = np.float32([1.0, 0.0])
    found = lambda fn, check: compare(fn, x, backends="torch", checks=check).differences["torch"][0]
    assert found(wrong, "gradients").startswith("gradients: the gradient by args[0] is ")
    assert "no slope by args[0]" in found(xt.abs, "gradients")
    assert found(lambda x: x[:1], "memory") == "memory: a result shares memory with an argument"


@pytest.mark.needs("jax")
def test_compare_finds_a_function_that_gives_another_result_under_jit():
    calls = []

    def counting(x):
        calls.append(x)
        return x * len(calls)

    report = compare(counting, np.float32([1]), backends="jax", checks="jit")
    assert report.differences["jax"][0].startswith("jit: 1 of 1 values differ")


def test_compare_refuses_a_check_that_it_lacks():
    with pytest.raises(ValueError, match="did you mean 'gradients'"):
        compare(xt.exp, np.ones(1), checks="gradient")


@pytest.mark.needs("torch")
def test_assert_close_may_look_at_a_tensor_that_is_being_differentiated():
    def checked_square(x):
        xt.testing.assert_close(x, 3.0)
        return x * x

    with xt.use("torch"):
        assert xt.grad(checked_square)(3.0) == 6
