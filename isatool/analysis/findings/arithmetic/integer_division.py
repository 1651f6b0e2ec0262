"""Division or remainder by a value that the compiler does not know."""

from isatool.analysis.findings.arithmetic.counts import (
    WORTHWHILE,
    by_weight,
    executed,
    operations,
    share_of_launch,
    shrunk,
    working,
)
from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.results.evidence.arithmetic import IntegerDivision

_BY_MAGIC_NUMBER = 3
"""A high multiplication, a shift, and an addition or the multiplication back for a remainder."""
_OF_A_DIVIDER = 0.3
"""Those steps take about this share of the time of Intel's division instruction."""


def integer_division(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    divisions = facts.idioms.divisions
    if not (shown := working(facts, facts.idioms.dividing)):
        return None
    kept: dict[int, float] = {}
    for each in divisions:
        if each.form == "instruction":
            kept |= dict.fromkeys(each.instructions, _OF_A_DIVIDER)
        else:
            kept |= shrunk(facts, each.instructions, _BY_MAGIC_NUMBER * executed(facts, each.quotients))
    evidence = IntegerDivision(
        instructions=len(shown),
        share=share_of_launch(facts, shown),
        form=by_weight(facts, ((each.form, each.instructions) for each in divisions))[0],
        divisions=operations(facts, facts.ran(index for each in divisions for index in each.quotients)),
    )
    return worthwhile_cause(facts, evidence, shown, Change(kept=kept), WORTHWHILE)


RULE = Rule("integer-division", integer_division, origin="counted")
