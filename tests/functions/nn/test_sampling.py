"""Resizing and sampling at their edges, and the layers that only the readers and the shims call.

Those layers are compared with a few plain lines of torch or of Python.
"""

import math
from functools import partial
from itertools import product

import numpy as np
import pytest

import crosstensor as xt
from compilers import run_compiled
from crosstensor import nn
from crosstensor._functions.nn.detection import box_iou, non_max_suppression, roi_align, roi_pool
from crosstensor._functions.nn.resizing import resample
from crosstensor._functions.nn.sampling import deform_conv
from layer_cases import in_one_program
from natives import framework, gradients, make, on, owner, read

close = partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-4)


def drawn(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("float32")


def run(backend, function, *arrays):
    result = function(*[make(backend, array) for array in arrays])
    assert owner(result) == backend
    return xt.to(result, "numpy")


def assert_like_torch(backend, ours, theirs, *arrays):
    """Compare a function with one written in torch, in its values and in all its gradients."""
    torch = framework("torch")
    inputs = [torch.tensor(array, requires_grad=True) for array in arrays]
    expected = theirs(*inputs)
    weights = drawn(*expected.shape)
    slopes = torch.autograd.grad(expected, inputs, torch.tensor(weights))

    def with_vjp(*inputs):
        result, pull = framework("jax").vjp(ours, *inputs)
        return result, *pull(weights)

    def weighed(*inputs):
        return xt.sum(xt.multiply(ours(*inputs), weights))

    if backend == "jax":
        found = in_one_program(with_vjp, *arrays)
    elif backend == "numpy":
        found = [run(backend, ours, *arrays)]
    else:
        found = [run(backend, ours, *arrays), *gradients(backend, weighed, *arrays)]
    for actual, wanted in zip(found, [expected, *slopes], strict=backend != "numpy"):
        assert actual.shape == wanted.shape
        close(actual, read(wanted))


def at_pixels(x, rows, columns, padding="zeros"):
    """Sample images with torch, at places of shape (batch, new rows, new columns)."""
    torch = framework("torch")
    height, width = x.shape[2:]
    grid = torch.stack([columns / (width - 1), rows / (height - 1)], -1) * 2 - 1
    return torch.nn.functional.grid_sample(x, grid, padding_mode=padding, align_corners=True)


# grid_sample and interpolate.


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
def test_a_point_that_is_not_finite_lies_far_outside(backend, mode):
    image = np.float32([[[[1, 2, 3]]]])
    grid = np.float32([[[[np.nan, 0], [-np.inf, 0], [np.inf, 0], [0, 0]]]])
    for padding, expected in {"zeros": [0, 0, 0, 2], "border": [1, 1, 3, 2]}.items():
        sample = partial(nn.grid_sample, mode=mode, padding_mode=padding)
        close(run(backend, sample, image, grid), [[[expected]]])


def test_a_nan_pixel_does_not_reach_a_sample_outside_the_image(backend):
    image = np.float32([[[[np.nan, 2], [3, 4]]]])
    close(run(backend, nn.grid_sample, image, np.float32([[[[-3, -3], [1, 1]]]])), [[[[0, 1]]]])


def test_a_grid_samples_a_signal_too(backend):
    sample = partial(nn.grid_sample, align_corners=True)
    close(run(backend, sample, np.float32([[[0, 4, 6]]]), np.float32([[[-0.5], [1]]])), [[[2, 6]]])


def test_an_empty_grid_gives_no_samples(backend):
    assert run(backend, nn.grid_sample, drawn(2, 3, 4, 4), drawn(2, 0, 5, 2)).shape == (2, 3, 0, 5)


def test_antialiasing_to_one_column_keeps_the_rows_apart(backend):
    rows = np.float32([[[[0, 0], [4, 4]]]])
    shrink = partial(nn.interpolate, size=(4, 1), mode="bilinear", antialias=True)
    close(run(backend, shrink, rows), [[[[0], [1], [3], [4]]]])


@on("torch")
@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_grid_sample_has_forward_and_second_derivatives(backend):
    torch = framework(backend)
    shapes = (1, 1, 3, 3), (1, 2, 2, 2)
    inputs = [torch.tensor(drawn(*shape) / 2).double().requires_grad_() for shape in shapes]
    assert torch.autograd.gradcheck(nn.grid_sample, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(nn.grid_sample, inputs)


@on("torch", "tensorflow", "paddle")
def test_vmap_samples_each_grid(backend):
    images, grids = drawn(3, 1, 2, 4, 5), drawn(3, 1, 2, 3, 2)
    expected = [nn.grid_sample(image, grid) for image, grid in zip(images, grids, strict=True)]
    close(run(backend, xt.vmap(nn.grid_sample), images, grids), expected)


# resample.


def test_places_far_along_an_axis_keep_their_fractions(backend):
    steps = np.float32(np.arange(2**17) % 2)
    places = np.array([0.25, 2**17 - 2 + 0.003])  # float32 would round the last fraction to 0.
    close(run(backend, lambda x: resample(x, places, 0, "linear"), steps), [0.25, 0.003])


def test_places_may_be_a_tensor_and_the_ends_repeat(backend):
    read_at = partial(resample, axis=0, kind="linear")
    close(run(backend, read_at, np.float32([0, 4, 6]), np.float32([-2, 1.5, 7])), [0, 5, 6])


@pytest.mark.needs("torch")
def test_a_stretched_filter_antialiases_as_torch_does(backend):
    def ours(x):
        places = (np.arange(4) + 0.5) * 2.75 - 0.5
        return resample(x, places, 2, "cubic", stretch=2.75, cubic_a=-0.5, excludes_outside=True)

    def theirs(x):
        interpolate = framework("torch").nn.functional.interpolate
        return interpolate(x, (4, 3), mode="bicubic", antialias=True)

    assert_like_torch(backend, ours, theirs, drawn(1, 2, 11, 3))


# Deformable convolution.


@pytest.mark.needs("torch")
def test_deformable_convolution_is_a_sum_of_shifted_samples(backend):
    torch = framework("torch")
    options = {"stride": (2, 1), "padding": [(1, 0), (0, 2)], "dilation": (1, 2)}

    def theirs(x, offset, weight, bias, mask):
        shifts = offset.reshape(4, 2, 3, 2, 3, 4)
        masks = mask.reshape(4, 2, 3, 1, 3, 4)
        total = bias[:, None, None]
        for i, j in product(range(2), range(3)):
            rows = torch.arange(3)[:, None] * 2 - 1 + i + shifts[:, i, j, 0]
            columns = torch.arange(4) + 2 * j + shifts[:, i, j, 1]
            seen = at_pixels(x.reshape(4, 3, 5, 6), rows, columns) * masks[:, i, j]
            tap = weight[:, :, i, j, None, None]
            total = total + torch.conv2d(seen.reshape(2, 6, 3, 4), tap, groups=3)
        return total

    arrays = drawn(2, 6, 5, 6), drawn(2, 24, 3, 4), drawn(3, 2, 2, 3), drawn(3), drawn(2, 12, 3, 4)
    ours = partial(deform_conv, groups=3, offset_groups=2, **options)
    assert_like_torch(backend, ours, theirs, *arrays)


@pytest.mark.parametrize("axes", [1, 3])
def test_without_offsets_a_deformable_convolution_is_a_plain_one(axes):
    x, weight = drawn(2, 2, *[4] * axes), drawn(3, 2, *[2] * axes)
    offset = np.zeros((2, 2**axes * axes, *[3] * axes), "float32")
    close(deform_conv(x, offset, weight), getattr(nn, f"conv{axes}d")(x, weight))


def test_offsets_of_the_wrong_shape_are_refused():
    with pytest.raises(xt.ShapeError, match=r"offset .* give one of shape \(1, 8, 3, 3\)"):
        deform_conv(drawn(1, 1, 4, 4), drawn(1, 8, 4, 4), drawn(1, 1, 2, 2))


# Regions.

BOXES = np.float32([[0.3, 1.2, 6.4, 5.1], [-4.2, 2.3, 3.1, 13.6], [2.2, 2.4, 2.7, 2.6]])
IMAGES = np.int32([1, 0, 1])


def aligned_by_torch(x, boxes, samples, aligned):
    torch = framework("torch")
    height, width = x.shape[2:]
    pooled = []
    for box, image in zip(boxes - (0.5 if aligned else 0), IMAGES, strict=True):
        lines = []
        for start, end, bins in ((box[1], box[3], 2), (box[0], box[2], 3)):
            extent = end - start if aligned else (end - start).clamp_min(1)
            count = bins * (samples or math.ceil(extent.item() / bins))
            lines.append(start + extent * (torch.arange(count) + 0.5) / count)
        rows, columns = torch.meshgrid(*lines, indexing="ij")
        counts = (rows >= -1) & (rows <= height) & (columns >= -1) & (columns <= width)
        seen = at_pixels(x[None, image], rows[None], columns[None], "border") * counts
        pooled.append(torch.nn.functional.adaptive_avg_pool2d(seen, (2, 3)))
    return torch.cat(pooled)


@pytest.mark.needs("torch")
@pytest.mark.parametrize(
    ("size", "samples", "aligned"),
    [((7, 8), 0, False), ((7, 8), 2, True), ((7, 400), 2, False)],
    ids=["a sample for each pixel", "dense samples", "sparse samples"],
)
def test_roi_align_averages_samples_over_each_bin(backend, size, samples, aligned):
    options = {"samples": samples, "aligned": aligned}

    def ours(x, boxes):
        return roi_align(x, boxes, IMAGES, (2, 3), **options)

    theirs = partial(aligned_by_torch, **options)
    assert_like_torch(backend, ours, theirs, drawn(2, 2, *size), BOXES)


@on("numpy", "torch")
def test_a_nan_stays_in_the_regions_that_cover_it(backend):
    x = drawn(2, 2, 7, 8)
    expected = roi_align(x, BOXES, IMAGES, 2)
    x[0, :, 0, 7] = np.nan
    close(run(backend, partial(roi_align, size=2), x, BOXES, IMAGES), expected)


@pytest.mark.needs("torch")
def test_roi_pool_takes_the_greatest_pixel_of_each_bin(backend):
    torch = framework("torch")
    boxes = np.float32([[0.5, 1.2, 6.4, 4.5], [2, 2, 2, 3], [9, 9, 12, 12]])

    def theirs(x):
        parts = [x[1, :, 1:6, 1:7], x[0, :, 2:4, 2:3], torch.zeros(2, 1, 1)]
        return torch.stack([torch.nn.functional.adaptive_max_pool2d(x, (2, 3)) for x in parts])

    ours = partial(roi_pool, boxes=boxes, images=IMAGES, size=(2, 3))
    assert_like_torch(backend, ours, theirs, drawn(2, 2, 7, 8))


@on("numpy", "torch")
@pytest.mark.parametrize("pool", [roi_align, roi_pool])
def test_any_number_of_regions_is_pooled_and_a_missing_image_gives_zeros(backend, pool):
    x, pool = drawn(2, 2, 7, 8), partial(pool, size=2)
    expected = np.tile(pool(x, BOXES, IMAGES), (25, 1, 1, 1))
    boxes, images = np.tile(BOXES, (25, 1)), np.tile(IMAGES, 25)
    images[[3, 70]] = -1, 2
    expected[[3, 70]] = 0
    close(run(backend, pool, x, boxes, images), expected)
    assert run(backend, pool, x, boxes[:0], images[:0]).shape == (0, 2, 2, 2)


@on("jax")
def test_the_greatest_of_an_unknown_number_of_samples_is_refused(backend):
    pool = framework(backend).jit(partial(roi_align, size=2, mode="max"))
    with pytest.raises(xt.UnsupportedError, match="give a sampling ratio"):
        pool(drawn(2, 2, 7, 8), BOXES, IMAGES)


# Boxes.


def scattered(rows, count):
    """Draw boxes of which many overlap, whether each competes, and their classes."""
    random = np.random.default_rng(count)
    low = random.integers(0, 40, (rows, count, 2))
    boxes = np.concatenate([low, low + random.integers(1, 14, low.shape)], 2).astype("float32")
    return boxes, random.random((rows, count)) < 0.9, random.integers(0, 2, (rows, count), "int32")


def kept_greedily(boxes, competes, classes, most=None):
    def overlap(a, b):
        shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
        return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared) > 0.25

    kept = []
    for i in np.flatnonzero(competes):
        if not any(classes[j] == classes[i] and overlap(boxes[i], boxes[j]) for j in kept):
            kept.append(i)
    return np.isin(np.arange(len(boxes)), kept[:most])


def suppress(boxes, competes, classes, most=None):
    return non_max_suppression(boxes, competes, 0.25, xt.while_loop, classes=classes, most=most)


def test_suppression_keeps_what_the_greedy_pass_does(backend):
    arrays = scattered(2, 300)
    expected = [kept_greedily(*row) for row in zip(*arrays, strict=True)]
    function = xt.jit(suppress) if backend == "jax" else suppress  # One program compiles sooner.
    np.testing.assert_array_equal(run(backend, function, *arrays), expected)


@on("numpy", "torch")
@pytest.mark.parametrize("most", [0, 3, 40])
def test_suppression_stops_at_the_most_boxes(backend, most):
    arrays = scattered(2, 100)
    expected = [kept_greedily(*row, most) for row in zip(*arrays, strict=True)]
    np.testing.assert_array_equal(run(backend, partial(suppress, most=most), *arrays), expected)


def test_boxes_without_area_do_not_overlap(backend):
    boxes = np.float32([[0, 0, 2, 2], [1, 1, 1, 1]])
    others = np.float32([[1, 0, 3, 2], [1, 1, 1, 1]])
    close(run(backend, box_iou, boxes, others), [1 / 3, 0])


@on("jax", "tensorflow", "torch")
@pytest.mark.slow
def test_the_layers_of_a_detector_compile(backend):
    def layers(x, boxes, images, offset, *candidates):
        return [
            roi_align(x, boxes, images, 2),
            roi_pool(x, boxes, images, 2),
            deform_conv(x, offset, xt.getitem(x, (..., slice(2), slice(1)))),
            resample(x, np.arange(3) * 1.5, 3, "area", stretch=1.5),
            suppress(*candidates),
        ]

    arrays = [drawn(2, 2, 4, 5), BOXES, IMAGES, drawn(2, 4, 3, 5), *scattered(2, 40)]
    tensors = [make(backend, array) for array in arrays]
    if backend == "torch":  # Only Dynamo reads the library.
        found = framework(backend).compile(layers, fullgraph=True, backend="eager")(*tensors)
    else:
        found = run_compiled(backend, layers, tensors)
    for ours, expected in zip(found, layers(*arrays), strict=True):
        close(read(ours), expected)


@on("torch")
@pytest.mark.slow
def test_a_reflected_sample_compiles_to_machine_code_with_its_gradient(backend):
    def total(grid, x):
        return xt.sum(nn.grid_sample(x, grid, padding_mode="reflection", align_corners=False))

    grid, x = make(backend, 3 * drawn(1, 2, 3, 2)), make(backend, drawn(1, 2, 4, 5))
    close(read(xt.jit(xt.grad(total))(grid, x)), read(xt.grad(total)(grid, x)))
