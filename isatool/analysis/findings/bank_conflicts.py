"""Three-source instructions whose operands cannot be read in one cycle."""

from isatool.analysis.findings.cause import Cause, Rule, cause, is_negligible
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs

_FEWEST = 4
_WORTHWHILE = (0.05, 0.05)


def bank_conflicts(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    model = facts.model
    if model is None or facts.cost is None:
        return None
    conflicts = [index for index in model.conflicts if index in facts.hot.indices]
    if len(conflicts) < _FEWEST:
        return None
    plain = model.prices.on(model.machine)
    without = facts.cycles_if({index: plain[index] for index in conflicts})
    if is_negligible(facts, without, _WORTHWHILE):
        return None
    message = (
        f"In {facts.hot_name}, {len(conflicts):,} three-source instructions read two operands from one"
        " register bank, going by the bank layout that the compilers assume."
    )
    if reported := facts.program.reported.bank_conflicts:
        message += f" The compiler reports {reported:,} conflicts in the whole program."
    return cause(
        facts,
        RULE,
        title="Operands collide in a register bank",
        evidence=conflicts,
        message=message,
        advice="Only the register allocator can mend this, by moving one operand to another bank. It has "
        "more freedom when fewer registers are live.",
        cycles_without=without,
    )


RULE = Rule(
    "bank-conflicts",
    bank_conflicts,
    origin="estimated",
    expected="The operands of an instruction lie in different register banks.",
)
