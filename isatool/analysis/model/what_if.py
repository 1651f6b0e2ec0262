"""What the hot loop would cost if it were rescheduled, or its uniform loads were block loads."""

from collections.abc import Sequence
from itertools import accumulate
from math import inf
from typing import NamedTuple

from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.loads import LoadUse
from isatool.analysis.model.bounds import PerLatency, RegionCost, savings
from isatool.analysis.model.cost_model import CostModel
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.reschedule import Schedule, renamed_steps, reschedule
from isatool.analysis.model.timeline import LEVELS, MIDDLE
from isatool.analysis.model.timing import Timing
from isatool.results.evidence.common import Blame

LONGEST_TRIED = 3000
"""A longer loop is unrolled code, and this many instructions from its middle stand in for it."""
_WORTHWHILE = 0.25
"""A new order must remove this share of the stall for loads to count as a remedy."""
_MOST_OF_THE_STALL = 2 / 3


class Outcome(NamedTuple):
    cost: RegionCost
    """The cost of the region that was tried."""
    win: PerLatency
    cycles_per_lane: PerLatency
    """The cost of the whole hot loop."""
    peak_registers: int
    pace: PerLatency
    """One thread's time over what it was."""


class WhatIfs(NamedTuple):
    tried: Region
    rescheduled: Outcome
    block_loads: Outcome | None
    both: Outcome | None
    blame: Blame | None
    """What is to blame for the stalls on loads. None if that depends on the latency, or if nothing waits."""
    hiding_loads: Outcome | None
    """The best order found with any number of registers, if at every latency it removes much of the wait."""
    as_blocks: dict[int, Timing]
    """The timings of the loads that `block_loads` changes."""


def pace_of(before: RegionCost, after: RegionCost) -> PerLatency:
    return tuple(1 - each for each in savings(before.thread_cycles, after.thread_cycles))


def block_registers(facts: Facts, load: LoadUse) -> int | None:
    """Returns the registers that a block load of the same data would fill, if it is possible and smaller."""
    message = facts.program.instructions[load.index].message
    if not load.uniform or load.block or not message or not message.bytes_per_address:
        return None
    if facts.machine and message.space not in facts.machine.block_spaces:
        return None
    registers = -(-message.bytes_per_address // facts.program.register_bytes)
    return registers if registers < load.registers else None


def what_ifs(facts: Facts) -> WhatIfs | None:
    if facts.model is None or facts.cost is None or facts.live is None:
        return None
    trial = _Experiment(facts, facts.model, facts.cost)
    budget = (facts.hot_peak or 0) + (facts.spare_registers or 0)
    timings = facts.model.timings
    rescheduled, schedule = trial.rescheduled(timings, facts.live, {}, budget, trial.as_compiled(facts.live))
    unlimited = rescheduled
    if schedule.limited_by_registers:
        unlimited, _ = trial.rescheduled(timings, facts.live, {}, inf, rescheduled)

    sizes = {
        load.index: registers
        for load in facts.loads_that_ran
        if load.index in trial.region.indices and (registers := block_registers(facts, load))
    }
    block_loads = both = None
    as_blocks = {index: facts.model.as_block_load(index, size) for index, size in sizes.items()}
    if sizes:
        timings = facts.model.timings_with(as_blocks)
        pressure = _pressure_with(facts, facts.live, sizes)
        block_loads = trial.outcome(facts.cost_with(trial.region, timings), trial.peak(pressure))
        both, _ = trial.rescheduled(timings, pressure, sizes, budget, block_loads)
    blames = {_blame(facts, level, (trial.baseline, rescheduled.cost, unlimited.cost)) for level in LEVELS}
    hiding_loads = unlimited if blames <= {"scheduler", "register pressure"} else None
    blame = blames.pop() if len(blames) == 1 else None
    return WhatIfs(trial.region, rescheduled, block_loads, both, blame, hiding_loads, as_blocks)


class _Experiment:
    def __init__(self, facts: Facts, model: CostModel, whole: RegionCost) -> None:
        self.facts, self.model, self.whole = facts, model, whole
        self.region, self.baseline = facts.hot, whole
        if (excess := len(facts.hot_indices) - LONGEST_TRIED) > 0:
            middle = facts.hot_indices[excess // 2 :][:LONGEST_TRIED]
            self.region = Region(middle[0], middle[-1] + 1, 0, facts.hot.innermost)
            self.baseline = facts.cost_with(self.region)

    def peak(self, pressure: Sequence[int]) -> int:
        return max(pressure[index] for index in self.facts.ran(self.region.indices))

    def as_compiled(self, pressure: Sequence[int]) -> Outcome:
        return self.outcome(self.baseline, self.peak(pressure))

    def outcome(self, cost: RegionCost, peak: int) -> Outcome:
        saved = savings(self.baseline.cycles_per_lane, cost.cycles_per_lane)
        cycles = tuple(
            old * (1 - share) for old, share in zip(self.whole.cycles_per_lane, saved, strict=True)
        )
        pace = pace_of(self.baseline, cost)
        return Outcome(cost, self.facts.win(cycles) or saved, cycles, peak, pace)

    def rescheduled(
        self,
        timings: list[Timing],
        pressure: Sequence[int],
        sizes: dict[int, int],
        budget: float,
        to_beat: Outcome,
    ) -> tuple[Outcome, Schedule]:
        schedule = reschedule(self.facts, self.region, timings, pressure, sizes, budget)
        steps = renamed_steps(self.facts.dependences, schedule.order, self.model.machine.tokens)
        cost = self.facts.cost_with(self.region, timings, steps)
        better = cost.thread_cycles[MIDDLE] < to_beat.cost.thread_cycles[MIDDLE]
        return self.outcome(cost, schedule.peak_registers) if better else to_beat, schedule


def _pressure_with(facts: Facts, live: list[int], sizes: dict[int, int]) -> list[int]:
    """Each register that a load no longer fills is free from the load to that register's last use."""
    instructions = facts.program.instructions
    changes = [0] * (len(live) + 1)
    for index, size in sizes.items():
        last_read = dict.fromkeys((register for register, _ in instructions[index].writes), index - 1)
        for reader in facts.dependences.consumers[index]:
            for register, _ in instructions[reader].reads:
                if register in last_read:
                    last_read[register] = max(last_read[register], reader)
        for last in sorted(last_read.values())[:-size]:
            changes[index] -= 1
            changes[last + 1] += 1
    return [count + change for count, change in zip(live, accumulate(changes), strict=False)]


def _blame(facts: Facts, level: int, costs: tuple[RegionCost, RegionCost, RegionCost]) -> Blame | None:
    """`costs` are as compiled, rescheduled within the budget, and rescheduled without one."""
    now, rescheduled, at_best = (
        sum(
            cost.message_stalls[load.index][level]
            for load in facts.loads
            if load.index in cost.message_stalls
        )
        for cost in costs
    )
    if not now:
        return None
    if now - min(rescheduled, at_best) <= _WORTHWHILE * now:
        return "dependences"
    fits = now - rescheduled >= _MOST_OF_THE_STALL * (now - at_best) and not facts.hot_spills
    return "scheduler" if fits else "register pressure"
