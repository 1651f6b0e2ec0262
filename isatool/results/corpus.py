"""Many kernels under two toolchains, in the terms of Mesa's shader-db."""

from typing import Literal

from msgspec import Struct, field

from isatool.base.errors import CheckFailed
from isatool.results.encoding import Result
from isatool.results.finding import Origin, Range
from isatool.results.row import Row, Status
from isatool.results.timing import Interval

Change = Literal["same", "changed", "helped", "hurt", "lost", "gained"]


class CorpusRow(Struct, kw_only=True):
    source: str
    status: Status
    """The status of the side that failed, if one did."""
    entry: str | None = None
    error: str | None = None
    change: Change | None = None
    """`helped` and `hurt` go by the estimated cost. `lost` and `gained` compile on one side only."""
    cost_ratio: Range | None = None
    """Estimated: the cost on the right over that on the left, as the row's diff gives it."""
    core_ratio: Range | None = None
    """The same with the data in the caches and the assumed trip counts. `change` goes by this."""
    middle_ratio: float | None = None
    """`core_ratio` at middle latency, from which the total cost is made."""
    cost_assumption: str | None = None
    """The guesses that these ratios rest on."""
    findings_came: list[str] = field(default_factory=list)
    findings_went: list[str] = field(default_factory=list)
    diff: str | None = None
    """The path of its diff inside the run folder. Only the worst rows have one."""
    left: Row
    right: Row

    @property
    def name(self) -> str:
        return (self.left if self.left.entry else self.right).name


class Spread(Struct, kw_only=True):
    min: float
    max: float
    mean: float
    median: float


class Changes(Struct, kw_only=True):
    """The sizes of the changes in one direction."""

    absolute: Spread
    relative: Spread | None
    """The changes as shares of the left value, over the programs in which that is not 0."""


class FigureTotals(Struct, kw_only=True):
    name: str
    origin: Origin
    shared: int
    """Programs in which both sides have this figure for equal work."""
    total: tuple[float, float]
    affected: tuple[float, float]
    helped: int
    hurt: int
    helped_by: Changes | None
    hurt_by: Changes | None
    mean_ci: Interval | None
    """The 95% interval of the mean change in the affected programs. It needs at least four."""
    relative_ci: Interval | None
    verdict: Literal["helped", "hurt", "inconclusive"] | None


class Transition(Struct, kw_only=True):
    left: str
    right: str
    programs: int
    direction: Literal["worse", "better", "other"]


class FindingCount(Struct, kw_only=True):
    id: str
    came: int
    went: int
    stayed: int


class CorpusSummary(Struct, kw_only=True):
    name: str
    target: str
    options: list[str]
    """The build options of every row, as a command line takes them."""
    left: list[str]
    """The left side's toolchains, one for each API."""
    right: list[str]
    programs: int
    failed: int
    skipped: int
    helped: int
    hurt: int
    lost: list[str]
    """The programs that stop compiling or drop in SIMD width, which shader-db also counts as lost."""
    gained: list[str]
    unequal: int
    """Programs left out of the static counts, because their width, loops or unrolling changed."""
    measures: list[FigureTotals]
    schedulers: list[Transition]
    widths: list[Transition]
    findings: list[FindingCount]
    compiled: int
    """Builds made by this run."""
    reused: int
    """Builds whose rows an earlier run had left in the cache."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The folder's other files, each with the reason why it was not compiled."""


class Corpus(Result, kw_only=True, tag_field="kind", tag="corpus"):
    rows: list[CorpusRow]
    """The worst program comes first."""
    summary: CorpusSummary
    folder: str | None = None

    def raise_if_failed(self) -> None:
        if self.summary.failed:
            tried = self.summary.programs - self.summary.skipped
            raise CheckFailed(f"{self.summary.failed:,} of {tried:,} programs failed.")
