"""`python -m crosstensor conformance`, on backends from another package that have faults."""

import json

import pytest

import crosstensor as xt
from crosstensor.testing._suite.running import cases_of
from natives import HELPERS, run_python

ADAPTERS = (
    "Sound",
    "Unswapped",
    "Overwriting",
    "Narrowing",
    "Crashing",
    "Hanging",
    "Rude",
    "Misspelling",
)
PROTOCOL = "to,to_dense,swapaxes,constant_shape,sparse.coo"


@pytest.fixture
def conformance(tmp_path):
    """Install the faulty backends, and return a function that runs the command."""
    points = [f"{name.lower()} = faulty:{name}" for name in (*ADAPTERS, "Missing")]
    (folder := tmp_path / "faulty-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: faulty\nVersion: 1\n")
    (folder / "entry_points.txt").write_text("\n".join(["[crosstensor.adapters]", *points]))

    def run(*arguments):
        env = {"PYTHONPATH": [tmp_path, HELPERS / "plugin"]}
        return run_python("-m", "crosstensor", "conformance", *arguments, env=env, cwd=tmp_path)

    return run


def counts(result):
    """Read the table: for each backend, how many functions passed, failed and are unsupported."""
    rows = result.stdout.partition("cases passed\n")[2].splitlines()
    return {row.split()[0]: tuple(map(int, row.split()[1:4])) for row in rows}


@pytest.mark.needs("scipy")
def test_a_sound_backend_passes_what_it_has(conformance, tmp_path):
    result = conformance(" NP", "sound", "--functions", f"{PROTOCOL}, EXP", "--json", "out.json")
    assert (result.returncode, result.stderr) == (0, "numpy ......\nsound .....u\n")
    assert counts(result) == {"numpy": (6, 0, 0), "sound": (5, 0, 1)}
    exp = json.loads((tmp_path / "out.json").read_text())["backends"]["sound"][-1]
    assert (exp["function"], exp["status"], exp["failures"]) == ("exp", "unsupported", [])
    assert "does not support exp" in exp["unsupported"][0]


def test_a_check_that_has_no_case_says_so(conformance):
    result = conformance("numpy", "--functions", "exp,log", "--checks", "gradients")
    assert "numpy: no case ran for 2 of the functions: exp, log" in result.stdout


@pytest.mark.parametrize(
    ("adapter", "call", "fault"),
    [
        ("unswapped", "swapaxes(", "has shape"),
        ("overwriting", "sparse.coo(int32[3]", "at (0, 2) it has 5 where 7 is expected"),
        ("narrowing", "to(float64[", "has dtype float32 where float64 is expected"),
    ],
)
@pytest.mark.slow
def test_a_fault_is_caught_and_located(conformance, adapter, call, fault):
    result = conformance(adapter, "--functions", PROTOCOL)
    assert result.returncode == 1
    lines = result.stdout.splitlines()
    assert any(line.startswith(f"{adapter}: {call}") and fault in line for line in lines)


@pytest.mark.slow
def test_a_crash_stops_no_other_case_function_or_backend(conformance, tmp_path):
    functions = "to,swapaxes,reshape"
    result = conformance("crashing,missing", "sound", "--functions", functions, "--json", "o.json")
    report = json.loads((tmp_path / "o.json").read_text())["backends"]
    crashed, sound = report["crashing"][1], report["sound"][1]
    assert 0 < len(crashed["failures"]) == sound["passed"] - crashed["passed"] < 6
    assert result.returncode == 1
    assert counts(result) == {"crashing": (2, 1, 0), "missing": (0, 3, 0), "sound": (3, 0, 0)}
    assert "crashing: swapaxes(int8[" in result.stdout
    assert ": ends the process with status -6 out of luck" in result.stdout
    assert "missing: loading the backend" in result.stdout


@pytest.mark.slow
def test_a_case_that_hangs_is_given_up(conformance):
    result = conformance("hanging", "--functions", "swapaxes", "--timeout", "2")
    assert counts(result) == {"hanging": (0, 1, 0)}
    assert "takes more than 2 seconds" in result.stdout


def test_missing_kernels_are_named_and_fail_nothing(conformance, tmp_path):
    result = conformance("sound", "--functions", "to", "--json", "out.json")
    assert (result.returncode, counts(result)) == (0, {"sound": (1, 0, 0)})
    (line,) = json.loads((tmp_path / "out.json").read_text())["kernels"]["sound"]["unsupported"]
    assert f"sound: {line}" in result.stdout
    assert " exp," in line
    assert " reshape," not in line


def test_a_misspelt_kernel_or_dtype_fails(conformance, tmp_path):
    result = conformance("misspelling", "--functions", "to", "--markdown", "out.md")
    assert (result.returncode, counts(result)) == (1, {"misspelling": (1, 1, 0)})
    assert "exponential is no kernel (did you mean 'exp'?)" in result.stdout
    assert "no dtype (did you mean 'float32'?)" in result.stdout
    assert "misspelling **fails**" in (tmp_path / "out.md").read_text()


def test_a_message_stays_text_in_markdown(conformance, tmp_path):
    conformance("rude", "--functions", "swapaxes", "--markdown", "out.md")
    assert (tmp_path / "out.md").read_text().endswith("a \\| b \\<script\\> |\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nunpy"], "did you mean 'numpy'"),
        (["--functions", "resape"], "did you mean 'reshape'"),
        (["--checks", "gradient"], "did you mean 'gradients'"),
        (["--programs", "0"], "no number of programs"),
        (["--device", "gqu"], "unknown device"),
        (["--seed", "-1"], "no seed"),
        (["--timeout", "nan"], "no timeout"),
        (["--json", "absent/out.json"], "a folder that exists"),
    ],
)
@pytest.mark.slow
def test_a_bad_argument_is_refused_before_the_run(conformance, arguments, message):
    result = conformance(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_another_seed_draws_other_cases_and_they_pass():
    first, second = (xt.testing.conformance("numpy", "getitem", seed=seed) for seed in (1, 2))
    assert first[0].status == second[0].status == "passed"
    shapes = [
        [case.args[0].shape for case in cases_of("getitem", "numpy", seed)] for seed in (1, 1, 2)
    ]
    assert shapes[0] == shapes[1] != shapes[2]
