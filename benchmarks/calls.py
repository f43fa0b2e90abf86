"""What a call costs beside the framework's own function, and beside the other portable layers.

python benchmarks/calls.py [PART ...] [BACKEND ...] [--only PATTERN,...] [--quick] [--no-peers]

small     (8, 8) tensors, where the cost is the Python around the kernel
large     a million elements, where it is the number of passes
lopsided  a few elements out of a million, and factorisations of (100, 100)
shapes    a new shape on every call, and the memory that a million of those leave
kernels   how many kernels a call launches on torch
compiled  an example under each compiler

The calls are listed in call_table/rows.py.
"""

import argparse
import gc
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import import_module
from itertools import islice
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import crosstensor as xt
from call_table import NATIVE, operands, rows
from call_table.operands import Operands
from call_table.peers import offered, peers_on
from call_table.spelling import CROSSTENSOR, Form
from timing import (
    finished,
    in_own_process,
    interleaved,
    print_table,
    record,
    relative_to_first,
    resident,
    within,
)

MICROSECOND = 1e-6


def matches(call: str, pattern: str) -> bool:
    """Say whether a pattern names a row's function, with or without its module."""
    if pattern == "basic":
        return call in rows.BASIC
    function = rows.function_of(call)
    return fnmatchcase(function, pattern) or fnmatchcase(function, f"*.{pattern}")


@dataclass(frozen=True)
class Run:
    """What the command line asks of one backend."""

    backend: str
    only: list[str]
    quick: bool
    with_peers: bool

    def chosen(self, calls: Iterable[str]) -> list[str]:
        """Return the rows that are asked for, and that the framework has a counterpart of."""
        native = NATIVE[self.backend]
        return [call for call in calls if self.asks_for(call) and not native.why_not(call)]

    def asks_for(self, call: str) -> bool:
        return any(matches(call, pattern) for pattern in self.only)

    def forms(self, call: str, tensors: Operands) -> dict[str, Form]:
        spellings = {"native": NATIVE[self.backend], "crosstensor": CROSSTENSOR}
        return {name: spelling.form(call, tensors) for name, spelling in spellings.items()}

    def budget(self, seconds: float) -> float:
        return seconds / 4 if self.quick else seconds

    def settle(self) -> None:
        """Empty MXNet's queue, so that no contender pays for the one before."""
        if self.backend == "mxnet":
            import_module("mxnet").nd.waitall()


@dataclass(frozen=True)
class Cost:
    call: str
    seconds: dict[str, float]

    @property
    def native(self) -> float:
        return self.seconds["native"]

    def ratio(self, library: str = "crosstensor") -> float:
        return self.seconds[library] / self.native

    def is_excessive(self) -> bool:
        return self.ratio() > 4 and self.seconds["crosstensor"] - self.native > 20 * MICROSECOND


def tabulate(title: str, costs: Iterable[Cost], peers: Iterable[str] = ()) -> list[Cost]:
    """Print each cost as soon as it is measured, and return them all."""
    libraries, seen = ["crosstensor", *peers], []

    def lines() -> Iterator[list[str]]:
        for cost in costs:
            seen.append(cost)
            ratios = [f"{cost.ratio(n):.2f}" if n in cost.seconds else "" for n in libraries]
            yield [f"`{cost.call}`", f"{cost.native / MICROSECOND:.2f}", *ratios]

    print_table([f"{title}: times native", "native, µs", *libraries], lines())
    return seen


def mean(costs: Iterable[Cost], library: str = "crosstensor") -> float:
    return geometric_mean(cost.ratio(library) for cost in costs)


def summarize(title: str, groups: dict[str, list[Cost]]) -> None:
    """Print each group's mean, and that of the rows beyond the standard apart."""
    lines = []
    for name, costs in groups.items():
        for title_of_part, is_beyond in ((name, False), (f"{name}, beyond the standard", True)):
            if part := [cost for cost in costs if (cost.call in rows.SCIENTIFIC) == is_beyond]:
                lines.append([title_of_part, len(part), f"{mean(part):.2f}"])
    print_table([f"{title}: geometric mean", "calls", "times native"], lines)


def single_out(title: str, costs: list[Cost]) -> None:
    if costs:
        tabulate(title, sorted(costs, key=Cost.ratio, reverse=True))
    else:
        print(f"\n{title}: none.")


