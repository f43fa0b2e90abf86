"""Containers, dense layers and activations."""

# ruff: noqa: N803

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from crosstensor._base.typing import DTypeLike
from crosstensor.shims._axes import Ints
from crosstensor.shims.mxnet import initializer
from crosstensor.shims.mxnet import ndarray as nd
from crosstensor.shims.mxnet.gluon._blocks import Block, HybridBlock

__all__ = [
    "ELU", "GELU", "SELU", "Activation", "Dense", "Dropout", "Embedding", "Flatten", "HybridLambda",
    "HybridSequential", "Lambda", "LeakyReLU", "PReLU", "Sequential", "Swish",
]  # fmt: skip


class OrderedBlocks(Block):
    """Holds blocks in the order in which they were added."""

    def add(self, *blocks: Block) -> None:
        for block in blocks:
            self.register_child(block)

    def __len__(self) -> int:
        return len(self._children)

    def __iter__(self) -> Iterator[Any]:
        return iter(list(self._children.values()))

    def __getitem__(self, key: int | slice) -> Any:
        blocks = list(self._children.values())
        if not isinstance(key, slice):
            return blocks[key]
        part = type(self)(prefix=self._prefix)
        part.add(*blocks[key])
        return part

    def _chained(self, x: Any) -> Any:
        for block in self._children.values():
            x = block(x)
        return x


class Sequential(OrderedBlocks):
    """Runs its blocks one after another."""

    def forward(self, x: Any) -> Any:
        return self._chained(x)


class HybridSequential(OrderedBlocks, HybridBlock):
    """Runs its blocks one after another."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return self._chained(x)


class Activation(HybridBlock):
    """Applies "relu", "sigmoid", "softrelu", "softsign" or "tanh"."""

    def __init__(self, activation: str, **kwargs: Any) -> None:
        self._act_type = activation
        super().__init__(**kwargs)

    def _alias(self) -> str:
        return self._act_type

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Activation(x, self._act_type, name="fwd")


class Affine(HybridBlock):
    """A layer with a weight, and perhaps a bias and an activation."""

    _linear_weights: tuple[str, ...] = ("weight",)

    def _build(
        self,
        shape: tuple[int, ...],
        outputs: int,
        use_bias: bool,
        activation: str | None,
        inits: tuple[Any, Any],
        dtype: DTypeLike = "float32",
    ) -> None:
        weight_init, bias_init = inits
        options = {"dtype": dtype, "allow_deferred_init": True}
        self.weight = self.params.get("weight", shape=shape, init=weight_init, **options)
        self.bias = None
        if use_bias:
            self.bias = self.params.get("bias", shape=(outputs,), init=bias_init, **options)
        self.act = None
        if activation is not None:
            with self.name_scope():
                self.act = Activation(activation, prefix=f"{activation}_")

    def _activated(self, x: Any) -> Any:
        return x if self.act is None else self.act(x)


class Dense(Affine):
    """A linear map of each flattened item, or without `flatten` of the last axis."""

    def __init__(
        self,
        units: int,
        activation: str | None = None,
        use_bias: bool = True,
        flatten: bool = True,
        dtype: DTypeLike = "float32",
        weight_initializer: Any = None,
        bias_initializer: Any = "zeros",
        in_units: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._units = units
        self._in_units = in_units
        self._flatten = flatten
        inits = weight_initializer, bias_initializer
        self._build((units, in_units), units, use_bias, activation, inits, dtype)

    def hybrid_forward(self, F: Any, x: Any, weight: Any, bias: Any = None) -> Any:
        no_bias = bias is None
        y = F.FullyConnected(x, weight, bias, self._units, no_bias, self._flatten, name="fwd")
        return self._activated(y)


class Embedding(HybridBlock):
    """Looks up a row for each index."""

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        dtype: DTypeLike = "float32",
        weight_initializer: Any = None,
        sparse_grad: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {"input_dim": input_dim, "output_dim": output_dim}
        self.weight = self.params.get(
            "weight",
            shape=(input_dim, output_dim),
            init=weight_initializer,
            dtype=dtype,
            allow_deferred_init=True,
        )

    def hybrid_forward(self, F: Any, x: Any, weight: Any) -> Any:
        return F.Embedding(x, weight, name="fwd", **self._kwargs)


class Dropout(HybridBlock):
    """In training, zeroes each element with the chance `rate`, alike along `axes`."""

    def __init__(self, rate: float, axes: Ints = (), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._rate = rate
        self._axes = axes

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.Dropout(x, self._rate, axes=self._axes, name="fwd")


class Flatten(HybridBlock):
    """Merges all axes but the first."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.flatten(x)


class Lambda(Block):
    """Calls a function, or the one in `nd` of some name."""

    def __init__(self, function: str | Callable[..., Any], prefix: str | None = None) -> None:
        super().__init__(prefix)
        self._function = getattr(nd, function) if isinstance(function, str) else function

    def forward(self, *args: Any) -> Any:
        return self._function(*args)


class HybridLambda(HybridBlock):
    """As `Lambda`, but a function gets `F` first."""

    def __init__(self, function: str | Callable[..., Any], prefix: str | None = None) -> None:
        super().__init__(prefix)
        self._takes_module = not isinstance(function, str)
        self._function = getattr(nd, function) if isinstance(function, str) else function

    def hybrid_forward(self, F: Any, *args: Any) -> Any:
        if self._takes_module:
            return self._function(F, *args)
        return self._function(*args)


class LeakyReLU(HybridBlock):
    """A rectifier with the slope `alpha` below zero."""

    def __init__(self, alpha: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._alpha = alpha

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.LeakyReLU(x, slope=self._alpha, name="fwd")


class PReLU(HybridBlock):
    """A rectifier whose slope below zero is a parameter, at first 0.25."""

    def __init__(self, alpha_initializer: Any = None, in_channels: int = 1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        init = alpha_initializer or initializer.Constant(0.25)
        self.alpha = self.params.get("alpha", shape=(in_channels,), init=init)

    def hybrid_forward(self, F: Any, x: Any, alpha: Any) -> Any:
        return F.LeakyReLU(x, alpha, "prelu", name="fwd")


class ELU(HybridBlock):
    """The exponential linear unit."""

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._alpha = alpha

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.LeakyReLU(x, act_type="elu", slope=self._alpha)


class SELU(HybridBlock):
    """The scaled exponential linear unit."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.LeakyReLU(x, act_type="selu", name="fwd")


class GELU(HybridBlock):
    """The Gaussian error linear unit."""

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.LeakyReLU(x, act_type="gelu", name="fwd")


class Swish(HybridBlock):
    """Multiplies by the sigmoid of `beta` times the input."""

    def __init__(self, beta: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._beta = beta

    def hybrid_forward(self, F: Any, x: Any) -> Any:
        return F.sigmoid(x * self._beta) * x
