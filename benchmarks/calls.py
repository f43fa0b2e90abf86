"""What a call costs beside the framework's own function, and beside the other portable layers.

python benchmarks/calls.py [small] [large] [compiled] [imports] [BACKEND ...]
"""

import os
import statistics
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np

import crosstensor as xt
from timing import finished, in_own_process, interleaved, print_table, record

CALLS = {
    **{name: f"lib.{name}(x)" for name in ("exp", "tanh", "sqrt", "abs")},
    **{name: f"lib.{name}(x, y)" for name in ("add", "multiply", "maximum", "matmul")},
    "where": "lib.where(mask, x, y)",
    **{name: f"lib.{name}(x)" for name in ("sum", "mean", "max", "argmax")},
    "reshape": "lib.reshape(x, (2, -1))",
    "swapaxes": "lib.swapaxes(x, 0, 1)",
    "concat": "lib.concat([x, y])",
    "stack": "lib.stack([x, y])",
    "clip": "lib.clip(x, 0.25, 0.75)",
    "zeros_like": "lib.zeros_like(x)",
    "tile": "lib.tile(x, (2, 1))",
}
_TRANSPOSE, _CONCATENATE = "lib.transpose(x, (1, 0))", "lib.concatenate([x, y])"
# Where a framework or a peer spells a call in another way.
SPELLED = {
    "tensorflow": {
        **{name: f"lib.reduce_{name}(x)" for name in ("sum", "mean", "max")},
        "argmax": "lib.argmax(lib.reshape(x, (-1,)))",
        "swapaxes": _TRANSPOSE,
        "concat": "lib.concat([x, y], 0)",
        "clip": "lib.clip_by_value(x, 0.25, 0.75)",
    },
    "paddle": {"swapaxes": _TRANSPOSE},
    "mxnet": {
        "matmul": "lib.dot(x, y)",
        "where": "lib.where(zeros_and_ones, x, y)",
        "argmax": "lib.argmax(x.reshape(-1), 0)",
        "concat": "lib.concat(x, y, dim=0)",
        "stack": "lib.stack(x, y)",
    },
    "pytensor": {"multiply": "lib.mul(x, y)", "concat": _CONCATENATE},
    "autoray": {"concat": _CONCATENATE},
    "array-api-compat": {"swapaxes": "lib.permute_dims(x, (1, 0))"},
    "eagerpy": {
        "add": "x + y",
        "multiply": "x * y",
        "swapaxes": _TRANSPOSE,
        "concat": _CONCATENATE,
    },
    "tensorly": {"swapaxes": _TRANSPOSE, "concat": _CONCATENATE},
    "keras.ops": {"concat": _CONCATENATE},
}
MODULES = {"jax": "jax.numpy", "mxnet": "mxnet.ndarray", "pytensor": "pytensor.tensor"}
BACKENDS = ("numpy", "torch", "jax", "tensorflow", "mxnet", "paddle", "pytensor")
WITH_PEERS = BACKENDS[:4]


def contenders(backend: str, side: int, with_peers: bool) -> dict[str, dict]:
    """Return each library's form of the calls that it offers, as functions without arguments."""
    x, y = np.random.default_rng(0).random((2, side, side), "float32")
    operands = {"x": x, "y": y, "mask": x < y, "zeros_and_ones": (x < y).astype("float32")}
    operands = xt.to(operands, backend, copy=True)

    def forms(name: str, lib: object, operands: dict = operands, respell=lambda source: source):
        sources = CALLS | SPELLED.get(name, {})
        calls = {
            call: eval(f"lambda: {respell(source)}", {"lib": lib, **operands})
            for call, source in sources.items()
        }
        return {call: form for call, form in calls.items() if runs(form)}

    found = {
        "native": forms(backend, import_module(MODULES.get(backend, backend))),
        "crosstensor": forms("crosstensor", xt),
    }
    if not with_peers:
        return found
    import array_api_compat
    import autoray
    import eagerpy
    import tensorly

    os.environ["KERAS_BACKEND"] = backend
    tensorly.set_backend({"torch": "pytorch"}.get(backend, backend))
    if backend == "jax":  # tensorly turns it on.
        import_module("jax").config.update("jax_enable_x64", False)
    # eagerpy is timed on tensors that are wrapped already, which is its best case.
    wrapped = {name: eagerpy.astensor(tensor) for name, tensor in operands.items()}
    return found | {
        "autoray": forms("autoray", autoray, respell=through_do),
        "array-api-compat": forms(
            "array-api-compat",
            array_api_compat,
            respell=lambda source: source.replace("lib.", "lib.array_namespace(x)."),
        ),
        "eagerpy": forms("eagerpy", eagerpy, wrapped),
        "tensorly": forms("tensorly", tensorly),
        "keras.ops": forms("keras.ops", import_module("keras").ops),
    }


def through_do(source: str) -> str:
    name, _, arguments = source.removeprefix("lib.").partition("(")
    return f"lib.do({name!r}, {arguments}"


def runs(call) -> bool:
    try:
        call()
    except Exception:
        return False
    return True


