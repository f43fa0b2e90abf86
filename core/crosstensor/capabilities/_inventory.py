"""The dtypes and devices that a backend has."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from crosstensor._base import devices as _devices
from crosstensor._base import dtypes
from crosstensor._base.dtypes import DType
from crosstensor._base.errors import ConversionError, DeviceError
from crosstensor._base.memory import check_fits
from crosstensor._base.shape import MAX_RANK
from crosstensor._base.threads import PerThread
from crosstensor._base.typing import Tensor
from crosstensor._kernels.capability import Capability


class Inventory(Capability):
    """A backend's dtypes, devices and version. By default: NumPy's own dtypes, on the CPU."""

    advice = "choose another dtype or backend"
    """How a message about a missing dtype ends."""

    max_rank = MAX_RANK
    """The most axes that a tensor can have."""

    has_scalar_elements = True
    """Whether the framework's own `vector[0]` has rank 0."""

    def __init__(self, adapter: Any) -> None:
        super().__init__(adapter)
        self.lent_float: PerThread[DType | None] = PerThread(None)
        """Inside `computing_as`, the default float of the backend for which this one computes."""

    def missing_dtypes(self) -> Collection[str]:
        """Name the standard dtypes that this backend cannot hold."""
        return ("bfloat16",)

    def native_dtype(self, dtype: DType) -> Any:
        """Return the framework's own object for a dtype."""
        return dtype.dtype

    def default_float(self) -> DType:
        """Return the dtype that Python floats become. A backend that compiles asks `lent_float`."""
        return dtypes.float64

    def default_int(self) -> DType:
        """Return the dtype that Python ints become."""
        return dtypes.int64

    def computing_as(self, other: "Inventory", function: Callable[[], Any]) -> Any:
        """Call a function in which this thread has another backend's dtypes, as far as it can."""
        return self.lent_float.call_with(other.default_float(), function)

    def devices(self) -> Sequence[str]:
        """Name the devices that are there, in the forms "cpu" and "gpu:0"."""
        return ("cpu",)

    def default_device(self) -> str:
        """Name the device on which the framework creates tensors."""
        return "cpu"

    def home(self) -> str:
        """Name the device for data from the host, or from a device that is out of reach."""
        return "cpu"

    def device_beside(self, x: Tensor) -> str:
        """Name the device for a constant or a NumPy array that is about to meet a tensor.

        It is the tensor's own, unless the framework brings operands together by itself.
        """
        return self.adapter.device(x)

    def current_device(self, kind: str) -> str:
        """Name the device that a kind without an index stands for, such as "gpu", if one does."""
        default = self.default_device()
        return default if _devices.matches(kind, default) else kind

    def device_scope(self, name: str) -> AbstractContextManager[Any]:
        """Return a `with` block in which a device is the default."""
        if name != self.default_device():
            raise self.unsupported("another default device")
        return nullcontext()

    def devices_without_doubles(self) -> Collection[str]:
        """Name the kinds of device here that lack float64, though the backend has it."""
        return ()

    def check_room(self, shape: Sequence[int], itemsize: int) -> None:
        """Raise MemoryError for a dense tensor that is sure not to fit."""
        check_fits(shape, itemsize)

    def native_device(self, name: str) -> Any:
        """Return the framework's own object for a device."""
        return name

    def device_name(self, device: object) -> str | None:
        """Name one of the framework's own device objects. Return None for anything else."""
        return None

    def version(self) -> str:
        """Return the framework's version."""
        return "unknown"

    # The rest follows from the above.

    def holds(self, dtype: DType) -> bool:
        """Tell whether a tensor of this backend can have a standard dtype."""
        return dtype.kind != "other" and dtype.name not in self.missing_dtypes()

    def require(self, dtype: DType) -> DType:
        """Return a dtype that was asked for by name, or refuse it."""
        if not self.holds(dtype):
            raise ConversionError(f"{self.adapter.name} cannot hold {dtype}; {self.advice}")
        return dtype

    def nearest(self, dtype: DType) -> DType:
        """Return the dtype in which this backend gives a result that calls for `dtype`."""
        if self.holds(dtype):
            return dtype
        if dtype.kind in dtypes.INTEGRAL:
            return dtypes.int64 if self.holds(dtypes.int64) else dtypes.int32
        substitute = dtypes.float32 if dtype.kind == "float" else dtypes.complex64
        if dtype.kind != "other" and self.holds(substitute):
            return substitute
        return self.require(dtype)  # This raises.

    def default(self, kind: str) -> DType:
        """Return the dtype that Python numbers of a kind become."""
        if kind == "bool":
            return dtypes.bool_
        if kind == "int":
            return self.default_int()
        real = self.default_float()
        if kind == "float":
            return real
        return self.require(dtypes.promote(real, dtypes.complex64))

    def resolved(self, wanted: str) -> str:
        """Give a device's name the index that it stands for. "cpu" is always the first CPU."""
        return wanted if ":" in wanted or wanted == "cpu" else self.current_device(wanted)

    def lacks_doubles(self, device: str | None) -> bool:
        """Tell whether a device, or else the default one, has no float64."""
        kinds = self.devices_without_doubles()
        if not kinds:
            return False
        kind, _, _ = (device or self.default_device()).partition(":")
        return kind in kinds

    def find_device(self, wanted: str) -> str:
        """Return the device that was asked for, the default one first, or refuse it."""
        devices = self.devices()
        current = self.resolved(wanted)
        for device in (self.default_device(), *devices):
            if _devices.matches(current, device):
                return device
        raise DeviceError(
            f"{self.adapter.name} has no device {wanted!r} here; use one of: {', '.join(devices)}"
        )
