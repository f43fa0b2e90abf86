"""A backend's access to memory that it did not allocate, and others' access to its own."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, Literal

from crosstensor._base.dtypes import INEXACT, bool_
from crosstensor._base.memory import private_copy
from crosstensor._base.typing import HostArray, Tensor
from crosstensor._kernels.capability import Capability


class Exchange(Capability):
    """Hand-over without a copy. By default nothing is shared, and every hand-over copies."""

    sharing: Literal["mutable", "immutable", "never"] = "never"
    """Whether the framework's tensors can be written in place, if they share memory at all."""

    is_host = False
    """Whether the tensors are NumPy's arrays, which any other backend adopts."""

    def view(self, x: Tensor) -> HostArray | None:
        """Return an array over the memory of a dense tensor, or None if there can be none.

        If this returns None on a backend that shares, `to_numpy` must return a new array.
        """
        return None

    def wrap(self, array: HostArray) -> Tensor | None:
        """Return a tensor over the memory of `array`, or None if its layout does not allow one."""
        return None

    def load(self, array: HostArray) -> Tensor:
        """Return a CPU tensor with a copy of `array`, which may have any layout."""
        return self.adapter.from_numpy(private_copy(array))

    def load_all(self, arrays: Sequence[HostArray], device: str) -> list[Tensor]:
        """Copy arrays to a device, together where that is faster."""
        tensors = [self.load(array) for array in arrays]
        return tensors if device == "cpu" else [self.adapter.to(x, device, None) for x in tensors]

    def send(self, array: HostArray, device: str) -> Callable[[], Tensor]:
        """Start to copy an array, which nobody will write to, beside the work on an accelerator.

        The function returned gives the tensor, and is called by the thread that will use it.
        """
        (tensor,) = self.load_all([array], device)
        return lambda: tensor

    def copy(self, x: Tensor) -> Tensor:
        """Return a tensor with the values of `x`, on its device, in packed memory of its own."""
        adapter = self.adapter
        device = adapter.device(x)
        if adapter.has_gradients() and adapter.dtype(x).kind in INEXACT:
            # The way through the host would cut the gradient, so the framework computes the copy.
            functions = adapter.functions
            return functions.where(functions.full((), True, bool_, device), x, x)
        result = self.load(adapter.to_numpy(x))
        return result if device == adapter.device(result) else adapter.to(result, device, None)

    # On an accelerator, memory crosses by DLPack.

    has_dlpack = False
    has_dlpack_bool = True
    kept_on_host: Collection[str] = ()
    """The dtypes whose memory may lie on the host, though the tensor is said to be on a GPU."""

    def is_packed(self, x: Tensor) -> bool:
        """Tell whether a tensor's memory is aligned, in C order, and needs no flag to be read."""
        return True

    def to_dlpack(self, x: Tensor) -> Any:
        """Return an object with `__dlpack__` and `__dlpack_device__` for a packed tensor."""
        return x

    def from_dlpack(self, exported: Any, wait: Callable[[], None]) -> Tensor:
        """Take over exported memory.

        A framework that cannot queue its work behind the exporter's stream calls `wait` first.
        """
        raise self.unsupported("DLPack")

    def wait(self, x: Tensor) -> None:
        """Block until the work queued so far has written `x`."""
