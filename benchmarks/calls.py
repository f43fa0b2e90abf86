"""What a call costs beside the framework's own function, and beside the other portable layers.

python benchmarks/calls.py [BACKEND ...]
"""

import os
import sys
from importlib import import_module

import numpy as np

import crosstensor as xt
from timing import finished, in_own_process, interleaved, print_table

CALLS = ("exp", "add", "swapaxes", "sum", "reshape")
COMMON = (
    "lib.exp(x)",
    "lib.add(x, x)",
    "lib.swapaxes(x, 0, 1)",
    "lib.sum(x)",
    "lib.reshape(x, (6, 4))",
)
SPELLED = {  # Where a framework's spelling of a call is not the common one.
    "tensorflow": {"swapaxes": "lib.transpose(x, (1, 0, 2))", "sum": "lib.reduce_sum(x)"},
    "paddle": {"swapaxes": "lib.transpose(x, (1, 0, 2))"},
}
MODULES = {"jax": "jax.numpy", "mxnet": "mxnet.ndarray", "pytensor": "pytensor.tensor"}


def contenders(backend: str, x: object) -> dict[str, dict]:
    """Return each library's form of the five calls, as functions without arguments."""
    import array_api_compat
    import autoray
    import eagerpy
    import tensorly

    def compiled(lib: object, spelled: dict[str, str], x: object = x) -> dict:
        sources = dict(zip(CALLS, COMMON, strict=True)) | spelled
        return {call: eval(f"lambda: {sources[call]}", {"lib": lib, "x": x}) for call in CALLS}

    def rewritten(old: str, new: str) -> dict[str, str]:
        return {call: source.replace(old, new) for call, source in zip(CALLS, COMMON, strict=True)}

    found = {
        "native": compiled(import_module(MODULES.get(backend, backend)), SPELLED.get(backend, {})),
        "crosstensor": compiled(xt, {}),
        "autoray": compiled(
            autoray,
            {c: s.replace(f"{c}(", f"do('{c}', ") for c, s in zip(CALLS, COMMON, strict=True)},
        ),
        "array-api-compat": compiled(
            array_api_compat,
            rewritten("lib.", "lib.array_namespace(x).")
            | {"swapaxes": "lib.array_namespace(x).permute_dims(x, (1, 0, 2))"},
        ),
    }
    if backend in ("numpy", "torch", "jax", "tensorflow"):
        # eagerpy is timed on a tensor that is wrapped already, which is its best case.
        found["eagerpy"] = compiled(
            eagerpy,
            {"add": "x + x", "swapaxes": "lib.transpose(x, (1, 0, 2))"},
            eagerpy.astensor(x),
        )
        os.environ["KERAS_BACKEND"] = backend
        found["keras.ops"] = compiled(import_module("keras").ops, {})
    if backend not in ("mxnet", "pytensor"):
        tensorly.set_backend({"torch": "pytorch"}.get(backend, backend))
        found["tensorly"] = compiled(
            tensorly, {"add": "lib.add(x, x)", "swapaxes": "lib.transpose(x, (1, 0, 2))"}
        )
    return found


def runs(call) -> bool:
    try:
        call()
    except Exception:
        return False
    return True


def small(backend: str) -> None:
    libraries = contenders(backend, xt.to(np.ones((2, 3, 4), "float32"), backend))
    times = {
        call: interleaved(
            {name: forms[call] for name, forms in libraries.items() if runs(forms[call])}, rounds=41
        )
        for call in CALLS
    }
    rows = []
    for name in libraries:
        cells = [f"{times[call][name] * 1e6:.2f}" if name in times[call] else "" for call in CALLS]
        if all(cells):
            added = sum(times[call][name] - times[call]["native"] for call in CALLS)
            rows.append([name, *cells, f"{added * 1e6:.2f}"])
        elif any(cells):
            rows.append([name, *cells, ""])
    print_table([f"{backend}, µs", *CALLS, "added to all five"], rows)


def large(backend: str) -> None:
    libraries = contenders(backend, xt.to(np.ones((256, 256, 256), "float32"), backend))
    ratios = []
    for call in ("exp", "add", "sum"):
        forms = {
            name: (lambda f=libraries[name][call]: finished(f()))
            for name in ("native", "crosstensor")
        }
        times = interleaved(forms, rounds=60)
        ratios.append(f"{times['crosstensor'] / times['native']:.3f}")
    print_table([f"{backend}, 16M elements", "exp", "add", "sum"], [["times native", *ratios]])


if __name__ == "__main__":
    backends = sys.argv[1:] or xt.available_backends()
    if len(backends) > 1:  # Keras and tensorly pick their backend once.
        for backend in backends:
            print(in_own_process(backend), end="", flush=True)
    else:
        small(backends[0])
        if backends[0] != "pytensor":  # There a call only adds a node to a graph.
            large(backends[0])
