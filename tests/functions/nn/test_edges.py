"""Layers on the inputs where frameworks disagree: huge, masked, not finite, empty or mistaken."""

import math
from functools import partial

import numpy as np
import pytest

import crosstensor as xt
from crosstensor import nn
from crosstensor.capabilities import Layers
from layer_cases import CASES, calls, in_one_program
from natives import (
    DEFAULT_FLOAT,
    DIFFERENTIABLE,
    check,
    framework,
    gradients,
    held,
    in_fresh_process,
    make,
    on,
    read,
)

INF, NAN = math.inf, math.nan
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def floats(backend, data):
    return make(backend, data, "float32")


def check_with_slope(backend, function, x, expected, slope):
    """Check a function's result, and the gradient of its sum."""

    def total(x):
        return xt.sum(function(x))

    x = np.array(x, "float32")
    if backend == "jax":
        y, found = in_one_program(lambda x: (function(x), framework("jax").grad(total)(x)), x)
    else:
        y = function(make(backend, x))
    check(y, backend, expected, "float32", rtol=1e-6)
    if backend != "numpy":
        found = found if backend == "jax" else gradients(backend, total, x)[0]
        np.testing.assert_allclose(found, slope, atol=1e-6)


def test_gelu_is_exact_unless_the_tanh_form_is_asked_for(backend):
    x = floats(backend, [-2])
    check(nn.gelu(x), backend, [-0.045500], "float32", rtol=2e-5)
    check(nn.gelu(x, " Tanh "), backend, [-0.045402], "float32", rtol=2e-5)


def test_a_same_average_pads_the_end_and_never_counts_it(backend):
    x = floats(backend, [[[[2, 4, 6, 20]]]])
    check(nn.avg_pool2d(x, (1, 3), 2, "SAME"), backend, [[[[4, 13]]]], "float32", rtol=1e-6)


def test_bilinear_samples_pixel_centres_with_no_antialiasing(backend):
    x = floats(backend, [[[[0, 4, 8, 20, 0, 0, 2, 60]]]])
    check(nn.interpolate(x, (1, 2), mode="bilinear"), backend, [[[[6, 1]]]])
    check(nn.interpolate(x[..., :2], (1, 4), mode="bilinear"), backend, [[[[0, 1, 3, 4]]]])


def test_a_factor_that_leaves_or_doubles_a_length_does_so_evenly(backend):
    x = floats(backend, [[[0, 1, 2]]])
    check(nn.interpolate(x, scale_factor=1.1), backend, [[[0, 1, 2]]])
    check(nn.interpolate(x, scale_factor=2.1), backend, [[[0, 0, 1, 1, 2, 2]]])


# For the logits 10,000 and -10,000: the result, and the gradient of its sum.
LARGE = {
    "softmax": (lambda x: nn.softmax(x, 0), [1, 0], [0, 0]),
    "log_softmax": (lambda x: nn.log_softmax(x, 0), [0, -2e4], [-1, 1]),
    "sigmoid": (nn.sigmoid, [1, 0], [0, 0]),
    "silu": (nn.silu, [1e4, 0], [1, 0]),
    "elu": (nn.elu, [1e4, -1], [1, 0]),
    "gelu": (nn.gelu, [1e4, 0], [1, 0]),
    "tanh gelu": (partial(nn.gelu, approximate="tanh"), [1e4, 0], [1, 0]),
    "softplus": (partial(nn.softplus, threshold=INF), [1e4, 0], [1, 0]),
    "cross_entropy": (lambda x: nn.cross_entropy(x, np.array(1)), 2e4, [1, -1]),
    "binary": (lambda x: nn.binary_cross_entropy_with_logits(x, np.array([0, 0])), 5e3, [0.5, 0]),
    "attention": (
        lambda x: nn.scaled_dot_product_attention(*[xt.reshape(x, (2, 1))] * 3),
        [[1e4], [-1e4]],
        [1, 1],
    ),
}


@pytest.mark.parametrize("name", LARGE)
def test_large_logits_give_no_nan(backend, name):
    function, expected, slope = LARGE[name]
    check_with_slope(backend, function, [1e4, -1e4], expected, slope)


