"""NumPy's functions on Arrays, through its protocols and through the shim."""

import re

import numpy as np
import pytest

import crosstensor as xt
import numpy_calls
from arrays import array, assert_same, everywhere
from crosstensor.shims import numpy as shim
from natives import ROOT, check, make, on
from sampling import is_among_one_in

# These compile or plan each call, so CI gives each of them a share of the calls.
SHARES = {"jax": 6, "pytensor": 4, "dask": 3}
# What an older NumPy lacks, or does not dispatch.
NEWER = re.compile(
    r"(a(cos|sin|tan)[h2]?|pow|bitwise_invert|vecdot|permute_dims|unstack|concat|astype|trapezoid"
    r"|(linalg\.)?matrix_transpose|cumulative_\w+|(sort\(np\.)?unique_\w+"
    r"|linalg\.(outer|cross|diagonal|matmul|\w+_norm|svdvals|tensordot|trace|vecdot))\(|unique\(n"
)


def wrong_calls(module, backend, calls, *, writes=False):
    share = SHARES.get(backend, 1)
    wrong = {}
    for call in calls:
        if not is_among_one_in(share, call) or (np.__version__ < "2.1" and NEWER.match(call)):
            continue
        used = {
            name: x for name, x in numpy_calls.INPUTS.items() if re.search(rf"\b{name}\b", call)
        }
        ours = {name: array(backend, x) for name, x in used.items()} | {"np": module}
        theirs = {name: x.copy() for name, x in used.items()} | {"np": np}
        with np.errstate(all="ignore"):
            expected = eval(f"np.{call}", theirs)
            try:
                actual = eval(f"np.{call}", ours)
                assert_same(*((ours["x"], theirs["x"]) if writes else (actual, expected)), backend)
            except Exception as error:
                wrong[call] = f"{error!r:.200}"
    return wrong


def assert_none(wrong):
    assert not wrong, "\n".join(f"{call}: {error}" for call, error in wrong.items())


@everywhere
def test_numpys_own_functions_stay_on_the_backend(backend):
    calls = numpy_calls.READING + ([] if backend == "mxnet" else numpy_calls.COMPLEX)
    assert_none(wrong_calls(np, backend, calls))


@everywhere
def test_numpys_own_functions_write_to_an_array(backend):
    assert_none(wrong_calls(np, backend, numpy_calls.WRITING, writes=True))


@everywhere
def test_the_shim_makes_arrays_on_the_selected_backend(backend):
    assert_none(wrong_calls(shim, backend, numpy_calls.MAKING))


@on("numpy", "torch")
def test_the_shim_has_the_same_functions(backend):
    assert_none(wrong_calls(shim, backend, numpy_calls.READING + numpy_calls.COMPLEX))
    assert_none(wrong_calls(shim, backend, numpy_calls.WRITING, writes=True))


def offered():
    return {
        f"{prefix}{name}"
        for prefix, module in (("", shim), ("linalg.", shim.linalg), ("fft.", shim.fft))
        for name in module.__all__
        if getattr(getattr(module, name), "__module__", "").startswith("crosstensor._array.numpy")
    }


def test_every_function_is_called_here_and_named_in_the_manual():
    calls = " ".join(
        numpy_calls.READING + numpy_calls.COMPLEX + numpy_calls.WRITING + numpy_calls.MAKING
    )
    called = {*re.findall(r"[\w.]+(?=\()", calls.replace("np.", ""))}
    assert offered() - called == {"product", "round_", "row_stack", "trapz"}  # NumPy 1's spellings.
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs/numpy.md").read_text()))
    assert not {name.rpartition(".")[2] for name in offered()} - named


@on("numpy", "torch")
def test_a_missing_function_raises_and_is_named(backend):
    a = array(backend, [1, 2], "int32")
    for name, call in {
        "numpy.packbits": lambda: np.packbits(a),
        "gcd": lambda: np.gcd(a, a),
        "numpy.add.reduceat": lambda: np.add.reduceat(a, [0]),
        "numpy.subtract.reduce": lambda: np.subtract.reduce(a),
        "order='K'": lambda: np.ravel(np.einsum("i,j->ji", a, a), "K"),
    }.items():
        with pytest.raises(xt.UnsupportedError, match=name):
            call()
    with pytest.raises(AttributeError, match="'packbits'"):
        _ = shim.packbits


@on("torch")
def test_like_picks_the_backend_and_host_data_joins_it(backend):
    with xt.use("numpy"):
        a = array(backend, [1, 2], "float32")
        assert_same(np.zeros(2, like=a), np.zeros(2), backend)
        assert_same(shim.arange(2) * a, np.array([0.0, 2.0]), backend)


@pytest.mark.needs("scipy")
@on("torch", "tensorflow")
def test_scipys_special_functions_stay_on_the_backend(backend):
    from scipy import special

    values = np.array([0.5, 2], "float32")
    for function in (special.expit, special.digamma, special.gammaln):
        assert_same(function(array(backend, values)), function(values), backend)


@on("torch")
def test_a_write_into_a_native_tensor_is_refused(backend):
    x = make(backend, [1.0, 2.0])
    for call in (lambda: shim.exp(x, out=x), lambda: shim.copyto(x, 0)):
        with pytest.raises(TypeError, match="never a native tensor"):
            call()
    check(x, backend, [1, 2])


def test_the_shims_draws_are_numpys_and_refuse_to_be_frozen():
    values, expected = shim.arange(5), np.arange(5)
    shim.random.default_rng(3).shuffle(values)
    np.random.default_rng(3).shuffle(expected)
    assert values.tolist() == expected.tolist()
    with pytest.raises(xt.UnsupportedError, match="frozen"):
        xt.jit(lambda x: x + shim.random.rand(2))(np.ones(2))
