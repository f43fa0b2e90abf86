"""A file is replaced only when the new one is complete."""

import os
import signal
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from crosstensor._base.files import replacing
from natives import in_fresh_process

SAVE_AND_WAIT = """
import sys
from crosstensor._base.files import replacing

with replacing(sys.argv[1]) as file:
    file.write(b"half")
    file.flush()
    print("writing", flush=True)
    sys.stdin.read()
"""


def save(path, content):
    with replacing(path) as file:
        file.write(content)


def start_saving(path):
    command = [sys.executable, "-c", SAVE_AND_WAIT, path]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert child.stdout.readline() == b"writing\n"
    return child


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old"
    path.write_bytes(b"old")
    return path


def test_a_killed_save_leaves_the_old_file_and_any_later_one_clears_its_draft(old):
    with replacing(old.with_name("other")), start_saving(old) as child:
        child.kill()
    assert child.returncode == -signal.SIGKILL
    assert old.read_bytes() == b"old"
    assert len(names(old.parent)) == 3
    save(old.with_name("other"), b"new")
    assert names(old.parent) == ["old", "other"]


def test_a_save_leaves_the_draft_of_another_process_alone(old):
    with start_saving(old) as child:
        save(old, b"new")
        assert old.read_bytes() == b"new"
    assert child.returncode == 0
    assert old.read_bytes() == b"half"
    assert names(old.parent) == ["old"]


def test_saves_at_once_never_mix(old):
    contents = [bytes([n]) * 50_000 for n in range(4)]

    def save_and_read(content):
        save(old, content)
        return old.read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(save_and_read, contents * 10)) <= set(contents)
    assert names(old.parent) == ["old"]


@pytest.mark.parametrize("name", ["old", "new"])
def test_an_interrupted_save_changes_nothing(old, name):
    with pytest.raises(KeyboardInterrupt), replacing(old.with_name(name)):
        raise KeyboardInterrupt
    assert old.read_bytes() == b"old"
    assert names(old.parent) == ["old"]


@pytest.mark.parametrize("name", ["old", "not yet"])
def test_a_link_stays_and_its_target_is_replaced(old, name):
    link = old.parent / "links" / "latest"
    link.parent.mkdir()
    link.symlink_to(f"../{name}")
    save(link, b"new")
    assert link.is_symlink()
    assert old.with_name(name).read_bytes() == b"new"


def test_permissions_are_the_old_files_or_the_usual_ones(old):
    fresh = old.with_name("fresh")
    save(fresh, b"new")
    assert fresh.stat().st_mode == old.stat().st_mode
    old.chmod(0o640)
    save(old, b"new")
    assert stat.S_IMODE(old.stat().st_mode) == 0o640


def test_a_read_only_file_is_refused(old):
    old.chmod(0o444)
    old.parent.chmod(0o777)
    printed = in_fresh_process(f"""
        import os
        from crosstensor._base.files import replacing

        os.chdir({str(old.parent)!r})
        if os.getuid() == 0:  # Root may write to anything.
            os.setuid(65534)
        try:
            with replacing("old"):
                pass
        except PermissionError as error:
            print(error.filename)
    """)
    assert printed == "old"
    assert old.read_bytes() == b"old"


def test_a_name_may_be_as_long_as_the_system_allows(tmp_path):
    name = "x" * os.pathconf(tmp_path, "PC_NAME_MAX")
    save(tmp_path / name, b"new")
    assert names(tmp_path) == [name]


def test_an_error_names_the_path_that_was_given(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/weights'"):
        save(tmp_path / "absent" / "weights", b"new")
    with pytest.raises(IsADirectoryError):
        save(tmp_path, b"new")


def test_a_pipe_is_written_to(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=save, args=[pipe, b"new"])
    writer.start()
    assert pipe.read_bytes() == b"new"
    writer.join()
    assert pipe.is_fifo()


def test_an_open_descriptor_is_written_to_even_if_it_is_a_file(old):
    with old.open("rb+") as file:
        link = old.with_name("stdout")  # As /dev/stdout is, under a shell's redirection.
        link.symlink_to(f"/dev/fd/{file.fileno()}")
        save(link, b"new")
        assert file.read() == b"new"
