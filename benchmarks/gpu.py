"""Run every GPU test and timing, with the frameworks that this machine already has.

python benchmarks/gpu.py [timings] [tests] [conformance]

It needs pytest, pytest-xdist, Hypothesis and the library's own requirements, and installs nothing.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path
from statistics import geometric_mean

from timing import finished, interleaved, print_table

ROOT = Path(__file__).parents[1]
SOURCES = [str(ROOT / "core"), str(ROOT / "adapters")]
WITH_GPUS = ("torch", "jax", "tensorflow", "paddle", "mxnet", "cupy")
MIB = 2**20
CALLS_IN_A_ROW = 20


def run(*arguments: str, **options) -> subprocess.CompletedProcess:
    environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    environment["PYTHONPATH"] = os.pathsep.join([*SOURCES, os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, check=False, **options)


def has_gpu(backend: str) -> bool:
    code = f"import crosstensor as xt; xt.set_backend('{backend}'); xt.ones(1, device='gpu')"
    return run("-c", code, capture_output=True).returncode == 0


def time_calls(backend: str) -> None:
    """Time the commonest calls on a million elements, each until its result is there."""
    import crosstensor as xt
    from call_table import NATIVE
    from call_table.operands import LARGE, Operands
    from call_table.rows import BASIC
    from call_table.spelling import CROSSTENSOR

    native = NATIVE.get(backend) or replace(NATIVE["numpy"], modules={"np": "cupy"})
    given = Operands(backend, LARGE)
    operands = xt.to({name: given[name] for name in ("x", "y", "mask")}, "gpu")

    def waiting(form):
        def repeated():
            for _ in range(CALLS_IN_A_ROW):
                result = form()
            return xt.to(xt.any(result), "numpy")

        return repeated

    rows, ratios = [], []
    for call in BASIC:
        spellings = {"own": native, "ours": CROSSTENSOR}
        times = interleaved(
            {name: waiting(s.form(call, operands)) for name, s in spellings.items()}
        )
        ratios.append(times["ours"] / times["own"])
        rows.append(
            [f"`{call}`", f"{times['own'] / CALLS_IN_A_ROW * 1e6:.1f}", f"{ratios[-1]:.2f}"]
        )
    rows.append(["geometric mean", "", f"{geometric_mean(ratios):.2f}"])
    print_table([backend, "native, µs", "times native"], rows)


def time_moves() -> None:
    """Time moves to the GPU and on it, beside the plainest way to make each by hand."""
    import jax
    import numpy as np
    import torch

    import crosstensor as xt

    def synced(result):
        torch.cuda.synchronize()
        return finished(result)

    on_gpu = torch.ones(64 * MIB, device="cuda")
    on_host = np.ones(64 * MIB, "float32")
    small = [np.ones(1024, "float32") for _ in range(500)]
    indices = np.random.default_rng(0).integers(0, 16384, (200_000, 2))
    sparse = xt.sparse.coo(indices, torch.ones(200_000), (16384, 16384))
    pairs = {
        "256 MiB from torch to JAX / `from_dlpack` and a copy": (
            lambda: xt.to(on_gpu, "jax"),
            lambda: jax.numpy.from_dlpack(on_gpu.clone()),
        ),
        "the same with `copy=False` / `from_dlpack`": (
            lambda: xt.to(on_gpu, "jax", copy=False),
            lambda: jax.numpy.from_dlpack(on_gpu),
        ),
        "`to_dense` on the GPU / densifying first": (
            lambda: xt.to_dense(sparse, device="gpu"),
            lambda: sparse.to_dense().cuda(),
        ),
        "256 MiB from the host / `.cuda()`": (
            lambda: xt.to(on_host, "torch", "gpu"),
            lambda: torch.from_numpy(on_host).cuda(),
        ),
        "500 arrays of 4 KiB / one by one": (
            lambda: xt.to(small, "torch", "gpu"),
            lambda: [torch.from_numpy(a).cuda() for a in small],
        ),
    }
    rows = []
    for name, (ours, by_hand) in pairs.items():
        calls = {"ours": lambda f=ours: synced(f()), "by hand": lambda f=by_hand: synced(f())}
        times = interleaved(calls, rounds=5)
        rows.append([name, f"{times['ours'] * 1e3:.2f}", f"{times['ours'] / times['by hand']:.3f}"])
    print_table([torch.cuda.get_device_name(), "ms", "ratio"], rows)


def timings(backends: list[str]) -> bool:
    calls = [f"time_calls({backend!r})" for backend in backends]
    if {"torch", "jax"} <= set(backends):
        calls.append("time_moves()")
    importing = "import sys; sys.path.append('benchmarks'); import gpu"
    return all([run("-c", f"{importing}; gpu.{call}").returncode == 0 for call in calls])


def tests(backends: list[str]) -> bool:
    is_installed = entry_points(group="pytest11", name="crosstensor")
    plugin = [] if is_installed else ["-p", "crosstensor_pytest"]
    chosen = f"--backends=numpy,scipy,{','.join(backends)}"
    options = ["-q", "-rf", "--tb=short", *plugin, chosen]
    # A test of streams needs the GPU to itself.
    alone = run("-m", "pytest", *options, "tests/batching/test_gpu.py")
    files = ["tests/transfer/test_gpu.py", "tests/functions/test_gpu.py"]
    rest = run("-m", "pytest", *options, "--numprocesses=logical", *files)
    return alone.returncode == rest.returncode == 0


def conformance(backends: list[str]) -> bool:
    """Run the suite in a process for each core, since most of its time goes to compiling."""
    sys.path[:0] = SOURCES
    from crosstensor.testing._suite import FUNCTIONS

    cores = os.cpu_count() or 1

    def check(share: int) -> bool:
        functions = ",".join(FUNCTIONS[share::cores])
        arguments = ["conformance", *backends, "--device", "gpu", "--functions", functions]
        result = run("-m", "crosstensor", *arguments, capture_output=True, text=True)
        print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(cores) as pool:
        return all(list(pool.map(check, range(cores))))


PARTS = {part.__name__: part for part in (timings, tests, conformance)}


def main() -> int:
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"no part is called {', '.join(sorted(unknown))}\n\n{__doc__}")
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(has_gpu, WITH_GPUS))
    backends = [backend for backend, answer in zip(WITH_GPUS, answers, strict=True) if answer]
    if not backends:
        sys.exit("no framework here sees a GPU")
    return int(not all([PARTS[name](backends) for name in sys.argv[1:] or PARTS]))


if __name__ == "__main__":
    sys.exit(main())