def test_small_results_keep_their_digits(backend):
    x = floats(backend, [-80, 0])
    check(nn.softmax(x, 0), backend, [math.exp(-80), 1], rtol=1e-5)
    check(nn.softplus(x), backend, [math.exp(-80), math.log(2)], rtol=1e-5)
    check(nn.sigmoid(x), backend, [math.exp(-80), 0.5], rtol=1e-5)


def test_a_logit_of_minus_infinity_has_no_chance(backend):
    x = floats(backend, [-INF, 0])
    check(nn.softmax(x, 0), backend, [0, 1])
    check(nn.log_softmax(x, 0), backend, [-INF, 0])
    check(nn.cross_entropy(x, np.array(1)), backend, 0)


@pytest.mark.parametrize("mask", [[[False, False], [True, False]], [[-INF, -INF], [0, -INF]]])
def test_a_fully_masked_row_gives_zeros(backend, mask):
    def attend(x):
        return nn.scaled_dot_product_attention(x, x, x, np.array(mask))

    x, expected, slope = [[[[1, 2], [3, 4]]]], [[[[0, 0], [1, 2]]]], [[[[1, 1], [0, 0]]]]
    check_with_slope(backend, attend, x, expected, slope)


def test_a_mask_and_causality_both_hide(backend):
    x, values = floats(backend, np.ones((1, 1, 3, 1))), floats(backend, [[[[1], [2], [4]]]])
    attend = partial(nn.scaled_dot_product_attention, x, x, values, is_causal=True)
    check(attend(np.array([False, True, True])), backend, [[[[0], [2], [3]]]])
    check(attend(scale=0), backend, [[[[1], [1.5], [7 / 3]]]], rtol=1e-6)


@on("numpy", "torch", "tensorflow", "mxnet", "paddle", "pytensor")
def test_a_float64_transpose_dilates_each_axis_by_its_own_factor(backend):
    x, weight = make(backend, [[[[1.0, 10.0]]]]), make(backend, [[[[1.0, 2.0], [3.0, 4.0]]]])
    y = nn.conv_transpose2d(x, weight, stride=(3, 2), dilation=(2, 3))
    check(y, backend, [[[[1, 0, 10, 2, 0, 20], [0] * 6, [3, 0, 30, 4, 0, 40]]]], "float64")


def test_nan_and_minus_infinity_pass_through(backend):
    check(nn.relu(floats(backend, [NAN, -INF, INF])), backend, [NAN, 0, INF])
    x = floats(backend, [[[[1, NAN, NAN, 1, -INF, -INF, 2, 3]]]])
    check(nn.max_pool2d(x, (1, 2)), backend, [[[[NAN, NAN, -INF, 3]]]])


def test_a_large_mean_does_not_cancel_the_variance(backend):
    x = floats(backend, [[4095, 4097]])
    check(nn.layer_norm(x, 2, eps=0), backend, [[-1, 1]], rtol=1e-6)
    check(nn.group_norm(x, 1, eps=0), backend, [[-1, 1]], rtol=1e-6)


def test_integers_stay_where_elements_are_only_picked(backend):
    x = make(backend, [[[[-128, -5], [-7, -128]]]], "int8")
    check(nn.relu(x), backend, np.zeros((1, 1, 2, 2)), "int8")
    check(nn.max_pool2d(x, 2, 2, padding=1), backend, read(x), "int8")
    check(nn.interpolate(x, (1, 4)), backend, [[[[-128, -128, -5, -5]]]], "int8")
    check(nn.avg_pool2d(x, 2), backend, [[[[-67]]]], DEFAULT_FLOAT[backend])


def test_narrow_labels_are_read_as_any_others(backend):
    labels, logits = make(backend, [1, 255], "uint8"), floats(backend, np.zeros((2, 2)))
    check(nn.cross_entropy(logits, labels, ignore_index=255), backend, math.log(2), rtol=1e-6)
    check(nn.one_hot(labels[:1], 300), backend, np.eye(300)[1:2])


