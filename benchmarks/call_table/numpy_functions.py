"""NumPy's functions, as they are timed on Arrays. `operands.py` defines the arguments.

Each row stands beside torch's own words for it, or None where torch has no such function. A row
of several statements has its result last, and writes only to a copy.
"""

Rows = dict[str, str | None]


def alike(functions: str, arguments: str) -> Rows:
    """Return the rows of functions that torch has under the same names."""
    return {f"np.{name}({arguments})": f"torch.{name}({arguments})" for name in functions.split()}


def spelled(functions: str, arguments: str, in_torch: str | None) -> Rows:
    """Return the rows of functions that are one and the same in torch, or that it lacks."""
    return {f"np.{name}({arguments})": in_torch for name in functions.split()}


UFUNCS: Rows = {
    **alike("sin cos tan sinh cosh tanh exp exp2 expm1 log log2 log10 log1p", "x"),
    **alike("asin acos atan asinh atanh arcsin arccos arctan arcsinh arctanh", "x"),
    **alike("sqrt square reciprocal deg2rad rad2deg", "x"),
    **alike("acosh arccosh", "above_one"),
    **alike("abs absolute negative sign signbit ceil floor trunc", "signed"),
    **alike("isfinite isinf isnan", "signed"),
    **alike("add subtract multiply divide true_divide pow float_power", "x, y"),
    **alike("maximum minimum fmax fmin atan2 arctan2 hypot nextafter matmul", "x, y"),
    **alike("logaddexp logaddexp2 not_equal less less_equal greater greater_equal", "x, y"),
    **alike("remainder fmod floor_divide", "signed, above_one"),
    **alike("copysign", "x, signed"),
    **alike("heaviside", "signed, x"),
    **alike("ldexp", "x, j"),
    **alike("logical_and logical_or logical_xor", "mask, other_mask"),
    **alike("logical_not", "mask"),
    **alike("bitwise_and bitwise_or bitwise_xor fmod", "i, j"),
    **spelled("conj conjugate", "z", "torch.conj_physical(z)"),
    **spelled("invert bitwise_invert bitwise_not", "i", "torch.bitwise_not(i)"),
    "np.positive(x)": "x.clone()",
    "np.radians(x)": "torch.deg2rad(x)",
    "np.degrees(x)": "torch.rad2deg(x)",
    "np.fabs(signed)": "torch.abs(signed)",
    "np.rint(signed)": "torch.round(signed)",
    "np.cbrt(signed)": None,
    "np.modf(signed)": "torch.frac(signed), torch.trunc(signed)",
    "np.spacing(x)": None,
    "np.equal(x, y)": "torch.eq(x, y)",
    "np.power(x, y)": "torch.pow(x, y)",
    "np.mod(i, j)": "torch.remainder(i, j)",
    "np.divmod(i, j)": "torch.floor_divide(i, j), torch.remainder(i, j)",
    "np.left_shift(i, j)": "torch.bitwise_left_shift(i, j)",
    "np.right_shift(i, j)": "torch.bitwise_right_shift(i, j)",
    "np.vecdot(x, y)": "torch.linalg.vecdot(x, y)",
    "np.add.reduce(x)": "torch.sum(x, 0)",
    "np.add.accumulate(x, 1)": "torch.cumsum(x, 1)",
    "np.maximum.accumulate(x, 1)": "torch.cummax(x, 1).values",
    "np.subtract.outer(row, edges)": "row[:, None] - edges",
}

ARITHMETIC: Rows = {
    **alike("clip", "x, 0.25, 0.75"),
    **alike("real imag angle isreal", "z"),
    **alike("fix round isposinf isneginf nan_to_num sinc", "signed"),
    **alike("isclose", "x, y"),
    "np.around(signed, 2)": "torch.round(signed, decimals=2)",
    "np.iscomplex(z)": "z.imag != 0",
    "np.allclose(x, y)": "torch.isclose(x, y).all()",
    "np.array_equal(x, y)": "torch.eq(x, y).all()",
}

