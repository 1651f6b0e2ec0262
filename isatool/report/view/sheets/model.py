"""The parts of a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from isatool.report.view.model import Statement, Tone
from isatool.results.finding import Origin


class Column(NamedTuple):
    title: str
    origin: Origin | None = None
    numeric: bool = False
    key: bool = True
    """Whether it earns a place where room is short."""
    definition: str = ""
    """It is printed under the table, after the title and a colon, whenever the column is shown."""


class Cell(NamedTuple):
    text: str
    tone: Tone = "plain"
    link: str | None = None
    """A file in the run folder."""
    bar: tuple[float, float] | None = None
    """A range to draw, in shares of the longest in its table."""
    strong: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[Column]
    rows: list[list[Cell]]
    brief: int | None = None
    """The rows to show where room is short. None is all."""
    caption: str = ""


@dataclass(frozen=True)
class Bullets:
    title: str
    items: list[Statement]
    brief: int | None = None


@dataclass(frozen=True)
class Snippet:
    """Lines to be copied as they are."""

    title: str
    lines: list[Cell]


Section = Table | Bullets | Snippet


@dataclass(frozen=True)
class Sheet:
    title: str
    subtitle: str
    statements: list[Statement]
    """The verdict first."""
    sections: list[Section]
    records: Sequence[Struct]
    """The rows in full, as the JSON has them."""
    notes: list[str] = field(default_factory=list)

    @property
    def filled_sections(self) -> list[Section]:
        return [section for section in self.sections if content_of(section)]


def content_of(section: Section) -> Sequence[object]:
    if isinstance(section, Table):
        return section.rows
    return section.items if isinstance(section, Bullets) else section.lines
