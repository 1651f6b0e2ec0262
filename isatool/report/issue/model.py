"""The parts of an issue, whatever kind of run it is about."""

from dataclasses import dataclass, field
from textwrap import shorten
from typing import Literal, NamedTuple

from isatool.report.plain import printable
from isatool.results.finding import SideName

Claim = Literal["slower", "regression", "fixed", "missed-optimisation", "wrong-results", "failure", "none"]
Section = Literal["system", "summary", "steps", "expected", "actual", "regression", "evidence"]

# GitLab's limit. GitHub takes one more.
_LONGEST_TITLE = 255


class Tracker(NamedTuple):
    address: str
    headings: dict[Section, str]
    """In its template's order and words."""


class Compiler(NamedTuple):
    name: str
    tracker: Tracker | None
    title_prefix: str = ""
    runtime: str | None = None
    """The driver around it, if a build on a present GPU gives that one's version."""


class Driver(NamedTuple):
    pattern: str
    """Searched for in the names of the device and its driver."""
    tracker: Tracker
    gpu_apis: tuple[str, ...] | None = None
    """If it serves only GPUs, and only through these."""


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


def title_of(text: str) -> str:
    return shorten(printable(text), _LONGEST_TITLE, placeholder="...")
