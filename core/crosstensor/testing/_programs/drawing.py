"""Draft a program whose result rounding cannot change, so that every backend must give it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crosstensor._base.typing import HostArray
from crosstensor.testing._checks.reference import first_difference, tolerance_of
from crosstensor.testing._checks.slopes import Slopes, weighed
from crosstensor.testing._programs.program import Chain, Input, Link, Ref
from crosstensor.testing._programs.steps import MAKERS
from crosstensor.testing._suite.cases import wide

SLACK = 20
"""A program may be off by so many times a single call's tolerance, in float32."""
_SHAPES = [(), (3,), (4,), (40,), (2, 3), (3, 3), (3, 3), (4, 2), (2, 17), (2, 3, 3), (1, 4, 4)]
_SPECIAL = [0.0, 1.0, -1.0, 2.0, 1e-8, 3e4, np.inf, -np.inf, np.nan]
_MOST_ELEMENTS = 400
_BLURS = 4
# The results of these are exact, and those of the elementwise ones depend on no other element.
_EXACT = (
    *("reshape", "swapaxes", "getitem", "concat", "stack", "split", "unstack", "roll", "repeat"),
    *("pad", "tile", "broadcast_to", "flip", "expand_dims", "tril", "triu", "take", "where"),
    *("take_along_axis", "set_at", "stop_gradient", "negative", "abs", "nn.embedding", "astype"),
)


def tolerance(arrays: Sequence[Any]) -> float:
    """Return how far the result of a program with these values may be off."""
    coarsest = tolerance_of([x for x in arrays if isinstance(x, np.ndarray)])
    return min(coarsest * SLACK, coarsest + 0.03)


