"""`mxnet.initializer`. Each fills an `NDArray` in place, in its `_init_weight`."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

import crosstensor as xt
from crosstensor._calls.options import choice
from crosstensor.shims.mxnet.ndarray import NDArray, random

__all__ = [
    "Bilinear",
    "Constant",
    "InitDesc",
    "Initializer",
    "LSTMBias",
    "MSRAPrelu",
    "Mixed",
    "Normal",
    "One",
    "Orthogonal",
    "Uniform",
    "Xavier",
    "Zero",
    "create",
    "register",
]

_ClassT = TypeVar("_ClassT", bound=type)
_by_name: dict[str, type] = {}


class InitDesc(str):
    """A parameter's name. Its `attrs` may hold, as "__init__", an initialiser of its own."""

    attrs: Mapping[str, Any]

    def __new__(cls, name: str, attrs: Mapping[str, Any] | None = None) -> InitDesc:
        new = super().__new__(cls, name)
        new.attrs = attrs or {}
        return new


class Initializer:
    """The base of initialisers. Where a parameter has none of its own, its name decides."""

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs

    def __call__(self, desc: str, arr: NDArray) -> None:
        own = getattr(desc, "attrs", {}).get("__init__")
        if own:
            create(own)._init_weight(desc, arr)
        elif desc.endswith("weight"):
            self._init_weight(desc, arr)
        elif desc.endswith(("bias", "beta")):
            arr[:] = 0
        elif desc.endswith("gamma"):
            arr[:] = 1
        else:
            raise ValueError(f"the name {desc!r} suggests no initialiser; give it an init=")

    def _init_weight(self, name: str, arr: NDArray) -> None:
        raise NotImplementedError(f"{type(self).__name__} fills no array; define _init_weight")


def register(klass: _ClassT) -> _ClassT:
    """Let a class be given by its name, in lower case."""
    _by_name[klass.__name__.lower()] = klass
    return klass


def create(init: Any, **kwargs: Any) -> Any:
    """Return the initialiser of a name. Anything else comes back as it is."""
    if not isinstance(init, str):
        return init
    return _by_name[choice("an initialiser", init, list(_by_name))](**kwargs)


@register
class Constant(Initializer):
    """One value, or an array of them."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[:] = self.value


@register
class Zero(Constant):
    """Zeros."""

    def __init__(self) -> None:
        super().__init__(0)


@register
class One(Constant):
    """Ones."""

    def __init__(self) -> None:
        super().__init__(1)


_by_name.update(zeros=Zero, ones=One)


@register
class Uniform(Initializer):
    """Uniform numbers from `-scale` to `scale`."""

    def __init__(self, scale: float = 0.07) -> None:
        self.scale = scale

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[:] = random.uniform(-self.scale, self.scale, arr.shape)


@register
class Normal(Initializer):
    """Normal numbers around 0."""

    def __init__(self, sigma: float = 0.01) -> None:
        self.sigma = sigma

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[:] = random.normal(0, self.sigma, arr.shape)


@register
class Orthogonal(Initializer):
    """A random matrix with orthogonal rows or columns of length `scale`."""

    def __init__(self, scale: float = 1.414, rand_type: str = "uniform") -> None:
        self.scale = scale
        self.rand_type = choice("rand_type", rand_type, ("uniform", "normal"))

    def _init_weight(self, name: str, arr: NDArray) -> None:
        shape = arr.shape[0], math.prod(arr.shape[1:])
        if self.rand_type == "uniform":
            drawn = random.uniform(-1, 1, shape)
        else:
            drawn = random.normal(0, 1, shape)
        left, _, right = xt.linalg.svd(drawn, full_matrices=False)
        arr[:] = xt.reshape(xt.matmul(left, right), arr.shape) * self.scale


@register
class Xavier(Initializer):
    """Numbers whose scale is the root of `magnitude` over the fan "in", "out" or their "avg"."""

    def __init__(
        self, rnd_type: str = "uniform", factor_type: str = "avg", magnitude: float = 3
    ) -> None:
        self.rnd_type = choice("rnd_type", rnd_type, ("uniform", "gaussian"))
        self.factor_type = choice("factor_type", factor_type, ("avg", "in", "out"))
        self.magnitude = magnitude

    def _init_weight(self, name: str, arr: NDArray) -> None:
        if arr.ndim < 2:
            raise ValueError(f"the vector {name!r} has no fan in and out; give it another init=")
        outputs, inputs, *kernel = arr.shape
        fans = {"in": inputs, "out": outputs, "avg": (inputs + outputs) / 2}
        fan = fans[self.factor_type] * math.prod(kernel)
        scale = math.sqrt(self.magnitude / fan)
        distribution = Uniform(scale) if self.rnd_type == "uniform" else Normal(scale)
        distribution._init_weight(name, arr)


@register
class MSRAPrelu(Xavier):
    """He's normal numbers, for a rectifier with some slope."""

    def __init__(self, factor_type: str = "avg", slope: float = 0.25) -> None:
        super().__init__("gaussian", factor_type, 2 / (1 + slope**2))


@register
class Bilinear(Initializer):
    """The kernel with which a transposed convolution enlarges an image."""

    def _init_weight(self, name: str, arr: NDArray) -> None:
        factor = math.ceil(arr.shape[3] / 2)
        centre = (2 * factor - 1 - factor % 2) / (2 * factor)
        tents = [1 - abs(np.arange(length) / factor - centre) for length in arr.shape[2:]]
        arr[:] = np.outer(*tents)


@register
class LSTMBias(Initializer):
    """Zeros, but for the forget gate."""

    def __init__(self, forget_bias: float = 1.0) -> None:
        self.forget_bias = forget_bias

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[:] = 0
        arr[len(arr) // 4 : len(arr) // 2] = self.forget_bias  # The second of the four gates.


class Mixed(Initializer):
    """The initialiser of the first pattern that matches a name."""

    def __init__(self, patterns: Sequence[str], initializers: Sequence[Any]) -> None:
        self.map = list(zip(map(re.compile, patterns), initializers, strict=True))

    def _init_weight(self, name: str, arr: NDArray) -> None:
        for pattern, init in self.map:
            if pattern.match(name):
                return create(init)(str(name), arr)
        raise ValueError(f'no pattern matches {name!r}; end the patterns with ".*"')
