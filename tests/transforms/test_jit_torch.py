"""On torch, `jit` compiles what eager code runs, and follows what the function closes over."""

import inspect
import random

import numpy as np
import pytest

import crosstensor as xt
from natives import check

torch = pytest.importorskip("torch", "2.11", "older releases are not compiled")

pytestmark = [
    pytest.mark.needs("torch"),
    pytest.mark.filterwarnings("error::crosstensor.CompilationWarning"),
]

SCALE = 2.0


@pytest.fixture(autouse=True)
def graphs():
    """Collect each graph that torch compiles, and run it as it is."""
    found = []

    def compiler(graph, inputs):
        found.append(graph)
        return graph

    with torch.compiler.set_stance(force_backend=compiler):
        yield found


@pytest.fixture
def whole_graphs(graphs):
    """With a forced backend, torch breaks a graph even where it is told not to."""
    with torch.compiler.set_stance("default"):
        yield


def test_numpys_spellings_compile_once_for_every_rate(graphs):
    @xt.jit
    @xt.portable
    def step(a, x, rate, count):
        y = np.tanh((a @ x) @ a) * np.float64(0.5)
        y[0] = count
        return (y - rate * y)[np.array([True, True])]

    a = np.float32([[1, 2], [0, -1]])
    for count, rate in enumerate([0.1, 0.2, np.float64(0.3)], 2):
        expected = np.float32([count, np.tanh((a @ a[0]) @ a)[1] / 2]) * (1 - rate)
        found = step(torch.tensor(a), torch.tensor(a[0]), rate, count)
        check(found, "torch", expected, "float32", rtol=1e-6)
    assert len(graphs) == 1


def test_torchs_own_arithmetic_takes_any_rate_and_a_half_all_its_range(graphs):
    step = xt.jit(lambda w, rate: torch.add(w * rate, rate) - rate * w)
    for rate in (2.0, 3.0):
        check(step(torch.ones(()), rate), "torch", rate, "float32")
    assert len(graphs) == 1
    unscaled = xt.jit(lambda x, scale: x / scale)
    check(unscaled(torch.tensor([1024.0]).half(), 65536.0), "torch", [1 / 64], "float16")


def test_a_module_that_is_closed_over_is_followed(graphs):
    net = torch.nn.Sequential(torch.nn.Linear(1, 1, bias=False), torch.nn.BatchNorm1d(1))
    torch.nn.init.ones_(net[0].weight)
    compiled = xt.jit(lambda x: net(x))
    x = torch.tensor([[1.0], [3.0]])
    for _ in range(2):
        check(compiled(x), "torch", [[-1], [1]], rtol=1e-4)
    check(net[1].running_mean, "torch", [0.38], rtol=1e-6)

    net[1].reset_running_stats()
    net.eval()
    compiled(x).sum().backward()
    check(net[0].weight.grad, "torch", [[4]], rtol=1e-4)
    torch.nn.init.constant_(net[0].weight, 2)
    check(compiled(x), "torch", [[2], [6]], rtol=1e-4)
    assert len(graphs) == 2

    net[0].weight = torch.nn.Parameter(torch.tensor([[3.0]]))
    check(compiled(x), "torch", [[3], [9]], rtol=1e-4)
    with torch.autocast("cpu"):
        assert compiled(x).dtype == torch.bfloat16
    with torch.no_grad():
        assert not compiled(x).requires_grad


def scaled(x):
    return x * SCALE


def test_a_variable_that_is_closed_over_is_read_anew(monkeypatch):
    shift = 1.0
    table = np.zeros(1)
    compiled = xt.jit(xt.portable(lambda x: scaled(x) + shift + table))
    check(compiled(torch.ones(1)), "torch", [3])
    shift = 2.0
    check(compiled(torch.ones(1)), "torch", [4])
    monkeypatch.setitem(globals(), "SCALE", 5.0)
    check(compiled(torch.ones(1)), "torch", [7])
    check(compiled(torch.ones(1)), "torch", [7])
    table[0] = 10
    check(compiled(torch.ones(1)), "torch", [17])


def test_a_write_to_a_long_array_that_is_closed_over_is_seen():
    table = np.zeros(20_000, "float32")
    compiled = xt.jit(lambda x: xt.add(x, table[-1:]))
    for value in (0, 0, 5):
        table[-1] = value
        check(compiled(torch.ones(1)), "torch", [1 + value])


