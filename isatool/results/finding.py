"""A named cause, with its evidence."""

from typing import Literal

from msgspec import Struct

from isatool.results.evidence import Evidence
from isatool.results.evidence.common import Range as Range
from isatool.results.source_line import SourceLine

SideName = Literal["left", "right"]
SIDES: tuple[SideName, SideName] = ("left", "right")

Origin = Literal["measured", "reported", "counted", "emulated", "estimated"]


def opposite(side: SideName) -> SideName:
    return "left" if side == "right" else "right"


class Experiment(Struct, kw_only=True):
    """The best of the edits that were tried as a finding's remedy."""

    edit: str
    ratio: float
    """The time with it over the time without it."""
    origin: Literal["measured", "estimated"]
    label: str = ""
    assumes: str | None = None
    gap_closed: float = 0.0
    """The share of the gap that it closes: above 1 if it reverses the gap, and 0 if it wins nothing."""


class Finding(Struct, kw_only=True):
    """The analysis leaves `message`, `title` and `advice` empty, and `report.prose` fills them in."""

    id: str
    lines: list[int]
    """The lines of the listing that show it, counted from 1."""
    source_lines: list[int] = []
    """The lines of the kernel's own file that they come from, where the compiler tells."""
    source: list[SourceLine] = []
    """Their lines in any of the user's files, with the text. That with the most executions is first."""
    message: str = ""
    title: str = ""
    """A few words, for a ranked list."""
    advice: str = ""
    cost: Range | None = None
    """Estimated: the share of the kernel's time, from 0 to 1, that removing the cause would win."""
    side: SideName | None = None
    """In a comparison, whose listing `lines` refers to."""
    gap_share: Range | None = None
    """Estimated, in a comparison: the share of the gap between the sides that this explains."""
    experiment: Experiment | None = None
    """Only `compare --experiments` sets it, for the first findings that an edit is known for."""
    evidence: Evidence | None = None
    """None in a run that 0.2.0 saved."""
    narrower_width: int | None = None
    """A SIMD width that would relieve the register pressure, and that is not known to cost more."""
