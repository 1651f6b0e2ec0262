"""A named cause, with its evidence."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

SideName = Literal["left", "right"]
SIDES: tuple[SideName, SideName] = ("left", "right")

Origin = Literal["measured", "reported", "counted", "estimated"]
Range = tuple[float, float]
"""The least and the most that an estimate comes to, from data in a near cache to data in memory."""

SHARES_LEAD = "By estimated share of that gap: "
"""Starts the sentence of a diff's summary that lists its findings."""
_MOST_OF_THE_GAP = 0.5


class Finding(Struct, kw_only=True):
    id: str
    lines: list[int]
    """The evidence: lines of the listing, counted from 1."""
    message: str
    title: str
    """A few words, for a ranked list."""
    advice: str
    cost: Range | None = None
    """Estimated: the share of the hot loop's time, from 0 to 1, that removing the cause would win."""
    side: SideName | None = None
    """In a comparison, whose listing `lines` refers to."""
    gap_share: Range | None = None
    """Estimated, in a comparison: the share of the gap between the sides that this explains."""


def explain_most_of_the_gap(findings: Iterable[Finding]) -> bool:
    return sum(finding.gap_share[1] for finding in findings if finding.gap_share) >= _MOST_OF_THE_GAP
