"""Runs the analyses over one program, in the order in which they need one another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace

from msgspec import structs

from isatool.analysis.findings import find_causes
from isatool.analysis.findings.schedule.simd_choice import compare_width
from isatool.analysis.flow.alternatives import unlikely_loops
from isatool.analysis.flow.control_flow import Region, control_flow
from isatool.analysis.flow.counters import loop_counters
from isatool.analysis.flow.dependences import dependences
from isatool.analysis.flow.heat import heat, trip_counts, weight_of
from isatool.analysis.flow.liveness import live_registers
from isatool.analysis.flow.loads import load_uses
from isatool.analysis.flow.roles import roles
from isatool.analysis.flow.uniformity import uniform_instructions
from isatool.analysis.idioms import Idioms
from isatool.analysis.idioms.graph import Graph
from isatool.analysis.model.bounds import PerLatency, occupancy
from isatool.analysis.model.cost_model import CostModel
from isatool.analysis.model.facts import Facts
from isatool.analysis.model.launch_model import LaunchModel
from isatool.analysis.model.listed_workload import listed_workload
from isatool.analysis.model.memory import streamed_bytes
from isatool.analysis.model.other_side import OtherSide
from isatool.analysis.model.timeline import MIDDLE
from isatool.analysis.model.what_if import what_ifs
from isatool.analysis.model.workload import emulated_workload
from isatool.analysis.program_result import program_result
from isatool.analysis.values.proven import Proven
from isatool.isa.collector import collector_paused
from isatool.isa.machines import MACHINES
from isatool.isa.model import Program
from isatool.results.emulation import Emulated
from isatool.results.finding import Finding
from isatool.results.program import KnownLaunch, ProgramResult, Width

_MOST_OF_A_LOOP = 0.75


@dataclass(frozen=True, kw_only=True)
class Analysis(Facts):
    result: ProgramResult
    wins: dict[str, PerLatency]
    """By finding: the share of the launch's time that removing the cause would save. Causes overlap."""
    minor_findings: list[Finding]
    """Those that cost too little to be in the result."""


def analyse(
    program: Program,
    launch: KnownLaunch,
    other_widths: Sequence[Facts | Width] = (),
    *,
    tried_every_width: bool = False,
    emulated: Emulated | None = None,
    costs_only: bool = False,
) -> Analysis:
    """`other_widths` are builds of the same kernel, or the comparisons with them that a run has saved.

    With `costs_only`, the result has no findings and no hot loop, which take much of the time.
    """
    if emulated and emulated.chosen_size:
        launch = structs.replace(launch, workgroup_size=emulated.chosen_size)
    with collector_paused():
        listed = facts_of(program, launch)
        facts = _as_it_ran(replace(listed, emulated=emulated))
        widths = [
            each if isinstance(each, Width) else _compared_width(listed, facts, each) for each in other_widths
        ]
        facts = replace(facts, other_widths=widths, tried_every_width=tried_every_width)
        cycles = facts.model.weighted_cycles() if facts.model and facts.whole else None
        return _conclude(facts, cycles, costs_only)


def _as_it_ran(facts: Facts) -> Facts:
    """A profile replaces the guessed trip counts, and takes out the code that never ran."""
    profile = facts.emulated and facts.emulated.profile
    if not (profile and facts.model and facts.whole):
        return facts
    skipped = frozenset(index for index, count in enumerate(profile.executions) if not count)
    loads = load_uses(facts.program, facts.dependences, facts.uniform, skipped)
    facts = _launched(
        replace(facts, workload=emulated_workload(profile), skipped=skipped, loads=loads, listed=facts)
    )
    assert facts.launch_model is not None
    facts = replace(facts, heat=facts.launch_model.region_cycles(MIDDLE))
    return _focused(facts, facts.heaviest)


def _launched(facts: Facts) -> Facts:
    """Gives each message the cost that it has in the workload."""
    if facts.model is None:
        return facts
    gathers = facts.gathers if facts.workload.is_emulated else set()
    launched = LaunchModel(
        facts.program,
        facts.launch,
        facts.flow,
        facts.model,
        facts.workload,
        streamed_bytes(facts),
        gathers,
        facts.loads,
    )
    return replace(facts, launch_model=launched, model=facts.model.with_timings(launched.timings))


def _focused(facts: Facts, hot: Region) -> Facts:
    memory = facts.memory_cycles(facts.ran(hot.indices)) if facts.launch_model else None
    return replace(facts, hot=hot, cost=facts.cost_of(hot), memory=memory)


def _compared_width(listed: Facts, ran: Facts, other: Facts) -> Width:
    """The other width has no profile, so the loop in the same place is compared, with all its arms."""
    hot = ran.hot
    if len(ran.hot_indices) >= _MOST_OF_A_LOOP * len(hot.indices):
        if hot == listed.hot:
            return compare_width(listed, other)
        ours, theirs = ([each.flow.whole, *each.flow.loops] for each in (listed, other))
        if [each.depth for each in ours] == [each.depth for each in theirs]:
            return compare_width(_focused(listed, hot), _focused(other, theirs[ours.index(hot)]))
    return compare_width(replace(listed, cost=None), other)


