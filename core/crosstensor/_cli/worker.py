"""The process in which a backend's trials run. A crash or a hang costs only the trial under way."""

import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from threading import Event, Timer
from typing import Any, NamedTuple

from crosstensor.testing._catalogue import trials_of
from crosstensor.testing._conformance import on_device
from crosstensor.testing._kernels import check_kernels
from crosstensor.testing._trials import attempt

_PREFIX = "crosstensor-event:"
_COMMAND = "import sys; from crosstensor._cli.worker import serve; serve(sys.argv[1])"


class Job(NamedTuple):
    backend: str
    functions: list[str]
    checks: list[str]
    seed: int
    programs: int
    skipped: int
    """How many trials of the first function an earlier process has been through."""
    device: str | None


class CrashError(Exception):
    """The worker has died, or has been killed for its silence."""


def serve(encoded: str) -> None:
    """Print "kernels"; for each trial "trial" and "verdict"; and after each function "done"."""
    backend, functions, checks, seed, programs, skipped, device = json.loads(encoded)
    with on_device(backend, device):
        _tell("kernels", check_kernels(backend))
        for function in functions:
            trials = trials_of(function, backend, checks, seed, programs)
            for trial in islice(trials, skipped, None):
                _tell("trial", trial.description)
                _tell("verdict", attempt(trial, backend))
            _tell("done", function)
            skipped = 0


def _tell(*event: object) -> None:
    print(f"\n{_PREFIX}{json.dumps(event)}", flush=True)


def events(job: Job, timeout: float) -> Iterator[tuple[str, Any]]:
    """Start a worker, and yield what it tells. Raise CrashError if it stops before its end."""
    command = [sys.executable, "-c", _COMMAND, json.dumps(job)]
    last_words = ""
    is_late = Event()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as worker:

        def give_up() -> None:
            is_late.set()
            worker.kill()

        alarm = Timer(timeout, give_up)
        alarm.start()
        try:
            for line in worker.stdout or ():
                if not line.startswith(_PREFIX):
                    last_words = line.strip() or last_words
                    continue
                alarm.cancel()
                kind, content = json.loads(line.removeprefix(_PREFIX))
                yield kind, content
                if (kind, content) == ("done", job.functions[-1]):
                    return
                last_words = ""
                alarm = Timer(timeout, give_up)
                alarm.start()
            worker.wait()
        finally:
            alarm.cancel()
            worker.kill()
    if is_late.is_set():
        raise CrashError(f"takes more than {timeout:g} seconds")
    raise CrashError(f"ends the process with status {worker.returncode} {last_words:.300}".strip())
