"""Atomics of many lanes that meet at few addresses, where they take turns."""

from msgspec.structs import replace

from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.findings.memory.accesses import access_of, per_request
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.slices import steering_messages
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Access
from isatool.results.evidence.memory import AtomicContention
from isatool.results.profile import Traffic

_WORTHWHILE = 0.1
_COLLIDING = 0.25
"""Random keys collide a little, and no remedy is worth that."""
_LEAST_FOR_A_WORKGROUP = 2
"""Where each workgroup comes to the busiest line less often than this, it has already combined its values."""


def atomic_contention(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    workgroups = facts.workload.workgroups or 1
    atomics = [
        each for index, each in facts.workload.traffic.items() if access_of(facts, index) is Access.ATOMIC
    ]
    crowded = {each.instruction for each in atomics if each.busiest >= _LEAST_FOR_A_WORKGROUP * workgroups}
    found = {
        each.instruction: each
        for each in atomics
        if each.instruction in crowded or each.collisions >= _COLLIDING * each.lanes > 0
    }
    if not found:
        return None
    kept = {index: workgroups / found[index].busiest for index in crowded}
    retries = 0.0
    for loop in retry_loops(facts):
        if inside := [index for index in loop.indices if index in found]:
            retries = max(retries, passes := facts.passes(loop))
            share = min(1 / passes, *(kept.get(index, 1) for index in inside))
            kept |= dict.fromkeys(loop.indices, share)
    lanes = sum(each.lanes for each in found.values())
    evidence = AtomicContention(
        is_local=all(each.space == "local" for each in found.values()),
        lanes=per_request(lanes, found.values()),
        addresses=per_request(lanes - sum(each.collisions for each in found.values()), found.values()),
        busiest=max((found[index].busiest for index in crowded), default=None),
        tries=round(retries, 1) if retries > 1 and facts.workload.is_emulated else None,
    )
    change = Change(kept=kept, traffic={index: _combined(each) for index, each in found.items()})
    return worthwhile_cause(facts, evidence, found, change, _WORTHWHILE)


def retry_loops(facts: Facts) -> list[Region]:
    """Returns the loops that repeat a compare-and-swap until it succeeds, and do nothing else with memory."""
    found = []
    for loop in facts.flow.loops:
        accesses = [access_of(facts, index) for index in loop.indices] if loop.innermost else []
        if Access.ATOMIC in accesses and Access.STORE not in accesses:
            steering = steering_messages(facts.dependences, loop)
            found += [loop] * any(access_of(facts, index) is Access.ATOMIC for index in steering)
    return found


def _combined(traffic: Traffic) -> Traffic:
    """One lane acts for all those that have its address."""
    return replace(
        traffic, lanes=traffic.lanes - traffic.collisions, collisions=0, passes=traffic.fewest_passes
    )


RULE = Rule("atomic-contention", atomic_contention, origin="emulated")
