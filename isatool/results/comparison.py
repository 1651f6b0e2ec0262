"""What `compare` saves as run.json."""

from msgspec import Struct
from msgspec.structs import replace

from isatool.results.diff import Diff
from isatool.results.encoding import Result
from isatool.results.execution import Execution, RecordedFrom
from isatool.results.finding import SideName
from isatool.results.listing import Build
from isatool.results.program import Width
from isatool.results.timing import Timing

_MODEL_SLACK = 1.08
"""The factor by which a measured ratio may miss the estimated range without contradicting it."""


class ReproducedSide(Struct, kw_only=True):
    same: bool
    """True if instructions and operands match. Comments and the hash of the source do not count."""
    saved_version: str
    """The version of the compiler that made the saved listing."""
    differences: list[str]
    """How the two builds were set up differently, in sentences."""


class Reproduction(Struct, kw_only=True):
    same: bool
    summary: str
    sides: dict[SideName, ReproducedSide]


class Host(Struct, kw_only=True):
    """The machine, without anything that names it or its user."""

    system: str
    kernel: str
    architecture: str
    python: str
    isatool: str


class SideFiles(Struct, kw_only=True):
    """Paths inside the run folder."""

    source: str
    listing: str
    intermediates: list[str]
    spirv: str | None
    interfaces: str | None = None
    """What the kernel of each launch takes. None where only a run could have told."""


class ComparedSide(Struct, kw_only=True):
    build: Build
    files: SideFiles
    other_widths: list[Width]
    warnings: str
    """The compiler's warnings."""
    recording: RecordedFrom | None = None


class Comparison(Diff, kw_only=True, tag_field="kind", tag="comparison"):
    verified: bool | None
    """None when nothing was run, or there was nothing to check against."""
    verified_on: str | None
    timing: Timing | None
    name: str
    created: str
    """ISO 8601, in UTC."""
    command: list[str]
    """The command that gives the same listings when run inside the run folder."""
    case_file: str
    sides: dict[SideName, ComparedSide]
    execution: Execution | None
    """The devices, the check of each output, and what makes the comparison unfair."""
    host: Host
    independent: bool = False
    """True if the sides are two cases, each with its own arguments."""
    same_job: bool | None = None
    """True if each side's listed launch is the whole of one job. None in a run that 0.2.0 saved."""
    holds_recorded_data: bool = False
    """True if the folder has a program's own data. Its pages and `bug` then show no value from that."""
    reproduction: Reproduction | None = None
    """It is set when the input was a saved run or an archive."""
    folder: str | None = None
    """Where the run was saved. None in the saved file, which is made to be moved and shared."""
    estimate_contradicted: bool | None = None
    """True if the measured ratio lies outside `gap.ratio`. None unless the listed builds have both."""

    def __post_init__(self) -> None:
        """Derives the contradiction, so that a run that was saved without it has it too."""
        gap, timing = self.gap, self.timing
        self.estimate_contradicted = None
        if gap and timing and timing.ratio is not None and timing.matches_listing:
            low, high = gap.ratio[0] / _MODEL_SLACK, gap.ratio[1] * _MODEL_SLACK
            self.estimate_contradicted = not low <= timing.ratio <= high

    @property
    def has_measured_gap(self) -> bool:
        """True if a GPU timed the listed builds, and one is the slower."""
        return bool(
            self.timing and self.timing.matches_listing and self.timing.verdict in ("slower", "faster")
        )

    @property
    def may_differ_in_work(self) -> bool:
        """True for two cases whose results were not shown to be the same."""
        across = self.execution and self.execution.verification and self.execution.verification.across
        return self.independent and not (across and across.equal_work)

    def without_recorded_values(self) -> "Comparison":
        execution = self.execution
        if not (self.holds_recorded_data and execution and execution.verification):
            return self
        return replace(
            self, execution=replace(execution, verification=execution.verification.without_values())
        )

    def raise_if_failed(self) -> None:
        """Raises CheckFailed if the results differ, and EnvironmentFailure if a driver crashed or hung."""
        if self.execution is not None:
            self.execution.raise_if_failed()


class Aborted(Result, kw_only=True, tag_field="kind", tag="aborted"):
    """A run that did not get as far as a diff. Its folder keeps the times and the listings that it has."""

    name: str
    created: str
    error: str
    sides: dict[SideName, ComparedSide]
    execution: Execution | None
    host: Host
    verified: bool | None = None
    verified_on: str | None = None
    timing: Timing | None = None
    folder: str | None = None

    def raise_if_failed(self) -> None:
        """Raises as `Comparison.raise_if_failed` does."""
        if self.execution is not None:
            self.execution.raise_if_failed()
