"""Calling one framework's function with another's tensors and gradients."""

from __future__ import annotations  # torch.compile fails on those of inner functions.

from collections.abc import Callable
from typing import Any

from crosstensor._compilers import under_dynamo
from crosstensor._dispatch import find_adapter
from crosstensor._errors import UnsupportedError
from crosstensor._protocol import Adapter
from crosstensor._registry import adapter_named, installed_name
from crosstensor._selection import use
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move
from crosstensor._transforms.arguments import Site, check_callable, is_floating, named_after
from crosstensor._transforms.custom import apply_rules
from crosstensor._transforms.gradients import vjp
from crosstensor._transforms.scope import enclosing
from crosstensor._transforms.trees import flatten, replaced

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
        if under_dynamo() or "jit" in enclosing() or "vmap" in enclosing():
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
        leaves, tree = flatten(self._over(arguments))
        places = [i for i, x in enumerate(leaves) if is_floating(x)]

        def of_tensors(*tensors: Any) -> Any:
            # An input rides along, so that there is a floating result whatever `fn` returns.
            return self._run(tree.rebuild(replaced(leaves, places, tensors))), tensors[0]

        (output, _), pullback = vjp(of_tensors, *[leaves[i] for i in places])

        def pull(cotangent: Any) -> Any:
            with self.settings():
                gradients = pullback((self._over(cotangent), None))
            return self._back(tree.rebuild(replaced([None] * len(leaves), places, gradients)))

        return self._back(output), pull

    def backward(self, pull: Callable[[Any], Any], cotangent: Any) -> Any:
        return pull(cotangent)

    def _run(self, arguments: Any) -> Any:
        args, kwargs = arguments
        with use(self.far.name):
            return self.fn(*args, **kwargs)

    def _over(self, nest: Any) -> Any:
        leaves, tree = flatten(nest)
        return tree.rebuild([_moved(x, self.far, is_argument=True) for x in leaves])

    def _back(self, nest: Any) -> Any:
        leaves, tree = flatten(nest)
        near, likes = self.site.adapter, self.site.tensors
        moved = [_moved(x, near, is_argument=False) for x in leaves]
        for i in self.site.own(moved) if likes else ():
            there = move(near, moved[i], Target(device=near.device(likes[0])))
            moved[i] = near.functions.conform(there, likes[0])
        return tree.rebuild(moved)


def _moved(x: Any, target: Adapter, *, is_argument: bool) -> Any:
    source = find_adapter(x)
    if source is None:
        return x
    if is_argument and source.tracing.is_traced(x):
        raise UnsupportedError(_NOT_EAGER)
    # Neither framework would notice the other's write to a tensor that it has saved.
    copy = True if target.exchange.sharing == "mutable" else None
    return move(source, x, Target(target), copy)
