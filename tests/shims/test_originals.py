"""`mxnet_nd` gives what MXNet 1.9.1 does, `keras_backend` what Keras 2 does, and so on.

JAX runs most calls compiled, which takes less time than running each eagerly. To run them both
ways: EAGER_JAX=1 ./nox -s tests -- tests/shims/test_originals.py
"""

import inspect
import itertools
import os
import random
import re

import numpy as np
import pytest

import crosstensor as xt
from crosstensor.shims import keras_backend as K  # noqa: N812
from crosstensor.shims import mxnet_nd as F  # noqa: N812
from natives import framework, gradients, make, on, read
from shim_calls import (
    SHIMS,
    arrays_in,
    as_function,
    assert_close,
    assert_same,
    check_call,
    expected,
    for_each,
    home,
    opened,
    originals,
    public_functions,
    run,
)
from shim_cases import ARRAYS, KERAS, MXNET, TENSORFLOW, expand

CHAPTERS = [
    pytest.param(calls, id=f"{shim}-{chapter}", marks=pytest.mark.needs(needed))
    for shim, needed, chapters in (
        ("mxnet", "mxnet", MXNET),
        ("keras", "tensorflow", KERAS),
        ("tf", "tensorflow", TENSORFLOW),
    )
    for chapter, calls in chapters.items()
]
ORIGINALS = [
    pytest.param(F, "F", "mxnet", marks=pytest.mark.needs("mxnet"), id="mxnet"),
    pytest.param(K, "K", "tensorflow", marks=pytest.mark.needs("tensorflow"), id="keras"),
]

# These give Python or NumPy data, a shape as such, or a length that is a tensor's value.
NOT_TRACEABLE = {
    *KERAS["settings"],
    *KERAS["inspection"],
    *[call for call in KERAS["creation"] if "cast_to_floatx" in call or "arange(K.cast" in call],
    "F.contrib.boolean_mask(m, ids - 1)",
    *[call for call in TENSORFLOW["indexing"] if re.search(r"_mask\((t|ids\))|0\)\)$", call)],
    *[call for call in TENSORFLOW["control"] if "while_loop" in call],
    "K.stack([1, 2])",
    "K.prod(K.shape(t)[1:])",
    "K.gather(K.shape(t), 1)",
    *[call for call in MXNET["creation"] + MXNET["binary"] if re.search(r"\((1, 2)?\)$", call)],
}


def positional(function):
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]


def traced_together(calls):
    """Return one function of all the arrays that some calls read, and those arrays."""
    names = sorted({name for call in calls for name in arrays_in(call)})

    def function(*tensors):
        named = dict(zip(names, tensors, strict=True))
        return [as_function(c, SHIMS)(*[named[name] for name in arrays_in(c)]) for c in calls]

    return function, [ARRAYS[name] for name in names]


def check_results(calls, results, backend):
    by_call = dict(zip(calls, results, strict=True))
    for_each(calls, lambda call: assert_same(by_call[call], expected(call), backend))


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("calls", CHAPTERS)
def test_each_call_gives_what_the_original_gives(backend, calls):
    traced = [call for call in calls if backend == "jax" and call not in NOT_TRACEABLE]
    if traced:
        function, arrays = traced_together(traced)
        lowered = framework("jax").jit(function).lower(*arrays)
        compiled = lowered.compile({"xla_backend_optimization_level": 0})
        check_results(traced, compiled(*arrays), backend)
    eager = [call for call in calls if call not in traced or os.environ.get("EAGER_JAX")]
    for_each(eager, lambda call: check_call(call, backend))


@pytest.mark.parametrize(("shim", "letter", "needed"), ORIGINALS)
def test_the_calls_cover_every_function(shim, letter, needed):
    calls = " ".join(itertools.chain(*MXNET.values(), *KERAS.values()))
    uncalled = {name for name in public_functions(shim) if f"{letter}.{name}(" not in calls}
    tested_apart = {"NDArray", "name_scope", "set_epsilon", "set_floatx", "set_image_data_format"}
    tested_apart |= {"ndarray.NDArray", "BatchNorm_v1", "Convolution_v1", "portable"}
    # test_random.py compares the distributions of what draws numbers.
    draws = {
        name
        for name, f in public_functions(shim).items()
        if re.search("random|sampling", f.__module__)
    }
    assert uncalled <= tested_apart | draws


