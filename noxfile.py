"""The project's checks. `./nox` runs those that CI does, and `./nox --list` shows them all."""

import os
import runpy
import tempfile
from pathlib import Path

import nox

nox.options.sessions = ["lint", "docs", "install", "numpy_only", "oldest", "tests"]
nox.options.reuse_venv = "yes"
nox.options.error_on_missing_interpreters = True

ROOT = Path(__file__).parent.resolve()
PROJECT = nox.project.load_toml("pyproject.toml")
IN_PARALLEL = ["-q", "--numprocesses=auto", "--maxprocesses=4"]

# Most of the frameworks' modules are never imported, so Python compiles only those that are. It has
# to keep their bytecode, since the tests start hundreds of processes.
UNCOMPILED = "--no-compile"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

TESTED = runpy.run_path("core/crosstensor/_base/versions.py")["TESTED"]
DISTRIBUTIONS = {"tensorflow": "tensorflow-cpu", "paddle": "paddlepaddle", "dask": "dask[array]"}
PORTABLE = [
    "tests/functions/test_conformance.py",
    "tests/functions/nn",
    "tests/runtime/test_versions.py::test_any_supported_compiler_of_torch_gives_the_right_result",
    "tests/transfer",
    "tests/transforms",
    "tests/adapters/test_dask.py::test_the_suite_passes_as_the_table_says",
    "-m",
    "not slow",
]

CHECK_VERSIONS = """
from importlib import import_module
for name, wanted in {wanted}.items():
    found = import_module(name).__version__.partition("+")[0]
    print(name, found)
    assert found == wanted, f"{{name}} {{wanted}} was meant"
"""

TYPED_USE = """
from typing import assert_type
import numpy as np
import numpy.typing as npt
import crosstensor as xt

class Mine: ...

def check(array: npt.NDArray[np.float32], mine: Mine) -> None:
    assert_type(xt.swapaxes(array, 0, 1), npt.NDArray[np.float32])
    assert_type(xt.swapaxes(mine, 0, 1), Mine)
    assert_type(xt.split(mine, 3), list[Mine])
    assert_type(xt.subtract(1.0, mine), Mine)
    assert_type(xt.exp(1 - xt.Array(array)[0].T).sum(0), xt.Array)
"""


def group(*names: str) -> list[str]:
    return list(nox.project.dependency_groups(PROJECT, *names))


def install_frameworks(session: nox.Session, *groups: str) -> None:
    session.install(UNCOMPILED, *group("frameworks", "onnx", *groups), "-e", ".")
    session.install("--no-deps", "mxnet==1.9.1", "tf-keras==2.22.0")


@nox.session
def example(session: nox.Session) -> None:
    """Run the photo example on NumPy. Arguments after -- go to it."""
    session.install("-e", ".[examples]")
    session.run(
        "python", "examples/preprocess_photo.py", *session.posargs or ["--output", "photo.png"]
    )


@nox.session(python="3.11")
def tests(session: nox.Session) -> None:
    """Run the tests on the frameworks in one environment. Arguments after -- go to pytest."""
    install_frameworks(session, "test", "consumers")
    session.run("pytest", *session.posargs or IN_PARALLEL)


@nox.session(python=False)
def quick(session: nox.Session) -> None:
    """Lint, and run all but the slow tests on NumPy and torch. Arguments after -- go to pytest."""
    session.notify("lint")
    session.notify("tests", ["-q", "--backends=numpy,torch", "-m", "not slow", *session.posargs])


@nox.session(python=False)
def sweep(session: nox.Session) -> None:
    """Run every conformance case where the tests take a sample. Arguments after -- go to pytest."""
    os.environ["THOROUGH"] = "1"
    sampling = [
        "tests/functions/test_conformance.py",
        "tests/functions/test_random.py",
        "tests/functions/nn/test_any_rank.py",
        "tests/functions/nn/test_compiled.py",
        "tests/functions/nn/test_recurrence.py",
        "tests/array",
        "tests/examples/test_train_transformer.py",
        "tests/adapters/test_dask.py",
        "tests/testing/test_checks.py",
        "tests/testing/test_array_programs.py",
        "tests/devices/test_sweeps.py",
        "tests/runtime/test_versions.py",
        "tests/shims/test_blocks.py",
        "tests/shims/test_layers.py",
        "tests/shims/test_zoo.py",
        "tests/test_benchmarks.py",
    ]
    session.notify("tests", [*sampling, *(session.posargs or IN_PARALLEL)])
    session.notify("onnx", session.posargs)


