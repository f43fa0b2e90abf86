"""Seeded programs of operators, indexing, methods, writes and views, against NumPy.

Each is a list of lines of Python, so that a failure prints as a script.
"""

import random
import re
import warnings

import numpy as np
import pytest

import crosstensor as xt
from arrays import array, assert_same, everywhere
from sampling import one_in

PROGRAMS = {"numpy": 400, "jax": 12, "pytensor": 15, "dask": 25}
ARITHMETIC = ["+", "-", "*", "/", "//", "%", "<", "<=", ">", ">=", "==", "!="]
BITWISE = ["&", "|", "^", "<<", ">>"]
NUMBERS = ["2", "3", "0.5", "4.0", "True", "np.float32(2)", "np.int32(2)", "np.float64(0.25)"]
VIEWS = [
    "{x}.T", "{x}.mT", "{x}.reshape(-1)", "{x}.reshape(2, -1)", "{x}.ravel()", "{x}.squeeze()",
    "{x}.swapaxes(0, -1)", "{x}.transpose(1, 2, 0)", "np.moveaxis({x}, 0, -1)", "np.flip({x}, 0)",
    "np.expand_dims({x}, 1)", "np.split({x}, [1])[1]", "{x}.diagonal()", "{x}.real", "{x}",
    "np.broadcast_to({x}, (2, *{x}.shape))", "{x}.astype({x}.dtype, copy=False)", "np.rot90({x})",
]  # fmt: skip
COPIES = [
    "{x}.copy()", "{x}.flatten()", "{x}.sum()", "{x}.sum(0)", "{x}.max(-1)", "{x}.min(axis=0)",
    "{x}.argmax(0)", "{x}.any(-1)", "{x}.all()", "{x}.cumsum()", "{x}.clip(1, 4)",
    "{x}.round().copy()",  # An old NumPy rounds integers by returning the array itself.
    "{x}.astype('float32')", "{x}.astype('int32')", "{x}.repeat(2, 0)", "{x}.take([0, -1])",
    "-{x}", "+{x}", "abs({x})", "~{x}", "{x} ** 2", "{x} @ {x}.T", "{x}.max(0, keepdims=True)",
]  # fmt: skip


def index(rng, x):
    def entry(n):
        slices = [":", "1:", ":-1", "::2", "::-1", "1:3", "-2::-2"]
        return rng.choice([*slices, *([str(rng.randrange(-n, n))] * 3 if n else [])])

    entries, form = [entry(n) for n in x.shape[: rng.randint(1, 3)]], rng.random()
    if form < 0.15 and entries:
        entries[rng.randrange(len(entries))] = rng.choice(["[0, -1]", "np.array([[1], [0]])"])
    elif form < 0.25 and entries:
        entries = [rng.choice(["[1, 0]", "ids", e]) for e in entries]
    elif form < 0.35:
        return rng.choice(["{x} > 2", "{x} % 2 == 0", "{x}.reshape(len({x}), -1)[:, 0] > 1"])
    elif form < 0.5:
        entries.insert(rng.randint(0, len(entries)), rng.choice(["None", "..."]))
    return ", ".join(entries) or "..."


def line(rng, scope, names):
    x, new = rng.choice(names[-4:] + names), f"v{len(names)}"
    shape = np.shape(scope[x])
    host = f"np.full({shape[-1:]}, 2, {rng.choice(['int32', 'float32'])!r})"
    other = rng.choice([*NUMBERS, host, host, *names[-3:], x])
    operator, at = rng.choice(ARITHMETIC * 2 + BITWISE), index(rng, np.asarray(scope[x]))
    if operator in ("/", "//", "%", "<<", ">>"):  # These keep every value exact.
        other, flipped = rng.choice(["2", "4.0", "np.int32(2)", host]), False
    else:
        flipped = rng.random() < 0.5
    forms = [
        f"{new} = {other} {operator} {x}" if flipped else f"{new} = {x} {operator} {other}",
        f"{new} = {x}[{at}]",
        f"{new} = {rng.choice(VIEWS)}",
        f"{new} = {rng.choice(COPIES)}",
        f"{x}[{at}] = {rng.choice([other, '-1.5', '7'])}",
        f"{x}[{at}] {rng.choice('+-*')}= {rng.choice(['1', '2', f'{x}[{at}]'])}",
        f"{x} {rng.choice('+-*')}= {other}",
    ]
    return rng.choice(forms + forms[1:3]).replace("{x}", x)


def inputs(convert):
    given = {
        "v0": np.arange(24, dtype="float32").reshape(2, 3, 4) / 2 - 3,
        "v1": np.arange(12, dtype="int32").reshape(3, 4) % 5,
        "v2": np.array([True, False, True, True]),
        "ids": np.array([1, 0], "int32"),
    }
    return {"np": np} | {name: convert(x) for name, x in given.items()}


def program(seed):
    """Draw lines that NumPy accepts, and whose results float32 and int32 hold exactly."""
    rng, lines, names = random.Random(seed), [], ["v0", "v1", "v2"]
    scope = inputs(np.copy)
    while len(lines) < 10:
        text = line(rng, scope, names)
        try:
            with warnings.catch_warnings(action="error", category=DeprecationWarning):
                exec(text, scope)  # NumPy 1 only warns of some things that NumPy 2 refuses.
            names_an_axis = re.search(r"\.(sum|max|min|argmax|any)\(.*\d", text)
            if names_an_axis and not np.ndim(scope[text.split()[2].partition(".")[0]]):
                raise IndexError("NumPy lets a scalar pass for having an axis")
            values = [np.asarray(scope[n]) for n in scope if n[0] == "v"]
            is_kept = all(
                abs(x * 1.0).max(initial=0) < 500 and (x * 64.0 % 1 == 0).all() for x in values
            )
            is_kept = is_kept and not any(x.dtype in ("int8", "float16") for x in values)
        except (ValueError, TypeError, IndexError, AttributeError, DeprecationWarning):
            is_kept = False
        if is_kept:
            lines.append(text)
            names = [name for name in scope if name[0] == "v"]
        scope = inputs(np.copy)
        exec("\n".join(lines), scope)
    return "\n".join(lines), {name: scope[name] for name in names}


@everywhere
def test_a_program_gives_numpys_results_and_changes_no_native_tensor(backend):
    for seed in one_in(10, range(10 * PROGRAMS.get(backend, 60))):
        text, expected = program(f"{backend} {seed}")
        scope = inputs(lambda x: array(backend, x))
        natives = {name: xt.unwrap(scope[name]) for name in ("v0", "v1", "v2")}
        try:
            exec(text, scope)
            for name, value in expected.items():
                assert_same(scope[name], value, backend, rtol=0)
        except Exception as error:
            pytest.fail(f"{text}\n{error!r}")
        for name, tensor in natives.items():
            assert_same(xt.wrap(tensor), inputs(np.copy)[name], backend, rtol=0)
