"""The adapters that ship with the library. No other module of the core imports one."""

import sys
from collections.abc import Sequence

from crosstensor._base.compilers import forbids_caches
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.frontend import Frontend

NAMES = ("numpy", "torch", "jax", "tensorflow", "mxnet", "paddle", "pytensor", "dask", "cupy")
"""Each is also the name of the framework's module, and of the extra that installs it."""

ALIASES = {
    "np": "numpy",
    "pytorch": "torch",
    "tf": "tensorflow",
    "mx": "mxnet",
    "paddlepaddle": "paddle",
    "theano": "pytensor",
}

INSTALL = {
    "numpy": "pip install numpy",
    "torch": "pip install torch",
    "jax": "pip install jax",
    "tensorflow": "pip install tensorflow",
    "mxnet": "pip install --no-deps mxnet && pip install graphviz requests setuptools",
    "paddle": "pip install paddlepaddle",
    "pytensor": "pip install pytensor",
    "dask": 'pip install "dask[array]"',
    "cupy": "pip install cupy-cuda13x",
}

_frontends: list[Frontend] = []


def load(name: str) -> Adapter:
    """Import a built-in adapter, and its framework with it."""
    # torch.compile follows an import statement, but not importlib.
    if name == "numpy":
        from crosstensor_adapters.numpy import adapter
    elif name == "torch":
        from crosstensor_adapters.torch import adapter
    elif name == "jax":
        from crosstensor_adapters.jax import adapter
    elif name == "tensorflow":
        from crosstensor_adapters.tensorflow import adapter
    elif name == "mxnet":
        from crosstensor_adapters.mxnet import adapter
    elif name == "paddle":
        from crosstensor_adapters.paddle import adapter
    elif name == "pytensor":
        from crosstensor_adapters.pytensor import adapter
    elif name == "dask":
        from crosstensor_adapters.dask import adapter
    else:
        from crosstensor_adapters.cupy import adapter
    return adapter


def frontends_in_use() -> Sequence[Frontend]:
    """Return the frontends that the program has imported. No other can have made an object."""
    if _frontends or sys.modules.get("keras") is None:
        return _frontends
    from crosstensor_adapters.keras import frontend

    if not forbids_caches():
        _frontends[:] = [frontend]
    return [frontend]
