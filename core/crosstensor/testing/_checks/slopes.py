"""Derivatives of a scalar function, beside its finite differences in double precision."""

from collections.abc import Callable
from typing import Any

import numpy as np

from crosstensor import _functions as xt
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._functions.constants import shape as shape_of
from crosstensor._transforms.gradients import grad
from crosstensor.testing._checks.reference import on_host
from crosstensor.testing._trials import quietly_on

_DIRECTIONS = 3
_STEPS = {1: 1e-6, 2: 1e-4}
"""For a derivative of each order."""
_TOLERANCES = {"float32": 2e-3, "float64": 2e-5}


def weighed(part: Tensor, *, is_even: bool = False) -> Tensor:
    """Sum a real tensor, with weights that differ unless `is_even`."""
    if is_even:
        return xt.sum(part)
    shape = tuple(shape_of(part))
    return xt.sum(xt.multiply(part, np.cos(1 + np.arange(np.prod(shape)).reshape(shape))))


class Slopes:
    """What differences show of a function's first or second derivative at a point.

    A second derivative is that of the slope along one random direction.
    """

    def __init__(
        self,
        exact: Callable[[HostArray], Any],
        point: HostArray,
        order: int,
        random: np.random.Generator,
    ) -> None:
        self._point = point
        self._order = order
        self._exact = exact
        self._along, *self._directions = random.uniform(-1, 1, (1 + _DIRECTIONS, *point.shape))
        # Along a direction of both signs, the jumps of two elements can cancel.
        self._directions.append(np.abs(self._directions[0]))
        step = _STEPS[order]
        with quietly_on("numpy"):
            try:
                here = self._value(0 * self._along)
                sides = np.array(
                    [
                        [(self._value(s * each) - here) / s for s in (step, -step, 3 * step)]
                        for each in self._directions
                    ]
                )
            except (ValueError, IndexError):  # A step has left the function's domain.
                sides = np.full((1, 3), np.nan)
            self._expected = sides[:, :2].mean(1)
            self._scale = max(np.abs(self._expected).max(), 0.1)
            spread = np.ptp(sides, axis=1).max()
        self.is_smooth = bool(spread < 100 * step * self._scale < np.inf)
        """Whether the differences to both sides, and of two widths, agree."""
        self._doubt = spread

    def _value(self, shift: HostArray) -> float:
        point = self._point.astype("float64") + shift
        if self._order == 1:
            return float(self._exact(np.asarray(point)))
        step = _STEPS[2]
        ends = [float(self._exact(np.asarray(point + s * self._along))) for s in (step, -step)]
        return (ends[0] - ends[1]) / (2 * step)

    def fault_of(self, loss: Callable[[Tensor], Tensor]) -> str | None:
        """Differentiate a function on the selected backend, and say what is wrong."""
        derivative = first = grad(loss)
        if self._order == 2:
            derivative = grad(lambda x: xt.sum(xt.multiply(first(x), np.asarray(self._along))))
        (gradient,) = on_host(derivative(xt.asarray(self._point, copy=True)))
        if (gradient.shape, gradient.dtype) != (self._point.shape, self._point.dtype):
            return f"has the shape {gradient.shape} and dtype {gradient.dtype}"
        slack = _TOLERANCES[gradient.dtype.name] * self._scale + self._doubt
        for direction, expected in zip(self._directions, self._expected, strict=True):
            actual = np.sum(gradient * direction)
            if not abs(actual - expected) <= slack:
                return f"is {actual:.6g} in one direction, where differences give {expected:.6g}"
        return None