@pytest.mark.parametrize(("shim", "letter", "needed"), ORIGINALS)
def test_arguments_have_the_originals_names_and_order(shim, letter, needed):
    def check(name):
        ours = positional(public_functions(shim)[name])
        theirs = positional(eval(f"{letter}.{name}", dict(originals(needed))))
        assert ours == (theirs if shim is K else theirs[: len(ours)])

    for_each(
        public_functions(shim).keys() - {"NDArray", "ndarray.NDArray", "BatchNorm_v1", "portable"},
        check,
    )


@pytest.mark.needs("tensorflow")
def test_the_tf_functions_are_all_called_and_have_tensorflows_arguments():
    calls = " ".join(itertools.chain(*TENSORFLOW.values()))
    functions = public_functions(SHIMS["tf"])
    called = {f for name, f in functions.items() if f".{name.rpartition('.')[2]}(" in calls}
    assert set(functions.values()) - called == {SHIMS["tf"].name_scope}

    def check(name):
        ours = positional(functions[name])
        assert ours == positional(eval(f"tf.{name}", dict(originals("tensorflow"))))[: len(ours)]

    for_each(functions, check)


SMOOTH = {"v", "m", "n", "w", "t", "u", "row", "image", "small", "filters", "kernel", "taps", "p"}
SMOOTH |= {"bias", "scale", "volume", "cubes", "flow", "packed"}
NO_REFERENCE = {
    r"odd,|mod\(m, hot": "NaN and a division by zero have no gradient",
    r"places|Sequence\w+\(t\)": "MXNet's gradient kills the process",
    r"F\.concatenate|F\.sort\(m\)": "MXNet's gradient raises",
    r"K\.conv2d\(image, K\.reshape": "on some CPUs, TensorFlow has no gradient of groups",
    r"argmax_channel|MultiBoxPrior|image\.resize|Modulated": "MXNet has no gradient on a CPU",
    r"Deconvolution": "without a bias, MXNet's gradient breaks its engine; test_layers.py has one",
    r'selu|volume.*"avg".*"full"': "MXNet's gradient is not the derivative",
    r"categorical_crossentropy\((target=p|hot, m, True, 0)": "Keras takes targets to sum to 1",
}


def differentiated(call, backend, modules):
    """Return the gradients of a weighted sum of a call's results, for its smooth operands."""
    names = [name for name in arrays_in(call) if name in SMOOTH]

    def loss(*inputs):
        named = dict(zip(names, inputs, strict=True))
        operands = [named[n] if n in named else make(backend, ARRAYS[n]) for n in arrays_in(call)]
        result = as_function(call, modules)(*operands)
        parts = [xt.multiply(x, 0) for x in inputs]  # This gives zeros for what is not used.
        parts += result if isinstance(result, list) else [result]
        line = xt.concat([xt.astype(xt.reshape(part, (-1,)), "float32") for part in parts])
        return xt.sum(xt.multiply(line, np.cos(np.arange(line.shape[0], dtype="float32"))))

    with xt.use(backend):
        return gradients(backend, loss, *[ARRAYS[name] for name in names])


@on("torch")
@pytest.mark.parametrize("calls", CHAPTERS)
def test_gradients_are_the_originals(backend, calls):
    def check(call):
        wanted = differentiated(call, home(call), originals(home(call)))
        for ours, theirs in zip(differentiated(call, backend, SHIMS), wanted, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)

    chosen = [c for c in calls if SMOOTH & {*arrays_in(c)} and c not in NOT_TRACEABLE]
    for_each([call for call in chosen if not re.search("|".join(NO_REFERENCE), call)], check)


TRACED = expand("""
    F.reshape(t, {(0, -1)|(-3, 0)|(-4, -1, 1, -2)})
    F.{mean(t, 0, exclude=True)|pick(m, wild)|take(w, wild)|broadcast_like(row, m)}
    F.{split(m, 3)|where(labels, m, n)|topk(m, k=2)|SequenceLast(t, lengths, True)|flatten(t)}
    K.reshape(t, {(K.shape(t)[0], -1)|K.stack([K.shape(t)[0], -1])|(-1, K.prod(K.shape(t)[1:]))})
    K.reshape(t, K.concatenate([K.shape(t)[:1] * 2, [-1]]))
    K.{batch_dot(m, t)|switch(zero, m, n)|sparse_categorical_crossentropy(labels, p)}
    K.{binary_crossentropy(hot, sure)|tile(m, K.shape(m))|clip(m, n, 0.5)}
""")


