"""One thing to try on a backend, and what came of it."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from crosstensor._base.errors import BackendError, UnsupportedError
from crosstensor._runtime.registry import adapter_named
from crosstensor._runtime.selection import use
from crosstensor.testing._outcome import Outcome

# The second is for an optional package, such as SciPy.
REFUSALS = UnsupportedError, BackendError
MISTAKES = TypeError, ValueError, IndexError, OverflowError, np.linalg.LinAlgError
"""What NumPy and the library raise for a wrong call. In NumPy 1, the last is no ValueError."""

_TRIALS_TO_FORGET = 500
"""Linux gives a process 65,530 maps of memory, and JAX's programs take ten for a trial."""
_attempts: Counter[str] = Counter()


class Trial(NamedTuple):
    description: str
    run: Callable[[], str | None]
    """Says what is wrong, if anything."""
    needs_gradients: bool = False


class Verdict(NamedTuple):
    status: str
    """"passed", "failed" or "unsupported"."""
    text: str = ""


@contextmanager
def quietly_on(backend: str) -> Iterator[None]:
    with use(backend), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield


def raised(error: BaseException) -> str:
    return f"raises {type(error).__name__}: {' '.join(str(error).split()):.300}"


def attempt(trial: Trial, backend: str) -> Verdict:
    """Run a trial. Any error but a refusal fails it."""
    _attempts[backend] += 1
    if _attempts[backend] % _TRIALS_TO_FORGET == 0:
        adapter_named(backend).transforms.forget_programs()
    try:
        with quietly_on(backend):
            fault = trial.run()
    except REFUSALS as error:
        return Verdict("unsupported", str(error).partition(";")[0])
    except Exception as error:
        fault = raised(error)
    return (
        Verdict("passed") if fault is None else Verdict("failed", f"{trial.description}: {fault}")
    )


def outcome_of(function: str, verdicts: Iterable[Verdict]) -> Outcome:
    texts: dict[str, list[str]] = {"passed": [], "failed": [], "unsupported": []}
    for status, text in verdicts:
        texts[status].append(text)
    return Outcome(function, len(texts["passed"]), texts["failed"], texts["unsupported"])