def small(backend: str) -> None:
    libraries = contenders(backend, 4, backend in WITH_PEERS)
    ratios: dict[str, dict[str, float]] = {name: {} for name in libraries}
    natives = {}
    for call in CALLS:
        offered = {name: forms[call] for name, forms in libraries.items() if call in forms}
        times = interleaved(offered, rounds=101, seconds=0.0005)
        natives[call] = times["native"]
        for name in offered:
            ratios[name][call] = times[name] / times["native"]
    names = [name for name in list(libraries)[1:] if ratios[name]]
    means = {name: statistics.geometric_mean(ratios[name].values()) for name in names}
    ours = [statistics.geometric_mean(map(ratios["crosstensor"].get, ratios[n])) for n in names]
    rows = [
        [call, f"{natives[call] * 1e6:.2f}"]
        + [f"{ratios[name][call]:.2f}" if call in ratios[name] else "" for name in names]
        for call in CALLS
    ]
    rows.append(["geometric mean", "", *(f"{mean:.2f}" for mean in means.values())])
    rows.append(["crosstensor's, on the same calls", "", *(f"{mean:.2f}" for mean in ours)])
    print_table([f"{backend}, times native", "native, µs", *names], rows)
    record(backend, means)


def large(backend: str) -> None:
    if backend == "pytensor":  # There a call only adds a node to a graph.
        return
    libraries, rows = contenders(backend, 1000, with_peers=False), []
    for call in [call for call in CALLS if call not in ("reshape", "swapaxes")]:
        forms = {name: (lambda f=each[call]: finished(f())) for name, each in libraries.items()}
        forms["control"] = forms["native"]
        times = interleaved(forms, rounds=41 if call == "matmul" else 401, seconds=0.002)
        ratios = [f"{times[name] / times['native']:.2f}" for name in ("crosstensor", "control")]
        rows.append([call, f"{times['native'] * 1e6:.0f}", *ratios])
    header = [f"{backend}, a million elements", "native, µs", "times native", "native again"]
    print_table(header, rows)


def compiled(backend: str) -> None:
    """Time the photo example's function beside the same steps in the framework's own words."""
    if backend not in ("torch", "jax", "tensorflow"):
        return
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    from preprocess_photo import MEAN_B, MEAN_G, MEAN_R, preprocess

    module, lib = import_module(backend), import_module(MODULES.get(backend, backend))
    swapped = {"tensorflow": lambda x: lib.transpose(x, (1, 0, 2, 3))}.get(
        backend, lambda x: lib.swapaxes(x, 0, 1)
    )
    split = lib.chunk if backend == "torch" else lib.split

    def twin(batch):
        r, g, b = split(swapped(batch), 3)
        return swapped(lib.concat([b - MEAN_B, g - MEAN_G, r - MEAN_R], axis=0))

    compiler = getattr(module, {"torch": "compile", "jax": "jit"}.get(backend, "function"))
    rows = []
    for size in (8, 64):
        photos = np.random.default_rng(0).random((size, 3, 224, 224), "float32")
        batch = xt.to(photos, backend, copy=True)
        if backend == "torch":  # Or else the second size would compile for any.
            module.compiler.reset()
        functions = {"twin": compiler(twin), "crosstensor": compiler(preprocess)}
        xt.testing.assert_close(*(function(batch) for function in functions.values()))
        forms = {name: (lambda f=f, x=batch: finished(f(x))) for name, f in functions.items()}
        times = interleaved(forms, rounds=201, seconds=0.002)
        ratio = times["crosstensor"] / times["twin"]
        rows.append([size, f"{times['twin'] * 1e6:.0f}", f"{ratio:.3f}"])
    print_table([f"{backend}, compiled: photos", "twin, µs", "times the twin"], rows)


def imports() -> None:
    def seconds(statement: str) -> float:
        code = f"from time import perf_counter as t; a = t(); {statement}; print(t() - a)"
        return float(subprocess.check_output([sys.executable, "-c", code]))

    statements = ("import numpy", "import crosstensor", "from crosstensor import add")
    rounds = [[seconds(statement) for statement in statements] for _ in range(41)]
    times = list(map(statistics.median, zip(*rounds, strict=True)))
    rows = [
        [s, f"{t * 1e3:.0f}", f"{t / times[0]:.2f}"] for s, t in zip(statements, times, strict=True)
    ]
    print_table(["statement", "ms", "times import numpy"], rows)


if __name__ == "__main__":
    parts = {"small": small, "large": large, "compiled": compiled, "imports": imports}
    chosen = [name for name in sys.argv[1:] if name in parts] or list(parts)
    backends = [name for name in sys.argv[1:] if name not in parts] or BACKENDS
    if "imports" in chosen:
        chosen.remove("imports")
        imports()
    for backend in backends if chosen else ():
        if len(backends) > 1:  # Keras and tensorly pick their backend once.
            print(in_own_process(*chosen, backend), end="", flush=True)
        else:
            for name in chosen:
                parts[name](backend)
