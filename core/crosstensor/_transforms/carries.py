"""What passes from step to step of a loop, or out of a branch, and must keep its form.

A framework's loop carries a flat list of tensors, whose shapes and dtypes never change. A `Form`
is made from the first carry, and then checks each later one and takes its tensors out.

The first carry may not show all of that. In `scan(lambda total, x: (total + x, None), 0, xs)`, the
0 should have the dtype of `total + x`. So a loop is an `Attempt`: when its first step shows another
dtype or backend, it notes that and starts again.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from crosstensor._base.compilers import forbids_caches
from crosstensor._base.dtypes import DType
from crosstensor._base.shape import Shape, differ
from crosstensor._base.typing import Dims, Tensor
from crosstensor._calls.adoption import dense
from crosstensor._calls.numbers import number_kind
from crosstensor._calls.promotion import beside
from crosstensor._functions import asarray
from crosstensor._runtime.owners import adapter_of, find_adapter, unwrapped
from crosstensor._runtime.scope import inside
from crosstensor._runtime.stand_ins import refuse_stand_ins
from crosstensor._transforms.arguments import (
    described,
    is_numeric,
    is_tensor,
    read_variables,
    with_numbers_wrapped,
    wrapper_in,
)
from crosstensor._transforms.sites import Site
from crosstensor._transforms.writes import guarding_outer_arrays
from crosstensor._trees.templates import Template
from crosstensor._trees.trees import StructureError, flatten
from crosstensor.capabilities._transforms import Tensors

_ResultT = TypeVar("_ResultT")


class _StartAgainError(Exception):
    """The first step has shown a loop's backend, or what one of its numbers should become."""


class Attempt:
    """What is known so far of a loop or a branch.

    A Python number has no dtype of its own, and it and a NumPy array have no backend of their own.
    Both take those that the function gives them, which may come from tensors that it closes over.

    Attributes:
        site: Where the loop runs.
        wrapper: The class of the Arrays in the loop, if it has any. Its numbers become such too.
        dtypes: By place in the carry, the dtype that has been found for a number.
        tried: Each place with each dtype that it has had, so that the attempts come to an end.
    """

    def __init__(self, name: str, arguments: Any) -> None:
        leaves = flatten(arguments)[0]
        refuse_stand_ins(leaves)
        self.site = Site(name, leaves)
        self.wrapper = wrapper_in(arguments)
        self.dtypes: dict[int, DType] = {}
        self.tried: list[tuple[int, DType]] = []

    def run(self, function: Callable[[], _ResultT]) -> _ResultT:
        """Call the function that runs the whole loop, as often as that has to start again."""
        return guarding_outer_arrays(
            self.site.name, lambda: self._retried(function), gives_arrays=True
        )

    def _retried(self, function: Callable[[], _ResultT]) -> _ResultT:
        while True:
            try:
                return function()
            except _StartAgainError:
                continue

    def follow(self, leaves: Sequence[Any]) -> None:
        """Start again on the backend of some results, unless tensors have fixed the loop's own."""
        site = self.site
        foreign = [x for x in leaves if not site.owns(x) and is_tensor(x) and not _is_host(x)]
        if not foreign:
            return
        if site.adapter.exchange.is_host or not site.tensors:
            self.site = Site(site.name, foreign)
            raise _StartAgainError
        site.check_results(foreign)

    def tensor(self, x: Any, dtype: DType | None = None) -> Tensor:
        """Return a number, a NumPy array or a tensor as a tensor of the loop's backend.

        A `dtype` applies only to what is not such a tensor yet.
        """
        site = self.site
        if dtype is not None and (not site.owns(x) or _is_number(x)):
            like = site.tensors[0] if site.tensors else site.adopt(0)
            return asarray(x, dtype=dtype, like=like)
        return dense(site.name, site.adopt(x))[1]


