"""The `check` command: what an ONNX file holds, and whether the backends agree on it."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

import crosstensor as xt
from crosstensor._base.memory import check_fits
from crosstensor._base.typing import HostArray
from crosstensor._graph.graph import Port
from crosstensor._runtime import registry

_ANSWER = "crosstensor-check:"
# A zip archive with a password, or with an unknown compression, gives a RuntimeError.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, TokenError)
# What a free length is taken to be on the first axis, which is mostly the batch, and elsewhere.
_FIRST_LENGTH = 1
_OTHER_LENGTH = 32
_MOST_LATER_CALLS = 5
_SECONDS_FOR_LATER_CALLS = 1


def run(options: argparse.Namespace) -> int:
    """Print the report. The status is 1 if a backend fails or differs, and 2 for bad input."""
    from crosstensor._readers.onnx.sources import read

    try:
        named = options.backends.split(",") if options.backends else registry.available_backends()
        backends = [registry.installed_name(name) for name in named]
        graph, missing = read(options.file)
        _print_ports(graph.inputs, graph.outputs)
        _say(f"unsupported: {', '.join(missing) or 'nothing'}")
        if missing:
            return 1
        inputs = _inputs(graph.inputs, options)
    except (xt.Error, OSError, ValueError, MemoryError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    del graph  # Each backend's process loads the model anew, and needs the memory.
    shapes = ", ".join(f"{name} {x.shape}" for name, x in inputs.items())
    _say(f"run with: {shapes or 'no inputs'}")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "inputs"), *inputs.values())
        return _compare(backends, Path(folder), options)


def _say(line: str) -> None:
    """Print a line, spelling out any character of the file's that would steer a terminal."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), flush=True)


def _print_ports(inputs: Sequence[Port], outputs: Sequence[Port]) -> None:
    width = max(len(port.name) for port in (*inputs, *outputs))
    for title, ports in (("inputs", inputs), ("outputs", outputs)):
        print(f"{title}:")
        for name, dtype, shape, kind in ports:
            what = dtype.name if dtype else kind
            _say(f"  {name:{width}}  {what:8}  {_spelled(shape)}")


def _spelled(shape: Sequence[int | str | None] | None) -> str:
    if shape is None:
        return ""
    lengths = ["?" if length is None else str(length) for length in shape]
    return f"[{', '.join(lengths)}]"


def _given(path: Path, names: Sequence[str]) -> dict[str, HostArray]:
    """Read the file of --inputs."""
    advice = f"write it with np.savez, under names among {list(names)}"
    try:
        with path.open("rb") as file, NpzFile(file) as arrays:
            given = dict(arrays)
    except _DAMAGE as error:
        raise ValueError(f"{path} is no whole .npz file of numbers ({error}); {advice}") from None
    if not given:
        raise ValueError(f"{path} holds no arrays; {advice}")
    for name, x in given.items():
        if name not in names:
            raise ValueError(f"{path} holds {name!r}, which is no input of the model; {advice}")
        if not isinstance(x, np.ndarray):
            raise ValueError(f"{name!r} in {path} is no array; {advice}")
    return given


def _inputs(ports: Sequence[Port], options: argparse.Namespace) -> dict[str, HostArray]:
    """Return an array for each input: the one in the file of --inputs, or else a drawn one."""
    lengths = _chosen_lengths(ports, options.length)
    given = {}
    if options.inputs is not None:
        given = _given(options.inputs, [port.name for port in ports])

    generator = np.random.default_rng(options.seed)
    inputs = {}
    for name, dtype, declared, kind in ports:
        if name in given:
            inputs[name] = given[name]
        elif dtype is None or declared is None:
            raise ValueError(f"input {name!r} is a {kind} of no known shape; give it in --inputs")
        else:
            inputs[name] = _drawn(generator, dtype, _shape_for(declared, lengths))
    return inputs


def _chosen_lengths(ports: Sequence[Port], assignments: Sequence[str]) -> dict[str, int]:
    """Read the options --length."""
    free = {length for port in ports for length in port.shape or () if isinstance(length, str)}
    lengths = {}
    for assignment in assignments:
        name, _, number = assignment.rpartition("=")
        if name not in free or not number.isdecimal():
            raise ValueError(f"--length takes NAME=N; use a name among {sorted(free)}")
        lengths[name] = int(number)
    return lengths


def _shape_for(declared: Sequence[int | str | None], lengths: dict[str, int]) -> list[int]:
    """Fill in a shape's free lengths. One with a name is entered in `lengths`, for other inputs."""
    shape = []
    for axis, length in enumerate(declared):
        usual = _FIRST_LENGTH if axis == 0 else _OTHER_LENGTH
        if isinstance(length, str):
            shape.append(lengths.setdefault(length, usual))
        elif length is None:
            shape.append(usual)
        else:
            shape.append(length)
    return shape


