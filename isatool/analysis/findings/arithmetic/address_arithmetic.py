"""A loop that spends much of its time working out addresses."""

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
_WORTHWHILE = 0.1


def address_arithmetic(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    if facts.cost is None or not facts.hot.depth:
        return None
    sends, looked_up = facts.hot_with_role(Role.SEND), _data_dependent(facts)
    taken = facts.idioms.taken
    addressing = [
        index for index in facts.hot_with_role(Role.ADDRESS) if index not in looked_up and index not in taken
    ]
    working = len(facts.hot_indices) - len(facts.hot_with_role(Role.WAIT))
    if len(addressing) < max(_FEWEST, _USUAL_PER_MESSAGE * len(sends) + 1, _LEAST_SHARE * working):
        return None
    # Even a pointer that is only stepped takes one instruction for each message.
    kept = {max(facts.dependences.producers[send], default=None) for send in sends}
    change = Change(kept={index: 0 for index in addressing if index not in kept})
    evidence = AddressArithmetic(instructions=len(addressing), loop_instructions=working, messages=len(sends))
    return worthwhile_cause(facts, evidence, addressing, change, _WORTHWHILE)


def _data_dependent(facts: Facts) -> set[int]:
    """Returns what depends on loaded data, such as an index into a table, and so has no fixed stride."""
    found = {
        load.index
        for load in facts.hot_loads
        if facts.roles[load.index] is Role.SEND and load.space is not Space.CONSTANT
    }
    for index in facts.hot_with_role(Role.ADDRESS):
        if not found.isdisjoint(facts.dependences.producers[index]):
            found.add(index)
    return found


RULE = Rule("address-arithmetic", address_arithmetic, origin="counted")
