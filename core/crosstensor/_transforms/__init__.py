"""Functions from functions to functions, with JAX's calling conventions.

Every transform works in the same three steps. It takes the tensors out of its arguments, and keeps
the rest of the nest as a `Template`. Its `Site` tells it the backend of those tensors. Then it
hands that backend's `Transforms` a function from flat tensors to flat tensors, which fills the
template, calls the user's function, and takes the result apart in the same way. So an adapter need
not know of nests or of Arrays.
"""

from crosstensor._transforms.branches import cond
from crosstensor._transforms.bridging import bridge
from crosstensor._transforms.compilation import jit
from crosstensor._transforms.custom import custom_vjp
from crosstensor._transforms.gradients import grad, stop_gradient, value_and_grad, vjp
from crosstensor._transforms.jacobians import hessian, jacobian, jvp
from crosstensor._transforms.loops import fori_loop, scan, while_loop
from crosstensor._transforms.mapping import vmap

__all__ = [
    "bridge",
    "cond",
    "custom_vjp",
    "fori_loop",
    "grad",
    "hessian",
    "jacobian",
    "jit",
    "jvp",
    "scan",
    "stop_gradient",
    "value_and_grad",
    "vjp",
    "vmap",
    "while_loop",
]
