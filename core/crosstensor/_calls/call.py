"""A call while its rule runs: its backend, its kernels, and the casts that its plan will need.

A rule has no tensors, so it casts nothing itself. `call.promote` and `call.cast` only note a cast
and change the operand's `dtype`, and the rule plans as if the cast had been made. Afterwards the
planner calls `completed`, which puts the noted casts in front of the plan.
"""

from __future__ import annotations  # torch.compile cannot evaluate nested annotations.

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise, zip_longest
from typing import Any, TypeAlias

import numpy as np

from crosstensor import shapes
from crosstensor._base.compilers import disguises_arrays, disguises_lengths
from crosstensor._base.dtypes import INEXACT, INTEGRAL, DType, float32
from crosstensor._base.shape import Shape
from crosstensor._base.typing import Dimension, Dims, Tensor
from crosstensor._calls import integers, promotion
from crosstensor._calls.numbers import fitted, quick_fitter
from crosstensor._calls.operands import Operand
from crosstensor._calls.overflow import check_cast, check_sums
from crosstensor._calls.results import blank
from crosstensor._calls.signatures import shape_reader
from crosstensor._kernels.declarations import HALVES, Kernel
from crosstensor._kernels.summation import known_size
from crosstensor._runtime.adapter import Adapter
from crosstensor.capabilities import FastPath

Plan: TypeAlias = Callable[..., Any]
"""A function of a call's operands, in which the casts, the axes and the kernel have been chosen."""


