"""NumPy's functions on Arrays at their edges: dtypes, large integers, NaN, and bad input."""

import re

import numpy as np
import pytest

import crosstensor as xt
from arrays import array, assert_same
from crosstensor.shims import numpy as shim
from natives import BACKENDS, DIFFERENTIABLE, make, on
from sampling import is_among_one_in

NAN, INF = np.nan, np.inf
INPUTS = {
    "v": np.array([0.5, 2, -1, 3], "float32"),
    "x": np.array([[4, 1, 0], [2, 3, 0], [0, 0, 0]], "float32"),
    "n": np.array([4, NAN, -INF, 1, 2], "float32"),
    "i": np.array([3, 1, 0, 2], "int32"),
    "b": np.array([True, False, True, False]),
    "s": np.array([100, 100, -128, 7], "int8"),
    "u": np.array([200, 100, 50, 3], "uint8"),
    "t": np.array([1700000000, 1700000010, 1700000050, 1700000053], "int32"),
    "years": np.arange(2000, 2010, dtype="int32"),
}

# These compile or plan each call, so CI gives each of them a share of the calls.
SHARES = {"jax": 3, "pytensor": 4, "tensorflow": 2}

as_numpy_2 = pytest.mark.skipif(np.__version__ < "2.2", reason="an older NumPy is no guide here")


def listed(text):
    return [call.strip() for row in text.splitlines() for call in row.split(";") if call.strip()]


def names_for(call, convert):
    used = {name: convert(x) for name, x in INPUTS.items() if re.search(rf"\b{name}\b", call)}
    return {**used, "np": np, "nan": NAN, "inf": INF}


def assert_as_numpy(backend, text, *, rtol=2e-5, all_of_them=False):
    share = 1 if all_of_them else SHARES.get(backend, 1)
    wrong = []
    for call in listed(text):
        if not is_among_one_in(share, call):
            continue
        with np.errstate(all="ignore"):
            expected = eval(f"np.{call}", names_for(call, np.copy))
            try:
                actual = eval(f"np.{call}", names_for(call, lambda x: array(backend, x)))
                assert_same(actual, expected, backend, rtol)
            except Exception as error:
                wrong.append(f"{call}: {error!r:.300}")
    assert not wrong, "\n".join(wrong)


@as_numpy_2
def test_a_ufuncs_dtype_names_its_result(backend):
    calls = """
    equal(v + 1, 2, dtype=bool); less(v, 1, dtype=bool); isnan(n, dtype=bool)
    add.reduce(s[:2], dtype='int8'); add.accumulate(v, dtype='int64'); add.reduce(i, dtype=bool)
    """
    assert_as_numpy(backend, calls, all_of_them=True)
    calls = """
    add(s, s, dtype='int32'); multiply.reduce(u, dtype='uint8'); ldexp(v, i, dtype='float32')
    multiply.outer(s, s, dtype='float32'); maximum.reduce(v, dtype='int32')
    power(i, i - 1, out=i * 0, where=i > 0); divmod(i, 2, out=(i * 0, i * 0))
    """
    assert_as_numpy(backend, calls)


@as_numpy_2
def test_insert_trim_zeros_and_pinv_honour_their_arguments(backend):
    calls = """
    insert(v, b, 9); insert(v, slice(None, None, -1), i); trim_zeros(x); trim_zeros(x[::-1], 'f')
    linalg.pinv(x, hermitian=True)
    """
    assert_as_numpy(backend, calls, all_of_them=True)
    calls = """
    max(v[0], initial=2); max(b, where=~b, initial=False); tril(v); argwhere(v[0]); quantile(i, 1)
    average(x, (1, 0), x + 1); unique(x[:0], axis=0); choose(b, [v, 1]); geomspace(v[0], 8, 5)
    apply_along_axis(lambda row: row[0] * 0.6 if row[0] < 3 else 1, 1, x)
    logspace(v[:2], 2, 3, base=v[:2] + 1); linspace(v[0], 1, 1, retstep=True)
    """
    assert_as_numpy(backend, calls)


