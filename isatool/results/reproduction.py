"""Whether a saved run, compiled again, gave the same listings."""

from msgspec import Struct

from isatool.results.finding import SideName


class ReproducedSide(Struct, kw_only=True):
    same: bool
    """The same instructions with the same operands. Comments and the hash of the source do not count."""
    saved_version: str
    """Of the compiler that made the saved listing."""
    differences: list[str]
    """How the two builds were set up differently, in sentences."""


class Reproduction(Struct, kw_only=True):
    same: bool
    summary: str
    sides: dict[SideName, ReproducedSide]
