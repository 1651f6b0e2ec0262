"""The state of this machine's compilers and drivers, as `toolchain` and `doctor` report it."""

from typing import Literal

from msgspec import Struct

from isatool.results.encoding import Result

Health = Literal["ok", "missing", "warning", "failed"]


class ToolchainEntry(Struct, kw_only=True):
    name: str
    component: str
    description: str
    status: Literal["installed", "damaged", "available"]
    version: str | None = None
    source: str | None = None
    """The Debian suite, or `system`."""
    path: str | None = None
    """The main library or program."""
    size_bytes: int | None = None
    """The size on disk, with the packages that it shares with others."""


class ToolchainList(Result, kw_only=True):
    cache: str
    size_bytes: int
    """The size of the whole cache, with shared packages counted once."""
    toolchains: list[ToolchainEntry]


class ToolchainRemoval(Result, kw_only=True):
    removed: list[str]
    freed_bytes: int


class DoctorCheck(Struct):
    name: str
    status: Health
    """`missing` is installed on first use. With a `warning`, some jobs are out of reach."""
    detail: str
    fix: str | None = None


class Diagnosis(Result, kw_only=True):
    ok: bool
    """True if no check failed."""
    checks: list[DoctorCheck]
