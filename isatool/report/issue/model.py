"""The parts of an issue, whatever kind of run it is about."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from isatool.results.bug import Claim
from isatool.results.finding import SideName

Section = Literal["system", "summary", "steps", "expected", "actual", "regression", "evidence"]


class Tracker(NamedTuple):
    address: str
    headings: dict[Section, str]
    """In its template's order and words."""


class Steps(NamedTuple):
    """One side's standalone program. The commands are for the archive's top folder."""

    build: str
    dump: str | None
    """None for a driver that has no variables for it."""
    run: str | None
    """None if it only builds the kernel."""
    offline: str | None
    """Gives the listing with no GPU."""


class Attachment(NamedTuple):
    name: str
    """Of the archive, without its suffix."""
    steps: dict[SideName, Steps]
    toolchains: dict[SideName, str]
    """Those that `compare` takes for it."""
    pci_id: int | None
    confined: bool
    """Whether `compare` takes it as it is."""


@dataclass(frozen=True)
class Issue:
    title: str
    """Plain text."""
    claim: Claim
    side: SideName | None
    tracker: Tracker | None
    sections: dict[Section, list[str]] = field(default_factory=dict)
    """Blocks of Markdown."""
