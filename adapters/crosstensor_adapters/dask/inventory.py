"""Dask's dtypes are NumPy's."""

from collections.abc import Sequence

import dask

from crosstensor.capabilities import Inventory


class DaskInventory(Inventory):
    def check_room(self, shape: Sequence[int], itemsize: int) -> None:
        """An array need not fit in memory."""

    def version(self) -> str:
        return str(dask.__version__)
