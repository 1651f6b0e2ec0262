"""The figures of a whole launch."""

from isatool.analysis.model.bounds import PerLatency, savings
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.timeline import MIDDLE
from isatool.analysis.model.work import total_work, work_done
from isatool.analysis.model.workload import Change, threads_of
from isatool.results.part import LaunchCost

MODEL_REVISION = 1
"""Raise it in a release whose model gives the same code another cost, since baselines hold costs."""


def launch_win(facts: Facts, change: Change) -> PerLatency | None:
    """Returns the share of the launch's time that a change would save, or None with no cost model."""
    if facts.cost is None or facts.launch_model is None:
        return None
    return savings(facts.launch_model.cycles, facts.launch_model.cycles_with(change))


def launch_seconds(facts: Facts) -> float | None:
    """Returns None unless the launch was emulated, and is on a device whose constants were measured."""
    model = facts.launch_model
    if not (facts.profile and model and model.chip.hertz and facts.launch.gpu == model.chip.name):
        return None
    return float(f"{model.cycles[MIDDLE] / model.chip.hertz:.4g}")


def launch_cost(facts: Facts) -> LaunchCost | None:
    """Returns None without a profile."""
    profile, program, model = facts.profile, facts.program, facts.launch_model
    if profile is None or model is None:
        return None
    eus = model.grid.cores * model.grid.core_eus
    low, middle, high, memory = (round(each * eus, 2) for each in model.cycles)
    width = program.simd_width or 1
    work = total_work(
        (
            work_done(facts, [index], in_loop=region.depth > 0),
            profile.active_lanes[index] * width / program.instructions[index].width,
        )
        for region, indices in facts.flow.own_indices.items()
        for index in facts.ran(indices)
    )
    return LaunchCost(
        lanes=threads_of(profile) * width,
        cycles=(low, middle, high),
        memory=memory,
        work={unit: round(amount, 2) for unit, amount in work.items() if amount >= 1},
    )
