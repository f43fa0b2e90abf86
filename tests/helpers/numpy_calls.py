"""Calls of NumPy's functions, as text. Each runs on NumPy's arrays, and then on Arrays."""

import numpy as np

INPUTS = {
    "x": np.array(
        [[0.5, -1.25, 2.0, 0.0], [3.5, 0.75, -2.5, 1.0], [1.5, 1.5, -0.25, 4.0]], "float32"
    ),
    "v": np.array([0.5, 2.0, -1.0, 3.0], "float32"),
    "u": np.array([0.25, 0.5, 0.625, 0.875], "float32"),
    "n": np.array([[1.0, np.nan, 3.0], [np.inf, 2.0, np.nan]], "float32"),
    "s": np.array([[4.0, 1.0, 0.5], [1.0, 3.0, 0.25], [0.5, 0.25, 2.0]], "float32"),
    "i": np.array([3, 1, 0, 1], "int32"),
    "k": np.array([[2, 1], [0, 5], [2, 1], [0, 3]], "int32"),
    "b": np.array([True, False, True, False]),
}

_UNARY = """
abs absolute acos arccos arcsin arcsinh arctan arctanh asin asinh atan atanh cbrt ceil conj
conjugate cos cosh deg2rad degrees exp exp2 expm1 fabs floor isfinite isinf isnan log log10 log1p
log2 logical_not modf negative positive rad2deg radians reciprocal rint sign signbit sin sinh
spacing sqrt square tan tanh trunc fix sinc real imag angle isreal iscomplex copy
"""
_BINARY = """
add arctan2 atan2 copysign divide divmod equal floor_divide fmax fmin fmod greater greater_equal
heaviside hypot less less_equal logaddexp logaddexp2 logical_and logical_or logical_xor matmul
maximum minimum mod multiply nextafter not_equal remainder subtract true_divide vecdot dot inner
kron isclose allclose
"""
_REDUCING = """
sum prod mean var std max amax min amin ptp argmax argmin any all count_nonzero cumsum cumprod
average median nansum nanmean nanmax nanmin nanvar nanstd nanargmax nanargmin sort argsort
"""
_OF_A_MATRIX = """
shape ndim size isscalar iscomplexobj isrealobj result_type ravel transpose permute_dims
matrix_transpose linalg.matrix_transpose squeeze atleast_1d atleast_2d atleast_3d flip flipud fliplr
rot90 tril triu diag diagonal trace zeros_like ones_like nonzero flatnonzero argwhere where cov
corrcoef diff ediff1d gradient trapezoid unstack unique round around vstack hstack stack concatenate
concat linalg.norm linalg.pinv linalg.matrix_rank tril_indices_from triu_indices_from
"""
_OF_A_SQUARE = "det slogdet inv cholesky cond eigvalsh"

