"""Dask arrays, for data that outgrows one machine."""

from crosstensor import Adapter
from crosstensor_adapters.dask.protocol import DaskAdapter

adapter: Adapter = DaskAdapter()
