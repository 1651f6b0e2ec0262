"""Costs a whole launch, from how often each instruction ran in emulation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log2
from statistics import fmean

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.model.bounds import PerLatency, savings, with_memory
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.memory import memory_cycles
from isatool.analysis.model.parts import cost_in_order, own_indices
from isatool.analysis.model.work import total_work, work_done
from isatool.analysis.model.workload import NO_CHANGE, Change, threads_of
from isatool.results.part import LaunchCost

_PATHS_PER_DOUBLING = 2


def launch_win(facts: Facts, change: Change) -> PerLatency | None:
    """Returns the share of the launch's time that a change would save, or None with no cost model."""
    if facts.cost is None:
        return None
    before, after = (
        tuple(map(sum, zip(*region_cycles(facts, each).values(), strict=True)))
        for each in (NO_CHANGE, change)
    )
    return savings(with_memory(before[:3], before[3]), with_memory(after[:3], after[3]))


def region_cycles(facts: Facts, change: Change = NO_CHANGE) -> dict[Region, PerLatency]:
    """Returns the launch's cycles in each region's own code: at each latency, and then in memory."""
    executions = [count * change.kept.get(index, 1) for index, count in enumerate(facts.workload.executions)]
    cycles = {}
    for region, indices in own_indices(facts).items():
        totals = [0.0] * 4
        for path, passes in _paths(indices, executions):
            per_lane = *cost_in_order(facts, region, path).cycles_per_lane, memory_cycles(facts, path) or 0
            lanes = passes * (facts.program.simd_width or 1)
            totals = [total + lanes * each for total, each in zip(totals, per_lane, strict=True)]
        cycles[region] = tuple(totals)
    return cycles


def launch_cost(facts: Facts) -> LaunchCost | None:
    """Returns None without a profile."""
    profile, program = facts.profile, facts.program
    if profile is None:
        return None
    low, middle, high, memory = map(sum, zip(*facts.launch_cycles.values(), strict=True))
    width = program.simd_width or 1
    work = total_work(
        (
            work_done(facts, [index], in_loop=region.depth > 0),
            profile.active_lanes[index] * width / program.instructions[index].width,
        )
        for region, indices in own_indices(facts).items()
        for index in facts.ran(indices)
    )
    return LaunchCost(
        lanes=threads_of(profile) * width,
        cycles=(round(low, 2), round(middle, 2), round(high, 2)),
        memory=round(memory, 2),
        work={unit: round(amount, 2) for unit, amount in work.items() if amount >= 1},
    )


def _paths(indices: Sequence[int], executions: Sequence[float]) -> Iterator[tuple[list[int], float]]:
    """Splits code into straight paths, each with its passes, that add up to the executions.

    The first path has all that ran, and each later one drops the rarest instructions. Counts that are
    close share their mean, so that there are few paths.
    """
    bands: dict[int, list[int]] = defaultdict(list)
    for index in indices:
        if executions[index]:
            bands[round(_PATHS_PER_DOUBLING * log2(executions[index]))].append(index)
    done = 0.0
    for band in sorted(bands):
        mean = fmean(executions[index] for index in bands[band])
        yield sorted(index for each in bands if each >= band for index in bands[each]), mean - done
        done = mean
