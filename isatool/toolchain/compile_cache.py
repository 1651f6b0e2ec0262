"""Compiled output, kept on disk under a hash of all that it depends on, isatool's own code included.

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
from isatool.toolchain.driver_settings import driver_settings, replaces_shaders

T = TypeVar("T")

MOST_BYTES = 512 << 20
# Each folder keeps to its share of the limit, so that a write looks at few files.
_FOLDERS = 64
# A folder is trimmed about this often while its share is written, and so leaves room for two such parts.
_TRIMS = 16


def cached(inputs: object | None, kind: type[T], make: Callable[[], T]) -> T:
    """Returns the cached value, or calls `make` and caches that. If `inputs` is None, nothing is cached."""
    value = load(inputs, kind)
    if value is None:
        value = make()
        store(inputs, value)
    return value


def load(inputs: object | None, kind: type[T]) -> T | None:
    if entry := _entry(inputs):
        # zlib's checksum makes any damage a miss.
        with suppress(OSError, zlib.error, msgspec.DecodeError):
            value = msgspec.msgpack.decode(zlib.decompress(entry.read_bytes()), type=kind)
            with suppress(OSError):
                os.utime(entry)
            return value
    return None


def store(inputs: object | None, value: object) -> None:
    if entry := _entry(inputs):
        # A cache that is full or read-only must not fail a compile.
        with suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=entry.parent, delete=False) as file:
                size = file.write(zlib.compress(msgspec.msgpack.encode(value), 1))
            Path(file.name).replace(entry)
            # The name is a hash, and so serves as a random number.
            if int(entry.name[-8:], 16) % (MOST_BYTES // _FOLDERS // _TRIMS) < size:
                _keep_newest(entry.parent)


def stamp(file: str | Path) -> tuple[str, int, int]:
    """The file's name, size and time, which change whenever it is replaced."""
    status = os.stat(file)  # noqa: PTH116 (pathlib takes five times as long, over hundreds of files)
    return str(file), status.st_size, status.st_mtime_ns


def key_of(inputs: object | None) -> bytes | None:
    """A hash of the inputs, which may be part of another key. It is None if they must not be cached."""
    return None if os.environ.get("ISATOOL_NO_COMPILE_CACHE") else digest_of(inputs)


def digest_of(inputs: object | None) -> bytes | None:
    """The same with the cache off too, for a process that shares one build among a program's kernels."""
    if inputs is None or replaces_shaders(settings := driver_settings()):
        return None
    everything = _code_stamp(), repr(settings), inputs
    return hashlib.sha256(msgspec.msgpack.encode(everything, enc_hook=os.fsencode)).digest()


def _entry(inputs: object | None) -> Path | None:
    key = key_of(inputs)
    return cache_root() / "compiled" / f"{key[0] % _FOLDERS:02}" / key.hex() if key else None


def _keep_newest(folder: Path) -> None:
    stamps = []
    for name in os.listdir(folder):  # noqa: PTH208
        with suppress(FileNotFoundError):
            stamps.append(stamp(f"{folder}/{name}"))
    room = MOST_BYTES // _FOLDERS * (_TRIMS - 2) // _TRIMS
    for file, size, _ in sorted(stamps, key=lambda each: each[2], reverse=True):
        room -= size
        if room < 0:
            Path(file).unlink(missing_ok=True)


@cache
def _code_stamp() -> bytes:
    """A hash of isatool's own files, which decide how a compiler is called and what analyses give."""
    stamps = []
    for folder, subfolders, names in os.walk(Path(__file__).parent.parent):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        stamps += [stamp(f"{folder}/{name}") for name in names]
    return hashlib.sha256(repr(sorted(stamps)).encode()).digest()