@on(*DIFFERENTIABLE)
def test_gradients_reach_statistics_and_weights_of_losses(backend):
    x, one = np.array([[3.0]], "float32"), np.ones(1, "float32")
    found = gradients(backend, lambda m, v: xt.sum(nn.batch_norm(x, m, v, eps=0)), one, one * 4)
    np.testing.assert_allclose(np.ravel(found), [-1 / 2, -1 / 8], rtol=1e-6)
    for loss in (
        lambda w: nn.cross_entropy(np.zeros((2, 2)), np.arange(2), w, reduction="sum"),
        lambda w: nn.cross_entropy(np.zeros((2, 2)), np.eye(2), w, reduction="sum"),
        lambda w: nn.binary_cross_entropy_with_logits(np.zeros(2), np.ones(2), w, reduction="sum"),
    ):
        (gradient,) = gradients(backend, loss, np.ones(2, "float32"))
        np.testing.assert_allclose(gradient, [math.log(2)] * 2, rtol=1e-6)
    (gradient,) = gradients(backend, lambda b: xt.sum(nn.group_norm(x, 1, None, b)), one)
    np.testing.assert_array_equal(gradient, one)


@pytest.mark.needs("mxnet")
@pytest.mark.parametrize("training", [False, True])
def test_mxnet_gives_gradients_in_either_mode_and_keeps_the_class_of_array(training):
    mx = framework("mxnet")
    x = mx.np.array([[[[1, 2], [4, 3]]]])
    x.attach_grad()
    with mx.autograd.record(train_mode=training):
        pooled = xt.add(nn.max_pool2d(x, 2), nn.avg_pool2d(x, 2))
        y = nn.conv_transpose2d(nn.conv2d(nn.relu(pooled), *[np.ones((1,) * 4)]), np.ones((1,) * 4))
    y.backward(train_mode=training)
    assert type(y) is type(x)
    np.testing.assert_array_equal(x.grad.asnumpy(), [[[[0.25, 0.25], [1.25, 0.25]]]])


@pytest.mark.needs("tensorflow")
def test_tensorflow_convolves_without_onednn():
    in_fresh_process(
        """
        import tensorflow as tf, crosstensor as xt
        x = tf.ones((1, 2, 3, 3))
        assert xt.nn.max_pool2d(xt.nn.conv2d(x, x), 1).numpy().item() == 18
        """,
        TF_ENABLE_ONEDNN_OPTS="0",
    )


def test_an_empty_batch_gives_an_empty_result(backend):
    x, weight = floats(backend, np.zeros((0, 2, 4, 4))), np.ones((2, 2, 3, 3))
    labels, two = make(backend, np.zeros((0, 4, 4)), "int32"), np.ones(2)
    for result, shape in [
        (nn.log_softmax(x, 0), (2, 4, 4)),
        (nn.linear(x, np.ones((2, 4)), two), (2, 4, 2)),
        (nn.embedding(labels, np.ones((5, 3))), (4, 4, 3)),
        (nn.one_hot(labels, 3), (4, 4, 3)),
        (nn.conv2d(x, weight, two), (2, 2, 2)),
        (nn.conv_transpose2d(x, weight), (2, 6, 6)),
        (nn.max_pool2d(x, 2), (2, 2, 2)),
        (nn.avg_pool2d(x, 2), (2, 2, 2)),
        (nn.adaptive_avg_pool2d(x, 3), (2, 3, 3)),
        (nn.interpolate(x, scale_factor=2), (2, 8, 8)),
        (nn.batch_norm(x, two, two), (2, 4, 4)),
        (nn.layer_norm(x, 4), (2, 4, 4)),
        (nn.group_norm(x, 2), (2, 4, 4)),
        (nn.scaled_dot_product_attention(x, x, x), (2, 4, 4)),
        (nn.cross_entropy(x, labels, reduction="none"), (4, 4)),
    ]:
        check(result, backend, np.zeros((0, *shape)))
    check(nn.mse_loss(x, x), backend, NAN)
    check(nn.binary_cross_entropy_with_logits(x, x, reduction="sum"), backend, 0)


