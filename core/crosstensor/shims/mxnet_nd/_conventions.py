"""What holds for every MXNet operator."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor.shims._arithmetic import in_dtype, is_integral

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def operator(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let a function take `name=`, which labels a symbol and means nothing to an array.

    `out=` is refused, since most backends cannot write to a tensor.
    """

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        kwargs.pop("name", None)
        if kwargs.pop("out", None) is not None:
            raise xt.UnsupportedError(
                f"{function.__name__} cannot write into out=; assign its result instead"
            )
        return function(*args, **kwargs)

    return call


def is_number(value: object) -> bool:
    """Tell a number from a tensor."""
    return isinstance(value, (int, float, np.generic))


def numeric(data: Tensor) -> Tensor:
    """Read bools, which `>` and `==` give on other backends, as the floats that MXNet's give."""
    return xt.astype(data, xt.float32) if xt.dtype(data) is xt.bool else data


def beside(data: Tensor, number: Any) -> Any:
    """Convert a number to the kind of a tensor: beside integers, 0.5 is 0."""
    if is_integral(data):
        return int(number)
    if is_number(number) or not xt.is_tensor(number):
        return float(number)
    # A tensor of one element stays one, and so keeps its gradient.
    return xt.astype(xt.reshape(number, ()), xt.dtype(numeric(data)))


def keeping_dtype(function: Callable[..., Tensor], data: Tensor, **options: Any) -> Tensor:
    """Apply a function, and give its result the input's dtype even if that is an integer one."""
    dtype = xt.dtype(data)
    if dtype is xt.bool:
        return keeping_dtype(function, numeric(data), **options)
    return in_dtype(function(data, **options), dtype)


def never_scalar(result: Tensor) -> Tensor:
    """Give a 0-d result the shape (1,)."""
    return xt.reshape(result, (1,)) if xt.static_shape(result).rank == 0 else result


def same_shape(*arrays: Tensor) -> None:
    """Refuse operands of different shapes, for an operator that does not broadcast."""
    functools.reduce(xt.Shape.merge, [xt.static_shape(x) for x in arrays])
