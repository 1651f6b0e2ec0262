"""What the `toolchain` commands give."""

from typing import Literal

from msgspec import Struct

from isatool.results.encoding import Result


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
    """On disk, with the packages that it shares with others."""


class ToolchainList(Result, kw_only=True):
    cache: str
    size_bytes: int
    """Of the whole cache, with shared packages counted once."""
    toolchains: list[ToolchainEntry]


class ToolchainRemoval(Result, kw_only=True):
    removed: list[str]
    freed_bytes: int
