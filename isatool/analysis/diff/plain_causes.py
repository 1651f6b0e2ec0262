"""Differences that are no fault of a compiler's, or have no finding, and still make one side cost more."""

from collections import defaultdict
from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.hot_loops import Stretch
from isatool.analysis.flow.loads import most_in_flight
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.bounds import RegionCost
from isatool.analysis.model.timeline import HIGH, LOW, MIDDLE
from isatool.analysis.model.work import lane_share
from isatool.base.wording import counted
from isatool.results.program import Bound

_MORE = 1.1
"""A count must be this many times the other side's to be worth a mention."""
_NAMED = 2
_ROLE_NAMES = {
    Role.MAD: "mads",
    Role.ARITHMETIC: "other arithmetic",
    Role.ADDRESS: "address arithmetic",
    Role.MOVE: "moves",
    Role.SEND: "messages",
    Role.SPILL: "spills and fills",
    Role.SPILL_SETUP: "the addresses of spills",
    Role.CONTROL: "tests and branches",
}


class Priced(NamedTuple):
    analysis: Analysis
    stretch: Stretch
    cost: RegionCost
    work: float
    """Units for each lane in one pass."""


def plain_causes(slow: Priced, fast: Priced) -> list[str]:
    """Clauses about the slower side, each of which bears on a bound that holds it up."""
    ours, theirs = (_operations(side, max(slow.work, fast.work)) for side in (slow, fast))
    instructions = _more_instructions(ours, theirs)
    messages = None
    if ours[Role.SEND] > _MORE * theirs[Role.SEND]:
        messages = f"needs {_against(ours[Role.SEND], theirs[Role.SEND], 'messages')} for the same work"
    by_bound: dict[Bound, list[str | None]] = {
        "issue": [instructions],
        "send_traffic": [_more_traffic(slow, fast), messages],
        "latency": [*_less_to_hide_waits(slow, fast), messages, instructions],
    }
    clauses = (clause for level in (MIDDLE, LOW, HIGH) for clause in by_bound[slow.cost.binding_at(level)])
    return list(dict.fromkeys(filter(None, clauses)))[:_NAMED] or _longer_stalls(slow, fast)


def _operations(side: Priced, work: float) -> dict[Role, float]:
    """What one work-item runs for so much work, by role."""
    program, roles = side.analysis.program, side.analysis.roles
    counts: dict[Role, float] = defaultdict(float)
    for index in side.stretch.indices:
        if roles[index] is not Role.WAIT and index < side.analysis.flow.padding:
            counts[roles[index]] += lane_share(program, program.instructions[index]) * work / side.work
    return counts


def _against(ours: float, theirs: float, noun: str) -> str:
    digits = 1 if ours < 10 else 0
    return f"{round(ours, digits):,g} {noun} against {round(theirs, digits):,g}"


def _more_instructions(ours: dict[Role, float], theirs: dict[Role, float]) -> str | None:
    totals = sum(ours.values()), sum(theirs.values())
    if totals[0] <= _MORE * totals[1]:
        return None
    role = max(_ROLE_NAMES, key=lambda each: ours[each] - theirs[each])
    return (
        f"runs {_against(*totals, 'operations')} in each lane for the same work,"
        f" with the largest excess in {_ROLE_NAMES[role]}"
    )


def _more_traffic(slow: Priced, fast: Priced) -> str | None:
    ours, theirs = (side.cost.bounds["send_traffic"][MIDDLE] / side.work for side in (slow, fast))
    if not theirs or ours <= _MORE * theirs:
        return None
    return f"keeps its busiest message unit an estimated {ours / theirs:.1f} times as long"


def _less_to_hide_waits(slow: Priced, fast: Priced) -> list[str]:
    clauses = []
    if slow.cost.threads < fast.cost.threads:
        clauses.append(
            f"has room for {_against(slow.cost.threads, fast.cost.threads, 'threads')} to hide its waits"
        )
    narrow, wide = (side.analysis.program.simd_width or 0 for side in (slow, fast))
    if narrow < wide:
        clauses.append(f"is SIMD{narrow} against SIMD{wide}, so that fewer lanes share each wait")
    few, many = (most_in_flight(side.analysis.loads, side.stretch.nest.region) for side in (slow, fast))
    # A wider thread splits each load in two, which is no more in flight for a lane.
    if narrow >= wide and _MORE * few < many:
        clauses.append(f"has at most {counted(few, 'load')} in flight against {many}")
    return clauses


def _longer_stalls(slow: Priced, fast: Priced) -> list[str]:
    ours, theirs = (sum(side.cost.runs[MIDDLE].stall) for side in (slow, fast))
    if slow.work != fast.work or ours <= _MORE * theirs:
        return []
    return [f"stalls each thread for an estimated {ours:,} cycles against {theirs:,}"]
