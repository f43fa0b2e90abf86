"""The transforms, `tree`, `to`, the protocol, `random`, the shims and a model, as they are timed.

Each row has crosstensor's source, and that of each framework which has words of its own for the
job. Only the last statement is timed. The others prepare it, and may use `PRELUDE`'s names.
"""

from typing import NamedTuple

PRELUDE = """
def formula(a, b):
    return a * b + a

def loss(a):
    return (a * a).sum()

def cell(state, step):
    state = state * 0.5 + step
    return state, state

def by_hand(stack, state, steps):
    states = []
    for step in steps:
        state, kept = cell(state, step)
        states.append(kept)
    return state, stack(states)

def repeated(count, state):
    for _ in range(count):
        state = state * 0.5
    return state

nest = {f"layer{k}": {"w": x, "b": [row, row]} for k in range(10)}
"""

MODULES = {
    "numpy": {"np": "numpy"},
    "torch": {"torch": "torch"},
    "jax": {"jax": "jax", "jnp": "jax.numpy"},
    "tensorflow": {"tf": "tensorflow"},
    "paddle": {"paddle": "paddle"},
}
"""What each framework's rows may name, beside `xt`, `np` and `optree`."""


class Row(NamedTuple):
    names: str
    """The public names that it times."""
    ours: str
    theirs: dict[str, str]
    compares: bool = True
    """Whether the two results are to be equal. Random ones are not."""


def on_all(source: str) -> dict[str, str]:
    return dict.fromkeys(MODULES, source)


def on(backends: str, source: str) -> dict[str, str]:
    return dict.fromkeys(backends.split(), source)


_WITH_METHODS = "numpy torch jax paddle"

TRANSFORMS = [
    Row("portable", "f = xt.portable(formula); f(x, y)", on_all("formula(x, y)")),
    Row(
        "wrap unwrap Array",
        "xt.unwrap(xt.wrap(nest))",
        on_all("same = lambda a: a; optree.tree_map(same, optree.tree_map(same, nest))"),
    ),
    Row(
        "grad",
        "f = xt.grad(loss); f(x)",
        {
            "torch": "f = lambda a: torch.autograd.grad(loss(a), a)[0]; "
            "f(x.detach().requires_grad_())",
            "jax": "f = jax.grad(loss); f(x)",
        },
    ),
    Row(
        "value_and_grad",
        "f = xt.value_and_grad(loss); f(x)",
        {
            "torch": "f = torch.func.grad_and_value(loss); f(x)[::-1]",
            "jax": "f = jax.value_and_grad(loss); f(x)",
        },
    ),
    Row(
        "vjp",
        "xt.vjp(formula, x, y)[1](x)",
        {"torch": "torch.func.vjp(formula, x, y)[1](x)", "jax": "jax.vjp(formula, x, y)[1](x)"},
    ),
    Row(
        "jvp",
        "xt.jvp(formula, (x, y), (y, x))",
        {
            "torch": "torch.func.jvp(formula, (x, y), (y, x))",
            "jax": "jax.jvp(formula, (x, y), (y, x))",
        },
    ),
    Row(
        "jacobian",
        "f = xt.jacobian(formula); f(row, edges)",
        {
            "torch": "f = torch.func.jacrev(formula); f(row, edges)",
            "jax": "f = jax.jacobian(formula); f(row, edges)",
        },
    ),
    Row(
        "hessian",
        "f = xt.hessian(loss); f(row)",
        {"torch": "f = torch.func.hessian(loss); f(row)", "jax": "f = jax.hessian(loss); f(row)"},
    ),
    Row(
        "vmap",
        "f = xt.vmap(formula); f(x, y)",
        {"torch": "f = torch.vmap(formula); f(x, y)", "jax": "f = jax.vmap(formula); f(x, y)"},
    ),
    Row(
        "stop_gradient",
        "xt.stop_gradient(x)",
        {
            **on("torch paddle", "x.detach()"),
            "jax": "jax.lax.stop_gradient(x)",
            "tensorflow": "tf.stop_gradient(x)",
        },
    ),
    Row(
        "scan",
        "xt.scan(cell, row, x)",
        {
            "numpy": "by_hand(np.stack, row, x)",
            "torch": "by_hand(torch.stack, row, x)",
            "jax": "by_hand(jnp.stack, row, x)",
            "tensorflow": "by_hand(tf.stack, row, x)",
            "paddle": "by_hand(paddle.stack, row, x)",
        },
    ),
    Row(
        "fori_loop",
        "f = lambda k, state: state * 0.5; xt.fori_loop(0, 8, f, x)",
        on_all("repeated(8, x)"),
    ),
    Row(
        "while_loop",
        "test = lambda state: state[0] < 8; f = lambda state: (state[0] + 1, state[1] * 0.5); "
        "xt.while_loop(test, f, (0, x))[1]",
        on_all("repeated(8, x)"),
    ),
    Row(
        "cond",
        "truth = xt.any(mask); xt.cond(truth, formula, formula, x, y)",
        on_all("truth = xt.any(mask); formula(x, y) if truth else formula(x, y)"),
    ),
]