SHAPING: Rows = {
    **alike("reshape", "x, (2, -1)"),
    **alike("ravel atleast_1d atleast_2d atleast_3d flipud fliplr rot90", "x"),
    **alike("swapaxes moveaxis", "x, 0, 1"),
    **alike("squeeze", "column"),
    **alike("broadcast_to", "row, shape"),
    **alike("flip", "x, (1,)"),
    **alike("roll", "x, 1, 1"),
    **alike("tile", "x, (2, 1)"),
    **spelled("transpose permute_dims matrix_transpose linalg.matrix_transpose", "x", "x.mT"),
    "np.rollaxis(images, 3)": "torch.movedim(images, 3, 0)",
    "np.expand_dims(x, 0)": "torch.unsqueeze(x, 0)",
    "np.broadcast_arrays(x, row)": "torch.broadcast_tensors(x, row)",
    "np.astype(signed, 'int32')": "signed.to(torch.int32)",
    "np.repeat(x, 2, 0)": "torch.repeat_interleave(x, 2, 0)",
    "np.resize(row, shape)": "torch.tile(row, (n, 1))",
    "np.lib.stride_tricks.sliding_window_view(flat, 4).sum(1)": "flat.unfold(0, 4, 1).sum(1)",
    "np.pad(x, 2)": "F.pad(x, (2, 2, 2, 2))",
    "np.pad(x, 2, 'reflect')": "F.pad(x[None], (2, 2, 2, 2), 'reflect')[0]",
    "np.pad(x, 1, constant_values=((1, 2), (3, 4)))": (
        "out = F.pad(x, (1, 1, 1, 1)); out[0] = 1; out[-1] = 2; out[:, 0] = 3; out[:, -1] = 4; out"
    ),
}

JOINING: Rows = {
    **alike("concatenate concat stack hstack vstack dstack column_stack", "[x, y]"),
    **alike("hsplit vsplit", "x, 2"),
    **alike("dsplit", "images, 2"),
    **spelled("split array_split", "x, 2", "torch.tensor_split(x, 2)"),
    "np.unstack(images)": "torch.unbind(images)",
    "np.block([[x, y], [y, x]])": "torch.cat([torch.cat([x, y], 1), torch.cat([y, x], 1)])",
    "np.append(flat, row)": "torch.cat([flat, row])",
    "np.insert(flat, 3, row)": "torch.cat([flat[:3], row, flat[3:]])",
    "np.insert(flat, few, few_values)": None,
    "np.delete(flat, 3)": "torch.cat([flat[:3], flat[4:]])",
    "np.delete(flat, few)": None,
    "np.trim_zeros(flat)": None,
}

CREATION: Rows = {
    **alike("asarray zeros_like ones_like empty_like tril triu", "x"),
    **alike("full_like", "x, 0.5"),
    **alike("diag diagflat", "row"),
    **spelled("array copy", "x", "x.clone()"),
    "np.asanyarray(x)": "torch.asarray(x)",
    "np.ascontiguousarray(x.T)": "x.T.contiguous()",
    "np.zeros(shape, 'float32', like=x)": "torch.zeros(shape)",
    "np.empty(shape, 'float32', like=x)": "torch.empty(shape)",
    "np.ones(shape, 'float32', like=x)": "torch.ones(shape)",
    "np.full(shape, 0.5, 'float32', like=x)": "torch.full(shape, 0.5)",
    **spelled("eye identity", "n, dtype='float32', like=x", "torch.eye(n)"),
    "np.tri(n, dtype='float32', like=x)": "torch.ones(shape).tril()",
    "np.arange(count, like=x)": "torch.arange(count)",
    "np.linspace(edges[0], edges[-1], count)": "torch.linspace(edges[0], edges[-1], count)",
    "np.logspace(edges[0], edges[-1], count)": "torch.logspace(edges[0], edges[-1], count)",
    "np.geomspace(edges[0], edges[-1], count)": None,
    "np.meshgrid(row, edges)": (
        "[each.clone() for each in torch.meshgrid(row, edges, indexing='xy')]"
    ),
}

INDEXING: Rows = {
    **alike("diagonal", "x"),
    **alike("argwhere", "mask"),
    **alike("where", "mask, x, y"),
    **alike("unravel_index", "tokens, shape"),
    "np.take(x, indices, 0)": "torch.index_select(x, 0, indices)",
    "np.take_along_axis(x, order, 1)": "torch.take_along_dim(x, order, 1)",
    "np.compress(row > 0.5, x, 0)": "x[row > 0.5]",
    "np.extract(mask, x)": "x[mask]",
    "np.choose(j % 2, [x, y])": "torch.stack([x, y]).gather(0, (j % 2).long()[None])[0]",
    "np.select([mask, other_mask], [x, y])": "torch.where(mask, x, torch.where(other_mask, y, 0))",
    "np.nonzero(mask)": "torch.nonzero(mask, as_tuple=True)",
    "np.flatnonzero(mask)": "torch.nonzero(mask.ravel())[:, 0]",
    "np.ravel_multi_index((order, order), shape)": None,
    "np.ix_(indices, labels)": "indices[:, None], labels[None]",
    "np.diag_indices_from(x)": "(torch.arange(n),) * 2",
    "np.tril_indices_from(x)": "tuple(torch.tril_indices(n, n))",
    "np.triu_indices_from(x)": "tuple(torch.triu_indices(n, n))",
    "np.apply_along_axis(np.sort, 1, x)": None,
}

