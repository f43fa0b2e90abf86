"""Which cases run, where there are too many for every run.

`SAMPLE=3` chooses another share of them, and `THOROUGH=1` runs them all. CI takes its number from
the count of commits, so that no case is left out for long. A run's header shows the number.
"""

import os

THOROUGH = bool(os.environ.get("THOROUGH"))
SAMPLE = int(os.environ.get("SAMPLE", "0"))


def one_in(step, cases):
    """Return every `step`th case. Any `step` consecutive values of SAMPLE cover them all."""
    cases = list(cases)
    if THOROUGH or not cases:
        return cases
    return cases[SAMPLE % min(step, len(cases)) :: step]