def small(run: Run) -> None:
    tensors = Operands(run.backend, operands.SMALL)
    peers = peers_on(run.backend) if run.with_peers else {}

    def measure(call: str) -> Cost:
        theirs = {name: offered(peer, call, tensors) for name, peer in peers.items()}
        forms = run.forms(call, tensors) | {name: form for name, form in theirs.items() if form}
        return Cost(call, within(run.budget(0.08), forms, settle=run.settle))

    title = f"{run.backend}, small"
    costs = tabulate(title, map(measure, run.chosen(rows.CALLS)), peers)
    list_left_out(run)
    basic = [cost for cost in costs if cost.call in rows.BASIC]
    summarize(title, {"every call": costs, "the basic calls": basic})
    shared = {name: [cost for cost in costs if name in cost.seconds] for name in peers}
    means = {name: (mean(each, name), mean(each)) for name, each in shared.items() if each}
    if means:
        print_table(
            [f"{title}: peer", "calls offered", "its mean", "crosstensor's, on those"],
            [[name, len(shared[name]), *(f"{m:.2f}" for m in means[name])] for name in means],
        )
        record(run.backend, {"crosstensor": mean(costs), "peers": means})


def list_left_out(run: Run) -> None:
    functions: dict[str, dict[str, None]] = {}
    for call in filter(run.asks_for, rows.CALLS):
        if reason := NATIVE[run.backend].why_not(call):
            functions.setdefault(reason, {})[rows.function_of(call)] = None
    if functions:
        lines = [[", ".join(names), reason] for reason, names in functions.items()]
        print_table([f"{run.backend}: no counterpart", "why"], lines)


def waited_for(run: Run, calls: list[str], size: operands.Size) -> Iterator[Cost]:
    tensors = Operands(run.backend, size)
    for call in run.chosen(calls):
        forms = {name: (lambda f=f: finished(f())) for name, f in run.forms(call, tensors).items()}
        yield Cost(call, within(run.budget(0.25), forms, seconds=0.001))


def large(run: Run) -> None:
    if run.backend == "pytensor":  # There a call only adds a node to a graph.
        return
    title = f"{run.backend}, large"
    costs = tabulate(title, waited_for(run, rows.CALLS, operands.LARGE))
    long = [cost for cost in costs if cost.native >= 50 * MICROSECOND]
    single_out(f"{title}, above 2", [cost for cost in long if cost.ratio() > 2])
    single_out(
        f"{title}, natively under 50 µs, but above 4 and 20 µs over",
        [cost for cost in costs if cost not in long and cost.is_excessive()],
    )
    summarize(title, {"natively 50 µs or more": long})


def lopsided(run: Run) -> None:
    if run.backend == "pytensor":
        return
    title, calls = f"{run.backend}, lopsided", [*rows.LOPSIDED, *rows.FACTORISATIONS]
    costs = tabulate(title, waited_for(run, calls, operands.LOPSIDED))
    single_out(f"{title}, above 4 and 20 µs over", list(filter(Cost.is_excessive, costs)))


def shapes(run: Run) -> None:
    """Time each row once on each of a series of shapes, none of which it has met."""
    # JAX compiles for each shape, so few fit, and neither side may use what the other compiled.
    compiles = run.backend == "jax"
    sides = range(10, 14 if compiles else 22 if run.quick else 42, 2)
    known = Operands(run.backend, operands.SMALL)
    series = [Operands(run.backend, operands.small(side)) for side in sides]

    def once(form: Form) -> float:
        if compiles:
            import_module("jax").clear_caches()
        start = time.perf_counter()
        form()
        seconds = time.perf_counter() - start
        run.settle()
        return seconds

    def measure(call: str) -> Cost:
        for form in run.forms(call, known).values():
            finished(form())
        turns = [list(run.forms(call, tensors).items()) for tensors in series]
        for turn in turns[::2]:  # Whichever goes first brings the operands into the cache.
            turn.reverse()
        rounds = [{name: once(form) for name, form in turn} for turn in turns]
        return Cost(call, relative_to_first(["native", "crosstensor"], rounds))

    title = f"{run.backend}, new shapes"
    summarize(title, {"every call": tabulate(title, map(measure, run.chosen(rows.CALLS)))})
    if run.backend == "numpy" and run.only == ["*"]:
        memory_over_new_shapes(100_000 if run.quick else 1_000_000)


