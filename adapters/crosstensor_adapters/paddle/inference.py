"""When one of Paddle's layers will do although it has no second derivative."""

from paddle import Tensor

from crosstensor.capabilities import Layers


def is_inference(layers: Layers, x: Tensor, *weights: Tensor | None) -> bool:
    """Tell whether a call runs eagerly on the host, and no gradient can be asked of it."""
    given = [each for each in (x, *weights) if each is not None]
    return layers.functions.is_readable(x) and not layers.adapter.transforms.is_recording(given)
