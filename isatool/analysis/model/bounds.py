"""What one iteration of a region costs when the threads of an EU run it together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.model.timeline import HIGH, LEVELS, MIDDLE, Simulation, Step, simulate
from isatool.analysis.model.timing import FREE, Timing
from isatool.isa.machines.machine import Machine
from isatool.isa.model import Program
from isatool.results.evidence.parallelism import OccupancyLimit
from isatool.results.finding import Range
from isatool.results.program import Bound, KnownLaunch

PerLatency = tuple[float, ...]
"""A figure at low, middle and high memory latency, in that order. `with_memory` adds a fourth."""


def spread(ends: PerLatency) -> Range:
    return round(float(min(ends)), 3), round(float(max(ends)), 3)


def with_memory(ends: PerLatency, memory: float | None) -> PerLatency:
    """Adds the case in which the data misses the caches, so that it takes `memory` at least."""
    return (*ends, max(ends[HIGH], memory or 0))


def quotients(before: PerLatency, after: PerLatency) -> PerLatency:
    return tuple(new / old for old, new in zip(before, after, strict=True))


def is_worse(ratio: Range | None) -> bool:
    """True if a change loses more at one end of the latency range than it wins at the other."""
    return ratio is not None and ratio[0] * ratio[1] > 1


def savings(before: PerLatency, after: PerLatency) -> PerLatency:
    """Returns the share of `before` that is saved."""
    return tuple(max(1 - new / old, 0) if old else 0 for old, new in zip(before, after, strict=True))


@dataclass(frozen=True)
class RegionCost:
    steps: list[Step]
    timings: Sequence[Timing]
    runs: list[Simulation]
    """The timeline of one thread alone, at each latency."""
    threads: int
    bounds: dict[Bound, PerLatency]
    """Lower bounds on the cycles per lane."""
    cycles_per_lane: PerLatency

    def binding_at(self, level: int) -> Bound:
        return max(self.bounds, key=lambda bound: self.bounds[bound][level])

    @property
    def binding(self) -> Bound:
        return self.binding_at(MIDDLE)

    @property
    def binding_holds(self) -> bool:
        return len({self.binding_at(level) for level in LEVELS}) == 1

    @property
    def thread_cycles(self) -> PerLatency:
        return tuple(run.cycles for run in self.runs)

    @property
    def arithmetic_stall(self) -> int:
        """Counts the cycles that one thread stalls for arithmetic results, at middle latency."""
        run = self.runs[MIDDLE]
        waits = zip(run.stall, run.stalled_on, strict=True)
        return sum(
            stall for stall, cause in waits if cause is not None and not self.timings[cause].is_message
        )

    @cached_property
    def message_stalls(self) -> dict[int, list[int]]:
        """Gives, for each message that is waited for, one thread's stall cycles at each latency."""
        stalls: dict[int, list[int]] = defaultdict(lambda: [0] * len(LEVELS))
        for level, run in enumerate(self.runs):
            for stall, cause in zip(run.stall, run.stalled_on, strict=True):
                if cause is not None and self.timings[cause].is_message:
                    stalls[cause][level] += stall
        return dict(stalls)


def group_limits(program: Program, launch: KnownLaunch, machine: Machine) -> dict[OccupancyLimit, int]:
    """Returns how many workgroups each of a core's resources has room for, if their size is known."""
    if not (launch.workgroup_lanes and program.simd_width):
        return {}
    threads = machine.threads_with(program.register_limit or 0, program.register_bytes)
    group_threads = -(-launch.workgroup_lanes // program.simd_width)
    limits: dict[OccupancyLimit, int] = {"registers": threads * machine.core_eus // group_threads}
    if local_bytes := machine.allocated_local_bytes(launch.local_memory_bytes or 0):
        limits["local memory"] = machine.core_local_bytes // local_bytes
    if slots := [each for each in (machine.core_groups, group_threads > 1 and machine.core_barriers) if each]:
        limits["workgroup size"] = min(slots)
    return limits


def resident_groups(program: Program, launch: KnownLaunch, machine: Machine) -> int | None:
    limits = group_limits(program, launch, machine)
    return max(min(limits.values()), 1) if limits else None


def occupancy(program: Program, launch: KnownLaunch, machine: Machine) -> int:
    """Returns the threads per EU. The EUs of a core need not hold the same number, so this is their mean."""
    threads = machine.threads_with(program.register_limit or 0, program.register_bytes)
    groups = resident_groups(program, launch, machine)
    if not (groups and launch.workgroup_lanes and program.simd_width):
        return threads
    group_threads = -(-launch.workgroup_lanes // program.simd_width)
    return min(max(round(groups * group_threads / machine.core_eus), 1), threads)


def region_cost(
    region: Region, steps: list[Step], timings: Sequence[Timing], issue_width: int, threads: int, lanes: int
) -> RegionCost:
    """Every instruction runs once: both arms of a branch, and one pass of an inner loop.

    Shared units are charged for all of the region whatever `steps` leaves out, so that a new order
    gets no credit for the instructions that only wait, which it would need as well.
    """
    pipes: dict[str, float] = defaultdict(float)
    units: dict[str, float] = defaultdict(float)
    issued = 0
    for timing in timings[region.start : region.stop]:
        (units if timing.is_message else pipes)[timing.unit] += timing.shared
        issued += timing is not FREE
    issue = max(issued / issue_width, *pipes.values(), 0)
    runs = [simulate(steps, timings, level, repeats=region.depth > 0) for level in LEVELS]
    demands = [issue, *units.values()]
    return RegionCost(
        steps,
        timings,
        runs,
        threads,
        bounds={
            "issue": (issue / lanes,) * len(LEVELS),
            "send_traffic": (max(units.values(), default=0) / lanes,) * len(LEVELS),
            "latency": tuple(run.cycles / threads / lanes for run in runs),
        },
        cycles_per_lane=tuple(between_finishes(demands, run.cycles, threads) / lanes for run in runs),
    )


def between_finishes(demands: Sequence[float], alone: float, threads: float) -> float:
    """Applies mean-value analysis to threads that queue for shared units and otherwise wait alone.

    The answer is never below any bound, and meets one that is far above the others. Near a tie it is
    higher than both, since threads do not take turns perfectly.
    """
    waiting = max(alone - sum(demands), 0)
    queues = [0.0] * len(demands)
    before = stay = 0.0
    for present in range(1, ceil(threads) + 1):
        visits = [demand * (1 + queue) for demand, queue in zip(demands, queues, strict=True)]
        before, stay = stay, waiting + sum(visits)
        queues = [visit * present / stay if stay else 0 for visit in visits]
    return (stay - (stay - before) * (ceil(threads) - threads)) / threads
