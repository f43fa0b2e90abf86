"""What passes from step to step of a loop, or out of a branch, and must keep its form."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from crosstensor._base.dtypes import DType
from crosstensor._base.shape import Shape, differ
from crosstensor._base.typing import Dims, Tensor
from crosstensor._calls.adoption import dense
from crosstensor._calls.numbers import number_kind
from crosstensor._calls.promotion import beside
from crosstensor._functions import asarray
from crosstensor._runtime.owners import find_adapter, unwrapped
from crosstensor._runtime.stand_ins import refuse_stand_ins
from crosstensor._transforms.arguments import (
    Site,
    described,
    with_numbers_wrapped,
    with_values,
    wrapper_in,
)
from crosstensor._transforms.writes import guarding_outer_arrays
from crosstensor._trees.templates import Template
from crosstensor._trees.trees import StructureError, flatten
from crosstensor.capabilities._transforms import Tensors

_ResultT = TypeVar("_ResultT")


class _RetypedError(Exception):
    """The first step has shown a loop's backend, or the dtype that a number should have."""


class Attempt:
    """What is known of a loop or a branch. It starts again when its first step shows more.

    A Python number has no dtype of its own, and it and a NumPy array have no backend of their own.
    Both take those that the function gives them, which may come from tensors that it closes over.
    """

    def __init__(self, name: str, arguments: Any) -> None:
        leaves = flatten(arguments)[0]
        refuse_stand_ins(leaves)
        self.site = Site(name, leaves)
        self.wrapper = wrapper_in(arguments)
        """Beside an `xt.Array`, a number becomes one too."""
        self.dtypes: dict[int, DType] = {}
        self.tried: list[tuple[int, DType]] = []

    def run(self, function: Callable[[], _ResultT]) -> _ResultT:
        return guarding_outer_arrays(
            self.site.name, lambda: self._retried(function), gives_arrays=True
        )

    def _retried(self, function: Callable[[], _ResultT]) -> _ResultT:
        while True:
            try:
                return function()
            except _RetypedError:
                continue

    def follow(self, leaves: Sequence[Any]) -> None:
        """Move to the backend of some results, unless tensors have fixed it."""
        site = self.site
        strangers = [x for x in leaves if is_tensor(x) and not (site.owns(x) or _is_host(x))]
        if strangers and (site.adapter.exchange.is_host or not site.tensors):
            self.site = Site(site.name, strangers)
            raise _RetypedError
        site.check_results(strangers)

    def tensor(self, x: Any, dtype: DType | None = None) -> Tensor:
        """Return a number, a NumPy array or a tensor as a tensor of the loop's backend."""
        site = self.site
        if dtype is not None and (not site.owns(x) or is_weak(x)):
            like = site.tensors[0] if site.tensors else None
            return asarray(x, dtype=dtype, like=like if like is not None else site.adopt(0))
        return dense(site.name, site.adopt(x))[1]


