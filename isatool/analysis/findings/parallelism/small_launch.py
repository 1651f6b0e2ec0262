"""A launch whose shape leaves cores or lanes with nothing to do."""

from isatool.analysis.findings.cause import Cause, Rule, costliest, worthwhile_cause
from isatool.analysis.findings.memory.accesses import packed
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import Change
from isatool.isa.machines.machine import Machine
from isatool.results.evidence.parallelism import SmallLaunch

_WORTHWHILE = 0.2
_NARROW = 0.8
_FEW = 0.25
"""With more of its places taken, a core has enough threads to hide most waits."""
_IDLE = 0.75
_LEAST_INSTRUCTIONS, _LEAST_MESSAGES, _LEAST_PASSES = 200, 32, 8


def small_launch(facts: Facts, _what_ifs: WhatIfs | None) -> Cause | None:
    if not facts.machine:
        return None
    return costliest(_narrow_workgroup(facts, facts.machine), _few_workgroups(facts))


def is_narrow(facts: Facts) -> bool:
    return facts.lanes_filled < _NARROW


def _narrow_workgroup(facts: Facts, machine: Machine) -> Cause | None:
    if not is_narrow(facts):
        return None
    program, share = facts.program, facts.lanes_filled
    change = Change(
        kept=dict.fromkeys(range(len(program.instructions)), share),
        traffic={index: packed(each, share, machine) for index, each in facts.workload.traffic.items()},
        resident_threads=machine.threads_with(program.register_limit or 0, program.register_bytes)
        if facts.launch.local_memory_bytes == 0
        else None,
        workgroups=share,
    )
    evidence = SmallLaunch(shape="narrow", workgroup_lanes=facts.launch.workgroup_lanes)
    return worthwhile_cause(facts, evidence, (), change, _WORTHWHILE)


def _few_workgroups(facts: Facts) -> Cause | None:
    model = facts.launch_model
    if not (model and (workgroups := model.grid.workgroups)):
        return None
    places = max(int(model.grid.resident_groups), 1) * model.grid.cores
    waves = -(-workgroups // places)
    most = _IDLE * waves * places if waves > 1 else max(_FEW * places, _IDLE * model.grid.cores)
    is_small_job = not _has_work_to_split(facts)
    if facts.other_side.launches_more_threads:
        most, is_small_job = max(most, _IDLE * places), False
    if workgroups > most or is_small_job:
        return None
    evidence = SmallLaunch(
        shape="few" if waves == 1 else "tail",
        workgroup_lanes=facts.launch.workgroup_lanes,
        workgroups=workgroups,
        places=places,
        cores=model.grid.cores,
        gpu=model.chip.name,
    )
    return worthwhile_cause(facts, evidence, (), Change(fills_gpu=True), _WORTHWHILE)


def _has_work_to_split(facts: Facts) -> bool:
    """A thread that only takes a few elements has nothing to hand over: the problem itself is small."""
    executions, threads = facts.workload.executions, facts.workload.threads
    counts = zip(facts.program.instructions, executions, strict=True)
    messages = sum(count for each, count in counts if each.message)
    return sum(executions) >= _LEAST_INSTRUCTIONS * threads and (
        messages >= _LEAST_MESSAGES * threads or max(executions) >= _LEAST_PASSES * threads
    )


RULE = Rule("small-launch", small_launch, origin="estimated")