_WRITTEN = """
ravel(x, 'F'); reshape(x, (2, 6), order='F'); reshape(x.T, -1, order='f'); ravel(v, 'K')
polyder(v, 2); mean(x, 1, where=b); max(x, 0, initial=1, where=b); min(x[:0], 0, initial=7)
max(i, initial=9)
nanprod(n, 1); nancumsum(n); nanmedian(n[:, 1:], 0); nanmedian(x); nanpercentile(n[0], [0, 30])
nanquantile(x[None], [0.2, 1], (0, 2), keepdims=True); setxor1d(i, k); dsplit(x[None], 2)
cumulative_sum(x, axis=1, include_initial=True); cumulative_prod(v); sort(np.unique_values(i))
unique_all(i); unique_counts(k); unique_inverse(k); linalg.diagonal(x); linalg.matmul(s, x)
linalg.matrix_norm(x); linalg.svdvals(x); linalg.tensordot(x, x); linalg.trace(s)
linalg.vecdot(x, v); linalg.vector_norm(x, axis=0, ord=1)
acosh(u + 1); arccosh(u + 1); power(u, v); pow(2, i); float_power(i, 2); ldexp(v, i)
ldexp(v * 2.0**-100, 200); ldexp(v * 0, 3000); ldexp(0.5, i)
reciprocal(i + 1); bitwise_and(i, 1); bitwise_or(i, b); bitwise_xor(i, 2); left_shift(i, 2)
right_shift(9, i); invert(b); bitwise_not(i); bitwise_invert(i); fmod(i - 2, 2); fmax(n, 2)
fmin(1.5, n); cbrt(x * 8); add(i, 1, dtype=float); divide(x, v, out=x * 0, where=v > 0)
add(x, [1, 2, 3, 4]); multiply(x, 2, x); add.reduce(x); maximum.reduce(x, 1)
logical_or.reduce(x > 2); add.accumulate(x); maximum.accumulate(v); minimum.accumulate(x, 1)
subtract.outer(v, i); multiply.outer(x, v); sum(x, 1, keepdims=True); sum(x, where=x > 0); sum(b)
sum(x, (0, 1)); sum(x, axis=0, out=v); std(x, 0, ddof=1); mean(i); mean(b); average(x, 1, v)
average(v, weights=u, returned=True); nanmean(n, 1); nanstd(n[:, 1:], 0); nanargmax(n, 1)
nanargmin(n); nan_to_num(n, posinf=9); percentile(x, 30); percentile(x, [25, 75], axis=1)
quantile(x, 0.5, axis=0, keepdims=True); cov(x, rowvar=False); corrcoef(v, u); bincount(i)
bincount(i, v, minlength=6); isposinf(n); isneginf(-n); histogram(x, 5); histogram(x, [-1, 0, 2])
histogram(x, 4, (0, 2), density=True); histogram(v, 2, weights=u); zeros_like(x, int)
ones_like(i, shape=(2,)); full_like(i, 2.5); full_like(x, v); diag(v, 1); diagflat(k)
linspace(v[0], v[1], 5); linspace(0, v, 3, endpoint=False); linspace(v[0], 2, 1)
logspace(0, v[1], 3); vander(v, 3); meshgrid(v, i[:2])
meshgrid(v, u[:3], indexing='ij', sparse=True); empty_like(x).shape; reshape(x, (2, -1))
transpose(x[None], (2, 0, 1)); swapaxes(x, 0, 1); moveaxis(x[None], 0, -1); rollaxis(x[None], 2)
rollaxis(x[None], 0, 3); expand_dims(x, (0, 2)); atleast_2d(v, v[0]); atleast_3d(v)
broadcast_to(v, (2, 4)); broadcast_arrays(x, v); rot90(x, 3); roll(x, 1); roll(x, -1, 1)
astype(x, int); tile(v, 2); tile(v, (2, 1)); repeat(x, 2); repeat(v, i)
repeat(x, [1, 0, 2], axis=0); resize(v, (2, 3)); pad(x, 1); pad(x, ((0, 1), (2, 0)), 'edge')
pad(v, (1, 2), constant_values=7); pad(v, 2, mode='reflect')
pad(x, 2, constant_values=(1, 2)); pad(x, ((1, 0), (2, 1)), constant_values=((1, 2), (3, 4)))
lib.stride_tricks.sliding_window_view(x, (2, 3))
lib.stride_tricks.sliding_window_view(x, 2, axis=0); concatenate([v, [1, 2]])
concatenate((x, x), 1); concatenate([x, v], None); stack([v, u], -1); hstack([v, 1]); hstack([x, x])
vstack([x, v]); dstack([v, u]); column_stack([v, k]); block([[s, s[:, :1]], [v]]); block([v, 1])
append(v, 1); append(x, [v], axis=0); trim_zeros(i[1:3]); insert(v, 1, 9); insert(x, 0, 1, axis=1)
insert(x, 1, v, axis=0); insert(v, [0, 3], [7, 8]); insert(x, 4, [7, 8, 9], axis=1)
insert(v, -1, u); delete(v, 1); delete(x, [0, 2], axis=1); delete(v, i[1:]); split(v, 2)
split(x, [1, 3], axis=1); array_split(v, 3); hsplit(x, 2); vsplit(x, 3); take(x, [1, 5])
take(x, i, axis=1); take_along_axis(x, x.argsort(1), 1); compress(b, x, 1); extract(x > 1, x)
choose(i % 2, [v, u]); where(x > 0, x, 0); where(b, 1, -1); select([v < 0, v > 1], [u, 2 * v], 9)
unravel_index(x.argmax(), x.shape); unravel_index(i, (2, 2)); ravel_multi_index((i, i), (4, 4))
ix_(i, b); diag_indices_from(s); apply_along_axis(lambda row: row[:2] * 2, 0, x)
may_share_memory(x, x.T); apply_along_axis(lambda row: row.sum(), 1, x); can_cast(i, 'float64')
array_equal(x, x + 0); sort(x, None); partition(v, 1)[1]; argpartition(v, 1)[1]; lexsort((v, i))
searchsorted(u, v); searchsorted(u, 0.5, 'right'); digitize(v, u); digitize(v, u[::-1], right=True)
digitize(v, [0, 1]); unique(i, True, True, True); unique(n, return_counts=True)
unique(k, True, True, True, axis=0); isin(i, [1, 2]); union1d(i, k); intersect1d(i, k)
setdiff1d(i, k[0]); clip(x, 0, 1); clip(x, None, v); round(x / 3, 2); round(i * 17, -1)
interp(v, u, i); interp(0.3, u, v); diff(x, 2); diff(v, prepend=0); gradient(v, 0.5); gradient(v, u)
gradient(x, axis=0); trapezoid(v, u); trapezoid(x, dx=2, axis=0); unwrap(v * 3); convolve(v, u[:3])
convolve(u[:2], v, 'same'); convolve(i, [1, 2], 'valid'); correlate(v, u[:3])
correlate(u[:2], v, 'full'); correlate(v, u[:2], 'same'); correlate(u[:2], v, 'same'); polyval(v, u)
polyval([1, 2], x); polyfit(v, u, 1); dot(2, v); vdot(x, x); outer(v, i); linalg.outer(v, u)
cross(s, s[0]); linalg.cross(s[0], s[1]); tensordot(x, x); tensordot(x, v, (1, 0))
einsum('ij,j->i', x, v); linalg.multi_dot([s, x, v]); linalg.norm(v, 1)
linalg.norm(x, axis=1, keepdims=True); linalg.norm(i); linalg.norm(x, 2)
linalg.norm(x, 'fro', keepdims=True); linalg.norm(x, np.inf, 0); linalg.cond(s, 1)
linalg.solve(s, x); linalg.solve(s, v[:3]); linalg.lstsq(x.T, v, rcond=None)
linalg.lstsq(x.T[:, :2] * [1, 0], v, rcond=None)
linalg.matrix_power(s, 2); abs(np.linalg.qr(s)[0]); abs(np.linalg.qr(s, 'r'))
linalg.svd(x, compute_uv=False); linalg.svd(x)[1]; linalg.eigh(np.triu(s), 'U')[0]; fft.fftshift(x)
fft.ifftshift(x, 1)
"""
_COMPLEX = """
sort(np.linalg.eig(s)[0].real); sort(np.linalg.eigvals(s).real); angle(v * 1j + 1); vdot(v * 1j, u)
fft.fft(v); fft.ifft(x, 3, 0); fft.rfft(v); fft.irfft(v); fft.hfft(v); fft.ihfft(v); fft.fft2(x)
fft.ifft2(x); fft.rfft2(x); fft.irfft2(x); fft.fftn(x); fft.ifftn(x, norm='ortho'); fft.rfftn(x)
fft.irfftn(x)
"""
_WRITING = """
fill_diagonal(x, 9); fill_diagonal(x, v[:3]); put(x, [0, 5], [7, 8]); putmask(x, x > 1, v)
place(x, x > 1, [7, 8]); copyto(x, v); copyto(x, 0, where=x < 0); add.at(x, ([0, 0], [1, 1]), 2)
put_along_axis(x, x.argmax(1)[:, None], 0, 1); subtract.at(x[0], i, v); negative(x[1], out=x[0])
"""
# NumPy's protocols cannot see these, as they have no Array to dispatch on.
_MAKING = """
array([v[0], 1]); array([[v[0], 2], [0, v[1]]]); array(x, int); array(v, ndmin=2); array([1, 2])
array(3.0); asarray(v); asanyarray([v, u]); ascontiguousarray(x.T); zeros(2); zeros((2, 1), int)
empty(2).shape; ones((i[0], 2)); full(2, 7); full((2, 4), v); arange(3); arange(0, 1, 0.25)
arange(i[0]); eye(2, 3, 1); identity(2); tri(2); indices((2, 2)); diag_indices(2); tril_indices(3)
triu_indices(3, 1); geomspace(1, 8, 4); bartlett(4); blackman(4); hamming(4); hanning(4)
kaiser(4, 2); frombuffer(b'ab', 'uint8'); fromiter('12', int); loadtxt(['1 2']); genfromtxt(['1 2'])
fft.fftfreq(4); fft.rfftfreq(4); linspace(0, 1, 3); exp([1, 2]); r_[v, 0, 1:3]; c_[v, u]; r_[1:3]
c_[x[None], x[None]]; add([1, 2], 1, dtype=float)
mgrid[0:2, 0:3]; ogrid[0:2, 0:3]; sqrt(2); prod((2, 3)); isscalar(x.sum())
vectorize(lambda e: e if e > 0 else 0)(v); sum([v, u], axis=0); mean([v[0], v[1]]); maximum(v[0], 1)
random.RandomState(0).rand(2); random.default_rng(0).integers(9, size=3)
random.RandomState(1).choice(v, 2); random.default_rng(0).permutation(x)
random.default_rng(0).normal(v, 2); random.RandomState(0).uniform(0, u)
"""


def _calls(text):
    return [call.strip() for row in text.splitlines() for call in row.split(";") if call.strip()]


READING = [
    *[f"{name}(u)" for name in _UNARY.split()],
    *[f"{name}(x, v)" for name in _BINARY.split()],
    *[f"{name}(x{axis})" for name in _REDUCING.split() for axis in ("", ", axis=0")],
    *[f"{name}(x)" for name in _OF_A_MATRIX.split()],
    *[f"linalg.{name}(s)" for name in _OF_A_SQUARE.split()],
    *_calls(_WRITTEN),
]
COMPLEX, WRITING, MAKING = map(_calls, (_COMPLEX, _WRITING, _MAKING))
