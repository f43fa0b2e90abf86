"""Calls of each layer, with drawn shapes and options."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from crosstensor._base.typing import HostArray
from crosstensor._kernels.nn.window import Window, no_margins

_HUGE = 2**31 - 1
"""A stride past any axis, near which kernels overflow."""

_RANKS = (1, 2, 3)
_POOLS = ("max", "avg")


class LayerCall(NamedTuple):
    """`fixed` holds the arrays for which torch's own function has no gradient."""

    name: str
    arrays: dict[str, Any]
    options: dict[str, Any]
    fixed: dict[str, Any] = {}


Maker: TypeAlias = Callable[["Draws"], LayerCall]


class Draws:
    """Options and arrays from a seed."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def integer(self, low: int, high: int) -> int:
        return int(self.random.integers(low, high + 1))

    def one_of(self, *values: Any) -> Any:
        return values[self.integer(0, len(values) - 1)]

    def ints(self, low: int, high: int, count: int = 2) -> Any:
        return tuple(self.integer(low, high) for _ in range(count))

    def shape(self, least: int, most: int) -> Any:
        return self.ints(1, 4, self.integer(least, most))

    def normal(self, *shape: int) -> HostArray:
        return np.asarray(self.random.normal(size=shape), "float32")

    def uniform(self, *shape: int) -> HostArray:
        return np.asarray(self.random.uniform(0.1, 1, shape), "float32")

    def coarse(self, *shape: int) -> HostArray:
        """Return values with many ties and zeros, where gradients are a matter of convention."""
        return np.asarray(np.round(self.normal(*shape) * 2) * self.one_of(0.5, 4), "float32")

    def maybe(self, **arrays: Any) -> dict[str, Any]:
        return {name: array for name, array in arrays.items() if self.integer(0, 1)}

    def batch(self) -> Any:
        return self.one_of((), (1,), (2,), (3,))


def elementwise(name: str, **choices: Any) -> Maker:
    def call(d: Draws) -> LayerCall:
        options = {option: d.one_of(*values) for option, values in choices.items()}
        return LayerCall(name, {"input": d.coarse(*d.shape(0, 3))}, options)

    return call


def along_an_axis(name: str) -> Maker:
    def call(d: Draws) -> LayerCall:
        shape = d.shape(1, 4)
        return LayerCall(
            name, {"input": d.coarse(*shape)}, {"dim": d.integer(-len(shape), len(shape) - 1)}
        )

    return call


def linear(d: Draws) -> LayerCall:
    inputs, outputs = d.ints(1, 4)
    arrays = {"input": d.normal(*d.shape(0, 3), inputs), "weight": d.normal(outputs, inputs)}
    return LayerCall("linear", arrays | d.maybe(bias=d.normal(outputs)), {})


def embedding(d: Draws) -> LayerCall:
    rows = d.integer(1, 4)
    indices = np.asarray(d.random.integers(0, rows, d.shape(0, 3)), d.one_of("int32", "int64"))
    options = d.maybe(padding_idx=d.integer(-rows, rows - 1))
    return LayerCall(
        "embedding", {"weight": d.normal(rows, d.integer(1, 3))}, options, {"input": indices}
    )


def one_hot(d: Draws) -> LayerCall:
    indices = np.asarray(d.random.integers(0, 4, d.shape(0, 3)), "int64")
    return LayerCall("one_hot", {}, d.maybe(num_classes=d.integer(4, 6)), {"input": indices})


def lengths_for(d: Draws, size: Any, dilation: Any, padding: Any) -> list[int]:
    """Draw lengths in which a window fits, at times only just."""
    spans = zip(size, dilation, padding, strict=True)
    return [max(1, (k - 1) * gap + 1 - 2 * p) + d.integer(0, 5) for k, gap, p in spans]


def convolution(count: int) -> Maker:
    def call(d: Draws) -> LayerCall:
        groups, inputs, outputs = d.one_of(1, 1, 2, 3), d.integer(1, 2), d.integer(1, 2)
        size, padding = d.ints(1, 4, count), d.ints(0, 3, count)
        dilation = d.one_of((1,) * count, d.ints(1, 3, count))
        arrays = {
            "input": d.normal(
                *d.batch(), groups * inputs, *lengths_for(d, size, dilation, padding)
            ),
            "weight": d.normal(groups * outputs, inputs, *size),
        }
        stride = d.one_of(1, 1, d.integer(2, 3), d.ints(1, 3, count), d.ints(1, 3, count), _HUGE)
        options = {"stride": stride, "padding": padding, "dilation": dilation}
        arrays |= d.maybe(bias=d.normal(groups * outputs))
        return LayerCall(f"conv{count}d", arrays, options | {"groups": groups})

    return call


def conv_transpose(count: int) -> Maker:
    def call(d: Draws) -> LayerCall:
        groups = d.one_of(1, 1, 2, 3)
        inputs, outputs = d.ints(1, 2)
        size = d.ints(1, 4, count)
        stride = d.ints(1, 3, count)
        lengths = d.ints(1, 4, count)
        dilation = d.one_of((1,) * count, d.ints(1, 3, count))
        uncut = Window(size, stride, dilation, no_margins(count)).span(lengths)
        options = {
            "stride": stride,
            "padding": [d.integer(0, min(3, (n - 1) // 2)) for n in uncut],
            "output_padding": [
                d.integer(0, max(pair) - 1) for pair in zip(stride, dilation, strict=True)
            ],
            "groups": groups,
            "dilation": dilation,
        }
        arrays = {
            "input": d.normal(*d.batch(), groups * inputs, *lengths),
            "weight": d.normal(groups * inputs, outputs, *size),
        }
        arrays |= d.maybe(bias=d.normal(groups * outputs))
        return LayerCall(f"conv_transpose{count}d", arrays, options)

    return call


def pool(kind: str, count: int) -> Maker:
    def call(d: Draws) -> LayerCall:
        size = d.ints(1, 4, count)
        padding = [d.integer(0, k // 2) for k in size]
        options = {"kernel_size": size, "padding": padding, "ceil_mode": d.one_of(False, True)}
        options |= d.maybe(stride=d.one_of(d.ints(1, 3, count), d.ints(1, 3, count), _HUGE))
        if kind == "max":
            options |= d.maybe(dilation=d.ints(1, 2, count))
        else:
            options |= d.maybe(count_include_pad=d.one_of(False, False, True))
        lengths = lengths_for(d, size, options.get("dilation", (1,) * count), [0] * count)
        arrays = {"input": d.coarse(*d.batch(), d.integer(1, 2), *lengths)}
        return LayerCall(f"{kind}_pool{count}d", arrays, options)

    return call


def adaptive_pool(kind: str, count: int) -> Maker:
    def call(d: Draws) -> LayerCall:
        longest = 5 if count == 3 else 9
        sizes = [1, 2, d.ints(1, longest, count), d.ints(1, longest, count)]
        if count > 1:  # torch's pools of signals take no None.
            sizes.append((None, *d.ints(1, longest, count - 1)))
        size = d.one_of(*sizes)
        lengths = d.one_of((4, 6, 2)[:count], d.ints(1, longest, count), d.ints(1, longest, count))
        draw = d.coarse if kind == "max" else d.normal
        arrays = {"input": draw(*d.batch(), 2, *lengths)}
        return LayerCall(f"adaptive_{kind}_pool{count}d", arrays, {"output_size": size})

    return call


def factors_for(length: int, mode: str) -> list[float]:
    """Where a fraction leaves or doubles a length, some of torch's own kernels disagree."""
    unfit = [0]
    if not mode.endswith("linear"):
        unfit += [length, 2 * length]
    return [1.0, 2.0, 3.0, *[s for s in (0.5, 0.7, 1.1, 1.5, 2.1) if int(length * s) not in unfit]]


