"""For drivers that print no dump, the bindings in a worker save each build's binary."""

import os
from pathlib import Path
from typing import Literal

import msgspec

from isatool.base.errors import EnvironmentFailure
from isatool.toolchain.environment import Environment

Form = Literal["binary", "text"]

_VARIABLE = "ISATOOL_WORKER_DUMP"
_FILE = "binary.msgpack"


class UnreadableDump(EnvironmentFailure):
    """A driver built a kernel, but its code cannot be had. The message is a clause that says why."""


class Binary(msgspec.Struct, kw_only=True):
    data: bytes = b""
    """A Vulkan pipeline cache that holds only this build, or an OpenCL program's binary."""
    log: str = ""
    statistics: dict[str, int] = {}
    texts: dict[str, str] = {}
    """The driver's own representations, by its names for them."""
    subgroup_size: int | None = None
    device_uuid: str | None = None


def saving(form: Form) -> Environment:
    return Environment().with_variables(**{_VARIABLE: form})


def wanted_form() -> str | None:
    return os.environ.get(_VARIABLE)


def save(binary: Binary) -> None:
    """Writes it to the worker's folder."""
    Path(_FILE).write_bytes(msgspec.msgpack.encode(binary))


def latest(folder: Path) -> Binary | None:
    file = folder / _FILE
    return msgspec.msgpack.decode(file.read_bytes(), type=Binary) if file.exists() else None


def discard(folder: Path) -> None:
    (folder / _FILE).unlink(missing_ok=True)


def take(folder: Path) -> Binary | None:
    """Returns the latest build's binary and deletes its file."""
    binary = latest(folder)
    discard(folder)
    return binary
