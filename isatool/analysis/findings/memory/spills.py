"""Values that did not fit the registers, and go through scratch memory."""

from isatool.analysis.findings.cause import Cause, Rule, cause
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.model import Space
from isatool.results.evidence.memory import Spills


def spills(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    program, found = facts.program, facts.spills
    # Mesa counts the accesses to private arrays as spills.
    uses_scratch = any(each.message and each.message.space is Space.SCRATCH for each in program.instructions)
    if not found and (uses_scratch or not (program.reported.spills or program.reported.spill_bytes)):
        return None
    hot = facts.hot_with_role(Role.SPILL)
    fills = sum(bool(program.instructions[index].writes) for index in found)
    evidence = Spills(spills=len(found) - fills, fills=fills, in_hot_loop=len(hot))
    setup = [index for index, role in enumerate(facts.roles) if role is Role.SPILL_SETUP]
    change = Change(kept=dict.fromkeys(found + setup, 0)) if found else None
    return cause(facts, evidence, hot or found, change, is_register_pressure=True)


RULE = Rule("spills", spills, origin="counted")
