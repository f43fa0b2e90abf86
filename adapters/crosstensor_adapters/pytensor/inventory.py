"""PyTensor's dtypes."""

import pytensor

from crosstensor import DType
from crosstensor.capabilities import Inventory
from crosstensor.capabilities.dtypes import DTYPES


class PyTensorInventory(Inventory):
    def native_dtype(self, dtype: DType) -> str:
        return dtype.name

    def default_float(self) -> DType:
        return self.lent_float.value or DTYPES[pytensor.config.floatX]

    def version(self) -> str:
        return str(pytensor.__version__)
