"""The rules that every transform applies to a function, its arguments and its results."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from crosstensor._base import dtypes as _dtypes
from crosstensor._base.compilers import exempt_from_rewriting, is_interpreted
from crosstensor._base.dtypes import INEXACT, DType
from crosstensor._base.errors import BackendError, a_type
from crosstensor._base.typing import Tensor
from crosstensor._calls.adoption import lead_operand
from crosstensor._calls.numbers import fitted, number_kind
from crosstensor._calls.promotion import beside
from crosstensor._runtime.builtin import frontends_in_use
from crosstensor._runtime.owners import find_adapter, is_variable, unwrapped, unwrapped_leaves
from crosstensor._runtime.selection import selected_adapter
from crosstensor._runtime.wrappers import Wrapper
from crosstensor._transfer.targets import Target
from crosstensor._transfer.to import move
from crosstensor._trees.templates import partition
from crosstensor._trees.trees import Tree, flatten

_WrapperT = TypeVar("_WrapperT", bound=Callable[..., Any])


class Site:
    """Where a call runs: on the backend of its tensors, or without any on the selected one."""

    def __init__(self, name: str, leaves: Sequence[Any]) -> None:
        self.name = name
        found = [find_adapter(x) for x in leaves]
        owners = {i: owner for i, owner in enumerate(found) if owner is not None}
        self.adapter = owners[lead_operand(name, owners)] if owners else selected_adapter()
        self.tensors = [leaves[i] for i, owner in owners.items() if owner is self.adapter]
        self.has_guests = len(self.tensors) < len(owners)
        """Whether NumPy arrays stand beside another framework's tensors."""

    def dtypes(self) -> list[DType]:
        return [self.adapter.dtype(x) for x in self.tensors]

    def adopt(self, x: Any) -> Any:
        """Make a NumPy array or a Python number a tensor here, as the array functions do."""
        adapter, owner, kind = self.adapter, find_adapter(x), number_kind(x)
        if owner is adapter or (owner is None and kind is None):
            return x
        device = adapter.inventory.device_beside(self.tensors[0]) if self.tensors else None
        if owner is None or kind is not None:
            dtype = self._dtype_for(kind or "", None)
            x = adapter.functions.full((), fitted(x, dtype), dtype, device)
        else:
            x = move(owner, x, Target(adapter, device))
            dtype = adapter.dtype(x)
            x = move(adapter, x, Target(dtype=self._dtype_for(dtype.kind, dtype)))
        return adapter.functions.conform(x, self.tensors[0]) if self.tensors else x

    def _dtype_for(self, kind: str, own: DType | None) -> DType:
        floats = [dtype for dtype in self.dtypes() if dtype.kind in INEXACT]
        if kind not in INEXACT or not floats:
            return self.adapter.inventory.default(kind) if own is None else own
        widest = _dtypes.real_part(functools.reduce(_dtypes.promote, floats))
        return self.adapter.inventory.nearest(beside(self.adapter, widest, kind))

    def adopt_arrays(self, leaves: Sequence[Any]) -> list[Any]:
        """Adopt the NumPy arrays among some leaves, and leave numbers as they are."""
        if not self.has_guests:
            return list(leaves)
        return [x if find_adapter(x) is None or number_kind(x) else self.adopt(x) for x in leaves]

    def owns(self, x: object) -> bool:
        return find_adapter(x) is self.adapter

    def check_results(self, results: object) -> None:
        """Refuse results that have left the backend, and so the sight of its transforms."""
        for x in flatten(results)[0]:
            owner = find_adapter(x)
            if owner is not None and owner is not self.adapter:
                raise BackendError(
                    f"{self.name} got {self.adapter.name} tensors, but the function returned a "
                    f"{owner.name} tensor; keep to one backend, or cross with xt.bridge"
                )


def with_values(nest: Any) -> Any:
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
    """Mark the numbers of a nest, so that the tensors which they become are wrapped."""
    if wrapper is None:
        return nest
    leaves, tree = flatten(nest, keep_wrappers=True)
    return tree.rebuild([wrapper._around(x) if number_kind(x) else x for x in leaves])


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


def read_numbers(name: str, numbers: int | Sequence[int]) -> tuple[int, ...]:
    """Check one position of an argument, or several."""
    listed = tuple(numbers) if isinstance(numbers, (tuple, list, range)) else (numbers,)
    if any([type(number) is not int for number in listed]):
        raise TypeError(f"{name} cannot be {numbers!r}; give an int or a tuple of ints")
    return listed  # type: ignore[return-value]


def positions(name: str, numbers: Sequence[int], count: int) -> list[int]:
    """Count the positions of arguments from the front."""
    for number in numbers:
        if not -count <= number < count:
            raise TypeError(
                f"{name} names argument {number}, but the call has {count} positional "
                f"argument{'' if count == 1 else 's'}; pass it by position"
            )
    found = [number % count for number in numbers]
    if len(set(found)) < len(found):
        raise ValueError(f"{name} names an argument twice in {tuple(numbers)}; name each once")
    return found


def pair(name: str, result: Any, parts: str) -> tuple[Any, Any]:
    """Check that a function has returned two things."""
    if not isinstance(result, (tuple, list)) or len(result) != 2:
        raise TypeError(f"{name} returned {described(result)}; return a pair: ({parts})")
    return result[0], result[1]


def argument_name(call: Tree, place: int) -> str:
    """Name a leaf of `(args, kwargs)`."""
    args, kwargs = call.branches
    return [*args.names("args"), *kwargs.names("kwargs")][place]
