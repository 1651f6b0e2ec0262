"""The numbers behind each finding and observation. `report.prose` puts them into words."""

from typing import Literal

from msgspec import Struct

Range = tuple[float, float]
"""The least and the most that an estimate comes to, from data in a near cache to data in memory."""
Blame = Literal["scheduler", "register pressure", "dependences"]


class LoadGroup(Struct, kw_only=True):
    """Counted: loads of one shape. In a list, the most common shape comes first."""

    count: int
    space: str
    block: bool
    registers: int
    """How many each of them fills."""


class _Evidence(Struct, kw_only=True, tag_field="kind"):
    """The tag is the finding's id. A `win` is an estimated share of the hot loop's time, from 0 to 1."""


class ExposedLoadLatency(_Evidence, kw_only=True, tag="exposed-load-latency"):
    loads: list[LoadGroup]
    distance: tuple[int, int] | None
    """The fewest and most instructions between a load and its first use. None if a use is not shown."""
    stall_cycles: Range | None = None
    """How long one thread waits for these loads. None, like all that follows, with no estimate."""
    stall_share: Range | None = None
    rescheduling_win: Range | None = None
    blame: Blame | None = None
    loop_spills: bool = False


class PerLaneUniformLoad(_Evidence, kw_only=True, tag="per-lane-uniform-load"):
    loads: list[LoadGroup]
    proven_by_data_flow: int
    """The rest of the loads are proven uniform by the other side of a diff."""
    block_registers: int
    """How many registers the same data would fill if it were read by block loads."""
    win: Range | None
    win_with_rescheduling: Range | None


class Spills(_Evidence, kw_only=True, tag="spills"):
    """Counted in the listing. All are 0 if the compiler reports spills that cannot be picked out."""

    spills: int
    fills: int
    in_hot_loop: int
    to_private_arrays: int


class FallbackScheduler(_Evidence, kw_only=True, tag="fallback-scheduler"):
    """The modes are in the program's `reported` figures, and the peak pressure in its `estimated` ones."""

    still_spills: bool
    arithmetic_stall_cycles: int | None
    """How long one thread waits for its own results, where that is a notable share of its time."""
    rescheduling_win: Range | None


class SerialisedLoads(_Evidence, kw_only=True, tag="serialised-loads"):
    loads: list[LoadGroup]
    destinations: int
    spare_registers: int | None


class AddressArithmetic(_Evidence, kw_only=True, tag="address-arithmetic"):
    instructions: int
    loop_instructions: int
    """Instructions that only wait are left out."""
    messages: int


class BankConflicts(_Evidence, kw_only=True, tag="bank-conflicts"):
    instructions: int


class SimdChoice(_Evidence, kw_only=True, tag="simd-choice"):
    """The better build of the same kernel."""

    simd_width: int
    scheduler: str | None
    spills: int | None
    ratio: Range
    """Its hot loop's cost over that of the width that the compiler chose, on a full GPU."""
    lone_thread_win: Range | None = None
    """Set if it is better only for a thread that has no others to hide its stalls."""


Evidence = (
    ExposedLoadLatency
    | PerLaneUniformLoad
    | Spills
    | FallbackScheduler
    | SerialisedLoads
    | AddressArithmetic
    | BankConflicts
    | SimdChoice
)


class Observation(Struct, omit_defaults=True):
    """Something that the hot loop shows and that is no fault."""

    kind: Literal[
        "block-loads",
        "broadcast-block-loads",
        "block-load-read-after-gap",
        "broadcast-mads",
        "early-loads",
        "not-understood",
        "no-cost-model",
    ]
    loads: list[LoadGroup] = []
    count: int = 0
    """How many instructions it holds for."""
    total: int = 0
    """How many of their kind there are."""
    distance: tuple[int, int] | None = None
    """The fewest and most instructions between a load and its first use."""