@pytest.mark.needs("torch")
def test_the_derivations_alone_serve_a_backend_with_gradients(monkeypatch):
    torch = framework("torch")
    from crosstensor_adapters.torch import adapter

    monkeypatch.setattr(adapter, "layers", Layers(adapter))
    for call in [call for case in CASES for call in calls(case, 3) if call.arrays]:
        inputs = [torch.tensor(array, requires_grad=True) for array in call.arrays.values()]
        results = [call.run(module, torch.tensor, inputs) for module in (nn, torch.nn.functional)]
        ours, theirs = ([y, *torch.autograd.grad(y.sin().sum(), inputs)] for y in results)
        torch.testing.assert_close(ours, theirs, rtol=2e-5, atol=2e-5)


def ones(*shape, dtype="float32"):
    return xt.asarray(np.ones(shape, dtype))


def image():
    return ones(1, 2, 4, 4)


def attend(*mask, key=(3, 2), value=(3, 5), **options):
    return nn.scaled_dot_product_attention(ones(4, 2), ones(*key), ones(*value), *mask, **options)


SHAPE = xt.ShapeError
MISTAKES = [
    (lambda: nn.relu([1.0]), TypeError, "xt.asarray"),
    (lambda: nn.relu(ones(2, dtype="bool")), TypeError, "not defined for bool"),
    (lambda: nn.elu(ones(2), ones()), TypeError, "give a Python number"),
    (lambda: nn.leaky_relu(ones(2), NAN), ValueError, "negative_slope cannot be nan"),
    (lambda: nn.gelu(ones(2), "than"), ValueError, "use one of: none, tanh"),
    (lambda: nn.softplus(ones(2), 0), ValueError, "beta cannot be 0"),
    (lambda: nn.softmax(ones(2), 1), IndexError, "no axis 1"),
    (lambda: nn.linear(ones(2, 3), ones(3, 2)), SHAPE, r"give one of shape \(3, 3\)"),
    (lambda: nn.linear(ones(2, 3), ones(2, 3), ones(1)), SHAPE, "bias cannot"),
    (lambda: nn.embedding([-1], ones(2, 3)), IndexError, "index -1 is out of range"),
    (lambda: nn.embedding([2], ones(2, 3)), IndexError, "index 2 is out of range"),
    (lambda: nn.embedding(ones(1), ones(2, 3)), TypeError, "indices are integers"),
    (lambda: nn.embedding([0], ones(2, 3), 2), IndexError, "padding_idx 2"),
    (lambda: nn.one_hot(ones(1, dtype="int32"), 1), IndexError, "index 1 is out of range"),
    (lambda: nn.one_hot(ones(0, dtype="int32")), SHAPE, "give num_classes"),
    (lambda: nn.conv2d(ones(4, 4), ones(1, 1, 1, 1)), SHAPE, "batch, channels, rows, columns"),
    (lambda: nn.conv2d(image(), ones(1, 3, 1, 1)), SHAPE, "takes 3 channels, not 2"),
    (lambda: nn.conv2d(image(), ones(3, 1, 1, 1), groups=2), SHAPE, "no 2 equal groups"),
    (lambda: nn.conv2d(image(), ones(1, 2, 3, 3), dilation=2), SHAPE, r"covers \(5, 5\)"),
    (lambda: nn.conv2d(image(), ones(1, 2, 1, 1), stride=0), SHAPE, "give at least 1"),
    (lambda: nn.conv2d(image(), ones(1, 2, 1, 1), stride=1.5), SHAPE, "give integers"),
    (lambda: nn.conv2d(image(), ones(1, 2, 1, 1), padding=-1), SHAPE, "give at least 0"),
    (lambda: nn.conv2d(image(), ones(1, 2, 1, 1), padding="full"), ValueError, "same, valid"),
    (lambda: nn.conv1d(ones(1, 2, 4), ones(1, 2, 1), stride=(1, 1)), SHAPE, "1 spatial axis"),
    (lambda: nn.conv_transpose2d(image(), ones(3, 1, 1, 1)), SHAPE, r"shape \(2, 1, 1, 1\)"),
    (lambda: nn.conv_transpose2d(image(), ones(2, 1, 1, 1), padding=2), SHAPE, "give less"),
    (lambda: nn.conv_transpose2d(image(), ones(2, 1, 1, 1), None, 2, 0, 2), SHAPE, "give less"),
    (lambda: nn.conv_transpose2d(image(), ones(2, 1, 1, 1), None, 2, "same", 1), SHAPE, "drop"),
    (lambda: nn.max_pool2d(image(), 5), SHAPE, "does not fit"),
    (lambda: nn.max_pool2d(image(), 3, padding=2), SHAPE, "at most half"),
    (lambda: nn.max_pool2d(image(), 3, 2, "same", ceil_mode=True), SHAPE, "drop ceil_mode"),
    (lambda: nn.avg_pool2d(image(), 3, 2, 0, 2), TypeError, "True or False"),
    (lambda: nn.avg_pool2d(image(), 3, 2, "same", False, True), ValueError, "never counted"),
    (lambda: nn.adaptive_avg_pool2d(image(), 0), SHAPE, "no pixels"),
    (lambda: nn.adaptive_avg_pool2d(ones(1, 0, 2), 1), SHAPE, "no pixels"),
    (lambda: nn.interpolate(image()), ValueError, "exactly one"),
    (lambda: nn.interpolate(image(), 2, 2), ValueError, "exactly one"),
    (lambda: nn.interpolate(image(), scale_factor=0.1), SHAPE, "no pixels"),
    (lambda: nn.interpolate(image(), scale_factor=INF), ValueError, "finite"),
    (lambda: nn.interpolate(image(), 2, mode="cubic"), ValueError, "bilinear, bicubic"),
    (lambda: nn.interpolate(image(), 2, mode="trilinear"), SHAPE, "depth, rows, columns"),
    (lambda: nn.interpolate(image(), 2, antialias=True), ValueError, "no antialiasing"),
    (lambda: nn.interpolate(image(), 2, recompute_scale_factor=True), ValueError, "no factor"),
    (lambda: nn.grid_sample(image(), image()), SHAPE, "grid cannot have shape"),
    (lambda: nn.grid_sample(image(), image(), padding_mode="wrap"), ValueError, "zeros, border"),
    (lambda: nn.interpolate(image(), 2, align_corners=True), ValueError, "leave out"),
    (lambda: nn.batch_norm(image(), ones(2), ones(1)), SHAPE, "running_var cannot"),
    (lambda: nn.batch_norm(image(), None, None), TypeError, "expected a tensor"),
    (lambda: nn.layer_norm(image(), (2, 4)), SHAPE, r"shape \(1, 2, 2, 4\)"),
    (lambda: nn.layer_norm(image(), ()), SHAPE, "names no axis"),
    (lambda: nn.layer_norm(image(), 4, eps=-1), ValueError, "give at least 0"),
    (lambda: nn.group_norm(image(), 3), SHAPE, "no 3 equal groups"),
    (lambda: attend(key=(3, 3)), SHAPE, "key cannot"),
    (lambda: attend(value=(2, 5)), SHAPE, "value cannot"),
    (lambda: attend(ones(3, 4)), SHAPE, r"broadcasts to \(4, 3\)"),
    (lambda: attend(ones(4, 3, dtype="int32")), TypeError, "cast it to bool"),
    (lambda: nn.cross_entropy(ones(1, 2), np.array([2])), IndexError, "index 2 is out of range"),
    (lambda: nn.cross_entropy(ones(1, 2), np.array([[0, 1]])), SHAPE, "a target of labels"),
    (lambda: nn.cross_entropy(ones(1, 2), ones(1)), SHAPE, "a target of probabilities"),
    (lambda: nn.cross_entropy(ones(2), ones(2), ignore_index=0), ValueError, "leave out"),
    (lambda: nn.cross_entropy(ones(2), ones(2), label_smoothing=2), ValueError, "from 0 to 1"),
    (lambda: nn.mse_loss(ones(2, 1), ones(2)), SHAPE, "target cannot"),
    (lambda: nn.mse_loss(ones(2), ones(2), reduction="avg"), ValueError, "none, mean, sum"),
    (lambda: nn.binary_cross_entropy_with_logits(ones(2), ones(2), ones(3)), SHAPE, "broadcasts"),
]


