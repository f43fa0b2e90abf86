"""A graph of one framework, the far one, that takes and gives the tensors of another, the near one.

To the near framework's autograd the graph is one operation with a rule of its own. That rule is
another such graph, which computes the function again and pulls the cotangents back through it. So
nothing of the far framework outlives a call, and each higher derivative is got in the same way.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from crosstensor._base.dtypes import INEXACT
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._functions import conj, zeros_like
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of
from crosstensor._runtime.reads import is_differentiated
from crosstensor._runtime.scope import inside
from crosstensor._runtime.selection import get_backend, use
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move
from crosstensor.capabilities._transforms import (
    Backward,
    CustomRule,
    Flat,
    Tensors,
    UntraceableError,
)


class CrossingGraph:
    """A function of far tensors, compiled there, for near tensors of one shape, dtype and device.

    Args:
        near: The caller's backend.
        far: The compiler's.
        function: Takes the tensors, and then the numbers, which are far inputs already.
        count: How many of its inputs are tensors.
    """

    def __init__(self, near: Adapter, far: Adapter, function: Flat, count: int) -> None:
        self._near = near
        self._far = far
        self._function = function
        self._count = count
        # What the function creates joins the graph, if the plain one's would join its tensors.
        self._selected = far.name if get_backend() == near.name else get_backend()
        self._compiled: Any = None
        self._backward: CrossingGraph | None = None

    def __call__(self, inputs: Tensors) -> Tensors:
        tensors = inputs[: self._count]
        numbers = inputs[self._count :]
        if not self._near.has_gradients():
            return self._run(numbers, tensors)
        rule = CustomRule(self, partial(self._run, numbers), partial(self._forward, numbers), None)
        return self._near.transforms.custom_vjp(rule, tensors)

    def _run(self, numbers: Tensors, tensors: Tensors) -> Tensors:
        return self._far.inventory.computing_as(
            self._near.inventory, lambda: self._run_on_far(numbers, tensors)
        )

    def _run_on_far(self, numbers: Tensors, tensors: Tensors) -> Tensors:
        near = self._near
        far = self._far
        if self._compiled is None:
            self._compile(tensors)
        # The rule carries the gradient across.
        tensors = [near.functions.detach(x) if is_differentiated(near, x) else x for x in tensors]
        if self._takes_arrays:
            results = self._compiled([*[_as_array(near, x) for x in tensors], *numbers])
            outputs = [_as_tensor(near, array) for array in results]
        else:
            results = self._compiled([*[move(near, x, Target(far)) for x in tensors], *numbers])
            outputs = [move(far, y, Target(near, self._device), True) for y in results]
        return [near.functions.conform(y, tensors[0]) for y in outputs] if tensors else outputs

    def _compile(self, tensors: Tensors) -> None:
        near = self._near
        far = self._far
        for x in tensors:
            if near.is_sparse(x) or not far.inventory.holds(near.dtype(x)):
                what = "sparse" if near.is_sparse(x) else near.dtype(x).name
                raise UntraceableError(f"a {what} tensor of {near.name} cannot cross to it")

        def on_far_tensors(inputs: Tensors) -> Tensors:
            with use(self._selected):
                return self._function(inputs)

        devices = [near.device(x) for x in tensors] or [near.inventory.default_device()]
        self._device = devices[0]
        if set(devices) == {"cpu"}:
            self._compiled = far.transforms.compile_for_host(on_far_tensors)
        self._takes_arrays = self._compiled is not None
        self._compiled = self._compiled or far.transforms.compile(on_far_tensors)

    def _forward(self, numbers: Tensors, tensors: Tensors) -> tuple[Tensors, Tensors, Backward]:
        outputs = self._run(numbers, tensors)
        floating = self._near.transforms.floating(outputs)
        if self._backward is None and floating:
            self._backward = self._first_backward(numbers, tensors, floating)

        def pull(saved: Tensors, _: Tensors, cotangents: Tensors) -> Tensors:
            backward: Any = self._backward
            return backward([*cotangents, *saved, *numbers])

        return outputs, tensors, pull

    def _first_backward(
        self, numbers: Tensors, tensors: Tensors, floating: Tensors
    ) -> CrossingGraph:
        """Build the backward graph now, while the function still sees what this call has seen."""
        pulled = partial(self._pulled_back, len(floating))
        backward = CrossingGraph(self._near, self._far, pulled, len(floating) + self._count)
        backward._run(numbers, [*map(zeros_like, floating), *tensors])
        return backward

    def _pulled_back(self, cotangent_count: int, given: Tensors) -> Tensors:
        """From the floating outputs' cotangents and the inputs, compute the inputs' gradients."""
        transforms = self._far.transforms
        cotangents = given[:cotangent_count]
        tensors = given[cotangent_count : cotangent_count + self._count]
        numbers = given[cotangent_count + self._count :]

        def differentiated(primals: Tensors) -> tuple[Tensors, Tensors]:
            inputs = [*transforms.with_floating(tensors, primals), *numbers]
            return transforms.floating(inside("vjp", self._function, inputs)), []

        primals = transforms.floating(tensors)
        _, _, pullback = transforms.vjp(differentiated, primals, True)
        found = pullback(self._in_other_convention(cotangents))
        pairs = zip(found, primals, strict=True)
        return self._in_other_convention([zeros_like(x) if g is None else g for g, x in pairs])

    def _in_other_convention(self, gradients: Tensors) -> Tensors:
        if self._near.transforms.conjugates == self._far.transforms.conjugates:
            return gradients
        return [conj(g) if self._far.dtype(g).kind == "complex" else g for g in gradients]


def _as_array(near: Adapter, x: Tensor) -> HostArray:
    view = near.exchange.view(x)
    array = near.to_numpy(x) if view is None else view
    return array if array.dtype.isnative else array.astype(near.dtype(x).dtype)


def _as_tensor(near: Adapter, array: HostArray) -> Tensor:
    """Make a near tensor on the CPU of an array that nobody else has."""
    host = adapter_of(array)
    if near.inventory.holds(host.dtype(array)):
        tensor = near.exchange.wrap(array)
        if tensor is not None:
            return tensor
    return move(host, array, Target(near, "cpu"))


def eager_dtypes(
    near: Adapter, inputs: Tensors, outputs: Tensors, run_eagerly: Callable[[], Sequence[Tensor]]
) -> list[Any] | None:
    """Return the dtypes of the plain function's results, if a graph's differ from them.

    Frameworks differ in the dtype of an index, and in what their own operators promote to. The
    plain function is asked only if that may have played a part.
    """
    given = {near.dtype(x) for x in inputs}
    found = [near.dtype(y) for y in outputs]
    if len(given) == 1 and all([dtype in given or dtype.kind == "bool" for dtype in found]):
        return None
    try:
        expected = [near.dtype(y) for y in run_eagerly()]
    except Exception:  # It may be written in the far framework's own functions.
        return None
    if expected == found or len(expected) != len(found):
        return None
    for ours, theirs in zip(found, expected, strict=True):
        if theirs.kind != ours.kind or (theirs.kind in INEXACT and theirs.bits > ours.bits):
            raise UntraceableError(
                f"its operators give {ours} where {near.name}'s give {theirs}; use xt.portable"
            )
    return expected
