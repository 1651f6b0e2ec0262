"""Another SIMD width does the same work for less."""

from isatool.analysis.findings.cause import Cause, is_below_threshold
from isatool.analysis.model.bounds import is_worse, quotients, savings, spread, with_memory
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.work import equal_work, work_done
from isatool.results.evidence.schedule import SimdChoice
from isatool.results.finding import Finding, Range
from isatool.results.program import Width

ID = "simd-choice"

_WORTHWHILE = (0.02, 0.1)


def simd_choice(facts: Facts) -> Cause | None:
    rated = [(each.ratio, each) for each in facts.other_widths if each.ratio and facts.tried_every_width]
    for ratio, width in sorted(rated, key=lambda each: each[0][1]):
        win = (1 - ratio[1], 1 - ratio[0])
        if not is_below_threshold(win, _WORTHWHILE):
            return _cause(facts, width, ratio, spread(win), None)
    for ratio, width in rated:
        alone = width.lone_thread_win
        if alone and not is_worse(ratio) and not is_below_threshold(alone, _WORTHWHILE):
            return _cause(facts, width, ratio, (0, alone[1]), alone)
    return None


def _cause(facts: Facts, width: Width, ratio: Range, cost: Range, alone: Range | None) -> Cause:
    evidence = SimdChoice(
        simd_width=width.simd_width,
        scheduler=width.scheduler,
        spills=width.spills,
        ratio=ratio,
        lone_thread_win=alone,
    )
    share = facts.heat[facts.heaviest] / (sum(facts.heat.values()) or 1)
    cost = spread(tuple(share * each for each in cost))
    lines = facts.lines((facts.heaviest.start, facts.heaviest.stop - 1))
    return Cause(Finding(id=ID, lines=lines, cost=cost, evidence=evidence), None)


def compare_width(chosen: Facts, other: Facts) -> Width:
    """Sets the hot loop of a build at another SIMD width against the chosen one's, for equal work."""
    reported = other.program.reported
    width = Width(
        simd_width=other.program.simd_width or 0,
        scheduler=reported.scheduler,
        spills=reported.spills,
        max_live_registers=other.max_live_registers,
        ratio=None,
    )
    work = equal_work(
        *(work_done(each, each.hot_indices, in_loop=each.hot.depth > 0) for each in (chosen, other))
    )
    if not (work and chosen.cost and other.cost) or bool(chosen.hot.depth) != bool(other.hot.depth):
        return width
    memory = min((chosen.memory or 0) / work.left, (other.memory or 0) / work.right)
    # A thread that is wider than the workgroup pays for lanes that do nothing.
    left, right = work.left * chosen.lanes_filled, work.right * other.lanes_filled
    ours = with_memory(tuple(each / left for each in chosen.cost.cycles_per_lane), memory)
    theirs = with_memory(tuple(each / right for each in other.cost.cycles_per_lane), memory)
    width.ratio = spread(quotients(ours, theirs))
    # Only other threads hide the stalls of a fallback schedule, so a launch with few of them gains more.
    if chosen.program.reported.schedulers_passed_over and not reported.schedulers_passed_over:
        ours = tuple(each / (chosen.program.simd_width or 1) / left for each in chosen.cost.thread_cycles)
        theirs = tuple(each / (width.simd_width or 1) / right for each in other.cost.thread_cycles)
        width.lone_thread_win = spread(savings(ours, theirs))
    return width
