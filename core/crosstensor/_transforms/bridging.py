"""Calling one framework's function with another's tensors and gradients."""

from __future__ import annotations  # torch.compile fails on those of inner functions.

from collections.abc import Callable
from typing import Any

from crosstensor._base.compilers import is_interpreted
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.typing import Tensor
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of, find_adapter
from crosstensor._runtime.reads import is_differentiated
from crosstensor._runtime.registry import adapter_named, installed_name
from crosstensor._runtime.scope import enclosing
from crosstensor._runtime.selection import use
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move
from crosstensor._transforms.arguments import Site, check_callable, is_floating, named_after
from crosstensor._transforms.custom import apply_rules
from crosstensor._transforms.gradients import stop_gradient, vjp
from crosstensor._trees.templates import partition
from crosstensor._trees.trees import flatten

_NOT_EAGER = (
    "bridge needs values, so it cannot run under compilation, vmap or a second derivative; "
    "call it eagerly, and compile the bridged function alone"
)
_NOT_TWICE = "bridge has no second derivative; write the function in the caller's framework"


def bridge(fn: Callable[..., Any], /, backend: str) -> Callable[..., Any]:
    """Make `fn`, written in `backend`, callable with another framework's tensors and gradients.

    Gradients reach the tensors among the arguments, and none that `fn` closes over. The bridge is
    eager and of first order: under compilation, `vmap` or a second derivative it raises
    UnsupportedError.

    >>> import jax, torch
    >>> x = torch.zeros(2, requires_grad=True)
    >>> xt.bridge(jax.nn.sigmoid, "jax")(x).sum().backward()
    >>> x.grad
    tensor([0.2500, 0.2500])
    """
    check_callable("bridge", fn)
    name = installed_name(backend)

    def bridged(*args: Any, **kwargs: Any) -> Any:
        site, far = Site("bridge", flatten((args, kwargs))[0]), adapter_named(name)
        if site.adapter is far:
            with use(name):
                return fn(*args, **kwargs)
        if is_interpreted() or "jit" in enclosing() or "vmap" in enclosing():
            site.adapter.transforms.refuse(_NOT_EAGER)
        crossing = _Crossing(fn, site, far)
        rules = crossing.call, crossing.forward, crossing.backward
        return apply_rules("bridge", (args, kwargs), *rules, identity=crossing, refusal=_NOT_TWICE)

    return named_after(fn, bridged)


class _Crossing:
    """One call of a bridged function."""

    def __init__(self, fn: Callable[..., Any], site: Site, far: Adapter) -> None:
        self.fn, self.site, self.far = fn, site, far
        self.settings = far.tracing.thread_settings()  # A backward pass may have its own thread.

    def call(self, *arguments: Any) -> Any:
        return self._back(self._run(self._over(arguments)))

    def forward(self, *arguments: Any) -> tuple[Any, Callable[[Any], Any]]:
        tensors, template = partition(self._over(arguments), is_floating)
        # An input rides along, so that there is a floating result whatever `fn` returns.
        (output, _), pullback = vjp(lambda *x: (self._run(template.fill(x)), x[0]), *tensors)

        def pull(cotangent: Any) -> Any:
            with self.settings():
                gradients = pullback((self._over(cotangent), None))
            return self._back(template.for_gradients().fill(gradients))

        return self._back(output), pull

    def backward(self, pull: Callable[[Any], Any], cotangent: Any) -> Any:
        return pull(cotangent)

    def _run(self, arguments: Any) -> Any:
        args, kwargs = arguments
        with use(self.far.name):
            return self.fn(*args, **kwargs)

    def _over(self, nest: Any) -> Any:
        tensors, template = partition(nest, _is_tensor)
        if any(adapter_of(x).tracing.is_traced(x) for x in tensors):
            raise UnsupportedError(_NOT_EAGER)
        return template.fill([_moved(x, self.far, None) for x in tensors])

    def _back(self, nest: Any) -> Any:
        tensors, template = partition(nest, _is_tensor)
        near, likes = self.site.adapter, self.site.tensors
        if not likes:
            return template.fill([_moved(x, near, None) for x in tensors])
        moved = [_moved(x, near, near.device(likes[0])) for x in tensors]
        return template.fill([near.functions.conform(x, likes[0]) for x in moved])


def _is_tensor(x: object) -> bool:
    return find_adapter(x) is not None


def _moved(x: Tensor, target: Adapter, device: str | None) -> Tensor:
    source = adapter_of(x)
    if source is not target and is_differentiated(source, x):
        x = stop_gradient(x)  # The bridge's own rule carries the gradient across.
    # Neither framework would notice the other's write to a tensor that it has saved.
    copy = True if target.exchange.sharing == "mutable" else None
    return move(source, x, Target(target, device), copy)