def _drawn(generator: np.random.Generator, dtype: xt.DType, shape: list[int]) -> HostArray:
    check_fits(shape, 8)
    values: HostArray
    if dtype.kind == "float":
        values = generator.standard_normal(shape)  # The model casts these doubles to its own float.
    else:
        # Zeros and ones are valid as masks, and as indices into almost any table.
        values = generator.integers(0, 2, shape).astype(dtype.name)
    # A lone number is often a scale or a count, for which 1 is safe.
    return values if values.size > 1 else np.ones(shape, values.dtype)


def _compare(backends: Sequence[str], folder: Path, options: argparse.Namespace) -> int:
    """Print a row for each backend, and return the status. The first that runs is the reference."""
    width = max(map(len, [*backends, "backend"]))
    print(f"\n{'backend':{width}}  {'first call':>11}  {'later calls':>11}  difference")
    reference_backend = None
    reference: list[HostArray] = []
    status = 0
    for backend in backends:
        answer = _in_own_process(backend, folder, options)
        if isinstance(answer, str):
            _say(f"{backend:{width}}  failed: {answer}")
            status = 1
            continue
        with np.load(folder / "outputs.npz") as stored:
            outputs = list(stored.values())

        if reference_backend is None:
            reference_backend = backend
            reference = outputs
            verdict = "the reference"
        elif (difference := _difference(outputs, reference)) <= options.tolerance:
            verdict = f"{difference:.1e}  agrees with {reference_backend}"
        else:
            verdict = f"{difference:.1e}  DIFFERS from {reference_backend}"
            status = 1
        times = "  ".join(f"{1000 * seconds:8.1f} ms" for seconds in answer)
        _say(f"{backend:{width}}  {times}  {verdict}")
    return status


def _difference(outputs: Sequence[HostArray], reference: Sequence[HostArray]) -> float:
    """Return the largest error in any output, relative to that output's largest value or to 1."""
    if [x.shape for x in outputs] != [x.shape for x in reference]:
        return np.inf
    worst = 0.0
    for found, expected in zip(outputs, reference, strict=True):
        is_same = (found == expected) | (np.isnan(found) & np.isnan(expected))
        with np.errstate(invalid="ignore"):
            errors = np.where(is_same, 0, abs(found - expected))
        errors = np.where(np.isnan(errors), np.inf, errors)  # Only one of the two is NaN there.
        scale = abs(expected[np.isfinite(expected)]).max(initial=1)
        worst = max(worst, errors.max(initial=0) / scale)
    return worst


def _in_own_process(backend: str, folder: Path, options: argparse.Namespace) -> Any:
    """Return a backend's times or its error, from its own process, as a framework can abort."""
    code = "import sys; from crosstensor._cli.check import measure; measure(*sys.argv[1:])"
    command = [sys.executable, "-c", code, backend, options.file, folder, str(options.seed)]
    try:
        child = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=options.timeout
        )
    except subprocess.TimeoutExpired:
        return f"it did not finish in {options.timeout:g} seconds; raise --timeout"
    _, answered, answer = child.stdout.rpartition(_ANSWER)
    if answered:
        return json.loads(answer.splitlines()[0])
    last_words = child.stderr.strip().rpartition("\n")[2]
    return f"its process ended with status {child.returncode} {last_words}"


def measure(backend: str, file: str, folder: str, seed: str) -> None:
    """Run a model, save its outputs, and print its times or its error for `_in_own_process`."""
    answer: list[float] | str
    try:
        answer = _timed(backend, file, Path(folder), int(seed))
    except Exception as error:  # Whatever a framework raises belongs in the report.
        answer = " ".join(f"{type(error).__name__}: {error}".split())
    print(_ANSWER + json.dumps(answer), flush=True)


def _timed(backend: str, file: str, folder: Path, seed: int) -> list[float]:
    """Save a model's outputs, and return the seconds of its first call and its best later one."""
    model = xt.onnx.load(file)
    arrays = []
    with np.load(folder / "inputs.npz") as stored:
        for port, x in zip(model.inputs, stored.values(), strict=True):
            arrays.append(xt.astype(x, port.dtype) if port.dtype and x.dtype.kind == "f" else x)
    weights, inputs = xt.to((model.weights, arrays), backend)
    has_input_named_key = any(port.name == "key" for port in model.inputs)
    options = {} if has_input_named_key else {"key": xt.random.key(seed)}

    def call() -> tuple[list[HostArray], float]:
        start = time.perf_counter()
        with xt.use(backend):
            outputs = xt.to(xt.tree.leaves(model(weights, *inputs, **options)), "numpy")
        return outputs, time.perf_counter() - start

    _, first = call()
    later: list[float] = []
    while len(later) < _MOST_LATER_CALLS and sum(later) < _SECONDS_FOR_LATER_CALLS:
        outputs, seconds = call()
        later.append(seconds)
    widest = [x.astype(complex if x.dtype.kind == "c" else float) for x in outputs]
    np.savez(folder / "outputs", *widest)
    return [first, min(later)]
