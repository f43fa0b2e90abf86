"""The windows that readers and shims use, against loops over each window written in NumPy."""

import math
from functools import partial

import numpy as np
import pytest

import crosstensor as xt
from box_kernels import BoxFunctions
from boxes import Box, box_backend
from crosstensor import nn
from crosstensor._functions.nn import any_rank
from crosstensor.capabilities import Layers
from crosstensor.testing._suite.layer_calls import Draws
from natives import framework, gradients, make
from sampling import THOROUGH

close = partial(np.testing.assert_allclose, rtol=2e-5, atol=2e-5)


def seeds(backend):
    """The seed decides the rank, from one to four. JAX and PyTensor compile each call."""
    if backend == "numpy" or THOROUGH:
        return range(40)
    return (2,) if backend in ("jax", "pytensor") else range(4)


class Placement:
    """A drawn window with uneven padding, and the elements that it covers at each step."""

    def __init__(self, seed, least_padding=0, rounding="floor"):
        self.draws = d = Draws(seed)
        rank = seed % 4 + 1
        self.size = d.ints(1, 3, rank)
        self.stride = d.ints(1, 3, rank)
        self.dilation = d.one_of((1,) * rank, d.ints(1, 2, rank))
        self.padding = [d.ints(least_padding, 3 if rank < 3 else 1) for _ in range(rank)]
        self.options = self.stride, self.padding, self.dilation

        self.lengths = []
        self.covered = []
        """For each axis, a matrix (steps, elements) of places, which count from the input."""
        for size, stride, gap, (before, after) in zip(
            self.size, self.stride, self.dilation, self.padding, strict=True
        ):
            extent = (size - 1) * gap + 1
            length = max(extent - before - after, 3) + d.integer(0, 2)
            starts = list(range(-before, length + after - extent + 1, stride))
            following = starts[-1] + stride
            leaves_some = starts[-1] + extent < length + after
            if leaves_some and (rounding == "full" or (rounding == "ceil" and following < length)):
                starts.append(following)
            self.lengths.append(length)
            self.covered.append(np.add.outer(starts, np.arange(size) * gap))
        self.steps = [len(places) for places in self.covered]

    def windows(self):
        """Yield each step, with its elements in the input: their number, and their flat place."""
        for step in np.ndindex(*self.steps):
            inside = {}
            for number, element in enumerate(np.ndindex(*self.size)):
                at = [self.covered[axis][step[axis], i] for axis, i in enumerate(element)]
                if all(0 <= i < n for i, n in zip(at, self.lengths, strict=True)):
                    inside[number] = np.ravel_multi_index(at, self.lengths)
            yield step, inside

    def count_with_padding(self, step):
        ends = [n + after for n, (_, after) in zip(self.lengths, self.padding, strict=True)]
        return math.prod((self.covered[a][i] < ends[a]).sum() for a, i in enumerate(step))

    def selection(self):
        """Return 1 at (element, *step, place) wherever that element of the window lies there."""
        chosen = np.zeros((math.prod(self.size), *self.steps, math.prod(self.lengths)))
        for step, inside in self.windows():
            for number, place in inside.items():
                chosen[(number, *step, place)] = 1
        return chosen


def check(result, expected):
    values = xt.to(result, "numpy")
    assert values.shape == expected.shape
    close(values, expected)


def test_a_convolution_and_its_transposes_take_uneven_and_negative_padding(backend):
    for seed in seeds(backend):
        p = Placement(seed, least_padding=-1)
        x = p.draws.normal(2, 3, *p.lengths)
        weight = p.draws.normal(2, 3, *p.size)
        y = p.draws.normal(2, 2, *p.steps)
        filters = weight.reshape(2, 3, -1)
        selection = p.selection().reshape(filters.shape[2], math.prod(p.steps), -1)

        expected = np.einsum("bcp,esp,oce->bos", x.reshape(2, 3, -1), selection, filters)
        result = any_rank.conv(make(backend, x), make(backend, weight), None, *p.options)
        check(result, expected.reshape(y.shape))

        patches = np.einsum("bos,oce->bces", y.reshape(2, 2, -1), filters).astype("float32")
        expected = np.einsum("bces,esp->bcp", patches, selection).reshape(x.shape)
        columns = make(backend, patches.reshape(2, -1, patches.shape[3]))
        check(any_rank.fold(columns, p.lengths, p.size, *p.options), expected)

        # The result ends where the input did, whatever the last window has left over.
        ends = [places[-1, -1] + 1 for places in p.covered]
        cut = [(p.padding[axis][0], end - p.lengths[axis]) for axis, end in enumerate(ends)]
        tensors = make(backend, y), make(backend, weight)
        check(any_rank.conv_transpose(*tensors, None, p.stride, cut, 0, 1, p.dilation), expected)


@pytest.mark.parametrize("rounding", ["floor", "ceil", "full"])
def test_each_pool_reduces_what_its_window_covers(backend, rounding):
    for seed in seeds(backend):
        p = Placement(seed, rounding=rounding)
        x = p.draws.coarse(2, 2, *p.lengths)
        names = ("max", "argmax", "sum", "mean", "padded mean")
        expected = {name: np.zeros((2, 2, *p.steps)) for name in names}
        expected["max"] -= np.inf
        for step, inside in p.windows():
            if inside:
                at = (..., *step)
                places = np.array(list(inside.values()))
                seen = x.reshape(2, 2, -1)[..., places]
                expected["max"][at] = seen.max(2)
                expected["argmax"][at] = places[seen.argmax(2)]
                expected["sum"][at] = seen.sum(2)
                expected["mean"][at] = seen.mean(2)
                expected["padded mean"][at] = seen.sum(2) / p.count_with_padding(step)

        arguments = make(backend, x), p.size, *p.options, rounding
        check(any_rank.max_pool(*arguments), expected["max"])
        check(any_rank.sum_pool(*arguments), expected["sum"])
        check(any_rank.avg_pool(*arguments), expected["mean"])
        check(any_rank.avg_pool(*arguments, count_include_pad=True), expected["padded mean"])
        has_elements = np.isfinite(expected["max"])
        indices = xt.to(any_rank.argmax_pool(*arguments), "numpy")
        np.testing.assert_array_equal(indices[has_elements], expected["argmax"][has_elements])


