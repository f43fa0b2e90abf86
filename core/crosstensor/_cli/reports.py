"""The outcomes of the conformance suite, as text, JSON and Markdown."""

import json
import re
from collections import Counter
from textwrap import shorten
from typing import TypeAlias

from crosstensor import __version__
from crosstensor.testing import Outcome
from crosstensor.testing._catalogue import OF_PROGRAMS

Results: TypeAlias = dict[str, list[Outcome]]
Kernels: TypeAlias = dict[str, Outcome]
"""What the check of its kernels found, for each backend that loaded."""

MARKS = {"passed": ".", "failed": "F", "unsupported": "u"}
_FAILURES_SHOWN = 3


def as_text(results: Results, kernels: Kernels) -> str:
    """List the first failures of each function, and count each backend's functions by status."""
    lines = [
        f"{backend}: {line}"
        for backend, outcome in kernels.items()
        for line in [*outcome.failures, *outcome.unsupported]
    ]
    for backend, outcomes in results.items():
        shown = [line for outcome in outcomes for line in outcome.failures[:_FAILURES_SHOWN]]
        lines += [f"{backend}: {line}" for line in dict.fromkeys(shown)]
        for outcome in outcomes:
            if outcome.function in OF_PROGRAMS and outcome.unsupported:
                lines += _refusals(backend, outcome)
        lines += _without_cases(backend, outcomes)
    width = max(len(name) for name in ["backend", *results])
    lines += ["", f"{'backend':{width}}  {'  '.join(MARKS)}  cases passed"]
    for backend, outcomes in results.items():
        counts = Counter(outcome.status for outcome in outcomes)
        counts["failed"] += backend in kernels and kernels[backend].status == "failed"
        cells = "  ".join(f"{counts[status]:{len(status)}}" for status in MARKS)
        lines.append(f"{backend:{width}}  {cells}  {sum(each.passed for each in outcomes):12}")
    return "\n".join(lines)


def _refusals(backend: str, outcome: Outcome) -> list[str]:
    """Count the programs that were refused, and list the commonest reasons."""
    reasons = Counter(outcome.unsupported).most_common(_FAILURES_SHOWN)
    return [
        f"{backend}: the check {outcome.function} has {len(outcome.unsupported)} refusals",
        *[f"    {count} of them: {reason}" for reason, count in reasons],
    ]


def _without_cases(backend: str, outcomes: list[Outcome]) -> list[str]:
    """Name the functions that pass only because the chosen checks have nothing for them."""
    names = [each.function for each in outcomes if each.status == "passed" and not each.passed]
    if not names:
        return []
    listed = shorten(", ".join(names), 60, placeholder=" ...")
    return [f"{backend}: no case ran for {len(names)} of the functions: {listed}"]


def as_json(results: Results, kernels: Kernels, seed: int) -> str:
    report = {
        "version": __version__,
        "seed": seed,
        "backends": {backend: list(map(_fields, each)) for backend, each in results.items()},
        "kernels": {backend: _fields(outcome) for backend, outcome in kernels.items()},
    }
    return json.dumps(report, indent=1) + "\n"


def _fields(outcome: Outcome) -> dict[str, object]:
    return {**outcome._asdict(), "status": outcome.status}


def as_markdown(results: Results, kernels: Kernels) -> str:
    rows = [["function", *map(_escaped, results)], ["---"] * (len(results) + 1)]
    for outcomes in zip(*results.values(), strict=True):
        rows.append([f"`{outcomes[0].function}`", *map(cell, outcomes)])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    for backend, outcome in kernels.items():
        if outcome.failures:
            table += f"\n{_escaped(backend)} {cell(outcome)}\n"
    return (
        f"# Support\n\nWritten by `python -m crosstensor conformance --markdown FILE`.\n\n{table}"
    )


def cell(outcome: Outcome) -> str:
    """Say in Markdown whether a function works, and if not, why."""
    if outcome.failures:
        return f"**fails**: {_escaped(outcome.failures[0])}"
    if not outcome.unsupported:
        return "yes"
    reason = outcome.unsupported[0].rpartition(", as ")[2]
    return _escaped(f"{'partly' if outcome.passed else 'no'}: {reason}")


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~!]", r"\\\g<0>", " ".join(text.split()))
