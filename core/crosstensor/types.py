"""The classes of what functions return and raise, for annotations and `isinstance`.

Nobody needs to make one. A pickle names them by this module, which is where they stay.
"""

from typing import TYPE_CHECKING

from crosstensor._loading import on_first_use

if TYPE_CHECKING:
    from crosstensor._base.errors import AxisError
    from crosstensor._batching.batches import Batches, SizedBatches
    from crosstensor._batching.leaves import BatchSpec
    from crosstensor._calls.overflow import TooNarrowError
    from crosstensor._functions.data_types import FloatInfo, IntegerInfo
    from crosstensor._functions.decompositions import QR, SVD, Eigenpairs
    from crosstensor._functions.matrix_functions import LeastSquares
    from crosstensor._functions.order_statistics import TopK
    from crosstensor._functions.solving import LogDeterminant
    from crosstensor._functions.sorting import UniqueAll, UniqueCounts, UniqueInverse
    from crosstensor._runtime.registry import TooOldError
    from crosstensor.shims.keras_backend._wrapping import KerasTensor, NumPyArgument
else:
    __getattr__, __dir__ = on_first_use(
        __name__,
        [
            "_base.errors",
            "_runtime.registry",
            "_calls.overflow",
            "_functions",
            "_functions.decompositions",
            "_functions.solving",
            "_functions.matrix_functions",
            "_batching.leaves",
            "_batching.batches",
            "shims.keras_backend._wrapping",
        ],
    )

__all__ = [
    "QR",
    "SVD",
    "AxisError",
    "BatchSpec",
    "Batches",
    "Eigenpairs",
    "FloatInfo",
    "IntegerInfo",
    "KerasTensor",
    "LeastSquares",
    "LogDeterminant",
    "NumPyArgument",
    "SizedBatches",
    "TooNarrowError",
    "TooOldError",
    "TopK",
    "UniqueAll",
    "UniqueCounts",
    "UniqueInverse",
]
