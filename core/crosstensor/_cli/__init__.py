"""The command line."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from crosstensor import __version__
from crosstensor._cli import check, conformance, info
from crosstensor.testing._conformance import DEFAULT_PROGRAMS


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    parser = argparse.ArgumentParser(prog="python -m crosstensor")
    parser.add_argument("--version", action="version", version=f"crosstensor {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("info", help="list the installed backends, and say which is selected")
    suite = commands.add_parser("conformance", help="check backends against NumPy's results")
    add = suite.add_argument
    add("backends", nargs="*", metavar="BACKEND", help="default: all that are installed")
    add("--functions", metavar="NAMES", help="with commas between, such as sort,linalg.svd,nn")
    add(
        "--checks",
        metavar="NAMES",
        default="values",
        help="all, or some of values, gradients, jit, vmap, lengths, memory, programs, arrays",
    )
    add("--programs", type=int, default=DEFAULT_PROGRAMS, metavar="N", help="how many to draw")
    add("--device", metavar="NAME", help="such as gpu or gpu:1; default: each backend's own")
    add("--seed", type=int, default=0, help="draw other cases")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="for one case")
    add("--json", type=Path, metavar="FILE", help="write every outcome")
    add("--markdown", type=Path, metavar="FILE", help="write a table of function by backend")
    model = commands.add_parser("check", help="run an ONNX model on each backend, and compare")
    add = model.add_argument
    add("file", type=Path, metavar="MODEL", help="an .onnx file")
    add("--backends", metavar="NAMES", help="with commas between; default: all that are installed")
    add("--length", action="append", default=[], metavar="NAME=N", help="of a free axis")
    add(
        "--inputs", type=Path, metavar="FILE", help="an .npz file of inputs, in place of drawn ones"
    )
    add("--seed", type=int, default=0, help="draw other inputs")
    add("--tolerance", type=float, default=1e-3, help="of the difference; default: 0.001")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="for one backend")
    options = parser.parse_args(arguments)
    if options.command == "check":
        return check.run(options)
    if options.command == "info":
        return info.run()
    try:
        request = conformance.read_request(options)
    except ValueError as error:
        suite.error(str(error))
    return conformance.run(request)
