"""Run every benchmark, and draw the cost of a call beside the peers' as docs/speed.svg.

python benchmarks/everything.py [picture]

With `picture`, only the small calls are timed, which is all that the picture needs.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

FOLDER = Path(__file__).parent
BENCHMARKS = (
    "imports",
    "calls",
    "interfaces",
    "operators",
    "transfer",
    "batching",
    "resnet",
    "gluon",
    "gradients",
    "compilers",
    "programs",
    "sharpness",
    "long_graphs",
    "onnx_models",
)


def draw(figures: dict[str, dict], path: Path) -> None:
    """Draw, for each backend, each peer's bar beside crosstensor's on the calls that it offers."""
    figure = Figure((9, 3.2), layout="constrained")
    figure.suptitle("Time of a call on a small tensor, relative to the framework's own", size=11)
    names = ["every call", *dict.fromkeys(n for each in figures.values() for n in each["peers"])]
    panels = figure.subplots(1, len(figures), sharey=True)
    for axes, (backend, each) in zip(panels, figures.items(), strict=True):
        places = [names.index(name) for name in each["peers"]]
        theirs, ours = zip(*each["peers"].values(), strict=True)
        drawn = [
            axes.barh(
                [0, *(place - 0.2 for place in places)],
                [each["crosstensor"], *ours],
                height=0.4,
                color="#1f6feb",
            ),
            axes.barh([place + 0.2 for place in places], theirs, height=0.4, color="#afb8c1"),
        ]
        for bars in drawn:
            axes.bar_label(bars, fmt="%.2f", padding=3, size=8)
        axes.set(xlim=(0, max(each["crosstensor"], *ours, *theirs) * 1.4), xticks=[], title=backend)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].invert_yaxis()
    labels = ["crosstensor, on the same calls", "the peer, on the calls that it offers"]
    figure.legend(drawn, labels, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "crosstensor"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("only", nargs="?", choices=["picture"])
    runs = [("calls", "small")] if parser.parse_args().only else [(name,) for name in BENCHMARKS]
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "record")
        for name, *arguments in runs:
            command = [sys.executable, FOLDER / f"{name}.py", *arguments]
            subprocess.run(command, check=True, env=os.environ | {"BENCHMARK_RECORD": str(record)})
        figures = dict(json.loads(line) for line in record.read_text().splitlines())
    draw(figures, FOLDER.parent / "docs/speed.svg")


if __name__ == "__main__":
    main()
