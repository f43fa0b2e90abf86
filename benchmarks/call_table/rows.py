"""Every call that is timed, as it is written after `xt.`. `operands.py` defines the arguments."""


def each(functions: str, arguments: str) -> list[str]:
    return [f"{function}({arguments})" for function in functions.split()]


# The commonest calls in their plainest form. Their mean is also given apart.
BASIC = [
    *each("exp tanh sqrt abs", "x"),
    *each("add multiply maximum matmul", "x, y"),
    "where(mask, x, y)",
    *each("sum mean max argmax", "x"),
    "reshape(x, (2, -1))",
    "swapaxes(x, 0, 1)",
    "concat([x, y])",
    "stack([x, y])",
    "clip(x, 0.25, 0.75)",
    "zeros_like(x)",
    "tile(x, (2, 1))",
]

ELEMENTWISE = [
    *each("acos asin atan asinh atanh cos sin tan cosh sinh", "x"),
    *each("expm1 log log1p log2 log10 reciprocal", "x"),
    "acosh(above_one)",
    *each("ceil floor round trunc erf negative positive square sign signbit", "signed"),
    *each("isfinite isinf isnan", "signed"),
    *each("conj real imag", "z"),
    *each("subtract divide minimum pow atan2 hypot logaddexp nextafter", "x, y"),
    *each("remainder floor_divide", "signed, above_one"),
    "copysign(x, signed)",
    *each("equal not_equal less less_equal greater greater_equal", "x, y"),
    *each("logical_and logical_or logical_xor", "mask, other_mask"),
    "logical_not(mask)",
    # Integers.
    *each("add remainder floor_divide", "i, j"),
    *each("bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift", "i, j"),
    "bitwise_invert(i)",
    # Python numbers.
    "add(x, 1)",
    "subtract(1.0, x)",
    *each("multiply divide", "x, 2.0"),
    "pow(x, 2)",
    "maximum(signed, 0.0)",
    "greater(x, 0.5)",
    *each("equal remainder floor_divide", "i, 3"),
    "where(mask, x, 0.0)",
    "clip(signed, min=0.0)",
    # Broadcasting, and mixed dtypes.
    "add(x, row)",
    "add(x, half)",
    "multiply(x, mask)",
]

REDUCTIONS = [
    *each("sum prod min argmax argmin", "x, axis=1"),
    *each("mean max", "x, axis=-1, keepdims=True"),
    "sum(mask)",
    "std(x, axis=0)",
    "var(x, axis=-1, keepdims=True)",
    "all(mask)",
    "any(mask, axis=1)",
    "count_nonzero(i, axis=1)",
    "cumulative_sum(x, axis=1)",
    "cumulative_prod(near_one, axis=1)",
    "diff(x, axis=1)",
]

SEARCHING = [
    *each("sort argsort", "x"),
    "argsort(x, descending=True)",
    "searchsorted(edges, flat)",
    "isin(i, few_integers)",
    "nonzero(mask)",
    *each("unique_values unique_counts unique_inverse unique_all", "tokens"),
]

INDEXING = [
    "getitem(x, 0)",
    "getitem(x, (slice(None), slice(1, -1)))",
    "getitem(x, (..., None))",
    "getitem(x, indices)",
    "getitem(x, (indices, labels))",
    "getitem(x, mask)",
    "take(x, indices, axis=0)",
    "take(x, indices, axis=1)",
    "take_along_axis(x, order, axis=1)",
    "set_at(x, 0, row)",
    "set_at(x, indices, y)",
    "set_at(x, mask, 0.0)",
    "add_at(x, labels, y)",
    "segment_sum(x, labels, n)",
]

MANIPULATION = [
    "astype(x, xt.int32)",
    "astype(mask, xt.float32)",
    "broadcast_arrays(x, row)",
    "broadcast_to(row, shape)",
    "concat([x, y], axis=1)",
    "expand_dims(x, axis=0)",
    "squeeze(column, axis=1)",
    "flip(x, axis=1)",
    "matrix_transpose(x)",
    "moveaxis(images, 1, -1)",
    "permute_dims(images, (0, 2, 3, 1))",
    "pad(x, ((1, 1), (2, 2)))",
    "repeat(x, 2, axis=0)",
    "roll(x, 1, axis=1)",
    "split(x, 2, axis=1)",
    "unstack(images)",
    *each("tril triu", "x"),
]

