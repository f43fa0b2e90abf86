"""From a call to its plan, by the rules."""

from __future__ import annotations  # torch.compile fails on those of inner functions.

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from crosstensor._base.compilers import disguises_arrays
from crosstensor._base.dtypes import bool_, int64
from crosstensor._base.errors import Error, ShapeError
from crosstensor._calls import memo
from crosstensor._calls.adoption import adopted, check_dense, lead_operand
from crosstensor._calls.call import Call, Plan
from crosstensor._calls.operands import INDEX, TENSOR, Operand, Role, Source
from crosstensor._calls.signatures import (
    DTYPES,
    EMPTINESS,
    RANKS,
    SHAPES,
    TensorClass,
    is_constant,
    snapshot,
    tensor_class,
    visible_dims,
)
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.owners import find_adapter, not_a_tensor
from crosstensor._runtime.reads import check_read
from crosstensor._runtime.stand_ins import unwrapper_among
from crosstensor._runtime.wrappers import Wrapper, wrapper_among
from crosstensor.capabilities import FastPath

_LONG_INTS = ("int64", "uint64")


class AfterAdoption(NamedTuple):
    """Stands for a function's name in the call that follows adoption."""

    name: str
    guests: tuple[int, ...]
    """The places of the operands that were NumPy arrays."""
    has_narrowed_guest: bool
    """Whether one of those had integers of more bits than the backend has."""


