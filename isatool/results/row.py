"""One kernel built one way, in few enough figures to keep thousands. Each sits under its origin's name."""

from typing import Literal

from msgspec import Struct, field

from isatool.results.encoding import Brief
from isatool.results.finding import Range
from isatool.results.part import Part
from isatool.results.program import Reported
from isatool.results.timing import Interval

Status = Literal["ok", "error", "crash", "timeout", "wrong", "skipped"]
"""`error`: the source or its options were refused. `wrong`: it ran, and its result is not right."""

# The compiler's statistics show these, whatever is made of its instructions.
_REPORTED_FINDINGS = ("spills", "fallback-scheduler")


class Counts(Struct, kw_only=True, gc=False):
    instructions: int | None = None
    sends: int | None = None
    mads: int | None = None
    loops: int | None = None
    hot_loop: int | None = None
    """Which of the loops it is, from 1."""
    hot_loop_depth: int | None = None
    """0 where the whole program stands in for the hot loop."""
    work: dict[str, float] | None = None
    """By unit, what one work-item does in one pass of the hot loop."""
    work_items: int | None = None
    """In a case's launch."""


class Estimates(Struct, kw_only=True, gc=False):
    cycles_per_lane: tuple[float, float, float] | None = None
    """One pass of the hot loop in the core, at low, middle and high memory latency."""
    memory_may_bind: bool | None = None
    """If its data misses the caches, memory takes longer than the core, whose cost then matters less."""
    work_unit: str | None = None
    cycles_per_unit: Range | None = None
    max_live_registers: int | None = None
    assumption: str | None = None
    """The guessed trip counts by which the hot loop was chosen, for the figures above and the findings."""
    parts: list[Part] | None = None
    """The whole program, from which ratios are made."""


class Measured(Struct, kw_only=True):
    """One run of the case on a GPU. A CPU's time says nothing about a listing, so it is never kept."""

    device: str
    seconds: float
    seconds_ci: Interval | None
    gflops: float | None
    matches_listing: bool
    """Whether the row's other figures are those of the very build that was timed."""


class Row(Brief, kw_only=True):
    source: str
    status: Status
    error: str | None = None
    entry: str | None = None
    """Set where the source has several kernels."""
    target: str | None = None
    toolchain: str | None = None
    version: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    """The compiler's own environment variables that were set."""
    spec_defaults: dict[str, str] = field(default_factory=dict)
    """The specialisation constants that kept their defaults."""
    workgroup_lanes: int | None = None
    generation: str | None = None
    simd_width: int | None = None
    code: str | None = None
    """A hash of the instructions."""
    reported: Reported = field(default_factory=Reported)
    counted: Counts = field(default_factory=Counts)
    estimated: Estimates = field(default_factory=Estimates)
    measured: Measured | None = None
    findings: list[str] | None = None
    """Their ids, the costliest first."""
    verified: bool | None = None
    """Whether a run showed its result to be right. None if nothing ran, or the run proves nothing."""
    compared_with: str | None = None
    """The setting or the side whose result decided `verified`, where no `expect` did."""
    verified_on: str | None = None
    doubt: str | None = None
    """Why it is not verified, though a run was tried."""

    @property
    def name(self) -> str:
        return f"{self.source}:{self.entry}" if self.entry else self.source

    @property
    def compiled(self) -> bool:
        return self.code is not None

    @property
    def understood(self) -> bool:
        """Whether isatool could follow the whole listing. A fragment gets no estimates."""
        return self.estimated.max_live_registers is not None

    @property
    def spills(self) -> bool:
        return "spills" in (self.findings or ())

    @property
    def fallbacks(self) -> int:
        """How many scheduler modes the compiler gave up on."""
        return len(self.reported.schedulers_passed_over or ())

    def fall_from(self, before: "Row") -> int:
        """How many modes further back it is. A mode that isatool does not know has no place in the order."""
        known = None not in (before.reported.schedulers_passed_over, self.reported.schedulers_passed_over)
        return self.fallbacks - before.fallbacks if known else 0

    def tells_of(self, finding: str) -> bool:
        """Whether `findings` says if it has that one. In a fragment, any code may pass for the hot loop."""
        return self.compiled and (self.understood or finding in _REPORTED_FINDINGS)

    def findings_beside(self, other: "Row") -> list[str]:
        """Those that can be held against the other's."""
        return [each for each in self.findings or () if self.tells_of(each) and other.tells_of(each)]


class ComparedRow(Row, kw_only=True):
    """A row with its estimated cost over that of a reference."""

    cost_ratio: Range | None = None
    """As a diff gives it: at any latency, with the data in memory, and if any one loop dominates."""
    core_ratio: Range | None = None
    """With the data in the caches and the assumed trip counts. Verdicts go by this."""
    cost_assumption: str | None = None
    """The guesses that both rest on."""
