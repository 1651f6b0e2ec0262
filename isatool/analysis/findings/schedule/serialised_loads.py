"""Independent loads that cannot overlap, only because they share a destination."""

from collections.abc import Iterator
from itertools import pairwise

from isatool.analysis.findings.cause import Cause, Rule, cause, is_negligible
from isatool.analysis.findings.schedule.exposed_load_latency import without_waiting
from isatool.analysis.flow.loads import LoadUse, grouped
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Access
from isatool.results.evidence.schedule import SerialisedLoads

_SHORTEST_CHAIN = 3
_SOON = 4
"""Instructions between a load and its use. With more, the shared register is not what holds it up."""
_WORTHWHILE = (0.001, 0.05)


def serialised_loads(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    chains = [chain for chain in _chains(facts) if len(chain) >= _SHORTEST_CHAIN]
    loads = [load for chain in chains for load in chain]
    spare = facts.spare_registers
    # With no room for a second destination the reuse is forced, and pressure is the cause.
    if not loads or (spare is not None and spare < max(load.registers for load in loads)):
        return None
    followers = [load for chain in chains for load in chain[1:]]
    timings = without_waiting(facts.cost, followers) if facts.cost else {}
    if is_negligible(facts, facts.cycles_if(timings), _WORTHWHILE):
        return None
    evidence = SerialisedLoads(loads=grouped(loads), destinations=len(chains), spare_registers=spare)
    return cause(facts, evidence, [load.index for load in loads], Change(timings=timings))


def _chains(facts: Facts) -> Iterator[list[LoadUse]]:
    """Yields runs of independent loads that share a destination register within one block."""
    loads = {load.index: load for load in facts.hot_loads if facts.roles[load.index] is Role.SEND}
    for block in facts.flow.blocks_in(facts.hot):
        by_register: dict[int, list[LoadUse]] = {}
        for index in range(block.start, block.stop):
            if index in loads:
                by_register.setdefault(facts.program.instructions[index].writes[0][0], []).append(
                    loads[index]
                )
        for sharing in by_register.values():
            chain = sharing[:1]
            for earlier, later in pairwise(sharing):
                soon = later.distance is not None and later.distance <= _SOON
                if not soon or not _independent(facts, earlier, later):
                    yield chain
                    chain = []
                chain.append(later)
            yield chain


def _independent(facts: Facts, earlier: LoadUse, later: LoadUse) -> bool:
    """True if neither the later load's address, nor a store or a barrier between them, forces their order."""
    tainted = {earlier.index}
    for index in range(earlier.index + 1, later.index + 1):
        message = facts.program.instructions[index].message
        if message and message.access is not Access.LOAD:
            moves_data = message.access in (Access.STORE, Access.ATOMIC)
            if not moves_data or message.space is later.space:
                return False
        if not tainted.isdisjoint(facts.dependences.producers[index]):
            tainted.add(index)
    return later.index not in tainted


RULE = Rule("serialised-loads", serialised_loads, origin="counted")
