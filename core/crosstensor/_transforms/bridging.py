"""Calling one framework's function with another's tensors and gradients.

To the caller's framework, the near one, a bridged function has a custom derivative. Its forward
rule moves the arguments to the far framework, runs `vjp` there, and moves the output back. Its
backward rule does the same with a cotangent and the far pullback.
"""

from __future__ import annotations  # torch.compile cannot evaluate nested annotations.

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

from crosstensor._base.compilers import INTERPRETING_BACKEND, is_interpreted
from crosstensor._base.errors import ConversionError, UnsupportedError
from crosstensor._base.typing import Tensor
from crosstensor._functions import all as every
from crosstensor._functions import equal, ones_like
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import adapter_of
from crosstensor._runtime.reads import is_differentiated
from crosstensor._runtime.registry import adapter_named, installed_name
from crosstensor._runtime.scope import enclosing
from crosstensor._runtime.selection import use
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move
from crosstensor._transforms.arguments import (
    check_callable,
    is_floating,
    is_tensor,
    named_after,
    read_variables,
)
from crosstensor._transforms.custom import apply_rules
from crosstensor._transforms.gradients import stop_gradient, vjp
from crosstensor._transforms.sites import Site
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
    UnsupportedError, except that `torch.compile` breaks its graph there. A gradient ends at a
    variable, so `fn` must not put an argument into one.

    >>> import jax, torch
    >>> x = torch.zeros(2, requires_grad=True)
    >>> xt.bridge(jax.nn.sigmoid, "jax")(x).sum().backward()
    >>> x.grad
    tensor([0.2500, 0.2500])
    """
    check_callable("bridge", fn)
    name = installed_name(backend)

    def bridged(*args: Any, **kwargs: Any) -> Any:
        if is_interpreted() and name != INTERPRETING_BACKEND:
            return adapter_named(INTERPRETING_BACKEND).transforms.uncompiled(cross)(*args, **kwargs)
        return cross(*args, **kwargs)

    def cross(*args: Any, **kwargs: Any) -> Any:
        site = Site("bridge", flatten((args, kwargs))[0])
        far = adapter_named(name)
        if site.adapter is far:
            with use(name):
                return fn(*args, **kwargs)
        if is_interpreted() or "jit" in enclosing() or "vmap" in enclosing():
            raise UnsupportedError(_NOT_EAGER)
        floats, _ = partition(read_variables((args, kwargs)), is_floating)
        crossing = _Crossing(fn, site, far, [_needs_gradient(site, x) for x in floats])
        return apply_rules(
            "bridge",
            (args, kwargs),
            crossing.call,
            crossing.forward,
            crossing.backward,
            identity=crossing,
            refusal=_NOT_TWICE,
        )

    return named_after(fn, bridged)


class _Crossing:
    """One call of a bridged function."""

    def __init__(
        self, fn: Callable[..., Any], site: Site, far: Adapter, are_wanted: Sequence[bool]
    ) -> None:
        self.fn = fn
        self.site = site
        self.far = far
        self.are_wanted = are_wanted
        """For each floating tensor among the arguments, whether the caller wants its gradient."""
        self.settings = far.tracing.thread_settings()  # A backward pass may have its own thread.

    def call(self, *arguments: Any) -> Any:
        return self._to_near(self._run(self._to_far(arguments)))

    def forward(self, *arguments: Any) -> tuple[Any, Callable[[Any], Any]]:
        tensors, template = partition(self._to_far(arguments), is_floating)
        weights: list[tuple[Tensor, bool]] = []

        def differentiated(*sources: Tensor) -> tuple[Any, Tensor]:
            pairs = zip(sources, self.are_wanted, strict=True)
            given = [x if is_wanted else stop_gradient(x) for x, is_wanted in pairs]
            wanted = list(compress(sources, self.are_wanted))
            outputs = []  # `run` puts the whole result here, as it may return only tensors.

            def run() -> Sequence[Tensor]:
                outputs.append(self._run(template.fill(given)))
                return [y for y in partition(outputs, is_floating)[0] if self.far.owns(y)]

            weights.extend(self.far.tracing.weights_used(run, wanted))
            # An input rides along, so that there is a floating result whatever `fn` returns.
            return outputs[0], sources[0]

        (output, _), pullback = vjp(differentiated, *tensors)
        self._check_no_weight_holds_an_argument(weights, tensors, output, pullback)

        def pull(cotangent: Any) -> Any:
            with self.settings():
                gradients = pullback((self._to_far(cotangent), None))
            return self._to_near(template.for_gradients().fill(gradients))

        return self._to_near(output), pull

    def backward(self, pull: Callable[[Any], Any], cotangent: Any) -> Any:
        return pull(cotangent)

    def _check_no_weight_holds_an_argument(
        self,
        weights: Sequence[tuple[Tensor, bool]],
        tensors: Sequence[Tensor],
        output: Any,
        pullback: Callable[[Any], Any],
    ) -> None:
        """Raise if `fn` used a variable into which it had put a differentiated argument."""
        if any(is_made_from_argument for _, is_made_from_argument in weights):
            raise _cut_by_variable(self.far)
        # An assignment leaves just one sign: a weight equals an argument whose gradient is zero.
        suspects = [
            place
            for place, x in enumerate(tensors)
            if self.are_wanted[place] and any(_are_equal(self.far, x, w) for w, _ in weights)
        ]
        if not suspects:
            return
        results, template = partition(output, is_floating)
        ones = template.for_gradients().fill([ones_like(y) for y in results])
        gradients = pullback((ones, None))
        if any(not self.far.to_numpy(gradients[place]).any() for place in suspects):
            raise _cut_by_variable(self.far)

    def _run(self, arguments: Any) -> Any:
        args, kwargs = arguments
        with use(self.far.name):
            return self.fn(*args, **kwargs)

    def _to_far(self, nest: Any) -> Any:
        tensors, template = partition(nest, is_tensor)
        if any(adapter_of(x).tracing.is_traced(x) for x in tensors):
            raise UnsupportedError(_NOT_EAGER)
        return template.fill([_moved(x, self.far, None) for x in tensors])

    def _to_near(self, nest: Any) -> Any:
        tensors, template = partition(nest, is_tensor)
        near = self.site.adapter
        if not self.site.tensors:
            return template.fill([_moved(x, near, None) for x in tensors])
        like = self.site.tensors[0]
        moved = [_moved(x, near, near.device(like)) for x in tensors]
        return template.fill([near.functions.conform(x, like) for x in moved])


def _needs_gradient(site: Site, x: Tensor) -> bool:
    adapter = site.adapter
    return site.owns(x) and not adapter.is_sparse(x) and adapter.tracing.carries_gradient(x)


def _are_equal(adapter: Adapter, x: Tensor, weight: Tensor) -> bool:
    shape = adapter.static_shape(x)
    if shape != adapter.static_shape(weight) or 0 in (shape or ()):
        return False
    return bool(adapter.to_numpy(every(equal(x, weight))))


def _cut_by_variable(adapter: Adapter) -> ConversionError:
    return ConversionError(
        f"the bridged function put an argument into a {adapter.name} variable, where its gradient "
        "ends; compute with the argument itself, as a layer's stateless or functional call does, "
        "or make it a constant with xt.stop_gradient before it crosses"
    )


def _moved(x: Tensor, target: Adapter, device: str | None) -> Tensor:
    source = adapter_of(x)
    if source is not target and is_differentiated(source, x):
        x = stop_gradient(x)  # The bridge's own rule carries the gradient across.
    # Neither framework would notice the other's write to a tensor that it has saved.
    copy = True if target.exchange.sharing == "mutable" else None
    return move(source, x, Target(target, device), copy)