@pytest.mark.needs("mxnet", "tensorflow")
@on("tensorflow", "torch")
def test_calls_compile_whole_for_any_batch_size(backend):
    module = framework(backend)
    names = sorted({name for call in TRACED for name in arrays_in(call)})
    function = eval(f"lambda {', '.join(names)}: [{', '.join(TRACED)}]", dict(SHIMS))
    tensors = [make(backend, ARRAYS[name]) for name in names]
    if backend == "torch":
        for x in tensors:
            module._dynamo.maybe_mark_dynamic(x, [0][: x.ndim])
        compiled = module.compile(function, fullgraph=True, backend="eager")
    else:
        specs = [module.TensorSpec([None, *x.shape[1:]][: x.ndim], x.dtype) for x in tensors]
        compiled = module.function(function, input_signature=specs, autograph=False)
    check_results(TRACED, compiled(*tensors), backend)


# A shim's own logic is the same on every backend, so its options are swept on the quickest.

SWEEPS = {
    "mxnet": """
        F.{sum|max}(t, {None|()|1|-3|(0, 2)|(2, 1, 0)}, {False|True}, {False|True})
        F.topk(t, {0|1|-1|None}, {1|2}, {"value"|"indices"|"mask"|"both"}, {False|True})
        F.dot(square, {square|F.flip(square, 0)}, {False|True}, {False|True})
        F.diag(t, {-1|0|1}, {0, 1|1, 0|-1, 0|1, 2})
        F.pick(t, F.sum(t, axis=2), 2, {False|True}, {"clip"|"wrap"})
        F.Pooling(image, {(2, 3)|(3, 3)}, {"max"|"avg"|"sum"}, False, False, {"valid"|"full"}, $)
        F.Pooling(t, (2,), {"max"|"avg"|"sum"}, False, False, "full", {(2,)|(4,)})
        F.contrib.BilinearResize2D(image, height={1|3|11}, width={2|6}, align_corners={False|True})
        F.contrib.AdaptiveAvgPooling2D(image, ({1|3|5}, {4|5}))
    """.replace("$", "{(1, 1)|(2, 2)|(2, 1)}, {(0, 0)|(1, 1)}, None, {None|False}"),
    "tensorflow": """
        K.batch_dot({cube|K.sum(cube, 1)}, {cube|K.max(cube, 1)}, {None|1|-1|(1, -1)|(-1, 1)})
        K.{conv2d|depthwise_conv2d}(image, kernel, {(1, 1)|(2, 2)|(3, 3)}, {"valid"|"same"})
        K.pool2d(image, {(2, 2)|(3, 4)}, {(1, 1)|(2, 3)}, {"valid"|"same"}, None, {"max"|"avg"})
        K.conv1d(t, taps, {1|2|3}, {"valid"|"same"|"causal"})
        K.arange({-2|0|3}, {4|7}, {1|2|0.5}, {"int32"|"float32"})
    """,
}


@pytest.mark.parametrize(("shim", "letter", "needed"), ORIGINALS)
def test_options_combine_as_in_the_original(shim, letter, needed):
    for_each(expand(SWEEPS[needed]), lambda call: check_call(call, "numpy"))


@pytest.mark.needs("mxnet")
def test_random_reshape_codes_mean_what_they_do_in_mxnet():
    mx, rng, accepted = framework("mxnet"), random.Random(0), 0
    x = np.zeros((2, 3, 4, 6), "float32")
    for _ in range(1500):
        codes = tuple(rng.choices([0, 0, -1, -2, -3, -4, 1, 2, 3, 6], k=rng.randint(1, 5)))
        reverse = rng.random() < 0.3
        read_order = codes[::-1] if reverse else codes
        if -1 in read_order and {-2, -4} & {*read_order[: read_order.index(-1)]}:
            continue  # MXNet puts the inferred length in the place of its code, not of its axis.
        try:
            ours = F.reshape(x, codes, reverse).shape
        except xt.ShapeError:
            ours = None
        if ours is None and -4 in codes:
            continue  # MXNet may divide by zero for these, which kills the process.
        try:
            symbol = mx.sym.reshape(mx.sym.var("x"), shape=codes, reverse=reverse)
            (theirs,) = symbol.infer_shape(x=x.shape)[1]
        except mx.MXNetError:
            theirs = None
        if theirs is not None and np.prod(theirs) != x.size:  # MXNet does not always check.
            theirs = None
        assert ours == theirs, (codes, reverse)
        accepted += ours is not None
    assert accepted > 200


