"""The class that old code names in annotations and in `isinstance`."""

from typing import NoReturn

import crosstensor as xt
from crosstensor._runtime.owners import find_adapter, unwrapped


class _AnyTensor(type):
    def __instancecheck__(cls, instance: object) -> bool:
        owner = find_adapter(unwrapped(instance))
        if owner is None:
            return False
        return not owner.exchange.is_host or xt.get_backend() == "numpy"


class NDArray(metaclass=_AnyTensor):
    """Stands for any backend's tensor. A NumPy array counts as one while NumPy is selected."""

    def __new__(cls, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("NDArray stands for each backend's own class; make a tensor with array")
