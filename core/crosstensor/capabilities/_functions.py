"""The kernels behind the array functions."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from crosstensor._base.typing import Tensor
from crosstensor._kernels.audit import required_kernels
from crosstensor._kernels.checks import Checks
from crosstensor._kernels.declarations import Kernel
from crosstensor._kernels.elementwise import Elementwise
from crosstensor._kernels.fft import Fourier
from crosstensor._kernels.indexing import Indexing
from crosstensor._kernels.linalg import LinearAlgebra
from crosstensor._kernels.manipulation import Manipulation
from crosstensor._kernels.random import Random
from crosstensor._kernels.shortcuts import Shortcuts
from crosstensor._kernels.sorting import Sorting
from crosstensor._kernels.special import Special
from crosstensor._kernels.statistical import Statistical
from crosstensor._kernels.table import KernelTable
from crosstensor.capabilities._fast_path import FastPath

if TYPE_CHECKING:
    from crosstensor._runtime.adapter import Adapter


class Functions(
    Elementwise,
    Manipulation,
    Statistical,
    Indexing,
    Sorting,
    LinearAlgebra,
    Fourier,
    Special,
    Random,
    Checks,
    Shortcuts,
    KernelTable,
):
    """A backend's kernels. Those that it does not give are derived from those that it does.

    The core has applied every rule before it calls one: the tensors are dense, of this backend
    and of one dtype, which the result has too; shapes fit; axes count from the front.
    `REQUIRED_KERNELS` names those that have no derivation.
    """

    smooth_orders: Mapping[str, int] | None = None
    """Up to which order each kernel's own derivatives are right wherever its function is smooth.

    The core mends those below 2, taking 0 for a kernel that is not named: `pow`, `prod` and
    `cumulative_prod` at zeros, `det` at singular matrices, `eigh`, `eigvalsh`, `svd` and `svdvals`
    at equal values, and `expm1`, `tanh` and the layer `sigmoid` where they level off. For a kernel
    that gathers or broadcasts, and for `std` and `var`, 0 means that it computes the gradients of
    halves in 16 bits. With None, nothing is mended.
    """

    def __init__(self, adapter: "Adapter") -> None:
        super().__init__(adapter)
        self._scalars = {}
        self._fill(self)

    def fused(self, formula: Kernel) -> Kernel:
        """Turn a function of tensors alone into one pass over the data, if the framework can."""
        return formula

    def stored(self, x: Tensor) -> Tensor:
        """Return `x`, whose formula a compiler should not write out again for each of its uses."""
        return x

    def differentiated_as(self, kernel: Kernel, formula: Kernel) -> Kernel:
        """Return a function of one tensor that has the derivatives of `formula`, and its values.

        A framework that can should run the slower `formula` only when it differentiates.
        """
        return formula

    def in_modes(self, name: str, plan: Kernel, uncast: Kernel | None) -> Kernel:
        """Adapt a public function's plan to the framework's modes, which may change between calls.

        `uncast` is the plan without its casts, if those only widen floating tensors.
        """
        return plan

    def kinds(self, name: str) -> Collection[str]:
        """Return the kinds of dtype in which a kernel computes."""
        return self._sources[name].declaration.kinds

    def fast_path(self, cls: type) -> FastPath | None:
        """Say what a plan may assume about one class of tensors. By default, nothing."""
        return None

    def stands_for_number(self, x: Tensor) -> bool:
        """Tell whether a tensor is what the framework's compiler made of a Python number."""
        return False

    def _derivation(self, name: str) -> Kernel:
        derivation = super()._derivation(name)
        is_elementwise = name in vars(Elementwise) or name in vars(Special)
        takes_numbers = name in ("clip_between", "nan_to_num")
        return self.fused(derivation) if is_elementwise and not takes_numbers else derivation


REQUIRED_KERNELS = tuple(required_kernels(Functions))
