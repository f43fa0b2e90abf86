"""How every transform reads and checks a function, its arguments and its results."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from crosstensor._base.compilers import exempt_from_rewriting, is_interpreted
from crosstensor._base.dtypes import INEXACT
from crosstensor._base.errors import a_type
from crosstensor._base.typing import Tensor
from crosstensor._calls.numbers import number_kind
from crosstensor._runtime.builtin import frontends_in_use
from crosstensor._runtime.owners import find_adapter, is_variable, unwrapped, unwrapped_leaves
from crosstensor._runtime.wrappers import Wrapper
from crosstensor._trees.templates import partition
from crosstensor._trees.trees import Tree, flatten

_WrapperT = TypeVar("_WrapperT", bound=Callable[..., Any])


def read_variables(nest: Any) -> Any:
    """Return a nest in which each variable of a frontend is the tensor that it holds."""
    if not frontends_in_use():
        return nest
    variables, template = partition(nest, is_variable)
    return template.fill(unwrapped_leaves(variables)) if variables else nest


def wrapper_in(nest: Any) -> type[Wrapper] | None:
    """Return the class of the first `xt.Array` in a nest."""
    found = [x for x in flatten(nest, keep_wrappers=True)[0] if isinstance(x, Wrapper)]
    return type(found[0]) if found else None


def with_numbers_wrapped(nest: Any, wrapper: type[Wrapper] | None) -> Any:
    """Wrap the numbers of a nest, so that the tensors which they become are wrapped too."""
    if wrapper is None:
        return nest
    leaves, tree = flatten(nest, keep_wrappers=True)
    return tree.rebuild([wrapper._around(x) if number_kind(x) else x for x in leaves])


def is_tensor(x: object) -> bool:
    """Tell whether a leaf is a native tensor of some backend."""
    return find_adapter(x) is not None


def is_numeric(x: object) -> bool:
    """Tell whether a leaf is a tensor, or a number that can become one."""
    return find_adapter(x) is not None or number_kind(x) is not None


def is_floating(x: object) -> bool:
    """Tell whether `x` is a tensor that can have a gradient."""
    owner = find_adapter(x)
    return owner is not None and owner.dtype(x).kind in INEXACT


def described(x: Tensor) -> str:
    """Say what a leaf is, for an error message."""
    x = unwrapped(x)
    owner = find_adapter(x)
    if owner is None:
        return "None" if x is None else a_type(x)
    return f"a tensor of {owner.dtype(x)} and shape {owner.static_shape(x)}"


def check_callable(name: str, function: object) -> None:
    if not callable(function):
        raise TypeError(
            f"{name} takes a function, not {a_type(function)}; pass the function without calling it"
        )


def named_after(function: Callable[..., Any], wrapper: _WrapperT) -> _WrapperT:
    """Give a transformed function the name, the docstring and the signature of its original."""
    if not is_interpreted():
        functools.update_wrapper(wrapper, function, updated=())
        exempt_from_rewriting([wrapper])
    return wrapper


def read_argnums(name: str, numbers: int | Sequence[int]) -> tuple[int, ...]:
    """Check one position of an argument, or several."""
    listed = tuple(numbers) if isinstance(numbers, (tuple, list, range)) else (numbers,)
    if any([type(number) is not int for number in listed]):
        raise TypeError(f"{name} cannot be {numbers!r}; give an int or a tuple of ints")
    return listed  # type: ignore[return-value]


def resolve_argnums(name: str, numbers: Sequence[int], count: int) -> list[int]:
    """Count the positions of arguments from the front, in a call that has `count` of them."""
    for number in numbers:
        if not -count <= number < count:
            noun = "argument" if count == 1 else "arguments"
            raise TypeError(
                f"{name} names argument {number}, but the call has {count} positional {noun}; "
                "pass it by position"
            )
    found = [number % count for number in numbers]
    if len(set(found)) < len(found):
        raise ValueError(f"{name} names an argument twice in {tuple(numbers)}; name each once")
    return found


def read_pair(name: str, result: Any, parts: str) -> tuple[Any, Any]:
    """Check that a function has returned two things."""
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        raise TypeError(f"{name} returned {described(result)}; return a pair: ({parts})")
    return result[0], result[1]


def argument_name(call: Tree, place: int) -> str:
    """Name a leaf of `(args, kwargs)`."""
    args, kwargs = call.branches
    return [*args.names("args"), *kwargs.names("kwargs")][place]
