"""Time importing the library and first using it, beside importing NumPy alone.

python benchmarks/imports.py [rounds]

Each statement runs in a new process, and its time includes NumPy's import. The figure is the least
CPU time of all rounds.
"""

import argparse
import os
import subprocess
import sys
import tempfile

from timing import print_table

STATEMENTS = (
    "import numpy",
    "import crosstensor",
    "import crosstensor as xt; xt.sum(xt.asarray([1.0]))",
    "import crosstensor as xt; xt.wrap(xt.asarray([1.0])).sum()",
)


def seconds(statement: str, bytecode_folder: str) -> float:
    code = f"from time import process_time as now; start = now(); {statement}; print(now() - start)"
    settings = {
        "PYTHONDONTWRITEBYTECODE": "",  # An installed package has its bytecode.
        "PYTHONPYCACHEPREFIX": bytecode_folder,
        "OPENBLAS_NUM_THREADS": "1",  # Its idle threads spin, which would count as NumPy's time.
    }
    return float(subprocess.check_output([sys.executable, "-c", code], env=os.environ | settings))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("rounds", nargs="?", type=int, default=21)
    count = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        seconds(STATEMENTS[-1], folder)  # This writes the bytecode.
        rounds = [[seconds(statement, folder) for statement in STATEMENTS] for _ in range(count)]
    best = [min(times) for times in zip(*rounds, strict=True)]
    rows = [
        [f"`{statement}`", f"{time * 1e3:.0f}", f"{time / best[0]:.2f}"]
        for statement, time in zip(STATEMENTS, best, strict=True)
    ]
    print_table(["statement", "ms", "times import numpy"], rows)


if __name__ == "__main__":
    main()
