"""The examples in docstrings and pages run, and the generated tables are up to date.

To write the tables anew: UPDATE_DOCS=1 ./nox -s tests -- tests/test_docs.py
"""

import doctest
import inspect
import os
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest

import crosstensor as xt
from layouts import LAYOUTS, transfer_outcome
from natives import BACKENDS, ROOT, held, in_fresh_process
from sparse_natives import ENTRIES, MAKERS, dense_of, opened

CLASSES = ("Array", "DType", "Shape", "custom_vjp", "use")
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (
        xt,
        xt.fft,
        xt.linalg,
        xt.nn,
        xt.onnx,
        xt.random,
        xt.shapes,
        xt.sparse,
        xt.special,
        xt.testing,
        xt.tree,
    )
    for name in module.__all__
    if inspect.isfunction(getattr(module, name)) or name in CLASSES
}
ALL_PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in ALL_PAGES if "```python" in page.read_text()]


def examples_of(name):
    return PUBLIC[name].__doc__.partition(">>>")[2]


def needs_of(name):
    examples = examples_of(name)
    return re.findall(r"torch|jax|onnx", examples) + ["scipy"] * ("sparse" in examples)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.needs(*needs_of(name)))
        for name in PUBLIC
        if name != "crosstensor.register"
    ],
)
def test_each_docstring_has_an_example_that_runs(name):
    test = doctest.DocTestParser().get_doctest(
        PUBLIC[name].__doc__, {"np": np, "xt": xt}, name, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed


@pytest.mark.needs(*BACKENDS)
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_on_each_page_runs(page, tmp_path):
    script = tmp_path / "page.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)))
    in_fresh_process(f"import runpy; runpy.run_path({str(script)!r})")


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: page.name)
def test_every_other_block_runs_or_is_marked(page, tmp_path):
    blocks = re.findall(
        r"(<!-- needs a (?:download|GPU) -->\n)?```(\w*)\n(.*?)```", page.read_text(), re.DOTALL
    )
    for mark, language, code in blocks:
        if language == "toml":
            assert "crosstensor.adapters" in tomllib.loads(code)["project"]["entry-points"]
        elif language != "python" and not mark:
            path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
            subprocess.run(
                [language, "-ec", code], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True
            )


def test_every_name_for_adapters_is_on_their_page():
    prose = re.sub(r"```.*?```", "", (ROOT / "docs/adapters.md").read_text(), flags=re.DOTALL)
    documented = {re.match(r"@?(\w*)", code)[1] for code in re.findall(r"`([^`]+)`", prose)}
    names = set(xt.capabilities.__all__)
    for _, module in inspect.getmembers(xt.capabilities, inspect.ismodule):
        names |= set(getattr(module, "__all__", ()))
    assert names - documented == set()
    assert set(xt.capabilities.REQUIRED_KERNELS) - documented == set()


def dense_cell(source, target):
    outcomes = [
        (dtype, transfer_outcome(source, target, dtype, layout))
        for dtype in held(source)
        for layout in LAYOUTS
    ]
    outcomes = [(old, new) for old, new in outcomes if new is not None]
    changes = [
        f"{old} {'' if new == 'refused' else '→ '}{new}"
        for old, new in dict.fromkeys(outcomes)
        if old != new
    ]
    arrived = sum(new != "refused" for _, new in outcomes)
    return "<br>".join([f"{arrived} of {len(outcomes)}", *changes])


def sparse_cell(maker, target):
    if maker.backend == target:
        return "itself"
    formats = set()
    for entries in ENTRIES.values():
        format, values = opened(xt.to(maker(*entries), target))
        np.testing.assert_array_equal(values, dense_of(*entries))
        formats.add(format.upper())
    return ", ".join(sorted(formats))


TABLES = {
    "dense": ("moving.md", {name: name for name in BACKENDS}, dense_cell),
    "sparse": ("sparse.md", {maker.name: maker for maker in MAKERS}, sparse_cell),
}


@pytest.mark.needs(*BACKENDS)
@pytest.mark.parametrize("name", TABLES)
def test_a_generated_table_is_up_to_date(name):
    page, sources, cell = TABLES[name]
    rows = [["from \\ to", *BACKENDS], ["---"] * (len(BACKENDS) + 1)]
    rows += [
        [label, *(cell(source, target) for target in BACKENDS)] for label, source in sources.items()
    ]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    path = ROOT / "docs" / page
    before, start, rest = path.read_text().partition(f"<!-- generated: {name} -->\n")
    present, end, after = rest.partition("<!-- end -->")
    if os.environ.get("UPDATE_DOCS"):
        path.write_text(before + start + table + end + after)
    else:
        assert present == table
