"""Writing into NumPy's arrays."""

import operator

import numpy as np

from crosstensor.capabilities import HostArray, Writing


class NumPyWriting(Writing):
    updates = {
        "add": operator.iadd,
        "subtract": operator.isub,
        "multiply": operator.imul,
        "divide": operator.itruediv,
    }

    def is_plain(self, x: object) -> bool:
        return type(x) is np.ndarray

    def shares(self, x: HostArray, whole: HostArray) -> bool:
        base = x.base
        if base is None:
            return x is whole or x is whole.base
        return base is whole or np.may_share_memory(x, whole)
