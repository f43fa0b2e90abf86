"""Each framework's words for the rows beyond the array standard. It lacks those not listed."""

NUMPY = {
    "median(x, axis=1)": "np.median(x, axis=1)",
    "quantile(x, 0.3, axis=1)": "np.quantile(x, 0.3, axis=1)",
    "bincount(tokens)": "np.bincount(tokens)",
    "interp(flat, edges, row)": "np.interp(flat, edges, row).astype('float32')",
    "cov(x)": "np.cov(x, dtype='float32')",
    "kron(row, edges)": "np.kron(row, edges)",
    "diag(row)": "np.diag(row)",
    "dot(x, y)": "np.dot(x, y)",
    "isclose(x, y)": "np.isclose(x, y)",
    "allclose(x, y)": "np.asarray(np.allclose(x, y))",
    "array_equal(x, y)": "np.asarray(np.array_equal(x, y))",
    "nan_to_num(x)": "np.nan_to_num(x)",
    "nansum(x, axis=1)": "np.nansum(x, axis=1)",
    "nanmean(x, axis=1)": "np.nanmean(x, axis=1)",
    "nanmax(x, axis=1)": "np.nanmax(x, axis=1)",
    "nanmin(x, axis=1)": "np.nanmin(x, axis=1)",
    "segment_max(x, indices, n)": (
        "out = np.full_like(x, -np.inf); np.maximum.at(out, indices, x); out"
    ),
    "segment_min(x, indices, n)": (
        "out = np.full_like(x, np.inf); np.minimum.at(out, indices, x); out"
    ),
    "dynamic_slice(x, (1, 0), (n - 2, n))": "x[1:-1].copy()",
    "dynamic_update_slice(x, first_row, (1, 0))": "out = x.copy(); out[1:2] = first_row; out",
    "linalg.lstsq(matrix, symmetric).solution": "np.linalg.lstsq(matrix, symmetric, None)[0]",
}

