"""Writing into CuPy's arrays."""

import operator
from typing import Any

import cupy as cp

from crosstensor.capabilities import Writing


class CuPyWriting(Writing):
    updates = {
        "add": operator.iadd,
        "subtract": operator.isub,
        "multiply": operator.imul,
        "divide": operator.itruediv,
    }

    def is_plain(self, x: Any) -> bool:
        # A kernel runs on the current GPU, wherever its operands lie.
        return type(x) is cp.ndarray and x.data.device_id == cp.cuda.runtime.getDevice()

    def shares(self, x: cp.ndarray, whole: cp.ndarray) -> bool:
        return x.data.mem is whole.data.mem