def test_nan_and_infinity_reach_only_what_they_reach_in_numpy(backend):
    calls = """
    gradient(n); convolve(i[:3] * 1.0, n[1:4:2]); nanmedian(n[:3]); linalg.cond(x * 0)
    """
    assert_as_numpy(backend, calls, all_of_them=True)
    calls = """
    gradient(n, [0, 2, 4, 6, 8]); gradient(n[[0, 3, 2, 4, 0]], [0, 1, 3, 4, 7]); linalg.cond(x, 1)
    convolve(v, [inf, 1, -inf]); convolve(v, [1, 2, nan], 'same'); correlate(n[2:], v, 'full')
    convolve(i, [inf, 1]); logaddexp2(n, n); digitize(v, n[[1, 0, 3]])
    """
    assert_as_numpy(backend, calls)


@as_numpy_2
def test_small_integers_overflow_only_where_they_do_in_numpy(backend):
    calls = "gradient(v, u); ravel_multi_index((u, u), (256, 256))"
    assert_as_numpy(backend, calls, all_of_them=True)
    calls = """
    gradient(u); unravel_index(u, (2, 300)); bincount(i * 0, u); diff(u, prepend=0); dot(2, u)
    fmod(s, 127); fmod(s, -3); fmod(s, 2.5); unwrap(i * 100, period=255); vander(u, 3)
    """
    assert_as_numpy(backend, calls)


@as_numpy_2
def test_large_integers_are_not_rounded_on_the_way_to_a_result(backend):
    calls = """
    round(i + 123456789, -1) - 123456000; gradient(t); gradient(v, t); histogram(t, 5)[0]
    digitize(t, [1700000005.5, 1700000050.0]); setdiff1d(t, [1700000010.0]) - t[0]
    """
    assert_as_numpy(backend, calls, all_of_them=True)
    calls = """
    histogram(t, 4, density=True)[0] * 1000; histogram(t, 3, (1700000001, 1700000052))[0]
    histogram(t, [1700000005.5, 1700000010.0, 1700000050.0])[0]; trapezoid(v, t)
    digitize(t, [1700000050.0, 1700000005.5], right=True)
    linspace(t[0], t[2], 6, dtype='int32') - t[0]; linspace(t[0], t[2], 6, retstep=True)[1]
    cov(t, i); corrcoef(t, v); interp(t[1:] - 3, t, v); nanstd(t); isin(t, [1700000010.0])
    convolve(t, [1.0, -1.0], 'valid'); unwrap(t, period=16) - t; polyfit(t, v, 1)[0]
    """
    assert_as_numpy(backend, calls)


def test_a_polynomial_is_fitted_to_years(backend):
    assert_as_numpy(backend, "polyfit(years, (years - 2000) ** 2, 2)", rtol=1e-4, all_of_them=True)


@on(*[name for name in BACKENDS if name != "jax"])
def test_functions_of_integers_work_in_doubles(backend):
    calls = """
    linalg.det(t.reshape(2, 2)); linalg.solve(t.reshape(2, 2), i[:2]); polyval([1.0, -1.7e9], t)
    linalg.lstsq(np.vander(years, 3), years % 7, rcond=None)[0]
    linalg.pinv(np.diag(v[:2] * [1, 1e-8])); average(t * [1, -1, 1, -1], 0, b * 0 + 1)
    """
    assert_as_numpy(backend, calls)


@on("jax")
def test_integers_that_would_be_rounded_are_refused_without_doubles(backend):
    with pytest.raises(xt.ConversionError, match="x64"):
        np.polyval([1.0, -1.7e9], array(backend, INPUTS["t"]))
    with pytest.raises(xt.ConversionError, match="x64"):
        np.linalg.det(array(backend, INPUTS["t"].reshape(2, 2)))


