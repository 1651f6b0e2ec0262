"""Another SIMD width does the same work for less."""

from collections.abc import Sequence

from isatool.analysis.bounds import spread, with_memory
from isatool.analysis.facts import Facts
from isatool.analysis.findings.cause import falls_short
from isatool.analysis.wording import percent, plural
from isatool.analysis.work import Work, equal_work, work_done
from isatool.results.finding import Finding, Range

_WORTHWHILE = (0.02, 0.1)


def simd_choice(chosen: Facts, others: Sequence[Facts]) -> Finding | None:
    """`others` are builds of the same kernel by the same compiler, at other widths."""
    better = []
    for other in others:
        if other.program.simd_width != chosen.program.simd_width and (ratio := width_ratio(chosen, other)):
            win = (1 - ratio[1], 1 - ratio[0])
            if not falls_short(win, _WORTHWHILE):
                better.append((win, other))
    if not better or not chosen.machine:
        return None
    win, best = max(better, key=lambda each: min(each[0]))
    width = best.program.simd_width
    how = chosen.machine.require_width.format(width=width)
    return Finding(
        id="simd-choice",
        lines=chosen.lines((chosen.hot.start, chosen.hot.stop - 1)),
        message=f"The compiler chose {_build(chosen)}. Built as {_build(best)}, {chosen.hot_name} does the"
        f" same work in an estimated {percent(win)} less time.",
        title=f"SIMD{width} would be better",
        advice=f"Require SIMD{width}, and time it. {how}".strip(),
        cost=spread(win),
    )


def width_ratio(chosen: Facts, other: Facts) -> Range | None:
    """The other build's cost over the chosen one's, for equal work in their hot loops."""
    if not chosen.cost or not other.cost or bool(chosen.hot.depth) != bool(other.hot.depth):
        return None
    work = equal_work(_work(chosen), _work(other))
    if work is None:
        return None
    memory = min((chosen.memory or 0) / work.left, (other.memory or 0) / work.right)
    ours = with_memory(tuple(each / work.left for each in chosen.cost.cycles_per_lane), memory)
    theirs = with_memory(tuple(each / work.right for each in other.cost.cycles_per_lane), memory)
    return spread(tuple(new / old for old, new in zip(ours, theirs, strict=True)))


def _work(facts: Facts) -> Work:
    return work_done(facts, facts.hot.indices, in_loop=facts.hot.depth > 0)


def _build(facts: Facts) -> str:
    reported = facts.program.reported
    details = [f"scheduled {reported.scheduler}"] if reported.scheduler else []
    if reported.spills:
        details.append(plural(reported.spills, "spill"))
    return f"SIMD{facts.program.simd_width}" + (f" ({', '.join(details)})" if details else "")
