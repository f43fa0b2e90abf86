"""Writing a file so that it replaces the old one only when it is complete.

The new content goes into a draft in the same folder, and a rename then puts it in place. A writer
holds a lock on its draft, which the system lifts however the process ends. So a draft without a
lock was left by a writer that was killed, and the next one in that folder removes it. Drafts are
numbered from 0, so that they can be found without listing a large folder.
"""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

_NUMBERS_ALWAYS_CHECKED = 64
_FOLDERS_OF_DESCRIPTORS = ("/dev/fd", "/proc/*/fd", "/proc/*/task/*/fd")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` if the block ends without an error.

    A symbolic link is followed, and an old file hands on its permissions. A pipe, a device or an
    open descriptor, such as /dev/stdout, cannot be replaced and is written directly.
    """
    old = _status(path)
    target = _behind_links(Path(path))
    if target is None or (old is not None and not stat.S_ISREG(old.st_mode)):
        with Path(path).open("wb") as stream:
            yield stream
        return
    if old is not None and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    _remove_abandoned_drafts(target.parent)
    try:
        draft, file = _new_draft(target.parent, old)
    except OSError as error:  # The caller does not know the draft's name.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    with file:
        try:
            if old is not None:
                _take_permissions(file, old)
            yield file
            file.flush()
            os.fsync(file.fileno())  # Some file systems report a full disk only here.
            if not _is_named(file, draft):
                raise OSError(f"{draft} was removed while {path} was being saved; save it again")
            _close_on_windows(file)
            draft.replace(target)
        except BaseException:
            _close_on_windows(file)
            if file.closed or _is_named(file, draft):
                draft.unlink(missing_ok=True)
            raise


def _status(path: str | os.PathLike[str]) -> os.stat_result | None:
    try:
        return Path(path).stat()
    except FileNotFoundError:
        return None


def _behind_links(path: Path) -> Path | None:
    """Return the name that a path leads to, or None if it leads to an open descriptor."""
    folder = path.parent.resolve()
    if any([folder.match(pattern) for pattern in _FOLDERS_OF_DESCRIPTORS]):
        return None
    if path.is_symlink():
        return _behind_links(path.parent / path.readlink())
    return path


def _draft_name(folder: Path, number: int) -> Path:
    return folder / f".crosstensor-{number}.draft"


def _new_draft(folder: Path, old: os.stat_result | None) -> tuple[Path, BinaryIO]:
    """Create and lock the draft with the lowest number that is free."""
    mode = 0o666 if old is None else 0o600  # The old file may be private.
    number = 0
    while True:
        draft = _draft_name(folder, number)
        number += 1
        try:
            file = open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
        except FileExistsError:
            continue
        if sys.platform != "win32":
            with suppress(OSError):  # Where there are no locks, nobody removes a draft either.
                fcntl.flock(file, fcntl.LOCK_EX)
        # Until it was locked, another writer could take it for an abandoned one.
        if _is_named(file, draft):
            return draft, file
        file.close()


def _remove_abandoned_drafts(folder: Path) -> None:
    for number in count():
        draft = _draft_name(folder, number)
        if os.path.lexists(draft):
            with suppress(OSError):  # It is in use, or is another user's.
                _remove_unless_locked(draft)
        elif number >= _NUMBERS_ALWAYS_CHECKED:
            return


def _remove_unless_locked(draft: Path) -> None:
    if sys.platform == "win32":
        draft.unlink()  # Windows refuses this while a file is open.
        return
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if _is_named(file, draft):
            draft.unlink()


def _is_named(file: BinaryIO, name: Path) -> bool:
    found = _status(name)
    return found is not None and os.path.samestat(found, os.fstat(file.fileno()))


def _take_permissions(file: BinaryIO, old: os.stat_result) -> None:
    if sys.platform == "win32":
        return
    # Only root may change an owner, and some file systems have neither owners nor modes.
    for owner, group in [(-1, old.st_gid), (old.st_uid, -1)]:
        with suppress(OSError):
            os.fchown(file.fileno(), owner, group)
    with suppress(OSError):
        os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))


def _close_on_windows(file: BinaryIO) -> None:
    """Let Windows rename or remove a draft. Elsewhere, closing it would lift its lock too early."""
    if sys.platform == "win32":
        with suppress(OSError):  # After a failed write, the last bytes fail too.
            file.close()
