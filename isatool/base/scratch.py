"""Folders for work in progress. Those of a process that was killed are removed by the next one."""

import fcntl
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from isatool.base.errors import EnvironmentFailure

LEAST_FREE_BYTES = 8 << 20

_NAME = re.compile(r"\.?isatool-[0-9a-f]{24}")
_ELSEWHERE = "or set TMPDIR to another folder"


class Scratch:
    """A temporary folder. Its owner holds a lock on it, which the kernel releases when the owner ends."""

    def __init__(self, parent: Path | None = None) -> None:
        """It is a hidden folder in `parent`, or by default a folder in the system's temporary folder."""
        prefix, parent = (".isatool-", parent) if parent else ("isatool-", _temporary_folder())
        _remove_abandoned(parent)
        lock = None
        while lock is None:
            self.path = parent / f"{prefix}{os.urandom(12).hex()}"
            self.path.mkdir(0o700)
            lock = _lock(self.path)
        self.remove = weakref.finalize(self, _remove, self.path, lock, os.getpid())

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.remove()


def _is_full(folder: Path) -> bool:
    try:
        usage = shutil.disk_usage(folder)
    except FileNotFoundError:
        return False
    # Some file systems report no size at all.
    return usage.total > 0 and usage.free < LEAST_FREE_BYTES


def require_room(folder: Path) -> None:
    """Compilers do not check their writes: on a full disk they give a listing that is cut short."""
    if _is_full(folder):
        raise EnvironmentFailure(
            f"The disk of {folder.parent} is full, and drivers need {LEAST_FREE_BYTES >> 20} MiB there. "
            f"Free some space, {_ELSEWHERE}."
        )


def _temporary_folder() -> Path:
    try:
        return Path(tempfile.gettempdir()).resolve()
    except FileNotFoundError as error:
        raise EnvironmentFailure(f"{error.strerror}. Free some space, {_ELSEWHERE}.") from None


def _lock(folder: Path) -> int | None:
    """Returns the locked descriptor, or None if another process removed the folder as abandoned first."""
    try:
        lock = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        return None
    # Where a file system has no such locks, nothing can be taken for abandoned either.
    with suppress(OSError):
        fcntl.flock(lock, fcntl.LOCK_SH)
    if folder.exists():
        return lock
    os.close(lock)
    return None


def _remove(folder: Path, lock: int, owner: int) -> None:
    # A forked copy of the owner must leave the folder to the original.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
    os.close(lock)


def _remove_abandoned(parent: Path) -> None:
    with suppress(OSError):
        for folder in [each for each in parent.iterdir() if _NAME.fullmatch(each.name)]:
            with suppress(OSError), _opened(folder) as lock:
                if os.fstat(lock).st_uid == os.geteuid():
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
