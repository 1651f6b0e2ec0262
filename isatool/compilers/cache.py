"""Compiled output, kept on disk under a hash of all that it depends on.

An entry is one file, written whole and then renamed, so processes need no lock.
"""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from isatool.toolchain.cache import cache_root

T = TypeVar("T")

MOST_BYTES = 512 << 20
# Each folder keeps to its share of the limit, so that a write looks at few files.
_FOLDERS = 64


def cached(inputs: object | None, kind: type[T], make: Callable[[], T]) -> T:
    """What `make` gave for these inputs before. With None for them, nothing is kept."""
    if inputs is None or os.environ.get("ISATOOL_NO_COMPILE_CACHE"):
        return make()
    digest = hashlib.sha256(msgspec.msgpack.encode((_own_code(), inputs), enc_hook=os.fsencode)).digest()
    entry = cache_root() / "compiled" / f"{digest[0] % _FOLDERS:02}" / digest.hex()
    # zlib's checksum makes any damage a miss.
    with suppress(OSError, zlib.error, msgspec.DecodeError):
        value = msgspec.msgpack.decode(zlib.decompress(entry.read_bytes()), type=kind)
        with suppress(OSError):
            os.utime(entry)
        return value
    value = make()
    # A cache that is full or read-only must not fail a compile.
    with suppress(OSError):
        _store(entry, zlib.compress(msgspec.msgpack.encode(value), 1))
    return value


def stamp(file: Path) -> tuple[str, int, int]:
    """Changes whenever the file is replaced."""
    status = file.stat()
    return str(file), status.st_size, status.st_mtime_ns


@cache
def code_stamp() -> bytes:
    """For entries that hold an analysis: it changes with any of isatool's code."""
    package = Path(__file__).parent.parent
    files = [
        Path(folder, name)
        for folder, _, names in os.walk(package)
        for name in names
        if name.endswith((".py", ".html", ".css", ".js"))
    ]
    return hashlib.sha256(repr(sorted(map(stamp, files))).encode()).digest()


def _store(entry: Path, content: bytes) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=entry.parent, delete=False) as file:
        file.write(content)
    Path(file.name).replace(entry)
    statuses = {}
    for other in entry.parent.iterdir():
        with suppress(FileNotFoundError):
            statuses[other] = other.stat()
    room = MOST_BYTES // _FOLDERS
    for other in sorted(statuses, key=lambda path: statuses[path].st_mtime_ns, reverse=True):
        room -= statuses[other].st_size
        if room < 0:
            other.unlink(missing_ok=True)


@cache
def _own_code() -> list[tuple[str, int, int]]:
    """How isatool calls a compiler changes the output too."""
    package = Path(__file__).parent.parent
    files = [file for folder in ("compilers", "drivers") for file in (package / folder).rglob("*.py")]
    return [stamp(file) for file in sorted([*files, *(package / "compilers").rglob("*.so")])]
