"""Another SIMD width does the same work for less."""

from collections.abc import Sequence

from isatool.analysis.findings.cause import falls_short
from isatool.analysis.model.bounds import Ends, savings, spread, with_memory
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.work import Work, equal_work, work_done
from isatool.analysis.wording import percent
from isatool.base.wording import counted
from isatool.results.finding import Finding, Range

ID, EXPECTED = "simd-choice", "The compiler chooses the SIMD width that costs least."

_WORTHWHILE = (0.02, 0.1)


def simd_choice(chosen: Facts, others: Sequence[Facts]) -> Finding | None:
    """`others` are builds of the same kernel by the same compiler, at other widths."""
    ratios = [
        (ratio, other)
        for other in others
        if other.program.simd_width != chosen.program.simd_width and (ratio := width_ratio(chosen, other))
    ]
    for ratio, other in sorted(ratios, key=lambda each: each[0][1]):
        win = (1 - ratio[1], 1 - ratio[0])
        if not falls_short(win, _WORTHWHILE):
            claim = f"{chosen.hot_name} does the same work in an estimated {percent(win)} less time."
            return _finding(chosen, other, "would", claim, spread(win))
    for ratio, other in ratios:
        if not is_worse(ratio) and (alone := _win_of_a_lone_thread(chosen, other)):
            claim = (
                f"a lone thread does the same work in an estimated {percent(alone)} less time for each lane."
                " That is a win only where too few threads run to hide the waits: on a full GPU,"
                f" {chosen.hot_name} is estimated to take {ratio[0]:.2f} to {ratio[1]:.2f} times as long."
            )
            return _finding(chosen, other, "may", claim, spread((0, max(alone))))
    return None


def is_worse(ratio: Range | None) -> bool:
    """It loses more at one end of the latency range than it wins at the other."""
    return ratio is not None and ratio[0] * ratio[1] > 1


def _win_of_a_lone_thread(chosen: Facts, other: Facts) -> Ends | None:
    """Of interest where the other width escapes a fallback scheduler, whose stalls only threads hide."""
    fell_back, other_fell_back = (each.program.reported.schedulers_passed_over for each in (chosen, other))
    work = equal_work(_work(chosen), _work(other))
    if not fell_back or other_fell_back or not work or not chosen.cost or not other.cost:
        return None
    win = savings(
        tuple(each / (chosen.program.simd_width or 1) / work.left for each in chosen.cost.thread_cycles),
        tuple(each / (other.program.simd_width or 1) / work.right for each in other.cost.thread_cycles),
    )
    return None if falls_short(win, _WORTHWHILE) else win


def _finding(chosen: Facts, other: Facts, certainty: str, claim: str, cost: Range) -> Finding:
    width = other.program.simd_width
    how = chosen.machine.require_width.format(width=width) if chosen.machine else ""
    return Finding(
        id=ID,
        lines=chosen.lines((chosen.hot.start, chosen.hot.stop - 1)),
        message=f"The compiler chose {_build(chosen)}. Built as {_build(other)}, {claim}",
        title=f"SIMD{width} {certainty} be better",
        advice=f"Require SIMD{width}, and time it. {how}".strip(),
        cost=cost,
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
        details.append(counted(reported.spills, "spill"))
    return f"SIMD{facts.program.simd_width}" + (f" ({', '.join(details)})" if details else "")
