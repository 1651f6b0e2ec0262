"""The order of the hot loop's messages and mads, with what repeats in it folded."""

from collections import Counter
from itertools import groupby
from operator import itemgetter

from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.isa.model import Access, Kind
from isatool.results.program import Event, Phase, Schedule

_LOADS = {"load", "block load", "fill"}
_LONGEST_MOTIF = 6
_MOST_RUNS = 10
_MESSAGES: dict[Access, Event] = {
    Access.STORE: "store",
    Access.ATOMIC: "atomic",
    Access.BARRIER: "barrier",
    Access.LOAD: "prefetch",
    Access.OTHER: "message",
}

_Run = tuple[Event, int]
"""An event, and how many times it comes in a row."""


def schedule_of(facts: Facts) -> Schedule:
    events = _events(facts)
    at_once = sum(load.waited_on_at_once for load in facts.hot_loads)
    phases = _phases(_runs(events)) if set(events) - {"gap"} else []
    if sum(len(phase.events) for phase in phases) > _MOST_RUNS:
        totals = Counter(event for event in events if event not in ("wait", "gap"))
        return Schedule(phases=[Phase(list(totals.items()))], interleaved=True, loads_used_at_once=at_once)
    for phase in phases:
        joined = groupby(phase.events, itemgetter(0))
        phase.events = [(event, sum(count for _, count in runs)) for event, runs in joined]
    return Schedule(phases=phases, loads_used_at_once=at_once)


def _events(facts: Facts) -> list[Event]:
    loads = {load.index: load for load in facts.hot_loads}
    waits = {load.first_use for load in loads.values() if load.waited_on_at_once}
    events: list[Event] = []
    for index in facts.hot_indices:
        instruction, role = facts.program.instructions[index], facts.roles[index]
        if instruction.after_gap and events:
            events.append("gap")
        if index in waits:
            events.append("wait")
        if role is Role.MAD:
            events.append("matrix op" if instruction.kind is Kind.MATRIX else "mad")
        elif role is Role.SPILL:
            events.append("fill" if index in loads else "spill")
        elif index in loads:
            events.append("block load" if loads[index].block else "load")
        elif instruction.message and instruction.message.access in _MESSAGES:
            events.append(_MESSAGES[instruction.message.access])
    return events


def _runs(events: list[Event]) -> list[_Run]:
    """Groups equal events. The last load before a wait stands apart, since a motif may begin with it."""
    runs: list[_Run] = []
    for event, run in groupby(events):
        if event == "wait" and runs and runs[-1][0] in _LOADS and runs[-1][1] > 1:
            load, count = runs.pop()
            runs += [(load, count - 1), (load, 1)]
        runs.append((event, 1 if event in ("wait", "gap") else len(list(run))))
    return runs


def _phases(runs: list[_Run]) -> list[Phase]:
    """Finds the motifs that repeat. What lies between them is gathered in phases that occur once."""
    phases: list[Phase] = []
    start = 0
    while start < len(runs) and len(phases) <= _MOST_RUNS:
        repeats = {length: _repeats(runs, start, length) for length in range(2, _LONGEST_MOTIF + 1)}
        length = max(repeats, key=lambda each: each * (repeats[each] - 1))
        if repeats[length] > 1:
            phases.append(Phase(runs[start : start + length], repeats[length]))
            start += length * repeats[length]
            continue
        if not phases or phases[-1].repeats > 1 or len(phases[-1].events) > _MOST_RUNS:
            phases.append(Phase([]))
        phases[-1].events.append(runs[start])
        start += 1
    return phases


def _repeats(runs: list[_Run], start: int, length: int) -> int:
    motif = runs[start : start + length]
    events = {event for event, _ in motif}
    # A motif that has a load starts with it.
    if "gap" in events or (events & _LOADS and motif[0][0] not in _LOADS):
        return 1
    times = 1
    while runs[start + times * length : start + (times + 1) * length] == motif:
        times += 1
    return times
