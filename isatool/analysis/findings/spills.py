"""Values that did not fit the registers, and go through scratch memory."""

from isatool.analysis.findings.cause import WAYS_TO_FREE_REGISTERS, Cause, Rule, cause
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.timing import FREE
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.wording import sentence
from isatool.base.wording import counted

_FOR_ARRAYS = (
    "Index private arrays by constants, make them smaller, or move them to the workgroup's shared memory."
)


def spills(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    program = facts.program
    everywhere = [index for index, role in enumerate(facts.roles) if role is Role.SPILL]
    if not everywhere and not (program.reported.spills or program.reported.spill_bytes):
        return None
    hot = facts.hot_with_role(Role.SPILL)
    if everywhere:
        fills = sum(bool(program.instructions[index].writes) for index in everywhere)
        text = f"{counted(len(everywhere) - fills, 'spill')} and {counted(fills, 'fill')} use scratch memory"
        if facts.hot.depth:
            text += f", {len(hot) or 'none'} of them in the hot loop"
    else:
        text = "the compiler reports spills, but none of them can be picked out in the listing"
    title, advice = "Registers are spilled", f"Keep fewer values live: {WAYS_TO_FREE_REGISTERS}."
    narrower = facts.narrower_advice
    if arrays := len(everywhere) - len(facts.allocator_spills):
        text += f". Of these, {arrays:,} go to private arrays, which the compiler counts as spills"
        if facts.allocator_spills:
            advice += f" {_FOR_ARRAYS}"
        else:
            title, advice, narrower = "A private array is kept in scratch memory", _FOR_ARRAYS, ""
    removed = dict.fromkeys(hot + facts.hot_with_role(Role.SPILL_SETUP), FREE)
    return cause(
        facts,
        RULE,
        title=title,
        evidence=hot or everywhere,
        message=sentence(text),
        advice=advice + narrower,
        cycles_without=facts.cycles_if(removed) if everywhere else None,
    )


RULE = Rule(
    "spills",
    spills,
    origin="counted",
    expected="The values stay in registers.",
)