WRITING: Rows = {
    "out = x.copy(); np.copyto(out, y); out": "x.clone().copy_(y)",
    "out = x.copy(); np.put(out, few, few_values); out": "x.clone().put_(few, few_values)",
    "out = x.copy(); np.putmask(out, mask, y); out": "torch.where(mask, y, x)",
    "out = x.copy(); np.place(out, mask, flat); out": "x.clone().masked_scatter_(mask, flat)",
    "out = x.copy(); np.put_along_axis(out, order, y, 1); out": "x.clone().scatter_(1, order, y)",
    "out = x.copy(); np.fill_diagonal(out, 0.0); out": "x.clone().fill_diagonal_(0.0)",
    "out = x.copy(); np.add.at(out, labels, y); out": "torch.index_add(x, 0, labels, y)",
}

STATISTICS: Rows = {
    **alike("sum mean max min amax amin argmax argmin nansum nanmean cov corrcoef", "x"),
    **alike("sum mean amax amin argmax cumsum", "x, 1"),
    **alike("sum", "x, 0"),
    **alike("any all count_nonzero", "mask"),
    **alike("prod cumprod", "near_one, 1"),
    "np.var(x)": "torch.var(x, correction=0)",
    "np.std(x, 0)": "torch.std(x, 0, correction=0)",
    "np.ptp(x, 1)": "torch.amax(x, 1) - torch.amin(x, 1)",
    "np.max(x, initial=0.5)": "torch.max(x).clamp(min=0.5)",
    "np.sum(x, where=mask)": "torch.where(mask, x, 0).sum()",
    "np.cumulative_sum(x, axis=1)": "torch.cumsum(x, 1)",
    "np.cumulative_prod(near_one, axis=1)": "torch.cumprod(near_one, 1)",
    "np.average(x, weights=y)": "(x * y).sum() / y.sum()",
    "np.median(x)": "torch.quantile(x, 0.5)",
    "np.quantile(x, 0.3, 1)": "torch.quantile(x, 0.3, 1)",
    "np.percentile(x, 30)": "torch.quantile(x, 0.3)",
    "np.nanmedian(x)": "torch.nanquantile(x, 0.5)",
    "np.nanquantile(x, 0.3, 1)": "torch.nanquantile(x, 0.3, 1)",
    "np.nanpercentile(x, 30)": "torch.nanquantile(x, 0.3)",
    **spelled("nanmax nanmin nanvar nanstd nanargmax nanargmin nancumsum", "x, 1", None),
    "np.nanprod(near_one, 1)": None,
    "np.bincount(tokens)": "torch.bincount(tokens)",
    "np.bincount(tokens, flat)": "torch.bincount(tokens, flat)",
    "np.digitize(flat, edges)": "torch.bucketize(flat, edges, right=True)",
    "np.histogram(flat, 64)": "tuple(torch.histogram(flat, 64))",
    "np.histogram(flat, few_values)": "tuple(torch.histogram(flat, few_values))",
}

CALCULUS: Rows = {
    **alike("diff trapezoid", "x"),
    "np.ediff1d(flat)": "torch.diff(flat)",
    "np.gradient(flat)": "torch.gradient(flat)[0]",
    "np.gradient(x)": "torch.gradient(x)",
    "np.gradient(x, edges, axis=1)": "torch.gradient(x, spacing=[edges], dim=1)[0]",
    "np.interp(flat, edges, row)": None,
    "np.unwrap(signed)": None,
    "np.convolve(flat, few_values)": (
        "F.conv1d(flat[None], few_values.flip(0)[None, None], padding=3)[0]"
    ),
    "np.convolve(flat, row, 'valid')": "F.conv1d(flat[None], row.flip(0)[None, None])[0]",
    "np.convolve(tokens, few_integers)": None,
    "np.correlate(flat, few_values)": "F.conv1d(flat[None], few_values[None, None])[0]",
    "np.vander(flat, 4)": "torch.vander(flat, 4)",
    "np.polyval(few_values, x)": None,
    "np.polyder(flat)": None,
    "np.polyfit(ascending, flat, 2)": None,
}

