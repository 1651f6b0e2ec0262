"""The two hot loops, costed for equal work. They explain the gap, whose size `ratio.py` gives."""

from math import isclose
from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.excesses import CostedBody
from isatool.analysis.diff.hot_loops import LoopBody
from isatool.analysis.diff.ratio import Ratio
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.bounds import PerLatency, with_memory
from isatool.analysis.model.work import UNITS, EqualWork, Work, amounts, contradicted, equal_work, lane_share
from isatool.results.diff import MARGIN, WHOLE_JOB, Gap, WorkEvidence
from isatool.results.finding import Range, SideName
from isatool.results.reason import Reason

# Compilers split a multiplication, or fuse two additions, as they see fit.
_INTEGER_TOLERANCE = 0.3
_UNITS_SHOWN = 3


class MatchedLoops(NamedTuple):
    sides: tuple[CostedBody, CostedBody]
    work: EqualWork
    cycles: tuple[PerLatency, PerLatency]
    """What each side takes for one unit of work: at each latency, and with its data in memory."""


def slower_by(ratios: PerLatency) -> SideName | None:
    return "right" if min(ratios) > MARGIN else "left" if 1 / max(ratios) > MARGIN else None


def matched_loops(
    left: Analysis, right: Analysis, bodies: tuple[LoopBody, LoopBody]
) -> MatchedLoops | Reason:
    ours, theirs = bodies[0].work, bodies[1].work
    work = equal_work(ours, theirs) if ours or theirs else _equal_steps(left, right, bodies)
    if work is None:
        return _disagreement(ours, theirs)
    first, second = bodies[0].cycles_per_lane(left), bodies[1].cycles_per_lane(right)
    if not (first and second and left.cost and right.cost):
        return Reason("hot-loop-not-understood")
    sides = (
        CostedBody("left", left, bodies[0], left.cost, work.left),
        CostedBody("right", right, bodies[1], right.cost, work.right),
    )
    memory = [side.analysis.memory_cycles(side.body.indices(side.analysis)) / side.work for side in sides]
    if not contradicted(ours, theirs, work.factor):
        # The same data is moved, so what one listing shows to stay in a cache does so on both sides.
        memory = [min(memory)] * 2
    first, second = (
        with_memory(tuple(each / side.work for each in ends), least)
        for ends, side, least in zip((first, second), sides, memory, strict=True)
    )
    return MatchedLoops(sides, work, (first, second))


def gap_of(
    left: Analysis, right: Analysis, whole: Ratio, loops: MatchedLoops | None, tile: float | None
) -> Gap:
    """`tile` is set if the ratio rests on a verified run. With no `loops`, it or a profile is needed."""
    cycles = loops.cycles if loops else whole.cycles
    regions = (
        [side.body.nest.region for side in loops.sides] if loops else [left.flow.whole, right.flow.whole]
    )
    is_emulated = whole.emulated_tile is not None
    return Gap(
        ratio=whole.range,
        core_ratio=whole.core_range,
        slower=slower_by(whole.ends),
        work_unit=loops.work.unit if loops else WHOLE_JOB,
        left_work=loops.work.left if loops else 1,
        right_work=loops.work.right if loops else whole.emulated_tile or tile or 1,
        left_cycles_per_unit=_four_digits(cycles[0]),
        right_cycles_per_unit=_four_digits(cycles[1]),
        left_lines=left.line_span(regions[0]),
        right_lines=right.line_span(regions[1]),
        work=_work_evidence(loops) if loops else None,
        verified_tile=tile,
        emulated=is_emulated,
        launch_cycles=(_four_digits(whole.cycles[0]), _four_digits(whole.cycles[1])) if is_emulated else None,
    )


def _work_evidence(loops: MatchedLoops) -> WorkEvidence:
    bodies = {side.name: side.body for side in loops.sides}
    both_loop = any(len(each.rolled) < len(each.nest.children) for each in bodies.values())
    return WorkEvidence(
        in_proportion=loops.work.in_proportion,
        out_of_proportion=loops.work.out_of_proportion,
        unrolled_iterations={name: [*each.rolled.values()] for name, each in bodies.items() if each.rolled},
        inner_loops=None if not both_loop else "counted once" if loops.sides[0].body.whole else "left out",
    )


def _four_digits(ends: PerLatency) -> Range:
    """A unit of work can take a small fraction of a cycle, which fixed decimals would cut short."""
    return float(f"{min(ends):.4g}"), float(f"{max(ends):.4g}")


def _equal_steps(left: Analysis, right: Analysis, bodies: tuple[LoopBody, LoopBody]) -> EqualWork | None:
    """Matches loops of integer arithmetic by their counters' steps, if their operation counts agree."""
    ours, theirs = (each.nest.counter and each.nest.counter.step for each in bodies)
    if not ours or not theirs or bodies[0].nest.children or bodies[1].nest.children:
        return None
    operations = [
        sum(
            lane_share(analysis.program, analysis.program.instructions[index])
            for index in analysis.ran(body.nest.region.indices)
            if analysis.roles[index] in (Role.ARITHMETIC, Role.MAD)
        )
        for analysis, body in zip((left, right), bodies, strict=True)
    ]
    if not isclose(operations[0] / ours, operations[1] / theirs, rel_tol=_INTEGER_TOLERANCE):
        return None
    both = {"counter step": (float(ours), float(theirs)), "integer operation": (operations[0], operations[1])}
    return EqualWork("counter step", ours, theirs, both, {})


def _disagreement(ours: Work, theirs: Work) -> Reason:
    """Gives the first unit that both sides have, and those that are out of proportion to it."""
    shared = [unit for unit in UNITS if unit in ours and unit in theirs]
    factor = theirs[shared[0]] / ours[shared[0]] if shared else 1
    units = list(dict.fromkeys([*shared[:1], *contradicted(ours, theirs, factor), *ours, *theirs]))
    work = amounts(ours, theirs, units[:_UNITS_SHOWN])
    return Reason("work-out-of-proportion" if work else "no-countable-work", work=work)