def test_each_mistake_gets_one_error_on_every_backend(backend):
    for mistake, error, message in MISTAKES:
        with pytest.raises(error, match=message):
            mistake()


def logistic(x):
    return np.exp(-np.logaddexp(0, -x))


FORMULAS = {
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x: np.where(x > 0, x, x * 0.01),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "sigmoid": logistic,
    "silu": lambda x: x * logistic(x),
    "softplus": lambda x: np.where(x > 20, x, np.logaddexp(0, x)),
    "softmax": lambda x: [logistic(x[0] - x[1]), logistic(x[1] - x[0])],
    "log_softmax": lambda x: x - np.logaddexp(*x),
}


@on("torch", "tensorflow", "mxnet", "paddle")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", FORMULAS)
def test_an_activation_is_right_at_each_size_on_its_own(backend, name, dtype):
    """A correction may choose the framework's own kernel by the values of a whole tensor."""
    sizes, eps = [0, 1e-6, 0.5, 3, 8, 12, 19, 21, 50, 63, 66, 80], np.finfo(dtype).eps
    for size in [*sizes, *[-size for size in sizes]]:
        x = np.array([size, 0], dtype)
        result = read(getattr(nn, name)(make(backend, x), *[0] * ("softmax" in name)))
        slack = 8 * eps if name == "log_softmax" else 0
        np.testing.assert_allclose(result, FORMULAS[name](x.astype("float64")), 100 * eps, slack)


