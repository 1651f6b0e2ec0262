"""What a launch does, in one form whether it was emulated or is worked out from the listing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.model.timing import Timing
from isatool.results.profile import Profile, Traffic


@dataclass(frozen=True, kw_only=True)
class Workload:
    """The counts are those of `Profile`. With no launch they are one thread's, by assumed trip counts."""

    executions: Sequence[float]
    active_lanes: Sequence[float]
    traffic: Mapping[int, Traffic]
    """By instruction. A message whose addresses are neither emulated nor proven is left out."""
    threads: float
    workgroups: int | None
    """None with no launch. The GPU is then taken to be full."""
    is_emulated: bool
    group_executions: Sequence[float] = ()
    """Empty if a workgroup's threads are taken to run alike."""
    longest_group: float = 1


@dataclass(frozen=True, kw_only=True)
class Change:
    """What a remedy would do to a launch. Instructions are named by their index."""

    kept: Mapping[int, float] = field(default_factory=dict)
    """The share of an instruction's executions that would remain. Its traffic shrinks with them."""
    traffic: Mapping[int, Traffic] = field(default_factory=dict)
    """Other totals for the same executions. `kept` applies on top."""
    timings: Mapping[int, Timing] = field(default_factory=dict)
    pace: Mapping[Region, Sequence[float]] = field(default_factory=dict)
    """For a region in another order: one thread's new time over its old, at each latency."""
    resident_threads: int | None = None
    """How many threads an EU could hold."""
    workgroups: float = 1
    """The share of the workgroups that would have to be started."""
    fills_gpu: bool = False
    """True if the same work is spread evenly over the whole GPU."""


NO_CHANGE = Change()


def emulated_workload(profile: Profile) -> Workload:
    return Workload(
        executions=profile.executions,
        active_lanes=profile.active_lanes,
        # An instruction with a generic address has traffic in several spaces, and the busiest stands for it.
        traffic={each.instruction: each for each in sorted(profile.traffic, key=lambda each: each.requests)},
        threads=threads_of(profile),
        workgroups=profile.launched_workgroups,
        is_emulated=True,
        group_executions=profile.group_executions,
        longest_group=profile.longest_group,
    )


def threads_of(profile: Profile) -> int:
    """Every thread runs the first instruction that any does. The hardware may skip a prologue."""
    return next(filter(None, profile.executions), 1)
