"""Loads and stores of a value that could stay in a register."""

from collections import defaultdict
from collections.abc import Iterator

from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.findings.memory.accesses import access_of, guard_of, size_of, space_of
from isatool.analysis.flow.control_flow import Region
from isatool.analysis.flow.slices import steering_messages
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.timing import Timing
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Access
from isatool.results.evidence.memory import RedundantAccess

_WORTHWHILE = 0.1
_LEAST_REPEATS = 4
_FEW_REGISTERS = 8
_MOST_FIXED = 64
_TOGETHER = 4
_SYNCHRONISES = (Access.BARRIER, Access.FENCE, Access.ATOMIC)


def redundant_access(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    if not facts.proven.addresses:
        return None
    executions, kept = facts.workload.executions, dict[int, float]()
    freed: list[int] = []
    most, may_alias, is_assumed = 0.0, False, False
    for region, indices in facts.flow.own_indices.items():
        for stretch in _stretches(facts, region, indices):
            for same, repeats in _repeated(facts, region, stretch):
                kept |= dict.fromkeys(same, 1 / repeats)
                if repeats * executions[same[0]] > most:
                    most, times = repeats * executions[same[0]], repeats
                    may_alias = space_of(facts, same[0]) == "global" and _stores(facts, stretch)
                    is_assumed = repeats > len(same) and not facts.knows_passes(region)
            left = [index for index in stretch if index not in kept]
            if _stores(facts, stretch) and not _stores(facts, left):
                freed += left
    if not kept:
        return None
    stores = sum(access_of(facts, index) is Access.STORE for index in kept)
    evidence = RedundantAccess(
        loads=len(kept) - stores,
        stores=stores,
        repeats=None if is_assumed else round(times),
        may_alias=may_alias,
    )
    return worthwhile_cause(
        facts, evidence, kept, Change(kept=kept, timings=_overlapped(facts, freed)), _WORTHWHILE
    )


def _stores(facts: Facts, indices: list[int]) -> bool:
    return any(access_of(facts, index) is Access.STORE for index in indices)


def _overlapped(facts: Facts, loads: list[int]) -> dict[int, Timing]:
    """With no store between them that may alias, these loads can be on their way together."""
    timings = {index: facts.launch_model.timings[index] for index in loads} if facts.launch_model else {}
    return {
        index: each._replace(latency=(low // _TOGETHER, middle // _TOGETHER, high // _TOGETHER))
        for index, each in timings.items()
        for low, middle, high in [each.latency]
    }


def _stretches(facts: Facts, region: Region, indices: list[int]) -> Iterator[list[int]]:
    """Yields messages between which no other thread's writes have to be seen: a loop's, or a block's."""
    instructions, executions = facts.program.instructions, facts.workload.executions
    if region.depth:
        inside = [index for index in region.indices if instructions[index].message and executions[index]]
        if not any(access_of(facts, index) in _SYNCHRONISES for index in inside):
            # A loop that stores nothing, and ends on what it loads, may be waiting for another thread.
            polled = () if _stores(facts, inside) else steering_messages(facts.dependences, region)
            # A workgroup of one thread has no barriers around a tile that an inner loop uses.
            local = {index for index in inside if space_of(facts, index) == "local"}
            staged = local if _stores(facts, [*local]) and not local.issubset(indices) else ()
            left_out = {*polled, *staged}
            yield [index for index in indices if instructions[index].message and index not in left_out]
        elif facts.workload.is_emulated:
            yield _unshared(facts, inside, set(indices))
        return
    for block in facts.flow.blocks:
        stretch: list[int] = []
        for index in () if block.loop else range(block.start, block.stop):
            if message := instructions[index].message:
                stretch.append(index)
                if message.access in _SYNCHRONISES:
                    yield stretch
                    stretch = []
        yield stretch


def _unshared(facts: Facts, inside: list[int], own: set[int]) -> list[int]:
    """Returns a loop's own accesses to fixed global addresses through which no other lane's data can pass."""
    traffic, addresses = facts.workload.traffic, facts.proven.addresses
    spans = {index: span for index in inside if index in traffic and (span := traffic[index].span)}
    fixed = [index for index in own & spans.keys() if index in addresses and addresses[index].step == 0]

    def may_exchange(one: int, other: int) -> bool:
        accesses, each = {access_of(facts, one), access_of(facts, other)}, traffic[other]
        is_own = each.bytes == each.lanes * size_of(facts, other) and each.lanes > each.requests
        is_same = is_own and addresses[one] == addresses.get(other) and Access.ATOMIC not in accesses
        overlaps = spans[one][0] < spans[other][1] and spans[other][0] < spans[one][1]
        return overlaps and accesses != {Access.LOAD} and not is_same

    if len(fixed) > _MOST_FIXED:
        return []
    return sorted(one for one in fixed if not any(may_exchange(one, other) for other in spans))


def _repeated(facts: Facts, region: Region, stretch: list[int]) -> Iterator[tuple[list[int], float]]:
    """Yields the messages of each access that is repeated, and how often it is made for once."""
    instructions, places = facts.program.instructions, defaultdict[object, list[int]](list)
    for index in stretch:
        address, space = facts.proven.addresses.get(index), space_of(facts, index)
        each = instructions[index]
        if each.message and each.message.is_coherent:
            continue
        if address and space and facts.workload.executions[index] and size_of(facts, index):
            places[space, address, each.lane_offset, size_of(facts, index)].append(index)
    passes = facts.passes(region) if region.depth else 1
    exchanges = _exchanges_through_local_memory(facts, stretch, [*places.values()])
    found, registers = [], 0
    for same in places.values():
        if exchanges and space_of(facts, same[0]) == "local":
            continue
        stays = facts.proven.addresses[same[0]].step == 0
        for access in (Access.LOAD, Access.STORE):
            part = [index for index in same if access_of(facts, index) is access]
            # Stores under different guards may each be the only one that a lane makes.
            guarded = access is Access.STORE and any(guard_of(facts, index) for index in part)
            runs = sum(facts.workload.executions[index] for index in part)
            repeats = runs / facts.entries(region) if stays and region.depth else len(part)
            if part and not guarded and min(repeats, passes * len(part)) >= _LEAST_REPEATS:
                found.append((part, repeats))
                registers += len(instructions[part[0]].writes)
    # A compiler loads again on purpose what it has no registers for.
    if registers <= max(_FEW_REGISTERS, facts.spare_registers or 0):
        yield from found


def _exchanges_through_local_memory(facts: Facts, stretch: list[int], places: list[list[int]]) -> bool:
    """True if a load may read what another lane stored. The lanes of one thread need no barrier for that."""
    local = [index for index in stretch if space_of(facts, index) == "local"]
    if not _stores(facts, local):
        return False
    own = {index for same in places if _stores(facts, same) for index in same}
    return not own.issuperset(local)


RULE = Rule("redundant-access", redundant_access, origin="counted")
