"""From what the analyses know, by instruction, to the result that is saved and shown, by line."""

from collections import Counter

from isatool.analysis.flow.heat import trip_counts
from isatool.analysis.flow.loads import most_in_flight
from isatool.analysis.flow.roles import Role
from isatool.analysis.model.bounds import RegionCost, spread, with_memory
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.launch import launch_seconds
from isatool.analysis.model.timeline import LEVELS, MIDDLE
from isatool.analysis.model.what_if import WhatIfs
from isatool.analysis.model.workload import threads_of
from isatool.analysis.observations import observations
from isatool.analysis.schedule import schedule_of
from isatool.isa.model import Kind
from isatool.results.finding import Finding
from isatool.results.profile import Profile
from isatool.results.program import (
    Block,
    Counted,
    Estimated,
    Executed,
    HotLoop,
    Load,
    Loop,
    Mix,
    ProgramResult,
    Timeline,
    WhatIf,
)
from isatool.results.reason import Guess


def program_result(
    facts: Facts, what_ifs: WhatIfs | None, findings: list[Finding], cycles: int | None
) -> ProgramResult:
    program = facts.program
    instructions = program.instructions
    lines = [each.line for each in instructions]
    kinds = [each.kind for each in instructions]
    return ProgramResult(
        name=program.name,
        api=program.api,
        dialect=program.dialect,
        simd_width=program.simd_width,
        generation=program.generation,
        fragment=program.fragment,
        reported=program.reported,
        counted=Counted(instructions=len(kinds), sends=kinds.count(Kind.SEND), mads=kinds.count(Kind.MAD)),
        estimated=Estimated(
            cycles=cycles,
            seconds=launch_seconds(facts),
            max_live_registers=facts.max_live_registers,
            register_limit=program.register_limit,
            hot_loop=_hot_loop(facts, facts.cost, what_ifs, lines) if facts.cost and what_ifs else None,
        ),
        unparsed_lines=program.unparsed_lines,
        findings=findings,
        launch=facts.launch,
        scope="excerpt" if program.fragment else "loop" if facts.hot.depth else "program",
        schedule=schedule_of(facts),
        observed=observations(facts),
        loads=_loads(facts, lines),
        loops=[
            Loop(
                first_line=lines[loop.start],
                last_line=instructions[loop.stop - 1].last_line,
                depth=loop.depth,
                innermost=loop.innermost,
                instructions=len(loop.indices),
            )
            for loop in facts.flow.loops
        ],
        blocks=[
            Block(
                first_line=lines[block.start],
                last_line=instructions[block.stop - 1].last_line,
                successors=block.successors,
                loop_depth=block.depth,
            )
            for block in facts.flow.blocks
        ],
        lines=lines,
        live_registers=facts.live if facts.whole else None,
        no_source_lines=None
        if any(each.origin for each in instructions)
        else program.no_source_lines or "unmarked",
        emulated=facts.emulated,
        executed=_executed(facts, facts.profile) if facts.profile else None,
    )


def _executed(facts: Facts, profile: Profile) -> Executed:
    """An instruction that ignores the execution mask says nothing of divergence."""
    instructions, executions = facts.program.instructions, profile.executions
    masked = [index for index, each in enumerate(instructions) if not each.all_lanes]
    lanes = sum(executions[index] * instructions[index].width for index in masked)
    # A test at the top of a loop runs once more than its body.
    own = facts.flow.own_indices[facts.hot]
    body = [index for index in own if facts.roles[index] not in (Role.CONTROL, Role.WAIT)] or own
    passes = max((executions[index] for index in body), default=0)
    in_global, in_local = ([each for each in profile.traffic if each.space == s] for s in ("global", "local"))
    return Executed(
        instructions=sum(executions),
        lane_use=round(sum(profile.active_lanes[index] for index in masked) / lanes, 4) if lanes else None,
        hot_loop_iterations=round(passes / threads_of(profile), 2) if facts.hot.depth else None,
        cache_lines=sum(each.lines for each in in_global) if in_global else None,
        bank_conflicts=sum(each.passes - each.fewest_passes for each in in_local) if in_local else None,
    )


