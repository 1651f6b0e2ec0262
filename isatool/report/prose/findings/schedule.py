"""The words of findings on the schedule."""

from collections.abc import Iterator

from isatool.base.wording import counted
from isatool.report.prose.findings.words import USE_FEWER_REGISTERS, Words
from isatool.report.prose.phrases import (
    between,
    count_loads,
    describe_loads,
    percent,
    register_budget,
    scope_of,
)
from isatool.results.evidence.common import Blame
from isatool.results.evidence.schedule import (
    BankConflicts,
    ExposedLoadLatency,
    FallbackScheduler,
    PerLaneUniformLoad,
    ScheduleEvidence,
    SerialisedLoads,
    SimdChoice,
)
from isatool.results.program import ProgramResult

EXPECTED = {
    "exposed-load-latency": "Loads are issued early enough for other work to cover their latency.",
    "per-lane-uniform-load": "Data that all lanes share is loaded once, as a block, and read by broadcast.",
    "fallback-scheduler": "The code is scheduled for latency, and still fits the registers.",
    "serialised-loads": "Independent loads get registers of their own, and overlap.",
    "bank-conflicts": "The operands of an instruction lie in different register banks.",
    "simd-choice": "The compiler chooses the SIMD width that costs least.",
}

_FOR_LATENCY: dict[Blame | None, str] = {
    "scheduler": "The compiler can issue these loads earlier, into registers that are free. Until it does, "
    "load the next values into variables of their own before using the current ones.",
    "register pressure": "Free some registers, so that loads can be in flight during the arithmetic: "
    f"{USE_FEWER_REGISTERS}.",
    "dependences": "Unroll the loop, or load the next iteration's data in this one, so that loads overlap.",
    None: "Issue these loads earlier, or put independent work between each load and its first use.",
}


def words_for(found: ScheduleEvidence, program: ProgramResult) -> Words:
    match found:
        case ExposedLoadLatency():
            clauses = list(_exposed_load_latency(found, program))
            has_no_loop = found.blame == "dependences" and program.scope != "loop"
            advice = _FOR_LATENCY[None if has_no_loop else found.blame]
            return Words("Loads are waited on too soon", clauses, advice)
        case PerLaneUniformLoad():
            return _per_lane_uniform_load(found, program)
        case FallbackScheduler():
            return Words(
                f"The scheduler fell back to {program.reported.scheduler}",
                list(_fallback_scheduler(found, program)),
                f"Lower the register pressure: {USE_FEWER_REGISTERS}. "
                "isatool sweep finds settings that avoid the fallback.",
            )
        case SerialisedLoads():
            return _serialised_loads(found)
        case BankConflicts():
            return _bank_conflicts(found, program)
        case SimdChoice():
            return _simd_choice(found, program)


def _exposed_load_latency(found: ExposedLoadLatency, program: ProgramResult) -> Iterator[str]:
    verb, pronoun = ("is", "it") if count_loads(found.loads) == 1 else ("are", "them")
    if found.distance is None:
        when = "before the data can have arrived"
    elif found.distance == (0, 0):
        when = "at once, with no instruction between load and first use"
    else:
        noun = "instruction" if found.distance == (1, 1) else "instructions"
        when = f"with {between(found.distance)} {noun} between load and first use"
    yield f"{describe_loads(found.loads)} {verb} waited on {when}"
    if not (found.stall_cycles and found.stall_share and found.rescheduling_win):
        return
    scope = scope_of(program)
    yield (
        f"a thread stalls an estimated {between(found.stall_cycles)} cycles for {pronoun},"
        f" {percent(found.stall_share)} of its time in {scope}"
    )
    saves = f"rescheduling {register_budget(program)} would save {percent(found.rescheduling_win)}"
    match found.blame:
        case "scheduler":
            yield f"{saves} and remove most of the avoidable stall, so the scheduler is to blame"
        case "register pressure" if found.loop_spills:
            yield f"more registers would hide the stall, but {scope} spills: register pressure is to blame"
        case "register pressure":
            yield f"{saves}, but only more registers would hide the rest: register pressure is to blame"
        case "dependences":
            yield "no order of one iteration's basic blocks has enough independent work to hide that"
        case None:
            yield saves


def _per_lane_uniform_load(found: PerLaneUniformLoad, program: ProgramResult) -> Words:
    count = count_loads(found.loads)
    proofs = {count: "data flow", 0: "the other side"}
    proof = proofs.get(found.proven_by_data_flow, "data flow or the other side")
    clauses = [
        f"{describe_loads(found.loads)} {'has' if count == 1 else 'have'} the same address in every lane,"
        f" as {proof} proves",
        f"read as blocks, the same data would fill {counted(found.block_registers, 'register')}"
        f" in place of {sum(each.count * each.registers for each in found.loads):,}",
    ]
    if found.win and found.win_with_rescheduling:
        clauses.append(
            f"that would save an estimated {percent(found.win)} of {scope_of(program)}'s time, and"
            f" {percent(found.win_with_rescheduling)} with rescheduling too"
        )
    return Words(
        "Uniform data is loaded once for each lane",
        clauses,
        "The compiler can use a block load and broadcast operands, and another version may. In the source, "
        "have each lane load a different element and share it with a subgroup broadcast.",
    )


