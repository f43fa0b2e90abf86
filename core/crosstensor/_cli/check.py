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
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.npyio import NpzFile

import crosstensor as xt
from crosstensor._base.memory import check_fits
from crosstensor._base.typing import HostArray
from crosstensor._runtime import registry

if TYPE_CHECKING:
    from crosstensor.onnx import Port

_ANSWER = "crosstensor-check:"
# A zip archive with a password, or with an unknown compression, gives a RuntimeError.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, TokenError)
_FIRST_LENGTH, _OTHER_LENGTH = 1, 32
"""What a free length is taken to be on the first axis, which is mostly the batch, and elsewhere."""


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
    del graph
    shapes = ", ".join(f"{name} {x.shape}" for name, x in inputs.items())
    _say(f"run with: {shapes or 'no inputs'}")
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "inputs"), *inputs.values())
        return _compare(backends, Path(folder), options)


def _say(line: str) -> None:
    """Print a line, spelling out any character of the file's that would steer a terminal."""
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), flush=True)


def _print_ports(inputs: Sequence["Port"], outputs: Sequence["Port"]) -> None:
    width = max(len(port.name) for port in (*inputs, *outputs))
    for title, ports in (("inputs", inputs), ("outputs", outputs)):
        print(f"{title}:")
        for name, dtype, shape, kind in ports:
            lengths = ", ".join("?" if n is None else str(n) for n in shape or ())
            what = dtype.name if dtype else kind
            _say(f"  {name:{width}}  {what:8}  {'' if shape is None else f'[{lengths}]'}")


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


def _inputs(ports: Sequence["Port"], options: argparse.Namespace) -> dict[str, HostArray]:
    lengths, free = {}, {n for port in ports for n in port.shape or () if isinstance(n, str)}
    for name, _, number in (text.rpartition("=") for text in options.length):
        if name not in free or not number.isdecimal():
            raise ValueError(f"--length takes NAME=N; use a name among {sorted(free)}")
        lengths[name] = int(number)
    given = {} if options.inputs is None else _given(options.inputs, [port.name for port in ports])
    generator, drawn = np.random.default_rng(options.seed), {}
    for name, dtype, declared, kind in ports:
        if name in given:
            drawn[name] = given[name]
            continue
        if dtype is None or declared is None:
            raise ValueError(f"input {name!r} is a {kind} of no known shape; give it in --inputs")
        shape = []
        for axis, n in enumerate(declared):
            usual = _OTHER_LENGTH if axis else _FIRST_LENGTH
            shape.append(
                lengths.setdefault(n, usual) if isinstance(n, str) else usual if n is None else n
            )
        check_fits(shape, 8)
        # Zeros and ones are valid as masks, and as indices into almost any table.
        is_float = dtype.kind == "float"
        values = generator.standard_normal(shape) if is_float else generator.integers(0, 2, shape)
        wide = "float64" if is_float else dtype.name  # The model casts a float to its own.
        drawn[name] = np.asarray(values, wide) if np.size(values) > 1 else np.ones(shape, wide)
    return drawn


def _compare(backends: Sequence[str], folder: Path, options: argparse.Namespace) -> int:
    width, first, status = max(map(len, [*backends, "backend"])), None, 0
    print(f"\n{'backend':{width}}  {'first call':>11}  {'later calls':>11}  difference")
    for backend in backends:
        answer = _in_own_process(backend, folder, options)
        if isinstance(answer, str):
            _say(f"{backend:{width}}  failed: {answer}")
            status = 1
            continue
        with np.load(folder / "outputs.npz") as stored:
            outputs = list(stored.values())
        first = first or (backend, outputs)
        difference = _difference(outputs, first[1])
        verdict = "agrees with" if difference <= options.tolerance else "DIFFERS from"
        status |= not difference <= options.tolerance
        note = "the reference" if outputs is first[1] else f"{difference:.1e}  {verdict} {first[0]}"
        times = "  ".join(f"{1000 * seconds:8.1f} ms" for seconds in answer)
        _say(f"{backend:{width}}  {times}  {note}")
    return status


def _difference(outputs: Sequence[HostArray], reference: Sequence[HostArray]) -> float:
    """Return the largest error in any output, relative to that output's largest value or to 1."""
    if [x.shape for x in outputs] != [x.shape for x in reference]:
        return np.inf
    worst = 0.0
    for x, y in zip(outputs, reference, strict=True):
        with np.errstate(invalid="ignore"):
            errors = np.where((x == y) | (np.isnan(x) & np.isnan(y)), 0, abs(x - y))
        scale = abs(y[np.isfinite(y)]).max(initial=1)
        worst = max(worst, np.where(np.isnan(errors), np.inf, errors).max(initial=0) / scale)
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
    answer: Any = []
    try:
        model = xt.onnx.load(file)
        with np.load(Path(folder, "inputs.npz")) as stored:
            pairs = zip(model.inputs, stored.values(), strict=True)
            arrays = [
                xt.astype(x, p.dtype) if p.dtype and x.dtype.kind == "f" else x for p, x in pairs
            ]
        weights, inputs = xt.to((model.weights, arrays), backend)
        is_taken = any(port.name == "key" for port in model.inputs)
        options = {} if is_taken else {"key": xt.random.key(int(seed))}
        while len(answer) < 2 or (len(answer) < 6 and sum(answer[1:]) < 1):
            start = time.perf_counter()
            with xt.use(backend):
                outputs = xt.to(xt.tree.leaves(model(weights, *inputs, **options)), "numpy")
            answer.append(time.perf_counter() - start)
        wide = [x.astype(complex if x.dtype.kind == "c" else float) for x in outputs]
        np.savez(Path(folder, "outputs"), *wide)
        answer = [answer[0], min(answer[1:])]
    except Exception as error:
        answer = " ".join(f"{type(error).__name__}: {error}".split())
    print(_ANSWER + json.dumps(answer), flush=True)
