"""Values that did not fit the registers, and go through scratch memory."""

from isatool.analysis.facts import Facts
from isatool.analysis.findings.cause import Cause, cause
from isatool.analysis.roles import Role
from isatool.analysis.timing import FREE
from isatool.analysis.what_if import WhatIfs
from isatool.analysis.wording import plural, sentence


def spills(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    program = facts.program
    everywhere = [index for index, role in enumerate(facts.roles) if role is Role.SPILL]
    if not everywhere and not (program.reported.spills or program.reported.spill_bytes):
        return None
    hot = facts.hot_with_role(Role.SPILL)
    if everywhere:
        fills = sum(bool(program.instructions[index].writes) for index in everywhere)
        text = f"{plural(len(everywhere) - fills, 'spill')} and {plural(fills, 'fill')} use scratch memory"
        if facts.hot.depth:
            text += f", {len(hot) or 'none'} of them in the hot loop"
    else:
        text = "the compiler reports spills, but none of them can be picked out in the listing"
    return cause(
        facts,
        "spills",
        title="Registers are spilled",
        evidence=hot or everywhere,
        message=sentence(text),
        advice=f"Keep fewer values live: {facts.ways_to_free_registers}.",
        cycles_without=facts.cycles_if(dict.fromkeys(hot, FREE)) if everywhere else None,
    )
