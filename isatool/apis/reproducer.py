"""How an API writes a short C program that builds and runs a kernel, for a maintainer with no isatool."""

import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, cast

from isatool.base.registry import APIS, Api
from isatool.case.interface import KernelInterface, ParameterKind
from isatool.case.model import Array
from isatool.case.steps import Dispatch, Memory
from isatool.languages.protocol import Code

FOLDER = "reproduce"
SHARED_HEADER = Path(__file__).with_name("arrays.h")
_PLAIN = re.compile(rb"[A-Za-z0-9 _.,=+/-]")


class HostKernel(NamedTuple, Generic[Code]):
    variable: str
    """The kernel's variable name in the C program."""
    entry: str
    code: Code


class HostCode(NamedTuple):
    before: list[str]
    """Statements that come before the device is opened."""
    statements: list[str]
    files: dict[str, bytes]

    def followed_by(self, other: "HostCode") -> "HostCode":
        return HostCode(
            self.before + other.before, self.statements + other.statements, self.files | other.files
        )


class HostApi(Protocol):
    """An API's `reproducer.py`. The statements that it gives call the functions of its header."""

    HEADER: Path
    COMPILER: str
    LIBRARIES: str

    def build(self, kernel: HostKernel[Any], stem: str, folder: Path) -> HostCode:
        """`stem` starts the name of a file that it needs. `folder` holds the run."""

    def memory(self, described: str, array: Array, uses: frozenset[ParameterKind]) -> str:
        """Returns an expression that makes the array, which `described` gives as a C `Array`."""

    def dispatch(
        self, variable: str, interface: KernelInterface, step: Dispatch, memories: dict[str, str]
    ) -> Sequence[str]:
        """`variable` names the kernel, and `memories` name the side's arrays."""


def host_of(api: Api) -> HostApi:
    return cast(HostApi, import_module(f"isatool.{APIS[api].package}.reproducer"))


def relative_to_run(argument: str, folder: Path) -> str:
    """Spells a path as seen from the run's folder, or from where a relative `-I` was meant."""
    return argument.replace(f"{folder}/", "").replace(f"{Path.cwd()}/", "")


def string(text: str) -> str:
    """Returns a C string literal, escaped so that untrusted text stays data."""
    letters = (bytes([byte]) for byte in text.encode(errors="surrogateescape"))
    return (
        '"' + "".join(each.decode() if _PLAIN.match(each) else f"\\{each[0]:03o}" for each in letters) + '"'
    )


def sized_bytes(value: bytes) -> str:
    """Returns the length and the bytes, as two arguments of a C call."""
    return f'{len(value)}, "' + "".join(f"\\x{byte:02x}" for byte in value) + '"'


def address_of(memory: Memory, memories: dict[str, str]) -> str:
    """Returns a C expression, for an API that has device addresses."""
    return f"address({memories[memory.allocation]}, {memory.offset})"


def word(name: str) -> str:
    """Makes a name fit for an identifier, a comment or a file's name."""
    return re.sub(r"[^A-Za-z0-9_]", "_", name)[:40]
