"""What is known under torch.compile and torch.export, which show no graph while they trace."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import torch
from torch.autograd.forward_ad import unpack_dual
from torch.autograd.graph import get_gradient_edge

from crosstensor.capabilities import Dimension, Dims, HostArray, Tracing
from crosstensor_adapters.torch.modes import is_recording, is_transformed, recording


def is_symbolic(value: object) -> bool:
    """Tell whether a length is known only at run time, without adding a guard."""
    if torch.compiler.is_dynamo_compiling():
        # There a dynamic length passes for an int. This import takes a second, so it waits.
        from torch.fx.experimental.symbolic_shapes import has_static_value

        return isinstance(value, (int, torch.SymInt)) and not has_static_value(value)
    return isinstance(value, torch.SymInt)


def static_dims(x: torch.Tensor) -> Dims:
    if not torch.compiler.is_dynamo_compiling() and set(map(type, x.shape)) <= {int}:
        return tuple(x.shape)
    return tuple([None if is_symbolic(n) or isinstance(n, torch.Tensor) else n for n in x.shape])


def graph_nodes(
    results: Sequence[torch.Tensor], sources: Sequence[torch.Tensor] = ()
) -> Iterator[Any]:
    """Yield each node of autograd's graph behind some tensors, and not behind some `sources`."""
    waiting: list[Any] = [get_gradient_edge(y).node for y in results if y.requires_grad]
    seen = {None, *[x.grad_fn for x in sources]}
    while waiting:
        node = waiting.pop()
        if node not in seen:
            seen.add(node)
            yield node
            waiting += [earlier for earlier, _ in node.next_functions]


def _memory(x: torch.Tensor) -> int:
    return x.untyped_storage().data_ptr()


def _has_tangent(x: torch.Tensor) -> bool:
    return unpack_dual(x).tangent is not None  # type: ignore[no-untyped-call]


class TorchTracing(Tracing):
    is_dimension = staticmethod(is_symbolic)

    def refusal(self, value: object) -> str | None:
        if not isinstance(value, torch.fx.Proxy):
            return None
        return "torch.fx.symbolic_trace hides the dtypes that crosstensor needs; use torch.export"

    def dimension(self, x: torch.Tensor, axis: int) -> Dimension:
        return x.shape[axis]

    def broadcast(self, lengths: Sequence[Dimension]) -> Dimension:
        return lengths[0]  # A length of 1 is never dynamic.

    def at_least_zero(self, length: Dimension) -> Dimension:
        return torch.sym_max(length, 0)  # type: ignore[no-untyped-call]

    def is_compiling(self) -> bool:
        if not is_recording():
            return False
        return torch.compiler.is_compiling() or torch.jit.is_tracing()  # type: ignore[attr-defined,no-untyped-call]

    def is_traced(self, x: torch.Tensor) -> bool:
        if self.is_compiling():
            return True
        try:
            if x.is_mkldnn:
                return False
            # Fake tensors keep their storage on the meta device, and those of torch.func have none.
            storage = x.untyped_storage()
            if type(x) is torch.Tensor and x.is_cpu:
                storage.data_ptr()  # Under functionalize, there is none to point to.
            return storage.device.type == "meta"
        except RuntimeError:
            return True

    def carries_gradient(self, x: torch.Tensor) -> bool:
        if x.requires_grad:
            return True
        if type(x) is torch.Tensor and not (is_recording() or x.is_meta or is_transformed()):
            return False  # Most calls end here, and the questions below take longer than a kernel.
        return self.is_traced(x) or _has_tangent(x)

    def is_recorded(self, x: torch.Tensor) -> bool:
        if x.requires_grad and torch.is_grad_enabled():
            return True
        return not self.is_traced(x) and _has_tangent(x)

    def depends_on(self, x: torch.Tensor, sources: Sequence[torch.Tensor]) -> bool:
        if not (x.requires_grad and torch.is_grad_enabled()):
            return False
        if self.is_traced(x):
            return True
        # A weight that the function closes over requires a gradient too, but not this one.
        ends = {get_gradient_edge(y).node for y in sources if y.requires_grad}
        return any(node in ends for node in graph_nodes([x]))

    def weights_used(
        self, function: Callable[[], Sequence[torch.Tensor]], sources: Sequence[torch.Tensor]
    ) -> list[tuple[torch.Tensor, bool]]:
        leaves = [node.variable for node in graph_nodes(function()) if hasattr(node, "variable")]
        own = {id(x) for x in sources}
        weights = [x for x in leaves if id(x) not in own and self._has_memory(x)]
        # `Parameter(x)` and `parameter.data = x` keep the memory of `x`.
        memories = {_memory(x) for x in sources if self._has_memory(x)}
        return [(x, isinstance(x, torch.nn.Parameter) and _memory(x) in memories) for x in weights]

    def _has_memory(self, x: torch.Tensor) -> bool:
        is_plain = type(x) in (torch.Tensor, torch.nn.Parameter) and x.layout is torch.strided
        return is_plain and x.numel() > 0 and not self.is_traced(x)

    def thread_settings(self) -> Callable[[], AbstractContextManager[Any]]:
        return partial(torch.set_grad_enabled, torch.is_grad_enabled())

    def outside_modes(self) -> AbstractContextManager[Any]:
        return torch.inference_mode(False)

    def partial_value(self, x: torch.Tensor) -> HostArray | None:
        if not self.is_traced(x):
            return self.adapter.to_numpy(x)
        if torch.compiler.is_dynamo_compiling() or recording.recorder is None:
            return None
        return recording.recorder.known_value(x)
