"""The parts of a report on one or two programs, which each painter lays out in its own way."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from isatool.isa.model import Instruction, Program
from isatool.results.diff import Diff, RowKind
from isatool.results.finding import Finding, Origin, SideName
from isatool.results.profile import Traffic
from isatool.results.program import Load, ProgramResult
from isatool.results.timing import Timing

Tone = Literal["good", "bad", "plain"]

ORIGIN_MEANINGS: dict[Origin, str] = {
    "measured": "measured on a device",
    "reported": "compiler-reported",
    "counted": "measured by counting in the listing",
    "emulated": "counted while the listing ran in an emulator",
    "estimated": "estimated by a model, over low and high memory latency",
}
KIND_MARKS = {"renamed": "r", "moved": "m", "changed": "c", "removed": "-", "added": "+"}


class Statement(NamedTuple):
    claim: str
    """A page's first statement has this as its heading."""
    origin: Origin | None = None
    tone: Tone = "plain"
    detail: str = ""
    brief_detail: str | None = None
    """Stands in for the detail where room is short."""

    @property
    def text(self) -> str:
        return f"{self.claim} {self.detail}" if self.detail else self.claim

    @property
    def brief(self) -> str:
        return self.text if self.brief_detail is None else self._replace(detail=self.brief_detail).text


class FigureRow(NamedTuple):
    label: str
    values: tuple[str, ...]
    """There is one value for each side."""
    origin: Origin
    key: bool = True
    """Whether the first screen shows it."""
    definition: str = ""


class LineCounts(NamedTuple):
    """What an instruction did in the emulated launch."""

    executions: int
    lanes: float
    """The mean of its active lanes."""
    traffic: list[Traffic]

    @property
    def is_wasteful(self) -> bool:
        return any(
            each.lines > 2 * each.fewest_lines or each.passes > each.fewest_passes or each.collisions
            for each in self.traffic
        )


class ListingLine(NamedTuple):
    """One instruction, with what the analyses know about it."""

    instruction: Instruction
    hot: bool
    load: Load | None
    note: str
    """For a load, this says how far away its first use is."""
    stall: int | None
    stalled_on: int | None
    live: int | None
    evidence: bool
    counts: LineCounts | None = None

    @property
    def never_ran(self) -> bool:
        return self.counts is not None and not self.counts.executions


class AlignedRow(NamedTuple):
    left: ListingLine | None
    right: ListingLine | None
    left_kind: RowKind | None
    right_kind: RowKind | None
    left_partner: int | None
    right_partner: int | None


@dataclass(frozen=True)
class SideView:
    name: SideName
    title: str
    """`Vulkan`, or a file's name."""
    subtitle: str
    result: ProgramResult
    program: Program
    lines: dict[int, ListingLine]
    """The instructions in order, by line number."""
    unparsed: dict[int, str]

    @property
    def has_counts(self) -> bool:
        return any(line.counts for line in self.lines.values())

    @property
    def focus(self) -> list[ListingLine]:
        """The hot loop, or all of a program that has none."""
        return [line for line in self.lines.values() if line.hot] or list(self.lines.values())


class FindingView(NamedTuple):
    finding: Finding
    side: SideView
    share: str
    """Its estimated size, such as `13 to 16%`. It is empty if there is no estimate."""
    explains_gap: bool
    """Whether that is a share of the gap between the sides. If not, it is one of the hot loop's time."""

    @property
    def size(self) -> str:
        return self.share and f"{self.share} of {'the gap' if self.explains_gap else 'the hot loop'}"


class SourceText(NamedTuple):
    """A source or an intermediate form."""

    side: SideName
    name: str
    text: str
    is_source: bool


@dataclass(frozen=True)
class View:
    title: str
    subtitle: str
    """What the sides have in common."""
    statements: list[Statement]
    """The verdict comes first."""
    sides: list[SideView]
    findings: list[FindingView]
    figures: list[FigureRow]
    notes: list[str] = field(default_factory=list)
    diff: Diff | None = None
    timing: Timing | None = None
    documents: list[SourceText] = field(default_factory=list)
    environment: list[tuple[str, str]] = field(default_factory=list)
    command: str | None = None

    def leading_evidence(self, side: SideView) -> list[int]:
        """Returns the lines of that side's costliest finding about sends."""
        sends = {at for at, line in side.lines.items() if line.instruction.message}
        cited = (each.finding.lines for each in self.findings if each.side is side)
        return next((lines for lines in cited if not sends.isdisjoint(lines)), [])

    @property
    def shared_findings(self) -> list[str]:
        """The titles of the findings that both sides have, which therefore explain no gap."""
        told = {each.finding.id for each in self.findings}
        left, right = (
            {each.id: each.title for each in side.result.findings} for side in (self.sides[0], self.sides[-1])
        )
        return [f"{title} ({name})" for name, title in left.items() if name in right and name not in told]

    def definitions(self, every: bool = True) -> list[str]:
        """Defines the figures whose headings do not say all. Without `every`, only the key figures count."""
        shown = (each for each in self.figures if each.definition and (every or each.key))
        return [f"{each.label}: {each.definition}" for each in shown]

    @property
    def rows(self) -> list[AlignedRow]:
        if self.diff is None:
            return [AlignedRow(line, None, None, None, None, None) for line in self.sides[0].lines.values()]
        left, right = (side.lines for side in self.sides)
        table = self.diff.alignment
        columns = (table.left_kind, table.right_kind, table.left_partner, table.right_partner)
        return [
            AlignedRow(left.get(left_line or 0), right.get(right_line or 0), *rest)
            for left_line, right_line, *rest in zip(table.left, table.right, *columns, strict=True)
        ]