class Planner:
    """One rule, with what its operands may be and how much of their shapes it reads."""

    def __init__(
        self, rule: Callable[..., Plan], roles: Sequence[Role], reads: int, is_variadic: bool
    ) -> None:
        self.rule, self.roles, self.reads, self.is_variadic = rule, roles, reads, is_variadic
        self.takes_sequence = is_variadic or len(roles) > 2
        self.tree: memo.Tree = {}
        self.dispatch: Callable[..., Any]

    def learn(self, name: Any, values: Sequence[Any], options: Sequence[Any]) -> Plan:
        """Make a plan from no more than the signature holds, and keep it for the next call."""
        if wrapper_among(values, 0) is not None and all(map(is_constant, options)):
            options = [snapshot(option) for option in options]
            plan = self._rewrapping(name, options)
            if not any(map(find_adapter, values)):  # A tensor's class has a reader of its own.
                classes_only = [(x, type) for x in values]
                memo.store(
                    self.tree, name, classes_only, options, plan, is_counted=self.takes_sequence
                )
            return plan
        # A proxy passes for its target, and its class says nothing of the next one.
        is_proxied = any([x.__class__ is not type(x) for x in values])
        if is_proxied or unwrapper_among(values) or not all(map(is_constant, options)):
            return self.fresh(name, values, options)
        operands, options = self._operands(values), [snapshot(option) for option in options]
        classes = {
            x.place: tensor_class(x.owner, x.cls)
            for x in operands
            if x.owner is not None and not issubclass(x.cls, np.generic)
        }
        levels = {
            place: self._level(name, operands[place], each) for place, each in classes.items()
        }
        try:
            plan, is_reusable = self._plan(name, operands, values, options, classes, levels)
        except ShapeError:
            self.explain(name, values, options)  # With every length, in its message.
            raise
        if is_reusable:
            readers = [
                (x, classes[i].readers[levels[i]] if i in classes else type)
                for i, x in enumerate(values)
            ]
            memo.store(self.tree, name, readers, options, plan, is_counted=self.takes_sequence)
        return plan

    def fresh(self, name: Any, values: Sequence[Any], options: Sequence[Any]) -> Plan:
        """Make a plan for this one call, from all that is known of it."""
        if _is_wrapped(values, options):
            return self._rewrapping(name, options)
        unwrap = unwrapper_among(values)
        if unwrap is not None:
            return self._unwrapping(unwrap, name, options)
        check_read(options, "taking it as a plain number")  # A rule computes with it in Python.
        return self._plan(name, self._operands(values), values, options, None, {})[0]

    def explain(self, name: Any, values: Sequence[Any], options: Sequence[Any]) -> None:
        """After a failure, raise the rule's own error if shapes that it did not see misfit."""
        is_plain = not _is_wrapped(values, options) and unwrapper_among(values) is None
        if self.reads != SHAPES and is_plain:
            try:
                self.fresh(name, values, options)
            except (Error, IndexError) as reason:
                raise reason from None

    def _role(self, place: int) -> Role:
        return self.roles[min(place, len(self.roles) - 1)]

    def _operands(self, values: Sequence[Any]) -> list[Operand]:
        operands = [Operand(i, x, self._role(i)) for i, x in enumerate(values)]
        if self.roles[0].number and all([x.owner is None for x in operands]):
            # With no tensor to stand beside, a NumPy scalar is one itself.
            for i, x in enumerate(values):
                if isinstance(x, np.generic):
                    operands[i] = Operand(i, x, TENSOR._replace(truth=operands[i].role.truth))
            if all([x.owner is None for x in operands]):
                raise not_a_tensor(values[0])
        return operands

    def _level(self, name: Any, x: Operand, known: TensorClass) -> int:
        """Say how much of an operand's shape is in the signature. Its class alone decides."""
        path, is_alone = known.path, len(self.roles) == 1 and not self.is_variadic
        if not (is_alone or (path is not None and path.checks_shapes)):
            return SHAPES
        is_host = x.owner is not None and x.owner.exchange.is_host
        if path is None or path.traits is None:
            return DTYPES if self.reads == DTYPES and not is_host else SHAPES
        if self.reads == EMPTINESS and name in path.takes_empty:
            return RANKS
        # NumPy's kernels give a scalar for a tensor of rank 0, which a plan must foresee.
        return max(self.reads, RANKS) if is_host else self.reads

    def _plan(
        self,
        name: Any,
        operands: list[Operand],
        values: Sequence[Any],
        options: Sequence[Any],
        classes: dict[int, TensorClass] | None,
        levels: dict[int, int],
    ) -> tuple[Plan, bool]:
        """Run the rule. Return its plan, and whether that fits every call with this signature."""
        function, guests, has_narrowed_guest = (name, (), False) if isinstance(name, str) else name
        owners = {x.place: x.owner for x in operands if x.owner is not None}
        lead = lead_operand(function, owners) if owners else 0
        adapter: Adapter = owners[lead] if owners else options[0]  # A creation names its backend.
        strangers = []
        for place, owner in owners.items():
            if not operands[place].role.as_it_is:
                check_dense(function, owner, values[place])
                if owner.exchange.is_host and not (
                    owner is adapter and operands[place].cls is np.ndarray
                ):
                    strangers.append(operands[place])
        if strangers:
            return self._adopting(function, adapter, lead, strangers, options), True

        call = Call(function, adapter, lead, guests, _shared(classes))
        call.has_narrowed_guest = has_narrowed_guest
        source, is_reusable = Source(adapter, values), True
        for place, owner in owners.items():
            x, level = operands[place], levels.get(place, SHAPES)
            x.dtype, x.source = owner.dtype(values[place]), source
            x.is_sparse = x.role.as_it_is and owner.is_sparse(values[place])
            x.is_weak = x.role.number and owner.functions.stands_for_number(values[place])
            dims = None if level == DTYPES else owner.static_shape(values[place])
            x.static = visible_dims(dims, level)
            if call.path is not None and call.path.traits is not None and None in (dims or ()):
                is_reusable = False  # The class's reader would see the tracer's own lengths.
            if x.role.truth and x.dtype.kind != "other":
                call.cast(bool_, x)
        call.may_fuse = is_reusable and call.path is not None and call.path.traits is not None
        plan = call.completed(self.rule(call, *self._arguments(operands), *options))
        source.values = None
        if classes is not None and call.assumed_float is not None:
            plan = self._guarded(plan, call, name, options)
        return plan, is_reusable and not source.was_read

    def _arguments(self, operands: list[Operand]) -> Sequence[Any]:
        fixed = len(self.roles) - 1
        return [*operands[:fixed], operands[fixed:]] if self.is_variadic else operands

    def _adopting(
        self, name: str, adapter: Adapter, lead: int, arrays: list[Operand], options: Sequence[Any]
    ) -> Plan:
        """Return the plan that moves NumPy's arrays to a backend, and then dispatches again."""
        guests = tuple([x.place for x in arrays if x.owner is not adapter])
        moves = [(x.place, x.owner, x.role.truth) for x in arrays if x.owner is not None]
        dispatch, takes_sequence = self.dispatch, self.takes_sequence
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
            operands = [moved] if takes_sequence else moved
            return dispatch(AfterAdoption(name, guests, is_narrowed), *operands, *options)

        return plan

    def _unwrapping(self, unwrap: Callable[..., Any], name: Any, options: Sequence[Any]) -> Plan:
        """Return the plan that dispatches again, on the tensors that some operands stand for."""

        def again(*tensors: Any) -> Any:
            return self.dispatch(name, *([tensors] if self.takes_sequence else tensors), *options)

        def plan(*values: Any) -> Any:
            indices = [i for i in range(len(values)) if self._role(i) is INDEX]
            return unwrap(again, values, indices)

        return plan

    def _rewrapping(self, name: Any, options: Sequence[Any]) -> Plan:
        """Return the plan that hands the call to the first wrapper among its arguments."""
        dispatch, takes_sequence, count = self.dispatch, self.takes_sequence, len(options)

        def again(*arguments: Any) -> Any:
            if not takes_sequence:
                return dispatch(name, *arguments)
            end = len(arguments) - count
            return dispatch(name, arguments[:end], *arguments[end:])

        def plan(*values: Any) -> Any:
            arguments = (*values, *options)
            wrapper = values[0] if isinstance(values[0], Wrapper) else wrapper_among(arguments)
            assert wrapper is not None
            return wrapper._call(name, again, arguments)

        return plan

    def _guarded(self, plan: Plan, call: Call, name: Any, options: Sequence[Any]) -> Plan:
        """Have a plan replace itself once the backend's default float has changed."""
        assumed, default_float = call.assumed_float, call.adapter.inventory.default_float

        def guarded(*values: Any) -> Any:
            if default_float() is assumed:
                return plan(*values)
            return self.learn(name, values, options)(*values)

        return guarded


def _shared(classes: dict[int, TensorClass] | None) -> FastPath | None:
    """Return what is known of the class of all the tensors, if they have one."""
    if not classes:
        return None
    first, *others = classes.values()
    return first.path if all([each.path is first.path for each in others]) else None


def _is_wrapped(values: Sequence[Any], options: Sequence[Any]) -> bool:
    return wrapper_among(values, 0) is not None or wrapper_among(options) is not None