def with_every_arm(analysis: Analysis) -> Analysis:
    """Puts back the code that never ran, to match a side that has no profile. The hot loop stays."""
    listed = analysis.listed
    if not listed:
        return analysis
    facts = _focused(
        replace(analysis, skipped=frozenset(), loads=listed.loads, model=listed.model), analysis.hot
    )
    return _conclude(facts, analysis.result.estimated.cycles)


def analyse_as_stated(program: Program, variants: Sequence[Program] = ()) -> Analysis:
    """Analyses text that comes with no build. `variants` are the kernel's SIMD widths in the same log."""
    narrower = [each for each in variants if 2 * (each.simd_width or 0) == program.simd_width]
    return analyse(program, program.stated_launch, [facts_of(each, each.stated_launch) for each in narrower])


def with_matching_launches(left: Analysis, right: Analysis) -> tuple[Analysis, Analysis]:
    """Analyses one side again, if only one knows its workgroup size.

    The other would be given the highest occupancy, and so an advantage that its code may not have. It takes
    the known size if its own local memory is known. Otherwise neither side is given a size.
    """
    sized = [each for each in (left, right) if each.launch.workgroup_size]
    if len(sized) != 1:
        return left, right
    unsized = right if sized[0] is left else left
    size = None if unsized.launch.local_memory_bytes is None else sized[0].launch.workgroup_size

    def resized(side: Analysis) -> Analysis:
        if side.launch.workgroup_size == size:
            return side
        launch = structs.replace(side.launch, workgroup_size=size)
        tried = side.tried_every_width
        return analyse(
            side.program, launch, side.other_widths, tried_every_width=tried, emulated=side.emulated
        )

    return resized(left), resized(right)


def facts_of(program: Program, launch: KnownLaunch) -> Facts:
    """Runs the analyses up to the hot loop's cost, without what-ifs or findings."""
    instructions = program.instructions
    if machine := MACHINES.get(program.generation or ""):
        machine = machine.by_api.get(program.api or "", machine)
    flow = control_flow(instructions)
    found = dependences(program, flow)
    uniform = uniform_instructions(program, flow, found, regions=not machine or machine.register_regions)
    whole = not program.fragment and not any(each.after_gap for each in instructions)
    proven = Proven()
    if whole and instructions:
        from isatool.analysis.values.prove import prove

        proven = prove(program, launch, flow, found)
    purposes, counters = roles(program, flow, found), loop_counters(flow, found, proven.trip_counts)
    trips = trip_counts(found, flow, purposes, counters)
    passes = {loop: count for loop, (count, _) in trips.items()}
    weights = heat(instructions, flow, passes)
    unlikely = unlikely_loops(instructions, flow, weights, weight_of, proven.sides) if whole else []
    if unlikely := [loop for loop in unlikely if trips[loop][1] == "unknown"]:
        passes |= dict.fromkeys(unlikely, 1)
        weights = heat(instructions, flow, passes)
    live = model = None
    if instructions and not program.fragment:
        live = live_registers(instructions, flow, found.conditional_writes)
        if machine and program.simd_width:
            model = CostModel(program, flow, machine, program.simd_width, occupancy(program, launch, machine))
    idioms = Idioms(Graph(program, flow, found, purposes))
    facts = Facts(
        program=program,
        launch=launch,
        whole=whole,
        machine=machine,
        flow=flow,
        dependences=found,
        roles=purposes,
        idioms=idioms,
        uniform=uniform,
        loads=load_uses(program, found, uniform),
        live=live,
        model=model,
        counters=counters,
        proven=proven,
        workload=listed_workload(program, flow, passes, proven, idioms),
        unlikely_loops=unlikely,
        heat=weights,
        hot=max(weights, key=weights.__getitem__),
        cost=None,
        memory=None,
    )
    return _focused(_launched(facts), facts.hot)


def reanalyse(
    analysis: Analysis, *, hot: Region | None = None, uniform_loads: Iterable[int] = ()
) -> Analysis:
    """Draws the conclusions again: for another hot loop, or with loads that are proven uniform elsewhere."""
    proven = set(uniform_loads)
    loads = [load._replace(uniform=True) if load.index in proven else load for load in analysis.loads]
    hot = hot or analysis.hot
    if hot == analysis.hot and loads == analysis.loads:
        return analysis
    cost = analysis.cost if hot == analysis.hot else analysis.cost_of(hot)
    facts = replace(analysis, hot=hot, loads=loads, cost=cost)
    facts = replace(facts, memory=facts.memory_cycles(facts.hot_indices) if facts.launch_model else None)
    return _conclude(facts, analysis.result.estimated.cycles)


def beside(analysis: Analysis, other: OtherSide) -> Analysis:
    """Draws the conclusions again, if the other side of a diff shows anything."""
    if other == analysis.other_side:
        return analysis
    return _conclude(replace(analysis, other_side=other), analysis.result.estimated.cycles)


def _conclude(facts: Facts, cycles: int | None, costs_only: bool = False) -> Analysis:
    tried = None if costs_only else what_ifs(facts)
    causes = [] if costs_only else find_causes(facts, tried)
    return Analysis(
        **{each.name: getattr(facts, each.name) for each in fields(Facts)},
        result=program_result(facts, tried, [each.finding for each in causes if not each.is_minor], cycles),
        wins={each.finding.id: each.win for each in causes if each.win},
        minor_findings=[each.finding for each in causes if each.is_minor],
    )
