"""The parts of a report on one or two programs, which each painter lays out in its own way."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from isatool.isa.model import Instruction, Program
from isatool.report.prose.experiment import advice_after, describe_experiment, outcome_of
from isatool.report.prose.phrases import percent
from isatool.report.prose.source import place_of
from isatool.results.diff import Diff, RowKind
from isatool.results.finding import Finding, Origin, Range, SideName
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
ORIGINS_LEGEND = "; ".join(f"{name}: {meaning}" for name, meaning in ORIGIN_MEANINGS.items())
KIND_MARKS = {"renamed": "r", "moved": "m", "changed": "c", "removed": "-", "added": "+"}
_TRIFLE = 0.1
_SOURCE_LINES = 2
_OF_A_WHOLE_BUILD = ("fallback-scheduler", "simd-choice")


class Statement(NamedTuple):
    claim: str
    """A page's first statement has this as its heading."""
    origin: Origin | None = None
    tone: Tone = "plain"
    detail: str = ""
    brief_detail: str | None = None
    """Stands in for the detail where room is short."""
    is_background: bool = False
    """True if it qualifies nothing, and so can follow the findings."""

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
    no_source: str = ""
    """A clause on why its findings have no source lines."""

    @property
    def named(self) -> str:
        """The title, as it stands inside a sentence."""
        return f"the {self.name} side" if self.title == self.name.capitalize() else self.title

    @property
    def has_counts(self) -> bool:
        return any(line.counts for line in self.lines.values())

    @property
    def focus(self) -> list[ListingLine]:
        """The hot loop, or all of a program that has none."""
        return [line for line in self.lines.values() if line.hot] or list(self.lines.values())

    def is_outside_focus(self, evidence: Collection[int]) -> bool:
        return bool(evidence) and {line.instruction.line for line in self.focus}.isdisjoint(evidence)

    def around(self, evidence: Collection[int]) -> list[ListingLine]:
        """Returns what an excerpt is cut from: the hot loop, unless the evidence is elsewhere."""
        return list(self.lines.values()) if self.is_outside_focus(evidence) else self.focus


class FindingView(NamedTuple):
    finding: Finding
    side: SideView
    share: Range | None
    """Its estimated size."""
    explains_gap: bool
    """Whether that is a share of the gap between the sides. If not, it is one of the kernel's time."""
    on_both_sides: bool = False

    @property
    def size(self) -> str:
        if self.finding.experiment:
            return outcome_of(self.finding.experiment)
        whole = "the gap" if self.explains_gap else "the time"
        return f"{percent(self.share)} of {whole}" if self.share else ""

    @property
    def origin(self) -> Origin:
        """Returns that of its size."""
        return self.finding.experiment.origin if self.finding.experiment else "estimated"

    @property
    def tried(self) -> str:
        return describe_experiment(self.finding.experiment) if self.finding.experiment else ""

    @property
    def advice(self) -> str:
        return advice_after(self.finding.experiment, self.finding.advice)

    @property
    def whose(self) -> str:
        return "Both sides" if self.on_both_sides else self.side.title

    @property
    def is_trifle(self) -> bool:
        return self.share is not None and self.share[1] < _TRIFLE

    @property
    def source(self) -> list[tuple[str, str]]:
        """The places in the source that have most to do with it, each with its code."""
        return [(place_of(line), line.text) for line in self.finding.source[:_SOURCE_LINES]]


class FindingGroup(NamedTuple):
    heading: str
    findings: list[FindingView]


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

    @property
    def finding_groups(self) -> list[FindingGroup]:
        """Shares of the gap and shares of a kernel do not compare, so each kind has a list of its own."""
        causes = [each for each in self.findings if each.explains_gap]
        others = [each for each in self.findings if not each.explains_gap]
        conclusion = self.diff and self.diff.conclusion
        verb = (
            "may be" if conclusion and conclusion.kind == "too-close" and not conclusion.timed_ratio else "is"
        )
        groups = [FindingGroup(f"Why {causes[0].side.named} {verb} slower", causes)] if causes else []
        heading = "Other findings" if causes else "Findings"
        return [*groups, FindingGroup(heading, others)] if others else groups

    def is_prominent(self, finding: FindingView) -> bool:
        """Once the gap has a cause, a fault of the faster side alone can wait."""
        slower = next((each.side for each in self.findings if each.explains_gap), finding.side)
        return not finding.is_trifle and (finding.side is slower or finding.on_both_sides)

    def leading_evidence(self, side: SideView) -> list[int]:
        """Returns the lines of that side's first finding that lies in its instructions."""
        cited = (each.finding for each in self.findings if each.side is side and not each.is_trifle)
        return next((each.lines for each in cited if each.lines and each.id not in _OF_A_WHOLE_BUILD), [])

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