_RESIZED_AXES = {"linear": 1, "bilinear": 2, "bicubic": 2, "trilinear": 3}


def interpolate(*modes: str, antialias: bool = False) -> Maker:
    def call(d: Draws) -> LayerCall:
        mode = d.one_of(*modes)
        count = _RESIZED_AXES.get(mode) or d.integer(1, 3)
        # With antialiasing, torch's own result is wrong if it has one column.
        lengths = d.ints(4, 16, count) if antialias else d.ints(1, 7, count)
        size = d.ints(2 if antialias else 1, 11, count)
        scales = [d.one_of(*factors_for(n, mode)) for n in lengths]
        by_factor = {"scale_factor": scales} | d.maybe(recompute_scale_factor=d.one_of(False, True))
        options = d.one_of({"size": size}, by_factor)
        if mode in _RESIZED_AXES:
            options |= d.maybe(align_corners=d.one_of(False, True, True))
        image = d.normal(*d.ints(1, 2), *lengths)
        options |= {"mode": mode, "antialias": antialias}
        return LayerCall("interpolate", {"input": image}, options)

    return call


def grid_sample(*modes: str) -> Maker:
    def call(d: Draws) -> LayerCall:
        mode = d.one_of(*modes)
        count = 2 if mode == "bicubic" else d.integer(2, 3)
        batch = d.integer(1, 2)
        arrays = {
            "input": d.normal(batch, d.integer(1, 3), *d.ints(1, 5, count)),
            "grid": d.normal(batch, *d.ints(1, 4, count), count) * d.one_of(0.5, 1, 2),
        }
        options = {
            "mode": mode,
            "padding_mode": d.one_of("zeros", "border", "reflection"),
            "align_corners": d.one_of(False, True),
        }
        return LayerCall("grid_sample", arrays, options)

    return call


