"""Random numbers, loops, long sums and a training step, beside the frameworks' own.

python benchmarks/programs.py [draws] [scans] [sums] [training] [BACKEND ...]
"""

import sys
import time
import timeit
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median

import numpy as np

import crosstensor as xt
from timing import finished, in_own_process, interleaved, print_table

sys.path.append(str(Path(__file__).parent.parent / "examples"))

MANY, SIDE = 2**20, 64
LONG_SHAPES = [(20_000_000, 2), (1_000_003, 3), (1_000_000, 16), (100_000, 256), (10_000, 1000)]
OWN_GENERATORS = {
    "numpy": lambda np, n: np.random.default_rng(0).random(n, "float32"),
    "torch": lambda torch, n: torch.rand(n),
    "jax": lambda jax, n: jax.random.uniform(jax.random.key(0), (n,)),
    "tensorflow": lambda tf, n: tf.random.uniform((n,)),
    "paddle": lambda paddle, n: paddle.rand((n,)),
}


def processor_times(calls):
    """Return the processor seconds per call, of all threads, from interleaved rounds."""
    samples = {name: [] for name in calls}
    for _ in range(16):
        for name, call in calls.items():
            start = time.process_time()
            for _ in range(3):
                finished(call())
            samples[name].append((time.process_time() - start) / 3)
    return {name: median(times[1:]) for name, times in samples.items()}


def draws(backend):
    import jax

    own, key = partial(OWN_GENERATORS[backend], import_module(backend)), xt.random.key(0)
    theirs, ours = jax.random.key(0), partial(xt.random.uniform, key)
    compiled, ones = (
        xt.jit(lambda key: xt.random.uniform(key, MANY)),
        xt.ones(MANY, dtype="float32"),
    )
    times = processor_times(
        {
            "jax": lambda: jax.random.uniform(theirs, (MANY,)),
            "eager": partial(ours, MANY),
            "compiled": partial(compiled, key),
            "own": partial(own, MANY),
            "dropout": lambda: xt.nn.dropout(ones, key=key),
        }
    )
    few = interleaved({"ours": lambda: finished(ours(10)), "own": lambda: finished(own(10))})
    base = times.pop("jax")
    ratios = [f"{each / base:.2f}" for each in times.values()]
    return f"{base * 1e3:.1f} ms", *ratios, *[f"{each * 1e6:.0f} µs" for each in few.values()]


def own_scan(backend, w, length):
    module, first = import_module(backend), np.zeros((SIDE, SIDE), "float32")
    if backend == "jax":
        step = lambda h, x: (module.numpy.tanh(h @ w + x),) * 2
        return module.jit(lambda xs: module.lax.scan(step, first, xs)[1])
    if backend == "tensorflow":
        step = lambda h, x: module.tanh(h @ w + x)
        return module.function(lambda xs: module.scan(step, xs, module.constant(first)))
    pt = import_module("pytensor.tensor")
    xs = pt.tensor(dtype="float32", shape=(length, SIDE, SIDE))
    ys = module.scan(lambda x, h: pt.tanh(h @ w + x), xs, pt.constant(first), return_updates=False)
    run = module.function([xs], ys)
    return lambda given: run(given.data)


def recurrent(length, side):
    """Return a compiled scan as a function of nothing, its weights, and its inputs."""
    random = np.random.default_rng(0)
    w = xt.asarray(random.normal(0, 0.1, (side, side)), dtype="float32")
    xs = xt.asarray(random.normal(size=(length, side, side)), dtype="float32")
    step = lambda h, x: (xt.tanh(xt.add(xt.matmul(h, w), x)),) * 2
    compiled = xt.jit(lambda xs: xt.scan(step, xt.zeros_like(w), xs)[1])
    return lambda: finished(compiled(xs)), w, xs


def compile_time(length):
    run = recurrent(length, 4)[0]
    first, second = timeit.repeat(run, number=1, repeat=2)
    return first - second


def scans(backend):
    compile_time(29)  # This pays for starting the compiler.
    seconds = [f"{min(map(compile_time, (n, n + 1, n + 2))):.2f} s" for n in (30, 3000)]
    ours, w, xs = recurrent(3000, SIDE)
    own = own_scan(backend, w, 3000)
    times = interleaved({"own": lambda: finished(own(xs)), "ours": ours}, 7)
    return *seconds, f"{times['own'] * 1e3:.0f} ms", f"{times['ours'] / times['own']:.2f}"


def sums(backend):
    module = import_module(backend)
    own = module.reduce_sum if backend == "tensorflow" else lambda x, axis: x.sum(axis)
    ratios = []
    for shape in LONG_SHAPES:
        x = xt.asarray(np.random.default_rng(0).random(shape, "float32"))
        calls = {"own": partial(own, x, 0), "ours": partial(xt.sum, x, axis=0)}
        times = interleaved({name: lambda f=f: finished(f()) for name, f in calls.items()})
        ratios.append(f"{times['ours'] / times['own']:.2f}")
    return ratios


def training(backend):
    import train_transformer as example
    from twins import TWINS

    key, rate = xt.random.key(0), xt.asarray(1e-3, dtype="float32")
    weights, lines = example.initial(key), next(example.batches(bytes(range(256)) * 9, key))
    state = weights, xt.tree.map(xt.zeros_like, weights), xt.tree.map(xt.zeros_like, weights)
    unchecked = xt.jit(example.step.__wrapped__, checks=False)
    steps = {"own": TWINS[backend](), "ours": example.step, "unchecked": unchecked}
    run = lambda step: float(step(state, lines, key, rate)[1])
    np.testing.assert_allclose(run(steps["own"]), run(steps["ours"]), rtol=1e-2)
    times = interleaved({name: partial(run, step) for name, step in steps.items()}, 41)
    own = times.pop("own")
    return f"{own * 1e3:.1f} ms", *[f"{each / own:.2f}" for each in times.values()]


PARTS = {
    draws: (
        list(OWN_GENERATORS),
        ["`jax.random`", "eager", "compiled", "own generator", "dropout", "10 numbers", "own"],
    ),
    scans: (
        ["jax", "tensorflow", "pytensor"],
        ["compiling 30 steps", "compiling 3,000", "own loop", "crosstensor"],
    ),
    sums: (list(OWN_GENERATORS), [str(shape) for shape in LONG_SHAPES]),
    training: (["jax", "torch", "tensorflow"], ["twin", "crosstensor", "with checks=False"]),
}


def main() -> None:
    asked = sys.argv[1:]
    if asked[:1] == ["--measure"]:
        xt.set_backend(asked[2])
        print(asked[2], *globals()[asked[1]](asked[2]), sep="\t")
        return
    parts = [part for part in PARTS if part.__name__ in asked] or PARTS
    for part in parts:
        backends, header = PARTS[part]
        if set(asked) & {*OWN_GENERATORS, "pytensor"}:
            backends = [name for name in backends if name in asked]
        reports = (in_own_process("--measure", part.__name__, name) for name in backends)
        print_table(
            [part.__name__, *header], (text.splitlines()[-1].split("\t") for text in reports)
        )


if __name__ == "__main__":
    main()