def test_versions(session: nox.Session, column: str) -> None:
    """Install the releases in one column of the library's table of tested versions, and test."""
    wanted = {name: getattr(tested, column) for name, tested in TESTED.items()}
    pins = [f"{DISTRIBUTIONS.get(name, name)}=={version}" for name, version in wanted.items()]
    session.install("uv")  # These builds of torch are several GB, which uv unpacks far sooner.
    session.run_install("uv", "pip", "install", *pins, *group("test"), "setuptools", "-e", ".")
    session.run("python", "-c", CHECK_VERSIONS.format(wanted=wanted))
    backends = ",".join(["numpy", *wanted])
    first = ["-p", "paddle"]  # Its kernels can crash if an old TensorFlow is loaded before it.
    session.run(
        "pytest", *first, f"--backends={backends}", *session.posargs or [*PORTABLE, *IN_PARALLEL]
    )


@nox.session(python="3.11")
def floors(session: nox.Session) -> None:
    """Test the oldest supported release of each framework. Arguments after -- go to pytest."""
    test_versions(session, "floor")


@nox.session(python="3.13")
def newest(session: nox.Session) -> None:
    """Test the latest release of each framework. Arguments after -- go to pytest."""
    test_versions(session, "newest")


@nox.session(python="3.11")
def pretrained(session: nox.Session) -> None:
    """Download trained models, and check them and the examples on each framework."""
    install_frameworks(session, "test", "pretrained")
    checks = ["tests/examples/pretrained_checks.py", "tests/onnx_models/published_checks.py"]
    session.run("pytest", *checks, *session.posargs or ["-q"])


@nox.session(python="3.11")
def onnx(session: nox.Session) -> None:
    """Run all of ONNX's node tests, and twelve architectures, on every backend."""
    install_frameworks(session, "test", "timm")
    arguments = session.posargs or ["-rP", *IN_PARALLEL]
    session.run("pytest", "tests/onnx_models", *arguments, env={"THOROUGH": "1"})


@nox.session(python="3.11")
def lint(session: nox.Session) -> None:
    """Run ruff on everything, and mypy and import-linter on the source."""
    typed = [pin for pin in group("frameworks") if pin.startswith(("numpy", "torch", "jax"))]
    session.install(UNCOMPILED, *group("lint"), *typed, "-e", ".")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports")


@nox.session
def docs(session: nox.Session) -> None:
    """Build the manual into site/."""
    session.install(*group("docs"))
    session.run("mkdocs", "build")


@nox.session
def numpy_only(session: nox.Session) -> None:
    """Run the tests with no framework but NumPy, and no SciPy."""
    session.install(*group("test"), "-e", ".")
    session.run("pytest", *IN_PARALLEL, "--backends=numpy")


@nox.session(python="3.11")
def oldest(session: nox.Session) -> None:
    """Run the tests on the oldest supported versions, where MXNet imports unaided."""
    required = [
        *PROJECT["project"]["dependencies"],
        *PROJECT["project"]["optional-dependencies"]["scipy"],
    ]
    session.install(
        *[f"{floor.replace('>=', '==')}.*" for floor in required], *group("test"), "-e", ".[mxnet]"
    )
    session.run("python", "-W", "ignore", "-c", "import mxnet")
    session.run("pytest", *IN_PARALLEL, "--backends=numpy,scipy,mxnet")


@nox.session
def install(session: nox.Session) -> None:
    """Install from a wheel and from a git URL, and use the package outside the checkout."""
    session.install("build", *group("lint"))
    with tempfile.TemporaryDirectory() as folder, session.chdir(folder):
        session.run("python", "-m", "build", "--outdir", ".", ROOT, silent=True)
        Path("use.py").write_text(TYPED_USE)
        (wheel,) = Path(folder).glob("*.whl")
        for origin in (wheel.as_uri(), f"git+{ROOT.as_uri()}"):
            session.run("python", "-m", "pip", "uninstall", "--yes", "crosstensor", silent=True)
            session.install(f"crosstensor[examples] @ {origin}")
            session.run("python", ROOT / "examples/preprocess_photo.py", "--output", "photo.png")
            session.run("mypy", "--strict", "use.py")


@nox.session(python="3.11")
def benchmarks(session: nox.Session) -> None:
    """Run every benchmark and draw docs/speed.svg, or run the one named after --."""
    install_frameworks(session, "test", "peers")
    name, *arguments = session.posargs or ["everything"]
    session.run("python", f"benchmarks/{name}.py", *arguments)
