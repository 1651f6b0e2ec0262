"""The evidence of findings on lanes, threads and cores that stand idle."""

from typing import Literal

from isatool.results.evidence.common import Tagged

OccupancyLimit = Literal["local memory", "registers", "workgroup size"]
DivergenceShape = Literal["branches", "trip counts", "one lane"]
SyncShape = Literal["needless barrier", "wide fence", "local exchange", "shuffles", "many barriers"]


class LowOccupancy(Tagged, kw_only=True, tag="low-occupancy"):
    threads: int
    """For each EU, like the next two."""
    most_threads: int
    possible_threads: int
    """What the cost is estimated for: up to the next limit. For registers, it may be fewer."""
    workgroups: int | None
    """For each core. None if their size is not known."""
    limit: OccupancyLimit
    used: int
    """A workgroup's bytes or lanes, or a thread's registers."""
    next_step: int
    """The most bytes or registers with which one more workgroup fits, or the lanes that would fill a core."""
    core_bytes: int | None = None
    """A core's local memory, where this API's driver gives only a part of it."""


class SmallLaunch(Tagged, kw_only=True, tag="small-launch"):
    shape: Literal["few", "tail", "narrow"]
    workgroup_lanes: int | None
    workgroups: int | None = None
    places: int | None = None
    """How many workgroups the GPU holds at one time."""
    cores: int | None = None
    gpu: str | None = None


class Divergence(Tagged, kw_only=True, tag="divergence"):
    shape: DivergenceShape
    active_lanes: float
    instructions: int
    executed_share: float | None
    """Emulated: the share of the launch's instructions that run with so few lanes."""


class CostlySync(Tagged, kw_only=True, tag="costly-sync"):
    shape: SyncShape
    count: int | None
    """The barriers or fences, or the rounds of an exchange where they are known."""
    other_count: int | None = None
    """For many barriers: how many the other side of a diff passes for the same work."""


ParallelismEvidence = LowOccupancy | SmallLaunch | Divergence | CostlySync
