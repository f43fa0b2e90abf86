"""The `conformance` command. Each backend runs in a process of its own, which it may kill."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from threading import TIMEOUT_MAX
from typing import NamedTuple

from crosstensor._base.files import replacing
from crosstensor._cli import reports, worker
from crosstensor._runtime import registry
from crosstensor._transfer.targets import read_device
from crosstensor.testing import Outcome
from crosstensor.testing._conformance import check_names, checked_count, checked_seed, subjects
from crosstensor.testing._kernels import KERNELS
from crosstensor.testing._trials import Verdict, outcome_of

_TRIALS_PER_MARK = 250
"""A function with many trials shows its progress too."""


class Request(NamedTuple):
    backends: list[str]
    functions: list[str]
    checks: list[str]
    programs: int
    seed: int
    timeout: float
    json: Path | None
    markdown: Path | None
    device: str | None = None


def read_request(options: Namespace) -> Request:
    """Check the arguments, so that no mistake in them shows only after the run."""
    typed = [name for entry in options.backends for name in entry.split(",") if name.strip()]
    backends = [registry.installed_name(name) for name in typed] or registry.available_backends()
    if not 0 < options.timeout < TIMEOUT_MAX:
        raise ValueError(f"{options.timeout} is no timeout; give a number of seconds above 0")
    for path in filter(None, (options.json, options.markdown)):
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"cannot write {path}; name a file in a folder that exists")
    checks = check_names(options.checks)
    return Request(
        list(dict.fromkeys(backends)),
        subjects(options.functions, checks),
        checks,
        checked_count(options.programs),
        checked_seed(options.seed),
        options.timeout,
        options.json,
        options.markdown,
        read_device(options.device),
    )


def run(request: Request) -> int:
    """Run the suite, report on it, and return the exit status."""
    results: reports.Results = {}
    kernels: reports.Kernels = {}
    for backend in request.backends:
        print(backend, end=" ", file=sys.stderr, flush=True)
        results[backend] = []
        for outcome in _outcomes(backend, request):
            if outcome.function == KERNELS:
                kernels[backend] = outcome
                continue
            results[backend].append(outcome)
            print(reports.MARKS[outcome.status], end="", file=sys.stderr, flush=True)
        print(file=sys.stderr)
    print(reports.as_text(results, kernels))
    texts: dict[Path, str] = {}
    if request.json:
        texts[request.json] = reports.as_json(results, kernels, request.seed)
    if request.markdown:
        texts[request.markdown] = reports.as_markdown(results, kernels)
    _write(texts)
    return int(any(outcome.failures for outcome in chain(kernels.values(), *results.values())))


def _write(texts: dict[Path, str]) -> None:
    """Write some files. No old one is replaced until all the new ones are complete."""
    with ExitStack() as stack:
        for path, text in texts.items():
            file = stack.enter_context(replacing(path))
            file.write(text.encode())
            file.flush()


def _outcomes(backend: str, request: Request) -> Iterator[Outcome]:
    """Yield a backend's outcomes. After a crash, a new process goes on with the next trial."""
    left = list(request.functions)
    verdicts: list[Verdict] = []
    while left:
        job = worker.Job(
            backend,
            list(left),
            request.checks,
            request.seed,
            request.programs,
            len(verdicts),
            request.device,
        )
        has_loaded, trial = False, None
        try:
            for kind, content in worker.events(job, request.timeout):
                trial = content if kind == "trial" else None
                if kind == "kernels":
                    has_loaded = True
                    yield Outcome(*content)
                elif kind == "verdict":
                    verdicts.append(Verdict(*content))
                    if len(verdicts) % _TRIALS_PER_MARK == 0:
                        print("-", end="", file=sys.stderr, flush=True)
                elif kind == "done":
                    yield outcome_of(left.pop(0), verdicts)
                    verdicts = []
        except worker.CrashError as crash:
            what = trial or (left[0] if has_loaded else "loading the backend")
            verdicts.append(Verdict("failed", f"{what}: {crash}"))
            if trial is None:  # No trial is at fault, so to go on would only crash again.
                lost = 1 if has_loaded else len(left)
                yield from (outcome_of(function, verdicts) for function in left[:lost])
                left = left[lost:]
                verdicts = []
