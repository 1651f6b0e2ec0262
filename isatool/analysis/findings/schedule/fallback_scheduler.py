"""The compiler says that it gave up hiding latency in order to fit the registers."""

from isatool.analysis.findings.cause import Cause, Rule, cause
from isatool.analysis.model.bounds import spread
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.timeline import MIDDLE
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.results.evidence.schedule import FallbackScheduler

_NOTABLE = 0.2
"""The share of one thread's time from which stalls on arithmetic are worth a mention."""


def fallback_scheduler(facts: Facts, what_ifs: WhatIfs | None) -> Cause | None:
    program, cost = facts.program, facts.cost
    if not program.reported.schedulers_passed_over:
        return None
    place = [facts.hot.start] if program.instructions else []
    if facts.live and (peak := facts.max_live_registers) and program.register_limit:
        place = [facts.live.index(peak)]
    stalls = cost and cost.arithmetic_stall >= _NOTABLE * cost.thread_cycles[MIDDLE]
    evidence = FallbackScheduler(
        still_spills=bool(facts.spills),
        arithmetic_stall_cycles=cost.arithmetic_stall if cost and stalls else None,
        rescheduling_win=spread(what_ifs.rescheduled.win) if what_ifs else None,
    )
    change = Change(pace={facts.hot: what_ifs.rescheduled.pace}) if what_ifs else None
    return cause(facts, evidence, place, change, is_register_pressure=True)


RULE = Rule("fallback-scheduler", fallback_scheduler, origin="reported")
