"""Shapes given as arguments, in which a dimension may be known only at run time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from crosstensor._base.compilers import INTERPRETING_BACKEND, disguises_arrays, disguises_lengths
from crosstensor._base.dtypes import INTEGRAL
from crosstensor._base.errors import BackendError, ShapeError
from crosstensor._base.graphs.evaluator import Evaluator
from crosstensor._base.graphs.steps import Length
from crosstensor._base.shape import MAX_RANK, Shape, as_int, check_rank
from crosstensor._base.typing import Dimension, Tensor
from crosstensor._runtime import registry
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter, unwrapped


class Dimensions(NamedTuple):
    """What is known of a shape that was given as an argument."""

    given: list[Dimension]
    """An int for each dimension that is known, and the run-time scalar for each that is not."""
    known: list[int | None]
    lengths: list[Length | None]
    """For each unknown dimension, the axis whose length it is, if a graph shows that."""
    owner: Adapter | None
    """The backend of the scalars among the dimensions, if there are any."""


def read_shape(shape: Dimension | Sequence[Dimension], on: Adapter | None = None) -> Dimensions:
    """Read a sequence of dimensions, a 1-D tensor of them, or just one, for use on a backend."""
    if are_lengths(shape, least=-1):
        return Dimensions(list(shape), list(shape), [None] * len(shape), None)
    dims = _read(_listed(unwrapped(shape)))
    if on is not None and dims.owner not in (None, on) and None in dims.known:
        raise _two_backends(on, dims.owner)
    return dims


def are_lengths(shape: Any, least: int = 0) -> bool:
    """Tell whether a shape needs no reading: it lists Python ints, none of them below `least`."""
    if not isinstance(shape, (tuple, list)) or len(shape) > MAX_RANK or disguises_lengths():
        return False
    for length in shape:  # noqa: SIM110 (a generator is slower)
        if type(length) is not int or length < least:
            return False
    return True


def known_entries(entries: Sequence[Dimension]) -> list[int | None]:
    """Return the value of each int or scalar, or None where it is not known until run time."""
    check_rank(len(entries))
    return _read([-1 if entry is None else entry for entry in entries]).known


def static_part(dims: Sequence[Dimension]) -> Shape:
    """Return a shape with None for each run-time scalar among dimensions."""
    return Shape([n if type(n) is int and owner_of_dimension(n) is None else None for n in dims])


def owner_of_dimension(value: object) -> Adapter | None:
    """Return the backend of a run-time integer that is no tensor, such as a torch.SymInt."""
    if type(value) is int:
        if not disguises_lengths():
            return None
        adapter = registry.adapter_named(INTERPRETING_BACKEND)
        return adapter if adapter.tracing.is_dimension(value) else None
    if type(value).__module__ != "builtins" and find_adapter(value) is None:
        for adapter in registry.adapters_in_use():
            if adapter.tracing.is_dimension(value):
                return adapter
    return None


def check_integral(adapter: Adapter, x: Tensor) -> None:
    """Refuse a tensor that cannot hold dimensions."""
    if adapter.dtype(x).kind not in INTEGRAL:
        raise ShapeError(f"a shape cannot hold {adapter.dtype(x)}; give integers")


def _listed(shape: Any) -> Sequence[Any]:
    """List the dimensions of a shape that is given in any of its forms."""
    if isinstance(shape, (tuple, list, range)):
        return shape
    if isinstance(shape, Shape):
        return list(shape)
    if isinstance(shape, int):  # Under torch.compile it may be a symbol, which `hasattr` fails on.
        return [shape]
    adapter = find_adapter(shape)
    if adapter is None:
        if hasattr(shape, "as_list"):  # A TensorShape.
            return shape.as_list()
        return [shape]
    dims = adapter.static_shape(shape)
    if dims == ():
        return [shape]
    if dims is None or len(dims) != 1 or dims[0] is None:
        raise ShapeError(
            f"a tensor of shape {Shape(dims)} is no shape; give a 1-D one of known length"
        )
    check_rank(dims[0])
    if dims[0]:
        check_integral(adapter, shape)
    values = adapter.constant_shape(shape)
    return [shape[i] if value is None else value for i, value in enumerate(values)]


def _read(entries: Sequence[Any]) -> Dimensions:
    check_rank(len(entries))
    given = []
    known: list[int | None] = []
    lengths: list[Length | None] = []
    owner: Adapter | None = None
    evaluators: dict[str, Evaluator] = {}
    for entry in map(unwrapped, entries):
        adapter, value = _read_entry(entry, evaluators)
        if adapter is not None and not adapter.exchange.is_host:
            if owner is not None and owner is not adapter:
                raise _two_backends(owner, adapter)
            owner = adapter
        if type(value) is int:
            given.append(value)
            known.append(value)
            lengths.append(None)
        else:
            given.append(entry)
            known.append(None)
            lengths.append(value)
    return Dimensions(given, known, lengths, owner)


def _read_entry(entry: Any, evaluators: dict[str, Evaluator]) -> tuple[Adapter | None, Any]:
    """Return the backend of one dimension, and its value: an int, a `Length`, or None."""
    adapter = find_adapter(entry)
    if adapter is not None:
        return adapter, _scalar_value(adapter, entry, evaluators)
    adapter = owner_of_dimension(entry)
    if adapter is not None:
        return adapter, None
    return None, _as_dimension(entry)


def _as_dimension(entry: object) -> int:
    if entry is None:
        raise ShapeError("a dimension of None has no value; take dimensions from xt.shape(x)")
    return as_int(entry, "a shape")


def _scalar_value(adapter: Adapter, x: Tensor, evaluators: dict[str, Evaluator]) -> Any:
    if adapter.exchange.is_host and disguises_arrays():
        return int(x)
    if adapter.static_shape(x) not in ((), None):
        raise ShapeError(f"a dimension cannot have shape {adapter.static_shape(x)}; give a scalar")
    check_integral(adapter, x)
    if disguises_arrays():
        return None
    value = evaluators.setdefault(adapter.name, Evaluator(adapter)).read(x)
    if value is None or value.ndim:
        return None
    return value.item()


def _two_backends(one: Adapter, other: Adapter | None) -> BackendError:
    return BackendError(
        f"a run-time scalar of {other and other.name} cannot size a {one.name} tensor; "
        "use one backend, or move the other with xt.to"
    )
