"""Messages to local memory whose lanes ask one bank for several words."""

from msgspec.structs import replace

from isatool.analysis.findings.cause import Cause, Rule, worthwhile_cause
from isatool.analysis.findings.memory.accesses import (
    assumes_rows,
    kind_of,
    lane_stride,
    mergeable_runs,
    per_request,
)
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.results.evidence.memory import LocalBankConflicts
from isatool.results.profile import Traffic

_WORTHWHILE = 0.1
_TOO_MANY = 1.75
_MORE_THAN_CHANCE = 6
"""Random addresses put three or four of 32 lanes in the busiest of 32 banks."""


def local_bank_conflicts(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    found = {
        index: each
        for index, each in facts.workload.traffic.items()
        if each.space == "local" and _has_a_remedy(facts, each)
    }
    for run in mergeable_runs(facts) if found else ():
        # Conflicts that one wider message would not have are part of `narrow-access`.
        parts = [found[part.instruction] for part in run if part.instruction in found]
        if parts and parts[0].passes < _TOO_MANY * sum(each.fewest_passes for each in parts):
            for each in parts:
                del found[each.instruction]
    if not (found and facts.machine):
        return None
    worst = max(found, key=lambda index: found[index].passes - found[index].fewest_passes)
    evidence = LocalBankConflicts(
        access=kind_of(facts, found),
        messages=len(found),
        passes=per_request(sum(each.passes for each in found.values()), found.values()),
        fewest_passes=per_request(sum(each.fewest_passes for each in found.values()), found.values()),
        lane_stride=lane_stride(facts, worst),
        banks=facts.machine.local_banks,
        assumes_rows=assumes_rows(facts),
    )
    traffic = {index: replace(each, passes=each.fewest_passes) for index, each in found.items()}
    return worthwhile_cause(facts, evidence, found, Change(traffic=traffic), _WORTHWHILE)


def _has_a_remedy(facts: Facts, traffic: Traffic) -> bool:
    """No padding helps lanes that meet at one address, or that their data scatters at random."""
    is_random = traffic.instruction in facts.gathers and not facts.other_side.has_fewer_conflicts
    least = _MORE_THAN_CHANCE if is_random else _TOO_MANY
    return traffic.passes >= least * traffic.fewest_passes > 0 and traffic.collisions <= traffic.lanes / 10


RULE = Rule("local-bank-conflicts", local_bank_conflicts, origin="emulated")
