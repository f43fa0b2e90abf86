"""The MXNet backend."""

from crosstensor import Adapter
from crosstensor_adapters.mxnet.importing import import_mxnet

import_mxnet()

from crosstensor_adapters.mxnet.protocol import MXNetAdapter  # noqa: E402

adapter: Adapter = MXNetAdapter()