TORCH = {
    "top_k(x, 3)": "torch.topk(x, 3)",
    "logsumexp(x, axis=1)": "torch.logsumexp(x, 1)",
    "median(x, axis=1)": "torch.quantile(x, 0.5, 1)",
    "quantile(x, 0.3, axis=1)": "torch.quantile(x, 0.3, 1)",
    "bincount(tokens)": "torch.bincount(tokens)",
    "cov(x)": "torch.cov(x)",
    "kron(row, edges)": "torch.kron(row, edges)",
    "diag(row)": "torch.diag(row)",
    "dot(x, y)": "torch.mm(x, y)",
    "isclose(x, y)": "torch.isclose(x, y)",
    "allclose(x, y)": "torch.isclose(x, y).all()",
    "array_equal(x, y)": "torch.eq(x, y).all()",
    "nan_to_num(x)": "torch.nan_to_num(x)",
    "nansum(x, axis=1)": "torch.nansum(x, dim=1)",
    "nanmean(x, axis=1)": "torch.nanmean(x, dim=1)",
    "segment_max(x, indices, n)": (
        "torch.full_like(x, -torch.inf).scatter_reduce_(0, indices[:,"
        " None].expand_as(x), x, 'amax')"
    ),
    "segment_min(x, indices, n)": (
        "torch.full_like(x, torch.inf).scatter_reduce_(0, indices[:, None].expand_as(x), x, 'amin')"
    ),
    "dynamic_slice(x, (1, 0), (n - 2, n))": "x[1:-1].clone()",
    "dynamic_update_slice(x, first_row, (1, 0))": "torch.slice_scatter(x, first_row, 0, 1, 2)",
    "linalg.lstsq(matrix, symmetric).solution": (
        "torch.linalg.lstsq(matrix, symmetric, driver='gelsd')[0]"
    ),
    "linalg.solve_triangular(matrix, symmetric)": (
        "torch.linalg.solve_triangular(matrix, symmetric, upper=True)"
    ),
    "linalg.expm(matrix)": "torch.linalg.matrix_exp(matrix)",
    "special.erf(x)": "torch.special.erf(x)",
    "special.erfc(x)": "torch.special.erfc(x)",
    "special.erfinv(x)": "torch.special.erfinv(x)",
    "special.ndtr(signed)": "torch.special.ndtr(signed)",
    "special.log_ndtr(signed)": "torch.special.log_ndtr(signed)",
    "special.ndtri(x)": "torch.special.ndtri(x)",
    "special.gammaln(x)": "torch.special.gammaln(x)",
    "special.digamma(x)": "torch.special.digamma(x)",
    "special.expit(signed)": "torch.special.expit(signed)",
    "special.logit(x)": "torch.special.logit(x)",
    "special.xlogy(x, y)": "torch.special.xlogy(x, y)",
    "nn.rms_norm(x, (n,), row)": "F.rms_norm(x, (n,), row)",
    "nn.instance_norm(images, weight=scale, bias=shift)": (
        "F.instance_norm(images, weight=scale, bias=shift)"
    ),
    "nn.normalize(x)": "F.normalize(x)",
    "nn.interpolate(signals, scale_factor=2, mode='linear')": (
        "F.interpolate(signals, scale_factor=2, mode='linear')"
    ),
    "nn.interpolate(images, scale_factor=2, mode='bicubic')": (
        "F.interpolate(images, scale_factor=2, mode='bicubic')"
    ),
    "nn.interpolate(volumes, scale_factor=2, mode='trilinear')": (
        "F.interpolate(volumes, scale_factor=2, mode='trilinear')"
    ),
    "nn.grid_sample(images, grid, align_corners=False)": (
        "F.grid_sample(images, grid, align_corners=False)"
    ),
    "nn.batch_norm_training(images, scale, shift)[0]": (
        "F.batch_norm(images, None, None, scale, shift, True)"
    ),
    "nn.conv3d(volumes, cubes, padding=1)": "F.conv3d(volumes, cubes, padding=1)",
    "nn.max_pool1d(signals, 2)": "F.max_pool1d(signals, 2)",
    "nn.avg_pool1d(signals, 2)": "F.avg_pool1d(signals, 2)",
    "nn.adaptive_avg_pool1d(signals, 1)": "F.adaptive_avg_pool1d(signals, 1)",
    "nn.max_pool3d(volumes, 2)": "F.max_pool3d(volumes, 2)",
    "nn.avg_pool3d(volumes, 2)": "F.avg_pool3d(volumes, 2)",
    "nn.adaptive_avg_pool3d(volumes, 1)": "F.adaptive_avg_pool3d(volumes, 1)",
    "nn.conv_transpose1d(signals, taps, stride=2)": "F.conv_transpose1d(signals, taps, stride=2)",
    "nn.conv_transpose3d(volumes, cubes, stride=2)": (
        "F.conv_transpose3d(volumes, cubes, stride=2)"
    ),
    "nn.adaptive_max_pool1d(signals, 2)": "F.adaptive_max_pool1d(signals, 2)",
    "nn.adaptive_max_pool2d(images, 2)": "F.adaptive_max_pool2d(images, 2)",
    "nn.adaptive_max_pool3d(volumes, 2)": "F.adaptive_max_pool3d(volumes, 2)",
    "nn.pixel_shuffle(images, 2)": "F.pixel_shuffle(images, 2)",
    "nn.pixel_unshuffle(images, 2)": "F.pixel_unshuffle(images, 2)",
    "nn.lstm(sequences, None, lstm_weights)[0]": (
        "h = sequences.new_zeros(1, *sequences.shape[1:]); "
        "torch.lstm(sequences, (h, h), [*lstm_weights.values()], True, 1, 0.0, False, False,"
        " False)[0]"
    ),
    "nn.gru(sequences, None, gru_weights)[0]": (
        "h = sequences.new_zeros(1, *sequences.shape[1:]); "
        "torch.gru(sequences, h, [*gru_weights.values()], True, 1, 0.0, False, False,"
        " False)[0]"
    ),
    "nn.rnn(sequences, None, rnn_weights)[0]": (
        "h = sequences.new_zeros(1, *sequences.shape[1:]); "
        "torch.rnn_tanh(sequences, h, [*rnn_weights.values()], True, 1, 0.0, False, False,"
        " False)[0]"
    ),
}

