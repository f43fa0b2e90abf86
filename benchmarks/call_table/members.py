"""The members of `xt.Array`, as they are timed. `operands.py` defines the arguments.

A framework runs a row as it stands, unless it has other words for it here. A row of several
statements has its result last.
"""

OPERATORS = [
    *[
        f"x {operator} y"
        for operator in ("+", "-", "*", "/", "@", "<", "<=", ">", ">=", "==", "!=")
    ],
    *[f"i {operator} j" for operator in ("//", "%", "&", "|", "^", "<<", ">>")],
    *["x ** 2", "x * 0.5", "1 - x", "x > 0.5", "-x", "+x", "abs(signed)", "~mask"],
    *["(x - y) * 2 + row", "x[1:] - x[:-1]", "x.T @ y", "divmod(i, j)"],
]

INDEXING = [
    *["x[0]", "x[1, 2]", "x[1:-1]", "x[:, 0]", "x[::2, ::2]", "x[:, None]", "x[..., -1]"],
    *["x[::-1]", "x[1][2]", "x[indices]", "x[indices, labels]", "x[:, few]", "x[mask]"],
    "next(iter(x))",
    "x.flat[3]",
]

WRITES = [
    *[
        f"{write}; x"
        for write in ("x[1, 2] = 3.0", "x[1] = row", "x[:, 0] = 0.0", "x[1:3] = y[1:3]")
    ],
    *[f"{write}; x" for write in ("x[1, 2] += 1.0", "x[1:-1] += y[1:-1]", "x[0] *= 1.0")],
    *[
        f"{write}; x"
        for write in ("x[mask] = 0.0", "x[few] = 1.0", "x[indices] = y", "x.fill(1.0)")
    ],
    "out = x; out += y; out",
    "out = x; out -= 0.5; out",
    "out = x; out *= 1.0; out",
    "out = x; out /= 1.0; out",
    "out = x.copy(); out.sort(); out",
]

SHAPES = [
    *["x.T", "x.mT", "x.reshape(2, -1)", "x.ravel()", "x.flatten()", "x.swapaxes(0, 1)"],
    *["images.transpose(0, 2, 3, 1)", "column.squeeze()", "x.repeat(2, 0)", "x.take(few, 0)"],
    *["x.diagonal()", "x.copy()", "x.astype('float64')", "z.real", "z.imag", "z.conj()"],
]

REDUCTIONS = [
    *[f"x.{name}()" for name in ("sum", "mean", "max", "min", "argmax", "trace")],
    *[f"x.{name}(1)" for name in ("sum", "mean", "argmin", "var", "std", "cumsum", "argsort")],
    *["near_one.prod(1)", "near_one.cumprod(1)", "mask.any()", "mask.all(1)", "mask.nonzero()"],
    *["x.clip(0.25, 0.75)", "signed.round()", "x.dot(y)", "edges.searchsorted(row)"],
]

VALUES = [
    *["x.shape", "x.ndim", "x.size", "x.dtype.itemsize", "x.itemsize", "x.nbytes", "len(x)"],
    *["float(x[0, 0])", "int(i[0, 0])", "bool(mask[0, 0])", "x[0, 0].item()", "few.tolist()"],
    *["few.tobytes()", "0.5 in few_values"],
]

CALLS = [*OPERATORS, *INDEXING, *WRITES, *SHAPES, *REDUCTIONS, *VALUES]

TORCH = {
    "divmod(i, j)": "i // j, i % j",
    "x[::-1]": "x.flip(0)",
    "x.flat[3]": "x.view(-1)[3]",
    "x.fill(1.0); x": "x.fill_(1.0)",
    "out = x.copy(); out.sort(); out": "x.sort(stable=True).values",
    "x.flatten()": "x.flatten().clone()",
    "images.transpose(0, 2, 3, 1)": "images.permute(0, 2, 3, 1)",
    "x.repeat(2, 0)": "x.repeat_interleave(2, 0)",
    "x.take(few, 0)": "x.index_select(0, few)",
    "x.copy()": "x.clone()",
    "x.astype('float64')": "x.double()",
    "z.conj()": "z.conj_physical()",
    "x.var(1)": "x.var(1, correction=0)",
    "x.std(1)": "x.std(1, correction=0)",
    "x.argsort(1)": "x.argsort(dim=1, stable=True)",
    "mask.nonzero()": "mask.nonzero(as_tuple=True)",
    "x.dot(y)": "x @ y",
    "edges.searchsorted(row)": "torch.searchsorted(edges, row)",
    "x.size": "x.numel()",
    "+x": "x.clone()",
    "few.tobytes()": "few.numpy().tobytes()",
}

PADDLE = {
    "x.fill(1.0); x": "x.fill_(1.0)",
    "out = x; out += y; out": "x.add_(y)",
    "x.copy()": "x.clone()",
    "x.var(1)": "x.var(1, unbiased=False)",
    "x.std(1)": "x.std(1, unbiased=False)",
    "x.dot(y)": "x @ y",
    "images.transpose(0, 2, 3, 1)": "images.transpose((0, 2, 3, 1))",
    "x.repeat(2, 0)": "x.repeat_interleave(2, 0)",
    "x.take(few, 0)": "x.index_select(few, 0)",
}

JAX = {
    "x[1, 2] = 3.0; x": "x.at[1, 2].set(3.0)",
    "x[1] = row; x": "x.at[1].set(row)",
    "x[:, 0] = 0.0; x": "x.at[:, 0].set(0.0)",
    "x[1:-1] += y[1:-1]; x": "x.at[1:-1].add(y[1:-1])",
    "x[indices] = y; x": "x.at[indices].set(y)",
}

SPELLED = {"torch": TORCH, "paddle": PADDLE, "jax": JAX}

UNTIMED = {
    "conjugate": "it is conj",
    "argpartition": "it sorts, as argsort does",
    "device": "each framework has another kind of name for one",
    "to_device": "it is xt.to",
}