def memory_over_new_shapes(count: int) -> None:
    """Print how memory grows while each of `count` calls meets a shape that none met before."""
    calls: list[Callable[[np.ndarray], object]] = [
        lambda x: xt.add(x, x),
        lambda x: xt.multiply(x, float(x.size)),
        lambda x: xt.sum(x, axis=-1),
        lambda x: xt.reshape(x, x.shape[::-1]),
        lambda x: xt.broadcast_to(x, (2, *x.shape)),
        lambda x: xt.concat([x, x]),
        lambda x: xt.getitem(x, (..., slice(x.size))),
        lambda x: xt.zeros(x.shape, like=x),
        lambda x: xt.nn.softmax(x, -1),
    ]
    new_shapes, sizes, step = enumerate(shapes_within(rank=10, elements=500)), [], count // 10
    for _ in range(10):
        for number, shape in islice(new_shapes, step):
            calls[number % len(calls)](np.ones(shape, "float32"))
        gc.collect()
        sizes.append([number + 1, resident() / 2**20])
    print_table(
        ["numpy, calls on new shapes", "resident, MiB"], [[n, f"{m:.1f}"] for n, m in sizes]
    )
    # A bounded cache may fill at first. A leak of 4 bytes a call would pass this mark.
    growth = sizes[-1][1] - sizes[4][1]
    print(
        f"\nMemory {'is level' if growth < 2 else 'GROWS'}: {growth:+.1f} MiB in the second half."
    )


def shapes_within(rank: int, elements: int) -> Iterator[tuple[int, ...]]:
    """Yield each shape of a rank that has at most so many elements."""
    if not rank:
        yield ()
        return
    for length in range(1, elements + 1):
        for rest in shapes_within(rank - 1, elements // length):
            yield (length, *rest)


def kernels(run: Run) -> None:
    """Count the operators that a call hands to torch, less the views, which launch nothing."""
    if run.backend != "torch":
        return
    from torch.utils._python_dispatch import TorchDispatchMode

    class Launches(TorchDispatchMode):
        def __init__(self) -> None:
            super().__init__()
            self.names: list[str] = []

        def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
            if not operator.is_view:
                self.names.append(operator.overloadpacket.__name__)
            return operator(*args, **kwargs or {})

    def launched(form: Form) -> list[str]:
        form()
        with Launches() as launches:
            form()
        return launches.names

    tensors, lines = Operands("torch", operands.SMALL), []
    for call in run.chosen(rows.COUNTED if run.only == ["*"] else rows.CALLS + rows.LOPSIDED):
        native, ours = map(launched, run.forms(call, tensors).values())
        lines.append([f"`{call}`", len(native), len(ours), " ".join(ours)])
    print_table(["torch, kernels launched", "native", "crosstensor", "which"], lines)


def compiled(run: Run) -> None:
    """Time the photo example's function beside the same steps in the framework's own words."""
    backend = run.backend
    if backend not in ("torch", "jax", "tensorflow"):
        return
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    from preprocess_photo import MEAN_B, MEAN_G, MEAN_R, preprocess

    module, lib = import_module(backend), import_module({"jax": "jax.numpy"}.get(backend, backend))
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


PARTS = {part.__name__: part for part in (small, large, lopsided, shapes, kernels, compiled)}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", help="parts and backends; all of either by default")
    parser.add_argument("--only", default="*", help="functions, as in sum,svd,nn.conv*; or basic")
    parser.add_argument("--quick", action="store_true", help="fewer rounds, and no peers")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - {*PARTS, *NATIVE}:
        parser.error(f"no part or backend is called {', '.join(sorted(unknown))}")
    for pattern in options.only.split(","):
        if not any(matches(call, pattern) for call in rows.CALLS):
            parser.error(f"no row matches {pattern}")

    parts = [name for name in options.names if name not in NATIVE] or list(PARTS)
    backends = [name for name in options.names if name in NATIVE] or list(NATIVE)
    if len(backends) > 1:  # Keras and tensorly pick their backend once.
        flags = ["--quick"] * options.quick + ["--no-peers"] * options.no_peers
        for backend in backends:
            output = in_own_process(*parts, backend, "--only", options.only, *flags)
            print(output, end="", flush=True)
        return
    with_peers = not (options.quick or options.no_peers)
    for name in parts:
        xt.namespace(backends[0])  # MXNet needs this to be imported at all.
        PARTS[name](Run(backends[0], options.only.split(","), options.quick, with_peers))


if __name__ == "__main__":
    main()
