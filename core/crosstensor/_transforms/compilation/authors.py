"""Telling the user's code from that of the packages which it calls."""

import sysconfig
from functools import cache

_OWN_PACKAGES = ("crosstensor", "crosstensor_adapters")


@cache
def _library_folders() -> tuple[str, ...]:
    paths = sysconfig.get_paths()
    return paths["stdlib"], paths["platstdlib"], paths["purelib"], paths["platlib"], "<frozen"


def is_users(module: object, file: str) -> bool:
    """Tell whether code, from a module of that name and that file, is not an installed one's."""
    if str(module).partition(".")[0] in _OWN_PACKAGES:
        return False
    return not file.startswith(_library_folders()) and "site-packages" not in file
