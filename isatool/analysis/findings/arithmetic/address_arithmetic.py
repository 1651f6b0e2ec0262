"""A loop that spends much of its time working out addresses."""

from isatool.analysis.findings.arithmetic.counts import WORTHWHILE, operations
from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Space
from isatool.results.evidence.arithmetic import AddressArithmetic

_USUAL_PER_MESSAGE = 4
"""A row times its pitch, plus a column, scaled, plus a base."""
_FEWEST = 12
_LEAST_SHARE = 0.25


def address_arithmetic(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    if facts.cost is None or not facts.hot.depth:
        return None
    sends, irregular = facts.hot_with_role(Role.SEND), _with_no_stride(facts)
    addressing = [index for index in facts.hot_with_role(Role.ADDRESS) if index not in irregular]
    working = len(facts.hot_indices) - len(facts.hot_with_role(Role.WAIT))
    if len(addressing) < max(_FEWEST, _LEAST_SHARE * working):
        return None
    if operations(facts, addressing) <= _USUAL_PER_MESSAGE * operations(facts, sends):
        return None
    # Even a pointer that is only stepped takes one instruction for each message.
    kept = {writer for send in sends for writer in facts.dependences.producers[send]}
    change = Change(kept={index: 0 for index in addressing if index not in kept})
    evidence = AddressArithmetic(instructions=len(addressing), loop_instructions=working, messages=len(sends))
    return worthwhile_cause(facts, evidence, addressing, change, WORTHWHILE)


def _with_no_stride(facts: Facts) -> set[int]:
    """Returns what is another finding's, and what depends on that or on loaded data, like a table's index."""
    found = {
        load.index
        for load in facts.hot_loads
        if facts.roles[load.index] is Role.SEND and load.space is not Space.CONSTANT
    }
    found |= facts.idioms.taken.intersection(facts.hot_indices)
    # Nor has the search for a live lane, whose address stands for all.
    graph = facts.idioms.graph
    picks = {i for i in facts.hot_indices if any(each.indirect for each in graph.instructions[i].sources)}
    found |= graph.serving_only(picks, facts.hot.indices.__contains__)
    for index in facts.hot_with_role(Role.ADDRESS):
        if not found.isdisjoint(facts.dependences.producers[index]):
            found.add(index)
    return found


RULE = Rule("address-arithmetic", address_arithmetic, origin="counted")