JAX = {
    "top_k(x, 3)": "lax.top_k(x, 3)",
    "logsumexp(x, axis=1)": "jax.nn.logsumexp(x, 1)",
    "median(x, axis=1)": "jnp.median(x, axis=1)",
    "quantile(x, 0.3, axis=1)": "jnp.quantile(x, 0.3, axis=1)",
    "bincount(tokens)": "jnp.bincount(tokens)",
    "interp(flat, edges, row)": "jnp.interp(flat, edges, row)",
    "cov(x)": "jnp.cov(x)",
    "kron(row, edges)": "jnp.kron(row, edges)",
    "diag(row)": "jnp.diag(row)",
    "dot(x, y)": "jnp.dot(x, y)",
    "isclose(x, y)": "jnp.isclose(x, y)",
    "allclose(x, y)": "jnp.allclose(x, y)",
    "array_equal(x, y)": "jnp.array_equal(x, y)",
    "nan_to_num(x)": "jnp.nan_to_num(x)",
    "nansum(x, axis=1)": "jnp.nansum(x, axis=1)",
    "nanmean(x, axis=1)": "jnp.nanmean(x, axis=1)",
    "nanmax(x, axis=1)": "jnp.nanmax(x, axis=1)",
    "nanmin(x, axis=1)": "jnp.nanmin(x, axis=1)",
    "segment_max(x, indices, n)": "jax.ops.segment_max(x, indices, n)",
    "segment_min(x, indices, n)": "jax.ops.segment_min(x, indices, n)",
    "dynamic_slice(x, (1, 0), (n - 2, n))": "lax.dynamic_slice(x, (1, 0), (n - 2, n))",
    "dynamic_update_slice(x, first_row, (1, 0))": "lax.dynamic_update_slice(x, first_row, (1, 0))",
    "linalg.lstsq(matrix, symmetric).solution": "jnp.linalg.lstsq(matrix, symmetric)[0]",
    "linalg.solve_triangular(matrix, symmetric)": "jsp.linalg.solve_triangular(matrix, symmetric)",
    "linalg.expm(matrix)": "jsp.linalg.expm(matrix)",
    "linalg.sqrtm(symmetric)": "jsp.linalg.sqrtm(symmetric).real",
    "special.erf(x)": "lax.erf(x)",
    "special.erfc(x)": "lax.erfc(x)",
    "special.erfinv(x)": "lax.erf_inv(x)",
    "special.ndtr(signed)": "jsp.special.ndtr(signed)",
    "special.log_ndtr(signed)": "jsp.special.log_ndtr(signed)",
    "special.ndtri(x)": "jsp.special.ndtri(x)",
    "special.gamma(above_one)": "jsp.special.gamma(above_one)",
    "special.gammaln(x)": "lax.lgamma(x)",
    "special.digamma(x)": "lax.digamma(x)",
    "special.expit(signed)": "jsp.special.expit(signed)",
    "special.logit(x)": "jsp.special.logit(x)",
    "special.xlogy(x, y)": "jsp.special.xlogy(x, y)",
    "special.kl_div(x, y)": "jsp.special.kl_div(x, y)",
    "nn.interpolate(signals, scale_factor=2, mode='linear')": (
        "b, c, w = signals.shape; jax.image.resize(signals, (b, c, 2 * w), 'linear')"
    ),
    "nn.interpolate(volumes, scale_factor=2, mode='trilinear')": (
        "b, c, d, h, w = volumes.shape"
        "; jax.image.resize(volumes, (b, c, 2 * d, 2 * h, 2 * w), 'linear')"
    ),
    "nn.conv3d(volumes, cubes, padding=1)": "lax.conv(volumes, cubes, (1, 1, 1), 'SAME')",
}

TENSORFLOW = {
    "top_k(x, 3)": "tf.math.top_k(x, 3, index_type=tf.int64)",
    "logsumexp(x, axis=1)": "tf.reduce_logsumexp(x, 1)",
    "bincount(tokens)": "tf.math.bincount(tokens, dtype=tf.int64)",
    "kron(row, edges)": "tnp.kron(row, edges)",
    "diag(row)": "tf.linalg.diag(row)",
    "dot(x, y)": "tf.matmul(x, y)",
    "isclose(x, y)": "tnp.isclose(x, y)",
    "allclose(x, y)": "tnp.allclose(x, y)",
    "array_equal(x, y)": "tnp.array_equal(x, y)",
    "nansum(x, axis=1)": "tnp.nansum(x, 1)",
    "nanmean(x, axis=1)": "tnp.nanmean(x, 1)",
    "segment_max(x, indices, n)": "tf.math.unsorted_segment_max(x, indices, n)",
    "segment_min(x, indices, n)": "tf.math.unsorted_segment_min(x, indices, n)",
    "dynamic_slice(x, (1, 0), (n - 2, n))": "tf.slice(x, (1, 0), (n - 2, n))",
    "dynamic_update_slice(x, first_row, (1, 0))": (
        "tf.tensor_scatter_nd_update(x, [[1]], first_row)"
    ),
    "linalg.lstsq(matrix, symmetric).solution": "tf.linalg.lstsq(matrix, symmetric, fast=False)",
    "linalg.solve_triangular(matrix, symmetric)": (
        "tf.linalg.triangular_solve(matrix, symmetric, False)"
    ),
    "linalg.expm(matrix)": "tf.linalg.expm(matrix)",
    "linalg.sqrtm(symmetric)": "tf.linalg.sqrtm(symmetric)",
    "special.erf(x)": "tf.math.erf(x)",
    "special.erfc(x)": "tf.math.erfc(x)",
    "special.erfinv(x)": "tf.math.erfinv(x)",
    "special.ndtri(x)": "tf.math.ndtri(x)",
    "special.gammaln(x)": "tf.math.lgamma(x)",
    "special.digamma(x)": "tf.math.digamma(x)",
    "special.expit(signed)": "tf.sigmoid(signed)",
    "special.xlogy(x, y)": "tf.math.xlogy(x, y)",
    "nn.normalize(x)": "tf.math.l2_normalize(x, 1)",
}