CREATION = [
    *each("zeros ones empty", "shape, dtype=xt.float32, like=x"),
    "full(shape, 0.5, dtype=xt.float32, like=x)",
    *each("ones_like empty_like", "x"),
    "full_like(x, 0.5)",
    "arange(count, like=x)",
    "linspace(0.0, 1.0, count, dtype=xt.float32, like=x)",
    "eye(n, dtype=xt.float32, like=x)",
    "meshgrid(row, edges, indexing='ij')",
    "asarray([1.0, 2.0, 3.0], dtype=xt.float32, like=x)",
    "from_dlpack(x)",
]

DTYPES_AND_SHAPES = [
    "broadcast_shapes(shape, (n, 1))",
    "can_cast(xt.float16, xt.float32)",
    "finfo(xt.float32).eps",
    "iinfo(xt.int32).max",
    "isdtype(x.dtype, 'real floating')",
    "result_type(x, half)",
]

PRODUCTS = [
    "matmul(x, row)",
    "einsum('bhqd,bhkd->bhqk', query, key)",
    *each("tensordot linalg.tensordot", "x, y, axes=1"),
    *each("vecdot linalg.vecdot linalg.matmul", "x, y"),
    "linalg.outer(row, edges)",
    "linalg.cross(points, other_points)",
    *each("linalg.diagonal linalg.trace linalg.matrix_transpose linalg.matrix_norm", "x"),
    "linalg.vector_norm(x, axis=-1, keepdims=True)",
]

# Their cost is cubic, so `matrix` and `symmetric` are smaller than the other operands.
FACTORISATIONS = [
    *each("linalg.det linalg.slogdet linalg.inv linalg.pinv linalg.matrix_rank", "matrix"),
    *each("linalg.qr linalg.svd linalg.svdvals linalg.eig linalg.eigvals", "matrix"),
    *each("linalg.cholesky linalg.eigh linalg.eigvalsh", "symmetric"),
    "linalg.solve(matrix, symmetric)",
    "linalg.matrix_power(matrix, 3)",
]

FOURIER = [
    *each("fft.fft fft.ifft fft.fftn fft.ifftn", "z"),
    *each("fft.rfft fft.rfftn fft.ihfft fft.fftshift fft.ifftshift", "x"),
    *each("fft.irfft fft.irfftn fft.hfft", "spectrum"),
    *each("fft.fftfreq fft.rfftfreq", "count, like=x"),
]

LAYERS = [
    *each("nn.relu nn.leaky_relu nn.elu nn.gelu nn.silu nn.sigmoid nn.softplus", "signed"),
    "nn.gelu(signed, approximate='tanh')",
    *each("nn.softmax nn.log_softmax", "signed, -1"),
    "nn.linear(x, y, row)",
    "nn.embedding(indices, x)",
    "nn.one_hot(labels, n)",
    "nn.layer_norm(x, (n,), row, edges)",
    "nn.batch_norm(images, shift, scale, scale, shift)",
    "nn.group_norm(images, 2, scale, shift)",
    "nn.conv1d(signals, taps, shift, padding=1)",
    "nn.conv2d(images, filters, shift, padding=1)",
    "nn.conv_transpose2d(images, other_filters, stride=2)",
    *each("nn.max_pool2d nn.avg_pool2d", "images, 2"),
    "nn.adaptive_avg_pool2d(images, 1)",
    "nn.interpolate(images, scale_factor=2)",
    "nn.interpolate(images, scale_factor=2, mode='bilinear')",
    "nn.scaled_dot_product_attention(query, key, value)",
    "nn.scaled_dot_product_attention(query, key, value, is_causal=True)",
    "nn.cross_entropy(signed, labels)",
    "nn.binary_cross_entropy_with_logits(signed, y)",
    "nn.mse_loss(x, y)",
]

