"""What each interface beside the plain functions costs, over the framework's own words for the job.

python benchmarks/interfaces.py [PART ...] [BACKEND ...] [--only TEXT] [--quick]

arrays    an Array's members and NumPy's functions, on (8, 8)
large     the same on a million elements
others    the transforms, tree, to, the protocol, the shims, random and a model
"""

import argparse
from collections.abc import Iterator
from pkgutil import resolve_name

import crosstensor as xt
from call_table import interfaces, members, numpy_functions, operands
from call_table.agreement import assert_same_job
from call_table.operands import Operands
from call_table.spelling import Form, Spelling, operands_in
from calls import MICROSECOND, Cost, mean, single_out, tabulate
from timing import finished, in_own_process, print_table, record, within

BACKENDS = tuple(interfaces.MODULES)
ON_ARRAYS = {"members": members.CALLS, "NumPy's functions": numpy_functions.CALLS}


def own_words(backend: str) -> dict[str, str]:
    """Return a framework's source for each row on Arrays that it may have a counterpart of."""
    words = {call: call for call in members.CALLS} | members.SPELLED.get(backend, {})
    if backend == "torch":
        return words | numpy_functions.TORCH
    if backend in ("numpy", "jax"):
        return words | {call: call for call in numpy_functions.CALLS}
    return words


def forms_on_arrays(backend: str, call: str, size: operands.Size) -> dict[str, Form]:
    """Return the framework's form of a row and an Array's. Each may write to its own operands."""
    modules = {"np": "jax.numpy" if backend == "jax" else "numpy", **interfaces.MODULES[backend]}
    if backend == "torch":
        modules["F"] = "torch.nn.functional"
    theirs = Spelling(modules, spelled={call: own_words(backend)[call]})
    ours = Spelling({"np": "numpy"}, spelled={call: call}, prepare=lambda x, source: xt.wrap(x))
    return {
        "native": theirs.form(call, Operands(backend, size)),
        "crosstensor": ours.form(call, Operands(backend, size)),
    }


def has_counterpart(backend: str, call: str) -> bool:
    """Tell whether a framework does the same job. Beside NumPy and torch, few do every one."""
    if call not in own_words(backend):
        return False
    if backend in ("numpy", "torch"):
        return True
    theirs, ours = forms_on_arrays(backend, call, operands.SMALL).values()
    try:
        assert_same_job(call, xt.unwrap(ours()), theirs(), strict=False)
    except Exception:  # Each framework refuses in a way of its own.
        return False
    return True


def on_arrays(
    options: argparse.Namespace, backend: str, size: operands.Size
) -> dict[str, list[Cost]]:
    is_large = size is operands.LARGE

    def costs(calls: list[str]) -> Iterator[Cost]:
        for call in calls:
            if options.only in call and has_counterpart(backend, call):
                forms = forms_on_arrays(backend, call, size)
                if is_large:
                    forms = {name: waiting(form) for name, form in forms.items()}
                yield Cost(call, within(options.budget * (3 if is_large else 1), forms))

    return {name: tabulate(f"{backend}, {name}", costs(calls)) for name, calls in ON_ARRAYS.items()}


def waiting(form: Form) -> Form:
    def run() -> None:
        result = form()
        if isinstance(result, xt.Array):  # To unwrap it would make the next write copy.
            result = result._tensor
        finished(result)

    return run


def summarize(title: str, groups: dict[str, list[Cost]]) -> None:
    rows = [[name, len(costs), f"{mean(costs):.2f}"] for name, costs in groups.items() if costs]
    print_table([f"{title}: geometric mean", "calls", "times native"], rows)
    record(title, {name: mean(costs) for name, costs in groups.items() if costs})


def together(groups: dict[str, list[Cost]], *names: str) -> list[Cost]:
    return [cost for name in names or groups for cost in groups[name]]


def arrays(options: argparse.Namespace, backend: str) -> None:
    groups = on_arrays(options, backend, operands.SMALL)
    summarize(f"{backend}, Arrays", groups | {"all": together(groups)})


def large(options: argparse.Namespace, backend: str) -> None:
    groups = on_arrays(options, backend, operands.LARGE)
    long = {
        name: [c for c in costs if c.native >= 30 * MICROSECOND] for name, costs in groups.items()
    }
    title = f"{backend}, large Arrays"
    single_out(f"{title}, above 3", [cost for cost in together(long) if cost.ratio() > 3])
    summarize(f"{title}, natively 30 µs or more", long | {"all": together(long)})


def prepared(source: str, backend: str) -> Form:
    """Run all of a row's statements but the last, and return that as a function."""
    modules = {"xt": "crosstensor", "np": "numpy", "optree": "optree"} | interfaces.MODULES[backend]
    scope = {alias: resolve_name(module) for alias, module in modules.items()}
    tensors = Operands(backend, operands.SMALL)
    scope |= {name: tensors[name] for name in ("x", "row", *operands_in(source))}
    scope["backend"] = backend
    *steps, last = source.split("; ")
    exec("\n".join([interfaces.PRELUDE, *steps]), scope)
    return eval(f"lambda: {last}", scope)


def others(options: argparse.Namespace, backend: str) -> None:
    def costs(rows: list[interfaces.Row]) -> Iterator[Cost]:
        for row in rows:
            if backend in row.theirs and options.only in row.ours:
                sources = {"native": row.theirs[backend], "crosstensor": row.ours}
                forms = {name: prepared(source, backend) for name, source in sources.items()}
                name = f"{row.names.split()[0]}: {row.ours.split('; ')[-1]}"
                yield Cost(name, within(options.budget, forms))

    with xt.use(backend):
        groups = {
            name: tabulate(f"{backend}, {name}", costs(rows))
            for name, rows in interfaces.GROUPS.items()
        }
    first_four = together(groups, *list(groups)[:4])
    summarize(f"{backend}, others", groups | {"the first four together": first_four})


PARTS = {part.__name__: part for part in (arrays, large, others)}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", help="parts and backends; all of either by default")
    parser.add_argument("--only", default="", help="the rows that have this text")
    parser.add_argument("--quick", action="store_true", help="fewer rounds")
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - {*PARTS, *BACKENDS}:
        parser.error(f"no part or backend is called {', '.join(sorted(unknown))}")
    options.budget = 0.015 if options.quick else 0.06

    parts = [name for name in options.names if name in PARTS] or list(PARTS)
    backends = [name for name in options.names if name in BACKENDS] or BACKENDS
    if len(backends) == 1:
        for name in parts:
            PARTS[name](options, backends[0])
        return
    flags = [f"--only={options.only}", *["--quick"] * options.quick]
    for backend in backends:
        print(in_own_process(*parts, backend, *flags), end="", flush=True)


if __name__ == "__main__":
    main()