def _fallback_scheduler(found: FallbackScheduler, program: ProgramResult) -> Iterator[str]:
    reported, estimated, scope = program.reported, program.estimated, scope_of(program)
    preferred = reported.schedulers_passed_over or []
    yield (
        f"the compiler reports that its preferred"
        f" {'mode' if len(preferred) == 1 else 'modes'} ({', '.join(preferred)}) needed too many registers"
    )
    if found.still_spills:
        yield f"mode {reported.scheduler} does not fit either, and spills"
    if estimated.max_live_registers and estimated.register_limit:
        yield (
            f"{'after spilling, ' * found.still_spills}an estimated {estimated.max_live_registers} of"
            f" {estimated.register_limit} registers are live at the peak"
        )
    if cycles := found.arithmetic_stall_cycles:
        yield f"dependent arithmetic stalls a thread for an estimated {cycles:,} cycles in {scope}"
    if win := found.rescheduling_win:
        budget = register_budget(program)
        yield f"a better order {budget} would save an estimated {percent(win)} of {scope}'s time"


def _serialised_loads(found: SerialisedLoads) -> Words:
    clauses = [
        f"{describe_loads(found.loads)} reuse {counted(found.destinations, 'destination')}, so each is issued"
        " only when the data of the one before has been used, though none depends on it"
    ]
    if found.spare_registers:
        clauses.append(f"an estimated {found.spare_registers} more registers could be used")
    return Words(
        "Loads share a register, and so cannot overlap",
        clauses,
        "The register allocator can give these loads separate destinations. In the source, load them all "
        "into an array before using any.",
    )


def _bank_conflicts(found: BankConflicts, program: ProgramResult) -> Words:
    clauses = [
        f"in {scope_of(program)}, {found.instructions:,} three-source instructions read two operands from one"
        " register bank, going by the bank layout that the compilers assume"
    ]
    if reported := program.reported.bank_conflicts:
        clauses.append(f"the compiler reports {reported:,} conflicts in the whole program")
    return Words(
        "Operands collide in a register bank",
        clauses,
        "Only the register allocator can fix this, by moving one operand to another bank. It has more "
        "freedom when fewer registers are live.",
    )


def _simd_choice(found: SimdChoice, program: ProgramResult) -> Words:
    width, (low, high), scope = found.simd_width, found.ratio, scope_of(program)
    chosen = _build(program.simd_width, program.reported.scheduler, program.reported.spills)
    built = f"built as {_build(width, found.scheduler, found.spills)}"
    clauses = [f"the compiler chose {chosen}"]
    if found.lone_thread_win:
        clauses += [
            f"{built}, a lone thread does the same work in an estimated {percent(found.lone_thread_win)}"
            " less time for each lane",
            f"that helps only where too few threads run to hide the stalls: on a full GPU, {scope} is"
            f" estimated to take {low:.2f} to {high:.2f} times as long",
        ]
    else:
        saved = percent((1 - high, 1 - low))
        clauses.append(f"{built}, {scope} does the same work in an estimated {saved} less time")
    title = f"SIMD{width} {'may' if found.lone_thread_win else 'would'} be better"
    return Words(
        title,
        clauses,
        f"Require SIMD{width}, and time it. {how_to_require(width, program.generation, program.api)}",
    )


def how_to_require(width: int | str, generation: str | None, api: str | None) -> str:
    """With no `api`, it tells both ways."""
    vulkan = (
        "In Vulkan, chain VkPipelineShaderStageRequiredSubgroupSizeCreateInfo with requiredSubgroupSize ="
        f" {width} to the stage (subgroupSizeControl, core in 1.3)."
    )
    opencl = f"In OpenCL, give the kernel __attribute__((intel_reqd_sub_group_size({width})))."
    if generation and generation.startswith("gfx"):
        opencl = "With clang, -mwavefrontsize64 gives 64 lanes, and the default is 32."
    return {"vulkan": vulkan, "opencl": opencl}.get(api or "", f"{vulkan} {opencl}")


def _build(width: int | None, scheduler: str | None, spills: int | None) -> str:
    details = [f"scheduled {scheduler}"] if scheduler else []
    details += [counted(spills, "spill")] if spills else []
    return f"SIMD{width} ({', '.join(details)})" if details else f"SIMD{width}"
