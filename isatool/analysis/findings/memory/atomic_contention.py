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
_MOST_LEFT = 0.5
_GROUPS_FOR_A_CORE = 2


def atomic_contention(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    traffic = facts.workload.traffic
    atomics = [each for index, each in traffic.items() if access_of(facts, index) is Access.ATOMIC]
    shares = {each.instruction: _share_if_gathered_by_workgroup(facts, each) for each in atomics}
    kept = {index: share for index, share in shares.items() if share <= _MOST_LEFT}
    busiest = max((traffic[index].busiest for index in kept), default=None)
    found = {
        each.instruction: each
        for each in atomics
        if each.instruction in kept
        or (each.collisions >= _COLLIDING * each.lanes > 0 and not _may_be_combined(facts, each.instruction))
    }
    if not found:
        return None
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
        busiest=busiest,
        tries=round(retries, 1) if retries > 1 and facts.workload.is_emulated else None,
    )
    change = Change(kept=kept, traffic={index: _combined(each) for index, each in found.items()})
    return worthwhile_cause(facts, evidence, found, change, _WORTHWHILE)


def _share_if_gathered_by_workgroup(facts: Facts, traffic: Traffic) -> float:
    """Each workgroup would update a sector once. Where data picks the address, a few could do it all."""
    model, machine = facts.launch_model, facts.machine
    if not (model and machine and traffic.span) or traffic.busiest < 2 * (model.grid.workgroups or 1):
        return 1
    left: float = traffic.new_sectors
    if traffic.instruction in facts.gathers:
        sectors = -(-(traffic.span[1] - traffic.span[0]) // machine.sector_bytes)
        left = min(left, _GROUPS_FOR_A_CORE * model.grid.cores * sectors)
    return left / traffic.sectors


def _may_be_combined(facts: Facts, index: int) -> bool:
    """A compiler that combines the lanes leaves the atomic to one of them, which only a profile shows."""
    if facts.workload.is_emulated:
        return False
    instructions = facts.program.instructions
    block = next(each for each in facts.flow.blocks if index < each.stop)
    is_guarded = block.start > 0 and any(
        target >= block.stop for target in instructions[block.start - 1].targets
    )
    has_load = any(access_of(facts, each) is Access.LOAD for each in range(block.start, index))
    return instructions[index].predicated or (is_guarded and not has_load)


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
    lanes = traffic.lanes - traffic.collisions
    return replace(
        traffic,
        lanes=lanes,
        collisions=0,
        passes=traffic.fewest_passes,
        busiest=traffic.busiest * lanes // traffic.lanes,
        busiest_float=traffic.busiest_float * lanes // traffic.lanes,
    )


RULE = Rule("atomic-contention", atomic_contention, origin="emulated")