class Draft:
    """A program in the making, with the value of each input and step.

    Each value also has a few blurred copies, in which every step so far has rounded otherwise. A
    step that makes them part from the value is not kept.
    """

    def __init__(self, random: np.random.Generator, *, is_smooth: bool) -> None:
        self.random = random
        self._is_smooth = is_smooth
        self.program = Chain({}, {})
        self.values: dict[int, Any] = {}
        self._blurred: list[dict[int, Any]] = [{} for _ in range(_BLURS)]
        dtypes = ["float32"] * 5 + ["float16", "int32", "int32", "uint8"]
        dtype = "float32" if is_smooth else self.pick(*dtypes)
        latest = self.new(self._drawn(self.pick(*_SHAPES), np.dtype(dtype)))
        for _ in range(random.integers(3, 9)):
            latest = self._extended(latest)
        self.program = self.program.until(latest.number)

    def pick(self, *options: Any) -> Any:
        return options[self.random.integers(len(options))]

    def new(self, value: Any, *, stays_on_host: bool = False) -> Ref:
        index = len(self.values)
        self.program.inputs[index] = Input(value, stays_on_host)
        for values in (self.values, *self._blurred):
            values[index] = value
        return Ref(index)

    def beside(self, x: HostArray, shape: tuple[int, ...] | None = None) -> Ref:
        """Return a tensor of a dtype and a shape, by default one that broadcasts: old or new."""
        shapes = [x.shape, x.shape[1:], ()] if shape is None else [shape]
        old = [
            i
            for i, y in self.values.items()
            if isinstance(y, np.ndarray) and y.dtype == x.dtype and y.shape in shapes
            if i in self.program.steps or self.program.inputs[i].is_tensor
        ]
        if old and self.random.random() < 0.6:
            return Ref(self.pick(*old))
        return self.new(self._drawn(self.pick(*shapes), x.dtype))

    def computed(self, step: Link) -> Ref:
        """Add a step, or raise ValueError if it is wrong or its result is not certain."""
        run = step.bound()
        index = len(self.values)
        plain = run(self.values)
        if isinstance(plain, np.ndarray) and plain.dtype.kind in "iu" and plain.itemsize == 8:
            return self._narrowed(step, plain)
        value, *blurred = [
            self._rounded(step, each, plain) for each in (self.values, *self._blurred)
        ]
        if isinstance(value, np.ndarray):
            blurred = [self._blur(step, each, flushes=i == 0) for i, each in enumerate(blurred)]
            self._check(step, value, blurred)
        self.program.steps[index] = step
        for values, each in zip((self.values, *self._blurred), (value, *blurred), strict=True):
            values[index] = each
        return Ref(index)

    def _narrowed(self, step: Link, plain: HostArray) -> Ref:
        """Add a step whose integers have the backend's own width, and then their cast to int32."""
        results = [step.bound()(values) for values in self._blurred]
        if any((each != plain).any() for each in results) or np.abs(plain).max(initial=0) >= 2**31:
            raise ValueError("uncertain")
        index = len(self.values)
        self.program.steps[index] = step
        for values in (self.values, *self._blurred):
            values[index] = plain
        return self.computed(Link("astype", (Ref(index), "int32")))

    def _extended(self, latest: Ref) -> Ref:
        x = self.values[latest.number]
        for _ in range(50):
            make = self.pick(*MAKERS[x.dtype.kind.replace("u", "i")])
            try:
                return self.computed(make(self, latest, x))
            except (ValueError, IndexError, TypeError, OverflowError):
                continue
        return latest

    def _drawn(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> HostArray:
        random = self.random
        if dtype.kind != "f":
            least, top = (
                (-9, self.pick(9, 9, 2**31)) if dtype.kind == "i" else (0, self.pick(2, 200))
            )
            return np.asarray(random.integers(least, top, shape)).astype(dtype)
        values = np.array(self.pick(random.uniform(-2, 2, shape), random.uniform(0.1, 1, shape)))
        if self.random.random() < 0.25:
            values = np.array(np.round(values))
        if not self._is_smooth and values.size and self.random.random() < 0.3:
            values.flat[random.integers(values.size)] = self.pick(*_SPECIAL)
        return values.astype(dtype)

    def _rounded(self, step: Link, values: dict[int, Any], plain: Any) -> Any:
        """Compute a step in double precision, and round its result."""
        if not isinstance(plain, np.ndarray):
            return plain
        given = {i: values[i] for i in step.operands}
        for i, x in given.items():
            if isinstance(x, np.ndarray):
                is_guest = i in self.program.inputs and self.program.inputs[i].stays_on_host
                given[i] = wide(x.astype(plain.dtype) if is_guest else x)
        return np.asarray(step.bound()(given)).astype(self._dtype(step, plain))

    def _dtype(self, step: Link, plain: HostArray) -> np.dtype[Any]:
        if plain.dtype == "float64":  # An integer has met a float, and backends differ on that.
            raise ValueError("no fixed dtype")
        return plain.dtype

    def _blur(self, step: Link, x: HostArray, *, flushes: bool) -> HostArray:
        """Move each float as another kernel's rounding might. Zeros may take either sign.

        With `flushes`, what is no larger than that rounding becomes exactly zero.
        """
        if x.dtype.kind != "f" or (step.function in _EXACT and step.args[-1] != "float16"):
            return x
        sizes = [
            np.abs(np.nan_to_num(wide(np.asarray(self.values[i])), posinf=0, neginf=0))
            for i in step.operands
        ]
        mixes = "axis" in step.options or "." in step.function or step.function == "matmul"
        floor = max(each.max(initial=0) for each in sizes) if mixes else 1e-20
        noise = self.random.choice([-2, 2], x.shape) * float(np.finfo(x.dtype).eps)
        noise = noise * (np.abs(np.nan_to_num(wide(x))) + floor)
        return np.where(flushes & (np.abs(x) < np.abs(noise)), 0, wide(x) + noise).astype(x.dtype)

    def _check(self, step: Link, value: HostArray, blurred: Sequence[HostArray]) -> None:
        operands = [np.asarray(self.values[i]) for i in step.operands]
        rtol = tolerance([value, *operands]) / 8
        if value.size > _MOST_ELEMENTS or value.ndim > 4:
            raise ValueError("too large")
        if any(first_difference([each], [value], rtol, exactly=True) for each in blurred):
            raise ValueError("uncertain")
        if (
            value.dtype.kind == "f"
            and ((value != 0) & (np.abs(value) < np.finfo(value.dtype).tiny)).any()
        ):
            raise ValueError("subnormal")
        are_finite = all(np.isfinite(wide(x)).all() for x in operands)
        is_huge = any(x.dtype.kind == "f" and (np.abs(x) > 1e9).any() for x in operands)
        # What a layer, a factorisation or a cast makes of an infinity is the framework's affair.
        is_open = (
            "." in step.function or step.args[-1] == "int32" or step.function in ("var", "std")
        )
        if is_open and (is_huge or not are_finite):
            raise ValueError("left open")
        overflows = are_finite and value.dtype.kind == "f" and np.isinf(value).any()
        if overflows and value.dtype == "float16" and step.function != "astype":
            raise ValueError("a compiler may keep more than 16 bits")
        if self._is_smooth:
            self._check_smooth(step, value)

    def _check_smooth(self, step: Link, value: HostArray) -> None:
        is_at_a_jump = step.function == "remainder" and not value.all()
        is_moderate = (np.abs(wide(value)) < 1e6).all()  # Steep stairs would pass for a slope.
        if value.dtype == "float16" or not is_moderate or is_at_a_jump:
            raise ValueError("not smooth")
        if value.dtype.kind != "f" or step.function in ("astype", "stop_gradient"):
            return
        exact = {i: wide(x) if isinstance(x, np.ndarray) else x for i, x in self.values.items()}
        for i in step.operands:
            x = self.values[i]
            if isinstance(x, np.ndarray) and x.dtype.kind == "f":
                loss = lambda y, i=i: weighed(step.bound()(exact | {i: y}))
                if not Slopes(loss, x, 1, self.random).is_smooth:
                    raise ValueError("not smooth")
