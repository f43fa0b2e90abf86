"""The table of kernels, which holds one function for each kernel's name and each dtype.

The core declares a kernel as a method whose body derives it from other kernels. An adapter
overrides that method with its framework's function, and names the dtypes that this serves. From the
two, the table puts together the function for each dtype, from the inside out:

1. A guard cuts up long sums, if the framework's function adds term after term (`summation.py`).
2. A dtype that the function does not serve goes through a wider one, or is derived (`coverage.py`).
3. A mend corrects the derivatives, if the framework's are wrong somewhere (`derivatives.py`).

Most kernels need none of the three, and their entry is the framework's function itself.

A rule knows its dtype when it makes a plan, so it takes the entry out with `kernel_for`. A
derivation just calls `self.sum(x, ...)`, which reads the dtype of `x` and runs the same entry.
"""

from __future__ import annotations

import warnings
from collections.abc import Collection
from types import MethodType
from typing import TYPE_CHECKING, Any, ClassVar

from crosstensor._base.dtypes import DTYPES, INEXACT, DType
from crosstensor._kernels.audit import mistakes_in
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.coverage import Sources, covering
from crosstensor._kernels.declarations import (
    Kernel,
    declarations_of,
    member_of,
    served_by,
)
from crosstensor._kernels.derivatives import mended, needs_mending
from crosstensor._kernels.summation import REMEDIES, USUALLY_IN_SEQUENCE, guarded

if TYPE_CHECKING:
    from crosstensor.capabilities import FastPath, Functions


class KernelTable(Capability):
    """The base of `Functions` and `Layers`."""

    adds_in_sequence: Collection[str] = USUALLY_IN_SEQUENCE
    """The backend's own kernels that add term after term, whose long sums the core cuts up."""

    _declaring: ClassVar[type]
    """`Functions` or `Layers`, whichever the class is or derives from."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if KernelTable in cls.__bases__:
            cls._declaring = cls
        for mistake in mistakes_in(cls):
            warnings.warn(mistake, stacklevel=2)

    def kernel_for(self, name: str, dtype: DType, path: FastPath | None = None) -> Kernel:
        """Return a kernel for one dtype. With a `path`, it takes only that class of tensors."""
        sources = self._sources.get(name)
        quicker = _quicker_form(name, dtype, path)
        if sources is None:  # It is a plain method, which takes every dtype.
            return quicker or getattr(self, name)
        if path is None:
            return self._entries[name].get(dtype.name, sources.default)
        if quicker is not None:
            sources = sources._replace(native=quicker, served={dtype.name})
        return self._assembled(name, sources, dtype, path)

    def is_native(self, name: str, dtype: DType, path: FastPath | None = None) -> bool:
        """Tell whether the backend's own kernel serves a dtype."""
        is_served = dtype.name in self._sources[name].served
        return is_served or _quicker_form(name, dtype, path) is not None

    def _fill(self, functions: Functions) -> None:
        """Make every entry. `functions` lends the casts that take a kernel to a wider dtype.

        This is not left until an entry is needed, as `torch.compile` could not store it then.
        """
        self._functions = functions
        self._sources: dict[str, Sources] = {}
        self._entries: dict[str, dict[str, Kernel]] = {}
        self._unmended: dict[tuple[str, str], Kernel] = {}
        for name, declaration in declarations_of(self._declaring).items():
            served = served_by(member_of(type(self), name))
            sources = Sources(declaration, getattr(self, name), served, self._derivation(name))
            self._sources[name] = sources
            self._entries[name] = {
                dtype.name: self._assembled(name, sources, dtype, None) for dtype in DTYPES.values()
            }
            if declaration.operands:  # Else there is no tensor to read a dtype from.
                setattr(self, name, self._by_dtype(sources, self._entries[name]))

    def _derivation(self, name: str) -> Kernel:
        return MethodType(getattr(self._declaring, name), self)

    def _assembled(
        self, name: str, sources: Sources, dtype: DType, path: FastPath | None
    ) -> Kernel:
        """Put the function for one dtype together."""
        functions = self._functions
        if dtype.kind not in INEXACT:  # Integers lose no digits, and have no derivatives.
            return covering(functions, sources, dtype)
        if sources.served and name in self.adds_in_sequence and name in REMEDIES:
            size = None if path is None else path.size
            guard = guarded(self.adapter, name, sources.native, sources.derivation, size)
            sources = sources._replace(native=guard)
        kernel = covering(functions, sources, dtype)
        if not needs_mending(functions, name, dtype):
            return kernel
        self._unmended.setdefault((name, dtype.name), kernel)
        return mended(functions, name, sources.declaration, kernel)

    def _by_dtype(self, sources: Sources, entries: dict[str, Kernel]) -> Kernel:
        """Join a kernel's entries in one function, which reads the dtype of its first operand."""
        default = sources.default
        if all(entry is default for entry in entries.values()):
            return default
        dtype_of = self.adapter.dtype
        place = sources.declaration.operands[0]

        def by_dtype(*args: Any) -> Any:
            x = args[place]
            if isinstance(x, (list, tuple)):
                x = x[0]
            return entries.get(dtype_of(x).name, default)(*args)

        return by_dtype


def _quicker_form(name: str, dtype: DType, path: FastPath | None) -> Kernel | None:
    """Return the form of a kernel that a class of tensors has for a dtype, if it has one."""
    member = None if path is None else path.kernels.get(name)
    if member is None or dtype.name not in served_by(member):
        return None
    return member.__func__ if isinstance(member, staticmethod) else member
