"""Folders that carry a list of their own contents, so that damage to the cache is noticed."""

import os
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

_CONTENTS = ".contents.json"
_decoder = msgspec.json.Decoder(dict[str, tuple[int, int] | None])


def seal(folder: Path) -> None:
    """Lists the size and checksum of each file, and the name of each link."""
    contents = {
        str(path.relative_to(folder)): None if path.is_symlink() else (path.stat().st_size, _checksum(path))
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }
    (folder / _CONTENTS).write_bytes(msgspec.json.encode(contents))


def is_intact(folder: Path, thorough: bool = False) -> bool:
    """Reads only the files written since the last check, which is quick. A thorough check reads all."""
    touched = False
    try:
        checked_at = (folder / _CONTENTS).stat().st_mtime_ns
        for name, expected in _contents(folder).items():
            status = os.lstat(f"{folder}/{name}")
            if expected is None:
                continue
            is_new = status.st_mtime_ns > checked_at
            touched |= is_new
            if status.st_size != expected[0]:
                return False
            if (thorough or is_new) and _checksum(folder / name) != expected[1]:
                return False
    except (OSError, ValueError, msgspec.DecodeError):
        return False
    if touched:
        with suppress(OSError):
            os.utime(folder / _CONTENTS)
    return True


def size_on_disk(folder: Path | str) -> int:
    """Takes no lock, so another process may remove files and folders while they are counted."""
    size = 0
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                is_folder = entry.is_dir(follow_symlinks=False)
                size += size_on_disk(entry.path) if is_folder else entry.stat(follow_symlinks=False).st_size
    return size


def _contents(folder: Path) -> dict[str, tuple[int, int] | None]:
    return _decoder.decode((folder / _CONTENTS).read_bytes())


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
