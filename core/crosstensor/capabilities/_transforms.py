"""Gradients, compilation, vectorisation and loops, over flat lists of one backend's tensors."""

from __future__ import annotations  # torch.compile cannot evaluate nested annotations.

from collections.abc import Callable, Collection, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from crosstensor._base.dtypes import INEXACT, DType, float32, promote
from crosstensor._base.errors import UnsupportedError
from crosstensor._base.threads import PerThread
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._kernels.capability import Capability

Tensors: TypeAlias = Sequence[Tensor]

Flat: TypeAlias = Callable[[Tensors], Tensors]

FlatWithAux: TypeAlias = Callable[[Tensors], tuple[Tensors, Tensors]]
"""Gives the outputs that a transform acts on, and extras that it only hands through."""

Pullback: TypeAlias = Callable[[Tensors], Sequence[Tensor | None]]
"""Takes a cotangent for each output, and gives a gradient for each input, or None for zeros."""

Branch: TypeAlias = Callable[[], Tensors]

ScanStep: TypeAlias = Callable[[Tensors, Tensors], tuple[Tensors, Tensors]]
"""Takes the carry and a slice of each batch, and gives the next carry and some outputs."""

Backward: TypeAlias = Callable[[Tensors, Tensors, Tensors], Tensors]
"""Takes saved tensors, floating inputs and floating outputs' cotangents, and gives gradients."""


class UntraceableError(UnsupportedError):
    """A step cannot be part of the graph being built. `jit` and `vmap` then do without one."""


class CustomRule(NamedTuple):
    """A function with a derivative of its own."""

    identity: object
    """The same for every call of one function."""
    primal: Flat
    forward: Callable[[Tensors], tuple[Tensors, Tensors, Backward]]
    """Gives the outputs, the tensors to save, and the backward rule."""
    refusal: str | None
    """Why the rule has no second derivative, if it has none."""


_forward_rules: PerThread[tuple[object, ...]] = PerThread(())
"""The identity of each custom rule whose forward pass is running."""