# What the array standard leaves out. `scientific.py` has each framework's words for these.
SCIENTIFIC = [
    "top_k(x, 3)",
    "logsumexp(x, axis=1)",
    "median(x, axis=1)",
    "quantile(x, 0.3, axis=1)",
    "bincount(tokens)",
    "interp(flat, edges, row)",
    "cov(x)",
    "kron(row, edges)",
    "diag(row)",
    "dot(x, y)",
    "isclose(x, y)",
    "allclose(x, y)",
    "array_equal(x, y)",
    "nan_to_num(x)",
    "nansum(x, axis=1)",
    "nanmean(x, axis=1)",
    "nanmax(x, axis=1)",
    "nanmin(x, axis=1)",
    "segment_max(x, indices, n)",
    "segment_min(x, indices, n)",
    "dynamic_slice(x, (1, 0), (n - 2, n))",
    "dynamic_update_slice(x, first_row, (1, 0))",
    "linalg.lstsq(matrix, symmetric).solution",
    "linalg.solve_triangular(matrix, symmetric)",
    "linalg.expm(matrix)",
    "linalg.sqrtm(symmetric)",
    "special.erf(x)",
    "special.erfc(x)",
    "special.erfinv(x)",
    "special.ndtr(signed)",
    "special.log_ndtr(signed)",
    "special.ndtri(x)",
    "special.gamma(above_one)",
    "special.gammaln(x)",
    "special.digamma(x)",
    "special.expit(signed)",
    "special.logit(x)",
    "special.xlogy(x, y)",
    "special.kl_div(x, y)",
    "nn.rms_norm(x, (n,), row)",
    "nn.instance_norm(images, weight=scale, bias=shift)",
    "nn.normalize(x)",
    "nn.pixel_shuffle(images, 2)",
    "nn.pixel_unshuffle(images, 2)",
    "nn.lstm(sequences, None, lstm_weights)[0]",
    "nn.gru(sequences, None, gru_weights)[0]",
    "nn.rnn(sequences, None, rnn_weights)[0]",
    "nn.interpolate(signals, scale_factor=2, mode='linear')",
    "nn.interpolate(images, scale_factor=2, mode='bicubic')",
    "nn.interpolate(volumes, scale_factor=2, mode='trilinear')",
    "nn.grid_sample(images, grid, align_corners=False)",
    "nn.batch_norm_training(images, scale, shift)[0]",
    "nn.conv3d(volumes, cubes, padding=1)",
    "nn.max_pool1d(signals, 2)",
    "nn.avg_pool1d(signals, 2)",
    "nn.adaptive_avg_pool1d(signals, 1)",
    "nn.max_pool3d(volumes, 2)",
    "nn.avg_pool3d(volumes, 2)",
    "nn.adaptive_avg_pool3d(volumes, 1)",
    "nn.conv_transpose1d(signals, taps, stride=2)",
    "nn.conv_transpose3d(volumes, cubes, stride=2)",
    "nn.adaptive_max_pool1d(signals, 2)",
    "nn.adaptive_max_pool2d(images, 2)",
    "nn.adaptive_max_pool3d(volumes, 2)",
]

CALLS = [
    *BASIC,
    *ELEMENTWISE,
    *REDUCTIONS,
    *SEARCHING,
    *INDEXING,
    *MANIPULATION,
    *CREATION,
    *DTYPES_AND_SHAPES,
    *PRODUCTS,
    *FACTORISATIONS,
    *FOURIER,
    *LAYERS,
    *SCIENTIFIC,
]

# A few elements out of many, where the work should follow the few.
LOPSIDED = [
    "isin(few_integers, tokens)",
    "isin(tokens, few_integers)",
    "searchsorted(ascending, few_values)",
    "searchsorted(few_values, flat)",
    "take_along_axis(first_row, few_per_row, axis=1)",
    "take_along_axis(x, few_per_row, axis=1)",
    "take(flat, few)",
    "take(x, few, axis=1)",
    "getitem(x, few)",
    "getitem(x, (slice(None), few))",
    "getitem(x, (slice(None), slice(4)))",
    "getitem(x, (few, few))",
    "set_at(flat, few, few_values)",
    "add_at(flat, few, few_values)",
    "nn.embedding(few, x)",
]

# The calls whose kernels are counted on torch.
COUNTED = [
    "multiply(x, 2.0)",
    "take(x, indices, axis=0)",
    "sign(signed)",
    *each("remainder floor_divide", "signed, above_one"),
    *each("remainder floor_divide", "i, j"),
    *each("remainder floor_divide", "i, 3"),
    "set_at(x, indices, y)",
    "set_at(flat, few, few_values)",
]

# The public functions that have no row, each with its reason.
UNTIMED = {"nn.dropout": "each framework's draws other numbers, so programs.py times it"}


def function_of(call: str) -> str:
    return call.partition("(")[0]
