"""JAX's transforms, which are the model for the others."""

from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from typing import Any

import jax
import jax.extend.core
from jax import lax
from jax.tree_util import Partial

from crosstensor.capabilities import (
    Branch,
    CustomRule,
    Dimension,
    Flat,
    FlatWithAux,
    Pullback,
    ScanStep,
    Tensors,
    Transforms,
    UntraceableError,
)
from crosstensor_adapters.jax.exactness import as_written
from crosstensor_adapters.jax.hosting import HostFunction
from crosstensor_adapters.jax.inventory import default_device, has_x64

_core: Any = jax.extend.core if hasattr(jax.extend.core, "find_top_trace") else jax.core
_find_top_trace = _core.find_top_trace

_X64: Any = getattr(jax, "enable_x64", None)
_IS_X64_READABLE = hasattr(_X64, "value")  # That is quicker than the attribute of `jax.config`.


class JaxTransforms(Transforms):
    traces = True
    weak_numbers = True
    compiles_inside = ("vjp", "vmap")
    tolerates_bad_indices = True

    def vjp(
        self, function: FlatWithAux, primals: Tensors, once: bool
    ) -> tuple[Tensors, Tensors, Pullback]:
        outputs, pullback, extras = jax.vjp(lambda *x: function(x), *primals, has_aux=True)
        return outputs, extras, Partial(_pulled, pullback)  # type: ignore[no-untyped-call]

    def custom_vjp(self, rule: CustomRule, inputs: Tensors) -> Tensors:
        has_gradient = [bool(self.floating([x])) for x in inputs]

        def forward(*inputs: jax.Array) -> tuple[Tensors, Partial]:
            outputs, saved, pull = rule.forward(inputs)
            return outputs, Partial(pull, saved, self.floating(inputs))  # type: ignore[no-untyped-call]

        def backward(pull: Partial, cotangents: Tensors) -> tuple[jax.Array | None, ...]:
            gradients = iter(pull(self.floating(cotangents)))
            return tuple(next(gradients) if wanted else None for wanted in has_gradient)

        function = jax.custom_vjp(lambda *inputs: rule.primal(inputs))
        function.defvjp(forward, backward)
        return function(*inputs)

    def floating(self, tensors: Tensors) -> list[jax.Array]:
        # The cotangent of an integer is a NumPy array of JAX's dtype float0.
        return super().floating([x for x in tensors if x.dtype != jax.dtypes.float0])

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return jax.jit(as_written(function))

    def compile_for_host(self, function: Flat) -> HostFunction | None:
        return HostFunction(function) if default_device() == "cpu" else None

    def signer(self) -> Callable[[jax.Array], object]:
        return attrgetter("aval")

    def mode(self, inputs: Tensors) -> object:
        return _X64.value if _IS_X64_READABLE else has_x64()

    def can_compile(self, inputs: Tensors) -> bool:
        return True

    def forget_programs(self) -> None:
        jax.clear_caches()  # type: ignore[no-untyped-call]

    def accept_numbers(self, cls: type, as_tensor: Callable[[Any, Any], jax.Array]) -> None:
        # Most of JAX's functions are compiled, and so take apart what is a tree, and rebuild it.
        with suppress(ValueError):  # Another adapter of JAX has registered it.
            jax.tree_util.register_pytree_node(
                cls, lambda number: ([as_tensor(number, None)], None), lambda _, leaves: leaves[0]
            )

    def is_in_scope(self, x: jax.Array) -> bool:
        # JAX has no public way to ask whether the trace that made a tracer is still running.
        trace = _find_top_trace([])
        while isinstance(x, jax.core.Tracer) and trace is not x._trace:
            trace = getattr(trace, "parent_trace", None)
            if trace is None:
                return False
        return True

    def vectorize(self, function: FlatWithAux, batches: Tensors) -> tuple[Tensors, Tensors]:
        return jax.vmap(function, out_axes=(0, None))(batches)

    def branch(self, predicate: jax.Array, then: Branch, otherwise: Branch) -> Tensors:
        return lax.cond(predicate, as_written(then), as_written(otherwise))

    def repeat_while(self, test: Callable[[Tensors], Any], body: Flat, carry: Tensors) -> Tensors:
        return lax.while_loop(as_written(test), as_written(body), carry)

    def scan(
        self, step: ScanStep, carry: Tensors, batches: Tensors, length: Dimension
    ) -> tuple[Tensors, Tensors]:
        if isinstance(length, jax.core.Tracer):
            raise UntraceableError
        return lax.scan(as_written(step), carry, batches, length)


def _pulled(pullback: Pullback, cotangents: Tensors) -> Any:
    try:
        return pullback(cotangents)
    except ValueError as error:
        if "lax.while_loop" not in str(error):
            raise
        raise UntraceableError(
            "jax has no gradient of a compiled while_loop; use xt.scan, or put xt.jit outermost"
        ) from None