def test_a_function_of_an_installed_package_is_followed_too(tmp_path, monkeypatch):
    folder = tmp_path / "site-packages"
    folder.mkdir()
    (folder / "installed_model.py").write_text("scale = 2.0\ndef step(x):\n    return x * scale\n")
    monkeypatch.syspath_prepend(folder)
    import installed_model

    compiled = xt.jit(installed_model.step)
    check(compiled(torch.ones(1)), "torch", [2])
    installed_model.scale = 3.0
    check(compiled(torch.ones(1)), "torch", [3])


def test_what_a_function_changes_is_changed_at_each_call():
    count = 0
    kept = []

    @xt.jit
    def step(x):
        nonlocal count
        count += 1
        kept.append(x * count)
        return x.add_(1)

    x = torch.ones(1)
    assert [step(x).item() for _ in range(2)] == [2, 3]
    assert torch.cat(kept).tolist() == [1, 4]
    draw = xt.jit(lambda x: x * random.uniform(0, 1))
    assert draw(x) != draw(x)


def test_autograd_follows_only_what_it_follows_eagerly():
    def penalty(x):
        with torch.no_grad():
            constant = x * x
        return xt.grad(lambda y: xt.sum(xt.exp(y * 2)))(x) * constant * x.detach()

    x = torch.ones((), requires_grad=True)
    xt.jit(penalty)(x).backward()
    check(x.grad, "torch", 4 * np.exp(2), rtol=1e-6)


@pytest.mark.usefixtures("whole_graphs")
def test_backward_inside_runs_uncompiled_and_leaves_real_gradients():
    weight = torch.ones(1, requires_grad=True)
    step = xt.jit(lambda x: (weight * x).sum().backward())
    with pytest.warns(xt.CompilationWarning, match="uses backward"):
        step(torch.ones(1))
    step(torch.ones(1))
    check(weight.grad, "torch", [2])


@pytest.mark.usefixtures("whole_graphs")
def test_one_warning_names_the_cause_and_the_line():
    @xt.jit
    @xt.portable
    def positive(x):
        y = x + 1
        return y if y.sum() > 0 else -y

    lines, first = inspect.getsourcelines(positive)
    with pytest.warns(xt.CompilationWarning, match="values") as caught:
        check(positive(-2 * torch.ones(1)), "torch", [1])
    (warning,) = [each for each in caught if each.category is xt.CompilationWarning]
    assert (warning.filename, warning.lineno) == (__file__, first + len(lines) - 1)
    check(positive(torch.ones(2)), "torch", [2, 2])


def test_what_only_eager_code_allows_runs_with_a_warning():
    uneven = xt.jit(lambda x: xt.cond(x[0] > 0, xt.sum, xt.abs, x))
    with pytest.warns(xt.CompilationWarning, match="the other branch changes"):
        check(uneven(torch.ones(2)), "torch", 2)


def test_a_long_scan_is_compiled_in_blocks_with_its_gradient(graphs):
    def total(decay, xs):
        last, ys = xt.scan(lambda h, x: (h * decay + x, h), torch.zeros(()), xs)
        return last + ys[-1]

    xs = torch.ones(211, dtype=torch.float32)
    decay = torch.ones((), requires_grad=True)
    found = xt.jit(total)(decay, xs)
    check(found, "torch", 211 + 210)
    assert sum(len(graph.graph.nodes) for graph in graphs) < 211
    found.backward()
    check(decay.grad, "torch", 210 * 210)
    check(xt.jit(xt.grad(total))(decay.detach(), xs), "torch", 210 * 210)


def test_a_branch_and_a_while_loop_have_gradients():
    def grown(x):
        y = xt.while_loop(lambda y: y < 20, lambda y: y * x, x)
        return xt.cond(x > 4, xt.negative, xt.square, y)

    compiled = xt.jit(xt.value_and_grad(grown))
    for x, expected in [(3.0, [729, 1458]), (5.0, [-25, -10]), (30.0, [-30, -1])]:
        assert [y.item() for y in compiled(torch.tensor(x))] == expected


def test_many_lengths_come_to_share_a_graph(graphs):
    double = xt.jit(lambda x: x * 2)
    for length in range(2, 12):
        check(double(torch.ones(length)), "torch", [2] * length)
    assert len(graphs) == 6