def test_one_nan_among_many_passes_through_a_max_pool(backend):
    image = np.ones((1, 1, 64, 64), "float32")
    image[0, 0, 1, 1] = NAN
    expected = np.ones((1, 1, 32, 32), "float32")
    expected[0, 0, 0, 0] = NAN
    check(nn.max_pool2d(make(backend, image), 2), backend, expected, "float32")


@pytest.mark.parametrize("value", [NAN, float(np.finfo("float32").min)])
def test_an_average_pool_of_many_channels_skips_no_value(backend, value):
    volume = np.zeros((1, 32, 2, 2, 2), "float32")
    volume[0, 12, 1, 0, 1] = value
    expected = volume.mean((2, 3, 4), keepdims=True)
    check(nn.avg_pool3d(make(backend, volume), 2), backend, expected, "float32", rtol=1e-6)


def test_a_transposed_convolution_of_halves_adds_in_float32(backend):
    for dtype in held(backend, ["bfloat16"]):  # In it, 256 + 1 is 256.
        ones = make(backend, np.ones((1, 1, 512)), dtype)
        assert read(nn.conv_transpose1d(ones, ones))[0, 0, 511] == 512


@on("jax", "tensorflow")
def test_a_compiler_drops_no_nan_where_it_fuses_layers(backend):
    def fused(x, ones):
        return nn.relu(nn.linear(x, ones, ones[0])), xt.mean(xt.minimum(x, ones[0]), axis=-1)

    rows = np.ones((1024, 64), "float32")
    rows[1, 1] = NAN
    rectified, means = xt.jit(fused)(make(backend, rows), floats(backend, np.ones((64, 64))))
    assert np.isnan(read(rectified)[1]).all()
    assert np.flatnonzero(np.isnan(read(means))).tolist() == [1]


def test_bilinear_spreads_a_nan_as_torch_does(backend):
    image = floats(backend, [[[[1, 2, NAN], [3, 4, 5]]]])
    wider = nn.interpolate(image, (2, 5), mode="bilinear", align_corners=True)
    check(wider, backend, [[[[1, 1.5, NAN, NAN, NAN], [3, 3.5, 4, 4.5, 5]]]], "float32")


def test_bilinear_to_the_same_size_changes_nothing(backend):
    values = [[[[1, NAN], [INF, 4]]]]
    check(nn.interpolate(floats(backend, values), (2, 2), mode="bilinear"), backend, values)


def test_an_infinite_logit_costs_all_or_nothing(backend):
    logits = floats(backend, [INF, -INF, INF, -INF, NAN])
    targets = floats(backend, [0, 1, 1, 0, 1])
    losses = nn.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    check(losses, backend, [INF, INF, 0, 0, NAN], "float32")
