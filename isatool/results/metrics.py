"""The table of figures, from which every report, limit and total takes its own.

To add a figure, compute it, give it a field in `Reported`, `Counted`, `ProgramEstimates` or `TimeFigures`,
and give it a line here. `--help` reads this module, so it imports nothing slow.
"""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from isatool.results.finding import Origin
    from isatool.results.program import ProgramResult
    from isatool.results.row import Row


class Metric(NamedTuple):
    key: str
    """Its name for `--max` and `--above`."""
    heading: str
    origin: "Origin"
    definition: str = ""
    """It follows the heading and a colon. It is empty where the heading says all."""
    field: str = ""
    """Its path in the JSON, which is also its CSV column, where that is not `origin.key`."""
    form: Literal["number", "seconds", "share", "text"] = "number"
    better: Literal["lower", "higher"] | None = "lower"
    """`corpus` totals a figure only if one direction is better."""
    per_thread: bool = False
    """It depends on the SIMD width and on unrolling, so two builds compare only where those are equal."""
    is_resource: bool = False
    """A rise breaks a limit even where the SIMD width or the unrolling changed."""
    brief: bool = True
    """The first screen of a comparison shows it, and a table of builds has a column for it."""
    total_name: str = ""
    """Its name among a corpus's totals, where that is not its key."""

    @property
    def total(self) -> str:
        return self.total_name or self.key.replace("-", " ")

    @property
    def path(self) -> str:
        return self.field or f"{self.origin}.{self.key.replace('-', '_')}"

    def of(self, build: "Row | ProgramResult") -> Any:
        """Returns None if the figure is unknown, or if this kind of result does not hold it."""
        value: Any = build
        for name in self.path.split("."):
            value = getattr(value, name, None)
        return value


# The same work costs the same however it is unrolled, so a change in cost comes from `compare_costs`.
COST = Metric(
    "cost",
    "Cycles per lane",
    "estimated",
    "the hot loop's cycles, with other threads hiding latency, divided by the SIMD width. "
    "The range is from cache hits to cache misses.",
    field="estimated.cycles_per_unit",
)
TIME = Metric("time", "Kernel time", "measured", field="measured.seconds", form="seconds")

_TABLE = (
    COST,
    TIME,
    Metric("gflops", "GFLOP/s", "measured", better="higher", brief=False),
    Metric(
        "bandwidth",
        "GB/s read and written",
        "measured",
        field="measured.gbytes_per_second",
        better="higher",
        brief=False,
    ),
    Metric("simd-width", "SIMD width", "reported", field="simd_width", better=None),
    Metric("scheduler", "Scheduler mode", "reported", form="text"),
    # Mesa's own counts leave out other instructions from version to version, so these are counted.
    Metric("instructions", "Instructions", "counted", per_thread=True),
    Metric("sends", "Sends (memory, sync)", "counted", per_thread=True),
    Metric("mads", "Multiply-adds (mad)", "counted", better=None, per_thread=True),
    Metric(
        "cycles",
        "Compiler's cycles",
        "reported",
        "the compiler's own estimate for one thread. Its model may differ between versions.",
        per_thread=True,
        brief=False,
    ),
    Metric("spills", "Spills", "reported", per_thread=True, is_resource=True),
    Metric("fills", "Fills", "reported", per_thread=True, is_resource=True, brief=False),
    Metric("spill-bytes", "Spill bytes", "reported", per_thread=True, is_resource=True, brief=False),
    Metric(
        "registers",
        "Peak live registers",
        "estimated",
        field="estimated.max_live_registers",
        per_thread=True,
        is_resource=True,
        total_name="live registers",
    ),
    Metric("loops", "Loops", "counted", brief=False),
    Metric("bank-conflicts", "Register bank conflicts", "reported", per_thread=True, brief=False),
)

# A row does not keep the details of the hot loop or the profile, so only the report on a program has these.
_PROGRAM_TABLE = (
    Metric("seconds", "Kernel time", "estimated", form="seconds"),
    Metric("mix", "Hot loop's instructions", "counted", field="estimated.hot_loop.mix", brief=False),
    Metric(
        "loads-in-flight",
        "Loads in flight",
        "counted",
        "the most loads in the hot loop that are issued and not yet used.",
        field="estimated.hot_loop.loads_in_flight",
        brief=False,
    ),
    Metric("bottleneck", "Bottleneck", "estimated", field="estimated.hot_loop.binding", brief=False),
    Metric("executed", "Executed instructions", "emulated", field="executed.instructions"),
    Metric("lane-use", "Lanes active", "emulated", field="executed.lane_use", form="share", better="higher"),
    Metric(
        "iterations",
        "Hot iterations a thread",
        "emulated",
        field="executed.hot_loop_iterations",
        better=None,
        brief=False,
    ),
    Metric("cache-lines", "Cache lines requested", "emulated", field="executed.cache_lines"),
    Metric("local-bank-conflicts", "Local bank conflicts", "emulated", field="executed.bank_conflicts"),
)

METRICS = {metric.key: metric for metric in (*_TABLE, *_PROGRAM_TABLE)}
ROW_METRICS = {metric.key: metric for metric in _TABLE if metric.form != "text"}
"""The numbers that a row holds, on each of which a limit can be set."""