def pixel_shuffle(d: Draws) -> LayerCall:
    factor = d.integer(1, 3)
    image = d.normal(*d.shape(0, 2), d.integer(1, 2) * factor**2, *d.ints(1, 3))
    return LayerCall("pixel_shuffle", {"input": image}, {"upscale_factor": factor})


def pixel_unshuffle(d: Draws) -> LayerCall:
    factor = d.integer(1, 3)
    image = d.normal(*d.shape(1, 3), *[factor * length for length in d.ints(1, 3)])
    return LayerCall("pixel_unshuffle", {"input": image}, {"downscale_factor": factor})


def batch_norm(d: Draws) -> LayerCall:
    shape = d.shape(2, 5)
    arrays = {"input": d.normal(*shape)}
    arrays |= d.maybe(weight=d.normal(shape[1]), bias=d.normal(shape[1]))
    statistics = {"running_mean": d.normal(shape[1]), "running_var": d.uniform(shape[1])}
    return LayerCall("batch_norm", arrays, d.maybe(eps=0.1), statistics)


def layer_norm(d: Draws) -> LayerCall:
    shape = (*d.shape(0, 1), d.integer(3, 5))
    arrays = {"input": d.normal(*d.shape(0, 2), *shape)}
    arrays |= d.maybe(weight=d.normal(*shape), bias=d.normal(*shape))
    return LayerCall("layer_norm", arrays, {"normalized_shape": shape} | d.maybe(eps=0.1))


def rms_norm(d: Draws) -> LayerCall:
    call = layer_norm(d)
    call.arrays.pop("bias", None)
    return call._replace(name="rms_norm")


def instance_norm(d: Draws) -> LayerCall:
    batch, channels = d.ints(1, 3)
    arrays = {"input": d.normal(batch, channels, d.integer(4, 6), *d.shape(0, 2))}
    arrays |= d.maybe(weight=d.normal(channels), bias=d.normal(channels))
    return LayerCall("instance_norm", arrays, d.maybe(eps=0.1))


def normalize(d: Draws) -> LayerCall:
    shape = d.shape(1, 3)
    options = {"dim": d.integer(-len(shape), len(shape) - 1)} | d.maybe(p=d.one_of(1, 3.0), eps=1.5)
    return LayerCall("normalize", {"input": d.normal(*shape)}, options)


def group_norm(d: Draws) -> LayerCall:
    groups = d.integer(1, 3)
    channels = groups * d.integer(3, 4)
    arrays = {"input": d.normal(d.integer(1, 3), channels, *d.shape(0, 3))}
    arrays |= d.one_of({}, {"weight": d.normal(channels), "bias": d.normal(channels)})
    return LayerCall("group_norm", arrays, {"num_groups": groups} | d.maybe(eps=0.1))


def attention(d: Draws) -> LayerCall:
    batch, (queries, keys, features, outputs) = d.ints(1, 3, d.integer(0, 2)), d.ints(1, 4, 4)
    shared = d.one_of(batch, tuple(d.one_of(1, n) for n in batch))
    arrays = {
        "query": d.normal(*batch, queries, features),
        "key": d.normal(*shared, keys, features),
        "value": d.normal(*shared, keys, d.one_of(features, outputs)),
    }
    options, fixed = d.maybe(scale=d.one_of(0.3, 2.0)), {}
    shape = (*d.one_of((), batch), d.one_of(1, queries, queries), keys)
    kind = d.one_of("none", "causal", "bool", "float")
    if kind == "causal":
        options["is_causal"] = True
    elif kind == "bool":
        fixed["attn_mask"] = d.normal(*shape) > 0
    elif kind == "float":
        arrays["attn_mask"] = np.where(d.normal(*shape) > 0, d.normal(*shape), -np.float32("inf"))
    return LayerCall("scaled_dot_product_attention", arrays, options, fixed)


