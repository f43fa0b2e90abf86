"""NumPy's dtypes. bfloat16 comes from ml_dtypes."""

import numpy as np

from crosstensor.capabilities import Inventory


class NumPyInventory(Inventory):
    def missing_dtypes(self) -> tuple[str, ...]:
        return ()

    def version(self) -> str:
        return np.__version__