TREES = [
    Row(
        "tree.map",
        "f = lambda a: a; xt.tree.map(f, nest)",
        on("numpy torch", "f = lambda a: a; optree.tree_map(f, nest)"),
    ),
    Row(
        "tree.map",
        "f = lambda a, b: a; xt.tree.map(f, nest, nest)",
        on("numpy torch", "f = lambda a, b: a; optree.tree_map(f, nest, nest)"),
    ),
    Row(
        "tree.leaves",
        "xt.tree.leaves(nest)",
        on("numpy torch", "optree.tree_leaves(nest)"),
        compares=False,
    ),
    Row(
        "tree.flatten",
        "xt.tree.flatten(nest)[0]",
        on("numpy torch", "optree.tree_flatten(nest)[0]"),
        compares=False,
    ),
    Row(
        "tree.unflatten",
        "leaves, tree = xt.tree.flatten(nest); xt.tree.unflatten(tree, leaves)",
        on("numpy torch", "leaves, tree = optree.tree_flatten(nest); tree.unflatten(leaves)"),
    ),
]

PROTOCOL = [
    Row(
        "to",
        "xt.to(x, 'numpy')",
        {**on("torch tensorflow paddle", "x.numpy()"), "jax": "np.asarray(x)"},
    ),
    Row(
        "to",
        "a = np.ones((8, 8), 'float32'); xt.to(a, backend)",
        {
            "torch": "a = np.ones((8, 8), 'float32'); torch.from_numpy(a)",
            "jax": "a = np.ones((8, 8), 'float32'); jnp.array(a)",
            "tensorflow": "a = np.ones((8, 8), 'float32'); tf.constant(a)",
            "paddle": "a = np.ones((8, 8), 'float32'); paddle.to_tensor(a)",
        },
    ),
    Row(
        "to",
        "xt.to(x, 'float16')",
        {
            **on("numpy jax paddle", "x.astype('float16')"),
            "torch": "x.to(torch.float16)",
            "tensorflow": "tf.cast(x, 'float16')",
        },
    ),
    Row(
        "to",
        "xt.to(nest, 'numpy')",
        on("torch tensorflow paddle", "optree.tree_map(lambda a: a.numpy(), nest)"),
    ),
    Row(
        "to_dense",
        "s = xt.sparse.from_dense(zeros_and_ones); xt.to_dense(s)",
        {
            **on("torch paddle", "s = xt.sparse.from_dense(zeros_and_ones); s.to_dense()"),
            "numpy": "s = xt.sparse.from_dense(zeros_and_ones); s.toarray()",
            "jax": "s = xt.sparse.from_dense(zeros_and_ones); s.todense()",
            "tensorflow": "s = xt.sparse.from_dense(zeros_and_ones); tf.sparse.to_dense(s)",
        },
    ),
    Row(
        "constant_shape",
        "list(xt.constant_shape(few))",
        {**on(_WITH_METHODS, "few.tolist()"), "tensorflow": "few.numpy().tolist()"},
    ),
    Row(
        "constant_value",
        "xt.constant_value(x)",
        {
            **on("numpy jax", "np.array(x)"),
            **on("tensorflow paddle", "x.numpy()"),
            "torch": "x.numpy().copy()",
        },
    ),
    Row("shape", "xt.shape(x)", on_all("tuple(x.shape)")),
    Row("static_shape", "list(xt.static_shape(x))", on_all("list(x.shape)")),
]

_KEY = "seed = xt.random.key(0); "
_GENERATOR = "rng = np.random.default_rng(0); "
_JAX_KEY = "seed = jax.random.key(0); "


def _draw(name: str, arguments: str, **theirs: str) -> Row:
    theirs["numpy"] = _GENERATOR + theirs["numpy"]
    theirs.setdefault("jax", f"{_JAX_KEY}jax.random.{name}(seed, {arguments})")
    ours = f"{_KEY}xt.random.{name}(seed, {arguments})"
    return Row(f"random.{name}", ours, theirs, compares=False)


