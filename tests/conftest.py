"""Which backends the tests run on, and the fixtures for tests that take two."""

import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from natives import BACKENDS, framework
from sampling import SAMPLE, THOROUGH

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "40")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

os.environ.pop("CROSSTENSOR_BACKEND", None)

# The compilers make millions of objects that live on, which the collector would visit often.
gc.set_threshold(50_000, 20, 100)


def pytest_addoption(parser):
    parser.addoption(
        "--backends",
        default="all",
        help="the backends and extra packages to test; one that is missing fails its tests",
    )


def pytest_configure(config):
    # Named one by one, a backend that is missing is an error and not an absence.
    chosen = config.getoption("backends").split(",")
    config.option.xt_backends = ",".join(name for name in BACKENDS if {name, "all"} & {*chosen})


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line("THOROUGH=1" if THOROUGH else f"SAMPLE={SAMPLE}")


def pytest_collection_modifyitems(config, items):
    """Deselect each test that needs something that --backends leaves out."""
    chosen = set(config.getoption("backends").split(","))
    if chosen == {"all"}:
        return
    left_out = {item for item in items if not _needs(item) <= chosen}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def _needs(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    named = {parameters[key] for key in ("backend", "source", "target") if key in parameters}
    marked = {name for mark in item.iter_markers("needs") for name in mark.args}
    return named | marked | {parameters["maker"].needs if "maker" in parameters else "numpy"}


@pytest.fixture(autouse=True, scope="module")
def young_heap():
    """Hide what exists from the collector, for which all the frameworks together take seconds."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def room_for_programs(request):
    """Free JAX's programs, of which a sweep would compile more than a process can map."""
    yield
    if THOROUGH and "jax" in _needs(request.node):
        framework("jax").clear_caches()


@pytest.fixture(params=BACKENDS)
def source(request):
    return request.param


@pytest.fixture(params=BACKENDS)
def target(request):
    return request.param
