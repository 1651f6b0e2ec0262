"""Three-source instructions whose operands cannot be read in one cycle."""

from isatool.analysis.findings.cause import Cause, Rule, cause, is_negligible
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.results.evidence.schedule import BankConflicts

_FEWEST = 4
_WORTHWHILE = (0.05, 0.05)


def bank_conflicts(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    model = facts.model
    if model is None or facts.cost is None:
        return None
    conflicts = facts.ran(index for index in model.conflicts if index in facts.hot.indices)
    if len(conflicts) < _FEWEST:
        return None
    plain = model.table.on(model.machine)
    timings = {index: plain[index] for index in conflicts}
    if is_negligible(facts, facts.cycles_if(timings), _WORTHWHILE):
        return None
    return cause(facts, BankConflicts(instructions=len(conflicts)), conflicts, Change(timings=timings))


RULE = Rule("bank-conflicts", bank_conflicts, origin="estimated")