PADDLE = {
    "top_k(x, 3)": "paddle.topk(x, 3)",
    "logsumexp(x, axis=1)": "paddle.logsumexp(x, 1)",
    "median(x, axis=1)": "paddle.median(x, 1)",
    "quantile(x, 0.3, axis=1)": "paddle.quantile(x, 0.3, 1)",
    "bincount(tokens)": "paddle.bincount(tokens).astype('int64')",
    "cov(x)": "paddle.linalg.cov(x)",
    "kron(row, edges)": "paddle.kron(row, edges)",
    "diag(row)": "paddle.diag(row)",
    "dot(x, y)": "paddle.mm(x, y)",
    "isclose(x, y)": "paddle.isclose(x, y)",
    "allclose(x, y)": "paddle.isclose(x, y).all()",
    "array_equal(x, y)": "paddle.equal_all(x, y)",
    "nan_to_num(x)": "paddle.nan_to_num(x)",
    "nansum(x, axis=1)": "paddle.nansum(x, axis=1)",
    "nanmean(x, axis=1)": "paddle.nanmean(x, axis=1)",
    "dynamic_slice(x, (1, 0), (n - 2, n))": "x[1:-1].clone()",
    "dynamic_update_slice(x, first_row, (1, 0))": "out = x.clone(); out[1:2] = first_row; out",
    "linalg.lstsq(matrix, symmetric).solution": (
        "paddle.linalg.lstsq(matrix, symmetric, driver='gelsd')[0]"
    ),
    "linalg.solve_triangular(matrix, symmetric)": (
        "paddle.linalg.triangular_solve(matrix, symmetric)"
    ),
    "linalg.expm(matrix)": "paddle.linalg.matrix_exp(matrix)",
    "special.erf(x)": "paddle.erf(x)",
    "special.erfinv(x)": "paddle.erfinv(x)",
    "special.gammaln(x)": "paddle.lgamma(x)",
    "special.digamma(x)": "paddle.digamma(x)",
    "special.expit(signed)": "F.sigmoid(signed)",
    "special.logit(x)": "paddle.logit(x)",
    "nn.instance_norm(images, weight=scale, bias=shift)": (
        "F.instance_norm(images, weight=scale, bias=shift)"
    ),
    "nn.normalize(x)": "F.normalize(x)",
    "nn.interpolate(signals, scale_factor=2, mode='linear')": (
        "F.interpolate(signals, scale_factor=2, mode='linear', data_format='NCW')"
    ),
    "nn.interpolate(images, scale_factor=2, mode='bicubic')": (
        "F.interpolate(images, scale_factor=2, mode='bicubic')"
    ),
    "nn.interpolate(volumes, scale_factor=2, mode='trilinear')": (
        "F.interpolate(volumes, scale_factor=2, mode='trilinear', data_format='NCDHW')"
    ),
    "nn.grid_sample(images, grid, align_corners=False)": (
        "F.grid_sample(images, grid, align_corners=False)"
    ),
    "nn.conv3d(volumes, cubes, padding=1)": "F.conv3d(volumes, cubes, padding=1)",
    "nn.max_pool1d(signals, 2)": "F.max_pool1d(signals, 2)",
    "nn.avg_pool1d(signals, 2)": "F.avg_pool1d(signals, 2)",
    "nn.adaptive_avg_pool1d(signals, 1)": "F.adaptive_avg_pool1d(signals, 1)",
    "nn.max_pool3d(volumes, 2)": "F.max_pool3d(volumes, 2)",
    "nn.avg_pool3d(volumes, 2)": "F.avg_pool3d(volumes, 2)",
    "nn.adaptive_avg_pool3d(volumes, 1)": "F.adaptive_avg_pool3d(volumes, 1)",
    "nn.conv_transpose1d(signals, taps, stride=2)": "F.conv1d_transpose(signals, taps, stride=2)",
    "nn.conv_transpose3d(volumes, cubes, stride=2)": (
        "F.conv3d_transpose(volumes, cubes, stride=2)"
    ),
    "nn.adaptive_max_pool1d(signals, 2)": "F.adaptive_max_pool1d(signals, 2)",
    "nn.adaptive_max_pool2d(images, 2)": "F.adaptive_max_pool2d(images, 2)",
    "nn.adaptive_max_pool3d(volumes, 2)": "F.adaptive_max_pool3d(volumes, 2)",
    "nn.pixel_shuffle(images, 2)": "F.pixel_shuffle(images, 2)",
    "nn.pixel_unshuffle(images, 2)": "F.pixel_unshuffle(images, 2)",
}

