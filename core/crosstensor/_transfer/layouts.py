"""How each framework orders the axes of its weights, and names them.

A linear layer's weight is (out, in) in torch and Gluon, and (in, out) in Paddle and Keras. A
convolution's is (out, in, *window) everywhere but in Keras, which has (*window, in, out).
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from crosstensor._base.errors import BackendError, ConversionError, a_type, suggestion
from crosstensor._base.typing import Tensor
from crosstensor._runtime import registry
from crosstensor._runtime.builtin import frontends_in_use
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped


class AxisOrder(NamedTuple):
    """A framework's order of axes."""

    has_inputs_first: bool
    has_window_first: bool


_TORCH = AxisOrder(has_inputs_first=False, has_window_first=False)
_PADDLE = AxisOrder(has_inputs_first=True, has_window_first=False)
_KERAS = AxisOrder(has_inputs_first=True, has_window_first=True)
# Weights come from files too, so a layout is known without its framework being installed.
LAYOUTS = {
    "torch": _TORCH,
    "mxnet": _TORCH,
    "gluon": _TORCH,
    "equinox": _TORCH,
    "paddle": _PADDLE,
    "keras": _KERAS,
    "tensorflow": _KERAS,
    "flax": _KERAS,
}
_SYNONYMS = (
    ("weight", "kernel", "gamma", "embeddings", "scale"),
    ("bias", "beta"),
    ("running_mean", "moving_mean", "_mean"),
    ("running_var", "moving_variance", "_variance"),
)
BATCH_COUNTER = "num_batches_tracked"
"""What torch's batch normalisation holds, and no other framework's."""


class Convention(NamedTuple):
    """Which of a model's weights have axes that other frameworks order otherwise."""

    layout: str | None = None
    linear_weights: Collection[str] = ()
    """The names of the weights of linear layers and convolutions."""


def read_layout(layout: object) -> str:
    """Return the key in `LAYOUTS` that an argument names."""
    if not isinstance(layout, str):
        raise TypeError(f"layout cannot be {a_type(layout)}; give a name such as 'torch'")
    name = registry.known_name(layout) or layout.strip().lower()
    if name not in LAYOUTS:
        raise BackendError(
            f"{layout[:64]!r} names no one layout of weights{suggestion(name, LAYOUTS)}; "
            f"use one of: {', '.join(LAYOUTS)}"
        )
    return name


def turned(named: Mapping[str, Tensor], given: Convention, wanted: Convention) -> dict[str, Tensor]:
    """Reorder the axes of linear weights from one convention to another."""
    result = dict(named)
    if given.layout is None or wanted.layout is None:
        return result
    before = LAYOUTS[given.layout]
    after = LAYOUTS[wanted.layout]
    transposes = before.has_inputs_first != after.has_inputs_first
    for name, x in named.items():
        is_linear_before = name in given.linear_weights
        is_linear_after = name in wanted.linear_weights
        if is_linear_before and is_linear_after:
            result[name] = _turn(unwrapped(x), before, after)
        elif (is_linear_before or is_linear_after) and transposes and _is_square(x):
            raise ConversionError(
                f"{name!r} is a square linear weight in only one of these models, so its layout "
                "in the other is unknown; load xt.parameters(source), and say which with layout="
            )
    return result


def _turn(x: Tensor, before: AxisOrder, after: AxisOrder) -> Tensor:
    adapter = find_adapter(x)
    if adapter is None:
        return x
    rank = adapter.rank(x) or 0
    if rank == 2 and before.has_inputs_first != after.has_inputs_first:
        return adapter.swapaxes(x, 0, 1)
    if rank <= 2 or before.has_window_first == after.has_window_first:
        return x
    if before.has_window_first:
        order = (rank - 1, rank - 2, *range(rank - 2))
    else:
        order = (*range(2, rank), 1, 0)
    return adapter.functions.permute_dims(x, order)


def check_squares(
    named: Mapping[str, Tensor], wanted: Convention, backends: Collection[str]
) -> None:
    """Refuse a square linear weight whose tensor suggests another layout than the model's.

    Args:
        named: The weights, whose layout has not been given.
        wanted: The model's convention.
        backends: Those that the model's own weights are on. Their tensors suggest nothing.
    """
    if wanted.layout is None:
        return
    for name in wanted.linear_weights:
        x = named.get(name)
        layout = _suggested_layout(x, backends) if _is_square(x) else None
        if layout is None:
            continue
        if LAYOUTS[layout].has_inputs_first != LAYOUTS[wanted.layout].has_inputs_first:
            raise ConversionError(
                f"{name!r} is a square linear weight from {layout}, which stores it the other way "
                f"round than {wanted.layout}; pass the model itself as the source, or "
                f"layout={layout!r} to have it transposed, or layout={wanted.layout!r} if it "
                "already is"
            )


def _suggested_layout(x: Tensor, neutral_backends: Collection[str]) -> str | None:
    """Return the layout of the framework that a tensor or a variable comes from."""
    for frontend in frontends_in_use():
        if isinstance(x, frontend.variable_classes):
            return frontend.layout
    adapter = adapter_of(unwrapped(x))
    return None if adapter.name in neutral_backends else adapter.models.layout


def _is_square(x: Tensor) -> bool:
    """Tell whether `x` is a matrix whose shape would not show a missing transpose."""
    x = unwrapped(x)
    adapter = find_adapter(x)
    if adapter is None:
        return False
    shape = adapter.static_shape(x) or ()
    return len(shape) == 2 and shape[0] == shape[1] != 1


def name_among(name: str, names: Collection[str]) -> str:
    """Return the name that another framework has for the same part of the same layer, if any."""
    if name in names:
        return name
    layer, dot, part = name.rpartition(".")
    synonyms = [other for group in _SYNONYMS if part in group for other in group]
    found = [layer + dot + other for other in synonyms if layer + dot + other in names]
    return found[0] if len(found) == 1 else name
