"""The part of conformance that every run has: an adapter's tables of kernels, and its duties."""

from crosstensor._kernels.audit import missing_kernels, mistakes
from crosstensor._runtime.adapter import Adapter
from crosstensor._runtime.registry import adapter_named
from crosstensor.testing._outcome import Outcome

KERNELS = "kernels"
"""What stands for the function in the outcome of `check_kernels`."""


def check_kernels(backend: str) -> Outcome:
    """Give a failure for each misspelt kernel or neglected duty, and name what is missing."""
    from crosstensor.testing._checks import duties
    from crosstensor.testing._trials import attempt

    adapter = adapter_named(backend)
    tables = adapter.functions, adapter.layers
    failures = [mistake for table in tables for mistake in mistakes(table)]
    verdicts = [attempt(trial, backend) for trial in duties.trials(adapter)]
    failures += [verdict.text for verdict in verdicts if verdict.status == "failed"]
    missing = missing_kernels_of(adapter)
    refusals = [f"lacks the required kernels {', '.join(missing)}"] if missing else []
    return Outcome(KERNELS, 0, failures, refusals)


def missing_kernels_of(adapter: Adapter) -> list[str]:
    return [*missing_kernels(adapter.functions), *missing_kernels(adapter.layers)]