class Form:
    """The structure of a nest, and the shape and the dtype of each of its tensors.

    Args:
        attempt: The loop or the branch.
        what: The nest's name in an error message.
        nest: The first nest of this form.
        may_retype: Whether its numbers take their dtypes from the next nest that is read.

    Attributes:
        tensors: The tensors of that first nest, among which are its numbers.
        numbers: By place, the numbers whose dtype may still change.
    """

    def __init__(self, attempt: Attempt, what: str, nest: Any, *, may_retype: bool = True) -> None:
        leaves, tree = flatten(with_numbers_wrapped(read_variables(nest), attempt.wrapper))
        refuse_stand_ins(leaves)
        attempt.follow(leaves)
        places = [i for i, x in enumerate(leaves) if is_numeric(x)]
        self._attempt = attempt
        self._what = what
        self._template = Template(tree, leaves, places)

        found_dtypes = attempt.dtypes if may_retype else {}
        self.tensors: Tensors = [attempt.tensor(leaves[i], found_dtypes.get(i)) for i in places]
        self.numbers = {i: leaves[i] for i in places if may_retype and _is_number(leaves[i])}

        adapter = attempt.site.adapter
        by_place = list(zip(places, self.tensors, strict=True))
        self._dtypes = {place: adapter.dtype(x) for place, x in by_place}
        self._shapes = {place: adapter.static_shape(x) for place, x in by_place}

    def fill(self, tensors: Tensors) -> Any:
        """Return a nest of this form around some tensors."""
        return self._template.fill(tensors)

    def fill_with_numbers(self, tensors: Tensors) -> Any:
        """As `fill`, but with the Python numbers as they were first given."""
        pairs = zip(self._template.places, tensors, strict=True)
        return self.fill([self.numbers.get(place, x) for place, x in pairs])

    def read(self, nest: Any) -> list[Tensor]:
        """Return the tensors of another nest, which must have this form."""
        attempt = self._attempt
        try:
            given = self._template.tree.leaves_of(nest)
        except StructureError as mismatch:
            raise self._changed(f"its structure{mismatch.described()}") from None
        if not self.numbers and self._are_like_the_first(given):
            return given
        if self.numbers and attempt.wrapper is None:
            attempt.wrapper = wrapper_in(given)
            if attempt.wrapper is not None:
                raise _StartAgainError
        leaves = [unwrapped(x) for x in given]
        refuse_stand_ins(leaves)
        attempt.follow(leaves)
        if self.numbers:
            self._retype(leaves)
        self._check_constants(leaves)
        return [self._conformed(place, leaves[place]) for place in self._template.places]

    def _are_like_the_first(self, leaves: Sequence[Any]) -> bool:
        """Tell whether each leaf is a dense tensor of the same class, dtype and shape as before."""
        if len(leaves) != len(self.tensors):
            return False
        adapter = self._attempt.site.adapter
        for place, x in enumerate(leaves):
            if type(x) is not type(self.tensors[place]) or adapter.is_sparse(x):
                return False
            is_alike = adapter.dtype(x) is self._dtypes[place]
            if not (is_alike and adapter.static_shape(x) == self._shapes[place]):
                return False
        return True

    def _retype(self, leaves: Sequence[Any]) -> None:
        """Give each number the dtype of what has become of it, unless that is of a lower kind."""
        attempt = self._attempt
        changes = {}
        for place in self.numbers:
            if not is_numeric(leaves[place]):
                continue
            old = self._dtypes[place]
            new = self._dtype_after_step(old, leaves[place])
            keeps_kind = new is not old and beside(attempt.site.adapter, new, old.kind) is new
            if keeps_kind and (place, new) not in attempt.tried:
                changes[place] = new
        self.numbers = {}
        if changes:
            attempt.dtypes.update(changes)
            attempt.tried += changes.items()
            raise _StartAgainError

    def _dtype_after_step(self, old: DType, x: Any) -> DType:
        """Return the dtype for a number that had the dtype `old`, and has become `x`."""
        attempt = self._attempt
        adapter = attempt.site.adapter
        found = adapter.dtype(attempt.tensor(x))
        has_become_float = found.kind == "float" and old.kind != "float"
        if not (_is_number(x) or has_become_float):
            return found
        # Here only the kind counts. A number has no width, and an int64 tensor may have widened a
        # float where the int that it stands for would not.
        raised = beside(adapter, old, found.kind)
        if raised is not old and found.kind == "float":
            return adapter.dtype(attempt.tensor(0.0))
        return raised

    def _check_constants(self, leaves: Sequence[Any]) -> None:
        """Raise if a leaf that is no tensor has changed."""
        for place, x in enumerate(leaves):
            if place in self._dtypes:
                continue
            old = self._template.leaves[place]
            if not (x is old or (type(x) is type(old) and x == old)):
                raise self._changed(f"{self._name(place)} from {old!r:.64} to {described(x)}")

    def _conformed(self, place: int, given: Any) -> Tensor:
        """Return a leaf as a tensor with the dtype and the shape of its place, or raise."""
        adapter = self._attempt.site.adapter
        dtype = self._dtypes[place]
        dims = self._shapes[place]
        if is_numeric(given):
            kind = number_kind(given) or adapter_of(given).dtype(given).kind
            may_take_dtype = beside(adapter, dtype, kind) is dtype
            x = self._attempt.tensor(given, dtype if may_take_dtype else None)
            found = adapter.static_shape(x)
            if adapter.dtype(x) is dtype and found == dims:
                return x
            if adapter.dtype(x) is dtype and _may_equal(found, dims):
                return adapter.tracing.annotate(x, Shape(dims))
        raise self._changed(
            f"{self._name(place)} from a tensor of {dtype} and shape {dims} to {described(given)}"
        )

    def _name(self, place: int) -> str:
        return self._template.tree.names("its value")[place]

    def _changed(self, how: str) -> TypeError:
        return TypeError(
            f"in {self._attempt.site.name}, {self._what} changes {how}; "
            "keep the structure, the shapes and the dtypes the same"
        )


def call_as_body(function: Callable[..., Any], *args: Any) -> Any:
    """Call a user's function as the body of a loop, or as a branch."""
    if forbids_caches():  # A compiled branch or loop may not assign to anything outside it.
        return function(*args)
    return inside("loop", function, *args)


def _is_number(x: object) -> bool:
    """Tell whether `x` is a Python number, or what a compiler has made of one."""
    owner = find_adapter(x)
    if owner is None:
        return number_kind(x) is not None
    return owner.functions.stands_for_number(x)


def _is_host(x: object) -> bool:
    owner = find_adapter(x)
    return owner is not None and owner.exchange.is_host


def _may_equal(one: Dims | None, other: Dims | None) -> bool:
    """Tell whether two shapes may turn out to be the same at run time."""
    if one is None or other is None:
        return True
    if len(one) != len(other):
        return False
    return not any([differ(m, n) for m, n in zip(one, other, strict=True)])
