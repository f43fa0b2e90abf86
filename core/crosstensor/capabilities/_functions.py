"""The kernels behind the array functions."""

from collections.abc import Collection
from types import MethodType
from typing import TYPE_CHECKING

from crosstensor._typing import Tensor
from crosstensor.capabilities._fast_path import FastPath
from crosstensor.capabilities._kernels.coverage import Kernel, cover, rules_of, served_by
from crosstensor.capabilities._kernels.elementwise import Elementwise
from crosstensor.capabilities._kernels.fourier import Fourier

if TYPE_CHECKING:
    from crosstensor._protocol import Adapter


class Functions(Fourier):
    """A backend's kernels. Those that it does not give are derived from those that it does.

    The core has applied every rule before it calls one: the tensors are dense, of this backend
    and of one dtype, which the result has too; shapes fit; axes count from the front.
    """

    def __init__(self, adapter: "Adapter") -> None:
        super().__init__(adapter)
        self.natives: dict[str, tuple[Kernel, Collection[str]]] = {}
        """The kernels that the backend gives, each with the dtypes that it serves."""
        for name, rule in RULES.items():
            own, served = getattr(self, name), served_by(type(self), name)
            self.natives[name] = own, served
            derived: Kernel = MethodType(getattr(Functions, name), self)
            if name in vars(Elementwise):
                derived = self.fused(derived)
            setattr(self, name, cover(self, rule, own, served, derived))

    def fused(self, formula: Kernel) -> Kernel:
        """Turn an elementwise formula into one pass over the data, if the framework can."""
        return formula

    def kinds(self, name: str) -> Collection[str]:
        """Return the kinds of dtype in which a kernel computes."""
        return RULES[name].kinds

    def fast_path(self, cls: type) -> FastPath | None:
        """Open the fast path to a class of tensors, if the kernels raise on shapes that misfit."""
        return None

    def stands_for_number(self, x: Tensor) -> bool:
        """Tell whether a tensor is what the framework's compiler made of a Python number."""
        return False


RULES = rules_of(Functions)
