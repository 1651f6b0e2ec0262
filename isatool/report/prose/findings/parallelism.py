"""The words of findings on lanes, threads and cores that stand idle."""

from isatool.base.wording import counted
from isatool.report.prose.findings.terms import Terms, terms_of
from isatool.report.prose.findings.words import USE_FEWER_REGISTERS, Words
from isatool.report.prose.phrases import percent
from isatool.results.evidence.parallelism import (
    CostlySync,
    Divergence,
    LowOccupancy,
    ParallelismEvidence,
    SmallLaunch,
)
from isatool.results.program import ProgramResult

EXPECTED = {
    "low-occupancy": "The kernel leaves enough registers and local memory for more threads.",
    "small-launch": "The SIMD width suits the workgroup's size.",
    "divergence": "Short arms are predicated, and uniform branches stay uniform.",
    "costly-sync": "Barriers and fences are no wider, and no more, than the source asks for.",
}

_THREADS = {"sass": ("warp", "SM partition", "SM"), "amdgcn": ("wave", "SIMD", "core")}
"""By dialect: a thread, what it issues on, and what shares local memory."""


def words_for(found: ParallelismEvidence, program: ProgramResult) -> Words:
    terms = terms_of(program)
    match found:
        case LowOccupancy():
            return _low_occupancy(found, program, terms)
        case SmallLaunch():
            return _small_launch(found, program)
        case Divergence():
            return _divergence(found, program, terms)
        case CostlySync():
            return _costly_sync(found, program, terms)


def _hardware(program: ProgramResult) -> tuple[str, str, str]:
    return _THREADS.get(program.dialect, ("thread", "EU", "core"))


def _low_occupancy(found: LowOccupancy, program: ProgramResult, terms: Terms) -> Words:
    thread, unit, core = _hardware(program)
    room = f"room for {found.threads} of {found.most_threads} {thread}s on each {unit}"
    assumed = f"the estimated gain needs room for {counted(found.possible_threads, thread)}"
    if found.limit == "workgroup size":
        return Words(
            f"Small workgroups leave too few {thread}s",
            [
                f"workgroups of {found.used:,} leave {room}",
                f"each {core} takes at most {counted(found.workgroups or 0, 'workgroup')}",
            ],
            f"Use workgroups of {found.next_step:,} or more.",
        )
    more = "one more workgroup" if found.workgroups else f"one more {thread}"
    if found.limit == "registers":
        return Words(
            f"Registers leave too few {thread}s",
            [f"{found.used} registers leave {room}", f"with {found.next_step}, {more} would fit", assumed],
            f"Keep fewer values live: {USE_FEWER_REGISTERS}.",
        )
    part = (
        f"this API's driver gives the workgroups of each {core} only {found.core_bytes or 0:,} bytes in all"
    )
    return Words(
        f"{terms.local_memory.capitalize()} leaves too few {thread}s",
        [
            f"{counted(found.used, 'byte')} for each workgroup leave {room}",
            *[part] * bool(found.core_bytes),
            f"with {found.next_step:,}, {more} would fit",
            assumed,
        ],
        f"Declare less {terms.local_memory}, or let a larger workgroup share it.",
    )


def _small_launch(found: SmallLaunch, program: ProgramResult) -> Words:
    thread, _, core = _hardware(program)
    if found.shape == "narrow":
        lanes, width = found.workgroup_lanes or 0, program.simd_width or 1
        room = -(-lanes // width) * width
        return Words(
            f"The workgroup does not fill its {thread}s",
            [f"a workgroup of {lanes:,} leaves {room - lanes} of {room:,} lanes idle"],
            f"Make the workgroup's size a multiple of {width}.",
        )
    workgroups, places = found.workgroups or 0, found.places or 1
    gpu = f"that is on the {found.cores} {core}s of {found.gpu or 'this GPU'}"
    if found.shape == "tail":
        fact = f"the last round runs {workgroups % places:,} of {counted(workgroups, 'workgroup')}"
        return Words(
            "The last workgroups leave the GPU mostly idle",
            [f"{fact}, where {places:,} fit at one time", gpu],
            f"Split the work into more and shorter workgroups, or into a multiple of {places:,}.",
        )
    return Words(
        "Too few workgroups to fill the GPU",
        [f"the launch has {counted(workgroups, 'workgroup')}, where {places:,} fit at one time", gpu],
        "Give each work-item less to do, and launch more. A long sum can be split over several workgroups.",
    )


def _divergence(found: Divergence, program: ProgramResult, terms: Terms) -> Words:
    code = counted(found.instructions, "instruction")
    if found.executed_share is not None:
        code = f"{percent([found.executed_share])} of the executed instructions"
    fact = f"{code} have {found.active_lanes:g} of {program.simd_width} lanes active"
    match found.shape:
        case "one lane":
            return Words(
                "One lane works while the others wait",
                [fact],
                f"Share the loop among the workgroup's lanes. For a sum, use {terms.reduction}.",
            )
        case "trip counts":
            return Words(
                "Lanes wait for others to finish a loop",
                [fact],
                "Give neighbouring lanes equally long work: sort the items, or let lanes share each item.",
            )
    return Words(
        "Branches leave lanes idle",
        [fact],
        "Let neighbouring lanes take the same branch: renumber or sort the work by the condition."
        " If it is a test of bounds, fit the workgroup's shape to the data.",
    )


def _costly_sync(found: CostlySync, program: ProgramResult, terms: Terms) -> Words:
    count = found.count or 0
    match found.shape:
        case "needless barrier":
            return Words(
                "A barrier has nothing to order",
                [f"no write on one side of {counted(count, 'barrier')} meets an access on the other"],
                "Remove it, or move it out of its loop.",
            )
        case "many barriers":
            return Words(
                "Threads wait at many barriers",
                [
                    f"each thread passes {counted(count, 'barrier')},"
                    f" where the other side needs {found.other_count:,}"
                ],
                "Do more between two barriers: stage a larger tile, or alternate between two buffers.",
            )
        case "wide fence":
            return Words(
                "A fence is wider than it needs to be",
                [
                    f"code that exchanges nothing through global memory has {counted(count, 'global fence')}",
                    "this assumes that no other workgroup polls for its stores",
                ],
                f"{terms.narrow_fence}.",
            )
        case "local exchange":
            rounds = f"{count} rounds" if count else "a loop"
            return Words(
                f"A reduction or scan goes through {terms.local_memory}",
                [f"it takes {rounds} of loads, stores and barriers to combine the lanes' values"],
                f"Use {terms.reduction} within each subgroup, and {terms.local_memory} only between them.",
            )
    reduction = "__reduce_add_sync or its like" if program.api == "cuda" else terms.reduction
    return Words(
        "A subgroup reduction is written out in shuffles",
        [f"{count} shuffles wait for one another, where this GPU has a faster reduction"],
        f"Use {reduction.replace('shfl', 'redux')}.",
    )
