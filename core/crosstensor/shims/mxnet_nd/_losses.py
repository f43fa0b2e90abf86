"""Losses, and the heads with which a symbol from MXNet's Module API ends."""

# ruff: noqa: N802

from typing import Any, NoReturn

import crosstensor as xt
from crosstensor._base.typing import Tensor
from crosstensor._calls.options import choice
from crosstensor.shims._axes import flat_rows
from crosstensor.shims._indices import as_indices
from crosstensor.shims.mxnet_nd._conventions import operator
from crosstensor.shims.mxnet_nd._indexing import pick

__all__ = [
    "CTCLoss", "LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput",
    "MakeLoss", "Softmax", "SoftmaxOutput", "ctc_loss", "softmax_cross_entropy",
]  # fmt: skip

_IMPOSSIBLE = -1e30  # The logarithm of no chance. With -inf, gradients would be NaN.


@operator
def softmax_cross_entropy(data: Tensor, label: Tensor) -> Tensor:
    """Sum the cross-entropies of rows of logits with their classes."""
    log_chances = pick(xt.nn.log_softmax(data, -1), label)
    return xt.negative(xt.sum(log_chances, keepdims=True))


@operator
def CTCLoss(
    data: Tensor,
    label: Tensor,
    data_lengths: Tensor = None,
    label_lengths: Tensor = None,
    use_data_lengths: bool = False,
    use_label_lengths: bool = False,
    blank_label: str = "first",
) -> Tensor:
    """Return the connectionist temporal loss of logits, of shape (time, batch, classes).

    The blank is the "first" class, and labels are padded with 0, or the "last", and with -1.
    """
    if not use_data_lengths and label_lengths is None:
        # MXNet leaves no gap for an absent input, so a third one is the labels' lengths.
        data_lengths, label_lengths = None, data_lengths
    are_given = data_lengths is not None, label_lengths is not None
    if are_given != (bool(use_data_lengths), bool(use_label_lengths)):
        raise TypeError("lengths go with their use_*_lengths=True; give both or neither")

    _, _, classes = xt.shape(data)
    if choice("blank_label", blank_label, ("first", "last")) == "first":
        blank = 0
        padding = 0
    else:
        blank = classes - 1
        padding = -1
    label = as_indices(label)
    if label_lengths is None:
        label_lengths = _count_before(label, padding)

    path = _between_blanks(xt.clip(label, 0, classes - 1), blank)
    chances = _chances_along(path, blank, xt.nn.log_softmax(data, 2), data_lengths)

    # A reading ends on the last label, or on the blank after it.
    last_blank = xt.multiply(as_indices(label_lengths), 2)
    on_blank = pick(chances, last_blank)
    on_label = pick(_shifted(chances, 1, _IMPOSSIBLE), last_blank)
    return xt.negative(xt.logsumexp(xt.stack([on_blank, on_label]), 0))


def _count_before(labels: Tensor, padding: int) -> Tensor:
    """Count the labels of each row, up to the first that is padding."""
    is_label = xt.astype(xt.not_equal(labels, padding), xt.int32)
    return xt.sum(xt.cumulative_prod(is_label, axis=1), axis=1)


def _between_blanks(labels: Tensor, blank: int) -> Tensor:
    """Put a blank before each label of a row, and after the last."""
    pairs = xt.stack([xt.full_like(labels, blank), labels], axis=2)
    return xt.pad(flat_rows(pairs), [(0, 0), (0, 1)], constant_values=blank)


def _chances_along(path: Tensor, blank: int, log_chances: Tensor, lengths: Tensor) -> Tensor:
    """Return, for each place of a path, the log-chance that a reading stands there at its end.

    This is the forward algorithm. In each step a reading stays, moves on by one place, or skips the
    blank between two labels that differ.
    """
    steps, batch, _ = xt.shape(log_chances)
    may_skip = xt.not_equal(path, _shifted(path, 2, blank))
    classes = xt.broadcast_to(path, (steps, *xt.shape(path)))
    emissions = xt.take_along_axis(log_chances, classes, axis=2)
    times = xt.reshape(xt.arange(steps, like=log_chances), (-1, 1, 1))
    ends = steps if lengths is None else xt.reshape(as_indices(lengths), (-1, 1))

    def advance(chances: Tensor, now: tuple[Tensor, Tensor]) -> tuple[Tensor, None]:
        emission, is_running = now
        moved = _shifted(chances, 1, _IMPOSSIBLE)
        skipped = xt.where(may_skip, _shifted(chances, 2, _IMPOSSIBLE), _IMPOSSIBLE)
        arrived = xt.logsumexp(xt.stack([chances, moved, skipped]), 0)
        return xt.where(is_running, xt.add(arrived, emission), chances), None

    certain = xt.zeros((batch, 1), dtype=xt.dtype(log_chances), like=log_chances)
    start = xt.pad(certain, [(0, 0), (0, xt.shape(path)[1] - 1)], constant_values=_IMPOSSIBLE)
    chances, _ = xt.scan(advance, start, (emissions, xt.less(times, ends)))
    return chances


@operator
def SoftmaxOutput(
    data: Tensor,
    label: Tensor = None,
    grad_scale: float = 1,
    ignore_label: float = -1,
    multi_output: bool = False,
    use_ignore: bool = False,
    preserve_shape: bool = False,
    normalization: str = "null",
    out_grad: bool = False,
    smooth_alpha: float = 0,
) -> Tensor:
    """Apply softmax to each whole item, to axis 1 with `multi_output`, or to the last axis."""
    if multi_output:
        return _head(xt.nn.softmax(data, 1))
    if preserve_shape:
        return _head(xt.nn.softmax(data, -1))
    rows = xt.nn.softmax(flat_rows(data), 1)
    return _head(xt.reshape(rows, xt.shape(data)))


@operator
def LinearRegressionOutput(data: Tensor, label: Tensor = None, grad_scale: float = 1) -> Tensor:
    """Return the prediction as it is."""
    return _head(data)


@operator
def LogisticRegressionOutput(data: Tensor, label: Tensor = None, grad_scale: float = 1) -> Tensor:
    """Return the sigmoid of the prediction."""
    return _head(xt.nn.sigmoid(data))


@operator
def MakeLoss(
    data: Tensor, grad_scale: float = 1, valid_thresh: float = 0, normalization: str = "null"
) -> Tensor:
    """Return a loss as it is."""
    return _head(data)


ctc_loss = CTCLoss
Softmax = SoftmaxOutput
MAERegressionOutput = LinearRegressionOutput


def _shifted(rows: Tensor, by: int, fill: float) -> Tensor:
    """Move each row to the right, and fill its start."""
    padded = xt.pad(rows, [(0, 0), (by, 0)], constant_values=fill)
    return xt.getitem(padded, (slice(None), slice(-by)))


def _refuse_gradient(residuals: Any, cotangent: Tensor) -> NoReturn:
    raise xt.UnsupportedError(
        "MXNet gives an output head the gradient of a loss of its own, and not its derivative; "
        "take the layer before it from get_internals(), and train that with gluon.loss"
    )


# The identity, whose gradient raises.
_head = xt.custom_vjp(xt.positive)
_head.defvjp(lambda x: (xt.positive(x), None), _refuse_gradient)
