"""A row is one build of one kernel, in so few figures that a batch command can keep thousands."""

from typing import Literal

from msgspec import field

from isatool.results.emulation import EmulatedVerdict
from isatool.results.encoding import Brief
from isatool.results.finding import Range
from isatool.results.part import LaunchCost, Part
from isatool.results.program import Counted, ProgramEstimates, Reported
from isatool.results.reason import Guess
from isatool.results.timing import TimeFigures

Status = Literal["ok", "error", "crash", "timeout", "wrong", "skipped"]
"""`error`: the source or its options were refused. `wrong`: it ran, and its result is not right."""

# These come from the compiler's statistics, so they are known even if the listing is not understood.
_REPORTED_FINDINGS = ("spills", "fallback-scheduler")


class Counts(Counted, kw_only=True, gc=False):
    loops: int | None = None
    hot_loop: int | None = None
    """The hot loop's place among the loops, from 1."""
    hot_loop_depth: int | None = None
    """0 where the whole program stands in for the hot loop."""
    work: dict[str, float] | None = None
    """By unit, what one work-item does in one pass of the hot loop."""
    work_items: int | None = None
    """The number of work-items in the case's launch."""


class Estimates(ProgramEstimates, kw_only=True, gc=False):
    cycles_per_lane: tuple[float, float, float] | None = None
    """One pass of the hot loop with its data in the caches, at low, middle and high memory latency."""
    memory_may_bind: bool | None = None
    """Whether memory bandwidth is the bottleneck when the data misses the caches."""
    work_unit: str | None = None
    cycles_per_unit: Range | None = None
    assumption: str | None = None
    """`guesses` in a sentence."""
    guesses: list[Guess] = field(default_factory=list)
    """The trip counts by which the hot loop was chosen, for the figures above and the findings."""
    parts: list[Part] | None = None
    """The cost of the whole program, loop by loop. It owes nothing to a profile."""
    model: int = 0
    """The revision of the cost model that made `parts` and `launch`. Those of two are not compared."""
    launch: LaunchCost | None = None
    """The cost of the emulated launch. Two rows that have it are compared by it, and others by `parts`."""


class Measured(TimeFigures, kw_only=True):
    """One run of the case on a GPU. A CPU's time says nothing about a listing, so it is never kept."""

    device: str
    matches_listing: bool = False
    """Whether the row's other figures are those of the build that was timed."""

    @classmethod
    def of(cls, times: TimeFigures, device: str) -> "Measured":
        return cls(device=device, **{name: getattr(times, name) for name in TimeFigures.__struct_fields__})


class Row(Brief, kw_only=True):
    source: str
    status: Status
    error: str | None = None
    entry: str | None = None
    """The kernel's name, if the source has several."""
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
    """The ids of the findings, the costliest first."""
    verified: bool | None = None
    """Whether a run showed its result to be right. None if nothing ran, or the run proves nothing."""
    compared_with: str | None = None
    """The setting or the side whose result decided `verified`, where no `expect` did."""
    verified_on: str | None = None
    doubt: str | None = None
    """Why it is not verified, though a run was tried."""
    emulated: EmulatedVerdict | None = None
    """It changes neither `status` nor `verified`."""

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
        """Returns how many more scheduler modes were given up on, or 0 if either mode is unknown."""
        known = None not in (before.reported.schedulers_passed_over, self.reported.schedulers_passed_over)
        return self.fallbacks - before.fallbacks if known else 0

    def tells_of(self, finding: str) -> bool:
        """Whether the finding is known to be present or absent. A fragment's hot loop is not known."""
        return self.compiled and (self.understood or finding in _REPORTED_FINDINGS)

    def findings_beside(self, other: "Row") -> list[str]:
        """Returns the findings whose presence or absence is known in both rows."""
        return [each for each in self.findings or () if self.tells_of(each) and other.tells_of(each)]


class ComparedRow(Row, kw_only=True):
    """A row with its estimated cost over that of a reference."""

    cost_ratio: Range | None = None
    """The range covers any latency, data in memory, and any one loop dominating, as in a diff."""
    core_ratio: Range | None = None
    """The ratio with the data in the caches and the assumed trip counts. Verdicts use this."""
    cost_assumption: str | None = None
    """The guesses that both rest on."""
