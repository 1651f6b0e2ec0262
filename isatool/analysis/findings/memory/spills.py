"""Values that did not fit the registers, and go through scratch memory."""

from isatool.analysis.findings.cause import Cause, Rule, hot_loop_cause
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.timing import FREE
from isatool.analysis.model.what_if import WhatIfs
from isatool.results.evidence.memory import Spills


def spills(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    program = facts.program
    listed = [index for index, role in enumerate(facts.roles) if role is Role.SPILL]
    everywhere = facts.ran(listed)
    if not everywhere and (listed or not (program.reported.spills or program.reported.spill_bytes)):
        return None
    hot = facts.hot_with_role(Role.SPILL)
    fills = sum(bool(program.instructions[index].writes) for index in everywhere)
    evidence = Spills(
        spills=len(everywhere) - fills,
        fills=fills,
        in_hot_loop=len(hot),
        to_private_arrays=len(everywhere) - len(facts.allocator_spills),
    )
    removed = dict.fromkeys(hot + facts.hot_with_role(Role.SPILL_SETUP), FREE)
    without = facts.cycles_if(removed) if everywhere else None
    is_pressure = bool(facts.allocator_spills) or not everywhere
    return hot_loop_cause(facts, evidence, hot or everywhere, without, is_register_pressure=is_pressure)


RULE = Rule("spills", spills, origin="counted")