class Transforms(Capability):
    """By default there are no gradients, `jit` runs a function as it is, and `vmap` loops."""

    conjugates = False
    """Whether the framework's complex gradients are the conjugates of JAX's."""

    def vjp(
        self, function: FlatWithAux, primals: Tensors, once: bool
    ) -> tuple[Tensors, Tensors, Pullback]:
        """Return the outputs, the extras and the pullback. With `once`, that is called only once.

        Primals and outputs are dense and floating, and neither list is empty. Each place in a list
        counts by itself, even if it holds the same tensor as another. All results carry whatever
        gradient is being taken outside, and no other.
        """
        raise self.unsupported("gradients")

    def is_recording(self, inputs: Tensors) -> bool:
        """Tell whether a gradient could be taken through an op on these floating tensors."""
        return any([self.adapter.tracing.carries_gradient(x) for x in inputs])

    def with_backward(self, inputs: Tensors, values: Tensors, backward: Pullback) -> Tensors:
        """Return `values` as an op's outputs. `backward` gives gradients to `inputs + values`."""
        raise self.unsupported("custom gradients")

    traces = False
    """Whether `compile` needs a function from tensors to tensors, and not any Python function."""

    weak_numbers = False
    """Whether a compiled function takes Python numbers, and keeps them from widening a dtype."""

    takes_any_number = False
    """Without `weak_numbers`, whether every int and float may still be an input, as a 0-d tensor of
    64 bits. For that, `accept_numbers` must always know the dtype that a number meets."""

    follows_closures = False
    """Whether a graph reads the framework's tensors that the function closes over anew at each run.
    `jit` then watches all else that the function closes over, so that no part of it goes stale."""

    is_lenient = False
    """Whether the plain function gets its turn after any error in tracing, whatever its class."""

    compiles_inside: Collection[str] = ()
    """Which of "vjp" and "vmap" lose nothing when they meet a compiled function."""

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return a faster equal of a function. A traced one is called with one set of shapes."""
        raise self.unsupported("compilation")

    def compile_python(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Compile a function of any arguments, with a compiler that reads Python and watches them.

        A backend that traces may offer this too, for what no trace can serve. Where the compiler
        gives up, this or the function that it returns raises UntraceableError.
        """
        if self.traces:
            raise UntraceableError
        return self.compile(function)

    def compile_for_host(self, function: Flat) -> Callable[[Sequence[Any]], Sequence[Any]] | None:
        """As `compile`, but the result takes and gives NumPy arrays, if that spares copies.

        It reads its inputs only until it returns, and gives arrays that the caller may write to.
        """
        return None

    def signer(self) -> Callable[[Tensor], object]:
        """Return a quick reader of what tells apart shapes and dtypes, in one class of tensors."""
        adapter = self.adapter
        return lambda x: (adapter.static_shape(x), adapter.dtype(x), adapter.is_sparse(x))

    def mode(self, inputs: Tensors) -> object:
        """Return a value that changes whenever `can_compile` or the default float would."""
        return self.can_compile(inputs), self.adapter.inventory.default_float()

    def can_compile(self, inputs: Tensors) -> bool:
        """Tell whether a compiled function can run on these tensors, dense or sparse, just now."""
        return False

    def forget_programs(self) -> None:
        """Free what the framework has compiled. A long run of `conformance` asks now and then."""

    def is_input(self, x: Tensor) -> bool:
        """Tell whether a traced function can take a tensor. If not, it is built into the graph."""
        return True

    def accept_numbers(self, cls: type, as_tensor: Callable[[Any, DType | None], Tensor]) -> None:
        """Let the framework's own functions take a class that stands for a traced Python number.

        `as_tensor` converts one, for use beside a dtype if that is known. Without this, a function
        that hands such a number to the framework is compiled for each value.
        """

    opaque_classes: tuple[type, ...] = ()
    """The framework's own machinery, such as a graph, whose attributes `jit` need not watch."""

    tolerates_bad_indices = False
    """Whether a graph survives an index that is out of range. If not, a check replaces it by 0."""

    def is_in_scope(self, x: Tensor) -> bool:
        """Tell whether the graph being built can use a tensor. One from a closed block is lost."""
        return True

    def interrupt_if(self, is_wrong: Tensor) -> None:
        """Make a graph fail as it runs, if any element of a bool tensor is true.

        Only a compiler that interprets Python needs this, as it cannot follow a ledger of checks.
        """
        raise self.unsupported("checks of values in compiled code")

    def vectorize(self, function: FlatWithAux, batches: Tensors) -> tuple[Tensors, Tensors]:
        """Map a function over axis 0. An extra that depends on the example raises ValueError."""
        raise UntraceableError

    def stages_loops(self) -> bool:
        """Tell whether a loop should now be the framework's own, even if Python could run it."""
        return self.adapter.tracing.is_compiling()

    def branch(self, predicate: Tensor, then: Branch, otherwise: Branch) -> Tensors:
        """Choose by a 0-d bool tensor. The branches give tensors of the same shapes and dtypes."""
        raise UntraceableError

    def repeat_while(
        self, test: Callable[[Tensors], Tensor], body: Flat, carry: Tensors
    ) -> Tensors:
        """Replace the carry, which is not empty, with what the body gives while the test holds."""
        raise UntraceableError

    def scan(
        self, step: ScanStep, carry: Tensors, batches: Tensors, length: Dimension
    ) -> tuple[Tensors, Tensors]:
        """Take a step for each slice of the batches. Return the last carry and the stacked outputs.

        The length is not known to be 0. Either list may be empty.
        """
        raise UntraceableError

    def uncompiled(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Mark a function, so that a compiler which reads Python runs it between two graphs."""
        return function

    # The rest follows from the above.

    def custom_vjp(self, rule: CustomRule, inputs: Tensors) -> Tensors:
        """Apply a function to dense tensors, so that gradients follow its rule."""
        live = self.floating(inputs)
        running = _forward_rules.value
        # A forward rule usually calls its own function, and then wants the value alone.
        if rule.identity in running or not live or not self.is_recording(live):
            return rule.primal(inputs)

        # The forward rule gets constants, so that no gradient follows its own operations. Where
        # the framework cannot tell that they are constants, the rule's identity has to.
        constants = self._detached(live)
        if self.is_recording(constants):
            running = (*running, rule.identity)
        arguments = self.with_floating(inputs, constants)
        outputs, saved, pull = _forward_rules.call_with(running, rule.forward, arguments)
        # No framework watches these for a write in place.
        saved = [x if self.adapter.is_sparse(x) else self.adapter.functions.copy(x) for x in saved]

        def both_passes(sources: Tensors) -> tuple[Tensors, Tensors]:
            primals = sources[: len(live)]
            cotangents = sources[len(live) :]
            _, saved, pull = rule.forward(self.with_floating(inputs, primals))
            return pull(saved, primals, cotangents), []

        def backward(cotangents: Tensors) -> Tensors:
            sources = [*live, *cotangents]
            if not self.is_recording(sources):
                return pull(saved, constants, cotangents)

            # What was saved is cut off from the inputs, so a second derivative runs the rule anew.
            def second_backward(seconds: Tensors) -> Sequence[Tensor | None]:
                if rule.refusal is not None:
                    raise UnsupportedError(rule.refusal)
                _, _, pullback = self.vjp(both_passes, sources, True)
                return pullback(seconds)

            gradients = pull(saved, constants, self._detached(cotangents))
            return self._attached(sources, gradients, second_backward)

        attached = self._attached(live, self.floating(outputs), backward)
        return self.with_floating(outputs, attached)

    def floating(self, tensors: Tensors) -> list[Tensor]:
        """Pick the tensors that can have a gradient."""
        return [x for x in tensors if self.adapter.dtype(x).kind in INEXACT]

    def with_floating(self, tensors: Tensors, floating: Tensors) -> list[Tensor]:
        """Replace the tensors that can have a gradient."""
        new = iter(floating)
        return [next(new) if self.adapter.dtype(x).kind in INEXACT else x for x in tensors]

    def packed(self, tensors: Sequence[Tensor | None], likes: Tensors) -> Tensor:
        """Join tensors in one vector, for an op that must have one input. None stands for zeros."""
        functions = self.adapter.functions
        dtype = reduce(promote, map(self.adapter.dtype, likes), float32)
        parts = []
        for x, like in zip(tensors, likes, strict=True):
            part = functions.zeros_like(like) if x is None else x
            parts.append(functions.flatten(functions.cast(part, dtype)))
        return functions.concat(parts, 0)

    def _detached(self, tensors: Tensors) -> list[Tensor]:
        return [self.adapter.functions.detach(x) for x in tensors]

    def _attached(self, inputs: Tensors, values: Tensors, backward: Pullback) -> Tensors:
        """As `with_backward`, for a `backward` that gives gradients to the inputs alone.

        The cotangents also flow on into the values, and so to the tensors that a rule closes over.
        """

        def refuse(seconds: Tensors) -> Sequence[Tensor | None]:
            found = [self.adapter.tracing.value(g) for g in self._detached(seconds)]
            if all([g is not None and not g.any() for g in found]):  # Paddle sends zeros here.
                return [None] * (len(inputs) + len(values))
            raise UnsupportedError(
                "the gradient of a tensor that a custom_vjp function closes over has no "
                "derivative; pass the tensor as an argument"
            )

        def both(given: Tensors) -> Sequence[Tensor | None]:
            # That gradient is cut off from the inputs, so its own derivative would lack a term.
            onward = given
            if self.is_recording(inputs):
                onward = self.with_backward(inputs, given, refuse)
            return [*backward(given), *onward]

        if not values:
            return values
        return self.with_backward(inputs, values, both)
