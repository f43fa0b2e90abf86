"""The kernels behind `xt.special`."""

from crosstensor._base.typing import Tensor
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.declarations import Kernel, kernel
from crosstensor._kernels.formulas import special
from crosstensor._kernels.terms import Term


def _from(
    formula: special.Formula, operands: tuple[int, ...] = (0,), *, widens: bool = True
) -> Kernel:
    """Declare a kernel by its formula, which is worked out in float64 if it `widens`."""

    def derivation(self: Capability, *tensors: Tensor) -> Tensor:
        terms = [Term(self, x) for x in tensors]
        if widens:
            return special.in_doubles(formula, *terms).tensor
        return formula(*terms).tensor

    derivation.__name__ = formula.__name__
    return kernel({"float"}, None, operands)(derivation)


class Special(Capability):
    """These are elementwise, and have the results of their namesakes in `scipy.special`."""

    erfc = _from(special.erfc)
    erfinv = _from(special.erfinv)
    ndtr = _from(special.ndtr)
    log_ndtr = _from(special.log_ndtr)
    ndtri = _from(special.ndtri)
    gamma = _from(special.gamma)
    gammaln = _from(special.gammaln)
    digamma = _from(special.digamma)
    logit = _from(special.logit, widens=False)
    xlogy = _from(special.xlogy, (0, 1), widens=False)
    kl_div = _from(special.kl_div, (0, 1))