class Form:
    """The structure of a nest, and the shape and the dtype of each of its tensors."""

    def __init__(self, attempt: Attempt, what: str, nest: Any, *, may_retype: bool = True) -> None:
        leaves, tree = flatten(with_numbers_wrapped(with_values(nest), attempt.wrapper))
        refuse_stand_ins(leaves)
        attempt.follow(leaves)
        places = [i for i, x in enumerate(leaves) if is_tensor(x) or number_kind(x) is not None]
        hints = attempt.dtypes if may_retype else {}
        self.attempt, self.what, self.template = attempt, what, Template(tree, leaves, places)
        self.tensors: Tensors = [attempt.tensor(leaves[i], hints.get(i)) for i in places]
        self.numbers = {i: leaves[i] for i in places if may_retype and is_weak(leaves[i])}
        """The numbers whose dtype the first step may still change."""
        adapter = attempt.site.adapter
        self._types = [(adapter.dtype(x), adapter.static_shape(x)) for x in self.tensors]

    def fill(self, tensors: Tensors) -> Any:
        return self.template.fill(tensors)

    def with_numbers(self, tensors: Tensors) -> Any:
        """As `fill`, with the Python numbers as they were given."""
        pairs = zip(self.template.places, tensors, strict=True)
        return self.fill([self.numbers.get(place, x) for place, x in pairs])

    def read(self, nest: Any) -> list[Tensor]:
        """Return the tensors of another nest, which must have this form."""
        attempt, template = self.attempt, self.template
        try:
            given = template.tree.leaves_of(nest)
        except StructureError as mismatch:
            raise self._changed(f"its structure{mismatch.described()}") from None
        if self.numbers and attempt.wrapper is None:
            attempt.wrapper = wrapper_in(given)
            if attempt.wrapper is not None:
                raise _RetypedError
        leaves = [unwrapped(x) for x in given]
        refuse_stand_ins(leaves)
        attempt.follow(leaves)
        if self.numbers:
            self._retype(leaves)
        places = set(template.places)
        for i, x in enumerate(leaves):
            old = template.leaves[i]
            if i not in places and not (x is old or (type(x) is type(old) and x == old)):
                raise self._changed(f"{self._name(i)} from {old!r:.64} to {described(x)}")
        return [self._conformed(k, leaves[i]) for k, i in enumerate(template.places)]

    def _retype(self, leaves: Sequence[Any]) -> None:
        """Give each number the dtype of what has become of it, unless that is of a lower kind."""
        attempt, changes = self.attempt, {}
        adapter = attempt.site.adapter
        for k, i in enumerate(self.template.places):
            x, old = leaves[i], self._types[k][0]
            if i not in self.numbers or not (is_tensor(x) or number_kind(x)):
                continue
            new = adapter.dtype(attempt.tensor(x))
            if is_weak(x) or (new.kind == "float" and old.kind != "float"):
                # An int beside floats may have been taken for a wide one.
                raised = beside(adapter, old, new.kind)
                new = (
                    adapter.dtype(attempt.tensor(0.0))
                    if raised is not old and new.kind == "float"
                    else raised
                )
            if (
                new is not old
                and beside(adapter, new, old.kind) is new
                and (i, new) not in attempt.tried
            ):
                changes[i] = new
        self.numbers = {}
        if changes:
            attempt.dtypes.update(changes)
            attempt.tried += changes.items()
            raise _RetypedError

    def _conformed(self, k: int, given: Any) -> Tensor:
        adapter, (dtype, dims) = self.attempt.site.adapter, self._types[k]
        if is_tensor(given) or number_kind(given) is not None:
            owner = find_adapter(given)
            kind = number_kind(given) or owner.dtype(given).kind  # type: ignore[union-attr]
            x = self.attempt.tensor(given, dtype if beside(adapter, dtype, kind) is dtype else None)
            found = adapter.static_shape(x)
            if adapter.dtype(x) is dtype and found == dims:
                return x
            if adapter.dtype(x) is dtype and _may_equal(found, dims):
                return adapter.tracing.annotate(x, Shape(dims))
        name = self._name(self.template.places[k])
        raise self._changed(
            f"{name} from a tensor of {dtype} and shape {dims} to {described(given)}"
        )

    def _name(self, place: int) -> str:
        return self.template.tree.names("its value")[place]

    def _changed(self, how: str) -> TypeError:
        return TypeError(
            f"in {self.attempt.site.name}, {self.what} changes {how}; "
            "keep the structure, the shapes and the dtypes the same"
        )


def is_tensor(x: object) -> bool:
    return find_adapter(x) is not None


def is_weak(x: object) -> bool:
    """Tell whether `x` is a Python number, or what a compiler has made of one."""
    owner = find_adapter(x)
    return number_kind(x) is not None if owner is None else owner.functions.stands_for_number(x)


def _is_host(x: object) -> bool:
    owner = find_adapter(x)
    return owner is not None and owner.exchange.is_host


def _may_equal(one: Dims | None, other: Dims | None) -> bool:
    if one is None or other is None:
        return True
    return len(one) == len(other) and not any(
        [differ(m, n) for m, n in zip(one, other, strict=True)]
    )
