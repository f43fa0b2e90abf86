"""What a rule knows of an operand, and what each place of a function accepts."""

from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.dtypes import DType, bool_
from crosstensor._base.shape import Shape
from crosstensor._base.typing import Dimension, Dims
from crosstensor._calls.numbers import number_kind
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter, not_a_tensor


class Role(NamedTuple):
    """What one operand of a function may be. By default, a dense tensor and nothing else."""

    number: bool = False
    """Whether it may be a Python number."""
    none: bool = False
    """Whether it may be None."""
    anything: bool = False
    """Whether it may be any other object, such as a list of indices, which the rule checks."""
    truth: bool = False
    """Whether it only matters which elements are zero, so that the rule sees bools."""
    as_it_is: bool = False
    """Whether a tensor may be sparse, or of a subclass, and stays on its own backend."""
    opaque: bool = False
    """Whether only its class is in the signature, even if it is a tensor."""
    compared: bool = False
    """Whether it is only compared with the other operand. `doubles` says what follows from that."""


TENSOR = Role()
NUMBER = Role(number=True)
OPTIONAL = Role(none=True)
BOUND = Role(number=True, none=True)
MASK = Role(truth=True)
TRUTH = Role(number=True, truth=True)
COMPARED = Role(number=True, compared=True)
SEARCHED = Role(compared=True)
INDEX = Role(anything=True)
DATA = Role(number=True, anything=True)
ANY_TENSOR = Role(as_it_is=True)
LIKE = Role(none=True, as_it_is=True)
VALUE = Role(anything=True, opaque=True)


class Operand:
    """One operand, as far as the signature holds it.

    A length is None if it is not known until run time, and also if the rule does not read it.
    """

    __slots__ = (
        "cls",
        "dtype",
        "given",
        "is_sparse",
        "is_weak",
        "kind",
        "owner",
        "place",
        "role",
        "static",
    )

    def __init__(self, place: int, value: Any, role: Role) -> None:
        self.place = place
        """Its index among the call's operands."""
        self.role = role
        self.cls = type(value)
        self.owner = None if role.opaque else find_adapter(value)
        """The backend of a tensor."""
        self.kind: str | None = None
        """The kind of a Python number."""
        if role.number and (self.owner is None or isinstance(value, np.generic)):
            self.kind = number_kind(value)
        if self.kind is not None or (role is INDEX and isinstance(value, np.integer)):
            self.owner = None
        elif self.owner is None and not (role.anything or (role.none and value is None)):
            raise not_a_tensor(value)

        # The planner fills the rest in for a tensor.
        self.dtype: DType = bool_
        self.static: Dims | None = ()
        """The shape, or None if not even the rank is in the signature."""
        self.is_sparse = False
        self.is_weak = False
        """Whether a tensor has no say in the width of the result."""
        self.given: GivenTensors | None = None

    @property
    def is_tensor(self) -> bool:
        return self.owner is not None

    @property
    def is_none(self) -> bool:
        return self.cls is type(None)

    @property
    def rank(self) -> int | None:
        return None if self.static is None else len(self.static)

    @property
    def dims(self) -> Dims:
        """The static shape. If not even the rank is known, this raises ShapeError."""
        if self.static is None:
            return tuple(Shape(None))  # A shape of unknown rank refuses to be iterated.
        return self.static

    @property
    def is_empty(self) -> bool:
        """Whether the tensor is known to have no elements."""
        return self.static is not None and 0 in self.static

    @property
    def lengths(self) -> list[Dimension]:
        """The shape, with a run-time scalar for each unknown length.

        Such a scalar belongs to this call's tensor, so a plan that may hold one is not stored.
        """
        if self.static is not None and None not in self.static:
            return list(self.static)
        assert self.given is not None
        return self.given.lengths(self.place)


class GivenTensors:
    """The tensors of the call that is being planned, for a rule that needs run-time lengths."""

    def __init__(self, adapter: Adapter, values: Any) -> None:
        self._adapter = adapter
        self._values = values
        self.was_read = False

    def lengths(self, place: int) -> list[Dimension]:
        self.was_read = True
        return list(self._adapter.tracing.shape(self._values[place]))

    def release(self) -> None:
        """Let the tensors go, as a stored plan may hold on to its `Operand`s."""
        self._values = None
