"""All that the core knows about the compilers that read Python code.

`torch.compile` interprets the library's source. Each question here names one thing that it cannot
follow there, so that no other module needs to know which compiler that is.
"""

from collections.abc import Callable, Iterable
from sys import modules
from types import FunctionType
from typing import Any, TypeVar

from crosstensor._base.errors import UnsupportedError

_FunctionT = TypeVar("_FunctionT", bound=Callable[..., Any])

DYNAMO = "torch._dynamo"
"""The module of torch.compile. Until it is in `sys.modules`, the answer to each question is no.

Look it up with `get`. The compiler answers `in`, for a name that is no literal, by a slow search.
"""


def _under_dynamo() -> bool:
    return "torch._dynamo" in modules and modules["torch.compiler"].is_dynamo_compiling()


forbids_caches = _under_dynamo
"""Whether the caller must neither read nor write state that changes, such as a cache or a
ContextVar. The compiler would compile anew after each change, or refuse."""

disguises_arrays = _under_dynamo
"""Whether a NumPy array is the compiler's own tensor in disguise. It has no values, no bfloat16,
and no dtype or flags that can be read."""

disguises_lengths = _under_dynamo
"""Whether a length that is known only at run time passes for an int."""

is_interpreted = _under_dynamo
"""Whether a compiler is already following the caller, so that it must not start another, change a
function's attributes, or leave the framework."""

INTERPRETING_BACKEND = "torch"
"""The backend whose tensors and lengths hide behind those disguises."""


def run_while_compiling(function: _FunctionT) -> _FunctionT:
    """Have `torch.compile` call a function of constants as it compiles, and not interpret it.

    This is the mark of `torch.compiler.assume_constant_result`, which needs torch imported.
    """
    vars(function)["_dynamo_marked_constant"] = True
    return function


class _RunAsWritten:
    """Answers the questions that Paddle's `to_static` asks before it rewrites a function."""

    def need_transform(self, mode: object) -> bool:
        return False

    def need_capture_control_flow(self) -> bool:
        return False


def _refuse_scripting() -> None:
    raise UnsupportedError(
        "torch.jit.script cannot compile crosstensor's functions; use torch.export or torch.compile"
    )


def exempt_from_rewriting(objects: Iterable[object]) -> None:
    """Keep `tf.function` and Paddle's `to_static` from rewriting the functions among `objects`.

    Both rewrite the source of all that a traced function calls. This library branches on no
    traced tensor's value, so that would only slow tracing, and turn reads of a shape into graph
    ops. The public decorators, `do_not_convert` and `not_to_static`, need their framework imported;
    these are the attributes that they set. `torch.jit.script` asks a third, and is refused.
    """
    for function in objects:
        if isinstance(function, FunctionType):
            vars(function).update(
                autograph_info__=None,
                ___jit_transform_options___=_RunAsWritten(),
                __prepare_scriptable__=_refuse_scripting,
            )
