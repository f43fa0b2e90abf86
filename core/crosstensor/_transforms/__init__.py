"""Functions from functions to functions, with JAX's calling conventions."""

from crosstensor._transforms.bridging import bridge
from crosstensor._transforms.compilation import jit
from crosstensor._transforms.custom import custom_vjp
from crosstensor._transforms.gradients import grad, stop_gradient, value_and_grad, vjp
from crosstensor._transforms.mapping import vmap

__all__ = ["bridge", "custom_vjp", "grad", "jit", "stop_gradient", "value_and_grad", "vjp", "vmap"]
