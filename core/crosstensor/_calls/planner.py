"""From a call to its plan.

The planner describes each operand to the rule, runs the rule, and hands the plan to the memo. The
rule sees only what the signature holds, so its plan fits every call with that signature.

Three kinds of call never reach the rule as they are. Each gets a plan that changes the operands and
then dispatches again:

- An `Array` is unwrapped, and the result is wrapped.
- A stand-in, which `xt.jit` gives for a number or an array, is replaced by its tensor.
- A NumPy array beside another backend's tensor is adopted by that backend.
"""

from __future__ import annotations  # torch.compile cannot evaluate nested annotations.

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import bool_, int64
from crosstensor._base.errors import Error, ShapeError
from crosstensor._calls import doubles, memo
from crosstensor._calls.adoption import adopted, check_dense, lead_operand
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.operands import INDEX, MASK, TENSOR, GivenTensors, Operand, Role
from crosstensor._calls.signatures import (
    EMPTINESS,
    NO_SHAPE,
    RANKS,
    SHAPES,
    KeyReader,
    copied,
    is_constant,
    tensor_class,
    visible_dims,
)
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter, not_a_tensor
from crosstensor._runtime.reads import check_read
from crosstensor._runtime.stand_ins import unwrapper_among
from crosstensor._runtime.wrappers import Redispatch, Wrapper, wrapper_among
from crosstensor.capabilities import FastPath

_LONG_INTS = ("int64", "uint64")


class AfterAdoption(NamedTuple):
    """Stands for a function's name in the call that follows adoption, which has its own plans."""

    name: str
    guests: tuple[int, ...] = ()
    """The places of the operands that were NumPy arrays."""
    has_narrowed_guest: bool = False
    """Whether one of those had integers of more bits than the backend has."""


