"""Loads whose data is needed before it can have arrived."""

from msgspec.structs import replace

from isatool.analysis.findings.cause import Cause, Rule, cause, is_negligible
from isatool.analysis.flow.loads import LoadUse, grouped
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.bounds import RegionCost, spread
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.timeline import HIGH, LEVELS, LOW, MIDDLE
from isatool.analysis.model.timing import Timing
from isatool.analysis.model.what_if import WhatIfs, pace_of
from isatool.analysis.model.workload import Change
from isatool.isa.model import Access
from isatool.results.evidence.schedule import ExposedLoadLatency

_EXPOSED = 0.5
"""A load is exposed if the thread stalls for this share of its latency."""
_WORTHWHILE = (0.02, 0.05)
_MOSTLY = 0.5
_WORTHWHILE_IF_MOSTLY_WAITING = (0.001, 0.1)
"""A thread that waits most of its time has the fault, though others nearly cover for it at low latency."""


def exposed_load_latency(facts: Facts, what_ifs: WhatIfs | None) -> Cause | None:
    loads = [load for load in facts.hot_loads if facts.roles[load.index] is Role.SEND]
    if facts.cost and what_ifs:
        return _from_timeline(facts, facts.cost, what_ifs, loads)
    at_once = [load for load in loads if load.waited_on_at_once]
    return cause(facts, _counted(at_once), _with_uses(at_once), None) if at_once else None


def _from_timeline(facts: Facts, cost: RegionCost, what_ifs: WhatIfs, loads: list[LoadUse]) -> Cause | None:
    stalls = cost.message_stalls
    stalling = {
        index
        for index, stall in stalls.items()
        if all(stall[end] >= _EXPOSED * cost.timings[index].latency[end] for end in LEVELS)
    }
    if stalling.isdisjoint(load.index for load in loads):
        return None
    # A load that is used at once belongs with them, even if a slower one happens to cover its wait.
    exposed = [load for load in loads if load.index in stalling or load.waited_on_at_once]
    waited = [sum(stalls[load.index][end] for load in exposed if load.index in stalls) for end in LEVELS]
    shares = [wait / total for wait, total in zip(waited, cost.thread_cycles, strict=True)]
    mostly_waiting = shares[MIDDLE] > _MOSTLY
    holds_up = cost.binding_at(HIGH if mostly_waiting else LOW) == "latency"
    if not (what_ifs.hiding_loads or (holds_up and _unrolling_would_help(facts, exposed))):
        return None
    instant = facts.cost_if(without_waiting(cost, exposed))
    without, pace = instant.cycles_per_lane, pace_of(cost, instant)
    if best := what_ifs.hiding_loads:
        # No compiler can make a load instant: it wins no more than the best order does.
        without, pace = tuple(map(max, without, best.cycles_per_lane)), tuple(map(max, pace, best.pace))
    enough = [_WORTHWHILE, _WORTHWHILE_IF_MOSTLY_WAITING] if mostly_waiting else [_WORTHWHILE]
    if all(is_negligible(facts, without, worthwhile) for worthwhile in enough):
        return None
    evidence = replace(
        _counted(exposed),
        stall_cycles=(min(waited), max(waited)),
        stall_share=spread(tuple(shares)),
        rescheduling_win=spread(what_ifs.rescheduled.win),
        blame=what_ifs.blame,
        loop_spills=facts.hot_spills,
    )
    is_pressure = what_ifs.blame == "register pressure"
    change = Change(pace={facts.hot: pace})
    return cause(facts, evidence, _with_uses(exposed), change, is_register_pressure=is_pressure)


def _unrolling_would_help(facts: Facts, loads: list[LoadUse]) -> bool:
    """Every kernel waits for its first load. Where one pass has nothing to put in the wait, that is a
    fault only in a loop that it holds up, and whose next loads could be on their way.
    A loop that streams its data is as fast as memory allows already.
    """
    if not facts.hot.depth or facts.memory_may_bind:
        return False
    body = [facts.program.instructions[index] for index in facts.hot_indices]
    if any(each.message and each.message.access is Access.BARRIER for each in body):
        return False
    pending = [(load.index, False) for load in loads]
    reached, hot = set(pending), set(facts.hot_indices)
    while pending:
        writer, next_pass = pending.pop()
        for reader in facts.dependences.consumers[writer]:
            step = (reader, next_pass or reader <= writer)
            if reader in hot and step not in reached:
                reached.add(step)
                pending.append(step)
    # A search cannot load ahead: its addresses, or whether it goes on, depend on the data.
    steered = any(facts.program.instructions[index].targets for index, _ in reached)
    return not steered and not any((load.index, True) in reached for load in loads)


def without_waiting(cost: RegionCost, loads: list[LoadUse]) -> dict[int, Timing]:
    return {load.index: cost.timings[load.index]._replace(latency=(0, 0, 0)) for load in loads}


def _counted(loads: list[LoadUse]) -> ExposedLoadLatency:
    distances = [load.distance for load in loads if load.distance is not None]
    distance = (min(distances), max(distances)) if len(distances) == len(loads) else None
    return ExposedLoadLatency(loads=grouped(loads), distance=distance)


def _with_uses(loads: list[LoadUse]) -> list[int]:
    return [each for load in loads for each in (load.index, load.first_use) if each is not None]


RULE = Rule("exposed-load-latency", exposed_load_latency, origin="estimated")
