"""The calls that a random program is made of."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from crosstensor._base.typing import HostArray
from crosstensor.testing._programs.program import Link, Ref


class Supplier(Protocol):
    """What a call draws its arguments from."""

    random: np.random.Generator

    def pick(self, *options: Any) -> Any: ...
    def beside(self, x: HostArray, shape: tuple[int, ...] | None = None) -> Ref: ...
    def new(self, value: Any, *, stays_on_host: bool = False) -> Ref: ...
    def computed(self, step: Link) -> Ref: ...


Maker = Callable[[Supplier, Ref, HostArray], Link]
"""Draws a call of a value. The call may be wrong, as it is tried on NumPy before it is kept."""


def _axis(s: Supplier, x: HostArray) -> int:
    return int(s.random.integers(-x.ndim, x.ndim)) if x.ndim else 0


def _unary(names: str) -> Maker:
    return lambda s, v, x: Link(s.pick(*names.split()), (v,))


def _binary(names: str) -> Maker:
    def make(s: Supplier, v: Ref, x: HostArray) -> Link:
        numbers = (0, 1, 2, -1, 0.5, 1.5) if x.dtype.kind == "f" else (0, 1, 2, 3)
        other = s.pick(*numbers) if x.dtype.kind != "b" and s.random.random() < 0.3 else s.beside(x)
        return Link(s.pick(*names.split()), s.pick((v, other), (v, other), (other, v)))

    return make


def _reduction(names: str) -> Maker:
    def make(s: Supplier, v: Ref, x: HostArray) -> Link:
        options = {"axis": s.pick(None, _axis(s, x), _axis(s, x)), "keepdims": s.pick(False, True)}
        return Link(s.pick(*names.split()), (v,), options)

    return make


def _along(names: str) -> Maker:
    return lambda s, v, x: Link(s.pick(*names.split()), (v,), {"axis": _axis(s, x)})


def _indices(s: Supplier, length: int, shape: tuple[int, ...]) -> Ref:
    return s.new(s.random.integers(0, length, shape).astype("int32"))


def _index(s: Supplier, x: HostArray) -> tuple[Any, ...]:
    entries = (
        0,
        -1,
        slice(None),
        slice(1, None),
        slice(None, None, -1),
        slice(None, None, 2),
        slice(0),
    )
    return tuple(s.pick(*entries, slice(None)) for _ in range(x.ndim)) + s.pick((), (), (None,))


def _take(s: Supplier, v: Ref, x: HostArray) -> Link:
    axis = _axis(s, x)
    if s.pick(True, False):
        return Link("take", (v, _indices(s, x.shape[axis], (s.pick(1, 4),))), {"axis": axis})
    return Link("take_along_axis", (v, _indices(s, x.shape[axis], x.shape)), {"axis": axis})


def _write(s: Supplier, v: Ref, x: HostArray) -> Link:
    name = s.pick("set_at", "add_at")
    if s.pick(True, False):
        return Link(name, (v, _index(s, x), s.beside(x, ())))
    return Link(name, (v, _indices(s, len(x), (3,)), s.beside(x, (3, *x.shape[1:]))))


def _where(s: Supplier, v: Ref, x: HostArray) -> Link:
    mask = s.computed(Link(s.pick("less", "greater_equal"), (v, s.beside(x))))
    return Link("where", (mask, *s.pick((v, s.beside(x)), (s.beside(x), v))))


def _require_float32(x: HostArray) -> None:
    if x.dtype != "float32":
        raise ValueError("beside a half, a number or a NumPy array loses its range")


def _of_numbers(s: Supplier, v: Ref, x: HostArray) -> Link:
    """Scale by what Python makes of two numbers, which 32 bits would not hold."""
    _require_float32(x)
    size = s.pick(3.0, 1e4, 2e9)
    if s.pick(True, False):
        factor = s.computed(Link("operator.sub", (s.new(size + 0.75), s.new(size))))
        return Link("multiply", (v, factor))
    n = s.new(s.pick(3, 70_000))
    return Link(
        "multiply",
        (v, s.computed(Link("operator.truediv", (s.computed(Link("operator.mul", (n, n))), 1e9)))),
    )


def _with_array(s: Supplier, v: Ref, x: HostArray) -> Link:
    _require_float32(x)
    array = (s.random.uniform(1, 2, x.shape[-1:]) * s.pick(1, 1e5)).astype("float32")
    return Link(s.pick("multiply", "add"), (v, s.new(np.asarray(array), stays_on_host=True)))


def _of_matrices(s: Supplier, v: Ref, x: HostArray) -> Link:
    name, part = s.pick(
        *[(name, None) for name in ("det", "inv", "pinv", "eigvalsh", "svdvals", "cholesky")],
        *[("slogdet", 1), ("eigh", 0), ("svd", 1), ("trace", None), ("diagonal", None)],
    )
    if name in ("inv", "cholesky", "slogdet"):  # Whether a singular one is noticed is luck.
        v = s.computed(Link("add", (v, s.new((np.eye(x.shape[-1]) * 9).astype(x.dtype)))))
    # pinv's own cutoff depends on the dtype, and the expected values are taken in double precision.
    options: dict[str, dict[str, Any]] = {"svd": {"full_matrices": False}, "pinv": {"rtol": 1e-3}}
    return Link(f"linalg.{name}", (v,), options.get(name, {}), part)


def _layer(s: Supplier, v: Ref, x: HostArray) -> Link:
    n = x.shape[-1]
    return s.pick(
        lambda: Link("nn.linear", (v, s.beside(x, (3, n)), s.pick(None, s.beside(x, (3,))))),
        lambda: Link(s.pick("nn.softmax", "nn.log_softmax"), (v, _axis(s, x))),
        lambda: Link("nn.layer_norm", (v, n), {"eps": 0.1}),
        lambda: Link("nn.scaled_dot_product_attention", (v, v, s.beside(x, x.shape))),
        lambda: Link(s.pick("nn.max_pool2d", "nn.avg_pool2d"), (v, 2, s.pick(1, 2))),
        lambda: Link("nn.conv1d", (v, s.beside(x, (2, x.shape[-2], 2))), {"padding": 1}),
        lambda: Link("nn.cross_entropy", (v, _indices(s, n, x.shape[:1]))),
        lambda: Link("nn.embedding", (_indices(s, len(x), (2, 3)), v)),
    )()


_MOVES: list[Maker] = [
    lambda s, v, x: Link("reshape", (v, s.pick((-1,), (2, -1), (-1, 1), (-1, 3)))),
    lambda s, v, x: Link("swapaxes", (v, _axis(s, x), _axis(s, x))),
    lambda s, v, x: Link("getitem", (v, _index(s, x))),
    lambda s, v, x: Link(
        s.pick("concat", "stack"), ([v, s.beside(x, x.shape)],), {"axis": _axis(s, x)}
    ),
    lambda s, v, x: Link("split", (v, [1], _axis(s, x)), part=s.pick(0, 1)),
    lambda s, v, x: Link("unstack", (v,), {"axis": _axis(s, x)}, 0),
    lambda s, v, x: Link(s.pick("roll", "repeat"), (v, 2), {"axis": _axis(s, x)}),
    lambda s, v, x: Link("pad", (v, (1, s.pick(0, 2)), s.pick("constant", "edge", "reflect"))),
    lambda s, v, x: Link(s.pick("tile", "broadcast_to"), (v, (2, *x.shape))),
    lambda s, v, x: Link("astype", (v, s.pick("float32", "float32", "float16", "int32", "bool"))),
    _along("flip expand_dims"),
    _unary("tril triu"),
    _take,
]
_OF_NUMBERS: list[Maker] = [
    *[_binary("add subtract multiply")] * 3,
    _binary("maximum minimum floor_divide remainder"),
    _binary("equal not_equal less greater_equal"),
    _unary("abs negative square sign nn.relu"),
    _reduction("sum prod max min"),
    _reduction("max min argmax argmin count_nonzero any"),
    _along("sort argsort cumulative_sum cumulative_prod diff"),
    lambda s, v, x: Link("clip", (v, *s.pick((0, 1), (0, 2), (1, 2)))),
    lambda s, v, x: Link("matmul", (v, s.beside(x, (x.shape[-1], *s.pick((), (2,)))))),
    _where,
    _write,
]
MAKERS: dict[str, list[Maker]] = {
    "b": [*_MOVES, *[_binary("logical_and logical_or logical_xor"), _reduction("any all sum")] * 3],
    "i": [
        *_MOVES,
        *_OF_NUMBERS * 2,
        *[_binary("bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift")] * 3,
    ],
    "f": [
        *_MOVES,
        *_OF_NUMBERS,
        *[_unary("exp expm1 log log1p log2 sqrt reciprocal erf sin cos tanh atan asinh atanh")] * 4,
        _unary("floor ceil round trunc isnan isfinite"),
        _unary("nn.gelu nn.silu nn.sigmoid nn.softplus nn.elu nn.leaky_relu"),
        _unary("stop_gradient"),
        *[_binary("divide pow atan2 hypot logaddexp")] * 2,
        _reduction("mean var std linalg.vector_norm"),
        *[_of_matrices, _layer] * 3,
        _of_numbers,
        _with_array,
    ],
}
"""By the kind of the value's dtype."""