RANDOM = [
    _draw("uniform", "(100,)", numpy="rng.random(100)", torch="torch.rand(100)"),
    _draw("normal", "(100,)", numpy="rng.normal(size=100)", torch="torch.randn(100)"),
    _draw("exponential", "(100,)", numpy="rng.exponential(size=100)"),
    _draw("gumbel", "(100,)", numpy="rng.gumbel(size=100)"),
    _draw(
        "randint", "(100,), 0, 9", numpy="rng.integers(0, 9, 100)", torch="torch.randint(9, (100,))"
    ),
    _draw("bernoulli", "0.5, (100,)", numpy="rng.random(100) < 0.5", torch="torch.rand(100) < 0.5"),
    _draw("permutation", "100", numpy="rng.permutation(100)", torch="torch.randperm(100)"),
    _draw("choice", "100, (10,)", numpy="rng.choice(100, 10)"),
    _draw("split", "2", numpy="rng.spawn(2)"),
    Row(
        "random.default_rng random.Generator",
        "rng = xt.random.default_rng(0); rng.normal(size=100)",
        {"numpy": f"{_GENERATOR}rng.normal(size=100)", "torch": "torch.randn(100)"},
        compares=False,
    ),
    Row(
        "nn.dropout",
        f"{_KEY}a = xt.ones((64, 256), dtype='float32'); xt.nn.dropout(a, 0.1, key=seed)",
        {"torch": "a = torch.ones(64, 256); torch.nn.functional.dropout(a, 0.1)"},
        compares=False,
    ),
]

_SHIM_NP = "import crosstensor.shims.numpy as shim; a, b = xt.wrap([x, y]); "
_SHIM_K = "from crosstensor.shims import keras_backend as K; "
_SHIM_TF = "from crosstensor.shims import tensorflow as shim; "
_SHIM_ND = "from crosstensor.shims.mxnet import nd; a, b = nd.array(x), nd.array(y); "
_EXP = {
    "numpy": "np.exp(x)",
    "torch": "torch.exp(x)",
    "jax": "jnp.exp(x)",
    "tensorflow": "tf.exp(x)",
}
_SUM = {**on(_WITH_METHODS, "x.sum(1)"), "tensorflow": "tf.reduce_sum(x, 1)"}

SHIMS = [
    Row("shims.numpy", f"{_SHIM_NP}shim.exp(a)", _EXP),
    Row("shims.numpy", f"{_SHIM_NP}shim.sum(a, 1)", _SUM),
    Row("shims.keras_backend", f"{_SHIM_K}K.dot(x, y)", on_all("x @ y")),
    Row("shims.keras_backend", f"{_SHIM_K}K.sum(x, 1)", _SUM),
    Row("shims.tensorflow", f"{_SHIM_TF}shim.exp(x)", _EXP),
    Row("shims.tensorflow", f"{_SHIM_TF}shim.reduce_sum(x, 1)", _SUM),
    Row("shims.mxnet_nd", "from crosstensor.shims import mxnet_nd as F; F.sum(x, 1)", _SUM),
    Row("shims.mxnet", f"{_SHIM_ND}a * b", on_all("x * y")),
    Row("shims.mxnet", f"{_SHIM_ND}nd.dot(a, b)", on_all("x @ y")),
]

_MODULE = (
    "from torch.nn import Linear, ReLU, Sequential; "
    "net = Sequential(Linear(8, 8), ReLU(), Linear(8, 8)).requires_grad_(False); "
)

MODELS = [
    Row(
        "onnx.Model",
        f"{_MODULE}model = xt.onnx.from_torch(net.eval(), (x,)); "
        "weights = xt.to(model.weights, 'torch'); model(weights, x)",
        {"torch": f"{_MODULE}net(x)"},
        compares=False,
    )
]

GROUPS = {
    "transforms": TRANSFORMS,
    "tree": TREES,
    "to and the protocol": PROTOCOL,
    "shims": SHIMS,
    "random": RANDOM,
    "models": MODELS,
}


def _because(reason: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), reason)


UNTIMED = {
    **_because("compilers.py times it", "jit"),
    **_because("batching.py times it", "map_and_batch unbatch"),
    **_because(
        "it adds one call to a gradient, and no framework spells it alike", "custom_vjp bridge"
    ),
    **_because("it runs once for a model", "parameters load_parameters onnx.load onnx.from_torch"),
    **_because("it runs once for a program", "available_backends register set_backend namespace"),
    **_because("a framework has no backend to choose", "backend_of get_backend use"),
    **_because("a framework has an attribute for it", "device dtype is_sparse is_tensor"),
    **_because("it is a step of the draws that are timed", "random.key random.bits random.fold_in"),
    **_because(
        "it is a formula over a draw that is timed", "random.categorical random.truncated_normal"
    ),
    **_because(
        "its time is in checking the indices, as in to_dense, which transfer.py times",
        "sparse.coo sparse.from_dense sparse.matmul sparse.parts sparse.stack sparse.unstack",
    ),
    **_because("it is the protocol under another name", "shims.tensor_util shims.theano_sparse"),
}
