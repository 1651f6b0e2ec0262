"""Differences that have no finding and still make one side cost more, such as more messages."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from isatool.analysis.analyse import Analysis
from isatool.analysis.diff.hot_loops import LoopBody
from isatool.analysis.flow.loads import most_in_flight
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.bounds import RegionCost
from isatool.analysis.model.timeline import HIGH, LOW, MIDDLE
from isatool.analysis.model.work import lane_share
from isatool.results.diff import Excess, ExcessKind
from isatool.results.finding import SideName
from isatool.results.program import Bound

_MORE = 1.1
"""A count must be this many times the other side's to be worth a mention."""
_NAMED = 2


class CostedBody(NamedTuple):
    name: SideName
    analysis: Analysis
    body: LoopBody
    cost: RegionCost
    """That of the side's hot loop, which is the body or lies in it."""
    work: float
    """The units of work for each lane in one iteration."""


def excesses(slow: CostedBody, fast: CostedBody) -> list[Excess]:
    """Returns the figures in which the slower side does worse, and that bear on a bound that limits it."""
    ours, theirs = (_operations(side, max(slow.work, fast.work)) for side in (slow, fast))
    operations = _more(slow, "operations", sum(ours.values()), sum(theirs.values()))
    for excess in operations:
        excess.role = max(Role, key=lambda role: ours[role] - theirs[role]).value
    messages = _more(slow, "messages", ours[Role.SEND], theirs[Role.SEND])
    busy = [_message_cycles(side) for side in (slow, fast)]
    by_bound: dict[Bound, list[Excess]] = {
        "issue": operations,
        "send_traffic": (_more(slow, "message-cycles", *busy) if busy[1] else []) + messages,
        "latency": [*_less_latency_hiding(slow, fast), *messages, *operations],
    }
    found = {
        each.kind: each for level in (MIDDLE, LOW, HIGH) for each in by_bound[slow.cost.binding_at(level)]
    }
    if found or slow.work != fast.work:
        return list(found.values())[:_NAMED]
    return _more(slow, "stall-cycles", *(sum(side.cost.runs[MIDDLE].stall) for side in (slow, fast)))


def _more(slow: CostedBody, kind: ExcessKind, ours: float, theirs: float) -> list[Excess]:
    return [Excess(kind, slow.name, ours, theirs)] if ours > _MORE * theirs else []


def _operations(side: CostedBody, work: float) -> dict[Role, float]:
    """Counts by role the operations that one work-item runs for that much work."""
    program, roles = side.analysis.program, side.analysis.roles
    counts: dict[Role, float] = defaultdict(float)
    for index in side.body.indices(side.analysis):
        if roles[index] is not Role.WAIT and index < side.analysis.flow.padding:
            counts[roles[index]] += lane_share(program, program.instructions[index]) * work / side.work
    return counts


def _message_cycles(side: CostedBody) -> float:
    """Returns how long a unit of work keeps the busiest message unit busy."""
    units: dict[str, float] = defaultdict(float)
    for timing in map(side.cost.timings.__getitem__, side.body.indices(side.analysis)):
        units[timing.unit] += timing.shared * timing.is_message
    return max(units.values(), default=0) / (side.analysis.program.simd_width or 1) / side.work


def _less_latency_hiding(slow: CostedBody, fast: CostedBody) -> Iterator[Excess]:
    if slow.cost.threads < fast.cost.threads:
        yield Excess("threads", slow.name, slow.cost.threads, fast.cost.threads)
    narrow, wide = (side.analysis.program.simd_width or 0 for side in (slow, fast))
    few, many = (most_in_flight(side.analysis.loads_that_ran, side.body.nest.region) for side in (slow, fast))
    # A wider thread splits each load in two, which is no more in flight for a lane.
    if narrow < wide:
        yield Excess("simd-width", slow.name, narrow, wide)
    elif _MORE * few < many:
        yield Excess("loads-in-flight", slow.name, few, many)
