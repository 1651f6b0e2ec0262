"""The libraries that this machine has. Asked on every run, since a cache may move between machines."""

import os
from functools import cache
from pathlib import Path

from isatool.base.errors import EnvironmentFailure
from isatool.toolchain.environment import C_LIBRARY
from isatool.toolchain.versions import Version, numbers


@cache
def glibc() -> Version:
    machine = os.uname().machine
    try:
        version = os.confstr("CS_GNU_LIBC_VERSION")
    except (OSError, ValueError):
        version = None
    if machine != "x86_64" or not version:
        raise EnvironmentFailure(
            f"Downloaded compilers and drivers need x86-64 Linux with glibc, and this is {machine} with "
            f"{version or 'another C library'}. Run isatool in a container that has them."
        )
    return numbers(version)[:2]


@cache
def library_dir() -> Path:
    """Where the distribution keeps its libraries: beside the C library that this process runs on."""
    mapped = (line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_bytes().splitlines())
    paths = (Path(os.fsdecode(entry).removesuffix(" (deleted)")) for entry in mapped)
    glibcs = (path for path in paths if path.name == C_LIBRARY or path.match("libc-2.*.so"))
    return next((path.parent for path in glibcs), Path("/usr/lib"))


@cache
def library_version(soname: str) -> Version:
    """The numbers in the name of the file behind a soname. Empty, so oldest, if the host has none."""
    path = library_dir() / soname
    return numbers(path.resolve().name) if path.exists() else ()
