"""NumPy's functions on inputs that are long or rare enough to take another way than the usual."""

import numpy as np
import pytest

import crosstensor as xt
from arrays import array, assert_same
from natives import on, read
from sampling import is_among_one_in

_DRAW = np.random.default_rng(0)
_NORMAL = _DRAW.standard_normal(5000, "float32")

INPUTS = {
    "v": _NORMAL,
    "x": _NORMAL.reshape(50, 100),
    "c": _NORMAL[:60].reshape(3, 4, 5),
    "tied": np.round(_NORMAL * 4),
    "gaps": np.where(_NORMAL > 1, np.nan, np.round(_NORMAL * 4)).astype("float32"),
    "i": _DRAW.integers(-50, 50, 5000, "int32"),
    "odd": np.float32([0, -0.0, 1.5, -7, 3e38, np.inf, -np.inf, np.nan]),
    "few": np.int32([3, -7, 20, 5]),
}

CALLS = """
histogram(tied, 8); histogram(gaps, [-3, 0, 0, 2]); histogram(i, 7, (-20, 29)); histogram(v[:9], 3)
histogram(i, [-0.5, 2.5, 49]); histogram(tied, 8, density=True); histogram(tied, 4, weights=v * v)
unique(tied); unique(gaps); unique(gaps, return_counts=True); unique(tied, return_inverse=True)
unique(tied, return_counts=True); unique(tied, True, True, True); unique(i, False, True, True)
intersect1d(gaps, tied + 9); setxor1d(gaps, tied + 9); setxor1d(few, few); intersect1d(i, few)
sort(np.partition(v, 70)[:70]); partition(x, (3, -2), 0)[[3, -2]]; partition(x, -1, None)[-1]
sort(np.argpartition(v, 70)[:70]); argpartition(x, 7)[:, 7]; argpartition(x, 9, None)[9]
pad(x, ((1, 0), (2, 3)), constant_values=((1, 2), (3, 4))); pad(x, (0, 2), constant_values=v[0])
pad(c, 1, constant_values=(5, 6)); pad(c, ((0, 0), (3, 1), (0, 4)), "reflect"); pad(c, 2, "edge")
pad(c, 7, "reflect"); pad(c, (0, 9), "wrap"); pad(few, (5, 0), "symmetric")
insert(few, [3, -1, 0, 4], [1, 2, 3, 4]); insert(c, [2, 0], 9, 1); insert(v, range(20), 0)
insert(few, [], []); delete(few, [3, -1, 0]); delete(few, []); delete(few, slice(None))
delete(c, slice(1, 3), 2); delete(c, -1, 1); delete(v, range(20)); delete(few, slice(3, 1))
linspace(v[0], v[1], 5000); linspace(v[0], 9.0, 5000, endpoint=False); linspace(v[0], v[1], 2)
max(x, 0, initial=2); min(x, initial=-9, keepdims=True); max(odd, initial=0); min(c, (), initial=0)
max(c[:0], 0, initial=1); max(x, 1, where=x < -2, initial=-9)
gradient(c); gradient(c, few.cumsum() * 1.5, axis=1); trapezoid(x, dx=0.5); trapezoid(v[:2])
convolve(v, v[:3], "same"); convolve(few, i, "valid"); correlate(v[:5], v[:9], "full")
convolve(v, v[:300] / 9); convolve(v, v[:17], "valid"); correlate(v, v[:1]); convolve(gaps, v[:5])
argsort(v); argsort(x.T, None); unique(gaps, return_inverse=True)
histogram(x, [-1, 0, 3], weights=x); iscomplex(v); lib.stride_tricks.sliding_window_view(few, 0)
trapezoid(i); delete(v, i > 0); nanmax(gaps.reshape(50, 100), (0, 1)); nanmax(odd[-1:])
linalg.multi_dot([x, x.T, x, v[:100]]); linalg.multi_dot([v[:4], c[0], c[1].T, c[2]])
fmod(odd, 2.5); fmod(odd[:5], odd[2] * 1e-30); fmod(i, 7); fmod(i, -1); fmod(few, few[::-1])
exp2(odd); logaddexp2(odd, odd[::-1]); logaddexp2(odd, odd); fmax(odd, 1); fmin(odd[:4], 1)
heaviside(odd, 0.5); heaviside(odd[:7], odd[1:]); ldexp(odd, few[1]); ldexp(odd / 9, few[1] * 20)
nansum(gaps); nansum(odd[:6]); nanmax(odd); nanmin(gaps.reshape(50, 100), 1)
lib.stride_tricks.sliding_window_view(c, (2, 3, 2), (1, 2, 1))
"""


@on("numpy", "torch", "jax", "tensorflow", "paddle", "mxnet")
def test_each_way_gives_numpys_result(backend, subtests):
    ours = {name: array(backend, x) for name, x in INPUTS.items()} | {"np": np}
    share = 8 if backend == "jax" else 1  # It compiles each call.
    for call in CALLS.strip().replace("\n", "; ").split("; "):
        is_too_new = call.startswith("trapezoid") and not hasattr(np, "trapezoid")
        if is_among_one_in(share, call) and not is_too_new:
            with subtests.test(call), np.errstate(all="ignore"):
                expected = eval(f"np.{call}", INPUTS | {"np": np})
                assert_same(eval(f"np.{call}", ours), expected, backend, rtol=2e-4)


@on("numpy", "torch")
@pytest.mark.parametrize("name", ["gaps", "i"])
def test_a_long_argsort_is_stable(backend, name):
    x = INPUTS[name].reshape(-1, 4)
    assert_same(np.argsort(array(backend, x), 0), np.argsort(x, 0, "stable"), backend)


@on("torch", "paddle", "tensorflow")
def test_long_inputs_keep_their_gradients(backend):
    def total(x, edge):
        padded = np.pad(xt.wrap(x), 1, constant_values=xt.wrap(edge))
        line = np.linspace(xt.wrap(edge), 1.0, 5001)
        largest = np.partition(xt.wrap(x), -1, None)[-1]
        return xt.unwrap(padded.sum() + line.sum() + largest + np.exp2(xt.wrap(x)).sum())

    x = INPUTS["x"]
    of_x, of_edge = xt.grad(total, (0, 1))(*xt.to([x, np.float32(0.5)[...]], backend))
    np.testing.assert_allclose(read(of_x), 1 + (x == x.max()) + np.log(2) * np.exp2(x), 1e-5)
    np.testing.assert_allclose(read(of_edge), 52 * 102 - x.size + 5001 / 2, 1e-4)


@on("torch", "paddle", "tensorflow")
def test_long_weights_and_taps_keep_their_gradients(backend):
    def total(v, taps):
        v, taps = xt.wrap((v, taps))
        counts, _ = np.histogram(v, 5, weights=v)
        return xt.unwrap(counts.sum() + np.convolve(v, taps).sum())

    v = INPUTS["v"]
    of_v, of_taps = xt.grad(total, (0, 1))(*xt.to([v, v[:20]], backend))
    np.testing.assert_allclose(read(of_v), 1 + v[:20].sum(), 1e-4)
    np.testing.assert_allclose(read(of_taps), v.sum(), 1e-4)
