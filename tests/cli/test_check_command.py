"""python -m crosstensor check"""

import io

import numpy as np
import pytest

from crosstensor._cli import main
from onnx_text import parsed

pytestmark = pytest.mark.needs("onnx")

LOOKUP = """g (int64[batch, tokens] ids) => (float[batch, tokens] y) <float[2] table = {1, 2}> {
    rows = Gather(table, ids)  y = Softmax(rows)
}"""


@pytest.fixture
def run(tmp_path, capsys):
    def check(text, *options):
        (tmp_path / "m.onnx").write_bytes(parsed(text).SerializeToString())
        status = main(["check", str(tmp_path / "m.onnx"), *map(str, options)])
        return status, " ".join("".join(capsys.readouterr()).split())

    return check


@pytest.mark.slow
@pytest.mark.needs("jax")
def test_it_lists_the_ports_and_compares_the_backends(run):
    status, printed = run(LOOKUP, "--backends=numpy,jax", "--length", "tokens=5")
    assert status == 0
    assert "inputs: ids int64 [batch, tokens] outputs: y float32 [batch, tokens]" in printed
    assert "unsupported: nothing run with: ids (1, 5)" in printed
    assert "agrees with numpy" in printed.partition("jax")[2]


def test_it_names_what_is_unsupported(run):
    status, printed = run("g (float x) => (float y) {a = local.One(x) y = local.Two(a)}")
    assert (status, printed.partition("unsupported: ")[2]) == (1, "local.One, local.Two")


def test_a_name_in_the_file_cannot_steer_the_terminal(run):
    _, printed = run('g (float "\x1b[2Jx") => (float y) {y = local.One("\x1b[2Jx")}')
    assert r"inputs: \x1b[2Jx float32" in printed


def test_it_reports_a_run_that_fails(run, tmp_path):
    np.savez(tmp_path / "inputs", ids=[[7]])
    status, printed = run(LOOKUP, "--backends=numpy", "--inputs", tmp_path / "inputs.npz")
    assert status == 1
    assert "numpy failed: IndexError: node 'rows' (Gather)" in printed


def test_bad_input_ends_it_with_a_message(run, tmp_path, capsys):
    status, printed = run(LOOKUP, "--length", "words=5")
    assert status == 2
    assert "['batch', 'tokens']" in printed
    assert main(["check", str(tmp_path / "absent.onnx")]) == 2
    assert "absent.onnx" in capsys.readouterr().err


def saved(save, *args, **arrays):
    file = io.BytesIO()
    save(file, *args, **arrays)
    return file.getvalue()


WHOLE = saved(np.savez_compressed, ids=np.arange(500)[None])
BAD_INPUTS = {
    "empty": (b"", "no whole .npz file"),
    "text": (b"1,2,3", "no whole .npz file"),
    "truncated": (WHOLE[:-30], "no whole .npz file"),
    "damaged": (WHOLE[:70] + bytes(50) + WHOLE[120:], "no whole .npz file"),
    "one array": (saved(np.save, [[1]]), "no whole .npz file"),
    "objects": (saved(np.savez, ids=np.array([None])), "no whole .npz file of numbers"),
    "no arrays": (saved(np.savez), "holds no arrays"),
    "no names": (saved(np.savez, [[1]]), "'arr_0', which is no input"),
}


@pytest.mark.parametrize(("content", "reason"), BAD_INPUTS.values(), ids=BAD_INPUTS)
def test_a_bad_file_of_inputs_ends_it_with_a_message(run, tmp_path, content, reason):
    (tmp_path / "inputs.npz").write_bytes(content)
    status, printed = run(LOOKUP, "--backends=numpy", "--inputs", tmp_path / "inputs.npz")
    assert status == 2
    assert reason in printed
    assert "np.savez, under names among ['ids']" in printed
