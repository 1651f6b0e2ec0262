"""The compiler says that it gave up hiding latency in order to fit the registers."""

from isatool.analysis.findings.cause import WAYS_TO_FREE_REGISTERS, Cause, Rule, cause
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.timeline import MIDDLE
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.wording import percent

_NOTABLE = 0.2
"""Of one thread's time."""


def fallback_scheduler(facts: Facts, what_ifs: WhatIfs | None) -> Cause | None:
    program, reported = facts.program, facts.program.reported
    if not reported.schedulers_passed_over:
        return None
    message = (
        f"The compiler reports scheduling mode {reported.scheduler}, having passed over"
        f" {', '.join(reported.schedulers_passed_over)}"
    )
    if facts.allocator_spills:
        message += ". No mode fitted the registers, so this one spills too."
    else:
        message += ", which did not fit the registers."
    evidence = [facts.hot.start] if program.instructions else []
    if facts.live and (peak := facts.max_live_registers) and program.register_limit:
        evidence = [facts.live.index(peak)]
        when = "After spilling" if facts.allocator_spills else "In this mode"
        message += f" {when}, an estimated {peak} of {program.register_limit} registers are live at the peak."
    if facts.cost and facts.cost.arithmetic_stall >= _NOTABLE * facts.cost.thread_cycles[MIDDLE]:
        message += (
            f" Dependent arithmetic is issued back to back: a thread waits an estimated"
            f" {facts.cost.arithmetic_stall:,} cycles for its own results in {facts.hot_name}."
        )
    if what_ifs:
        message += (
            f" Rescheduling within the limit would win an estimated {percent(what_ifs.rescheduled.win)}"
            f" of {facts.hot_name}'s time."
        )
    return cause(
        facts,
        RULE,
        title=f"The scheduler fell back to {reported.scheduler}",
        evidence=evidence,
        message=message,
        advice=f"Register pressure decides the mode: {WAYS_TO_FREE_REGISTERS}. isatool sweep finds the "
        f"settings that leave it.{facts.narrower_advice}",
        cycles_without=what_ifs.rescheduled.cycles_per_lane if what_ifs else None,
    )


RULE = Rule(
    "fallback-scheduler",
    fallback_scheduler,
    origin="reported",
    expected="The code is scheduled for latency, and still fits the registers.",
)
