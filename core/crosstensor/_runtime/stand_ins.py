"""What the layers below `xt.jit` know of its stand-ins.

While `jit` traces a function, a stand-in takes the place of a Python number or a NumPy array among
the arguments. It becomes a tensor only where it meets one, since that decides its dtype.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from crosstensor._base.dtypes import DType
from crosstensor._base.typing import Tensor
from crosstensor._runtime.owners import find_adapter, is_variable, unwrapped_leaves


class StandIn:
    """An input of a graph that has no dtype yet."""

    def tensor(self, beside: Sequence[DType]) -> Tensor:
        """Return its value as a tensor, for use beside tensors of some dtypes."""
        raise NotImplementedError

    def refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        """End the trace, as the value itself is needed. `jit` then does without this stand-in."""
        raise TypeError("a compiled function cannot read the value of an input")


def refuse_stand_ins(leaves: Sequence[Any]) -> None:
    """Make `jit` do without stand-ins, where one would silently be taken for a constant."""
    for x in leaves:
        if isinstance(x, StandIn):
            x.refuse()


def call_with_tensors(
    function: Callable[..., Any], operands: Sequence[Any], indices: Sequence[int] = ()
) -> Any:
    """Call a function with a tensor in place of each stand-in among its operands.

    `indices` has the places of the operands that are indices, whose dtypes concern no other.
    """
    dtypes = {}
    for place, x in enumerate(operands):
        owner = find_adapter(x)
        if owner is not None and not owner.exchange.is_host:
            dtypes[place] = owner.dtype(x)
    if not dtypes:  # The result would be computed on the host, where a stand-in has no value.
        refuse_stand_ins(operands)

    beside = [dtype for place, dtype in dtypes.items() if place not in indices]
    given = list(operands)
    for place, x in enumerate(operands):
        if isinstance(x, StandIn):
            given[place] = x.tensor([] if place in indices else beside)
    return function(*given)


def unwrapper_among(operands: Sequence[Any]) -> Callable[..., Any] | None:
    """If some operand is a stand-in or a variable, return how to call a function on such operands.

    The result takes the arguments of `call_with_tensors`.
    """
    for x in operands:
        if isinstance(x, StandIn):
            return call_with_tensors
        if is_variable(x):
            return _call_with_values
    return None


def _call_with_values(
    function: Callable[..., Any], operands: Sequence[Any], indices: Sequence[int]
) -> Any:
    return function(*unwrapped_leaves(operands))