class Call:
    """What a rule works with. It takes the operands and the options, and returns a plan."""

    def __init__(
        self,
        name: str,
        adapter: Adapter,
        lead: int,
        guests: Collection[int],
        path: FastPath | None,
    ) -> None:
        self.name = name
        """The public function."""
        self.adapter = adapter
        self.functions = adapter.functions
        self.path = path
        """What may be assumed about the class of all the tensors, if they have one."""
        self.may_fuse = False
        """Whether the tensors are known to be eager ones, so that a plan may be compiled."""
        self.assumed_float: DType | None = None
        """The default float on which the plan depends, if it does."""
        self.is_narrowed = False
        """Whether integers are combined in fewer bits than they call for, for lack of more."""
        self.has_narrowed_guest = False
        """Whether a NumPy array of integers has lost half its bits in joining the backend."""
        self._result_dtype: DType | None = None
        """The dtype of the result, where the plan computes in a wider one."""
        self._lead = lead
        """The place of the tensor whose device and class the other operands join."""
        self._guests = guests
        """The places of the operands that were NumPy arrays."""
        self._casts: dict[int, Callable[[Any, Tensor], Tensor]] = {}
        """By place, the function that converts an operand. It is given the lead tensor too."""
        self._widened: set[int] = set()
        """The places at which the cast only turns 16-bit floats into float32."""

    # Dtypes.

    def promote(self, kinds: Collection[str], *operands: Operand) -> DType:
        """Have the plan get operands in the dtype in which they are combined, and return that."""
        dtype = self.common_dtype(kinds, *operands)
        self.cast(dtype, *operands)
        for x in operands:
            if x.kind is not None:
                self._casts[x.place] = self.scalar_maker(dtype, x)
        return dtype

    def common_dtype(self, kinds: Collection[str], *operands: Operand) -> DType:
        """Return the dtype in which tensors and numbers are combined, of one of some kinds."""
        own = []
        guests = []
        numbers = []
        for x in operands:
            if x.kind is not None or x.is_weak:
                numbers.append(x.kind or x.dtype.kind)
            elif x.place in self._guests:
                guests.append(x.dtype)
            elif x.owner is not None:
                own.append(promotion.standard(self.name, x.dtype))
        if len(own) == 1 and own[0].kind in kinds and not (guests or numbers):
            return own[0]

        dtype = promotion.combined(self.adapter, own, guests, numbers)
        dtype = promotion.within(self.name, self.adapter, dtype, kinds)
        if dtype.kind in INEXACT and not any([each.kind in INEXACT for each in own]):
            self.default_float()  # The dtype may be that default, so the plan must follow it.
        nearest = self.adapter.inventory.nearest(dtype)
        if dtype.kind in INTEGRAL and (nearest.bits < dtype.bits or self.has_narrowed_guest):
            self.is_narrowed = True
        if self.name in integers.MAGNIFYING and self.rounds(nearest, *operands):
            wide = integers.widest(self.adapter, nearest)
            if wide is not nearest:
                self._result_dtype = self._result_dtype or nearest
            return wide
        return nearest

    def rounds(self, dtype: DType, *operands: Operand) -> bool:
        """Tell whether a cast to a dtype may round the integers of one of some operands."""
        return any([integers.is_rounded(x, dtype) for x in operands])

    def lacks_digits(self, *operands: Operand) -> bool:
        """Tell if real operands hold integers that float32 rounds, with no float64 at hand."""
        if any([(x.kind or x.dtype.kind) == "complex" for x in operands]):
            return False
        return self.rounds(float32, *operands) and not integers.has_doubles(self.adapter)

    def default_float(self) -> DType:
        """Return the backend's default float. The plan is made anew if that changes."""
        self.assumed_float = self.adapter.inventory.default_float()
        return self.assumed_float

    def cast(self, dtype: DType, *operands: Operand) -> None:
        """Have the plan get the tensors among some operands in a dtype."""
        for x in operands:
            if not x.is_tensor or x.dtype is dtype:
                continue
            if x.dtype.name in HALVES and dtype is float32 and x.place not in self._guests:
                self._widened.add(x.place)
            self._casts[x.place] = self._caster(x, dtype, self._casts.get(x.place))
            x.dtype = dtype

    def _check_for(self, x: Operand, dtype: DType) -> Callable[..., None] | None:
        """Return the check that an operand needs if the backend has no dtype to hold it."""
        if self.is_narrowed and dtype.kind in INTEGRAL:
            return check_cast
        is_matrix = self.name in integers.ELIMINATING and x.place == 0
        if is_matrix and self.rounds(dtype, x) and not integers.has_doubles(self.adapter):
            return integers.check_held
        return None

    def _caster(self, operand: Operand, dtype: DType, earlier: Kernel | None) -> Kernel:
        """Return the entry of `_casts` for one more cast, after an earlier one if there is one."""
        check = self._check_for(operand, dtype)

        def checked_cast(x: Tensor, dtype: DType) -> Tensor:
            assert check is not None
            check(self.adapter, x, dtype, self.name)
            return self.functions.cast(x, dtype)

        cast = self.functions.cast if check is None else checked_cast
        if earlier is None:
            return lambda x, lead: cast(x, dtype)
        return lambda x, lead: cast(earlier(x, lead), dtype)

    def fitter(self, dtype: DType, number: Operand) -> Callable[[Any], Any]:
        """Return the function that checks a Python number, and gives it the kind of a dtype."""
        # Under torch.compile, a quick fitter's comparison would fix the number's value.
        quick = None if disguises_lengths() else quick_fitter(number.cls, dtype)
        return quick or (lambda value: fitted(value, dtype))

    def scalar_maker(self, dtype: DType, number: Operand) -> Callable[[Any, Tensor], Tensor]:
        """Return the function from a number, and a tensor beside it, to an elementwise operand."""
        fit = self.fitter(dtype, number)
        scalar = self.functions.scalar
        return lambda value, beside: scalar(fit(value), dtype, beside)

    def numbers_as_tensors(self, dtype: DType, *operands: Operand) -> None:
        """After `promote`, make numbers true 0-d tensors, for a kernel that is not elementwise."""
        functions = self.functions
        device_beside = self.adapter.inventory.device_beside

        def to_tensor(value: Any, lead: Tensor) -> Tensor:
            scalar = functions.full((), fitted(value, dtype), dtype, device_beside(lead))
            return functions.conform(scalar, lead)

        for x in operands:
            if x.kind is not None:
                self._casts[x.place] = to_tensor

    def completed(self, plan: Plan) -> Plan:
        """Put the noted casts around a rule's plan, and let the adapter see to its modes."""
        if self._result_dtype is not None:
            plan = self.quiet(integers.rounding_to(self.adapter, self._result_dtype, plan))
        only_widens = bool(self._casts) and self._widened == set(self._casts)
        uncast = plan if only_widens else None
        return self.functions.in_modes(self.name, self._with_casts(plan), uncast)

    def _with_casts(self, plan: Plan) -> Plan:
        if not self._casts:
            return plan
        casts = list(self._casts.items())
        lead = self._lead

        def casting(*operands: Any) -> Any:
            converted = list(operands)
            for place, cast in casts:
                converted[place] = cast(operands[place], operands[lead])
            return plan(*converted)

        return casting

    # Kernels.

    def kernel(self, name: str, dtype: DType) -> Kernel:
        """Return one of the backend's `Functions`, for a dtype and the class of the tensors."""
        return self.functions.kernel_for(name, dtype, self.path)

    def layer(self, name: str, dtype: DType) -> Kernel:
        """The same for one of its `Layers`."""
        return self.adapter.layers.kernel_for(name, dtype, self.path)

    def number_kernel(self, name: str, dtype: DType, number: Operand) -> Kernel | None:
        """Return the form of a kernel that takes an operand as a number, if the class has one."""
        if self.path is None or self.path.with_number is None or number.cls not in (int, float):
            return None
        return self.path.with_number(name, dtype, number.place)

    @property
    def shape_reader(self) -> Callable[[Tensor], Any]:
        """The quickest way for a plan to read the static shape of an operand."""
        return shape_reader(self.adapter, self.path)

    @property
    def size_reader(self) -> Callable[[Tensor], int]:
        """The same for the number of its elements, as far as its lengths are known."""
        if self.path is not None:
            return self.path.size
        static_shape = self.adapter.static_shape
        return lambda x: known_size(static_shape(x))

    # Plans.

    def fused(self, plan: Plan) -> Plan:
        """Compile a plan that takes tensors alone and reads no value, if the backend can."""
        return self.functions.fused(plan) if self.may_fuse else plan

    def unless_wrapped(self, plan: Plan, count: Callable[..., int | None]) -> Plan:
        """Have a plan for sums of products refuse those that the narrowed dtype cannot hold.

        `count` takes the static shapes of the operands, and gives the most terms in one sum.
        """
        if not self.is_narrowed:
            return plan
        name = self.name
        static_shape = self.adapter.static_shape

        def checked(*factors: Tensor) -> Tensor:
            result = plan(*factors)
            check_sums(name, result, plan, factors, count(*map(static_shape, factors)))
            return result

        return checked

    def may_give_scalar(self, rank: int | None) -> bool:
        """Tell whether a kernel whose result has this rank may give a NumPy scalar for it."""
        return not rank and self.adapter.exchange.is_host

    def never_scalar(self, plan: Plan, rank: int | None = None) -> Plan:
        """Make sure that a plan whose result may have rank 0 gives a tensor, and no scalar."""
        if not self.may_give_scalar(rank):
            return plan

        def as_tensor(*operands: Any) -> Any:
            result = plan(*operands)
            return np.asarray(result) if isinstance(result, np.generic) else result

        return as_tensor

    def quiet(self, plan: Plan) -> Plan:
        """Keep NumPy from warning of the infinities and NaN that a plan makes on its way."""
        if not self.adapter.exchange.is_host or disguises_arrays():
            return plan

        def quietly(*operands: Any) -> Any:
            with np.errstate(all="ignore"):
                return plan(*operands)

        return quietly

    def annotated(self, plan: Plan, shape: Shape) -> Plan:
        """Have a plan tell a graph what has been proved about the shape of its result."""
        if self.may_fuse:  # A class with traits belongs to no graph.
            return plan
        annotate = self.adapter.tracing.annotate
        return lambda *operands: annotate(plan(*operands), shape)

    def blank(
        self, x: Operand, shape: Sequence[Dimension], dtype: DType | None = None, value: complex = 0
    ) -> Plan:
        """Return the plan for a result that no element of `x` goes into."""
        adapter = self.adapter
        place = x.place
        return lambda *operands: blank(adapter, operands[place], shape, dtype, value)


def check_reach(call: Call, *shapes_given: Dims | None) -> None:
    """Refuse shapes that broadcast in a pattern too long for the backend's kernels."""
    most = call.functions.broadcast_axes
    given = [dims for dims in shapes_given if dims is not None]
    if most is None or all([len(dims) <= most for dims in given]):
        return
    # A kernel merges neighbouring axes along which the same operands have length 1.
    axes = zip_longest(*[dims[::-1] for dims in given], fillvalue=1)
    patterns = [[n == 1 for n in lengths] for lengths in axes if set(lengths) != {1}]
    changes = [after for before, after in pairwise(patterns) if before != after]
    if 1 + len(changes) > most:
        raise call.functions.unsupported(f"a broadcast that alternates over more than {most} axes")


def check_broadcast(*operands: Operand) -> int | None:
    """Raise ShapeError unless the operands broadcast. Return the rank of the result, if known."""
    given = [x.static for x in operands if x.static != ()]
    if not given:
        return 0
    if any([dims != given[0] for dims in given]):
        return shapes.broadcast(*given).rank
    return None if given[0] is None else len(given[0])


def unchanged(x: Tensor) -> Tensor:
    """The plan of a call that has nothing to do."""
    return x
