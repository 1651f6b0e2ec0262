"""A lane's own array that is indexed at run time, and so lives in memory or behind indirect moves."""

from isatool.analysis.findings.cause import Cause, Rule, cause, costliest, worthwhile_cause
from isatool.analysis.findings.memory.accesses import access_of, with_addresses
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Access, RegisterFile, Space
from isatool.results.evidence.memory import PrivateArray

_WORTHWHILE = 0.03
_WORTHWHILE_IN_REGISTERS = 0.15


def private_array(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    return costliest(_in_memory(facts), _in_registers(facts))


def _in_memory(facts: Facts) -> Cause | None:
    traffic = facts.workload.traffic
    found = facts.ran(
        index
        for index, each in enumerate(facts.program.instructions)
        if each.message
        and each.message.access in (Access.LOAD, Access.STORE)
        and facts.roles[index] is not Role.SPILL
        and (each.message.space is Space.SCRATCH or (index in traffic and traffic[index].space == "private"))
    )
    if not found:
        return None
    stores = sum(access_of(facts, index) is Access.STORE for index in found)
    evidence = PrivateArray(loads=len(found) - stores, stores=stores, in_hot_loop=_in_hot_loop(facts, found))
    if facts.cost is None:
        return cause(facts, evidence, found, None)
    return worthwhile_cause(facts, evidence, found, _without(facts, found), _WORTHWHILE)


def _in_registers(facts: Facts) -> Cause | None:
    """Lanes also read one another's registers indirectly, but only an array is written so."""
    instructions = facts.program.instructions
    found = facts.ran(
        index for index, each in enumerate(instructions) if each.destination and each.destination.indirect
    )
    if not found:
        return None
    evidence = PrivateArray(
        loads=0, stores=len(found), in_hot_loop=_in_hot_loop(facts, found), is_indirect=True
    )
    # A move for each lane needs a flag and an address of its own.
    selectors = {
        writer
        for index in found
        for writer in facts.dependences.writers(index)
        if all(register >= RegisterFile.FLAG for register, _ in instructions[writer].writes)
    }
    return worthwhile_cause(
        facts, evidence, found, _without(facts, [*found, *selectors]), _WORTHWHILE_IN_REGISTERS
    )


def _in_hot_loop(facts: Facts, found: list[int]) -> int:
    return sum(index in facts.hot.indices for index in found)


def _without(facts: Facts, found: list[int]) -> Change:
    """A loop that only walks the array goes too, since constant indices need it unrolled."""
    kept = dict.fromkeys(with_addresses(facts, found), 0.0)
    for loop in facts.flow.loops:
        if loop.innermost and loop.depth > 1 and any(index in kept for index in loop.indices):
            kept |= {index: 0 for index in loop.indices if facts.roles[index] is Role.CONTROL}
    return Change(kept=kept)


RULE = Rule("private-array", private_array, origin="counted")
