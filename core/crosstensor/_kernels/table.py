"""A capability that is a table of kernels: the framework's own, and derivations for the rest."""

import warnings
from collections.abc import Collection, Iterator
from types import MethodType
from typing import Any

from crosstensor._base.dtypes import DTYPES, DType
from crosstensor._base.errors import suggestion
from crosstensor._kernels.capability import Capability
from crosstensor._kernels.coverage import by_dtype, routes
from crosstensor._kernels.declarations import ALL, Declaration, Kernel, declarations_of
from crosstensor._kernels.summation import USUALLY_IN_SEQUENCE, guarded


class KernelTable(Capability):
    """The base of `Functions` and `Layers`."""

    adds_in_sequence: Collection[str] = USUALLY_IN_SEQUENCE
    """The backend's own kernels that add term after term, whose long sums the core cuts up."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for mistake in _mistakes_in(cls):
            warnings.warn(mistake, stacklevel=2)

    def _cover(self, functions: Any) -> dict[str, tuple[Kernel, Collection[str]]]:
        """Extend each kernel to every dtype. Return the backend's own, and what they serve."""
        self._routes: dict[str, dict[str, Kernel]] = {}
        self._guarded: dict[Kernel, Kernel] = {}
        base, natives = _base_of(type(self)), {}
        for name, declaration in declarations_of(base).items():
            own = getattr(self, name)
            served = _served_by(_member(type(self), name))
            derived = self._prepared(name, MethodType(getattr(base, name), self))
            careful = own
            if served and name in self.adds_in_sequence:
                careful = guarded(self.adapter, name, own, derived)
                self._guarded[careful] = own
            table = routes(functions, declaration, careful, served, derived)
            table = self._mended(name, declaration, table)
            if declaration.operands:
                setattr(self, name, by_dtype(self.adapter, declaration, table))
            self._routes[name] = table
            natives[name] = own, served
        return natives

    def _mended(
        self, name: str, declared: Declaration, table: dict[str, Kernel]
    ) -> dict[str, Kernel]:
        return table

    def _prepared(self, name: str, derivation: Kernel) -> Kernel:
        return derivation


def kernel_for(table: KernelTable, name: str, dtype: DType) -> Kernel:
    """Return the shortest way to a kernel for tensors of one dtype."""
    by_name = table._routes.get(name)
    if by_name is None:  # It has no declaration, and takes every dtype.
        return getattr(table, name)
    return by_name.get(dtype.name) or by_name["other"]


def unguarded(table: KernelTable, kernel: Kernel) -> Kernel | None:
    """Return the backend's own kernel, if this one only guards it against long sums."""
    return table._guarded.get(kernel)


def is_native(table: KernelTable, name: str, dtype: DType) -> bool:
    """Tell whether a backend has its own kernel for a dtype."""
    return dtype.name in _served_by(_member(type(table), name))


def mistakes(table: KernelTable) -> list[str]:
    """List what a backend has declared that the core can never use."""
    return [mistake for cls in type(table).__mro__ for mistake in _mistakes_in(cls)]


def required_kernels(cls: type) -> dict[str, Collection[str]]:
    """Name the kernels that have no derivation, each with the kinds of dtype that need it."""
    members = {name: getattr(_base_of(cls), name) for name in sorted(dir(_base_of(cls)))}
    return {name: m.required_for for name, m in members.items() if hasattr(m, "required_for")}


def missing_kernels(table: KernelTable) -> list[str]:
    """Name the required kernels that a backend lacks for dtypes that it has."""
    inventory, base = table.adapter.inventory, _base_of(type(table))
    held = {dtype.kind for dtype in DTYPES.values() if inventory.holds(dtype)}

    def is_given(name: str) -> bool:
        return _member(type(table), name) is not _member(base, name)

    return [
        name
        for name, kinds in required_kernels(base).items()
        if held & set(kinds) and not any(map(is_given, (name, *_SUBSTITUTES.get(name, ()))))
    ]


# A required kernel is not needed where the backend gives one of these in its place.
_SUBSTITUTES = {
    "order": ("argsort",),
    "quotient": ("floor_divide",),
    "real_dft": ("rfftn",),
}


def _base_of(cls: type) -> type:
    """Return `Functions` or `Layers`, whichever a class is or derives from."""
    return next(each for each in cls.__mro__ if KernelTable in each.__bases__)


def _member(cls: type, name: str) -> Any:
    return next(vars(each)[name] for each in cls.__mro__ if name in vars(each))


def _served_by(member: object) -> Collection[str]:
    is_derivation = isinstance(getattr(member, "declaration", None), Declaration)
    return () if is_derivation else getattr(member, "dtypes", ALL)


def _mistakes_in(cls: type) -> Iterator[str]:
    if not issubclass(cls, KernelTable) or cls is KernelTable:
        return
    known = [name for name in dir(_base_of(cls)) if not name.startswith("_")]
    for name, member in vars(cls).items():
        if not (callable(member) and "dtypes" in getattr(member, "__dict__", ())):
            continue
        where, dtypes = f"{cls.__name__}.{name}", member.dtypes
        if name not in known and not name.startswith("_"):
            nearest = suggestion(name, known)
            yield f"{where} is no kernel{nearest}, so it is never used; rename it"
        for dtype in [dtypes] if isinstance(dtypes, str) else sorted(dtypes, key=str):
            if dtype not in DTYPES:
                nearest = suggestion(str(dtype), DTYPES)
                yield f"{where} serves {dtype!r}, which is no dtype{nearest}; correct the name"
