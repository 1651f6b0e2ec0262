"""A sheet is a verdict with tables. It is painted for the terminal, as a page, as Markdown and as CSV."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from isatool.base.wording import number
from isatool.report.view.model import Statement, Tone
from isatool.results.finding import Origin

_SPARK_BARS = "▁▂▃▄▅▆▇█"


class Column(NamedTuple):
    title: str
    origin: Origin | None = None
    numeric: bool = False
    key: bool = True
    """False if the column may be dropped to fit a terminal."""
    definition: str = ""
    """It is printed under the table, after the title and a colon, whenever the column is shown."""


class Cell(NamedTuple):
    text: str
    tone: Tone = "plain"
    link: str | None = None
    """The path of a file in the run folder."""
    bar: tuple[float, float] | None = None
    """A range to draw, as fractions of the longest bar in the table."""
    strong: bool = False
    quiet: bool = False
    note: str = ""
    """A remark that the terminal prints only with --full."""
    tooltip: str = ""
    value: float | None = None
    """The number that a chart plots."""
    sparkline: str = ""


class Chart(NamedTuple):
    """Rows of a table, plotted over a logarithmic axis. Each numeric column is one series."""

    title: str
    unit: str
    axis: str
    steps: dict[int, str]
    """The position of each row on the axis, in rising order, with its label."""
    rows: list[list[Cell]]

    def as_row(self) -> list[Cell]:
        """Returns one table row with a sparkline for each series, for where no chart can be drawn."""
        first, *_, last = self.steps.values()
        _, *columns = zip(*self.rows, strict=True)
        return [Cell(f"{self.title}, {self.axis} {first} to {last}"), *map(_sparkline, columns)]


class Callout(NamedTuple):
    """A finding, set apart under the verdict or under the table that it is about."""

    title: str
    place: str
    """Its device, id and lines."""
    text: str
    advice: str
    tone: Tone
    evidence: Sequence[list[Cell]] = ()
    """Rows of a name, a value and a unit, which only the page shows."""


class Digest(NamedTuple):
    """The short form of a long table. Every row is still shown with --full, and folded on a page."""

    rows: list[list[Cell]]
    charts: Sequence[Chart] = ()
    note: str = ""
    """A sentence that says how the rows were chosen."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[Column]
    rows: list[list[Cell]]
    brief: int | None = None
    """The most rows to print without --full. None prints all, and 0 hides the table."""
    caption: str = ""
    digest: Digest | None = None
    callouts: Sequence[Callout] = ()

    @property
    def short_rows(self) -> list[list[Cell]]:
        """The rows that text shows by default, with each chart as a row of sparklines."""
        if self.digest is None:
            return self.rows[: self.brief]
        return [*self.digest.rows[: self.brief], *map(Chart.as_row, self.digest.charts[: self.brief])]


@dataclass(frozen=True)
class Bullets:
    title: str
    items: list[Statement]
    brief: int | None = None


@dataclass(frozen=True)
class Snippet:
    """Lines that are meant to be copied, so they are never wrapped."""

    title: str
    lines: list[Cell]
    brief: int | None = None


Section = Table | Bullets | Snippet


@dataclass(frozen=True)
class Sheet:
    title: str
    subtitle: str
    statements: list[Statement]
    """The first is the verdict."""
    sections: list[Section]
    records: Sequence[Struct]
    """The result's rows as the JSON has them, for the CSV."""
    notes: list[str] = field(default_factory=list)
    callouts: list[Callout] = field(default_factory=list)
    """The most important comes first."""
    is_long: bool = False
    """If True, the page links to its sections, and the terminal prints the verdict last."""
    legend: str = ""
    """Explains the sheet's figures, in place of the meanings of the origins."""

    @property
    def filled_sections(self) -> list[Section]:
        return [section for section in self.sections if content_of(section)]


def content_of(section: Section) -> Sequence[object]:
    if isinstance(section, Table):
        return section.rows
    return section.items if isinstance(section, Bullets) else section.lines


def _sparkline(cells: Sequence[Cell]) -> Cell:
    """The bars start from zero. A column with no values, such as the unit's, keeps its first text."""
    known = [cell.value for cell in cells if cell.value is not None]
    if not known:
        return next((cell for cell in cells if cell.text), cells[0])
    high = max(known)
    bars = (
        "·" if cell.value is None else _SPARK_BARS[int(max(cell.value, 0) / (high or 1) * 7.5)]
        for cell in cells
    )
    return Cell(f"{number(min(known))} to {number(high)}", sparkline="".join(bars))