class Planner:
    """One rule, with what its operands may be and how much of their shapes it reads."""

    def __init__(
        self, rule: Callable[..., Plan], roles: Sequence[Role], reads: int, is_variadic: bool
    ) -> None:
        self.rule = rule
        self.roles = roles
        self.reads = reads
        self.is_variadic = is_variadic
        self.takes_sequence = is_variadic or len(roles) > 2
        """Whether the dispatcher is given the operands as one sequence."""
        self.tree: memo.Tree = {}
        self.dispatch: Callable[..., Any]

    def learn(self, name: Any, values: Sequence[Any], options: Sequence[Any]) -> Plan:
        """Make a plan from no more than the signature holds, and keep it for the next call."""
        if not all(map(is_constant, options)):
            return self.fresh(name, values, options)
        options = [copied(option) for option in options]

        # A proxy passes for its target, and its class says nothing of the next one.
        is_proxied = any([x.__class__ is not type(x) for x in values])
        if is_proxied or unwrapper_among(values):
            return self.fresh(name, values, options)
        wrapper = wrapper_among(values, 0)
        if wrapper is None:
            return self._learn_from_rule(name, values, options)

        again = self._again(name, len(options))
        classes = tuple(map(type, values))
        call = Redispatch(name, self.dispatch, tuple(options), again, self.takes_sequence, classes)
        plan = wrapper._shortened(call, self._rewrapping(name, options))
        self._store(name, values, options, plan)
        return plan

    def fresh(self, name: Any, values: Sequence[Any], options: Sequence[Any]) -> Plan:
        """Make a plan for this one call, from all that is known of it."""
        if _is_wrapped(values, options):
            return self._rewrapping(name, options)
        unwrap = unwrapper_among(values)
        if unwrap is not None:
            return self._unwrapping(unwrap, name, options)
        check_read(options, "taking it as a plain number")  # A rule computes with it in Python.
        return self._plan(name, self._operands(values), values, options, None, {}).plan

    def explain(self, name: Any, values: Sequence[Any], options: Sequence[Any]) -> None:
        """After a failure, run the rule on the whole shapes, and raise its error if it has one."""
        if self.reads == SHAPES:
            return
        if _is_wrapped(values, options) or unwrapper_among(values) is not None:
            return  # The plan has dispatched again, and that call has explained itself.
        try:
            self.fresh(name, values, options)
        except (Error, IndexError) as reason:
            raise reason from None

    def _learn_from_rule(self, name: Any, values: Sequence[Any], options: Sequence[Any]) -> Plan:
        operands = self._operands(values)
        paths = []
        levels = {}
        for x in operands:
            if x.owner is not None and not issubclass(x.cls, np.generic):
                known = tensor_class(x.owner, x.cls)
                paths.append(known.path)
                levels[x.place] = self._level(name, x.owner, known.path)

        try:
            made = self._plan(name, operands, values, options, _shared(paths), levels)
        except ShapeError:
            self.explain(name, values, options)  # This raises it with every length in its message.
            raise
        plan = made.plan
        if made.call is not None and made.call.assumed_float is not None:
            plan = self._following_default_float(plan, made.call, name, options)
        if made.is_reusable:
            self._store(name, values, options, plan)
        return plan

    def _store(self, name: Any, values: Sequence[Any], options: Sequence[Any], plan: Plan) -> None:
        operands = [(x, self._reader(name, place, x)) for place, x in enumerate(values)]
        memo.store(self.tree, name, operands, options, plan, is_counted=self.takes_sequence)

    def _reader(self, name: Any, place: int, x: Any) -> KeyReader:
        """Return what reads an operand's key. That of anything but a tensor is its class."""
        owner = None if self._role(place).opaque else find_adapter(x)
        if owner is None or isinstance(x, np.generic):
            return type
        known = tensor_class(owner, type(x))
        return known.readers[self._level(name, owner, known.path)]

    def _role(self, place: int) -> Role:
        return self.roles[min(place, len(self.roles) - 1)]

    def _operands(self, values: Sequence[Any]) -> list[Operand]:
        operands = [Operand(place, x, self._role(place)) for place, x in enumerate(values)]
        if not self.roles[0].number or any([x.is_tensor for x in operands]):
            return operands
        # With no tensor to stand beside, a NumPy scalar is one itself.
        for place, x in enumerate(values):
            if isinstance(x, np.generic):
                operands[place] = Operand(place, x, MASK if operands[place].role.truth else TENSOR)
        if not any([x.is_tensor for x in operands]):
            raise not_a_tensor(values[0])
        return operands

    def _level(self, name: Any, owner: Adapter, path: FastPath | None) -> int:
        """Say how much of an operand's shape is in the signature. Its class alone decides."""
        has_one_operand = len(self.roles) == 1 and not self.is_variadic
        kernels_check_shapes = path is not None and path.checks_shapes
        if not (has_one_operand or kernels_check_shapes):
            return SHAPES  # Only the rule can tell whether the shapes fit each other.

        # NumPy's kernels give a scalar for a tensor of rank 0, which a plan must foresee.
        level = max(self.reads, RANKS) if owner.exchange.is_host else self.reads
        if path is None or path.traits is None:
            # Without traits, a key holds the whole shape or none of it.
            return NO_SHAPE if level == NO_SHAPE else SHAPES
        if level == EMPTINESS and name in path.takes_empty:
            return RANKS
        return level

    def _plan(
        self,
        name: Any,
        operands: list[Operand],
        values: Sequence[Any],
        options: Sequence[Any],
        path: FastPath | None,
        levels: dict[int, int],
    ) -> _Outcome:
        """Choose the backend and run the rule. `levels` limits what it sees of some shapes."""
        called = AfterAdoption(name) if isinstance(name, str) else name
        owners = {x.place: x.owner for x in operands if x.owner is not None}
        if owners:
            lead = lead_operand(called.name, owners)
            adapter = owners[lead]
        else:  # A function that creates a tensor has the backend as its first option.
            lead = 0
            adapter = options[0]

        arrays = _to_adopt(called.name, adapter, operands, values)
        if arrays and not doubles.stay_on_host(adapter, operands, values):
            return _Outcome(self._adopting(called.name, adapter, lead, arrays, options), True, None)

        call = Call(called.name, adapter, lead, called.guests, path)
        call.has_narrowed_guest = called.has_narrowed_guest
        given = GivenTensors(adapter, values)
        has_traits = path is not None and path.traits is not None
        is_reusable = True
        for place, owner in owners.items():
            x = operands[place]
            level = levels.get(place, SHAPES)
            dims = None if level == NO_SHAPE else owner.static_shape(values[place])
            if has_traits and None in (dims or ()):
                is_reusable = False  # The class's reader would see the tracer's own lengths.
            x.given = given
            x.static = visible_dims(dims, level)
            x.dtype = owner.dtype(values[place])
            x.is_sparse = x.role.as_it_is and owner.is_sparse(values[place])
            x.is_weak = x.role.number and owner.functions.stands_for_number(values[place])
            if x.role.truth and x.dtype.kind != "other":
                call.cast(bool_, x)
        call.may_fuse = has_traits and is_reusable

        plan = call.completed(self.rule(call, *self._grouped(operands), *options))
        given.release()
        return _Outcome(plan, is_reusable and not given.was_read, call)

    def _grouped(self, operands: list[Operand]) -> Sequence[Any]:
        """Return the operands as the rule takes them: those of a variadic role in one list."""
        if not self.is_variadic:
            return operands
        fixed = len(self.roles) - 1
        return [*operands[:fixed], operands[fixed:]]

    def _following_default_float(
        self, plan: Plan, call: Call, name: Any, options: Sequence[Any]
    ) -> Plan:
        """Have a plan replace itself once the backend's default float has changed."""
        assumed = call.assumed_float
        default_float = call.adapter.inventory.default_float

        def following(*values: Any) -> Any:
            if default_float() is assumed:
                return plan(*values)
            return self.learn(name, values, options)(*values)

        return following

    # The plans that dispatch again.

    def _dispatch_again(self, name: Any, values: Sequence[Any], options: Sequence[Any]) -> Any:
        if self.takes_sequence:
            return self.dispatch(name, values, *options)
        return self.dispatch(name, *values, *options)

    def _adopting(
        self, name: str, adapter: Adapter, lead: int, arrays: list[Operand], options: Sequence[Any]
    ) -> Plan:
        """Return the plan that moves NumPy's arrays to a backend."""
        guests = tuple([x.place for x in arrays if x.owner is not adapter])
        moves = [(x.place, x.owner, x.role.truth) for x in arrays if x.owner is not None]
        can_narrow = not adapter.inventory.holds(int64)

        def plan(*values: Any) -> Any:
            is_narrowed = can_narrow and any(
                [owner.dtype(values[place]).name in _LONG_INTS for place, owner, _ in moves]
            )
            moved = list(values)
            for place, owner, is_truth in moves:
                x = adopted(owner, values[place], owner, None)
                if is_truth and not disguises_arrays() and owner.dtype(x).kind != "other":
                    x = owner.functions.cast(x, bool_)  # The backend may lack its dtype.
                moved[place] = adopted(owner, x, adapter, values[lead])
            return self._dispatch_again(AfterAdoption(name, guests, is_narrowed), moved, options)

        return plan

    def _unwrapping(self, unwrap: Callable[..., Any], name: Any, options: Sequence[Any]) -> Plan:
        """Return the plan that replaces each stand-in by the tensor that it stands for."""

        def again(*tensors: Any) -> Any:
            return self._dispatch_again(name, tensors, options)

        def plan(*values: Any) -> Any:
            indices = [place for place in range(len(values)) if self._role(place) is INDEX]
            return unwrap(again, values, indices)

        return plan

    def _again(self, name: Any, option_count: int) -> Callable[..., Any]:
        """Return the dispatcher as a function of the operands and the options, one by one."""
        dispatch = self.dispatch
        takes_sequence = self.takes_sequence

        def again(*arguments: Any) -> Any:
            if not takes_sequence:
                return dispatch(name, *arguments)
            end = len(arguments) - option_count
            return dispatch(name, arguments[:end], *arguments[end:])

        return again

    def _rewrapping(self, name: Any, options: Sequence[Any]) -> Plan:
        """Return the plan that hands the call to the first wrapper among its arguments."""
        again = self._again(name, len(options))

        def plan(*values: Any) -> Any:
            arguments = (*values, *options)
            wrapper = values[0] if isinstance(values[0], Wrapper) else wrapper_among(arguments)
            assert wrapper is not None
            return wrapper._call(name, again, arguments)

        return plan


class _Outcome(NamedTuple):
    plan: Plan
    is_reusable: bool
    """Whether the plan fits every call with this signature."""
    call: Call | None
    """What the rule worked with, if it ran."""


def _to_adopt(
    name: str, adapter: Adapter, operands: list[Operand], values: Sequence[Any]
) -> list[Operand]:
    """Refuse sparse operands, and list NumPy's that the backend's kernels cannot take as they are.

    On NumPy itself, those are its scalars and the subclasses of its arrays.
    """
    arrays = []
    for x in operands:
        if x.owner is None or x.role.as_it_is:
            continue
        check_dense(name, x.owner, values[x.place])
        is_ready = x.owner is adapter and x.cls is np.ndarray
        if x.owner.exchange.is_host and not is_ready:
            arrays.append(x)
    return arrays


def _shared(paths: list[FastPath | None]) -> FastPath | None:
    """Return the fast path of all the tensors, if they have the same one."""
    if paths and all([path is paths[0] for path in paths]):
        return paths[0]
    return None


def _is_wrapped(values: Sequence[Any], options: Sequence[Any]) -> bool:
    return wrapper_among(values, 0) is not None or wrapper_among(options) is not None
