"""Finding and identifying the libraries of a compiler that isatool did not install."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from isatool.base.errors import InputError
from isatool.toolchain import host
from isatool.toolchain.environment import RESERVED_IN_PATHS, Environment

_PREFIX_LIBRARIES = tuple(
    f"{prefix}{folder}"
    for prefix in ("", "usr/", "usr/local/")
    for folder in ("lib/x86_64-linux-gnu", "lib64", "lib")
)


def find_under(root: Path, pattern: str, build_folders: tuple[str, ...] = ()) -> Path | None:
    """Finds a library in the folder itself, a prefix, a build folder, or a source tree with one build."""
    for folder in (".", *_PREFIX_LIBRARIES, *build_folders):
        if library := _find_in(root / folder, pattern):
            return library
    nested = (folder for each in build_folders for folder in sorted(root.glob(f"*/{each}")))
    builds = [library for folder in nested if (library := _find_in(folder, pattern))]
    if len(builds) > 1:
        raise InputError(f"{root} holds several builds. Name one: {', '.join(map(str, builds))}")
    return builds[0] if builds else None


def find_on_host(pattern: str) -> Path | None:
    users = [Path(entry).absolute() for entry in os.environ.get("LD_LIBRARY_PATH", "").split(":") if entry]
    local = [Path("/usr/local", folder) for folder in ("lib/x86_64-linux-gnu", "lib64", "lib")]
    found = (_find_in(folder, pattern) for folder in (*users, *local, host.library_dir()))
    return next(filter(None, found), None)


def is_x86_64_library(path: Path) -> bool:
    """Checks the ELF header: magic and 64-bit class, then type (shared object) and machine."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(20)
    return header[:5] == b"\x7fELF\x02" and header[16:] == b"\x03\x00\x3e\x00"


def fingerprint(libraries: Iterable[Path]) -> str:
    """Hashes sizes and times, since a debug build is a gigabyte. Any rewrite changes a file's ctime."""
    states = ((str(library), library.stat()) for library in libraries)
    marks = [(name, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for name, state in states]
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:16]


def environment_of(libraries: list[Path]) -> Environment:
    folders = [each.parent for each in libraries if each.parent.resolve() != host.library_dir()]
    for folder in folders:
        if RESERVED_IN_PATHS & set(str(folder)):
            raise InputError(f"The dynamic linker cannot load from {folder}: its path holds ':', ';' or '$'.")
    # Workers are reused by environment, and one that holds the library from before a rebuild must not be.
    marker = ("ISATOOL_COMPILER_BUILD", fingerprint(libraries))
    return Environment(library_dirs=tuple(dict.fromkeys(folders)), variables=(marker,))


def _find_in(folder: Path, pattern: str) -> Path | None:
    return next(filter(is_x86_64_library, sorted(folder.glob(pattern))), None)