def cross_entropy(*, soft: bool) -> Maker:
    def call(d: Draws) -> LayerCall:
        shape = d.shape(1, 4)
        axis = min(1, len(shape) - 1)
        arrays, fixed = {"input": d.coarse(*shape)}, d.maybe(weight=d.uniform(shape[axis]))
        options = {"reduction": d.one_of("mean", "none", "sum")} | d.maybe(label_smoothing=0.2)
        if soft:
            return LayerCall(
                "cross_entropy", arrays | {"target": d.uniform(*shape)}, options, fixed
            )
        labels = np.asarray(d.random.integers(0, shape[axis], shape[:axis] + shape[axis + 1 :]))
        if labels.size > 1:
            options |= d.maybe(ignore_index=d.one_of(-1, 255, (labels.flat[0] + 1).item()))
            labels.flat[-1] = options.get("ignore_index", -100)
        return LayerCall(
            "cross_entropy", arrays, options, fixed | {"target": labels.astype("int64")}
        )

    return call


def binary_cross_entropy(d: Draws) -> LayerCall:
    shape = d.shape(0, 3)
    arrays = {"input": d.coarse(*shape), "target": d.uniform(*shape)}
    fixed = d.maybe(weight=d.uniform(*shape[d.integer(0, 1) :]), pos_weight=d.uniform(*shape[-1:]))
    options = {"reduction": d.one_of("mean", "none", "sum")}
    return LayerCall("binary_cross_entropy_with_logits", arrays, options, fixed)


def mse_loss(d: Draws) -> LayerCall:
    shape = d.shape(0, 3)
    arrays = {"input": d.normal(*shape), "target": d.normal(*shape)}
    return LayerCall("mse_loss", arrays, {"reduction": d.one_of("mean", "none", "sum")})


LAYERS: dict[str, Maker] = {
    "relu": elementwise("relu"),
    "leaky_relu": elementwise("leaky_relu", negative_slope=(0.01, 0.0, -0.5, 3.0)),
    "elu": elementwise("elu", alpha=(1.0, 0.3, -2.0)),
    "gelu": elementwise("gelu", approximate=("none", "tanh")),
    "silu": elementwise("silu"),
    "sigmoid": elementwise("sigmoid"),
    "softplus": elementwise("softplus", beta=(1.0, 2.5, -1.0), threshold=(20.0, 1.0)),
    "softmax": along_an_axis("softmax"),
    "log_softmax": along_an_axis("log_softmax"),
    "linear": linear,
    "embedding": embedding,
    "one_hot": one_hot,
    **{f"conv{n}d": convolution(n) for n in _RANKS},
    **{f"conv_transpose{n}d": conv_transpose(n) for n in _RANKS},
    **{f"{kind}_pool{n}d": pool(kind, n) for kind in _POOLS for n in _RANKS},
    **{f"adaptive_{kind}_pool{n}d": adaptive_pool(kind, n) for kind in _POOLS for n in _RANKS},
    "nearest": interpolate("nearest"),
    "nearest-exact or area": interpolate("nearest-exact", "area"),
    "bilinear": interpolate("bilinear"),
    "pixel_shuffle": pixel_shuffle,
    "pixel_unshuffle": pixel_unshuffle,
    "linear or trilinear": interpolate("linear", "trilinear"),
    "bicubic": interpolate("bicubic"),
    "antialiased": interpolate("bilinear", "bicubic", antialias=True),
    "grid_sample": grid_sample("bilinear"),
    "other grid_sample": grid_sample("nearest", "bicubic"),
    "batch_norm": batch_norm,
    "layer_norm": layer_norm,
    "group_norm": group_norm,
    "rms_norm": rms_norm,
    "instance_norm": instance_norm,
    "normalize": normalize,
    "attention": attention,
    "cross_entropy": cross_entropy(soft=False),
    "soft cross_entropy": cross_entropy(soft=True),
    "binary_cross_entropy": binary_cross_entropy,
    "mse_loss": mse_loss,
}