def _loads(facts: Facts, lines: list[int]) -> list[Load]:
    """Stalls are known only in the hot loop."""
    return [
        Load(
            line=lines[load.index],
            space=load.space.value,
            block=load.block,
            registers=load.registers,
            first_use=None if load.first_use is None else lines[load.first_use],
            distance=load.distance,
            uniform=load.uniform,
            stall=spread(tuple(facts.cost.message_stalls.get(load.index, [0] * len(LEVELS))))
            if facts.cost and load.index in facts.hot.indices and load.index not in facts.skipped
            else None,
        )
        for load in facts.loads
    ]


def _hot_loop(facts: Facts, cost: RegionCost, what_ifs: WhatIfs, lines: list[int]) -> HotLoop:
    hot = facts.hot
    bounds = {bound: spread(ends) for bound, ends in cost.bounds.items()}
    if facts.memory is not None:
        bounds["memory"] = spread((0, facts.memory))
    return HotLoop(
        first_line=lines[hot.start],
        last_line=facts.program.instructions[hot.stop - 1].last_line,
        is_loop=hot.depth > 0,
        mix=_mix(facts),
        cycles_per_lane=round(cost.cycles_per_lane[MIDDLE], 3),
        cycles_per_lane_range=spread(with_memory(cost.cycles_per_lane, facts.memory)),
        bounds=bounds,
        binding=cost.binding,
        binding_holds=cost.binding_holds and not facts.memory_may_bind,
        threads=cost.threads,
        knows_workgroup=bool(facts.launch.workgroup_lanes),
        loads_in_flight=most_in_flight(facts.loads_that_ran, hot),
        max_live_registers=facts.hot_peak or 0,
        timeline=_timeline(cost, lines),
        what_if=_what_ifs(facts, what_ifs, lines),
        blame=what_ifs.blame,
        guesses=_guesses(facts),
        alternatives=[] if facts.profile else list(map(facts.line_span, facts.unlikely_loops)),
        matches_other_side=hot != facts.heaviest,
    )


def _guesses(facts: Facts) -> list[Guess]:
    """A program's only loop is its hot loop at any trip count that matters, so no guess decides that."""
    if facts.profile or facts.flow.loops == [facts.hot]:
        return []
    trips = trip_counts(facts.dependences, facts.flow, facts.roles, facts.counters)
    return [
        Guess(float(passes), facts.line_span(loop))
        for loop, (passes, known) in sorted(trips.items(), key=lambda item: -facts.heat[item[0]])
        if known != "counted" and not any(loop.start in each.indices for each in facts.unlikely_loops)
    ]


def _mix(facts: Facts) -> Mix:
    roles = Counter(facts.roles[index] for index in facts.hot_indices)
    instructions = facts.program.instructions
    matrix_ops = sum(instructions[index].kind is Kind.MATRIX for index in facts.hot_with_role(Role.MAD))
    roles[Role.MAD] -= matrix_ops
    return Mix(matrix_ops=matrix_ops, **{role.value: roles[role] for role in Role})


def _what_ifs(facts: Facts, what_ifs: WhatIfs, lines: list[int]) -> list[WhatIf]:
    tried = what_ifs.tried
    outcomes = {
        "rescheduled": what_ifs.rescheduled,
        "block-loads": what_ifs.block_loads,
        "rescheduled+block-loads": what_ifs.both,
    }
    return [
        WhatIf(
            id=name,
            cycles_per_lane=spread(with_memory(outcome.cycles_per_lane, facts.memory)),
            win=spread(outcome.win),
            max_live_registers=outcome.peak_registers,
            timeline=_timeline(outcome.cost, lines),
            tried_lines=None if tried == facts.hot else (lines[tried.start], lines[tried.stop - 1]),
        )
        for name, outcome in outcomes.items()
        if outcome
    ]


def _timeline(cost: RegionCost, lines: list[int]) -> Timeline:
    run = cost.runs[MIDDLE]
    timings = [cost.timings[step.instruction] for step in cost.steps]
    return Timeline(
        lines=[lines[step.instruction] for step in cost.steps],
        issue=run.issue,
        stall=run.stall,
        stalled_on=[
            lines[cause] if cause is not None and cost.timings[cause].is_message else None
            for cause in run.stalled_on
        ],
        done=[
            start + each.issue + each.latency[MIDDLE] for start, each in zip(run.issue, timings, strict=True)
        ],
        cycles=run.cycles,
    )
