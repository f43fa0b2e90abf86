"""The releases of each framework that are tested. `noxfile.py` reads this file too."""

import re
from typing import NamedTuple


class Tested(NamedTuple):
    floor: str
    newest: str


TESTED = {
    "scipy": Tested("1.15.0", "1.18.1"),
    "torch": Tested("2.5.0", "2.16.0"),
    "jax": Tested("0.6.0", "0.12.2"),
    "tensorflow": Tested("2.19.0", "2.22.1"),
    "paddle": Tested("3.3.0", "3.3.1"),
    "pytensor": Tested("3.0.0", "3.4.1"),
    "dask": Tested("2026.1.0", "2026.11.0"),
}
# CuPy needs a GPU, so no release is tested. Before 14.1, its `add.at` refuses int64.
FLOORS = {name: tested.floor for name, tested in TESTED.items()} | {"cupy": "14.1.0"}


def release(version: str) -> tuple[int, ...]:
    """Read the leading numbers of a version, such as those of "2.5.0a0+git1234"."""
    found = re.match(r"\d+(\.\d+)*", version)
    return tuple(map(int, found[0].split("."))) if found else ()


def is_too_old(name: str, version: str) -> bool:
    """Tell whether a release is below its floor. A build from source may call itself 0.0.0."""
    numbers = release(version)
    return name in FLOORS and any(numbers) and numbers[:2] < release(FLOORS[name])[:2]
