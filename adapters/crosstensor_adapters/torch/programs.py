"""`xt.jit` on torch: recording a function, and handing the graph to `torch.compile`.

A graph holds for the modes in which it was recorded, such as autocast, and for tensors of the same
strides, devices and `requires_grad`. So a function has a `_Program` for each case that it has met.
"""

import itertools
from collections.abc import Callable
from contextlib import ExitStack
from types import FunctionType
from typing import Any

import torch
from torch._C._dynamo.guards import GlobalStateGuard
from torch._dynamo.exc import FailOnRecompileLimitHit, TorchDynamoException
from torch.autograd.function import BackwardCFunction
from torch.overrides import _get_current_function_mode

from crosstensor import ConversionError, UnsupportedError
from crosstensor.capabilities import Flat, Tensors, UntraceableError
from crosstensor_adapters.torch.compiling import OPTIONS, compiled_block, guards_of
from crosstensor_adapters.torch.recording import NEEDS_VALUES, Block, Recorder
from crosstensor_adapters.torch.tracing import graph_nodes

_GIVING_UP = (TorchDynamoException, FailOnRecompileLimitHit, AssertionError)
"""What the compiler raises where it gives up. It lets its failed assertions through."""

_MOST_PROGRAMS = 8
_ENTRY_NUMBERS = itertools.count()


def compile_traced(function: Flat) -> Flat:
    programs: list[_Program] = []

    def compiled(inputs: Tensors) -> Tensors:
        for program in programs:
            if program.serves(inputs):
                return program.run(inputs)
        program = _Program(function, inputs)
        programs[:] = [program, *programs][:_MOST_PROGRAMS]
        return program.run(inputs)

    return compiled


def compile_python(function: Callable[..., Any]) -> Callable[..., Any]:
    """Have `torch.compile` read a function that no recording can serve, and compile it whole."""

    def entry(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    # Dynamo gives up on a code object after eight graphs, and compiles slower code for any length
    # that has varied under one name. So no two functions may share either.
    code = entry.__code__.replace(co_name=f"entry_{next(_ENTRY_NUMBERS)}")
    own = FunctionType(code, globals(), closure=entry.__closure__)
    whole = torch.compile(own, fullgraph=True, options=OPTIONS)
    has_failed = False

    def compiled(*args: Any, **kwargs: Any) -> Any:
        nonlocal has_failed
        if has_failed:
            raise UntraceableError
        try:
            return whole(*args, **kwargs)
        except _GIVING_UP as error:
            raise UntraceableError from error
        except (RuntimeError, ArithmeticError, LookupError, TypeError, ValueError):
            pass  # If the graph has met a bad value, the plain call raises for it.
        result = function(*args, **kwargs)
        has_failed = True
        return result

    return compiled


class _Program:
    """One recording of a function."""

    def __init__(self, function: Flat, inputs: Tensors) -> None:
        recorder = Recorder()
        block = _recorded(recorder, function, inputs)
        self._captured = [recorder.reals[id(x)] for x in block.captured]
        self._compiled = compiled_block(block)
        self._modes = GlobalStateGuard()
        self._default_device = _default_device()
        self._tensors = guards_of([*inputs, *self._captured])
        self._autocasts = [
            kind for kind in ("cpu", "cuda", "xpu") if torch.is_autocast_enabled(kind)
        ]

    def serves(self, inputs: Tensors) -> bool:
        if not self._modes.check() or _default_device() != self._default_device:
            return False
        return self._tensors.check(*inputs, *self._captured)

    def run(self, inputs: Tensors) -> Tensors:
        try:
            if not self._autocasts:
                return self._compiled(*inputs, *self._captured)
            with ExitStack() as stack:  # The graph has autocast's casts already.
                for kind in self._autocasts:
                    stack.enter_context(torch.autocast(kind, enabled=False))
                return self._compiled(*inputs, *self._captured)
        except torch.linalg.LinAlgError:  # type: ignore[attr-defined]
            raise  # A bad value causes it, and the next call may have none.
        except (*_GIVING_UP, RuntimeError, TypeError, ValueError) as error:
            raise UntraceableError from error


def _default_device() -> object:
    """Return the device of an open `torch.device` block or of `set_default_device`, quickly."""
    return getattr(_get_current_function_mode(), "device", None)  # type: ignore[no-untyped-call]


def _recorded(recorder: Recorder, function: Flat, inputs: Tensors) -> Block:
    """Record a function, and refuse it if the graph would not do all that it does."""
    seed = torch.get_rng_state()
    try:
        block, outputs = recorder.record(function, inputs)
    except UnsupportedError:
        raise
    except ConversionError as error:
        raise UntraceableError(NEEDS_VALUES) from error
    except RuntimeError as error:
        raise UntraceableError from error  # If the fault is the function's own, a plain call shows.
    finally:
        is_reseeded = not torch.equal(seed, torch.get_rng_state())
    if is_reseeded:
        raise UntraceableError("it seeds torch's generator")
    if any([id(x) not in recorder.reals for x in block.inputs]):
        raise UntraceableError(
            "it takes a tensor out of a branch or a loop, other than as a result"
        )
    if any([x.requires_grad != recorder.reals[id(x)].requires_grad for x in block.inputs]):
        raise UntraceableError("it changes whether a tensor requires a gradient")
    check_rules(outputs, block.inputs)
    return block


def check_rules(outputs: Tensors, inputs: Tensors) -> None:
    """Refuse results whose gradient passes a rule in Python, which no operator of a graph has."""
    for node in graph_nodes(outputs, inputs):
        if isinstance(node, BackwardCFunction) and not hasattr(node, "staged"):
            raise UntraceableError(
                "its result needs the gradient of a custom_vjp or an autograd.Function; take that "
                "gradient inside, with xt.grad"
            )