BAD_VALUES = """
unravel_index(i + 4, (2, 3)); histogram(n); nanargmin(n[1:2]); digitize(v, v)
ravel_multi_index((i, i), (3, 4)); choose(i - 1, [v, v, v]); average(v, weights=i - 1.5)
histogram(v, v); cov(v, aweights=v); nanquantile(n, v); nanargmax(np.stack([n, n]), 0)
histogram(v, range=(v[1], v[0])); geomspace(i, 2, 3)
"""
BAD_ARGUMENTS = """
add(v, v, dtype='int32'); equal(i, i, dtype='int32'); add(v, 1, out=v, where=i); sum(v, where=i)
sum(v[0], where=b); sum(v, out=v); copyto(i, 0.5); concatenate([v, v], dtype='int32'); cbrt(v * 1j)
ldexp(v, v); add.accumulate(v[0]); partition(v, 7); array_split(v, -1); vsplit(v, 2); rot90(v, 0)
block([[v], v]); convolve(x, v); vander(v, -1); linspace(0, v, -1); polyder(v, -1); resize(v, -1)
gradient(v[:1]); gradient(v, v[:2]); gradient(b); ediff1d(i, 0.5); fill_diagonal(v, 1); ix_(x)
diag_indices_from(x[:2]); tril_indices_from(x[None]); insert(v, 1.5, 0); insert(v, [-5], 0)
insert(s, 0, 300); trim_zeros(v, 'front'); select([i], [v]); place(v, b[:2], 1); putmask(i, b, v)
put_along_axis(x, i[1:3], 0, 1); lexsort((v[:1], i)); cross(x, v[:1]); linalg.outer(x, v)
linalg.multi_dot([x, v[:3], v[:3]]); linalg.norm(x[None], axis=(0, 1, 2)); rollaxis(x, 0, -3)
linalg.pinv(x, 0.1, rtol=0.1); meshgrid(v, v, indexing='yx'); fft.fft(v, -1); sort(v, kind='fast')
pad(v, 1, 'edge', constant_values=0); histogram(x, weights=x.ravel()); unravel_index(v, (2, 3))
lib.stride_tricks.sliding_window_view(v, -1); compress(x > 0, v); copy(v, 'Z'); isposinf(v * 1j)
"""


def raised_by_numpy(call):
    try:
        eval(f"np.{call}", names_for(call, np.copy))
    except (ValueError, TypeError, IndexError, ArithmeticError) as error:
        return type(error)
    raise AssertionError(f"NumPy takes {call}")


@as_numpy_2
@on("numpy", "torch")
def test_arguments_that_numpy_refuses_are_refused(backend):
    for call in listed(BAD_ARGUMENTS):
        raised_by_numpy(call)
        with pytest.raises((ValueError, TypeError, IndexError, OverflowError)):
            print(call, eval(f"np.{call}", names_for(call, lambda x: array(backend, x))))


def test_values_that_numpy_refuses_are_refused(backend):
    calls = listed(BAD_VALUES)
    for call in calls if backend in ("numpy", "torch") else calls[:4]:
        with pytest.raises(raised_by_numpy(call)):
            print(call, eval(f"np.{call}", names_for(call, lambda x: array(backend, x))))


@pytest.mark.parametrize(
    ("function", "good", "bad"),
    [
        (lambda x: shim.unravel_index(x.astype("int32"), (2, 3))[0], [5, 1], [7, 1]),
        (lambda x: shim.histogram(x, 2)[0], [1, 2, 4], [1, 2, NAN]),
        (lambda x: shim.nanargmin(x), [NAN, 1], [NAN, NAN]),
        (lambda x: shim.digitize(x, x), [3, 2, 1], [1, 3, 2]),
    ],
    ids=["unravel_index", "histogram", "nanargmin", "digitize"],
)
@on("jax", "tensorflow")
def test_values_that_numpy_refuses_are_refused_under_jit(backend, function, good, bad):
    compiled = xt.jit(function)
    expected = xt.unwrap(function(array("numpy", good, "float32")))
    assert_same(compiled(array(backend, good, "float32")), expected, backend)
    with pytest.raises(ValueError, match=r"range|NaN|bins"):
        compiled(array(backend, bad, "float32"))


def test_a_masked_write_leaves_the_other_integers_exact(backend):
    a = array(backend, INPUTS["t"])
    np.putmask(a, [True, False, False, False], 0.5)
    np.subtract.at(a, [0], array(backend, [3], "uint8"))
    assert a.tolist() == [-3, *INPUTS["t"][1:]]


class Stranger:
    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return "its turn"

    def __array_function__(self, function, types, args, options):
        return "its turn"


class Quantity(Stranger, np.ndarray):
    pass


@on("numpy", "torch")
def test_another_class_with_numpys_protocols_has_its_turn(backend):
    a = array(backend, [1.0, 2.0])
    for other in (Stranger(), np.ones(2).view(Quantity)):
        assert np.add(a, other) == "its turn"
        assert np.gcd(a, other) == "its turn"
        assert np.add(a, 1, out=other) == "its turn"
        assert np.concatenate([a, other]) == "its turn"


@on(*DIFFERENTIABLE)
def test_a_value_that_fills_or_starts_keeps_its_gradient(backend):
    def total(p):
        holes = p * 0 + np.array([NAN, INF, 1], "float32")
        ones = np.ones_like(holes)
        return (
            np.pad(ones, 1, constant_values=p).sum()
            + np.pad(ones, (1, 2), constant_values=(p, 10 * p)).sum()
            + np.nan_to_num(xt.stop_gradient(holes), nan=100 * p, posinf=1000 * p).sum()
            + np.max(ones, initial=10000 * p)
        )

    assert xt.grad(total)(array(backend, 2, "float32")).item() == 11123


