"""What differs in older releases of torch."""

from importlib import import_module

import torch

IS_RECENT = torch.__version__ >= "2.11"
"""Before, some vectorised kernels go wrong at zeros, infinities and huge values, and the compiler
misreads Python that the library relies on."""

HAS_LATEST_DERIVATIVES = torch.__version__ >= "2.13"
"""Whether `nextafter` is known to have a derivative, and `grid_sample` a second one."""


def keep_old_compiler_out() -> None:
    """Have `torch.compile` break its graph at each call of the library, and run that as it is."""
    # Only this private function covers every frame of a package.
    skip = None if IS_RECENT else getattr(import_module("torch._dynamo.trace_rules"), "add", None)
    if skip is not None:
        skip("crosstensor")
        skip("crosstensor_adapters")
