"""The door to the conformance suite, which is imported only when it is run."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from crosstensor._base.errors import suggestion
from crosstensor._base.shape import as_int
from crosstensor._base.typing import DeviceLike
from crosstensor._runtime.registry import adapter_named, installed_name
from crosstensor._transfer.targets import read_device
from crosstensor.testing._kernels import check_kernels
from crosstensor.testing._outcome import Outcome

DEFAULT_PROGRAMS = 200


def conformance(
    backend: str,
    functions: str | Iterable[str] | None = None,
    *,
    seed: int = 0,
    checks: str | Iterable[str] = "values",
    programs: int = DEFAULT_PROGRAMS,
    device: DeviceLike = None,
) -> list[Outcome]:
    """Check some functions, by default all, against NumPy's results, in this process.

    The cases cover each dtype that the backend has.

    Args:
        backend: The name of an installed or registered backend.
        functions: A name such as "sort" or "linalg.svd", a module such as "nn", or several.
        seed: Another one draws other shapes and values.
        checks: Any of "values", "gradients", "jit", "vmap", "lengths", "memory", "programs" and
            "arrays", or "all".
        programs: How many random programs each of the last two checks runs.
        device: Where the tensors lie, and the results must. By default, on the backend's own.

    Returns:
        An outcome for each function, and one each for the checks "programs" and "arrays". A last
        one, named "kernels", follows if the adapter has misspelt a kernel or a dtype, or if its
        copy or `stop_gradient` does not do its job. Each of these fails. When all functions are
        checked, it also follows if the adapter lacks required kernels, and names them.

    >>> [outcome.status for outcome in xt.testing.conformance("numpy", ["sort", "linalg.inv"])]
    ['passed', 'passed']
    """
    from crosstensor.testing._catalogue import trials_of
    from crosstensor.testing._trials import attempt, outcome_of

    backend = installed_name(backend)
    seed = checked_seed(seed)
    chosen = check_names(checks)
    count = checked_count(programs)
    outcomes = []
    with on_device(backend, read_device(device)):
        for name in subjects(functions, chosen):
            trials = trials_of(name, backend, chosen, seed, count)
            outcomes.append(outcome_of(name, (attempt(trial, backend) for trial in trials)))
    kernels = check_kernels(backend)
    is_reported = kernels.failures or (kernels.unsupported and functions is None)
    return [*outcomes, kernels] if is_reported else outcomes


def on_device(backend: str, device: str | None) -> AbstractContextManager[Any]:
    """Return the `with` block in which a backend makes its tensors on a device, if one is named."""
    inventory = adapter_named(backend).inventory
    return inventory.device_scope(inventory.find_device(device)) if device else nullcontext()


def subjects(typed: str | Iterable[str] | None, checks: Sequence[str]) -> list[str]:
    """Return what gets an outcome: the suite's names for some functions, and the programs."""
    from crosstensor.testing._catalogue import OF_PROGRAMS
    from crosstensor.testing._suite import FUNCTIONS

    names = list(FUNCTIONS) if typed is None else []
    for name in [] if typed is None else _listed(typed):
        members = [each for each in FUNCTIONS if each == name or each.startswith(f"{name}.")]
        if not members:
            raise ValueError(
                f"the suite has no function {name!r:.64}{suggestion(name, FUNCTIONS)}; "
                "give names such as sort, linalg.svd or nn"
            )
        names += members
    names = list(dict.fromkeys(names)) if set(checks) - set(OF_PROGRAMS) else []
    return [*names, *[check for check in checks if check in OF_PROGRAMS]]


def check_names(typed: str | Iterable[str]) -> list[str]:
    """Return the names of some of the suite's checks, in the order in which they run."""
    from crosstensor.testing._catalogue import CHECKS

    return chosen_among(typed, CHECKS)


def chosen_among(typed: str | Iterable[str], checks: Sequence[str]) -> list[str]:
    """Read the names of some checks, or "all"."""
    names = _listed(typed)
    for name in names or [""]:
        if name not in (*checks, "all"):
            raise ValueError(
                f"there is no check {name!r:.64}{suggestion(name, checks)}; "
                f"use all, or some of: {', '.join(checks)}"
            )
    return [name for name in checks if name in names or "all" in names]


def _listed(typed: str | Iterable[str]) -> list[str]:
    given = typed.split(",") if isinstance(typed, str) else typed
    return [str(name).strip().lower().removeprefix("xt.") for name in given]


def checked_seed(seed: int) -> int:
    if as_int(seed, "a seed") < 0:
        raise ValueError(f"{seed} is no seed; give an integer from 0 up")
    return int(seed)


def checked_count(programs: int) -> int:
    if as_int(programs, "a number of programs") < 1:
        raise ValueError(f"{programs} is no number of programs; give an integer from 1 up")
    return int(programs)
