"""What `xt.jit` gains with another framework's compiler, and what a call of it costs.

    python benchmarks/compilers.py [formulas] [recurrence] [calls]

`formulas` needs numexpr, from the dependency group `peers`.
"""

import sys
from functools import partial

import numpy as np

import crosstensor as xt
from timing import finished, interleaved, print_table, within

FORMULAS = (
    "2*a + 3*b*b - a*b",
    "((0.25*a + 0.75)*a - 1.5)*a - 2",
    "where(a > b, a - b, 0.5*(a + b))",
    "sqrt(a*a + b*b)",
    "exp(-a*a) * tanh(b) + sqrt(a)",
    "1 / (1 + exp(-(a*b + 1)))",
    "sin(a)**2 + cos(b)**2",
    "sum(a*b)",
)
STEPS = 1000


def formula_rows(length: int, dtype: str):
    import numexpr

    random = np.random.default_rng(0)
    a, b = random.random((2, length)).astype(dtype)
    for text in FORMULAS:
        function = eval(f"lambda a, b: {text}", dict(vars(np)))
        compiled = xt.jit(xt.portable(function), backend="jax")
        expected = function(a, b)
        found = compiled(a, b)
        assert found.dtype == expected.dtype
        np.testing.assert_allclose(found, expected, 1e-4, 1e-5)
        calls = {
            "xt.jit": partial(compiled, a, b),
            "NumPy": partial(function, a, b),
            "numexpr": partial(numexpr.evaluate, text, {"a": a, "b": b}),
        }
        times = interleaved(calls, rounds=5, warm_up=1)
        ours = times.pop("xt.jit")
        yield f"`{text}`", f"{ours * 1e3:.2f}", *[f"{each / ours:.1f}" for each in times.values()]


def formulas() -> None:
    for length, dtype in [(4_000_000, "float64"), (4_000_000, "float32"), (10_000, "float64")]:
        header = [f"{length:,} of {dtype}", "ms with JAX", "NumPy takes", "numexpr takes"]
        print_table(header, formula_rows(length, dtype))


def by_scan(w, xs):
    def step(h, x):
        h = xt.tanh(xt.add(xt.matmul(h, w), x))
        return h, h

    return xt.scan(step, xt.zeros_like(xs[0]), xs)[1]


def recurrence_rows():
    import torch

    def by_loop(w, xs):
        h = torch.zeros_like(xs[0])
        states = []
        for x in xs:
            h = torch.tanh(h @ w + x)
            states.append(h)
        return torch.stack(states)

    def gradient(function, w, xs):
        return torch.autograd.grad(function(w, xs).square().sum(), w)[0]

    functions = {"loop": by_loop, "jax": xt.jit(by_scan, backend="jax"), "torch": xt.jit(by_scan)}
    for shape in [(16,), (8, 32), (32, 128)]:
        w = torch.randn(shape[-1], shape[-1]) / (2 * shape[-1] ** 0.5)
        xs = torch.randn(STEPS, *shape)
        trained = w.clone().requires_grad_()
        passes = {
            "forward": {name: partial(f, w, xs) for name, f in functions.items()},
            "gradient": {name: partial(gradient, f, trained, xs) for name, f in functions.items()},
        }
        for what, calls in passes.items():
            expected = calls["loop"]()
            for call in calls.values():
                torch.testing.assert_close(
                    call(), expected, rtol=0, atol=1e-4 * expected.abs().max()
                )
            times = interleaved(calls, rounds=7, warm_up=1)
            loop = times.pop("loop")
            yield shape, what, f"{loop * 1e3:.1f}", *[f"{loop / t:.1f}" for t in times.values()]


def recurrence() -> None:
    header = [f"state, {STEPS} steps", "pass", "ms of torch's loop", "JAX gains", "torch gains"]
    print_table(header, recurrence_rows())


def doubled(x):
    return x + x


def each_doubled(weights):
    return {name: w + w for name, w in weights.items()}


def stepped(x, rate):
    return x - rate * x


def call_rows():
    import jax
    import tensorflow as tf
    import torch

    compilers = {"jax": jax.jit, "torch": torch.compile, "tensorflow": tf.function}
    for backend, native in compilers.items():
        with xt.use(backend):
            x = xt.ones((8, 8))
            weights = {f"w{i}": xt.ones((8, 8)) for i in range(100)}
        cases = {
            "1 tensor": (doubled, x),
            "100 tensors": (each_doubled, weights),
            "a tensor and a number": (stepped, x, 0.5),
        }
        for case, (function, *args) in cases.items():
            calls = {
                "native": partial(native(function), *args),
                "xt.jit": partial(xt.jit(function), *args),
            }
            for call in calls.values():
                finished(call())
            times = within(1, calls, seconds=0.003)
            ratio = times["xt.jit"] / times["native"]
            yield backend, case, f"{times['native'] * 1e6:.1f}", f"{ratio:.2f}"


def calls() -> None:
    print_table(["backend", "arguments", "µs of its own call", "xt.jit takes"], call_rows())


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (formulas, recurrence, calls)}
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen]()
