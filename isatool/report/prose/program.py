"""The sentences about one program."""

from msgspec.structs import replace

from isatool.base.wording import counted
from isatool.report.prose.findings import worded_finding
from isatool.report.prose.phrases import (
    between,
    describe_load,
    describe_loads,
    register_budget,
    scope_of,
    sentence,
)
from isatool.report.prose.ratios import hot_loop_assumption
from isatool.results.evidence.observation import Observation
from isatool.results.program import Event, ProgramResult, Schedule, WhatIf

_OBSERVATIONS = {
    "block-loads": "{scope} has {loads}",
    "broadcast-block-loads": "{scope} has {loads}, whose data is read by broadcast",
    "block-load-read-after-gap": "{scope} has {loads}, and {readers} with a broadcast operand from its "
    "destination; lines are left out between them, so the distance is unknown",
    "broadcast-mads": "a broadcast operand, one element for all lanes, feeds {count:,} of {mads}",
    "early-loads": "{distance} instructions come between issue and first use for {count:,} of {all_loads}",
    "not-understood": "there is no estimate, since a line in {scope} is not understood",
    "no-cost-model": "there is no estimate, since the listing names no SIMD width and generation that has a "
    "cost model",
}
_MARKS: dict[Event, str] = {"wait": "wait for it", "gap": "..."}
_OCCUPANCY_UNITS = {"sass": ("warp", "SM partition"), "amdgcn": ("wave", "SIMD")}


def worded_program(program: ProgramResult) -> ProgramResult:
    """Returns a copy with its sentences filled in."""
    assert program.schedule is not None
    hot = program.estimated.hot_loop
    if hot:
        what_if = [replace(each, description=_describe_what_if(each, program)) for each in hot.what_if]
        hot = replace(hot, what_if=what_if, assumption=hot_loop_assumption(hot.guesses, hot.alternatives))
    return replace(
        program,
        estimated=replace(program.estimated, hot_loop=hot),
        findings=[worded_finding(each, program) for each in program.findings],
        pattern=describe_schedule(program.schedule),
        observations=[sentence(describe_observation(each, program)) for each in program.observed],
        loads=[
            replace(each, description=describe_load(each.space, each.block, each.registers))
            for each in program.loads
        ],
    )


def describe_occupancy(threads: int, program: ProgramResult) -> str:
    """Gives `7 threads per EU`, in the words of the program's vendor."""
    thread, unit = _OCCUPANCY_UNITS.get(program.dialect, ("thread", "EU"))
    return f"{counted(threads, thread)} per {unit}"


def launch_assumption(program: ProgramResult) -> str | None:
    """Says which occupancy the estimates assume, if the launch that would limit it is not known."""
    hot = program.estimated.hot_loop
    if hot is None:
        return None
    assumed = f"the estimates assume {describe_occupancy(hot.threads, program)}"
    if not hot.knows_workgroup:
        return f"The workgroup size is not known, so {assumed}, the most that the registers allow."
    if program.launch and program.launch.local_memory_bytes is None:
        return f"The use of local memory is not known, so {assumed}, as if it used none."
    return None


def describe_observation(found: Observation, program: ProgramResult) -> str:
    return _OBSERVATIONS[found.kind].format(
        scope=scope_of(program),
        loads=describe_loads(found.loads),
        count=found.count,
        readers=counted(found.count, "later instruction"),
        mads=counted(found.total, "mad"),
        all_loads=counted(found.total, "load"),
        distance=between(found.distance or [0]),
    )


def describe_schedule(schedule: Schedule) -> str:
    """Gives `4 loads, then 8 times (1 load, wait for it, 16 mads)`."""
    texts = []
    for phase in schedule.phases:
        events = [_MARKS.get(event) or counted(count, event) for event, count in phase.events]
        if phase.repeats > 1:
            texts.append(f"{phase.repeats} times ({', '.join(events)})")
        else:
            texts.append((", then " if len(events) == 2 else ", ").join(events))
    if not schedule.interleaved:
        return ", then ".join(texts) or "no memory access and no mads"
    totals = ", ".join(counted(count, event) for event, count in schedule.phases[0].events)
    at_once = schedule.loads_used_at_once
    return f"{totals}, interleaved" + (f"; {counted(at_once, 'load')} waited on at once" if at_once else "")


def _describe_what_if(what_if: WhatIf, program: ProgramResult) -> str:
    rescheduled = f"rescheduled {register_budget(program)}"
    changes = {"rescheduled": rescheduled, "block-loads": "uniform loads made block loads"}
    text = changes.get(what_if.id, f"block loads, and {rescheduled}")
    lines = what_if.tried_lines
    return f"{text} (tried on lines {lines[0]} to {lines[1]})" if lines else text
