"""What an adapter has misspelt among its kernels, and which required ones it lacks."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from crosstensor._base.dtypes import DTYPES
from crosstensor._base.errors import suggestion
from crosstensor._kernels.declarations import member_of
from crosstensor._kernels.summation import REMEDIES

if TYPE_CHECKING:
    from crosstensor._kernels.table import KernelTable

# Only these kernels' derivations call the required one, so a backend that has them needs none.
_SUBSTITUTES = {"order": ("argsort",), "real_dft": ("fftn", "rfftn")}


def mistakes(table: KernelTable) -> list[str]:
    """List what a backend has declared that the core can never use."""
    classes = [cls for cls in type(table).__mro__ if issubclass(cls, table._declaring)]
    return [mistake for cls in classes for mistake in mistakes_in(cls)]  # type: ignore[arg-type]


def mistakes_in(cls: type[KernelTable]) -> Iterator[str]:
    """Describe each misspelt kernel and dtype in the body of one class."""
    known = [name for name in dir(cls._declaring) if not name.startswith("_")]
    for name in sorted(set(vars(cls).get("adds_in_sequence", ())) - set(REMEDIES)):
        yield (
            f"{cls.__name__}.adds_in_sequence names {name!r}, which the core cannot cut into "
            f"blocks; name only some of: {', '.join(REMEDIES)}"
        )
    for name, member in vars(cls).items():
        is_marked = callable(member) and "dtypes" in getattr(member, "__dict__", ())
        if not is_marked:
            continue
        where = f"{cls.__name__}.{name}"
        if name not in known and not name.startswith("_"):
            nearest = suggestion(name, known)
            yield f"{where} is no kernel{nearest}, so it is never used; rename it"
        served = member.dtypes
        for dtype in [served] if isinstance(served, str) else sorted(served, key=str):
            if dtype not in DTYPES:
                nearest = suggestion(str(dtype), DTYPES)
                yield f"{where} serves {dtype!r}, which is no dtype{nearest}; correct the name"


def required_kernels(declaring: type) -> dict[str, Collection[str]]:
    """Name the kernels that have no derivation, each with the kinds of dtype that need it."""
    required = {}
    for name in sorted(dir(declaring)):
        member = getattr(declaring, name)
        if hasattr(member, "required_for"):
            required[name] = member.required_for
    return required


def missing_kernels(table: KernelTable) -> list[str]:
    """Name the required kernels that a backend lacks for dtypes that it has."""
    inventory = table.adapter.inventory
    held_kinds = {dtype.kind for dtype in DTYPES.values() if inventory.holds(dtype)}

    def is_given(name: str) -> bool:
        return member_of(type(table), name) is not member_of(table._declaring, name)

    missing = []
    for name, kinds in required_kernels(table._declaring).items():
        has_substitutes = name in _SUBSTITUTES and all(map(is_given, _SUBSTITUTES[name]))
        if held_kinds & set(kinds) and not is_given(name) and not has_substitutes:
            missing.append(name)
    return missing
