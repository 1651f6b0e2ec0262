"""The evidence of findings on the schedule."""

from isatool.results.evidence.common import Blame, LoadGroup, Range, Tagged


class ExposedLoadLatency(Tagged, kw_only=True, tag="exposed-load-latency"):
    loads: list[LoadGroup]
    distance: tuple[int, int] | None
    """The fewest and most instructions between a load and its first use. None if a use is not shown."""
    stall_cycles: Range | None = None
    """How long one thread waits for these loads. None, like all that follows, with no estimate."""
    stall_share: Range | None = None
    rescheduling_win: Range | None = None
    blame: Blame | None = None
    loop_spills: bool = False


class PerLaneUniformLoad(Tagged, kw_only=True, tag="per-lane-uniform-load"):
    loads: list[LoadGroup]
    proven_by_data_flow: int
    """The rest of the loads are proven uniform by the other side of a diff."""
    block_registers: int
    """How many registers the same data would fill if it were read by block loads."""
    win: Range | None
    win_with_rescheduling: Range | None


class FallbackScheduler(Tagged, kw_only=True, tag="fallback-scheduler"):
    """The modes are in the program's `reported` figures, and the peak pressure in its `estimated` ones."""

    still_spills: bool
    arithmetic_stall_cycles: int | None
    """How long one thread waits for its own results, where that is a notable share of its time."""
    rescheduling_win: Range | None


class SerialisedLoads(Tagged, kw_only=True, tag="serialised-loads"):
    loads: list[LoadGroup]
    destinations: int
    spare_registers: int | None


class BankConflicts(Tagged, kw_only=True, tag="bank-conflicts"):
    instructions: int


class SimdChoice(Tagged, kw_only=True, tag="simd-choice"):
    """The better build of the same kernel."""

    simd_width: int
    scheduler: str | None
    spills: int | None
    ratio: Range
    """Its hot loop's cost over that of the width that the compiler chose, on a full GPU."""
    lone_thread_win: Range | None = None
    """Set if it is better only for a thread that has no others to hide its stalls."""


ScheduleEvidence = (
    ExposedLoadLatency | PerLaneUniformLoad | FallbackScheduler | SerialisedLoads | BankConflicts | SimdChoice
)