@on("torch", "tensorflow")
def test_elements_that_are_left_out_put_no_nan_into_a_gradient(backend):
    x = make(backend, [0.0, 2.0], "float32")
    divided = xt.portable(lambda x: np.divide(1, x, out=np.zeros_like(x), where=x != 0).sum())
    assert xt.wrap(xt.grad(divided)(x)).tolist() == [0, -0.25]
    x = make(backend, [1.0, NAN, 3.0], "float32")
    assert xt.wrap(xt.grad(xt.portable(np.nanvar))(x)).tolist() == [-1, 0, 1]


def test_a_weighted_histogram_has_the_dtype_of_its_weights():
    counts = np.histogram(xt.wrap(np.ones(2)), 1, weights=xt.wrap(np.float32([1, 2])))[0]
    assert counts.dtype == "float32"
    assert counts.tolist() == [3]


@on("torch")
def test_the_density_of_doubles_is_in_doubles(backend):
    x = xt.wrap(xt.to(np.array([0.5]), backend))
    assert np.histogram(x, [0, 3], density=True)[0].tolist() == [1 / 3]


@as_numpy_2
@pytest.mark.filterwarnings("ignore:Degrees of freedom")
def test_a_variance_without_freedom_is_infinite(backend):
    calls = "var(v, ddof=4); std(x, 0, ddof=5); var(v, ddof=2); cov(x, ddof=3); cov(x, ddof=2)"
    assert_as_numpy(backend, calls, all_of_them=True)


def test_interp_takes_infinite_points_and_refuses_nan(backend):
    places = array(backend, [-INF, -1, 0.5, 2, INF], "float32")
    values = array(backend, [1, 2, 3, 4], "float32")
    found = np.interp(places, array(backend, [-INF, 0, 1, INF], "float32"), values)
    assert found.tolist() == [1, 2, 2.5, 3, 4]
    if backend not in ("dask", "pytensor"):  # These have no values to check.
        with pytest.raises(ValueError, match="xp has NaN"):
            np.interp(places, array(backend, [0, 1, 2, NAN], "float32"), values)


def test_float32_is_compared_with_edges_in_doubles(backend):
    values = np.array([0.1, 0.7, 0.3, 0.9], "float32")
    edges = [0, 0.1, 0.3, 0.7, 0.9]
    x = array(backend, values)
    assert np.histogram(x, edges)[0].tolist() == np.histogram(values, edges)[0].tolist()
    assert np.digitize(x, edges, True).tolist() == np.digitize(values, edges, True).tolist()
    assert np.searchsorted(edges, x).tolist() == np.searchsorted(edges, values).tolist()


def test_trapezoid_adds_large_neighbours_exactly(backend):
    large = 2**30 if backend == "jax" else 2**62
    heights = array(backend, [large + 1, -large, large + 3], "int32" if large < 2**31 else "int64")
    assert float(shim.trapezoid(heights)) == 2


def test_there_is_no_quantile_of_nothing(backend):
    with pytest.raises(IndexError, match="no elements"):
        np.quantile(array(backend, np.zeros((0, 2), "float32")), 0.5, axis=0)


@on("jax")
def test_fft_refuses_integers_that_it_would_round(backend):
    with pytest.raises(xt.ConversionError, match="would round"):
        np.fft.fft(array(backend, INPUTS["t"]))


@on("tensorflow")
def test_argpartition_takes_an_unknown_length(backend):
    tf = pytest.importorskip("tensorflow")
    order = xt.portable(lambda x: x.argpartition(1))
    compiled = tf.function(order, input_signature=[tf.TensorSpec([None])])
    assert compiled(make(backend, INPUTS["v"])).numpy()[1] == 0


@on("numpy", "torch")
def test_the_density_of_half_precision_values_has_the_default_float(backend):
    values = np.array([-1, 0.5, 2, 3], "float16")
    density, _ = np.histogram(array(backend, values), [-2, 0, 1, 9], density=True)
    assert density.dtype == {"numpy": "float64", "torch": "float32"}[backend]
    assert density.tolist() == [1 / 8, 1 / 4, 1 / 16]
