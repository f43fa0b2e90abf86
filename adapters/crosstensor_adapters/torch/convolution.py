"""Convolutions of float32 on a GPU, with all the digits of float32.

By default torch lets cuDNN round their operands to TF32, which has three digits, though it does not
let a matrix product do so. Here a convolution follows the setting for products.

Only a global switch tells cuDNN, and the backward kernels read it too. So one operator runs all
three kernels, with the switch off for the length of its call. Each kernel is a gradient of the sum
of `convolve(input, weight) * output`: given two of those tensors, it gives the gradient by the
third. That makes the operator its own derivative.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from crosstensor.capabilities import Window, run_while_compiling
from crosstensor_adapters.torch.modes import is_distributed

INPUT, WEIGHT, OUTPUT = range(3)

_cudnn: Any = torch.backends.cudnn
_cublas: Any = torch.backends.cuda.matmul
_HAS_PRECISIONS = hasattr(_cudnn, "conv")
"""Whether the switches are named `fp32_precision`. Once one is set, `allow_tf32` may raise."""

_lock = threading.Lock()


def needs_all_digits(x: Tensor) -> bool:
    """Tell whether torch's own convolution of `x` would round more than the user has asked for."""
    if not x.is_cuda or x.dtype is not torch.float32 or torch.is_autocast_enabled("cuda"):
        return False
    # A recorded graph is run elsewhere, and a sharded tensor has rules only for torch's operators.
    if _is_exporting() or is_distributed(x):
        return False
    return _rounds_only_convolutions()


def _is_exporting() -> bool:
    is_exporting = getattr(torch.compiler, "is_exporting", None)
    return torch.jit.is_tracing() or (is_exporting is not None and is_exporting())  # type: ignore[attr-defined,no-untyped-call]


@run_while_compiling
def _rounds_only_convolutions() -> bool:
    with _lock:
        if _HAS_PRECISIONS:
            return _cudnn.conv.fp32_precision == "tf32" and _cublas.fp32_precision != "tf32"
        return _cudnn.allow_tf32 and not _cublas.allow_tf32


@contextmanager
def _without_tf32() -> Iterator[None]:
    switches, name, off = _cudnn, "allow_tf32", False
    if _HAS_PRECISIONS:
        switches, name, off = _cudnn.conv, "fp32_precision", "ieee"  # type: ignore[assignment]
    with _lock:
        before = getattr(switches, name)
        setattr(switches, name, off)
        try:
            yield
        finally:
            setattr(switches, name, before)


def convolve(x: Tensor, weight: Tensor, window: Window, padding: Any, groups: int) -> Tensor:
    """Convolve with the same padding at both ends of each axis."""
    return _third(OUTPUT, x, weight, [], [*window.stride], [*padding], [*window.dilation], groups)


def convolve_transposed(x: Tensor, weight: Tensor, window: Window, groups: int) -> Tensor:
    """Give the transposed convolution, with no padding."""
    batch, _, *steps = x.shape
    shape = [batch, weight.shape[1] * groups, *window.span(steps)]
    padding = [0] * len(steps)
    return _third(INPUT, weight, x, shape, [*window.stride], padding, [*window.dilation], groups)


def _kernel(
    wanted: int,
    first: Tensor,
    second: Tensor,
    shape: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    groups: int,
) -> Tensor:
    """Give the input, the weight or the output from the other two, which come in that order.

    `shape` is that of the result, unless it is the output.
    """
    is_transposed = False
    options = stride, padding, dilation, is_transposed, [0] * len(stride), groups
    if wanted == OUTPUT:
        return torch.convolution(first, second, None, *options)
    unread = first.new_empty(1).expand(shape)
    x, weight = (unread, first) if wanted == INPUT else (first, unread)
    mask = [wanted == INPUT, wanted == WEIGHT, False]
    return torch.ops.aten.convolution_backward(second, x, weight, None, *options, mask)[wanted]


def _run(*arguments: Any) -> Tensor:
    with _without_tf32():
        return _kernel(*arguments)


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.wanted, first, second, _, *ctx.options = inputs
    ctx.save_for_backward(first, second)


def _backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    three = list(ctx.saved_tensors)
    three.insert(ctx.wanted, gradient)
    given = [place for place in range(3) if place != ctx.wanted]
    gradients = []
    for place, is_needed in zip(given, ctx.needs_input_grad[1:3], strict=True):
        others = three[:place] + three[place + 1 :]
        shape = list(three[place].shape)
        gradients.append(_third(place, *others, shape, *ctx.options) if is_needed else None)
    return None, *gradients, *[None] * 5


# `torch.library.custom_op` does the same, and imports the compiler at its first call.
_NAME = "crosstensor::convolution"
torch.library.define(
    _NAME,
    "(int wanted, Tensor first, Tensor second, SymInt[] shape, int[] stride, SymInt[] padding, "
    "int[] dilation, int groups) -> Tensor",
)
torch.library.impl(_NAME, "default", _run)
torch.library.register_fake(_NAME, _kernel)
torch.library.register_autograd(_NAME, _backward, setup_context=_remember)
_third = torch.ops.crosstensor.convolution.default