def test_same_lower_puts_the_odd_element_first():
    x = np.array([[[1.0, 2.0, 4.0]]])
    check(any_rank.sum_pool(x, [2], padding="same"), np.array([[[3, 6, 4]]]))
    check(any_rank.sum_pool(x, [2], padding="same_lower"), np.array([[[1, 3, 6]]]))
    weight = np.array([[[1.0, 10.0]]])
    check(any_rank.conv_transpose(x, weight, padding="same"), np.array([[[1, 12, 24]]]))
    check(any_rank.conv_transpose(x, weight, padding="same_lower"), np.array([[[12, 24, 40]]]))


def test_the_index_of_a_maximum_is_never_in_the_padding(backend):
    x = make(backend, [[[-np.inf, 1, np.nan, np.nan]]], "float32")
    check(any_rank.argmax_pool(x, [2], padding=1), np.array([[[0, 1, 2, 2, 3]]]))


SIGNALS = np.ones((1, 2, 4))
MISTAKES = {
    "give one of shape": lambda: any_rank.max_pool(SIGNALS, [2, 2]),
    "give 1 pairs": lambda: any_rank.max_pool(SIGNALS, [2], padding=[(0, 1), (0, 1)]),
    "cuts away a whole axis": lambda: any_rank.sum_pool(SIGNALS, [1], padding=[(-2, -2)]),
    "slice the input first": lambda: any_rank.argmax_pool(SIGNALS, [1], padding=[(-1, 0)]),
    "an axis to slide along": lambda: any_rank.avg_pool(np.ones((1, 2)), []),
    r"give one of shape \(1, 2, 5\)": lambda: any_rank.fold(SIGNALS, [6], [2]),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_says_what_to_give(message):
    with pytest.raises(xt.ShapeError, match=message):
        MISTAKES[message]()


@pytest.mark.needs("torch")
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_adaptive_maxima_have_the_indices_and_the_gradient_of_torch(backend, rank):
    """Among ties the first element wins, but among NaNs the last."""
    torch = framework("torch")
    name = f"adaptive_max_pool{rank}d"
    d = Draws(rank)
    size = (3, 2, 4)[:rank]
    x = d.coarse(2, *(7, 5, 3)[:rank])
    x[0].flat[:2] = np.nan
    x[1, -3:] = -np.inf

    source = torch.tensor(x, requires_grad=True)
    maxima, indices = getattr(torch.nn.functional, name)(source, size, return_indices=True)
    maxima.sum().backward()

    pool = partial(getattr(nn, name), output_size=size, return_indices=True)
    found = pool(make(backend, x))
    check(found[0], maxima.detach().numpy())
    check(found[1], indices.numpy())
    if backend != "numpy":
        close(gradients(backend, lambda x: xt.sum(pool(x)[0]), x)[0], source.grad.numpy())


def test_adaptive_maxima_keep_integers_and_an_empty_batch(backend):
    pooled = nn.adaptive_max_pool1d(make(backend, [[-7, -9, -3]], "int32"), 2)
    assert xt.dtype(pooled) == xt.int32
    check(pooled, np.array([[-7, -3]]))
    maxima, indices = nn.adaptive_max_pool1d(make(backend, np.ones((0, 2, 3), "float32")), 2, True)
    assert xt.to(maxima, "numpy").shape == xt.to(indices, "numpy").shape == (0, 2, 2)
    assert xt.dtype(indices).kind == "int"


@pytest.mark.parametrize("rank", [1, 3])
def test_an_adapters_own_kernels_get_images_unless_it_asks_for_more(rank):
    seen = set()

    def noting(name):
        def kernel(self, x, *rest):
            seen.add((name, len(x.shape) - 2))
            return getattr(Layers, name)(self, x, *rest)

        return kernel

    class WithSums(BoxFunctions):
        def segment_sum(self, x, ids, count):
            return Box(xt.segment_sum(x.data, ids.data, count))

    class ForImages(Layers):
        conv = noting("conv")
        unpadded_conv_transpose = noting("unpadded_conv_transpose")
        max_pool = noting("max_pool")
        zero_padded_avg_pool = noting("zero_padded_avg_pool")
        adaptive_avg_pool = noting("adaptive_avg_pool")

    class ForAll(ForImages):
        window_ranks = (1, 2, 3)

    x = Draws(0).normal(1, 2, *[4] * rank)
    weight = Draws(1).normal(2, 2, *[2] * rank)

    def results(x, weight):
        convolutions = [getattr(nn, f"{name}{rank}d") for name in ("conv", "conv_transpose")]
        kinds = ("max", "avg", "adaptive_avg", "adaptive_max")
        pools = [getattr(nn, f"{kind}_pool{rank}d") for kind in kinds]
        return [layer(x, weight) for layer in convolutions] + [pool(x, 2) for pool in pools]

    for layers, ranks in ((ForImages, {2}), (ForAll, {2, rank})):
        seen.clear()
        with box_backend(functions=WithSums, layers=layers):
            for ours, numpys in zip(results(Box(x), Box(weight)), results(x, weight), strict=True):
                close(ours.data, numpys)
        assert len({name for name, _ in seen}) == 5
        assert {given for _, given in seen} == ranks