SORTING: Rows = {
    "np.sort(x)": "torch.sort(x).values",
    "np.argsort(x)": "torch.argsort(x)",
    "np.partition(flat, n)[n]": "torch.kthvalue(flat, n + 1).values",
    "np.argpartition(flat, n)[n]": "torch.kthvalue(flat, n + 1).indices",
    "np.lexsort((flat, tokens))": None,
    "np.searchsorted(edges, flat)": "torch.searchsorted(edges, flat)",
    "np.isin(i, few_integers)": "torch.isin(i, few_integers)",
    **alike("unique", "flat"),
    **alike("unique", "tokens"),
    **alike("unique", "flat, return_counts=True"),
    **alike("unique", "tokens, return_inverse=True"),
    "np.sort(np.unique_values(tokens))": "torch.unique(tokens)",
    "np.unique_counts(tokens)": "torch.unique(tokens, return_counts=True)",
    "np.unique_inverse(tokens)": "torch.unique(tokens, return_inverse=True)",
    "np.unique_all(tokens)": None,
    "np.union1d(x, y)": "torch.unique(torch.cat([x, y]))",
    **spelled("intersect1d setdiff1d setxor1d", "x, y", None),
}

PRODUCTS: Rows = {
    **alike("inner linalg.matmul linalg.vecdot", "x, y"),
    **alike("outer kron", "row, edges"),
    **alike("dot vdot", "flat, ascending"),
    **alike("tensordot", "x, y, 1"),
    **alike("einsum", "'bhqd,bhkd->bhqk', query, key"),
    **alike("trace linalg.diagonal", "x"),
    **alike("linalg.multi_dot", "[x, y, row]"),
    **spelled(
        "cross linalg.cross", "points, other_points", "torch.linalg.cross(points, other_points)"
    ),
    "np.linalg.outer(row, edges)": "torch.outer(row, edges)",
    "np.linalg.tensordot(x, y, axes=1)": "torch.tensordot(x, y, 1)",
    "np.linalg.trace(x)": "torch.trace(x)",
}

LINEAR_ALGEBRA: Rows = {
    **alike("linalg.norm linalg.vector_norm linalg.matrix_norm", "x"),
    **alike("linalg.norm", "flat, 1"),
    "np.linalg.norm(x, axis=1)": "torch.linalg.norm(x, dim=1)",
    **alike("linalg.det linalg.slogdet linalg.inv linalg.pinv linalg.cond", "matrix"),
    **alike("linalg.qr linalg.svd linalg.svdvals linalg.eig linalg.eigvals", "matrix"),
    **alike("linalg.matrix_rank", "matrix"),
    **alike("linalg.matrix_power", "matrix, 3"),
    **alike("linalg.cholesky linalg.eigh linalg.eigvalsh", "symmetric"),
    **alike("linalg.solve", "matrix, symmetric"),
    "np.linalg.lstsq(matrix, symmetric)[0]": (
        "torch.linalg.lstsq(matrix, symmetric, driver='gelsd')[0]"
    ),
}

FOURIER: Rows = {
    **alike("fft.fft fft.ifft fft.fft2 fft.ifft2 fft.fftn fft.ifftn", "z"),
    **alike("fft.rfft fft.rfft2 fft.rfftn fft.ihfft fft.fftshift fft.ifftshift", "x"),
    **alike("fft.irfft fft.irfft2 fft.irfftn fft.hfft", "spectrum"),
}

INSPECTION: Rows = {
    "np.shape(x)": "x.shape",
    "np.ndim(x)": "x.ndim",
    "np.size(x)": "x.numel()",
    "np.iscomplexobj(x)": "torch.is_complex(x)",
    "np.isrealobj(x)": "not torch.is_complex(x)",
    "np.result_type(x, half)": "torch.result_type(x, half)",
    "np.can_cast(x, 'float64')": "torch.can_cast(x.dtype, torch.float64)",
    "np.may_share_memory(x, y)": None,
}

_ROWS = {
    **UFUNCS,
    **ARITHMETIC,
    **SHAPING,
    **JOINING,
    **CREATION,
    **INDEXING,
    **WRITING,
    **STATISTICS,
    **CALCULUS,
    **SORTING,
    **PRODUCTS,
    **LINEAR_ALGEBRA,
    **FOURIER,
    **INSPECTION,
}

CALLS = list(_ROWS)

TORCH = {call: source for call, source in _ROWS.items() if source is not None}
"""With `torch`, and `torch.nn.functional` as `F`."""

_MADE_BY_NUMPY = (
    "indices diag_indices tril_indices triu_indices bartlett blackman hamming hanning kaiser "
    "frombuffer fromiter genfromtxt loadtxt fft.fftfreq fft.rfftfreq"
)

# The functions that have no row, by their names below `numpy`, each with its reason.
UNTIMED = {
    **dict.fromkeys(_MADE_BY_NUMPY.split(), "it takes no array, and NumPy itself makes the result"),
    **dict.fromkeys(
        ("round_", "product", "trapz", "row_stack"), "an old name of a function that has a row"
    ),
    "isscalar": "NumPy does not hand it to an Array",
}
