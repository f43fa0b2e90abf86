"""Paddle's dtypes and devices."""

from typing import Any

import paddle

from crosstensor import DType
from crosstensor.capabilities import Inventory
from crosstensor.capabilities.dtypes import DTYPES, named

# Paddle has names for these, but no kernels, and it reads NumPy's uint16 as bfloat16.
_MISSING = ("uint16", "uint32", "uint64")

NEUTRAL = {getattr(paddle, name): dtype for name, dtype in DTYPES.items() if name not in _MISSING}
NATIVE = {dtype.name: native for native, dtype in NEUTRAL.items()}
_BY_NUMBER = {native.value: dtype for native, dtype in NEUTRAL.items()}


def neutral_dtype(native: paddle.dtype) -> DType:
    # To hash one of Paddle's dtypes takes half as long as a small operator.
    return _BY_NUMBER.get(native.value) or named(str(native).rpartition(".")[2].lower())


def neutral_device(place: Any) -> str:
    if isinstance(place, paddle.base.core.Place) and place.is_cpu_place():
        return "cpu"
    name = str(place).removeprefix("Place(").removesuffix(")")
    return "cpu" if name.endswith("_pinned") else name


class PaddleInventory(Inventory):
    max_rank = 9

    def native_device(self, name: str) -> Any:
        return paddle.CPUPlace() if name == "cpu" else paddle.CUDAPlace(int(name.partition(":")[2]))

    def device_scope(self, name: str) -> Any:
        return paddle.device.device_guard(name)

    def missing_dtypes(self) -> tuple[str, ...]:
        return _MISSING

    def native_dtype(self, dtype: DType) -> paddle.dtype:
        return getattr(paddle, dtype.name)

    def default_float(self) -> DType:
        return self.lent_float.value or DTYPES[paddle.get_default_dtype()]

    def devices(self) -> list[str]:
        return ["cpu", *[f"gpu:{i}" for i in range(paddle.device.cuda.device_count())]]

    def default_device(self) -> str:
        return str(paddle.get_device())

    def device_name(self, device: object) -> str | None:
        is_place = isinstance(device, (paddle.CPUPlace, paddle.CUDAPlace, paddle.base.core.Place))
        return neutral_device(device) if is_place else None

    def version(self) -> str:
        return str(paddle.__version__)