@pytest.mark.needs("mxnet")
def test_gluon_blocks_take_the_shim_as_their_f(backend):
    gluon = framework("mxnet").gluon
    blocks = [
        (gluon.loss.L2Loss(), "m n"),
        (gluon.loss.KLDivLoss(from_logits=False), "m p"),
        (gluon.loss.SigmoidBinaryCrossEntropyLoss(), "m hot"),
        (gluon.loss.HuberLoss(), "m n"),
        (gluon.loss.TripletLoss(), "m n p"),
        (gluon.nn.Dense(4), "m w bias"),
        (gluon.nn.Conv2D(4, (2, 3)), "image filters bias"),
        (gluon.nn.AvgPool2D(ceil_mode=True), "image"),
        (gluon.nn.GlobalMaxPool2D(), "image"),
        (gluon.nn.Embedding(4, 3), "grid w"),
        (gluon.nn.LayerNorm(), "t scale bias"),
        (gluon.nn.PReLU(), "t v"),
        (gluon.nn.Swish(), "m"),
    ]
    for block, names in blocks:
        ours, theirs = (
            block.hybrid_forward(module, *[make(owner, ARRAYS[name]) for name in names.split()])
            for module, owner in ((F, backend), (framework("mxnet").nd, "mxnet"))
        )
        assert xt.backend_of(ours) == backend
        # The blocks also use Python's operators, with which PyTensor widens to float64.
        assert_close(read(ours).astype("float32"), read(theirs))


@pytest.mark.needs("mxnet")
def test_a_convolution_with_channels_last_is_the_transposed_one():
    # On a CPU, MXNet has this layout for no convolution.
    image, filters = (np.moveaxis(ARRAYS[name], 1, -1) for name in ("image", "filters"))
    result = F.Convolution(image, filters, ARRAYS["bias"], (2, 3), num_filter=4, layout="NHWC")
    wanted = expected("F.Convolution(image, filters, bias, (2, 3), num_filter=4)")
    assert_close(np.moveaxis(result, -1, 1), wanted.array)


@pytest.mark.needs("tensorflow")
@pytest.mark.parametrize(
    ("setting", "value", "call"),
    [
        ("epsilon", 0.01, "K.binary_crossentropy(hot, sure)"),
        ("floatx", "float64", "[K.zeros((2,)), K.mean(K.less(m, 0)), K.one_hot(ids, 3)]"),
        ("image_data_format", "channels_first", "K.pool2d(image, (2, 2), pool_mode='avg')"),
    ],
)
def test_a_setting_acts_as_in_keras(setting, value, call):
    modules = K, originals("tensorflow")["K"]
    before = getattr(K, setting)()
    try:
        for module in modules:
            getattr(module, f"set_{setting}")(value)
        assert getattr(K, setting)() == value
        assert_same(run(call, "numpy"), expected.__wrapped__(call), "numpy")
    finally:
        for module in modules:
            getattr(module, f"set_{setting}")(before)


@pytest.mark.needs("tensorflow", "scipy")
@pytest.mark.parametrize(
    "call",
    [
        "K.to_dense(a)",
        "K.dot(a, K.transpose(dense))",
        "K.concatenate([a, dense])",
        "K.to_dense(K.concatenate([a, b]))",
        "K.to_dense(K.concatenate([a, b, a], 0))",
        "[K.is_sparse(K.concatenate([a, b])), K.int_shape(a), K.ndim(a), K.eval(a), K.dtype(a)]",
    ],
)
def test_sparse_tensors_behave_as_in_keras(backend, call):
    from scipy.sparse import csr_matrix

    def result(module):
        a, b = (module.variable(csr_matrix(ARRAYS[name])) for name in ("sure", "ties"))
        return eval(call, {"K": module, "a": a, "b": b, "dense": module.constant(ARRAYS["m"])})

    assert_same(result(K), opened(result(originals("tensorflow")["K"]), "tensorflow"), backend)