MXNET = {
    "top_k(x, 3)": "nd.topk(x, k=3, ret_typ='both')",
    "diag(row)": "nd.diag(row)",
    "dot(x, y)": "nd.dot(x, y)",
    "nan_to_num(x)": "mnp.nan_to_num(x)",
    "nansum(x, axis=1)": "nd.nansum(x, 1)",
    "dynamic_slice(x, (1, 0), (n - 2, n))": "nd.slice_axis(x, 0, 1, n - 1)",
    "dynamic_update_slice(x, first_row, (1, 0))": "out = x.copy(); out[1:2] = first_row; out",
    "linalg.solve_triangular(matrix, symmetric)": "nd.linalg.trsm(matrix, symmetric, lower=False)",
    "special.erf(x)": "nd.erf(x)",
    "special.erfinv(x)": "nd.erfinv(x)",
    "special.gamma(above_one)": "nd.gamma(above_one)",
    "special.gammaln(x)": "nd.gammaln(x)",
    "special.expit(signed)": "nd.sigmoid(signed)",
    "nn.instance_norm(images, weight=scale, bias=shift)": (
        "nd.InstanceNorm(images, scale, shift, 1e-5)"
    ),
    "nn.normalize(x)": "nd.L2Normalization(x)",
    "nn.conv3d(volumes, cubes, padding=1)": (
        "nd.Convolution(volumes, cubes, None, (3, 3, 3), pad=(1, 1, 1),"
        " num_filter=len(cubes), no_bias=True)"
    ),
    "nn.max_pool1d(signals, 2)": "nd.Pooling(signals, (2,), 'max', stride=(2,))",
    "nn.avg_pool1d(signals, 2)": "nd.Pooling(signals, (2,), 'avg', stride=(2,))",
    "nn.max_pool3d(volumes, 2)": "nd.Pooling(volumes, (2, 2, 2), 'max', stride=(2, 2, 2))",
    "nn.avg_pool3d(volumes, 2)": "nd.Pooling(volumes, (2, 2, 2), 'avg', stride=(2, 2, 2))",
}

PYTENSOR = {
    "logsumexp(x, axis=1)": "pt.logsumexp(x, 1)",
    "median(x, axis=1)": "pt.median(x, 1)",
    "diag(row)": "pt.diag(row)",
    "dot(x, y)": "pt.dot(x, y)",
    "isclose(x, y)": "pt.isclose(x, y)",
    "allclose(x, y)": "pt.allclose(x, y)",
    "nan_to_num(x)": "pt.nan_to_num(x)",
    "dynamic_slice(x, (1, 0), (n - 2, n))": "x[1:-1]",
    "dynamic_update_slice(x, first_row, (1, 0))": "x[1:2].set(first_row)",
    "linalg.solve_triangular(matrix, symmetric)": "pt.linalg.solve_triangular(matrix, symmetric)",
    "linalg.expm(matrix)": "pt.linalg.expm(matrix)",
    "special.erf(x)": "pt.erf(x)",
    "special.erfc(x)": "pt.erfc(x)",
    "special.erfinv(x)": "pt.erfinv(x)",
    "special.gamma(above_one)": "pt.gamma(above_one)",
    "special.gammaln(x)": "pt.gammaln(x)",
    "special.digamma(x)": "pt.digamma(x)",
    "special.expit(signed)": "pt.sigmoid(signed)",
    "special.logit(x)": "pt.special.logit(x)",
}
