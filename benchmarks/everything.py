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
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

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
FOR_THE_PICTURE = (("calls", "small"), ("interfaces", "others"))
BLUE, GREY = "#1f6feb", "#afb8c1"


def draw(figures: dict[str, dict], path: Path) -> None:
    figure = Figure((9, 5.2), layout="constrained")
    upper, lower = figure.subfigures(2, height_ratios=[3, 2])
    draw_calls(upper, {name: each for name, each in figures.items() if "peers" in each})
    draw_example(lower, {name: each for name, each in figures.items() if "example" in each})
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "crosstensor"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw_calls(figure: SubFigure, figures: dict[str, dict]) -> None:
    """Draw, for each backend, each peer's bar beside crosstensor's on the calls that it offers."""
    figure.suptitle("Time of a call on a small tensor, relative to the framework's own", size=11)
    names = ["every call", *dict.fromkeys(n for each in figures.values() for n in each["peers"])]
    for axes, each in zip(panels(figure, figures, names), figures.values(), strict=True):
        places = [names.index(name) for name in each["peers"]]
        theirs, ours = zip(*each["peers"].values(), strict=True)
        above = [0, *(place - 0.2 for place in places)]
        axes.barh(above, [each["crosstensor"], *ours], height=0.4, color=BLUE)
        axes.barh([place + 0.2 for place in places], theirs, height=0.4, color=GREY)
        label_bars(axes, "%.2f")
    labels = ["crosstensor, on the same calls", "the peer, on the calls that it offers"]
    figure.legend(
        axes.containers, labels, loc="outside lower center", ncols=2, frameon=False, fontsize=9
    )


def draw_example(figure: SubFigure, figures: dict[str, dict]) -> None:
    figure.suptitle("The same for each call of the first example", size=11)
    names = list(figures["numpy"]["example"])
    for axes, each in zip(panels(figure, figures, names), figures.values(), strict=True):
        axes.barh(range(len(names)), list(each["example"].values()), height=0.6, color=BLUE)
        label_bars(axes, "%.1f")


def panels(figure: SubFigure, backends: Collection[str], names: list[str]) -> list[Axes]:
    """Make a panel for each backend, with a line for each name."""
    made = list(figure.subplots(1, len(backends), sharey=True))
    for axes, backend in zip(made, backends, strict=True):
        axes.set(xticks=[], title=backend)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    made[0].set_yticks(range(len(names)), names)
    made[0].invert_yaxis()
    return made


def label_bars(axes: Axes, form: str) -> None:
    for bars in axes.containers:
        axes.bar_label(bars, fmt=form, padding=3, size=8)
    axes.margins(x=0.4)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("only", nargs="?", choices=["picture"])
    runs = FOR_THE_PICTURE if parser.parse_args().only else [(name,) for name in BENCHMARKS]
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "record")
        for name, *arguments in runs:
            command = [sys.executable, FOLDER / f"{name}.py", *arguments]
            subprocess.run(command, check=True, env=os.environ | {"BENCHMARK_RECORD": str(record)})
        figures: dict[str, dict] = defaultdict(dict)
        for backend, measured in map(json.loads, record.read_text().splitlines()):
            figures[backend] |= measured
    draw(figures, FOLDER.parent / "docs/speed.svg")


if __name__ == "__main__":
    main()
