"""Run every benchmark, and draw the cost of a call beside the peers' as docs/speed.svg."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

FOLDER = Path(__file__).parent
BENCHMARKS = ("calls", "transfer", "batching", "resnet", "sharpness", "long_graphs")


def draw(ratios: dict[str, dict[str, float]], path: Path) -> None:
    """Draw, for each backend, a bar for each library."""
    figure = Figure((9, 2.3), layout="constrained")
    figure.suptitle(
        "Time of common calls on a small tensor, relative to the framework's own", size=11
    )
    names = list(dict.fromkeys(name for each in ratios.values() for name in each))
    panels = figure.subplots(1, len(ratios), sharey=True)
    for axes, (backend, each) in zip(panels, ratios.items(), strict=True):
        colors = ["#1f6feb" if name == "crosstensor" else "#afb8c1" for name in each]
        bars = axes.barh([names.index(name) for name in each], each.values(), color=colors)
        axes.bar_label(bars, fmt="%.2f", padding=3, size=9)
        axes.set(xlim=(0, max(each.values()) * 1.3), xticks=[], title=backend)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].invert_yaxis()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "crosstensor"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "record")
        for name in BENCHMARKS:
            command = [sys.executable, FOLDER / f"{name}.py"]
            subprocess.run(command, check=True, env=os.environ | {"BENCHMARK_RECORD": str(record)})
        ratios = dict(json.loads(line) for line in record.read_text().splitlines())
    draw(
        {name: each for name, each in ratios.items() if len(each) > 1},
        FOLDER.parent / "docs/speed.svg",
    )


if __name__ == "__main__":
    main()
